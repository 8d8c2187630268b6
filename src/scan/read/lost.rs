//! Files whose content is gone or broken, and of which only the name or a trace tells what it was.

use super::Found;
use crate::base::bytes::codec::Extent;
use crate::base::bytes::{Fault, FaultKind, contains, head_of, is_zeros, malformed};
use crate::base::conventions::{is_named_like_code, is_named_like_package};
use crate::base::wording::file_name;
use crate::formats::container;
use crate::model::Release;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// No format of code or of a package starts with this many zeros, but for a disk image.
const ZEROED_START: usize = 16;
/// What the first page of a program or a library has, behind its header.
const TRACES_OF_ELF: [&[u8]; 2] = [b"/ld-linux-", b"\0__gmon_start__\0"];
/// A tar archive with no members is this many zeros.
const EMPTY_TAR_SIZES: [usize; 2] = [1024, 10240];

/// A larger archive is too likely to have held code in the part that is lost.
const MAX_TEST_DATA_SIZE: usize = 1 << 20;
const MAX_SEARCHED_SIZE: usize = 16 << 20;
/// The magic numbers of code, and the endings of its files.
const SIGNS_OF_CODE: [&[u8]; 13] = [
    b"\x7fELF",
    b"__CLANG_OFFLOAD_BUNDLE__",
    b"\x50\xed\x55\xba",
    b"\x03\x02\x23\x07",
    b".so",
    b".dll",
    b".pyd",
    b".hsaco",
    b".kpack",
    b".cubin",
    b".fatbin",
    b".ptx",
    b".whl",
];

/// Applies if a file should hold code, and its first bytes show that it cannot.
pub fn fault(path: &str, data: &[u8]) -> Option<Fault> {
    let head = head_of(data);
    let starts_with_zeros = head.get(..ZEROED_START).is_some_and(is_zeros);
    let state = if data.is_empty() {
        "is empty"
    } else if starts_with_zeros || is_zeros(head) {
        "starts with nothing but zeros"
    } else if data.starts_with(LFS_POINTER) {
        "is a Git LFS pointer"
    } else {
        return None;
    };

    let is_empty_tar =
        path.ends_with(".tar") && EMPTY_TAR_SIZES.contains(&data.len()) && is_zeros(data);
    let held_code = is_named_like_code(path)
        || is_named_like_package(path) && !is_empty_tar
        || TRACES_OF_ELF.iter().any(|trace| contains(head, trace));
    held_code.then(|| Fault::new(FaultKind::Lost, format!("the file {state}")))
}

/// Languages ship broken archives among their tests. The damage of such a file is no error, if it
/// is small, no package, and without a sign of code. `data` are its bytes.
pub fn excuse_test_data(file: &mut Found, data: &[u8]) {
    let name = file_name(&file.child.label);
    if is_only_damaged(file) == Some(true)
        && data.len() <= MAX_TEST_DATA_SIZE
        && container::is_plain_archive(data)
        && Release::from_file_name(name).is_none()
        && !shows_code(data, container::compression_of(data))
    {
        excuse(file);
    }
}

/// Whether there is damage at or below `node`. `None` if there is code, or a sign of it.
fn is_only_damaged(node: &Found) -> Option<bool> {
    let mut paths = node.listing.iter();
    let lists_code = paths.any(|entry| is_named_like_code(&entry.path));
    if node.image.is_some() || node.manifest.is_some() || node.child.tag.is_layer() || lists_code {
        return None;
    }

    let mut is_damaged = node.faults.iter().any(is_damage);
    for child in &node.children {
        is_damaged |= is_only_damaged(child)?;
    }
    Some(is_damaged)
}

fn is_damage(fault: &Fault) -> bool {
    fault.kind == FaultKind::Malformed
}

/// Searches as much as can be unpacked.
fn shows_code(data: &[u8], extent: Extent) -> bool {
    let mut unpacked = Vec::new();
    let _ = extent.stream(data, |chunk| {
        unpacked.extend_from_slice(chunk);
        match unpacked.len() {
            0..MAX_SEARCHED_SIZE => Ok(()),
            _ => malformed("it is too large to search"),
        }
    });
    let is_too_large = unpacked.len() >= MAX_SEARCHED_SIZE;
    is_too_large || SIGNS_OF_CODE.iter().any(|sign| has_sign(&unpacked, sign))
}

/// An ending counts only where no letter follows it, as one does in `.socket`.
fn has_sign(data: &[u8], sign: &[u8]) -> bool {
    let is_letter = |offset: usize| data.get(offset).is_some_and(u8::is_ascii_lowercase);
    memchr::memmem::find_iter(data, sign).any(|start| !is_letter(start + sign.len()))
}

fn excuse(node: &mut Found) {
    for fault in node.faults.iter_mut().filter(|fault| is_damage(fault)) {
        fault.kind = FaultKind::Lost;
    }
    node.children.iter_mut().for_each(excuse);
}
