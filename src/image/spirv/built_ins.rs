//! The imports that a driver or an offload runtime links in by itself.

use crate::bytes::contains;

const PREFIXES: &[&[u8]] = &[
    b"llvm.",
    b"llvm_",
    b"spirv.llvm_",
    b"__builtin_",
    b"__devicelib_",
    b"__itt_",
    b"__imf_",
    b"__ocml_",
    b"__ockl_",
    b"__oclc_",
    b"__asan_",
    b"__msan_",
    b"__tsan_",
    b"__translate_sampler_initializer",
    b"intel_",
    b"printf",
];

/// OpenCL's built-ins are overloaded, and so always mangled.
const OPENCL_PREFIXES: &[&[u8]] = &[
    b"get_",
    b"sub_group_",
    b"work_group_",
    b"atom",
    b"barrier",
    b"mem_fence",
    b"async_work_group_",
];

pub fn is_built_in(name: &[u8]) -> bool {
    let is_listed = match unmangled(name) {
        Some(plain) => has_prefix(plain, PREFIXES) || has_prefix(plain, OPENCL_PREFIXES),
        None => has_prefix(name, PREFIXES),
    };
    is_listed || contains(name, b"__spirv_")
}

/// What follows `_Z` and a length, which is the name of a function that is in no namespace.
fn unmangled(name: &[u8]) -> Option<&[u8]> {
    let rest = name.strip_prefix(b"_Z")?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
    Some(&rest[digits.count()..])
}

fn has_prefix(name: &[u8], prefixes: &[&[u8]]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
