//! Who supplies an import, if no other module does.

use std::sync::LazyLock;

use foldhash::HashSet;
use spirv::OpenclStd100Op;

use crate::base::bytes::contains;

/// What every driver's compiler knows.
const COMPILER_PREFIXES: &[&[u8]] = &[
    b"llvm.",
    b"llvm_",
    b"spirv.llvm_",
    b"__builtin_",
    b"__translate_sampler_initializer",
    b"intel_",
    b"printf",
];

/// The libraries that HIP links in when it compiles SPIR-V.
const HIP_PREFIXES: &[&[u8]] = &[b"__ocml_", b"__ockl_", b"__oclc_", b"__asan_"];

/// The libraries that SYCL's runtime links in. A driver alone does not.
const SYCL_PREFIXES: &[&[u8]] = &[
    b"__devicelib_",
    b"__itt_",
    b"__imf_",
    b"__asan_",
    b"__msan_",
    b"__tsan_",
];

/// OpenCL C's functions that are no instruction of `OpenCL.std`. All are overloaded, and so mangled.
const OPENCL_PREFIXES: &[&[u8]] = &[
    b"get_global_",
    b"get_local_",
    b"get_group_",
    b"get_num_",
    b"get_work_dim",
    b"get_enqueued_",
    b"get_sub_group_",
    b"get_max_sub_group_",
    b"get_image_",
    b"get_fence",
    b"sub_group_",
    b"work_group_",
    b"async_work_group_",
    b"wait_group_events",
    b"atom",
    b"barrier",
    b"mem_fence",
    b"read_",
    b"write_",
    b"convert_",
    b"vload",
    b"vstore",
];

/// The functions of `OpenCL.std`, under their names in OpenCL C, where `s_max` is just `max`.
static OPENCL_FUNCTIONS: LazyLock<HashSet<Vec<u8>>> = LazyLock::new(|| {
    let mut names = HashSet::default();
    for instruction in (0..=u8::MAX.into()).filter_map(OpenclStd100Op::from_u32) {
        let name = format!("{instruction:?}");
        let plain = name.strip_prefix("s_").unwrap_or(&name);
        names.insert(plain.trim_end_matches("_common").into());
    }
    for relation in ["dot", "any", "all", "isnan", "isinf", "isfinite", "signbit"] {
        names.insert(relation.into());
    }
    names
});

pub fn is_built_in(name: &[u8]) -> bool {
    let is_of_opencl =
        |plain| has_prefix(plain, OPENCL_PREFIXES) || OPENCL_FUNCTIONS.contains(plain);
    is_among(name, COMPILER_PREFIXES)
        || unmangled(name).is_some_and(is_of_opencl)
        || contains(name, b"__spirv_")
}

pub fn is_linked_by_hip(name: &[u8]) -> bool {
    is_among(name, HIP_PREFIXES)
}

pub fn is_linked_by_sycl(name: &[u8]) -> bool {
    is_among(name, SYCL_PREFIXES)
}

fn is_among(name: &[u8], prefixes: &[&[u8]]) -> bool {
    has_prefix(unmangled(name).unwrap_or(name), prefixes)
}

/// The name of a mangled function that is in no namespace.
fn unmangled(name: &[u8]) -> Option<&[u8]> {
    let rest = name.strip_prefix(b"_Z")?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let length: usize = str::from_utf8(&rest[..digits]).ok()?.parse().ok()?;
    rest[digits..].get(..length)
}

fn has_prefix(name: &[u8], prefixes: &[&[u8]]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
