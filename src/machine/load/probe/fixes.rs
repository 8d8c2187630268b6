//! What may help a library that has failed, from what else is on the machine.

use super::finder::Finder;
use super::prober::Prober;
use crate::base::facts::{Platform, cuda, runtime_files};
use crate::base::linker::{Binary, hip_versions};
use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::machine::load::backends::Backend;
use crate::machine::system::nvidia::driver;
use crate::machine::system::python::libraries_in;
use crate::machine::system::{libraries, wsl};
use crate::model::{Device, Probe, ProbeResult, ProbeStep, api};

/// The most hidden copies of a library that are tried in its place.
const MAX_OTHER_COPIES: usize = 3;
/// Level Zero's loader is often installed without it.
const INTEL_DRIVER: &[&str] = &["libze_intel_gpu.so.1"];

/// For the library of an API that has not started.
pub fn for_start(
    backend: &'static Backend,
    probe: &Probe,
    finder: &Finder,
    variables: &Variables,
) -> Option<String> {
    let vendor = probe.failure().and(probe.vendor)?;
    if !probe.is_pythons {
        for other in finder
            .hidden(backend.api)
            .into_iter()
            .take(MAX_OTHER_COPIES)
        {
            let mut prober = Prober::begin(backend, other);
            if prober.start() {
                return Some(driver::put_first(prober.library().parent()?));
            }
        }
    }

    match vendor {
        Vendor::Nvidia => driver::likely_fix(&probe.library),
        Vendor::Amd => {
            let hsa = libraries_in(probe.library.parent()?, wsl::HSA_LIBRARY).pop()?;
            match wsl::hsa_obstacle(&hsa) {
                Some(obstacle) => Some(format!("{}; {}", obstacle.message, obstacle.fix)),
                None => wsl::likely_fix(&hsa, variables),
            }
        }
        Vendor::Intel => None,
    }
}

/// Adds what the library's own file and its fellows tell.
pub fn finish(probe: &mut Probe, devices: &[Device], variables: &Variables) {
    if probe.failure().is_none() || probe.fix.is_some() {
        return;
    }
    // Windows keeps a driver's DLLs in a folder of their own.
    let lacks = |names| !cfg!(windows) && libraries::find(names, variables).is_empty();
    match (probe.vendor, probe.step) {
        (Some(Vendor::Intel), ProbeStep::Start) if lacks(INTEL_DRIVER) => {
            probe.result = ProbeResult::NotTried(format!("{} is not installed", INTEL_DRIVER[0]));
        }
        (Some(Vendor::Amd), ProbeStep::Start) => probe.fix = newer_rocm(probe, devices),
        (Some(Vendor::Nvidia), ProbeStep::Start) if probe.is_pythons => {
            probe.fix = newer_driver(probe)
        }
        (Some(Vendor::Nvidia), ProbeStep::Load) if lacks(cuda::PTX_COMPILER_LIBRARIES) => {
            let name = cuda::PTX_COMPILER_LIBRARIES[0];
            probe.fix = Some(format!("install the driver's {name}, beside its libcuda"));
        }
        _ => {}
    }
}

fn newer_rocm(hip: &Probe, devices: &[Device]) -> Option<String> {
    let own = hip_versions(
        &hip.library,
        &Binary::open(&hip.library)?,
        &Default::default(),
    )?;
    devices.iter().find_map(|Device { gpu, .. }| {
        let known_by = (api::hip::API.releases_that_know)(gpu);
        let [needed, own_name] = [known_by, own].map(|it| Platform::Rocm.describe(it));
        (own.is_within(&known_by) == Some(false))
            .then(|| format!("use a build for {needed}, since {own_name} does not know {gpu}"))
    })
}

fn newer_driver(cudart: &Probe) -> Option<String> {
    let needed = runtime_files::releases_for_soname(&Binary::open(&cudart.library)?.soname?)?;
    let driver = cuda::driver_of(needed.oldest)?;
    let platform = Platform::Cuda;
    Some(format!(
        "use NVIDIA's driver {driver} or later, or install builds of the packages for a {platform} before {}",
        needed.oldest
    ))
}
