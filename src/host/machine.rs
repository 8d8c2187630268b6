//! Tracks the values that x86-64 instructions move around, as far as they can be known.

use foldhash::HashMap;
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use object::SymbolIndex;

use crate::elf::{AddressSpace, Pointer};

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

pub struct Machine<'a> {
    pub registers: Registers,
    pub zero_flag: Option<bool>,
    /// What was stored, by address. It outlives a constructor, as memory does.
    stored: HashMap<Value, Value>,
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

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        match self {
            Self::Number(number) => Self::Number(change(number)),
            _ => Self::Unknown,
        }
    }

    fn narrowed(self, bytes: usize) -> Self {
        match bytes {
            8 => self,
            4 => self.map(|number| number & 0xffff_ffff),
            _ => Self::Unknown,
        }
    }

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
            memory,
            info: InstructionInfoFactory::new(),
        }
    }

    /// Starts a constructor on a stack of its own, so that no earlier one's slots show through.
    pub fn enter(&mut self, ordinal: usize) {
        self.registers = [Value::Unknown; 16];
        self.zero_flag = None;
        self.set(Register::RSP, Value::Stack((ordinal as u64 + 1) << 32));
    }

    /// Returns from a call made when the registers were `before`.
    pub fn come_back(&mut self, before: Registers, result: Value) {
        self.registers = before;
        self.zero_flag = None;
        CALLER_SAVED
            .into_iter()
            .for_each(|register| self.set(register, Value::Unknown));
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
        match (self.stored.get(&address), address) {
            (Some(&value), _) => value,
            (None, Value::Number(address)) => match self.memory.pointer(address) {
                Some(Pointer::Address(number)) => Value::Number(number),
                Some(Pointer::Symbol(index)) => Value::Symbol(index),
                None => Value::Unknown,
            },
            (None, _) => Value::Unknown,
        }
    }

    fn store(&mut self, address: Value, bytes: usize, value: Value) {
        if matches!(address, Value::Number(_) | Value::Stack(_)) {
            for offset in (4..bytes.min(64) as u64).step_by(4) {
                self.stored
                    .insert(address.plus(Value::Number(offset)), Value::Unknown);
            }
            self.stored.insert(address, value.narrowed(bytes));
        }
    }

    pub fn push(&mut self, value: Value) {
        self.set(
            Register::RSP,
            self.get(Register::RSP)
                .plus(Value::Number(8u64.wrapping_neg())),
        );
        self.store(self.get(Register::RSP), 8, value);
    }

    fn pop(&mut self) -> Value {
        let top = self.get(Register::RSP);
        self.set(Register::RSP, top.plus(Value::Number(8)));
        self.load(top)
    }

    fn address(&self, instruction: &Instruction) -> Value {
        if instruction.is_ip_rel_memory_operand() {
            return Value::Number(instruction.ip_rel_memory_address());
        }
        if matches!(instruction.segment_prefix(), Register::FS | Register::GS) {
            return Value::Unknown;
        }
        let index = self
            .get(instruction.memory_index())
            .map(|index| index.wrapping_mul(instruction.memory_index_scale().into()));
        self.get(instruction.memory_base())
            .plus(index)
            .plus(Value::Number(instruction.memory_displacement64()))
    }

    pub fn operand(&self, instruction: &Instruction, index: u32) -> Value {
        match instruction.op_kind(index) {
            OpKind::Register => self.get(instruction.op_register(index)),
            OpKind::Memory => self
                .load(self.address(instruction))
                .narrowed(instruction.memory_size().size()),
            OpKind::NearBranch64 => Value::Number(instruction.near_branch64()),
            _ => instruction
                .try_immediate(index)
                .map_or(Value::Unknown, Value::Number),
        }
    }

    fn write(&mut self, instruction: &Instruction, value: Value) {
        match instruction.op0_kind() {
            OpKind::Register => self.set(instruction.op0_register(), value),
            OpKind::Memory => self.store(
                self.address(instruction),
                instruction.memory_size().size(),
                value,
            ),
            _ => {}
        }
    }

    /// Applies an instruction that does not branch.
    pub fn execute(&mut self, instruction: &Instruction) {
        if instruction.rflags_modified() != 0 {
            self.zero_flag = None;
        }
        let operand = |index| self.operand(instruction, index);
        let is_on_itself = instruction.op_count() == 2
            && instruction.op0_kind() == OpKind::Register
            && instruction.op1_kind() == OpKind::Register
            && instruction.op0_register() == instruction.op1_register();
        let result = match instruction.mnemonic() {
            Mnemonic::Mov => operand(1),
            Mnemonic::Lea => self.address(instruction),
            Mnemonic::Xor if is_on_itself => Value::Number(0),
            Mnemonic::Add => operand(0).plus(operand(1)),
            Mnemonic::Sub => operand(0).plus(operand(1).map(u64::wrapping_neg)),
            // How size-optimised code writes 0 and -1.
            Mnemonic::And if operand(1) == Value::Number(0) => Value::Number(0),
            Mnemonic::Or if operand(1) == Value::Number(u64::MAX) => Value::Number(u64::MAX),
            Mnemonic::Pop => self.pop(),
            Mnemonic::Push => return self.push(operand(0)),
            Mnemonic::Cmp => return self.zero_flag = operand(0).equals(operand(1)),
            Mnemonic::Test if is_on_itself => {
                return self.zero_flag = operand(0).equals(Value::Number(0));
            }
            _ => return self.forget_outputs(instruction),
        };
        self.write(instruction, result);
    }

    fn forget_outputs(&mut self, instruction: &Instruction) {
        let writes = |access| {
            matches!(
                access,
                OpAccess::Write
                    | OpAccess::CondWrite
                    | OpAccess::ReadWrite
                    | OpAccess::ReadCondWrite
            )
        };
        let info = self.info.info(instruction);
        let registers: Vec<Register> = info
            .used_registers()
            .iter()
            .filter(|used| writes(used.access()))
            .map(|used| used.register())
            .collect();
        if instruction.op_count() > 0 && writes(info.op0_access()) {
            self.write(instruction, Value::Unknown);
        }
        registers
            .into_iter()
            .for_each(|register| self.set(register, Value::Unknown));
    }
}
