//! The workers of `load`, on mock runtimes. `tests/runtimes` has the real ones.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::support::{Folder, Kcheck, column, fixture, kcheck, scripted};

const PTX_HEADER: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";
const PTX_KERNEL: &str = ".visible .entry k() { ret; }\n";

fn ptx_of_size(size: usize) -> String {
    let code = format!("{PTX_HEADER}{PTX_KERNEL}");
    let padding = "\n".repeat(size - code.len());
    code + &padding
}

fn load_with_hang(folder: &Folder, timeout: u32) -> Kcheck {
    scripted(&format!(
        "MOCK_FAULT=hang load --library $MOCKS/hip.so --timeout {timeout}"
    ))
    .arg(fixture("amd/libv4.so"))
    .inside(folder)
}

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(20));
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The files in which the mock's processes leave their ids.
const PROCESSES: [&str; 2] = ["worker", "daemon"];

fn are_all_gone(folder: &Folder) -> bool {
    PROCESSES.iter().all(|name| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", folder.read(name)));
        status.ok().is_none_or(|status| status.contains("zombie"))
    })
}

#[test]
fn a_hang_names_its_kernel_and_the_run_goes_on() {
    let folder = Folder::new();
    let document = load_with_hang(&folder, 2)
        .arg("--format=json")
        .run()
        .exits(1)
        .json();
    assert_eq!(column(&document["findings"], "rule")[0], "load-failed");
    assert_eq!(document["findings"][0]["symbols"][0], "_Z8kernel_aPi");
    assert_eq!(
        [&document["load"]["resolved"], &document["load"]["failed"]],
        [5, 1]
    );
    assert!(are_all_gone(&folder));
}

