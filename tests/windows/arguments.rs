//! Paths, files and shells as Windows has them.

use crate::support::{Folder, column, root, utf16};
use crate::{kcheck, on_drive, start};

#[test]
#[ignore = "needs Wine"]
fn wildcards_are_expanded_in_paths_and_nowhere_else() {
    let folder = Folder::new();
    folder.copy("amd/libv4.so", "dist [1]/one.so");
    folder.copy("amd/libpartial.so", "dist [1]/TWO.SO");
    folder.write("kernel_a.txt", "");

    let document = kcheck(&folder, "check --gpu gfx90a")
        .arg(r"dist [1]\*.so")
        .json();
    let mut names = column(&document["packages"], "name");
    names.sort();
    assert_eq!(names, ["dist [1]/TWO.SO", "dist [1]/one.so"]);

    let listing = kcheck(&folder, r"inspect d*\one.s? --kernels --name kernel_a*").run();
    listing.exits(0).says(&["kernel_a(int*)"]);
    kcheck(&folder, "check *.whl")
        .run()
        .exits(2)
        .says(&["no file matches *.whl"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_baseline_is_the_same_however_the_path_is_spelt() {
    let folder = Folder::new();
    let top = folder.path("a-folder-with-a-long-name/".repeat(12));
    folder.copy("amd/libpartial.so", top.join("lib/libdemo.so"));

    let drive = on_drive(&top);
    assert!(drive.len() > 260);
    for path in [format!(r"\\?\{drive}"), drive.replace('\\', "/"), drive] {
        let line = "check --gpu gfx1100 --write-baseline baseline.json";
        kcheck(&folder, line).arg(path).run().exits(0);
        assert!(
            folder
                .read("baseline.json")
                .contains(r#""file": "lib/libdemo.so""#)
        );
    }
}

#[test]
#[ignore = "needs Wine"]
fn what_powershell_saves_is_read() {
    let folder = Folder::new();
    folder.copy("amd/libpartial.so", "libdemo.so");
    folder.write("gpus.txt", utf16("device# 0\ngcnArchName: gfx1100\n"));
    folder.write("kcheck.toml", utf16("[rules]\nwarnings = \"error\"\n"));

    let check = |flags: &str| {
        kcheck(
            &folder,
            &format!("check libdemo.so --system gpus.txt {flags}"),
        )
    };
    check("").run().exits(1).says(&["error[partial-coverage]"]);
    check("--write-baseline old.json").run().exits(0);
    folder.write("old.json", utf16(&folder.read("old.json")));
    check("--baseline old.json -o NUL").run().exits(0);
}

#[test]
#[ignore = "needs Wine"]
fn an_input_is_not_overwritten_under_another_spelling() {
    let folder = Folder::new();
    folder.write("gpus.txt", "gfx1100");
    let refused = kcheck(&folder, r"devices --system gpus.txt -o .\GPUS.TXT").run();
    refused.exits(2).says(&["it is an input"]);
    assert_eq!(folder.read("gpus.txt"), "gfx1100");
}

#[test]
#[ignore = "needs Wine"]
fn commands_are_quoted_for_the_shell_that_started_kcheck() {
    let folder = Folder::new();
    folder.write("it's.bin", "");
    kcheck(&folder, "it's.bin")
        .run()
        .says(&["check 'it''s.bin'"]);

    let program = root().join("target/cross/x86_64-pc-windows-gnu/debug/kcheck.exe");
    let in_cmd = start("wine", &folder, "cmd /c").arg(on_drive(&program));
    in_cmd.arg("it's.bin").run().says(&[r#"check "it's.bin""#]);
}

#[test]
#[ignore = "needs Wine"]
fn a_report_hides_the_folders_above_its_input() {
    let folder = Folder::new();
    let path = folder.copy("amd/libv4.so", "secret-project/libdemo.so");
    let report = kcheck(&folder, "report --gpu gfx1100")
        .arg(on_drive(&path))
        .run();
    report
        .says(&["libdemo.so", "Windows"])
        .omits(&["secret-project"]);
}
