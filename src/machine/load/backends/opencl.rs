//! OpenCL, on any device that takes SPIR-V.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use super::{Backend, Handle, Library, Result, Runtime, Started, c_functions, text_in};
use crate::base::bytes::Layout;
use crate::base::facts::errors;
use crate::formats::image::is_spirv;
use crate::machine::load::protocol::{Chip, Error, Gpu, SymbolKind};
use crate::model::api;

pub const BACKEND: Backend = Backend {
    api: &api::opencl::API,
    starts_early: false,
    environment: &[],
    helper_environment: &[],
    start,
};

/// `cl_int`
type Status = i32;

const CL_DEVICE_TYPE_GPU: u64 = 4;
const CL_DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
const CL_DEVICE_TYPE: u32 = 0x1000;
const CL_DEVICE_NAME: u32 = 0x102b;
const CL_DRIVER_VERSION: u32 = 0x102d;
const CL_DEVICE_IL_VERSION: u32 = 0x105b;
const CL_DEVICE_ID_INTEL: u32 = 0x4251;
const CL_PROGRAM_KERNEL_NAMES: u32 = 0x1168;
const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;

/// What the source code of a probe starts with.
const SOURCE_START: &[u8] = b"kernel ";

/// The most platforms, or devices of one platform, that are looked at.
const MAX_HANDLES: usize = 64;

c_functions! {
    struct Functions {
        fn clGetPlatformIDs(room: u32, platforms: *mut Handle, count: *mut u32) -> Status;
        fn clGetDeviceIDs(
            platform: Handle,
            device_type: u64,
            room: u32,
            devices: *mut Handle,
            count: *mut u32,
        ) -> Status;
        fn clGetDeviceInfo(
            device: Handle,
            name: u32,
            room: usize,
            value: *mut u8,
            size: *mut usize,
        ) -> Status;
        fn clCreateContext(
            properties: *const isize,
            device_count: u32,
            devices: *const Handle,
            notify: *const c_void,
            user_data: *mut c_void,
            status: *mut Status,
        ) -> Handle;
        fn clCreateProgramWithIL(
            context: Handle,
            il: *const u8,
            length: usize,
            status: *mut Status,
        ) -> Handle;
        fn clCreateProgramWithSource(
            context: Handle,
            count: u32,
            texts: *const *const u8,
            lengths: *const usize,
            status: *mut Status,
        ) -> Handle;
        fn clCreateProgramWithBinary(
            context: Handle,
            device_count: u32,
            devices: *const Handle,
            lengths: *const usize,
            binaries: *const *const u8,
            binary_status: *mut Status,
            status: *mut Status,
        ) -> Handle;
        fn clBuildProgram(
            program: Handle,
            device_count: u32,
            devices: *const Handle,
            options: *const c_char,
            notify: *const c_void,
            user_data: *mut c_void,
        ) -> Status;
        fn clGetProgramBuildInfo(
            program: Handle,
            device: Handle,
            name: u32,
            room: usize,
            value: *mut u8,
            size: *mut usize,
        ) -> Status;
        fn clGetProgramInfo(
            program: Handle,
            name: u32,
            room: usize,
            value: *mut u8,
            size: *mut usize,
        ) -> Status;
        fn clReleaseProgram(program: Handle) -> Status;
        fn clCreateKernel(program: Handle, name: *const c_char, status: *mut Status) -> Handle;
        fn clReleaseKernel(kernel: Handle) -> Status;
    }
}

struct OpenCl {
    functions: Functions,
    devices: Vec<Handle>,
    device: Handle,
    context: Handle,
    program: Handle,
}

fn check(status: Status) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let name = errors::name_in(errors::OPENCL, status.into());
    Err(Error::with_code(name.map(String::from), status))
}

/// Makes a call that returns an object and leaves its status in an argument.
fn create(make: impl FnOnce(*mut Status) -> Result<Handle>) -> Result<Handle> {
    let mut status = 0;
    let object = make(&mut status)?;
    check(status)?;
    Ok(object)
}

