//! A linked host file as its system's loader would lay it out.

mod elf;
mod pe;

use self::elf::ElfFile;
use self::pe::PeFile;
use super::convention::Convention;
use crate::base::bytes::{Parsed, unsupported};
pub use crate::base::elf::Pointer;
use crate::base::elf::Prefix;
use crate::base::names::Interner;
use crate::model::Linkage;

pub const OTHER_CPU: &str = "the host code is neither x86-64 nor AArch64";
const NOT_LINKED: &str = "the host code is not linked yet";

pub trait HostFile {
    fn data(&self) -> &[u8];
    /// `None` for a CPU whose code cannot be followed.
    fn convention(&self) -> Option<&'static Convention>;
    fn linkage(&self, names: &Interner) -> Parsed<Linkage>;

    /// The address and the bytes of the section of that name.
    fn section(&self, name: &str) -> Parsed<Option<(u64, &[u8])>>;
    fn constructors(&self) -> Parsed<Constructors>;

    fn contains(&self, address: u64) -> bool;
    /// `None` if the file has no byte for that address.
    fn file_offset(&self, address: u64) -> Option<usize>;
    /// The word at `address` once the file is loaded.
    fn pointer(&self, address: u64) -> Option<Pointer>;

    /// The symbol that `pointer` leads to, if other files know of it.
    fn symbol(&self, pointer: Pointer) -> Option<Symbol<'_>>;

    /// The file's bytes from `address` on.
    fn bytes(&self, address: u64) -> Option<&[u8]> {
        self.data().get(self.file_offset(address)?..)
    }

    /// Where the word at `address` points if no other file defines the same symbols.
    fn follow(&self, address: u64) -> Option<u64> {
        match self.pointer(address)? {
            Pointer::Address(target) => Some(target),
            symbol => Some(self.symbol(symbol)?.address),
        }
    }
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    /// It is 0 if another file defines it.
    pub address: u64,
}

/// The functions that run when a file is loaded, in order.
pub struct Constructors {
    pub addresses: Vec<u64>,
    /// The file does not mark its list, so these are all the functions that may be in it.
    pub include_others: bool,
}

pub fn open(data: &[u8]) -> Parsed<Box<dyn HostFile + '_>> {
    match Prefix::of(data) {
        Some(prefix) if prefix.is_32_bit() => unsupported(OTHER_CPU),
        Some(_) => Ok(Box::new(ElfFile::parse(data)?)),
        None => Ok(Box::new(PeFile::parse(data)?)),
    }
}
