//! Libraries that get or choose their kernels in a way of their own.

use super::dlls::as_soname;
use super::nvidia::WARP_SIZE;
use super::{Platform, Version};

/// The first release of Triton that compiles a kernel again when a file of its cache entry is gone.
/// It was read in the wheels of 3.7.1 and 3.8.0, and observed on 3.9.
pub const TRITON_THAT_RECOMPILES: Version = Version::new(3, 8, 0);

/// A library that opens its kernels from a folder that Tensile made.
pub struct TensileUser {
    pub name: &'static str,
    /// The variable that names another folder. A build without Tensile does not mention it.
    pub variable: &'static str,
}

/// The variables were read in each library's source, and in Debian's builds of 7.1 and 7.2.
pub const TENSILE_USERS: &[TensileUser] = &[
    TensileUser {
        name: "rocBLAS",
        variable: "ROCBLAS_TENSILE_LIBPATH",
    },
    TensileUser {
        name: "hipBLASLt",
        variable: "HIPBLASLT_TENSILE_LIBPATH",
    },
    TensileUser {
        name: "hipSPARSELt",
        variable: "ROCSPARSELT_TENSILE_LIBPATH",
    },
];

/// A library that compiles source code for a GPU while a program runs.
pub struct Compiler {
    pub name: &'static str,
    pub platform: Platform,
}

pub const COMPILERS: &[Compiler] = &[
    Compiler {
        name: "hipRTC",
        platform: Platform::Rocm,
    },
    Compiler {
        name: "NVRTC",
        platform: Platform::Cuda,
    },
];

/// The libraries that get their main kernels from one of [`COMPILERS`], even where they hold others.
pub const COMPILER_USERS: &[Compiler] = &[
    Compiler {
        name: "MIOpen",
        platform: Platform::Rocm,
    },
    Compiler {
        name: "rocFFT",
        platform: Platform::Rocm,
    },
];

/// NVIDIA's libraries that hold kernels for single generations of GPUs, and choose among them as
/// they run. Each was seen to lack some for sm_90 in a PyTorch 2.11 that works on an H200.
const CHOOSERS: &[&str] = &[
    "cuBLAS",
    "cuBLASLt",
    "cuDNN",
    "cuSPARSE",
    "cuSPARSELt",
    "NCCL",
];

pub fn chooses_kernels_by_gpu(soname: &str) -> bool {
    // cuDNN comes in parts, such as `libcudnn_ops.so.9`.
    let soname = as_soname(soname);
    let whole = soname.split('_').next().unwrap_or_default();
    CHOOSERS.iter().any(|name| is_soname_of(whole, name))
}

/// Whether `soname` is that of the library, or of the DLL, called `name`. auditwheel adds a hash, as in
/// `librocblas-0a1b2c3d.so.4`.
pub fn is_soname_of(soname: &str, name: &str) -> bool {
    let soname = as_soname(soname);
    let stem = soname.split(['.', '-']).next().unwrap_or_default();
    stem.strip_prefix("lib")
        .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}

/// The columns of tensor memory that Triton lets a kernel allocate.
pub fn tensor_memory_columns(sm: u16) -> u32 {
    if sm == 107 { 576 } else { 512 }
}

/// The most threads of a block, if each has this many registers. Each quarter of an SM has 16,384,
/// and gives them to whole warps, in steps of 8 for each thread.
pub fn threads_for_registers(registers: u32) -> u16 {
    let per_warp = registers.clamp(1, 256).next_multiple_of(8) * u32::from(WARP_SIZE);
    (16_384 / per_warp * 4 * u32::from(WARP_SIZE)).min(1024) as u16
}
