//! Tells whether a cubin's kernel does any work. The opcodes were read off `nvdisasm -hex`.

use std::ops::RangeInclusive;

use crate::base::facts::nvidia::FIRST_WITH_WIDE_INSTRUCTIONS;

/// Printing a message and failing an assertion take less than this.
const MAX_SHELL_SIZE: usize = 1024;

/// The low bits of an instruction name the operation, and the next three the form of its operands.
const OPERATION: u16 = 0x1ff;
const OPERATION_AND_FORM: u16 = 0xfff;

/// The operations on textures, surfaces and memory.
const MEMORY_OPERATIONS: RangeInclusive<u16> = 0x160..=0x1ff;
/// Those of them that touch only constants, registers or the stack: LDC, LDL, STL, SHFL, LDCU, S2UR.
const PRIVATE_OPERATIONS: [u16; 6] = [0x182, 0x183, 0x187, 0x189, 0x1ac, 0x1c3];
/// A call to a function that was linked in. The driver's `vprintf` is called through a register.
const CALL_TO_ADDRESS: u16 = 0x943;

/// `None` if the code is short, and of a generation whose instructions are not decoded.
pub fn is_empty_shell(code: &[u8], sm: Option<u16>) -> Option<bool> {
    if code.len() > MAX_SHELL_SIZE {
        return Some(false);
    }
    if code.is_empty() || sm? < FIRST_WITH_WIDE_INSTRUCTIONS {
        return None;
    }

    let instructions: &[[u8; 16]] = code.as_chunks().0;
    Some(!instructions.iter().any(does_work))
}

fn does_work(instruction: &[u8; 16]) -> bool {
    let opcode = u16::from_le_bytes([instruction[0], instruction[1]]);
    let operation = opcode & OPERATION;
    opcode & OPERATION_AND_FORM == CALL_TO_ADDRESS
        || MEMORY_OPERATIONS.contains(&operation) && !PRIVATE_OPERATIONS.contains(&operation)
}
