//! What `run` sees of a program's calls, and what it makes of them. The driver is a mock.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::support::recording::{expect_every_way_to_be_seen, failed_calls, run_for_json};
use crate::support::{Folder, Kcheck, Run, bytes_of, fixture, mocks, scripted};

const SOUND: &str = "file nvidia/sm90.cubin kernel add";

/// `settings` say what the driver's functions return.
fn calling(settings: &str, flags: &str, steps: &str) -> Kcheck {
    scripted(&format!(
        "$MACHINE=gfx90a {settings} run {flags} -- $CUDA {steps}"
    ))
}

fn cause(settings: &str, steps: &str) -> String {
    let folder = Folder::new();
    let flags = format!("--format json -o {}", folder.path("json").display());
    calling(settings, &flags, steps).run();
    let document: serde_json::Value = serde_json::from_str(&folder.read("json")).unwrap();
    document["cause"].as_str().unwrap_or("none").into()
}

#[test]
fn a_call_is_seen_however_it_was_reached_and_in_any_child() {
    expect_every_way_to_be_seen("cc", run_for_json);
}

#[test]
fn a_sound_program_passes_in_two_lines_on_standard_error() {
    let run = calling("", "", &format!("{SOUND} launch 32 0"))
        .run()
        .exits(0);
    assert_eq!(
        run.stdout,
        "cuModuleLoad 0\ncuModuleGetFunction 0\ncuLaunchKernel 0\n"
    );
    assert_eq!(
        run.stderr,
        "kcheck: the program ended with status 0\npassed: every recorded call into CUDA succeeded; it \
        loaded 1 module and launched 1 kernel on sm_90 (Mock H100)\n"
    );
}

#[test]
fn a_refused_launch_says_what_would_fit() {
    for (launch, words) in [
        (
            "1024 0",
            "more registers than sm_90 has, at 168 for each thread; 384 would fit",
        ),
        (
            "2048 0",
            "a block of 2,048 threads is over the 1,024 that sm_90 allows",
        ),
        (
            "32 65536",
            "cudaFuncAttributeMaxDynamicSharedMemorySize, 65536",
        ),
        ("32 300000", "over the 232,448 that sm_90 has"),
    ] {
        let run = calling("", "", &format!("{SOUND} launch {launch}"))
            .run()
            .exits(1);
        run.says(&[
            "error[resource-limit]",
            words,
            "cuLaunchKernel returned",
            "for add",
            "sm90.cubin",
        ]);
    }
}

#[test]
fn a_kernel_that_never_ran_is_an_error_even_if_the_program_does_not_look() {
    let ignored = format!("{SOUND} try launch 1024 0");
    calling("", "", &ignored)
        .run()
        .exits(1)
        .says(&["status 0", "error[resource-limit]"]);
    let tuned = format!("{ignored} launch 256 0");
    calling("", "", &tuned)
        .run()
        .exits(0)
        .says(&["warning[resource-limit]"]);
    calling("", "--deny warnings", &tuned).run().exits(1);
    calling("", "--allow resource-limit", &ignored)
        .run()
        .exits(0);
}

/// Runs a C program with this body of `main`, in which `kernel` is one of `module`.
fn run_c(settings: &str, body: &str) -> Run {
    let folder = Folder::new();
    folder.copy("nvidia/sm90.cubin", "add.cubin");
    folder.write(
        "app.c",
        format!(
            r#"int cuInit(), cuModuleLoad(), cuModuleLoadData(), cuModuleGetFunction(), cuLaunchKernelEx();
            int main() {{
                void *module, *kernel;
                cuInit(0);
                cuModuleLoad(&module, "add.cubin");
                cuModuleGetFunction(&kernel, module, "add");
                {body}
            }}"#
        ),
    );
    let driver = mocks().join("calls.so");
    folder.shell(&format!("cc -std=c11 -w app.c {} -o app", driver.display()));
    scripted(&format!("$MACHINE=gfx90a {settings} run -- ./app"))
        .inside(&folder)
        .run()
}

#[test]
fn a_refused_cluster_says_which_rule_it_breaks() {
    for (grid, asked, compiled, words) in [
        (
            3,
            0,
            2,
            "2 x 1 x 1 blocks does not divide a grid of 3 x 1 x 1",
        ),
        (
            6,
            4,
            0,
            "4 x 1 x 1 blocks does not divide a grid of 6 x 1 x 1",
        ),
        (
            4,
            4,
            2,
            "4 x 1 x 1 blocks is not the kernel's own 2 x 1 x 1",
        ),
        (16, 16, 0, "16 x 1 x 1 blocks needs an opt-in"),
        (32, 32, 0, "32 x 1 x 1 blocks is too large for sm_90"),
    ] {
        let count = if asked == 0 { 1 } else { 2 };
        let body = format!(
            "unsigned attributes[2][18] = {{{{6, 0, 1}}, {{4, 0, {asked}, 1, 1}}}};
            struct {{ unsigned shape[7]; void *stream, *attributes; unsigned count; }} config =
                {{{{{grid}, 1, 1, 32, 1, 1}}, 0, attributes, {count}}};
            return cuLaunchKernelEx(&config, kernel);"
        );
        let settings = format!("cuLaunchKernelEx=912 CLUSTER_WIDTH={compiled}");
        let run = run_c(&settings, &body).exits(1);
        run.says(&["error[resource-limit]", words]);
    }
}

