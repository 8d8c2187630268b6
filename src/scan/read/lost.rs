//! Libraries and code objects whose content is gone. This is the only use of a file's ending.

use crate::base::bytes::{Fault, FaultKind, head_of, is_zeros};

const ENDINGS: [&str; 14] = [
    "so", "dll", "pyd", "hsaco", "co", "hipfb", "kpack", "cubin", "fatbin", "ptx", "spv", "zebin",
    "whl", "deb",
];

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// Applies if a file of this name should hold code, and its first bytes show that it cannot.
pub fn fault(path: &str, data: &[u8]) -> Option<Fault> {
    let state = if data.is_empty() {
        "is empty"
    } else if is_zeros(head_of(data)) {
        "starts with nothing but zeros"
    } else if data.starts_with(LFS_POINTER) {
        "is a Git LFS pointer"
    } else {
        return None;
    };
    is_named_like_code(path).then(|| Fault::new(FaultKind::Lost, format!("the file {state}")))
}

fn is_named_like_code(path: &str) -> bool {
    // A library's name may end in its version, as in `libdemo.so.1.2`.
    let unversioned = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let ending = unversioned.rsplit_once('.').map(|(_, ending)| ending);
    ending.is_some_and(|ending| ENDINGS.contains(&ending))
}
