//! Files and their names.

use std::fs::{File, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::path::{Component, Path, PathBuf, Prefix};

use memmap2::MmapOptions;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE, FILE_ID_INFO, FileIdInfo,
    GetFileInformationByHandleEx, GetFinalPathNameByHandleW,
};

use super::{MAX_PATH_LENGTH, narrow, succeeded, wide};
use crate::base::os::Inode;

const BACKSLASH: u16 = b'\\' as u16;

/// Some network drives number no files, and there the path has to do.
pub fn inode(path: &Path, _metadata: &Metadata) -> Inode {
    numbered_inode(path).unwrap_or_else(|| {
        let mut hasher = DefaultHasher::new();
        real_path(path).as_deref().unwrap_or(path).hash(&mut hasher);
        Inode {
            device: 0,
            number: hasher.finish().into(),
        }
    })
}

fn numbered_inode(path: &Path) -> Option<Inode> {
    // A folder opens only with this flag.
    let mut options = File::options();
    options
        .access_mode(0)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    let file = options.open(path).ok()?;

    let mut info = FILE_ID_INFO::default();
    let (answer, size) = ((&raw mut info).cast(), size_of::<FILE_ID_INFO>() as u32);
    // SAFETY: the file is open, and the answer has the type that its class asks for.
    succeeded(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), FileIdInfo, answer, size)
    })
    .ok()?;

    let number = u128::from_le_bytes(info.FileId.Identifier);
    let device = info.VolumeSerialNumber;
    (number != 0).then_some(Inode { device, number })
}

/// The absolute path with links resolved, as a user would write it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(without_verbatim_prefix)
}

/// Windows gives paths out as `\\?\C:\...`. Rust adds that again where a path's length needs it.
fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let units = wide(&path);
    match prefix_of(&path) {
        Some(Prefix::VerbatimDisk(_)) => narrow(&units[r"\\?\".len()..]).into(),
        Some(Prefix::VerbatimUNC(..)) => {
            narrow(&[&[BACKSLASH], &units[r"\\?\UNC".len()..]].concat()).into()
        }
        _ => path,
    }
}

fn prefix_of(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// The same path, with `/` between its parts.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    let path = without_verbatim_prefix(path);
    // A volume without a letter can be reached only with backslashes.
    if prefix_of(&path).is_some_and(|prefix| prefix.is_verbatim()) {
        return path;
    }
    let slashed = |unit| if unit == BACKSLASH { b'/'.into() } else { unit };
    narrow(&Vec::from_iter(wide(path).into_iter().map(slashed))).into()
}

/// A path to the file that standard input comes from. It is empty for a pipe or a console.
pub fn standard_input_path() -> PathBuf {
    path_of_handle(io::stdin().as_raw_handle()).unwrap_or_default()
}

pub(super) fn path_of_handle(file: RawHandle) -> Option<PathBuf> {
    let mut units = vec![0; MAX_PATH_LENGTH];
    // SAFETY: the buffer has that length, and a handle that is no file's makes the call fail.
    let length =
        unsafe { GetFinalPathNameByHandleW(file, units.as_mut_ptr(), units.len() as u32, 0) };
    (length > 0).then(|| without_verbatim_prefix(narrow(&units).into()))
}

/// Whether `path` is a device or a pipe, such as `NUL`.
pub fn is_descriptor(path: &Path) -> bool {
    let absolute = std::path::absolute(path).unwrap_or_default();
    matches!(prefix_of(&absolute), Some(Prefix::DeviceNS(_)))
}

/// A URI has a slash before the drive's letter.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    let bytes = match bytes {
        [b'/', _, b':', ..] => &bytes[1..],
        _ => bytes,
    };
    String::from_utf8_lossy(bytes).as_ref().into()
}

/// A file that goes when this process does, and a path by which its children can open it.
pub fn temporary_file() -> io::Result<(File, PathBuf)> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE);

    let mut builder = tempfile::Builder::new();
    let file = builder
        .disable_cleanup(true)
        .make(|path| options.open(path))?;
    let (file, path) = file.into_parts();
    Ok((file, path.to_path_buf()))
}

/// Reads without moving the position at which another process writes, as any plain read would.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    if !buffer.is_empty() {
        // SAFETY: a mapped file cannot be cut, and the bytes are only copied.
        let map = unsafe {
            MmapOptions::new()
                .offset(offset)
                .len(buffer.len())
                .map(file)
        }?;
        buffer.copy_from_slice(&map);
    }
    Ok(())
}

/// The permissions that a file hands on to the one that replaces it.
pub fn inherited_permissions(metadata: &Metadata) -> Permissions {
    metadata.permissions()
}

/// Files have no numbered group here.
pub fn group_of(_metadata: &Metadata) -> u32 {
    0
}

/// Every file has a name here.
pub fn unnamed_file_in(_folder: &Path) -> Option<File> {
    None
}

pub fn give_name(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
