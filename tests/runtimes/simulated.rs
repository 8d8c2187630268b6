//! Real runtimes on simulated GPUs.

use crate::support::{Kcheck, root, under};

/// The first is Debian's. The others are conda-forge's, in `$HIP_RUNTIMES/VERSION`.
pub const HIP_VERSIONS: [&str; 4] = ["5.2.3", "6.0.2", "6.1.0", "6.3.3"];

/// `gpus` are separated by spaces.
pub fn on_amd(gpus: &str, hip: &str, line: &str) -> Kcheck {
    let mut launcher = vec![root().join("tests/amd-sim/amd-sim").display().to_string()];
    launcher.extend(gpus.split(' ').flat_map(|gpu| ["--gpu".into(), gpu.into()]));
    let folder =
        || std::env::var("HIP_RUNTIMES").expect("HIP_RUNTIMES names the folder of runtimes");
    let libraries = if hip == HIP_VERSIONS[0] {
        String::new()
    } else {
        format!("{}/{hip}/lib", folder())
    };
    launcher.extend([
        "--".into(),
        "env".into(),
        format!("LD_LIBRARY_PATH={libraries}"),
    ]);
    under(&launcher, line)
}

/// Intel's driver, writing its commands for a Tiger Lake GPU to a file.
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
