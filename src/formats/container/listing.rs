//! The paths that a package holds, with or without device code.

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
