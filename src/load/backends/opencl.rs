//! OpenCL, on any device that takes SPIR-V.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use super::{Backend, Handle, Library, Runtime, Started, c_text, call};
use crate::api;
use crate::bytes::Layout;
use crate::load::protocol::{Gpu, Identity, Reply};

pub const BACKEND: Backend = Backend {
    api: &api::opencl::API,
    start,
};

const GPUS: u64 = 4;
const ALL_DEVICES: u64 = 0xffff_ffff;
const MAX_HANDLES: usize = 64;
const DEVICE_NAME: u32 = 0x102b;
const DRIVER_VERSION: u32 = 0x102d;
const IL_VERSION: u32 = 0x105b;
const INTEL_DEVICE_ID: u32 = 0x4251;
const KERNEL_NAMES: u32 = 0x1168;
const BUILD_LOG: u32 = 0x1183;

#[rustfmt::skip]
const ERRORS: &[(i32, &str)] = &[
    (-5, "OUT_OF_RESOURCES"), (-6, "OUT_OF_HOST_MEMORY"), (-11, "BUILD_PROGRAM_FAILURE"), (-30, "INVALID_VALUE"),
    (-42, "INVALID_BINARY"), (-45, "INVALID_PROGRAM_EXECUTABLE"), (-46, "INVALID_KERNEL_NAME"),
    (-59, "INVALID_OPERATION"), (-1001, "PLATFORM_NOT_FOUND_KHR"),
];

struct OpenCl {
    library: Library,
    devices: Vec<Handle>,
    device: Handle,
    context: Handle,
    program: Handle,
}

fn check(status: Result<i32, String>) -> Result<(), String> {
    match status? {
        0 => Ok(()),
        code => Err(format!(
            "CL_{} ({code})",
            ERRORS
                .iter()
                .find(|error| error.0 == code)
                .map_or("ERROR", |error| error.1)
        )),
    }
}

/// For the calls that return an object and leave their status in an argument.
fn create(make: impl FnOnce(*mut i32) -> Result<Handle, String>) -> Result<Handle, String> {
    let mut status = 0;
    let object = make(&mut status)?;
    check(Ok(status)).map(|()| object)
}

fn handles(
    ask: impl FnOnce(u32, *mut Handle, *mut u32) -> Result<i32, String>,
) -> Result<Vec<Handle>, String> {
    let (mut handles, mut count) = (vec![null_mut(); MAX_HANDLES], 0);
    check(ask(MAX_HANDLES as u32, handles.as_mut_ptr(), &mut count))?;
    handles.truncate(count as usize);
    Ok(handles)
}

/// Asks for a value's size, and then for the value.
fn information(ask: impl Fn(usize, *mut u8, *mut usize) -> Result<i32, String>) -> Option<Vec<u8>> {
    let mut size = 0;
    check(ask(0, null_mut(), &mut size)).ok()?;
    let mut value = vec![0; size];
    check(ask(size, value.as_mut_ptr(), null_mut()))
        .ok()
        .map(|()| value)
}

fn start(library: Library) -> Result<Started, String> {
    let platforms = handles(
        |most, found, count| call!(library, "clGetPlatformIDs", most => u32, found => *mut Handle, count => *mut u32),
    )?;
    let about = |device: Handle, what: u32| {
        information(|size, value, needed| {
            call!(library, "clGetDeviceInfo", device => Handle, what => u32,
                size => usize, value => *mut u8, needed => *mut usize)
        })
    };
    let text = |device, what| c_text(&about(device, what).unwrap_or_default());
    let of_kind = |kind: u64| -> Vec<Handle> {
        let devices = |&platform: &Handle| {
            handles(|most, found, count| {
                call!(library, "clGetDeviceIDs", platform => Handle, kind => u64,
                    most => u32, found => *mut Handle, count => *mut u32)
            })
        };
        platforms
            .iter()
            .flat_map(devices)
            .flatten()
            .filter(|&device| text(device, IL_VERSION).contains("SPIR-V"))
            .collect()
    };
    // A CPU runtime's own gaps say nothing about a GPU, so it stands in only where there is none.
    let devices = [GPUS, ALL_DEVICES]
        .into_iter()
        .map(of_kind)
        .find(|devices| !devices.is_empty())
        .ok_or("no device takes SPIR-V")?;
    let gpu = |&device: &Handle| Gpu {
        identity: about(device, INTEL_DEVICE_ID)
            .and_then(|id| u32::peek(&id))
            .map_or(Identity::Other, Identity::IntelDeviceId),
        name: text(device, DEVICE_NAME),
    };
    let (version, gpus) = (
        text(devices[0], DRIVER_VERSION),
        devices.iter().map(gpu).collect(),
    );
    Ok(Started {
        runtime: Box::new(OpenCl {
            library,
            devices,
            device: null_mut(),
            context: null_mut(),
            program: null_mut(),
        }),
        version,
        gpus,
    })
}

impl Runtime for OpenCl {
    fn select(&mut self, gpu: usize) -> Result<(), String> {
        self.device = *self.devices.get(gpu).ok_or("the GPU is gone")?;
        self.context = create(|status| {
            call!(self.library, "clCreateContext", null_mut() => Handle, 1 => u32, &self.device => *const Handle,
                null_mut() => Handle, null_mut() => Handle, status => *mut i32; -> Handle)
        })?;
        Ok(())
    }

    fn load(&mut self, image: &[u8]) -> Result<Option<Vec<String>>, String> {
        let (library, context, device, bytes, size) = (
            &self.library,
            self.context,
            self.device,
            image.as_ptr(),
            image.len(),
        );
        let program = create(|status| match crate::image::is_spirv(image) {
            true => {
                call!(library, "clCreateProgramWithIL", context => Handle, bytes => *const u8, size => usize,
                    status => *mut i32; -> Handle)
            }
            false => {
                call!(library, "clCreateProgramWithBinary", context => Handle, 1 => u32, &device => *const Handle,
                &size => *const usize, &bytes => *const *const u8, null_mut() => *mut i32,
                    status => *mut i32; -> Handle)
            }
        })?;
        self.program = program;
        let status = call!(library, "clBuildProgram", program => Handle, 1 => u32, &device => *const Handle,
            null() => *const c_char, null_mut() => Handle, null_mut() => Handle);
        let log = information(|size, value, needed| {
            call!(library, "clGetProgramBuildInfo", program => Handle, device => Handle,
                BUILD_LOG => u32, size => usize, value => *mut u8, needed => *mut usize)
        });
        eprintln!("{}", c_text(&log.unwrap_or_default()));
        check(status)?;
        let names = information(|size, value, needed| {
            call!(library, "clGetProgramInfo", program => Handle, KERNEL_NAMES => u32,
                size => usize, value => *mut u8, needed => *mut usize)
        });
        Ok(names.map(|names| {
            c_text(&names)
                .split_terminator(';')
                .map(String::from)
                .collect()
        }))
    }

    fn resolve(&mut self, name: &CStr, is_variable: bool) -> Result<Reply, String> {
        if is_variable {
            return Ok(Reply::Impossible(
                "OpenCL has no call to look one up".into(),
            ));
        }
        let kernel = create(|status| {
            call!(self.library, "clCreateKernel", self.program => Handle,
                name.as_ptr() => *const c_char, status => *mut i32; -> Handle)
        })?;
        call!(self.library, "clReleaseKernel", kernel => Handle).map(|_| Reply::Done)
    }

    fn unload(&mut self) {
        if !self.program.is_null() {
            let _ = call!(self.library, "clReleaseProgram", self.program => Handle);
            self.program = null_mut();
        }
    }
}
