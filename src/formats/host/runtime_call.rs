//! Recognises a call that a constructor makes to the GPU runtime.

use iced_x86::Register;

use super::machine::{Machine, Value};
use super::registrations::Call;
use super::wrappers::Wrappers;
use crate::base::elf::{AddressSpace, Pointer};
use crate::model::VariableKind;

// Where the System V ABI puts the arguments of the registration functions.
/// The wrapper, or the module that the runtime returned for it.
const MODULE: Register = Register::RDI;
const HANDLE: Register = Register::RSI;
/// Both runtimes pass the device's name twice.
const DEVICE_SYMBOL: Register = Register::RDX;
const DEVICE_NAME: Register = Register::RCX;
/// It is -1 for every kernel.
const THREAD_LIMIT: Register = Register::R8D;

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
    pub memory: &'a AddressSpace<'a>,
    pub wrappers: &'a Wrappers,
}

impl CallSite<'_> {
    /// `None` if `callee` is no registration function.
    pub fn recognise(&self, callee: Value) -> Option<RuntimeCall> {
        match callee {
            Value::Symbol(index) => {
                let symbols = &self.memory.symbols;
                self.by_name(symbols.name(symbols.get(index).ok()?).ok()?)
            }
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

        if self.machine.get(THREAD_LIMIT) == Value::Number(u32::MAX.into()) {
            Some(RuntimeCall::Kernel)
        } else {
            Some(RuntimeCall::Variable)
        }
    }

    fn bundle(&self) -> Option<RuntimeCall> {
        match self.machine.get(MODULE) {
            Value::Number(address) if self.wrappers.contains_key(&address) => {
                Some(RuntimeCall::Bundle(address))
            }
            _ => None,
        }
    }

    pub fn passes_module(&self) -> bool {
        matches!(self.machine.get(MODULE), Value::Module(_))
    }

    fn passes_a_name_twice(&self) -> bool {
        let Value::Number(address) = self.machine.get(DEVICE_NAME) else {
            return false;
        };
        let first_byte = self.memory.bytes(address).and_then(<[u8]>::first);
        first_byte.is_some_and(u8::is_ascii_graphic)
            && self.machine.get(DEVICE_SYMBOL) == Value::Number(address)
    }

    /// What a call for a kernel or a variable registers. `None` if an argument is unknown.
    pub fn registration(&self, function: RuntimeCall) -> Option<Call> {
        let Value::Module(wrapper) = self.machine.get(MODULE) else {
            return None;
        };
        let Value::Number(name) = self.machine.get(DEVICE_NAME) else {
            return None;
        };
        let handle = match self.machine.get(HANDLE) {
            Value::Number(address) if self.memory.contains(address) => Pointer::Address(address),
            Value::Symbol(index) => Pointer::Symbol(index),
            _ => return None,
        };

        let variable = match function {
            RuntimeCall::Kernel => None,
            RuntimeCall::ManagedVariable => Some(VariableKind::Managed),
            RuntimeCall::Variable if self.passes_constant_flag() => Some(VariableKind::Constant),
            _ => Some(VariableKind::Global),
        };
        Some(Call {
            wrapper,
            handle,
            name,
            variable,
        })
    }

    /// The flag is the seventh argument, which is the first on the stack.
    fn passes_constant_flag(&self) -> bool {
        self.machine.load(self.machine.get(Register::RSP)) == Value::Number(1)
    }
}
