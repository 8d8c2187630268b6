//! Hashes a kernel's code without the offsets that depend on the other variables of its source file.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use object::elf::{STT_FUNC, STT_OBJECT};
use object::read::elf::Sym;

use crate::bytes::Parsed;
use crate::elf::{LE, Symbol};
use crate::facts::nvidia::FIRST_WITH_WIDE_INSTRUCTIONS;
use crate::fingerprint::Fingerprint;
use crate::image::Sink;
use crate::model::Kernel;

const OFFSET_BITS: u128 = 0x1ffff << 37;
const IMMEDIATE_BITS: u128 = 0xffff_ffff << 32;
const MOVE_IMMEDIATE: u128 = 0x802;
const LOAD_CONSTANT: u128 = 0xb82;
/// Constant bank 3 holds the `__constant__` variables, and bank 4 the addresses of the others and of imports.
const VARIABLE_BANK: u64 = 3;
const ADDRESS_BANK: u64 = 4;

/// A hash of where a cubin's variables and imports lie, if it has any.
pub fn layout<'a>(symbols: impl Iterator<Item = &'a Symbol>) -> Option<u32> {
    let is_placed = |symbol: &&Symbol| match symbol.st_type() {
        STT_OBJECT => !symbol.is_undefined(LE),
        kind => kind == STT_FUNC && symbol.is_undefined(LE),
    };
    let hash = |symbol: &Symbol| {
        FixedState::default().hash_one((symbol.st_value(LE), symbol.st_size(LE))) as u32
    };
    symbols
        .filter(is_placed)
        .map(hash)
        .reduce(u32::wrapping_add)
}

pub fn kernel(
    name: &[u8],
    code: &[u8],
    literals: &[u8],
    sm: Option<u16>,
    layout: Option<u32>,
    sink: &mut Sink,
) -> Parsed<Kernel> {
    if !sink.needs.checks || layout.is_some() && sm < Some(FIRST_WITH_WIDE_INSTRUCTIONS) {
        return Ok(Kernel {
            fingerprint: Fingerprint::default(),
            ..sink.kernel(name, code)?
        });
    }
    let reads_a_bank =
        |instruction: &[u8; 16]| bank_read(u128::from_le_bytes(*instruction)).is_some();
    let mut kernel = match layout.filter(|_| code.as_chunks().0.iter().any(reads_a_bank)) {
        None => sink.kernel(name, code)?,
        Some(layout) => {
            let mut cleared = code.to_vec();
            let reads_constants = clear_offsets(cleared.as_chunks_mut().0);
            // An array's offset can hide in any of the arithmetic on its index.
            let surroundings = if reads_constants { layout } else { 0 };
            let mut kernel = sink.kernel(name, &cleared)?;
            kernel.fingerprint.unit_hash = surroundings;
            kernel
        }
    };
    sink.spend(literals.len())?;
    // In a debug build their order follows that of the file's functions.
    let mut literals: Vec<[u8; 4]> = literals.as_chunks().0.to_vec();
    literals.sort_unstable_by_key(|word| u32::from_le_bytes(*word));
    kernel.fingerprint.extend(literals.as_flattened());
    kernel.fingerprint.callee_hash = kernel.fingerprint.code_hash.map_or(0, u64::from) as u32;
    Ok(kernel)
}

/// Returns whether the code reads a `__constant__` variable.
fn clear_offsets(code: &mut [[u8; 16]]) -> bool {
    let clear = |instruction: &mut [u8; 16], bits: u128| {
        *instruction = (u128::from_le_bytes(*instruction) & !bits).to_le_bytes();
    };
    // By register. The offset of an import, such as `printf`, goes through one.
    let mut last_moves = [None; 256];
    let mut reads_constants = false;
    for index in 0..code.len() {
        let instruction = u128::from_le_bytes(code[index]);
        let (opcode, destination, source) = (instruction & 0xfff, code[index][2], code[index][3]);
        if opcode == MOVE_IMMEDIATE {
            last_moves[usize::from(destination)] = Some(index);
        } else if let Some(bank) = bank_read(instruction) {
            reads_constants |= bank == VARIABLE_BANK;
            clear(&mut code[index], OFFSET_BITS);
            if let (ADDRESS_BANK, LOAD_CONSTANT, Some(setter)) =
                (bank, opcode, last_moves[usize::from(source)])
            {
                clear(&mut code[setter], IMMEDIATE_BITS);
            }
        }
    }
    reads_constants
}

/// If it is one whose layout depends on the rest of the source file.
fn bank_read(instruction: u128) -> Option<u64> {
    let low = instruction as u64;
    let (bank, operand_form) = (low >> 54, low >> 9 & 7);
    (matches!(bank, VARIABLE_BANK | ADDRESS_BANK) && matches!(operand_form, 3 | 5)).then_some(bank)
}
