//! Small helpers for paths on disk.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::path::SlashPath;

/// Opens a regular file. Opening a FIFO would wait for a writer.
pub fn open_file(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// Resolves `relative` from the folder that `file` really is in, which a link may hide.
pub fn beside_real_file(file: &Path, relative: &str) -> PathBuf {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    SlashPath::normalised(&real.with_file_name(relative)).to_path_buf()
}
