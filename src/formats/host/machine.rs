//! Tracks the values that x86-64 instructions move around, as far as they can be known.

use foldhash::HashMap;
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use object::SymbolIndex;

use crate::base::elf::{AddressSpace, Pointer};

/// What is known of the content of a register or of a place in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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

pub type Registers = [Value; 16];

const CALLER_SAVED: [Register; 9] = [
    Register::RAX,
    Register::RCX,
    Register::RDX,
    Register::RSI,
    Register::RDI,
    Register::R8,
    Register::R9,
    Register::R10,
    Register::R11,
];

/// The distance between the stacks of two constructors.
const STACK_SPACING: u64 = 1 << 32;
/// The widest store of any instruction, in bytes.
const MAX_STORE_SIZE: usize = 64;
/// The narrowest value in memory that is tracked, in bytes.
const SLOT_SIZE: usize = 4;

pub struct Machine<'a> {
    pub registers: Registers,
    /// `None` if it is unknown.
    pub zero_flag: Option<bool>,
    /// What was stored, by address. It outlives a constructor, as memory does.
    stored: HashMap<Value, Value>,
    /// Where the stack of the running constructor starts.
    stack_base: u64,
    memory: &'a AddressSpace<'a>,
    info: InstructionInfoFactory,
}

impl Value {
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (value, Self::Number(0)) | (Self::Number(0), value) => value,
            (Self::Number(a), Self::Number(b)) => Self::Number(a.wrapping_add(b)),
            (Self::Stack(a), Self::Number(b)) => Self::Stack(a.wrapping_add(b)),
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
    pub fn new(memory: &'a AddressSpace<'a>) -> Self {
        Self {
            registers: [Value::Unknown; 16],
            zero_flag: None,
            stored: HashMap::default(),
            stack_base: 0,
            memory,
            info: InstructionInfoFactory::new(),
        }
    }

    /// Starts a constructor on a stack of its own, so that no earlier one's slots show through.
    pub fn start_constructor(&mut self) {
        self.registers = [Value::Unknown; 16];
        self.zero_flag = None;
        self.stack_base = self.stack_base.wrapping_add(STACK_SPACING);
        self.set(Register::RSP, Value::Stack(self.stack_base));
    }

    /// Returns from a call made when the registers were `before`.
    pub fn return_from_call(&mut self, before: Registers, result: Value) {
        self.registers = before;
        self.zero_flag = None;
        for register in CALLER_SAVED {
            self.set(register, Value::Unknown);
        }
        self.set(Register::RAX, result);
    }

    pub fn get(&self, register: Register) -> Value {
        match register {
            Register::None => Value::Number(0),
            _ if register.is_gpr() => {
                self.registers[register.full_register().number()].narrowed(register.size())
            }
            _ => Value::Unknown,
        }
    }

    fn set(&mut self, register: Register, value: Value) {
        if register.is_gpr() {
            self.registers[register.full_register().number()] = value.narrowed(register.size());
        }
    }

    pub fn load(&self, address: Value) -> Value {
        if let Some(&value) = self.stored.get(&address) {
            return value;
        }
        let Value::Number(address) = address else {
            return Value::Unknown;
        };

        match self.memory.pointer(address) {
            Some(Pointer::Address(number)) => Value::Number(number),
            Some(Pointer::Symbol(index)) => Value::Symbol(index),
            None => Value::Unknown,
        }
    }

    fn store(&mut self, address: Value, bytes: usize, value: Value) {
        if !matches!(address, Value::Number(_) | Value::Stack(_)) {
            return;
        }

        // A wide store covers the slots that follow its first.
        for offset in (SLOT_SIZE..bytes.min(MAX_STORE_SIZE)).step_by(SLOT_SIZE) {
            let covered = address.plus(Value::Number(offset as u64));
            self.stored.insert(covered, Value::Unknown);
        }
        self.stored.insert(address, value.narrowed(bytes));
    }

    pub fn push(&mut self, value: Value) {
        let top = self.get(Register::RSP).minus(Value::Number(8));
        self.set(Register::RSP, top);
        self.store(top, 8, value);
    }

    fn pop(&mut self) -> Value {
        let top = self.get(Register::RSP);
        self.set(Register::RSP, top.plus(Value::Number(8)));
        self.load(top)
    }

