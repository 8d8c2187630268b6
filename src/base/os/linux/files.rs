//! Files and their names.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::base::os::Inode;

/// `metadata` is that of `path`.
pub fn inode(_path: &Path, metadata: &Metadata) -> Inode {
    Inode {
        device: metadata.dev(),
        number: metadata.ino().into(),
    }
}

/// The absolute path with links resolved.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// A path to the file that standard input comes from.
pub fn standard_input_path() -> PathBuf {
    "/dev/stdin".into()
}

/// Whether `path` stands for something that is open already, such as standard output.
pub fn is_descriptor(path: &Path) -> bool {
    let starts = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    starts.iter().any(|start| path.starts_with(start))
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The same path, with `/` between its parts.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    path
}

/// A file that goes when this process does, and a path by which its children can open it.
pub fn temporary_file() -> io::Result<(File, PathBuf)> {
    let file = tempfile::tempfile()?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file, path.into()))
}

/// Reads without moving the position at which another process writes.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// The permissions that a file hands on to the one that replaces it.
pub fn inherited_permissions(metadata: &Metadata) -> Permissions {
    Permissions::from_mode(metadata.mode() & 0o777)
}

pub fn group_of(metadata: &Metadata) -> u32 {
    metadata.gid()
}