/// Makes a call that fills an array of the given room, and says how many handles there are.
fn handles(ask: impl FnOnce(u32, *mut Handle, *mut u32) -> Result<Status>) -> Result<Vec<Handle>> {
    let mut handles = vec![null_mut(); MAX_HANDLES];
    let mut count = 0;
    check(ask(MAX_HANDLES as u32, handles.as_mut_ptr(), &mut count)?)?;
    handles.truncate(count as usize);
    Ok(handles)
}

/// Asks for a value's size, and then for the value.
fn information(ask: impl Fn(usize, *mut u8, *mut usize) -> Result<Status>) -> Result<Vec<u8>> {
    let mut size = 0;
    check(ask(0, null_mut(), &mut size)?)?;

    let mut value = vec![0; size];
    check(ask(size, value.as_mut_ptr(), null_mut())?)?;
    Ok(value)
}

fn platforms(cl: &Functions) -> Result<Vec<Handle>> {
    // SAFETY: `handles` gives an array with that much room.
    handles(|room, found, count| unsafe { cl.clGetPlatformIDs(room, found, count) })
}

fn start(library: &Library) -> Result<Started> {
    let cl = Functions::find(library);
    let platforms = platforms(&cl)?;

    // A CPU runtime's own gaps say nothing about a GPU, so it stands in only where there is none.
    let mut devices = spirv_devices(&cl, &platforms, CL_DEVICE_TYPE_GPU);
    if devices.is_empty() {
        devices = spirv_devices(&cl, &platforms, CL_DEVICE_TYPE_ALL);
    }
    if devices.is_empty() {
        return Err(Error::refused("no device takes SPIR-V"));
    }
    Ok(started(cl, devices))
}

pub fn start_on_every_gpu(library: &Library) -> Result<Started> {
    let cl = Functions::find(library);
    let devices = devices(&cl, &platforms(&cl)?, CL_DEVICE_TYPE_GPU);
    Ok(started(cl, devices))
}

fn started(cl: Functions, devices: Vec<Handle>) -> Started {
    let version = devices
        .first()
        .map(|&first| device_text(&cl, first, CL_DRIVER_VERSION));
    let gpus = devices.iter().map(|&device| describe(&cl, device));
    Started {
        version: version.unwrap_or_default(),
        gpus: gpus.collect(),
        runtime: Box::new(OpenCl {
            functions: cl,
            devices,
            device: null_mut(),
            context: null_mut(),
            program: null_mut(),
        }),
    }
}

fn devices(cl: &Functions, platforms: &[Handle], device_type: u64) -> Vec<Handle> {
    let mut devices = Vec::new();
    for &platform in platforms {
        // SAFETY: the runtime listed the platform, and `handles` gives an array with that room.
        let found = handles(|room, found, count| unsafe {
            cl.clGetDeviceIDs(platform, device_type, room, found, count)
        });
        devices.extend(found.unwrap_or_default());
    }
    devices
}

fn spirv_devices(cl: &Functions, platforms: &[Handle], device_type: u64) -> Vec<Handle> {
    let mut devices = devices(cl, platforms, device_type);
    devices.retain(|&device| device_text(cl, device, CL_DEVICE_IL_VERSION).contains("SPIR-V"));
    devices
}

fn device_info(cl: &Functions, device: Handle, name: u32) -> Result<Vec<u8>> {
    // SAFETY: the runtime listed the device, and `information` gives a buffer with that room.
    information(|room, value, size| unsafe { cl.clGetDeviceInfo(device, name, room, value, size) })
}

fn device_text(cl: &Functions, device: Handle, name: u32) -> String {
    text_in(&device_info(cl, device, name).unwrap_or_default())
}

