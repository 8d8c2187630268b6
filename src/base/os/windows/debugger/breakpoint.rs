//! Stops a process wherever it asks for a DLL. Windows reports only the DLLs that it finds.

use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, CONTEXT_CONTROL_AMD64, CONTEXT_INTEGER_AMD64, FlushInstructionCache, GetThreadContext,
    ReadProcessMemory, SetThreadContext, WriteProcessMemory,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Memory::{MEMORY_BASIC_INFORMATION, VirtualQueryEx};
use windows_sys::Win32::System::Threading::IsWow64Process;

const INT3: u8 = 0xCC;
/// With this bit of the flags, the CPU stops after one instruction.
const TRAP_FLAG: u32 = 1 << 8;

/// A breakpoint on `LdrLoadDll`, through which every form of `LoadLibrary` goes.
pub struct Breakpoint {
    pub address: usize,
    process: HANDLE,
    /// The byte of code that it replaces.
    original: u8,
    /// The threads that are running the instruction under it.
    stepping: Vec<HANDLE>,
    is_retired: bool,
}

/// Windows asks for this alignment, which the bindings leave out.
#[derive(Default)]
#[repr(C, align(16))]
struct Registers(CONTEXT);

impl Breakpoint {
    /// `None` unless the module at `base` is ntdll.dll, which has the same address in all 64-bit
    /// processes.
    pub fn in_module(process: HANDLE, base: usize) -> Option<Self> {
        let mut is_32_bit = 0;
        // SAFETY: the names are C strings, and the pointer has room for the answer.
        let (ntdll, function) = unsafe {
            IsWow64Process(process, &mut is_32_bit);
            let ntdll = GetModuleHandleA(c"ntdll.dll".as_ptr().cast());
            (ntdll, GetProcAddress(ntdll, c"LdrLoadDll".as_ptr().cast())?)
        };
        if base != ntdll.addr() || is_32_bit != 0 {
            return None;
        }

        let address = function as usize;
        let breakpoint = Self {
            address,
            process,
            original: read(process, address, 1)?[0],
            stepping: Vec::new(),
            is_retired: false,
        };
        breakpoint.write(INT3);
        Some(breakpoint)
    }

    /// Lets a thread that has stopped here run the real instruction. Returns what it asks for.
    pub fn step_over(&mut self, thread: HANDLE) -> Option<String> {
        self.write(self.original);
        self.stepping.push(thread);

        let Registers(context) = &mut Registers::default();
        context.ContextFlags = CONTEXT_CONTROL_AMD64 | CONTEXT_INTEGER_AMD64;
        // SAFETY: the thread is stopped, and the context is aligned.
        unsafe {
            if GetThreadContext(thread, context) == 0 {
                return None;
            }
            context.Rip = self.address as u64;
            context.EFlags |= TRAP_FLAG;
            SetThreadContext(thread, context);
        }
        // The name is the third argument.
        self.read_unicode_string(context.R8 as usize)
    }

    /// Returns whether the thread was stepping over it.
    pub fn end_step(&mut self, thread: HANDLE) -> bool {
        let was_stepping = self.stepping.extract_if(.., |it| *it == thread).count() > 0;
        if was_stepping && self.stepping.is_empty() && !self.is_retired {
            self.write(INT3);
        }
        was_stepping
    }

    /// Takes it out for good.
    pub fn retire(&mut self) {
        self.is_retired = true;
        self.write(self.original);
    }

    /// A `UNICODE_STRING` has its length in bytes at the start, and its pointer at byte 8.
    fn read_unicode_string(&self, address: usize) -> Option<String> {
        let header = read(self.process, address, 16)?;
        let length = u16::from_le_bytes(*header.first_chunk()?);
        let start = usize::from_le_bytes(*header.last_chunk()?);

        let bytes = read(self.process, start, length.into())?;
        Some(encoding_rs::UTF_16LE.decode(&bytes).0.into())
    }

    fn write(&self, byte: u8) {
        let (address, byte) = (without_provenance(self.address), (&raw const byte).cast());
        // SAFETY: the address is in the other process.
        unsafe {
            WriteProcessMemory(self.process, address, byte, 1, null_mut());
            FlushInstructionCache(self.process, address, 1);
        }
    }
}

fn read(process: HANDLE, address: usize, size: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0_u8; size];
    let buffer: *mut c_void = bytes.as_mut_ptr().cast();
    // SAFETY: the address is in the other process, and the buffer has that size.
    let result = unsafe {
        ReadProcessMemory(
            process,
            without_provenance(address),
            buffer,
            size,
            null_mut(),
        )
    };
    (result != 0).then_some(bytes)
}

/// For an address in a module, this is where the module starts.
pub fn start_of_allocation(process: HANDLE, address: usize) -> Option<usize> {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    let size = size_of_val(&region);
    // SAFETY: the address is in the other process, and the answer has that size.
    let written =
        unsafe { VirtualQueryEx(process, without_provenance(address), &mut region, size) };
    (written > 0).then_some(region.AllocationBase.addr())
}
