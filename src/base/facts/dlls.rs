//! The names of Windows's libraries. All other tables know a library by its soname.

use std::borrow::Cow;

/// The DLLs whose names do not follow from those on Linux.
const RENAMED: &[(&str, &str)] = &[
    ("nvcuda", "libcuda.so.1"),
    ("nvcuda64", "libcuda.so.1"),
    ("nvml", "libnvidia-ml.so.1"),
    ("nvptxjitcompiler64", "libnvidia-ptxjitcompiler.so.1"),
    // HIP's DLL got a version in its name with release 6.
    ("amdhip64", "libamdhip64.so.5"),
];

/// The stems whose last digits are neither a version nor the size of a word.
const ENDING_IN_DIGITS: &[&str] = &["amdhip64", "c10"];

/// Windows maps names that start like this to its own DLLs. No such file need exist.
const API_SETS: &[&str] = &["api-ms-", "ext-ms-"];

/// The DLLs that come with every Windows, and that GPU programs commonly import.
#[rustfmt::skip]
const SYSTEM_DLLS: &[&str] = &[
    "advapi32", "bcrypt", "bcryptprimitives", "cfgmgr32", "combase", "comctl32", "comdlg32", "crypt32", "d3d11",
    "d3d12", "dbghelp", "dxcore", "dxgi", "gdi32", "imagehlp", "imm32", "iphlpapi", "kernel32", "kernelbase", "msvcrt",
    "mswsock", "ncrypt", "netapi32", "ntdll", "ole32", "oleaut32", "opengl32", "pdh", "powrprof", "psapi", "rpcrt4",
    "secur32", "setupapi", "shell32", "shlwapi", "ucrtbase", "user32", "userenv", "version", "winhttp", "winmm",
    "wintrust", "ws2_32", "wsock32",
];

/// The name in lower case and without `.dll`. `None` if it is not a DLL's.
fn stem(name: &str) -> Option<String> {
    let (stem, extension) = name.rsplit_once('.')?;
    let is_dll = extension.eq_ignore_ascii_case("dll");
    is_dll.then(|| stem.to_ascii_lowercase())
}

pub fn is_dll(name: &str) -> bool {
    stem(name).is_some()
}

/// What a runtime's library with this soname is called on the system that kcheck runs on.
pub fn local_name(soname: &str) -> &str {
    const DLLS: [&str; 5] = [
        "amdhip64_7.dll",
        "nvcuda.dll",
        "ze_loader.dll",
        "OpenCL.dll",
        "vulkan-1.dll",
    ];
    let stem = |name: &str| name.split(".so").next().map(str::to_lowercase);
    let is_twin = |dll: &&str| cfg!(windows) && stem(&as_soname(dll)) == stem(soname);
    DLLS.into_iter().find(is_twin).unwrap_or(soname)
}

/// The soname, in lower case, of the library that a DLL of this name is on Linux: `libcublas.so.12`
/// for `cublas64_12.dll`. Any other name is returned as it is.
pub fn as_soname(name: &str) -> Cow<'_, str> {
    let Some(stem) = stem(name) else {
        return name.into();
    };
    // delvewheel adds a hash to the copy in a wheel.
    let stem = match stem.rsplit_once('-') {
        Some((start, end)) if end.bytes().all(|byte| byte.is_ascii_hexdigit()) => start,
        _ => &stem,
    };
    if let Some((_, soname)) = RENAMED.iter().find(|(own, _)| *own == stem) {
        return (*soname).into();
    }

    let is_number = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
    let words: Vec<&str> = stem
        .split('_')
        .take_while(|part| !is_number(part))
        .collect();
    let mut library = words.join("_");
    if !ENDING_IN_DIGITS.contains(&library.as_str()) {
        library.truncate(library.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    }

    let version = match stem.split('_').find(is_number) {
        // Up to CUDA 11, the last digit is the minor version.
        Some(digits) if digits.len() == 3 && digits.is_ascii() => {
            format!(".{}.{}", &digits[..2], &digits[2..])
        }
        Some(digits) => format!(".{digits}"),
        None => String::new(),
    };
    format!("lib{}.so{version}", library.trim_start_matches("lib")).into()
}

/// Whether every Windows has a DLL of this name.
pub fn comes_with_windows(name: &str) -> bool {
    stem(name).is_some_and(|stem| {
        API_SETS.iter().any(|start| stem.starts_with(start)) || SYSTEM_DLLS.contains(&stem.as_str())
    })
}

/// Whether it is Python's own DLL, which is loaded before any module that imports it.
pub fn is_python(name: &str) -> bool {
    stem(name).is_some_and(|stem| stem.starts_with("python3"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dll_has_the_soname_of_its_linux_twin() {
        for (dll, soname) in [
            ("amdhip64_7.dll", "libamdhip64.so.7"),
            ("AMDHIP64.DLL", "libamdhip64.so.5"),
            ("cudart64_110.dll", "libcudart.so.11.0"),
            ("cudart64_12-0a1b2c3d4e5f.dll", "libcudart.so.12"),
            ("cublasLt64_13.dll", "libcublaslt.so.13"),
            ("cudnn_cnn64_9.dll", "libcudnn_cnn.so.9"),
            ("nvrtc64_120_0.dll", "libnvrtc.so.12.0"),
            ("hiprtc0604.dll", "libhiprtc.so"),
            ("libhipblaslt.dll", "libhipblaslt.so"),
            ("vulkan-1.dll", "libvulkan.so"),
            ("nvcuda.dll", "libcuda.so.1"),
            ("c10.dll", "libc10.so"),
            ("libOpenCL.so.1", "libOpenCL.so.1"),
        ] {
            assert_eq!(as_soname(dll), soname);
        }
    }
}
