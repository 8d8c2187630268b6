//! Builds the programs that several tests run.

use std::path::PathBuf;

use crate::support::{Folder, root};

/// Builds `programs/NAME.c` into `folder`.
pub fn compile(name: &str, folder: &Folder) -> PathBuf {
    let source = root().join(format!("tests/runtimes/programs/{name}.c"));
    folder.shell(&format!("cc {} -o {name}", source.display()));
    folder.path(name)
}

/// Builds `programs/offload.c` into `folder`, for a gfx1100.
pub fn compile_openmp(folder: &Folder) {
    folder.shell(
        "clang-19 -O2 -w -fopenmp --offload-arch=gfx1100 -nogpulib -Wl,-rpath,/usr/lib/llvm-19/lib \
            $FIXTURES/../tests/runtimes/programs/offload.c -o offload",
    );
}

/// The compilers that `CLANGS` lists, such as `clang-19`.
pub fn clangs() -> Vec<String> {
    let listed = std::env::var("CLANGS").unwrap_or_default();
    assert!(
        !listed.trim().is_empty(),
        "CLANGS has to list the compilers"
    );
    listed.split_whitespace().map(String::from).collect()
}
