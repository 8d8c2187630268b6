//! `run`, which watches a program as a debugger.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Folder, Run, findings};
use crate::{folder_with, kcheck, on_drive, stub};

const HIP: &str = "7.1/amdhip64_7.dll";

/// `~` stands for a space inside a word.
fn run(folder: &Folder, flags: &str, line: &str) -> Run {
    let mut command = kcheck(folder, &format!("run {flags} --"));
    command
        .0
        .args(line.split(' ').map(|word| word.replace('~', " ")));
    command.run()
}

fn document(folder: &Folder, line: &str) -> Value {
    run(folder, "--format json", line).json()
}

#[test]
#[ignore = "needs Wine"]
fn a_sound_program_is_no_pass_and_its_probes_are_no_fault() {
    let folder = folder_with(&["app.exe", HIP]);
    let line = "app probe nvcuda.dll need amdhip64_7.dll catch 0xC0000005 say hello";
    let sound = run(&folder, "", line).exits(0);
    sound
        .says(&["hello", "not its calls"])
        .omits(&["passed", "nvcuda", "0xC0000005"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_dll_that_a_program_or_its_child_cannot_start_without_is_the_cause() {
    let folder = folder_with(&["app.exe", "user.exe"]);
    for line in ["user", "app child user.exe"] {
        assert_eq!(document(&folder, line)["cause"], "missing-library");
        let failed = run(&folder, "", line).exits(1);
        failed.says(&["error[missing-library]", "user.exe > amdhip64_7.dll"]);
    }
}

#[test]
#[ignore = "needs Wine"]
fn the_import_behind_error_126_is_named_with_the_copy_that_was_not_found() {
    let folder = folder_with(&["app.exe", "user.dll"]);
    let command = kcheck(&folder, "run -- app probe nvcuda.dll need user.dll");
    let sdk = Folder::new();
    sdk.write("bin/amdhip64_7.dll", std::fs::read(stub(HIP)).unwrap());

    let failed = command
        .env("HIP_PATH", on_drive(&sdk.path("")))
        .run()
        .exits(1);
    let failed = failed.says(&[
        "error[missing-library]",
        "user.dll > amdhip64_7.dll",
        "copy it from",
    ]);
    failed.omits(&["nvcuda"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_dll_that_was_asked_for_is_blamed_only_if_the_error_fits() {
    let folder = folder_with(&["app.exe", "user.dll"]);
    let needed = run(&folder, "", "app need nvcuda.dll").exits(1);
    needed.says(&["error[missing-library]: Windows will not find nvcuda.dll"]);

    let unrelated = document(
        &folder,
        "app probe nvcuda.dll probe user.dll say no~such~option exit 2",
    );
    assert!(
        !findings(&unrelated)
            .iter()
            .any(|it| it.starts_with("missing-library"))
    );
    assert_eq!(unrelated["cause"], "unknown");
}

#[test]
#[ignore = "needs Wine"]
fn a_copy_that_lacks_a_function_is_named() {
    let folder = folder_with(&["app.exe", "user.dll"]);
    folder.write(
        "amdhip64_7.dll",
        std::fs::read(stub("cuda/nvcuda.dll")).unwrap(),
    );
    // Wine loads such a DLL all the same, so the program is told what Windows would say.
    let line = "app probe user.dll say [WinError~127]~Error~loading~user.dll exit 1";
    let failed = run(&folder, "", line).exits(1);
    failed.says(&["error[missing-library]", "amdhip64_7.dll lacks hipInit"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_crash_is_told_with_its_process_and_its_dll() {
    let folder = folder_with(&["app.exe", HIP]);
    let crashed = run(&folder, "", "app child app~launch~amdhip64_7.dll").exits(1);
    crashed.says(&[
        "app.exe was ended by 0xC0000005, access violation, in Z:",
        "amdhip64_7.dll",
    ]);
}

#[test]
#[ignore = "needs Wine"]
fn a_batch_file_runs_and_a_status_is_no_signal() {
    let folder = Folder::new();
    folder.write("job.bat", "@exit /b 130\r\n");
    run(&folder, "", "job")
        .exits(1)
        .says(&["ended with status 130"])
        .omits(&["SIG"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_child_may_outlive_the_program() {
    let folder = folder_with(&["app.exe", HIP]);
    run(
        &folder,
        "",
        "app daemon app~sleep~3000~need~amdhip64_7.dll~create~done",
    )
    .exits(0);

    let start = Instant::now();
    while !folder.path("done").exists() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(50));
    }
}
