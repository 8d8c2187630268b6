//! Small helpers for paths on disk.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

/// Opens a regular file. Opening a FIFO would wait for a writer.
pub fn open_file(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// Resolves `.` and `..` without looking at the disk.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => {
                result.pop();
            }
            other => result.push(other),
        }
    }
    result
}

/// Resolves `relative` from the folder that `file` really is in, which a link may hide.
pub fn beside_real_file(file: &Path, relative: &str) -> PathBuf {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    normalised(&real.with_file_name(relative))
}
