//! Takes out of AMD machine code what varies between two compilations of the same source.
//!
//! The names of instructions, encodings and fields are those of AMD's instruction set manuals.

use std::cell::RefCell;

use crate::base::facts::amd::Encoding;

/// An instruction is one or more little-endian words.
type Word = [u8; 4];

const S_NOP: u32 = 0xbf80_0000;
/// The field of a branch that holds its distance.
const SIMM16: u32 = 0xffff;
/// The field of a scalar instruction that holds its destination.
const SDST: u32 = 0x7f << 16;
/// How many words after `s_getpc_b64` the scheduler may put the additions that use it.
const GETPC_REACH: usize = 12;

/// The values of a scalar operand that stand for a literal in the next one or two words.
const LITERAL_32: u32 = 0xff;
const LITERAL_64: u32 = 0xfe;

/// Where the fields of a VOP2 instruction start. `SRC0` starts at bit 0.
const VOP2_VSRC1_SHIFT: u32 = 9;
const VOP2_OP_SHIFT: u32 = 25;
/// The bit of `SRC0` that makes it a vector register.
const SRC0_IS_VGPR: u32 = 0x100;

/// Shows `visit` the normalised code, and returns the addresses that the code refers to.
pub fn with_normalised(
    address: u64,
    code: &[u8],
    encoding: Encoding,
    visit: impl FnOnce(&[Word]),
) -> Vec<u64> {
    thread_local!(static WORDS: RefCell<Vec<Word>> = RefCell::default());

    let offsets = WORDS.with_borrow_mut(|words| {
        let offsets = normalise(code, encoding, words);
        visit(words);
        offsets
    });
    let to_address = |offset| address.wrapping_add_signed(offset);
    offsets.into_iter().map(to_address).collect()
}

/// A function, unlike a kernel, may start anywhere. That changes the padding before its loops, and
/// so the distances of its branches.
pub fn without_padding(code: &[Word], encoding: Encoding) -> Vec<Word> {
    let mut kept = Vec::with_capacity(code.len());
    for word in code.iter().copied().map(u32::from_le_bytes) {
        if is_branch(word, encoding) {
            kept.push((word & !SIMM16).to_le_bytes());
        } else if word != S_NOP {
            kept.push(word.to_le_bytes());
        }
    }
    kept
}

/// Whether the word is `s_branch` or one of `s_cbranch_*`.
fn is_branch(word: u32, encoding: Encoding) -> bool {
    match encoding {
        Encoding::Gfx6 | Encoding::Gfx8 | Encoding::Gfx10 => {
            matches!(word >> 16, 0xbf82 | 0xbf84..=0xbf89)
        }
        Encoding::Gfx11 => matches!(word >> 16, 0xbfa0..=0xbfa6),
    }
}

/// `s_getpc_b64` without its destination. Code finds the address of anything by adding to that.
fn s_getpc_b64(encoding: Encoding) -> u32 {
    match encoding {
        Encoding::Gfx8 => 0xbe80_1c00,
        Encoding::Gfx6 | Encoding::Gfx10 => 0xbe80_1f00,
        Encoding::Gfx11 => 0xbe80_4700,
    }
}

/// The VOP2 opcodes that add, multiply, or take the min, max, and, or or xor.
#[derive(Clone, Copy)]
struct CommutativeOpcodes {
    /// One bit for each opcode below 32, from the top bit down, so that a shift by an opcode
    /// leaves the answer in the sign.
    low: u32,
    /// The only higher one, which adds without a carry.
    high: u32,
}

impl CommutativeOpcodes {
    fn of(encoding: Encoding) -> Self {
        let bits = |first: u32, last: u32| ((2u32 << last) - (1 << first)).reverse_bits();
        match encoding {
            Encoding::Gfx8 => Self {
                low: bits(1, 1) | bits(5, 15) | bits(19, 21) | bits(25, 25),
                high: 52,
            },
            Encoding::Gfx6 | Encoding::Gfx10 | Encoding::Gfx11 => Self {
                low: bits(3, 3) | bits(8, 20) | bits(27, 29),
                high: 37,
            },
        }
    }

    #[inline]
    fn contains(self, opcode: u32) -> bool {
        (self.low.unbounded_shl(opcode).cast_signed() < 0) | (opcode == self.high)
    }
}

/// Fills `words`, and returns what the code refers to, as offsets from its start. Every byte of
/// code passes through here, so wider vectors pay.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn normalise(code: &[u8], encoding: Encoding, words: &mut Vec<Word>) -> Vec<i64> {
    let code: &[Word] = code.as_chunks().0;
    words.resize(code.len(), [0; 4]);
    let commutative = CommutativeOpcodes::of(encoding);
    let getpc = s_getpc_b64(encoding);
    let is_getpc = |word: &Word| u32::from_le_bytes(*word) & !SDST == getpc;

    let mut getpc_count = 0;
    for (out, word) in words.iter_mut().zip(code) {
        *out = with_sorted_operands(*word, commutative);
        getpc_count += u32::from(is_getpc(word));
    }
    // Most kernels refer to nothing.
    if getpc_count == 0 {
        return Vec::new();
    }

    let mut offsets = Vec::new();
    for index in 0..words.len() {
        if is_getpc(&words[index]) {
            offsets.extend(clear_reference(code, words, index));
        }
    }
    offsets
}