    /// The address of the instruction's memory operand.
    fn address(&self, instruction: &Instruction) -> Value {
        if instruction.is_ip_rel_memory_operand() {
            return Value::Number(instruction.ip_rel_memory_address());
        }
        if matches!(instruction.segment_prefix(), Register::FS | Register::GS) {
            return Value::Unknown;
        }

        let scale = u64::from(instruction.memory_index_scale());
        let index = self.get(instruction.memory_index());
        self.get(instruction.memory_base())
            .plus(index.map(|index| index.wrapping_mul(scale)))
            .plus(Value::Number(instruction.memory_displacement64()))
    }

    pub fn operand(&self, instruction: &Instruction, index: u32) -> Value {
        match instruction.op_kind(index) {
            OpKind::Register => self.get(instruction.op_register(index)),
            OpKind::Memory => {
                let value = self.load(self.address(instruction));
                value.narrowed(instruction.memory_size().size())
            }
            OpKind::NearBranch64 => Value::Number(instruction.near_branch64()),
            _ => instruction
                .try_immediate(index)
                .map_or(Value::Unknown, Value::Number),
        }
    }

    /// Gives `value` to the instruction's first operand.
    fn write(&mut self, instruction: &Instruction, value: Value) {
        match instruction.op0_kind() {
            OpKind::Register => self.set(instruction.op0_register(), value),
            OpKind::Memory => {
                let bytes = instruction.memory_size().size();
                self.store(self.address(instruction), bytes, value);
            }
            _ => {}
        }
    }

    /// Applies an instruction that does not branch.
    pub fn execute(&mut self, instruction: &Instruction) {
        if instruction.rflags_modified() != 0 {
            self.zero_flag = None;
        }

        let operand = |index| self.operand(instruction, index);
        match instruction.mnemonic() {
            Mnemonic::Push => self.push(operand(0)),
            Mnemonic::Pop => {
                let value = self.pop();
                self.write(instruction, value);
            }
            Mnemonic::Cmp => self.zero_flag = operand(0).equals(operand(1)),
            Mnemonic::Test if has_one_register_twice(instruction) => {
                self.zero_flag = operand(0).equals(Value::Number(0));
            }
            _ => match self.result(instruction) {
                Some(value) => self.write(instruction, value),
                None => self.forget_outputs(instruction),
            },
        }
    }

    /// What the instruction writes to its first operand. `None` if the machine does not model it.
    fn result(&self, instruction: &Instruction) -> Option<Value> {
        let operand = |index| self.operand(instruction, index);
        Some(match instruction.mnemonic() {
            Mnemonic::Mov => operand(1),
            Mnemonic::Lea => self.address(instruction),
            Mnemonic::Add => operand(0).plus(operand(1)),
            Mnemonic::Sub => operand(0).minus(operand(1)),
            Mnemonic::Xor if has_one_register_twice(instruction) => Value::Number(0),
            // This is how code that is optimised for size writes 0 and -1.
            Mnemonic::And if operand(1) == Value::Number(0) => Value::Number(0),
            Mnemonic::Or if operand(1) == Value::Number(u64::MAX) => Value::Number(u64::MAX),
            _ => return None,
        })
    }

    fn forget_outputs(&mut self, instruction: &Instruction) {
        let info = self.info.info(instruction);
        let writes_first_operand = instruction.op_count() > 0 && is_write(info.op0_access());
        let mut written_registers = Vec::new();
        for used in info.used_registers() {
            if is_write(used.access()) {
                written_registers.push(used.register());
            }
        }

        // The operand's address may depend on those registers, so it goes first.
        if writes_first_operand {
            self.write(instruction, Value::Unknown);
        }
        for register in written_registers {
            self.set(register, Value::Unknown);
        }
    }
}

fn has_one_register_twice(instruction: &Instruction) -> bool {
    instruction.op_count() == 2
        && instruction.op0_kind() == OpKind::Register
        && instruction.op1_kind() == OpKind::Register
        && instruction.op0_register() == instruction.op1_register()
}

fn is_write(access: OpAccess) -> bool {
    matches!(
        access,
        OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite
    )
}
