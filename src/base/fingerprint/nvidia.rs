//! Hashes a cubin's kernel without the offsets that depend on the variables of its source file.

use object::elf::{STT_FUNC, STT_OBJECT};
use object::read::elf::Sym;

use super::{Fingerprint, short_hash};
use crate::base::elf::{LE, Symbol, Symbols};
use crate::base::facts::nvidia::{self, FIRST_WITH_WIDE_INSTRUCTIONS};

/// The constant bank that holds the `__constant__` variables.
const VARIABLE_BANK: u64 = 3;
/// The constant bank that holds the addresses of the other variables, and of imports.
const ADDRESS_BANK: u64 = 4;

/// Hashes the kernels of one cubin.
pub struct Hasher {
    /// A hash of where the cubin's variables and imports lie, if it has any.
    layout: Option<u32>,
    is_debug_build: bool,
}

/// An instruction of 128 bits.
#[derive(Clone, Copy)]
struct Instruction(u128);

impl Hasher {
    /// `None` if the instructions of this processor cannot be decoded as far as it takes.
    pub fn new(sm: u16, symbols: &Symbols, is_debug_build: bool) -> Option<Self> {
        nvidia::by_sm(sm)?;

        let placed = symbols.iter().filter(|symbol| has_a_place(symbol));
        let layout = placed
            .map(|symbol| short_hash((symbol.st_value(LE), symbol.st_size(LE))))
            .reduce(u32::wrapping_add);
        if layout.is_some() && sm < FIRST_WITH_WIDE_INSTRUCTIONS {
            return None;
        }
        Some(Self {
            layout,
            is_debug_build,
        })
    }

    /// `literals` is the kernel's own constant bank.
    pub fn hash(&self, code: &[u8], literals: &[u8]) -> Fingerprint {
        let mut fingerprint = self.hash_code(code);
        if self.is_debug_build {
            // There a variable's offset is an operand like any other.
            fingerprint.unit_hash = self.layout.unwrap_or(0);
        }

        // In a debug build the order of the literals follows that of the file's functions.
        let mut literals: Vec<[u8; 4]> = literals.as_chunks().0.to_vec();
        literals.sort_unstable_by_key(|word| u32::from_le_bytes(*word));
        fingerprint.extend(literals.as_flattened());

        // A kernel holds its own copy of each function that it calls, so any part of it may vary.
        fingerprint.callee_hash = fingerprint.code_hash.map_or(0, u64::from) as u32;
        fingerprint
    }

    fn hash_code(&self, code: &[u8]) -> Fingerprint {
        let mut instructions = code.as_chunks().0.iter().map(Instruction::from_bytes);
        if let Some(layout) = self.layout
            && instructions.any(|instruction| instruction.shared_bank().is_some())
        {
            let mut cleared = code.to_vec();
            let reads_constants = clear_offsets(cleared.as_chunks_mut().0);

            let mut fingerprint = Fingerprint::of_bytes(&cleared);
            if reads_constants {
                // An array's offset can hide in any of the arithmetic on its index.
                fingerprint.unit_hash = layout;
            }
            return fingerprint;
        }
        Fingerprint::of_bytes(code)
    }
}

/// Variables and imported functions take a place in a constant bank.
fn has_a_place(symbol: &Symbol) -> bool {
    match symbol.st_type() {
        STT_OBJECT => !symbol.is_undefined(LE),
        STT_FUNC => symbol.is_undefined(LE),
        _ => false,
    }
}

/// Returns whether the code reads a `__constant__` variable.
fn clear_offsets(code: &mut [[u8; 16]]) -> bool {
    // The offset of an import, such as `printf`, goes through a register.
    let mut last_move_into = [None; 256];
    let mut reads_constants = false;

    for index in 0..code.len() {
        let instruction = Instruction::from_bytes(&code[index]);
        if instruction.opcode() == Instruction::MOVE_IMMEDIATE {
            last_move_into[instruction.destination()] = Some(index);
            continue;
        }
        let Some(bank) = instruction.shared_bank() else {
            continue;
        };

        reads_constants |= bank == VARIABLE_BANK;
        clear(&mut code[index], Instruction::OFFSET_BITS);
        if bank == ADDRESS_BANK
            && instruction.opcode() == Instruction::LOAD_CONSTANT
            && let Some(setter) = last_move_into[instruction.source()]
        {
            clear(&mut code[setter], Instruction::IMMEDIATE_BITS);
        }
    }
    reads_constants
}

fn clear(instruction: &mut [u8; 16], bits: u128) {
    *instruction = (u128::from_le_bytes(*instruction) & !bits).to_le_bytes();
}

impl Instruction {
    const MOVE_IMMEDIATE: u64 = 0x802;
    const LOAD_CONSTANT: u64 = 0xb82;

    /// The field that holds an offset into a constant bank.
    const OFFSET_BITS: u128 = 0x1ffff << 37;
    const IMMEDIATE_BITS: u128 = 0xffff_ffff << 32;

    fn from_bytes(bytes: &[u8; 16]) -> Self {
        Self(u128::from_le_bytes(*bytes))
    }

    fn field(self, first_bit: u32, width: u32) -> u64 {
        (self.0 >> first_bit) as u64 & ((1 << width) - 1)
    }

    fn opcode(self) -> u64 {
        self.field(0, 12)
    }

    fn destination(self) -> usize {
        self.field(16, 8) as usize
    }

    fn source(self) -> usize {
        self.field(24, 8) as usize
    }

    /// The constant bank that it reads, if that is one that all kernels of the file share.
    fn shared_bank(self) -> Option<u64> {
        // The bank is tested first, since it rules out nearly every instruction.
        let bank = self.field(54, 10);
        if !matches!(bank, VARIABLE_BANK | ADDRESS_BANK) {
            return None;
        }
        let has_constant_operand = matches!(self.field(9, 3), 3 | 5);
        has_constant_operand.then_some(bank)
    }
}