/// What the command's standard error shows, if that is a terminal.
fn on_a_terminal(kcheck: Kcheck) -> String {
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    unlockpt(&terminal).unwrap();
    let screen = ioctl_tiocgptpeer(&terminal, OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();

    let mut command = kcheck.env("TERM", "xterm").0;
    let mut child = command
        .stdout(Stdio::null())
        .stderr(screen)
        .spawn()
        .unwrap();
    drop(command);

    // Reading fails once the other end has closed.
    let mut shown = Vec::new();
    let _ = File::from(terminal).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8_lossy(&shown).into()
}

#[test]
fn the_progress_line_names_the_slow_module() {
    let folder = Folder::new();
    let shown = on_a_terminal(load_with_hang(&folder, 3));
    assert!(shown.contains("loading libv4.so (gfx90a, "), "{shown}");
}

#[test]
fn progress_counts_the_code_that_is_compiled() {
    let folder = Folder::new();
    folder.write("lib/a.ptx", ptx_of_size(300_000));
    folder.write("lib/b.ptx", ptx_of_size(100_000) + "// slow\n");
    let load = scripted("load lib --library $MOCKS/libcuda.so").inside(&folder);
    let shown = on_a_terminal(load);
    assert!(shown.contains(" 75%"), "{shown}");
}

#[test]
fn neither_a_worker_nor_its_children_outlive_kcheck() {
    for signal in ["TERM", "KILL"] {
        let folder = Folder::new();
        let mut supervisor = load_with_hang(&folder, 600).0.spawn().unwrap();
        wait_until(|| PROCESSES.iter().all(|name| folder.path(name).exists()));
        folder.shell(&format!("kill -{signal} {}", supervisor.id()));
        supervisor.wait().unwrap();
        wait_until(|| are_all_gone(&folder));
    }
}

#[test]
fn a_runtime_that_is_still_working_has_not_failed() {
    let line = "MOCK_FAULT=slow load amd/libv4.so --library $MOCKS/hip.so --timeout 2";
    scripted(line)
        .run()
        .exits(0)
        .says(&["not finished", "--timeout", "incomplete"])
        .omits(&["error[", "passed"]);
}

#[test]
fn a_gpu_that_cannot_be_opened_is_no_fault_of_the_code() {
    scripted("MOCK_FAULT=taken load amd/libv4.so --library $MOCKS/hip.so")
        .run()
        .exits(2)
        .says(&["gfx90a cannot be opened: hipErrorOutOfMemory (2)"])
        .omits(&["load-failed"]);
}

#[test]
fn without_a_runtime_it_says_what_it_looked_for() {
    kcheck("load amd/add.hsaco --library /absent/libamdhip64.so")
        .run()
        .exits(2)
        .says(&["/absent/libamdhip64.so"]);
}

#[test]
fn trying_nothing_is_no_pass() {
    scripted("load spirv/two-stages.spv --library $MOCKS/vulkan.so --backend vulkan")
        .run()
        .exits(2)
        .says(&["not tried", "nothing was loaded"]);
}

#[test]
fn a_large_job_is_shared_among_workers_with_the_same_result() {
    const COPIES: usize = 1100;
    let folder = Folder::new();
    for index in 0..COPIES {
        folder.copy("amd/libv4.so", format!("lib/{index}/libv4.so"));
    }

    let [alone, shared] = ["1", "4"].map(|threads| {
        scripted("MOCK_FAULT=drop load lib --library $MOCKS/hip.so")
            .env("RAYON_NUM_THREADS", threads)
            .env("MOCK_STARTS", format!("starts-{threads}"))
            .inside(&folder)
            .json()
    });
    assert_eq!(folder.read("starts-1").lines().count(), 1);
    assert_eq!(folder.read("starts-4").lines().count(), 2);
    assert_eq!(shared["load"]["failed"], COPIES);
    assert!(alone == shared);
}

#[test]
fn much_code_to_compile_gets_more_workers_unless_it_is_one_module() {
    let workers = |mebibytes: &[usize]| {
        let folder = Folder::new();
        for (index, size) in mebibytes.iter().enumerate() {
            folder.write(format!("lib/{index}.ptx"), ptx_of_size(size << 20));
        }
        scripted("MOCK_STARTS=starts RAYON_NUM_THREADS=8 load lib --library $MOCKS/libcuda.so")
            .inside(&folder)
            .run()
            .exits(0);
        folder.read("starts").lines().count()
    };
    assert_eq!(workers(&[6; 8]), 6);
    assert_eq!(workers(&[42, 1, 1, 1, 1, 1, 1]), 4);
}

#[test]
fn a_refused_module_is_no_fault_if_nothing_in_it_can_be_asked_for() {
    let folder = Folder::new();
    folder.copy("nvidia/sm90-old-header.cubin", "lib/add.cubin");
    let load = || {
        scripted("MOCK_FAULT=no-jit load lib --library $MOCKS/libcuda.so")
            .inside(&folder)
            .run()
    };
    folder.write("lib/unit.ptx", PTX_HEADER);
    load().exits(0).says(&["not tried", "(221)", "passed"]);

    folder.write("lib/unit.ptx", format!("{PTX_HEADER}{PTX_KERNEL}"));
    load().exits(1).says(&["error[load-failed]"]);
}

#[test]
fn a_crash_on_the_defaults_of_specialization_constants_is_no_fault() {
    let load = |shader: &str| {
        let flags = "--library $MOCKS/vulkan.so --backend vulkan";
        scripted(&format!("MOCK_FAULT=divide load {shader} {flags}")).run()
    };
    load("vulkan/group-specialized.spv")
        .exits(2)
        .says(&["not tried", "specialization constants", "SIGFPE"])
        .omits(&["[load-failed]"]);
    load("spirv/shader.spv")
        .exits(1)
        .says(&["error[load-failed]", "SIGFPE"]);
}

#[test]
fn loading_through_a_newer_runtime_is_no_mismatch_while_the_linked_one_is_installed() {
    let line = "load runtimes/libneeds6.so --library $MOCKS/hip.so";
    scripted(&format!(
        "MOCK_VERSION=70200000 LD_LIBRARY_PATH=programs/lib {line}"
    ))
    .run()
    .exits(0)
    .says(&["hip 7.2"])
    .omits(&["runtime-mismatch"]);
}