#[test]
fn the_runtimes_words_for_a_status_make_its_call_the_cause() {
    let ending_with = |text: &str| {
        let steps = format!("{SOUND} launch 32 0 try launch 2048 0 fail");
        calling("", "", &steps).arg(text).run().exits(1)
    };
    ending_with("app.cu:36: invalid argument").says(&["the cause is resource-limit"]);
    ending_with("out.txt: Invalid argument").says(&["the cause is not in loading GPU code"]);
}

#[test]
fn after_later_launches_the_words_need_a_sign_of_gpu_code() {
    let ending_with = |text: &str| {
        let steps = format!("{SOUND} try launch 2048 0 launch 32 0 fail");
        calling("", "", &steps).arg(text).run().exits(1)
    };
    ending_with("app.cu:36: invalid argument").says(&["the cause is resource-limit"]);
    ending_with("open out.txt: invalid argument").says(&["the cause is not in loading GPU code"]);
}

#[test]
fn under_eager_loading_a_failed_look_up_is_no_failed_launch() {
    let body = r#"static const char code[] = "\x50\xed\x55\xba";
        struct { unsigned magic, version; const void *code; } registered = {0x466243b1, 1, code};
        int setenv();
        cuModuleLoadData(&module, &registered);
        setenv("cuModuleGetFunction", "222", 1);
        cuModuleGetFunction(&kernel, module, "unused");"#;
    run_c("", body).exits(1).says(&["status 0", "error["]);
    run_c("CUDA_MODULE_LOADING=EAGER", body)
        .exits(0)
        .says(&["warning[", "cuModuleGetFunction returned 222"]);
}

#[test]
fn a_misuse_of_a_framework_gets_its_own_fix() {
    for (error, fix) in [
        (
            "RuntimeError: Expected all tensors to be on the same device, but found cuda:0 and cpu!",
            "Move all the tensors",
        ),
        (
            "RuntimeError: Cannot re-initialize CUDA in forked subprocess.",
            "fork before anything uses the GPU",
        ),
    ] {
        let run = calling("", "", &format!("{SOUND} fail")).arg(error).run();
        run.says(&[fix]).omits(&["compute-sanitizer"]);
    }
}

#[test]
fn code_in_memory_is_judged_and_traced_to_its_file() {
    calling("cuModuleLoadData=209", "", "memory nvidia/sm80.cubin")
        .run()
        .exits(1)
        .says(&[
            "error[isa-mismatch]",
            "nvidia/sm80.cubin, built for sm_80",
            "CUDA_ERROR_NO_BINARY_FOR_GPU",
        ]);
}

#[test]
fn damaged_code_and_wild_pointers_do_not_fault() {
    let folder = Folder::new();
    let whole = bytes_of("nvidia/sm90.cubin");
    let mut endless = whole.clone();
    endless[0x28..0x30].fill(0x7f);

    for (name, bytes) in [
        ("cut", &whole[..200]),
        ("endless", &endless),
        ("text", b"<html>"),
    ] {
        let run = calling("cuModuleLoadData=200", "--format json", "memory");
        let document = run.arg(folder.write(name, bytes)).run().json();
        assert_eq!(failed_calls(&document), ["cuModuleLoadData 200"], "{name}");
        assert_eq!(document["cause"], "malformed", "{name}");
    }
    for address in ["0", "8", "-1", "123456789012"] {
        let run = calling("cuModuleLoadData=200", "--format json", "wild")
            .arg(address)
            .run();
        assert_eq!(failed_calls(&run.json()), ["cuModuleLoadData 200"], "{run}");
    }
}

#[test]
fn only_evidence_makes_a_cause() {
    let survived = "try file nvidia/sm80.cubin";
    assert_eq!(cause("cuModuleLoad=209", survived), "none");
    assert_eq!(
        cause("cuModuleLoad=209", &format!("{survived} crash")),
        "isa-mismatch"
    );
    assert_eq!(
        cause(
            "cuModuleLoad=209",
            &format!("{survived} fail kernel-failed")
        ),
        "isa-mismatch"
    );
    assert_eq!(
        cause(
            "cuModuleLoad=209",
            &format!("{survived} fail settings-are-missing")
        ),
        "other"
    );
    assert_eq!(cause("", &format!("{SOUND} crash")), "other");
    assert_eq!(cause("cuModuleLoad=2", SOUND), "other");
    assert_eq!(
        cause("cuLaunchKernel=700", &format!("{SOUND} launch 1 0")),
        "other"
    );

    let run = calling("", "", &format!("{SOUND} fail out-of-paper"))
        .run()
        .exits(1);
    assert_eq!(run.stderr.lines().count(), 3, "{run}");
    run.says(&["every recorded call into CUDA succeeded, and its error is not a GPU loader's"]);
}

