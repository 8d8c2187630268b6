//! Recognises a call that a constructor makes to the GPU runtime.

use super::file::{HostFile, Pointer};
use super::machine::{Machine, Value};
use super::registrations::Call;
use super::wrappers::Wrappers;
use crate::model::VariableKind;

// The places of the arguments of the registration functions.
/// The wrapper, or the module that the runtime returned for it.
const MODULE: usize = 0;
const HANDLE: usize = 1;
/// Both runtimes pass the device's name twice.
const DEVICE_SYMBOL: usize = 2;
const DEVICE_NAME: usize = 3;
/// It is -1 for every kernel.
const THREAD_LIMIT: usize = 4;
/// It is 1 for a `__constant__` variable.
const IS_CONSTANT: usize = 6;

/// The functions `__hipRegister*` and `__cudaRegister*`.
#[derive(Clone, Copy)]
pub enum RuntimeCall {
    /// It takes the wrapper at this address, and returns a module.
    Bundle(u64),
    Kernel,
    Variable,
    ManagedVariable,
    /// A texture, a surface or anything newer.
    OtherVariable,
    /// CUDA's relocatable code hands the runtime a callback.
    LinkedBinary,
    /// It registers nothing that kcheck knows of.
    Ignored,
}

/// The state of a constructor that is about to make a call.
pub struct CallSite<'a> {
    pub machine: &'a Machine<'a>,
    pub file: &'a dyn HostFile,
    pub wrappers: &'a Wrappers,
}

impl CallSite<'_> {
    /// `None` if `callee` is no registration function.
    pub fn recognise(&self, callee: Value) -> Option<RuntimeCall> {
        match callee {
            Value::Symbol(index) => match self.file.symbol(Pointer::Symbol(index))?.name {
                // A DLL's function can be imported by its number.
                b"" => self.by_arguments(),
                name => self.by_name(name),
            },
            Value::Number(_) => self.by_arguments(),
            _ => None,
        }
    }

    fn by_name(&self, name: &[u8]) -> Option<RuntimeCall> {
        let hip = name.strip_prefix(b"__hipRegister");
        Some(match hip.or(name.strip_prefix(b"__cudaRegister"))? {
            b"FatBinary" => self.bundle().unwrap_or(RuntimeCall::Ignored),
            b"FatBinaryEnd" => RuntimeCall::Ignored,
            b"Function" => RuntimeCall::Kernel,
            b"Var" => RuntimeCall::Variable,
            b"ManagedVar" => RuntimeCall::ManagedVariable,
            other if other.starts_with(b"LinkedBinary") => RuntimeCall::LinkedBinary,
            _ => RuntimeCall::OtherVariable,
        })
    }

    /// A stripped file with the CUDA runtime linked in has no names, so the arguments must tell.
    fn by_arguments(&self) -> Option<RuntimeCall> {
        if !self.passes_module() {
            return self.bundle();
        }
        if !self.passes_a_name_twice() {
            return None;
        }

        if self.passes_int(THREAD_LIMIT, -1) {
            Some(RuntimeCall::Kernel)
        } else {
            Some(RuntimeCall::Variable)
        }
    }

    fn bundle(&self) -> Option<RuntimeCall> {
        match self.pointer(MODULE) {
            Value::Number(address) if self.wrappers.contains_key(&address) => {
                Some(RuntimeCall::Bundle(address))
            }
            _ => None,
        }
    }

    pub fn passes_module(&self) -> bool {
        matches!(self.pointer(MODULE), Value::Module(_))
    }

    pub fn passes_a_registration(&self) -> bool {
        self.passes_module() && self.passes_a_name_twice()
    }

    fn passes_a_name_twice(&self) -> bool {
        let Value::Number(address) = self.pointer(DEVICE_NAME) else {
            return false;
        };
        let first_byte = self.file.bytes(address).and_then(<[u8]>::first);
        first_byte.is_some_and(u8::is_ascii_graphic)
            && self.pointer(DEVICE_SYMBOL) == Value::Number(address)
    }

    /// What a call for a kernel or a variable registers. `None` if an argument is unknown.
    pub fn registration(&self, function: RuntimeCall) -> Option<Call> {
        let Value::Module(wrapper) = self.pointer(MODULE) else {
            return None;
        };
        let Value::Number(name) = self.pointer(DEVICE_NAME) else {
            return None;
        };
        let handle = match self.pointer(HANDLE) {
            Value::Number(address) if self.file.contains(address) => Pointer::Address(address),
            Value::Symbol(index) => Pointer::Symbol(index),
            _ => return None,
        };

        let variable = match function {
            RuntimeCall::Kernel => None,
            RuntimeCall::ManagedVariable => Some(VariableKind::Managed),
            RuntimeCall::Variable if self.passes_int(IS_CONSTANT, 1) => {
                Some(VariableKind::Constant)
            }
            _ => Some(VariableKind::Global),
        };
        Some(Call {
            wrapper,
            handle,
            name,
            variable,
        })
    }

    fn pointer(&self, argument: usize) -> Value {
        self.machine.argument(argument, size_of::<u64>())
    }

    fn passes_int(&self, argument: usize, number: i32) -> bool {
        self.machine.argument(argument, size_of::<i32>()) == Value::Number((number as u32).into())
    }
}
