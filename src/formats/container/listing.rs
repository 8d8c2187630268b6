//! The paths that a package holds, with or without device code.

/// The endings of libraries and code objects.
const CODE_ENDINGS: [&str; 14] = [
    ".so", ".dll", ".pyd", ".a", ".hsaco", ".co", ".hipfb", ".kpack", ".aks2", ".cubin", ".fatbin",
    ".ptx", ".spv", ".zebin",
];
const PACKAGE_ENDINGS: [&str; 16] = [
    ".whl",
    ".egg",
    ".deb",
    ".rpm",
    ".conda",
    ".zip",
    ".tar",
    ".tgz",
    ".tar.gz",
    ".tar.xz",
    ".tar.zst",
    ".tar.bz2",
    ".7z",
    ".sif",
    ".iso",
    ".AppImage",
];

#[derive(Clone)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
}

#[derive(Clone, PartialEq)]
pub enum EntryKind {
    File,
    EmptyFile,
    Folder,
    /// With its target as it is written.
    Symlink(String),
    /// With the path of the member that has the bytes.
    HardLink(String),
    /// A device, a FIFO, or a link whose target was not read.
    Other,
}

pub fn is_named_like_code(path: &str) -> bool {
    // A library's name may end in its version, as in `libdemo.so.1.2`.
    let unversioned = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let mut endings = CODE_ENDINGS.iter();
    unversioned.ends_with(".so") || endings.any(|ending| path.ends_with(ending))
}

pub fn is_named_like_package(path: &str) -> bool {
    PACKAGE_ENDINGS.iter().any(|ending| path.ends_with(ending))
}
