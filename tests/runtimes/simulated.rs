//! Real runtimes on simulated GPUs.

use crate::support::{Kcheck, root, under};

/// Where a release of HIP comes from.
enum Source {
    /// This machine's Debian.
    Installed,
    /// conda-forge, in `$HIP_RUNTIMES/VERSION`.
    Conda,
    /// A newer Debian, in this folder of `$DEBIAN_ROOTS`.
    Root(&'static str),
}

pub const HIP_VERSIONS: [&str; 7] = [
    "5.2.3", "5.7.1", "6.0.2", "6.1.0", "6.3.3", "6.4.3", "7.2.4",
];

fn source_of(hip: &str) -> Source {
    match hip {
        "5.2.3" => Source::Installed,
        "5.7.1" => Source::Root("hip-5.7"),
        "6.4.3" => Source::Root("hip-6.4"),
        "7.2.4" => Source::Root("hip-7.2"),
        _ => Source::Conda,
    }
}

fn tool(path: &str) -> String {
    root().join("tests").join(path).display().to_string()
}

/// The words that run a command with a newer Debian's packages.
fn in_root(name: &str) -> Vec<String> {
    let roots = std::env::var("DEBIAN_ROOTS").expect("DEBIAN_ROOTS names the folder of roots");
    vec![tool("runtimes/tools/in-root"), format!("{roots}/{name}")]
}

/// The words that run a command on these GPUs, which are separated by spaces.
pub fn amd_launcher(gpus: &str, hip: &str) -> Vec<String> {
    let mut launcher = vec![tool("amd-sim/amd-sim")];
    for gpu in gpus.split(' ') {
        launcher.extend(["--gpu".into(), gpu.into()]);
    }
    launcher.push("--".into());

    let mut libraries = String::new();
    match source_of(hip) {
        Source::Installed => {}
        Source::Root(name) => launcher.extend(in_root(name)),
        Source::Conda => {
            let folder = std::env::var("HIP_RUNTIMES").expect("HIP_RUNTIMES names a folder");
            libraries = format!("{folder}/{hip}/lib");
        }
    }
    launcher.extend(["env".into(), format!("LD_LIBRARY_PATH={libraries}")]);
    launcher
}

pub fn on_amd(gpus: &str, hip: &str, line: &str) -> Kcheck {
    under(&amd_launcher(gpus, hip), line)
}

/// Intel's driver 26.27, simulating `product`.
pub fn on_current_intel(product: &str, line: &str) -> Kcheck {
    let mut launcher = vec![tool("runtimes/tools/intel-sim"), product.into()];
    launcher.extend(in_root("intel-26"));
    under(&launcher, line)
}

/// The words that give a command one of Mesa's Vulkan drivers: `lavapipe`, which is this machine's,
/// or RADV 26 for a chip such as `navi21`.
pub fn vulkan_launcher(driver: &str) -> Vec<String> {
    const DRIVERS: &str = "/usr/share/vulkan/icd.d";
    if driver == "lavapipe" {
        return vec![format!("VK_ICD_FILENAMES={DRIVERS}/lvp_icd.x86_64.json")];
    }
    let mut launcher = in_root("mesa-26");
    launcher.extend([
        "env".into(),
        format!("VK_DRIVER_FILES={DRIVERS}/radeon_icd.json"),
        "LD_PRELOAD=libamdgpu_noop_drm_shim.so".into(),
        format!("AMDGPU_GPU_ID={driver}"),
    ]);
    launcher
}

/// Intel's driver of 2022, writing its commands for a Tiger Lake GPU to a file.
pub fn on_intel(line: &str) -> Kcheck {
    let settings = [
        "NEOReadDebugKeys=1",
        "SetCommandStreamReceiver=1",
        "ProductFamilyOverride=tgllp",
        "AUBDumpCaptureFileName=/dev/null",
        "OCL_ICD_VENDORS=intel.icd",
    ];
    under(&settings, line)
}
