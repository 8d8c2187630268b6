//! Names without the hashes that a compiler changes from build to build.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::{demangle, outline};

/// What compilers put between the name of a private symbol and the hash that makes it unique.
const SUFFIXES: &[&str] = &[
    ".intern.",
    ".static.",
    ".anon.",
    ".llvm.",
    "__intern__",
    "__static__",
];
pub const OPENMP_PREFIX: &str = "__omp_offloading_";
/// nvcc puts a hash of the source file's path into these.
const HASHED_SCOPES: &[&str] = &["_GLOBAL__N__", "_INTERNAL_"];
/// What ends a name in Rust's legacy mangling, in which the digits vary.
const RUST_HASH_SHAPE: &str = "17h0123456789abcdefE";
/// How many digits the length of a hashed scope can have.
const MAX_LENGTH_DIGITS: usize = 3;
const PSEUDONYM_DIGITS: usize = 12;

/// The name without a suffix such as `.intern.1a2b`.
pub(super) fn without_suffix(name: &str) -> &str {
    let before_hash = name.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    if before_hash.len() == name.len() {
        return name;
    }
    let mut suffixes = SUFFIXES.iter();
    let stem = suffixes.find_map(|suffix| before_hash.strip_suffix(suffix));
    stem.unwrap_or(name)
}

/// Whether nvcc has put the name into a scope that is private to one source file.
pub fn is_internal(name: &str) -> bool {
    let scope = name.strip_prefix("_ZN").unwrap_or_default();
    let scope = scope.trim_start_matches(|c: char| c.is_ascii_digit());
    HASHED_SCOPES.iter().any(|start| scope.starts_with(start))
}

/// Where the hash starts, if the name is in Rust's legacy mangling.
pub(super) fn rust_hash_start(name: &str) -> Option<usize> {
    let start = name.len().checked_sub(RUST_HASH_SHAPE.len())?;
    let hash = name.get(start..)?.strip_prefix("17h")?.strip_suffix('E')?;
    let is_hash = hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(start)
}

/// A form of a mangled name that is the same in every build of its source.
pub fn stable(name: &str) -> Cow<'_, str> {
    let name = without_static_prefix(without_suffix(name));
    // OpenMP names a region after the device and inode of its source file.
    if let Some(ids_and_region) = name.strip_prefix(OPENMP_PREFIX)
        && let Some(region) = ids_and_region.splitn(3, '_').nth(2)
    {
        return format!("{OPENMP_PREFIX}{region}").into();
    }
    if let Some(start) = rust_hash_start(name) {
        return format!("{}E", &name[..start]).into();
    }

    let mut name = Cow::Borrowed(name);
    for scope in HASHED_SCOPES {
        if name.contains(scope) {
            name = without_scope_hashes(&name, scope).into();
        }
    }
    name
}

/// Like [`stable`], and the same in every release of a library too. It is slower, since only the
/// demangled name lets an inline namespace be left out.
pub fn lasting(name: &str) -> String {
    if rust_hash_start(name).is_none()
        && !name.starts_with(OPENMP_PREFIX)
        && let Some(demangled) = demangle(without_static_prefix(without_suffix(name)))
    {
        return without_inline_namespaces(&demangled);
    }
    stable(name).into()
}

/// Drops inline namespaces, the scopes that nvcc hashes, and tags such as `[abi:cxx11]`.
pub fn without_inline_namespaces(demangled: &str) -> String {
    let mut pieces = demangled.split("[abi:");
    let mut untagged = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        untagged.push_str(piece.split_once(']').map_or(piece, |(_, rest)| rest));
    }

    outline::without_scopes(&untagged, |scope, _| {
        is_inline_namespace(scope) || HASHED_SCOPES.iter().any(|start| scope.starts_with(start))
    })
}

