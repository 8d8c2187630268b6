//! Files that have no name while they are written.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

const DESCRIPTORS: &str = "/proc/self/fd";

/// `None` if the file system has no such files, as NFS has none.
pub fn unnamed_file_in(folder: &Path) -> Option<File> {
    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_TMPFILE);
    let can_be_named = Path::new(DESCRIPTORS).is_dir();
    options.open(folder).ok().filter(|_| can_be_named)
}

/// Fails if there is something at `path`.
pub fn give_name(file: &File, path: &Path) -> io::Result<()> {
    let source = CString::new(format!("{DESCRIPTORS}/{}", file.as_raw_fd()))?;
    let name = CString::new(path.as_os_str().as_bytes())?;
    let (here, follow) = (libc::AT_FDCWD, libc::AT_SYMLINK_FOLLOW);
    // SAFETY: both paths are C strings.
    match unsafe { libc::linkat(here, source.as_ptr(), here, name.as_ptr(), follow) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
