//! Every call that differs between operating systems. Each system's folder exports the same names.
#![allow(unsafe_code)]

#[cfg(not(windows))]
mod linux;
mod shell;
#[cfg(windows)]
mod windows;

#[cfg(not(windows))]
pub use self::linux::*;
pub use self::shell::Shell;
#[cfg(windows)]
pub use self::windows::*;

/// What all names of one file or folder have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inode {
    device: u64,
    number: u128,
}

/// How the dynamic loader binds a library's symbols.
#[derive(Clone, Copy)]
pub enum Binding {
    /// As for a library that a program links: on first use, and for all later libraries to see.
    Linked,
    /// All at once, and for all later libraries to see.
    Global,
    /// As Python does for a module: all at once, and in a scope of their own.
    Local,
}
