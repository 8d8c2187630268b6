//! The Windows Subsystem for Linux, whose GPUs are reached through Windows's own drivers.

use std::fs::File;
use std::path::Path;

use super::hardware;
use crate::base::bytes::mapping::Mapping;
use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::model::{Obstacle, ObstacleKind};

/// Where Windows puts the libraries and tools of its drivers.
pub const LIBRARIES: &str = "/usr/lib/wsl/lib";
pub const HSA_LIBRARY: &str = "libhsa-runtime64";
/// The HSA runtimes that reach Windows through librocdxg do so only on request, before ROCm 7.13.
const DXG_VARIABLE: &str = "HSA_ENABLE_DXG_DETECTION";

/// WSL has this device in place of the vendors' kernel drivers.
pub fn is_here() -> bool {
    hardware::path("/dev/dxg").exists()
}

fn mentions(library: &Path, words: &[&str]) -> Option<bool> {
    let bytes = Mapping::new(File::open(library).ok()?).ok()?;
    let has = |word: &&str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
    Some(words.iter().any(has))
}

/// The obstacle, if this HSA runtime knows only Linux's driver, as those in many wheels do.
pub fn hsa_obstacle(library: &Path) -> Option<Obstacle> {
    if !is_here() || mentions(library, &["/dev/dxg", "libdxcore", "librocdxg"])? {
        return None;
    }
    let library = library.display();
    Some(Obstacle::new(
        ObstacleKind::NoRuntime,
        Vendor::Amd,
        format!("{library} looks for /dev/kfd, which WSL does not have"),
        format!("replace it with the {HSA_LIBRARY}.so of ROCm for WSL, from /opt/rocm/lib"),
    ))
}

/// What may help an HSA runtime that knows WSL and finds no GPU.
pub fn likely_fix(hsa: &Path, variables: &Variables) -> Option<String> {
    let is_unasked = variables.text(DXG_VARIABLE) != Some("1") && mentions(hsa, &[DXG_VARIABLE])?;
    (is_here() && is_unasked).then(|| format!("install librocdxg, and export {DXG_VARIABLE}=1"))
}
