//! The instructions of AArch64.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{
    InstDecoder, Instruction, Opcode, Operand as Raw, SIMDSizeCode, ShiftStyle, SizeCode,
};

use super::{Address, Flow, Operand, Operation, Register, Test};

const INSTRUCTION_SIZE: usize = 4;
/// The register of this number is the stack pointer in some operands, and zero in the others.
const ZERO_OR_SP: u16 = 31;
/// `adrp` counts from the start of the 4 KiB page that it is in.
const PAGE_MASK: u64 = !0xfff;
/// The most bytes that one instruction stores: four vector registers.
const MAX_STORE_SIZE: usize = 64;
// The codes of the conditions "equal" and "not equal".
const EQ: u8 = 0;
const NE: u8 = 1;

/// Decodes the start of `code`, which is at `address`. Also returns the instruction's size.
pub fn decode(code: &[u8], address: u64, operations: &mut Vec<Operation>) -> (Flow, usize) {
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(code)) else {
        return (Flow::Stop, INSTRUCTION_SIZE);
    };
    let flow = flow(&instruction, address);
    if matches!(flow, Flow::Next) {
        translate(&instruction, address, operations);
    }
    (flow, INSTRUCTION_SIZE)
}

fn flow(instruction: &Instruction, address: u64) -> Flow {
    use Opcode::*;

    let first = operand(instruction.operands[0], address);
    let branch = |test, when| {
        let offset = instruction.operands.iter().find_map(|raw| match raw {
            Raw::PCOffset(offset) => Some(*offset),
            _ => None,
        });
        let to = address.wrapping_add_signed(offset.unwrap_or(0));
        Flow::Branch { to, test, when }
    };
    match instruction.opcode {
        BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => Flow::Call(first),
        B | BR | BRAA | BRAAZ | BRAB | BRABZ => Flow::Jump(first),
        Bcc(EQ) => branch(Test::ZeroFlag, true),
        Bcc(NE) => branch(Test::ZeroFlag, false),
        CBZ => branch(Test::IsZero(first), true),
        CBNZ => branch(Test::IsZero(first), false),
        TBZ if instruction.operands[1] == Raw::Imm16(0) => branch(Test::IsEven(first), true),
        TBNZ if instruction.operands[1] == Raw::Imm16(0) => branch(Test::IsEven(first), false),
        Bcc(_) | BCcc(_) | TBZ | TBNZ => branch(Test::Unknown, true),
        RET | RETAA | RETAB => Flow::Return,
        Invalid | UDF | BRK | HLT | SVC => Flow::Stop,
        _ => Flow::Next,
    }
}

fn translate(instruction: &Instruction, address: u64, operations: &mut Vec<Operation>) {
    use Opcode::*;

    let [first, second, third, _] = instruction.operands.map(|raw| operand(raw, address));
    match (instruction.opcode, instruction.operands[1], second) {
        (ADRP, Raw::PCOffset(offset), _) => {
            let page = (address & PAGE_MASK).wrapping_add_signed(offset);
            operations.push(Operation::Move(first, Operand::Number(page)));
        }
        (ADR | MOVZ, ..) => operations.push(Operation::Move(first, second)),
        (MOVN, _, Operand::Number(number)) => {
            operations.push(Operation::Move(first, Operand::Number(!number)));
        }
        // This is how a register, or a pattern of bits, is moved.
        (ORR, _, Operand::Number(0)) => operations.push(Operation::Move(first, third)),
        // This is `cset`, which holds the opposite of the condition that it is written with.
        (CSINC, _, Operand::Number(0)) if matches!(third, Operand::Number(0)) => {
            operations.push(match instruction.operands[3] {
                Raw::ConditionCode(EQ) => Operation::SetIf(first, false),
                Raw::ConditionCode(NE) => Operation::SetIf(first, true),
                _ => Operation::forget(first),
            });
        }
        (ADD, ..) => operations.push(Operation::Add(first, second, third)),
        (SUB, ..) => operations.push(Operation::Subtract(first, second, third)),
        (SUBS, ..) => {
            operations.push(Operation::Compare(second, third));
            operations.push(Operation::Subtract(first, second, third));
        }
        (LDR | LDUR | LDP | LDNP, ..) => transfer(instruction, address, true, operations),
        (STR | STUR | STP | STNP, ..) => transfer(instruction, address, false, operations),
        (STRB | STRH | STURB | STURH | STLR | STLRB | STLRH, ..) => {
            forget_memory(instruction, 1, operations);
        }
        (ST1 | ST2 | ST3 | ST4, ..) => forget_memory(instruction, MAX_STORE_SIZE, operations),
        _ => forget_outputs(instruction, operations),
    }
    operations.extend(instruction.operands.into_iter().find_map(write_back));
}