/// Sorts the two vector registers of a commutative VOP2 instruction, whose order LLVM leaves to
/// chance. It has no branches, so that it runs on vectors.
#[inline]
fn with_sorted_operands(word: Word, commutative: CommutativeOpcodes) -> Word {
    let word = u32::from_le_bytes(word);
    // As `SRC0` numbers operands, only a vector register can be greater than a vector register.
    let first = word & (SRC0_IS_VGPR | 0xff);
    let second = (word >> VOP2_VSRC1_SHIFT) & 0xff | SRC0_IS_VGPR;

    let is_swapped = commutative.contains(word >> VOP2_OP_SHIFT) & (first > second);
    let difference = if is_swapped { first ^ second } else { 0 };
    (word ^ difference ^ (difference << VOP2_VSRC1_SHIFT)).to_le_bytes()
}

/// Clears the distance that is added to the result of the `s_getpc_b64` at `index`. Returns the
/// offset, from the start of `code`, that the sum points at.
fn clear_reference(code: &[Word], words: &mut [Word], index: usize) -> Option<i64> {
    let register = (u32::from_le_bytes(words[index]) & SDST) >> SDST.trailing_zeros();
    let next = index + 1;
    let end = words.len().min(next + GETPC_REACH);

    let literal = clear_literals(&mut words[next..end], register)?;
    let distance = i32::from_le_bytes(*code.get(next + literal)?);
    Some((next * size_of::<Word>()) as i64 + i64::from(distance))
}

/// Zeroes the literal that is first added to each half of the pair of registers that starts at
/// `low_register`. Returns the index of the literal for the low half.
fn clear_literals(words: &mut [Word], low_register: u32) -> Option<usize> {
    let low = clear_literal(words, low_register)?;
    clear_literal(&mut words[low..], low_register + 1);
    Some(low)
}

/// Zeroes the first literal that is combined with `register`, and returns its index.
fn clear_literal(words: &mut [Word], register: u32) -> Option<usize> {
    for index in 0..words.len() {
        if let Some(length) = literal_length(u32::from_le_bytes(words[index]), register) {
            let start = index + 1;
            let end = words.len().min(start + length);
            words[start..end].fill([0; 4]);
            return Some(start);
        }
    }
    None
}

/// The words of the literal, if `word` is a SOP2 instruction on `register` and a literal.
fn literal_length(word: u32, register: u32) -> Option<usize> {
    let is_sop2 = word >> 30 == 0b10 && word >> 28 != 0b1011;
    let ssrc0 = word & 0xff;
    let ssrc1 = (word >> 8) & 0xff;
    if !is_sop2 || ssrc0 != register {
        return None;
    }

    match ssrc1 {
        LITERAL_32 => Some(1),
        LITERAL_64 => Some(2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The instruction `opcode v2, v<first>, v<second>`, normalised.
    fn normalised(encoding: Encoding, opcode: u32, first: u32, second: u32) -> Vec<Word> {
        let operands = 2 << 17 | second << VOP2_VSRC1_SHIFT | SRC0_IS_VGPR | first;
        let instruction = opcode << VOP2_OP_SHIFT | operands;

        let mut words = Vec::new();
        normalise(&instruction.to_le_bytes(), encoding, &mut words);
        words
    }

    #[test]
    fn a_scalar_operand_never_changes_places_with_a_vector_register() {
        // v_add_u32 v2, s17, v16
        let instruction: u32 = 25 << VOP2_OP_SHIFT | 2 << 17 | 16 << VOP2_VSRC1_SHIFT | 17;
        let word = instruction.to_le_bytes();
        let commutative = CommutativeOpcodes::of(Encoding::Gfx8);
        assert_eq!(with_sorted_operands(word, commutative), word);
    }

    #[test]
    fn the_order_of_operands_matters_to_a_subtraction_and_not_to_an_addition() {
        for (encoding, add, subtract) in [
            (Encoding::Gfx8, 25, 26),
            (Encoding::Gfx8, 52, 53),
            (Encoding::Gfx11, 37, 38),
        ] {
            assert_eq!(
                normalised(encoding, add, 16, 17),
                normalised(encoding, add, 17, 16)
            );
            assert_ne!(
                normalised(encoding, add, 16, 17),
                normalised(encoding, add, 16, 18)
            );
            assert_ne!(
                normalised(encoding, subtract, 16, 17),
                normalised(encoding, subtract, 17, 16)
            );
        }
    }
}