/// Whether a library puts its version, or the GPUs that it was built for, into this scope. The
/// standard libraries do, and so do CUB, Thrust and rocPRIM.
pub(super) fn is_inline_namespace(scope: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_standard = ["__", "__ndk", "__cxx"]
        .iter()
        .any(|start| scope.strip_prefix(start).is_some_and(is_number));
    let is_marked = scope.ends_with("_NS") || scope.starts_with("_V_");
    is_standard || is_marked && scope.split('_').any(is_number)
}

fn without_static_prefix(name: &str) -> &str {
    static_kernel_name(name).unwrap_or(name)
}

/// `nvcc -rdc` calls a static kernel `__nv_static_<length>_<module id>_<name>`.
fn static_kernel_name(symbol: &str) -> Option<&str> {
    let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    rest.get(length.parse().ok()?..)?.strip_prefix('_')
}

/// Cuts each length-prefixed identifier that starts with `scope` down to `scope`.
fn without_scope_hashes(name: &str, scope: &str) -> String {
    let mut kept = String::new();
    let mut rest = name;
    while let Some(start) = rest.find(scope) {
        let stem = rest[..start].trim_end_matches(|c: char| c.is_ascii_digit());
        // The identifier before may end in digits too, so take the longest length that fits.
        let first_digit = stem.len().max(start.saturating_sub(MAX_LENGTH_DIGITS));
        let length = (first_digit..start)
            .filter_map(|digit| rest[digit..start].parse().ok())
            .find(|&length| length >= scope.len() && rest.is_char_boundary(start + length));

        kept.extend([stem, scope]);
        rest = &rest[start + length.unwrap_or(scope.len())..];
    }
    kept + rest
}

/// The first `digits` hexadecimal digits of the SHA-256 of `data`.
pub fn digest(data: &[u8], digits: usize) -> String {
    hexadecimal(&Sha256::digest(data)[..digits / 2])
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What is shown in place of a hidden name. It is the same in every build.
pub fn pseudonym(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let hash = digest(stable(&name).as_bytes(), PSEUDONYM_DIGITS);
    format!("sym_{hash}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_hashes_are_dropped() {
        for (one, other) in [
            ("_ZL1kPi.intern.1a2b", "_ZL1kPi.intern.c5eb77"),
            (
                "__omp_offloading_fe00_a21f58_add_l13",
                "__omp_offloading_803_a213a7_add_l13",
            ),
            (
                "_ZN4demo3add17h0123456789abcdefE",
                "_ZN4demo3add17hfedcba9876543210E",
            ),
            (
                "_ZN36_GLOBAL__N__0a1b2c3d_4_a_cu_5e6f7a8b1kEPi",
                "_ZN36_GLOBAL__N__ffffffff_4_a_cu_000000001kEPi",
            ),
            (
                "__nv_static_25__0a1b2c3d_4_a_cu_5e6f7a8b__Z1kPi",
                "__nv_static_25__ffffffff_4_a_cu_00000000__Z1kPi",
            ),
        ] {
            assert_eq!(stable(one), stable(other));
        }
    }

    #[test]
    fn inline_namespaces_are_dropped() {
        for (one, other) in [
            ("_Z1kPSt7complexIfE", "_Z1kPNSt3__17complexIfEE"),
            (
                "_ZN3cub17CUB_200700_750_NS4scanEv",
                "_ZN3cub21CUB_200802_750_860_NS4scanEv",
            ),
            (
                "_ZN3cub17CUB_200700_750_NS4scanEv",
                "_ZN3cub16_V_300000_SM_7504scanEv",
            ),
        ] {
            assert_eq!(lasting(one), lasting(other));
        }
        assert_ne!(lasting("_ZN3lib2v14scanEv"), lasting("_ZN3lib2v24scanEv"));
    }

    #[test]
    fn other_differences_are_kept() {
        assert_ne!(
            stable("_ZN36_GLOBAL__N__0a1b2c3d_4_a_cu_5e6f7a8b1kEPi"),
            stable("_ZN36_GLOBAL__N__0a1b2c3d_4_a_cu_5e6f7a8b1jEPi")
        );
        assert_eq!(stable("gemm_128x64"), "gemm_128x64");
    }
}