#[test]
fn the_variables_are_those_of_the_process() {
    let steps = "set CUDA_DISABLE_PTX_JIT=1 file nvidia/compute80.ptx";
    calling("cuModuleLoad=223", "", steps)
        .run()
        .says(&["CUDA_DISABLE_PTX_JIT forbids the JIT"]);
}

#[test]
fn a_call_that_crashes_is_the_cause() {
    calling("cuModuleGetFunction=crash", "", SOUND)
        .run()
        .exits(1)
        .says(&[
            "SIGABRT",
            "the process ended inside cuModuleGetFunction for add",
        ]);
}

/// Starts `kcheck`, stops it once a line has `text`, and returns that and all that followed.
fn stop_after(mut kcheck: Kcheck, text: &str) -> String {
    let mut child = kcheck
        .0
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut errors = BufReader::new(child.stderr.take().unwrap());
    let mut said = String::new();
    while !said.contains(text) {
        assert_ne!(errors.read_line(&mut said).unwrap(), 0, "{said}");
    }

    Command::new("sh")
        .args(["-c", &format!("kill {}", child.id())])
        .status()
        .unwrap();
    errors.read_to_string(&mut said).unwrap();
    assert!(!child.wait().unwrap().success());
    said
}

#[test]
fn a_server_is_told_of_a_failed_call_once() {
    let server = calling(
        "cuLaunchKernel=701",
        "",
        &format!("{SOUND} try repeat 100000 wait"),
    );
    let said = stop_after(server, "cuLaunchKernel returned 701");
    let (early, result) = said.split_once("was ended by SIGTERM").unwrap();
    assert_eq!(early.matches("cuLaunchKernel").count(), 1, "{said}");
    assert_eq!(result.matches("cuLaunchKernel").count(), 1, "{said}");
}

#[test]
fn a_call_that_hangs_is_named_when_the_program_is_stopped() {
    let settings = "$MACHINE=gfx90a cuModuleLoad=hang";
    let script = "(/bin/sleep 4; echo late >&2) & exec \"$0\" \"$@\"";
    let mut kcheck = scripted(&format!("{settings} run -- /bin/sh -c")).arg(script);
    kcheck = kcheck.arg(crate::support::recording::caller());
    kcheck = kcheck
        .arg(crate::support::mocks().join("calls.so"))
        .arg("file")
        .arg("nvidia/sm90.cubin");
    let said = stop_after(kcheck, "late");
    assert!(said.contains("cuModuleLoad did not return"), "{said}");
}

#[test]
fn the_log_does_not_grow_with_the_launches() {
    // Far more than the log could hold, if each left a record.
    calling("", "", &format!("{SOUND} repeat 2000000"))
        .run()
        .exits(0)
        .says(&["passed"]);
}

fn member(run: &Run, folder: &Folder, name: &str) -> Vec<u8> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(folder.path("r.zip")).unwrap()).unwrap();
    let mut bytes = Vec::new();
    let mut member = zip
        .by_name(name)
        .unwrap_or_else(|_| panic!("no {name} after {run}"));
    member.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_report_has_the_failed_call_and_its_module_and_none_of_the_programs_words() {
    let folder = Folder::new();
    folder.copy("nvidia/sm80.cubin", "kernels.bin");
    let flags = "--report r.md --zip r.zip --with-images";
    let run = calling(
        "cuModuleLoadData=209",
        flags,
        "set PIN=hunter2 try memory kernels.bin fail",
    )
    .arg("pin hunter3\nhunter4: CUDA error: no kernel image is available for hunter5")
    .inside(&folder)
    .run()
    .exits(1);

    let report = folder.read("r.md");
    let json = String::from_utf8(member(&run, &folder, "report.json")).unwrap();
    assert!(
        !report.contains("hunter") && !json.contains("hunter"),
        "{report}{json}"
    );
    assert!(report.contains("cuModuleLoadData returned 209"), "{report}");
    assert!(report.contains("no kernel image is available"), "{report}");
    assert_eq!(
        member(&run, &folder, "modules/1-kernels.bin"),
        std::fs::read(fixture("nvidia/sm80.cubin")).unwrap()
    );
}

#[test]
fn a_report_hides_the_uuid_in_a_variable_of_the_process() {
    let steps = format!("set CUDA_VISIBLE_DEVICES=GPU-0123456789abcdef {SOUND}");
    calling("cuInit=100", "--report -", &steps)
        .run()
        .says(&["the process had CUDA_VISIBLE_DEVICES=GPU-UUID"])
        .omits(&["0123456789abcdef"]);
}

#[test]
fn a_device_that_nothing_lists_is_not_said_to_lack_the_code_that_it_took() {
    let steps = "$MOCKS/hip.so memory amd/add.hsaco kernel add";
    let caller = crate::support::recording::caller().display();
    scripted(&format!("$MACHINE=no-gpu run --all -- {caller} {steps}"))
        .run()
        .exits(0)
        .says(&["passed", "the HIP device"])
        .omits(&["isa-mismatch"]);
}
