//! What only kcheck.exe does, under Wine and on stub runtimes. `tests/cross/test-windows` runs these.

mod arguments;
mod doctor;
mod load;
mod run;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use self::support::{Folder, Kcheck, root};

/// For each file that is built: its source, and the compiler's options.
const STUBS: &[(&str, &str, &str)] = &[
    ("app.exe", "app.c", ""),
    ("7.1/amdhip64_7.dll", "hip.c", "-shared -DVERSION=70151802"),
    ("7.2/amdhip64_7.dll", "hip.c", "-shared -DVERSION=70226043"),
    ("cuda/nvcuda.dll", "cuda.c", "-shared"),
    ("user.exe", "user.c", "7.1/amdhip64_7.dll"),
    ("user.dll", "user.c", "-shared 7.1/amdhip64_7.dll"),
    (
        "kernels.dll",
        "../../../fixtures/amd/windows.obj",
        "-shared 7.1/amdhip64_7.dll",
    ),
];

fn stub(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("windows-stubs");
        for (name, source, options) in STUBS {
            std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
            compiler.current_dir(&folder).args(["-o", name]);
            compiler.arg(root().join("tests/windows/stubs").join(source));
            let status = compiler.args(options.split_whitespace()).status();
            assert!(status.unwrap().success(), "{name}");
        }
        folder
    });
    FOLDER.join(name)
}

/// A folder with these stubs, each under its own file name.
fn folder_with(stubs: &[&str]) -> Folder {
    let folder = Folder::new();
    for path in stubs.iter().map(|name| stub(name)) {
        folder.write(path.file_name().unwrap(), std::fs::read(&path).unwrap());
    }
    folder
}

/// `script` is one of this folder, and `line` is split at spaces.
fn start(script: &str, folder: &Folder, line: &str) -> Kcheck {
    let mut command = Command::new(root().join("tests/windows").join(script));
    command.args(line.split_whitespace()).stdin(Stdio::null());
    command.env("COLUMNS", "1000").env_remove("SHELL");
    Kcheck(command).inside(folder)
}

fn kcheck(folder: &Folder, line: &str) -> Kcheck {
    start("kcheck", folder, line)
}

/// What Wine calls a path of this machine.
fn on_drive(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}
