//! Intel's Level Zero.

use super::{Advice, Api, Limits, Mismatch, Overhead, Symptoms};
use crate::target::{Gpu, Target, Vendor};

pub const API: Api = Api {
    name: "level-zero",
    platform: None,
    library_names: &["libze_loader.so.1", "libze_loader.so"],
    loads,
    drives: |gpu| gpu.vendor() == Some(Vendor::Intel),
    links_modules: true,
    portable_code: "SPIR-V",
    label_agrees: |_, header| loads(header),
    features: |_, seen| seen,
    limits: |_| Limits::default(),
    overhead: Overhead::NONE,
    symptoms: Symptoms {
        no_code: "as error 0x7800000f (invalid native binary) when the module is created",
        runtime_too_old: "as error 0x70000004 (module build failure) when the module is created",
        undefined_symbol: "as error 0x78000018 (module unlinked) for every kernel of the module, \
            or a failed OpenCL build",
        missing_symbol: "as error 0x78000011 (invalid kernel name)",
    },
    build_option,
    explain_mismatch,
    library_fix: |_| None,
};

fn loads(target: &Target) -> bool {
    matches!(target, Target::Intel(_) | Target::Spirv)
}

fn build_option(gpu: &Gpu) -> String {
    match gpu {
        Gpu::Intel(isa) if isa.is_known() => format!("ocloc's -device {isa}"),
        _ => "-fsycl-targets=spir64".into(),
    }
}

fn explain_mismatch(mismatch: &Mismatch) -> Advice {
    let rebuild = format!("build with {}", build_option(&mismatch.device.gpu));
    if mismatch.images.iter().any(|image| image.is_unselectable) {
        return Advice {
            details: vec!["the driver does not look for SPIR-V inside another GPU's member".into()],
            fix: format!("{rebuild}, or build from SPIR-V with -spirv_input"),
        };
    }
    Advice {
        details: Vec::new(),
        fix: format!("{rebuild}, or embed SPIR-V"),
    }
}