/// Loads or stores one register or a pair.
fn transfer(instruction: &Instruction, at: u64, is_load: bool, operations: &mut Vec<Operation>) {
    let is_pair = instruction.operands[2] != Raw::Nothing;
    let (registers, rest) = instruction.operands.split_at(1 + usize::from(is_pair));
    let address = match rest[0] {
        Raw::PCOffset(offset) => Some(Address::absolute(at.wrapping_add_signed(offset))),
        other => memory_address(other),
    };

    for (index, &raw) in registers.iter().enumerate() {
        let size = size(raw);
        let memory = address.map_or(Operand::Unknown, |mut address| {
            address.offset = address.offset.wrapping_add((index * size) as u64);
            Operand::Memory(address, size)
        });
        let register = operand(raw, at);
        operations.push(match is_load {
            true => Operation::Move(register, memory),
            false => Operation::Move(memory, register),
        });
    }

    // The first of a pair may replace the base from which the second is still to be loaded.
    let base = address.and_then(|address| address.base);
    if base.is_some_and(|base| operations[0].writes(base)) {
        operations.reverse();
    }
}

fn forget_memory(instruction: &Instruction, size: usize, operations: &mut Vec<Operation>) {
    let address = instruction.operands.into_iter().find_map(memory_address);
    operations.extend(address.map(|address| Operation::forget(Operand::Memory(address, size))));
}

/// Most instructions write their first operand alone. Those that touch memory, as the atomic ones
/// do, may write any of their registers.
fn forget_outputs(instruction: &Instruction, operations: &mut Vec<Operation>) {
    use Opcode::*;

    let touches_memory = instruction
        .operands
        .into_iter()
        .any(|raw| memory_address(raw).is_some());
    let written = if touches_memory { 3 } else { 1 };
    for &raw in &instruction.operands[..written] {
        operations.push(Operation::forget(operand(raw, 0)));
    }
    if matches!(
        instruction.opcode,
        ADDS | ANDS | BICS | ADCS | SBCS | CCMN | CCMP | FCMP | FCMPE | FCCMP | FCCMPE
    ) {
        operations.push(Operation::forget_flag());
    }
}

/// What an instruction at `address` means by an operand that is not in memory.
fn operand(raw: Raw, address: u64) -> Operand {
    match raw {
        Raw::Register(_, ZERO_OR_SP) => Operand::Number(0),
        Raw::Register(_, number) | Raw::RegisterOrSP(_, number) => {
            Operand::Register(number as Register, size(raw))
        }
        Raw::RegShift(ShiftStyle::LSL | ShiftStyle::UXTX, 0, code, number) => {
            operand(Raw::Register(code, number), address)
        }
        Raw::PCOffset(offset) => Operand::Number(address.wrapping_add_signed(offset)),
        Raw::Immediate(number) => Operand::Number(number.into()),
        Raw::Imm64(number) => Operand::Number(number),
        Raw::Imm16(number) => Operand::Number(number.into()),
        Raw::ImmShift(number, shift) => {
            Operand::Number(u64::from(number).wrapping_shl(shift.into()))
        }
        _ => Operand::Unknown,
    }
}

fn memory_address(raw: Raw) -> Option<Address> {
    match raw {
        Raw::RegPreIndex(base, offset, _) => {
            Some(Address::relative(base as Register, offset.into()))
        }
        Raw::RegPostIndex(base, _) | Raw::RegPostIndexReg(base, _) => {
            Some(Address::relative(base as Register, 0))
        }
        Raw::RegRegOffset(base, index, SizeCode::X, _, shift) if index != ZERO_OR_SP => {
            Some(Address {
                index: Some((index as Register, 1u64.wrapping_shl(shift.into()))),
                ..Address::relative(base as Register, 0)
            })
        }
        _ => None,
    }
}

/// How an operand in memory changes its base register.
fn write_back(raw: Raw) -> Option<Operation> {
    match raw {
        Raw::RegPreIndex(base, offset, true) | Raw::RegPostIndex(base, offset) => {
            Some(Operation::advance(base as Register, offset.into()))
        }
        Raw::RegPostIndexReg(base, _) => {
            Some(Operation::forget(Operand::Register(base as Register, 8)))
        }
        _ => None,
    }
}

/// The size of a register, in bytes.
fn size(raw: Raw) -> usize {
    match raw {
        Raw::SIMDRegister(SIMDSizeCode::Q, _) => 16,
        Raw::Register(SizeCode::X, _)
        | Raw::RegisterOrSP(SizeCode::X, _)
        | Raw::SIMDRegister(SIMDSizeCode::D, _) => 8,
        _ => 4,
    }
}
