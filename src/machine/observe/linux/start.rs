//! How things stood in a process when it started a runtime.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::log::{Record, RecordId, Records, of_kind};
use super::processes::Processes;
use crate::base::facts::{Platform, cuda};
use crate::base::target::Gpu;
use crate::base::variables::Variables;
use crate::model::{Device, Runtime, System};

/// The same as `variable_prefixes` in `recorder/calls.c`.
#[rustfmt::skip]
const VARIABLE_PREFIXES: [&str; 16] = [
    "CUDA_", "NVIDIA_", "HIP", "HSA_", "ROC", "GPU_", "AMD_", "LOADER_", "ZE_", "OCL_", "ONEAPI",
    "MESA_", "VK_", "TRITON_", "PYTORCH_ROCM", "LD_LIBRARY_PATH",
];

pub fn is_recorded_variable(name: &OsStr) -> bool {
    let mut prefixes = VARIABLE_PREFIXES.iter();
    prefixes.any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()))
}

/// The last start of a runtime in `process`, or else in any process.
pub fn of(records: &Records, process: Option<RecordId>) -> Option<&Record> {
    let starts = || of_kind(records, "start").map(|(_, start)| start);
    let own = starts().rfind(|start| Some(start.process()) == process);
    own.or_else(|| starts().next_back())
}

/// Its GPU variables, with their relative paths made good for any folder.
pub fn variables(start: &Record) -> Variables {
    let folder = start.path("folder").unwrap_or_default();
    let split = |variable: &OsStr| {
        let bytes = variable.as_bytes();
        let equals = memchr::memchr(b'=', bytes)?;
        let name = OsStr::from_bytes(&bytes[..equals]);
        let value = OsStr::from_bytes(&bytes[equals + 1..]);
        let is_path = name.as_bytes().ends_with(b"PATH") && !value.is_empty();
        let value = if is_path {
            from_folder(&folder, value)
        } else {
            value.into()
        };
        Some((name.into(), value))
    };
    start.all("variable").filter_map(split).collect()
}

fn from_folder(folder: &Path, list: &OsStr) -> OsString {
    let paths = std::env::split_paths(list).map(|path| folder.join(path));
    std::env::join_paths(paths).unwrap_or_else(|_| list.into())
}

/// The GPUs that CUDA's driver listed in any process. `None` if the program started another
/// runtime too, whose GPUs have to be looked for.
pub fn cuda_system(records: &Records, processes: &Processes) -> Option<System> {
    let is_of_cuda =
        |start: &Record| matches!(start.text("api").as_deref(), Some("cuda" | "nvrtc"));
    if !of_kind(records, "start").all(|(_, start)| is_of_cuda(start)) {
        return None;
    }

    let mut system = System::default();
    for (_, record) in of_kind(records, "cuda-device") {
        let device = Device {
            name: record.text("name"),
            is_detected: true,
            ordinal: record.number("ordinal"),
            ..Device::new(Gpu::Nvidia(record.number("sm")?), "the program's driver")
        };
        if !system.devices.contains(&device) {
            system.devices.push(device);
        }

        let version = cuda::version_of_number(record.number("version")?);
        let library = processes.file(record, "library")?.to_string_lossy();
        system.offer(Runtime::of_release(Platform::Cuda, version, library));
    }
    (!system.devices.is_empty()).then_some(system)
}

/// The GPU that CUDA gave this number in `process`.
pub fn cuda_gpu(records: &Records, process: RecordId, ordinal: usize) -> Option<Gpu> {
    let mut devices = of_kind(records, "cuda-device").map(|(_, device)| device);
    let device =
        devices.find(|it| it.process() == process && it.number("ordinal") == Some(ordinal))?;
    Some(Gpu::Nvidia(device.number("sm")?))
}
