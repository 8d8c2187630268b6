//! The temporary folder that has the recorder, its log, and its copies of code.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags;

use super::log::Log;
use crate::base::bytes::contains;

const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));
pub const RECORDER_NAME: &str = "libkcheck-recorder.so";
/// The recorder looks for these two beside itself.
const RECORDS: &str = "records";
const LOG: &str = "records/log";
/// Where else to look for a folder from which a library can be loaded.
const OTHER_PLACES: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub struct Workspace {
    folder: PathBuf,
    pub log: Log,
}

impl Workspace {
    pub fn create() -> io::Result<Self> {
        let mut places = vec![std::path::absolute(std::env::temp_dir())?];
        places.extend(OTHER_PLACES.map(PathBuf::from));
        places.extend(std::env::home_dir());

        let mut suitable = places.iter().filter(|place| can_hold_recorder(place));
        let workspace = suitable.find_map(|place| Self::create_in(place).ok());
        workspace.ok_or_else(|| {
            io::Error::other(
                "it was not started, since kcheck needs a temporary folder with 32 MiB free that \
                is not mounted noexec; name one in TMPDIR",
            )
        })
    }

    /// Any user can load the recorder, so that none gets an error from the dynamic linker. Only
    /// this user can get at what it records.
    fn create_in(place: &Path) -> io::Result<Self> {
        let folder = tempfile::TempDir::with_prefix_in("kcheck-", place)?;
        let set_mode = |name, mode| {
            fs::set_permissions(folder.path().join(name), Permissions::from_mode(mode))
        };
        fs::write(folder.path().join(RECORDER_NAME), RECORDER)?;
        set_mode(RECORDER_NAME, 0o444)?;
        fs::create_dir(folder.path().join(RECORDS))?;
        set_mode(RECORDS, 0o700)?;
        set_mode(".", 0o711)?;

        Ok(Self {
            log: Log::create(&folder.path().join(LOG))?,
            folder: folder.keep(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn records_folder(&self) -> PathBuf {
        self.folder.join(RECORDS)
    }

    /// The value for LD_PRELOAD. The user's own libraries stay first.
    pub fn preload_list(&self) -> OsString {
        let mut list = OsString::new();
        if let Some(own) = std::env::var_os("LD_PRELOAD") {
            list.push(own);
            list.push(":");
        }
        list.push(self.folder.join(RECORDER_NAME));
        list
    }

    /// From now on, programs start without the recorder.
    pub fn close_to_new_programs(&self) {
        let _ = fs::remove_file(self.folder.join(LOG));
    }

    /// Whether a process that lives on was started with the recorder. It may be about to load it,
    /// or may be one that hands the variable on, as a static program does.
    fn is_recorder_in_use(&self) -> bool {
        let name = self.folder.as_os_str().as_encoded_bytes();
        let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes.any(|process| {
            fs::read(process.path().join("environ")).is_ok_and(|text| contains(&text, name))
        })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.records_folder());
        if !self.is_recorder_in_use() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// The dynamic linker and a shell both have to take the recorder's path as one plain word.
fn can_hold_recorder(place: &Path) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+@".contains(c);
    let allows_code =
        |mount: rustix::fs::StatVfs| !mount.f_flag.contains(StatVfsMountFlags::NOEXEC);
    place.to_string_lossy().chars().all(is_plain)
        && rustix::fs::statvfs(place).is_ok_and(allows_code)
}
