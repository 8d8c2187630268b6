//! Where each system's functions take their arguments, and which registers they may change.

use std::ops::RangeInclusive;

use super::decoder::{Cpu, Register};

pub struct Convention {
    pub cpu: Cpu,
    /// The registers for the first arguments.
    pub arguments: &'static [Register],
    /// How far above the stack pointer the other arguments start, just before a call.
    pub stack_arguments: u64,
    pub result: Register,
    /// The registers that a call may change.
    pub scratch: &'static [RangeInclusive<Register>],
    pub stack_pointer: Register,
    /// How many bytes a call pushes.
    pub return_address_size: u64,
}

// The registers of x86-64, by their numbers in instructions.
const RAX: Register = 0;
const RCX: Register = 1;
const RDX: Register = 2;
const RSP: Register = 4;
const RSI: Register = 6;
const RDI: Register = 7;

/// Linux on x86-64.
pub const SYSTEM_V: Convention = Convention {
    cpu: Cpu::X86_64,
    arguments: &[RDI, RSI, RDX, RCX, 8, 9],
    stack_arguments: 0,
    result: RAX,
    scratch: &[RAX..=RDX, RSI..=11],
    stack_pointer: RSP,
    return_address_size: 8,
};

/// Windows on x86-64. The stack has room for the first four arguments too.
pub const MICROSOFT: Convention = Convention {
    arguments: &[RCX, RDX, 8, 9],
    stack_arguments: 32,
    scratch: &[RAX..=RDX, 8..=11],
    ..SYSTEM_V
};

/// Linux and Windows on AArch64.
pub const AAPCS64: Convention = Convention {
    cpu: Cpu::AArch64,
    arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
    stack_arguments: 0,
    result: 0,
    scratch: &[0..=18, 30..=30],
    stack_pointer: 31,
    return_address_size: 0,
};
