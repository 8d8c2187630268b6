//! The kinds of file and package that a name stands for.

/// The endings of libraries and code objects.
const CODE_ENDINGS: [&str; 14] = [
    ".so", ".dll", ".pyd", ".a", ".hsaco", ".co", ".hipfb", ".kpack", ".aks2", ".cubin", ".fatbin",
    ".ptx", ".spv", ".zebin",
];
const PACKAGE_ENDINGS: [&str; 16] = [
    ".whl",
    ".egg",
    ".deb",
    ".rpm",
    ".conda",
    ".zip",
    ".tar",
    ".tgz",
    ".tar.gz",
    ".tar.xz",
    ".tar.zst",
    ".tar.bz2",
    ".7z",
    ".sif",
    ".iso",
    ".AppImage",
];

/// What shows the path of a library to be that of a Python module.
const PYTHON_SIGNS: [&str; 5] = [
    ".cpython-",
    ".abi3.",
    ".whl/",
    "/site-packages/",
    "/dist-packages/",
];

pub fn is_named_like_code(path: &str) -> bool {
    // A library's name may end in its version, as in `libdemo.so.1.2`.
    let unversioned = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let mut endings = CODE_ENDINGS.iter();
    unversioned.ends_with(".so") || endings.any(|ending| path.ends_with(ending))
}

pub fn is_named_like_package(path: &str) -> bool {
    PACKAGE_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

pub fn is_wheel(name: &str) -> bool {
    name.ends_with(".whl")
}

/// No runtime exists on macOS, so such a wheel rightly has no device code.
pub fn is_wheel_for_macos(name: &str) -> bool {
    is_wheel(name) && name.contains("-macosx_")
}

pub fn is_wheel_for_windows(name: &str) -> bool {
    is_wheel(name) && name.contains("-win_")
}

/// Whether the name is one that a build tool gives the sources that it leaves beside its wheels.
pub fn is_source_distribution(name: &str) -> bool {
    name.ends_with(".tar.gz")
}

pub fn is_python_library(path: &str) -> bool {
    let path = path.replace('\\', "/");
    let is_library = path.contains(".so") || crate::base::facts::dlls::is_dll(&path);
    path.ends_with(".pyd") || is_library && PYTHON_SIGNS.iter().any(|sign| path.contains(sign))
}

/// The project and the version in the name of a wheel, or of a Debian, RPM or conda package.
pub fn project_and_version(name: &str) -> Option<(&str, &str)> {
    if let Some(stem) = name.strip_suffix(".whl") {
        first_two(stem, '-')
    } else if let Some(stem) = name.strip_suffix(".deb") {
        first_two(stem, '_')
    } else {
        // These have dashes in the project's name, and end in a version and a build.
        let stem = name.strip_suffix(".conda").or(name.strip_suffix(".rpm"))?;
        let (without_build, _) = stem.rsplit_once('-')?;
        without_build.rsplit_once('-')
    }
}

fn first_two(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut parts = text.split(separator);
    Some((parts.next()?, parts.next()?))
}