fn describe(cl: &Functions, device: Handle) -> Gpu {
    let kind = device_info(cl, device, CL_DEVICE_TYPE).unwrap_or_default();
    let is_gpu = u64::peek(&kind).is_some_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0);
    let id = device_info(cl, device, CL_DEVICE_ID_INTEL).unwrap_or_default();
    Gpu {
        chip: match u32::peek(&id) {
            _ if !is_gpu => Chip::Cpu,
            Some(id) => Chip::IntelDeviceId(id),
            None => Chip::Other,
        },
        name: device_text(cl, device, CL_DEVICE_NAME),
    }
}

impl OpenCl {
    fn create_program(&self, image: &[u8]) -> Result<Handle> {
        let cl = &self.functions;
        let bytes = image.as_ptr();
        let size = image.len();
        if is_spirv(image) {
            // SAFETY: a GPU is selected, and the image has that size.
            return create(|status| unsafe {
                cl.clCreateProgramWithIL(self.context, bytes, size, status)
            });
        }
        if image.starts_with(SOURCE_START) {
            // SAFETY: the same, and each array has one item.
            return create(|status| unsafe {
                cl.clCreateProgramWithSource(self.context, 1, &bytes, &size, status)
            });
        }

        let device = &self.device;
        // SAFETY: the same, and each array has one item.
        create(|status| unsafe {
            cl.clCreateProgramWithBinary(self.context, 1, device, &size, &bytes, null_mut(), status)
        })
    }

    fn build_log(&self) -> String {
        let cl = &self.functions;
        let name = CL_PROGRAM_BUILD_LOG;
        // SAFETY: the program exists, and `information` gives a buffer with that room.
        let log = information(|room, value, size| unsafe {
            cl.clGetProgramBuildInfo(self.program, self.device, name, room, value, size)
        });
        text_in(&log.unwrap_or_default())
    }
}

impl Runtime for OpenCl {
    fn select(&mut self, gpu: usize) -> Result<()> {
        self.device = *self.devices.get(gpu).ok_or_else(Error::gpu_is_gone)?;
        let cl = &self.functions;
        // SAFETY: the runtime listed the device, and the other arguments may be null.
        self.context = create(|status| unsafe {
            cl.clCreateContext(null(), 1, &self.device, null(), null_mut(), status)
        })?;
        Ok(())
    }

    unsafe fn load(&mut self, image: &[u8]) -> Result<()> {
        self.program = self.create_program(image)?;
        let cl = &self.functions;
        // SAFETY: the program was just made for that device, and the other arguments may be null.
        let status = unsafe {
            cl.clBuildProgram(self.program, 1, &self.device, null(), null(), null_mut())?
        };
        eprintln!("{}", self.build_log());
        check(status)
    }

    fn kernel_names(&self) -> Option<Vec<String>> {
        let cl = &self.functions;
        // SAFETY: the program is built, and `information` gives a buffer with that room.
        let names = information(|room, value, size| unsafe {
            cl.clGetProgramInfo(self.program, CL_PROGRAM_KERNEL_NAMES, room, value, size)
        });
        let names = text_in(&names.ok()?);
        Some(names.split_terminator(';').map(String::from).collect())
    }

    fn resolve(&mut self, kind: SymbolKind, name: &CStr) -> Result<()> {
        if kind == SymbolKind::Variable {
            return Err(Error::unsupported("OpenCL has no call to look one up"));
        }

        let cl = &self.functions;
        // SAFETY: the program is built, and the kernel is the one that the first call returns.
        unsafe {
            let kernel = create(|status| cl.clCreateKernel(self.program, name.as_ptr(), status))?;
            cl.clReleaseKernel(kernel)?;
        }
        Ok(())
    }

    fn unload(&mut self) {
        if !self.program.is_null() {
            // SAFETY: the program exists, and its handle is forgotten at once.
            let _ = unsafe { self.functions.clReleaseProgram(self.program) };
            self.program = null_mut();
        }
    }
}
