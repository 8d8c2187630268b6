//! Tracks the values that operations move around, as far as they can be known.

use foldhash::HashMap;
use object::SymbolIndex;

use super::convention::Convention;
use super::decoder::{Address, Operand, Operation, Register, Test};
use super::file::{HostFile, Pointer};

/// What is known of the content of a register or of a place in memory.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    Unknown,
    Number(u64),
    /// The address of a dynamic symbol.
    Symbol(SymbolIndex),
    /// An address on the stack, from where the constructor was entered.
    Stack(u64),
    /// What the runtime returned for the wrapper at this address.
    Module(u64),
}

pub type Registers = [Value; 32];

/// The widest store of any instruction, in bytes.
const MAX_STORE_SIZE: usize = 64;
/// The narrowest value in memory that is tracked, in bytes.
const SLOT_SIZE: usize = 4;

pub struct Machine<'a> {
    pub convention: &'static Convention,
    pub registers: Registers,
    /// `None` if it is unknown.
    zero_flag: Option<bool>,
    /// What was stored in the file's memory, by address. It outlives a constructor.
    globals: HashMap<u64, Value>,
    /// What the running constructor has stored on its stack.
    stack: HashMap<u64, Value>,
    file: &'a dyn HostFile,
}

impl Value {
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (value, Self::Number(0)) | (Self::Number(0), value) => value,
            (Self::Number(a), Self::Number(b)) => Self::Number(a.wrapping_add(b)),
            (Self::Stack(a), Self::Number(b)) | (Self::Number(a), Self::Stack(b)) => {
                Self::Stack(a.wrapping_add(b))
            }
            _ => Self::Unknown,
        }
    }

    fn minus(self, other: Self) -> Self {
        self.plus(other.map(u64::wrapping_neg))
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        match self {
            Self::Number(number) => Self::Number(change(number)),
            _ => Self::Unknown,
        }
    }

    /// The value that an operand of so many bytes holds.
    fn narrowed(self, bytes: usize) -> Self {
        match bytes {
            8 => self,
            4 => self.map(|number| number & 0xffff_ffff),
            _ => Self::Unknown,
        }
    }

    /// `None` if it is unknown. A runtime never returns a null module.
    fn equals(self, other: Self) -> Option<bool> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(a == b),
            (Self::Module(_), Self::Number(0)) | (Self::Number(0), Self::Module(_)) => Some(false),
            _ => None,
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(file: &'a dyn HostFile, convention: &'static Convention) -> Self {
        Self {
            convention,
            registers: [Value::Unknown; _],
            zero_flag: None,
            globals: HashMap::default(),
            stack: HashMap::default(),
            file,
        }
    }

    /// Starts a constructor on a stack of its own, so that no earlier one's slots show through.
    pub fn start_constructor(&mut self) {
        self.registers.fill(Value::Unknown);
        self.zero_flag = None;
        self.stack = HashMap::default();
        self.set(self.convention.stack_pointer, Value::Stack(0));
    }

    pub fn push_return_address(&mut self) {
        self.move_stack(self.convention.return_address_size.wrapping_neg());
    }

    pub fn pop_return_address(&mut self) {
        self.move_stack(self.convention.return_address_size);
    }

    fn move_stack(&mut self, amount: u64) {
        let pointer = self.convention.stack_pointer;
        self.set(pointer, self.get(pointer).plus(Value::Number(amount)));
    }

    /// Returns from a call made when the registers were `before`.
    pub fn return_from_call(&mut self, before: Registers, result: Value) {
        self.registers = before;
        self.zero_flag = None;
        for register in self.convention.scratch.iter().cloned().flatten() {
            self.set(register, Value::Unknown);
        }
        self.set(self.convention.result, result);
    }

    /// An argument, of so many bytes, for the call that is about to be made.
    pub fn argument(&self, index: usize, bytes: usize) -> Value {
        let convention = self.convention;
        self.read(match index.checked_sub(convention.arguments.len()) {
            None => Operand::Register(convention.arguments[index], bytes),
            Some(slot) => {
                let offset = convention.stack_arguments + (slot * size_of::<u64>()) as u64;
                Operand::Memory(
                    Address::relative(convention.stack_pointer, offset as i64),
                    bytes,
                )
            }
        })
    }

    pub fn execute(&mut self, operation: Operation) {
        match operation {
            Operation::Move(to, from) => self.write(to, self.read(from)),
            Operation::Add(to, a, b) => self.write(to, self.read(a).plus(self.read(b))),
            Operation::Subtract(to, a, b) => self.write(to, self.read(a).minus(self.read(b))),
            Operation::SetIf(to, when) => {
                let bit = self.zero_flag.map(|flag| u64::from(flag == when));
                self.write(to, bit.map_or(Value::Unknown, Value::Number));
            }
            Operation::Compare(a, b) => self.zero_flag = self.read(a).equals(self.read(b)),
        }
    }

    /// `None` if the outcome is unknown.
    pub fn test(&self, test: Test) -> Option<bool> {
        match test {
            Test::ZeroFlag => self.zero_flag,
            Test::IsZero(operand) => self.read(operand).equals(Value::Number(0)),
            Test::IsEven(operand) => {
                let low_bit = self.read(operand).map(|number| number & 1);
                low_bit.equals(Value::Number(0))
            }
            Test::Unknown => None,
        }
    }

    pub fn read(&self, operand: Operand) -> Value {
        match operand {
            Operand::Unknown => Value::Unknown,
            Operand::Number(number) => Value::Number(number),
            Operand::Register(register, bytes) => self.get(register).narrowed(bytes),
            Operand::Memory(address, bytes) => self.load(self.address(address)).narrowed(bytes),
            Operand::Address(address) => self.address(address),
        }
    }

    fn write(&mut self, operand: Operand, value: Value) {
        match operand {
            Operand::Register(register, bytes) => self.set(register, value.narrowed(bytes)),
            Operand::Memory(address, bytes) => self.store(self.address(address), bytes, value),
            Operand::Unknown | Operand::Number(_) | Operand::Address(_) => {}
        }
    }

    fn get(&self, register: Register) -> Value {
        self.registers[usize::from(register)]
    }

    fn set(&mut self, register: Register, value: Value) {
        self.registers[usize::from(register)] = value;
    }

    fn address(&self, address: Address) -> Value {
        let mut sum = Value::Number(address.offset);
        if let Some(base) = address.base {
            sum = sum.plus(self.get(base));
        }
        if let Some((index, scale)) = address.index {
            sum = sum.plus(self.get(index).map(|index| index.wrapping_mul(scale)));
        }
        sum
    }

    fn load(&self, address: Value) -> Value {
        let known = match address {
            Value::Stack(offset) => self.stack.get(&offset).copied(),
            Value::Number(address) => {
                let stored = self.globals.get(&address).copied();
                stored.or_else(|| Some(self.file.pointer(address)?.into()))
            }
            _ => None,
        };
        known.unwrap_or(Value::Unknown)
    }

    fn store(&mut self, address: Value, bytes: usize, value: Value) {
        let (memory, address) = match address {
            Value::Stack(offset) => (&mut self.stack, offset),
            Value::Number(address) => (&mut self.globals, address),
            _ => return,
        };

        // A wide store covers the slots that follow its first.
        for offset in (SLOT_SIZE..bytes.min(MAX_STORE_SIZE)).step_by(SLOT_SIZE) {
            memory.insert(address.wrapping_add(offset as u64), Value::Unknown);
        }
        memory.insert(address, value.narrowed(bytes));
    }
}

impl From<Pointer> for Value {
    fn from(pointer: Pointer) -> Self {
        match pointer {
            Pointer::Address(number) => Self::Number(number),
            Pointer::Symbol(index) => Self::Symbol(index),
        }
    }
}
