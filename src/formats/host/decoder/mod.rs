//! Turns each CPU's instructions into the few operations that constructors need.

mod aarch64;
mod x86_64;

use foldhash::HashSet;

use super::file::HostFile;
use crate::base::bytes::mapping::{HUGE_PAGE, Mapping};

#[derive(Clone, Copy)]
pub enum Cpu {
    X86_64,
    AArch64,
}

/// A general register, by its number in instructions.
pub type Register = u8;

/// What an instruction reads or writes. A register and a place in memory have a size in bytes.
#[derive(Clone, Copy)]
pub enum Operand {
    /// Something that is not tracked, such as a vector register.
    Unknown,
    Number(u64),
    Register(Register, usize),
    Memory(Address, usize),
    /// The address itself, and not what is there.
    Address(Address),
}

/// The sum of a base, a scaled index and an offset.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub base: Option<Register>,
    pub index: Option<(Register, u64)>,
    pub offset: u64,
}

/// An operation writes to its first operand, unless it compares.
#[derive(Clone, Copy)]
pub enum Operation {
    Move(Operand, Operand),
    Add(Operand, Operand, Operand),
    Subtract(Operand, Operand, Operand),
    /// Writes 1 if the zero flag is as given, and else 0.
    SetIf(Operand, bool),
    /// Sets the zero flag.
    Compare(Operand, Operand),
}

/// Where a program goes after an instruction's operations.
#[derive(Clone, Copy)]
pub enum Flow {
    Next,
    Call(Operand),
    Jump(Operand),
    /// It goes to `to` if the outcome of `test` is `when`.
    Branch {
        to: u64,
        test: Test,
        when: bool,
    },
    Return,
    /// A trap, or bytes that are no instruction.
    Stop,
}

#[derive(Clone, Copy)]
pub enum Test {
    ZeroFlag,
    IsZero(Operand),
    IsEven(Operand),
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub flow: Flow,
    pub next_address: u64,
}

pub struct Decoder<'a> {
    /// What the instruction that was decoded last does.
    pub operations: Vec<Operation>,
    cpu: Cpu,
    file: &'a dyn HostFile,
    x86_64: x86_64::Decoder<'a>,
    mapping: Option<&'a Mapping>,
    /// The pages that `mapping` was told of, so that it can hand them back. Constructors lie all
    /// over the code, and a few bytes of each would otherwise make all of it resident.
    pages_read: HashSet<u64>,
    /// The code from `next_address` on.
    code: &'a [u8],
    next_address: Option<u64>,
}

impl<'a> Decoder<'a> {
    /// `mapping` is the one that holds the file, if any.
    pub fn new(file: &'a dyn HostFile, cpu: Cpu, mapping: Option<&'a Mapping>) -> Self {
        Self {
            operations: Vec::new(),
            cpu,
            file,
            x86_64: x86_64::Decoder::new(),
            mapping,
            pages_read: HashSet::default(),
            code: &[],
            next_address: None,
        }
    }

    pub fn decode(&mut self, address: u64) -> Instruction {
        if self.next_address != Some(address) {
            self.move_to(address);
        }

        self.operations.clear();
        let (flow, size) = match self.cpu {
            Cpu::X86_64 => self.x86_64.decode(self.code, address, &mut self.operations),
            Cpu::AArch64 => aarch64::decode(self.code, address, &mut self.operations),
        };

        let next_address = address.wrapping_add(size as u64);
        self.code = self.code.get(size..).unwrap_or_default();
        self.next_address = Some(next_address);
        Instruction { flow, next_address }
    }

    fn move_to(&mut self, address: u64) {
        if self.pages_read.insert(address / HUGE_PAGE as u64)
            && let Some(mapping) = self.mapping
        {
            mapping.note_read(HUGE_PAGE);
        }
        self.code = self.file.bytes(address).unwrap_or_default();
    }
}

impl Operation {
    fn forget(operand: Operand) -> Self {
        Self::Move(operand, Operand::Unknown)
    }

    fn forget_flag() -> Self {
        Self::Compare(Operand::Unknown, Operand::Unknown)
    }

    /// Adds `amount` to a register.
    fn advance(register: Register, amount: i64) -> Self {
        let register = Operand::Register(register, 8);
        Self::Add(register, register, Operand::Number(amount as u64))
    }

    pub fn writes(&self, register: Register) -> bool {
        match *self {
            Self::Move(to, _) | Self::Add(to, ..) | Self::Subtract(to, ..) | Self::SetIf(to, _) => {
                matches!(to, Operand::Register(own, _) if own == register)
            }
            Self::Compare(..) => false,
        }
    }
}

impl Address {
    pub fn relative(base: Register, offset: i64) -> Self {
        Self {
            base: Some(base),
            index: None,
            offset: offset as u64,
        }
    }

    fn absolute(offset: u64) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }
}
