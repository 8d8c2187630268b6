//! Hashes a kernel's code without what varies between two compilations of the same source.

use std::cell::RefCell;

use crate::bytes::Parsed;
use crate::image::Sink;
use crate::model::Kernel;

/// The bits of `s_getpc_b64` other than its destination.
const GETPC_MASK: u32 = 0xff80_ffff;
/// How many words after `s_getpc_b64` the scheduler may put the additions that use it.
const REACH: usize = 12;
const LITERAL_32: u32 = 0xff;
const LITERAL_64: u32 = 0xfe;

pub fn kernel(name: &[u8], code: &[u8], generation: u8, sink: &mut Sink) -> Parsed<Kernel> {
    thread_local!(static WORDS: RefCell<Vec<[u8; 4]>> = RefCell::default());
    if !sink.needs.checks {
        return sink.kernel(name, code);
    }
    WORDS.with_borrow_mut(|words| {
        normalise(code, generation, words);
        sink.kernel(name, words.as_flattened())
    })
}

/// Every byte of code passes through here, so wider vectors pay.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn normalise(code: &[u8], generation: u8, words: &mut Vec<[u8; 4]>) {
    let getpc = match generation {
        8 | 9 => 0xbe80_1c00,
        6 | 7 | 10 => 0xbe80_1f00,
        _ => 0xbe80_4700,
    };
    let is_getpc = |word: &[u8; 4]| u32::from_le_bytes(*word) & GETPC_MASK == getpc;
    let code = code.as_chunks().0.iter();
    words.resize(code.len(), [0; 4]);
    // The opcodes of add, multiply, min, max, and, or and xor.
    if let 8 | 9 = generation {
        for (out, &word) in words.iter_mut().zip(code) {
            *out = ordered(word, |opcode| matches!(opcode, 1 | 5..=15 | 19..=21 | 25 | 52));
        }
    } else {
        for (out, &word) in words.iter_mut().zip(code) {
            *out = ordered(word, |opcode| matches!(opcode, 3 | 8..=20 | 27..=29 | 37));
        }
    }
    // A fold has no early exit, which lets it run on vectors. Most kernels have no such instruction.
    if !words.iter().fold(false, |found, word| found | is_getpc(word)) {
        return;
    }
    for index in 0..words.len() {
        if is_getpc(&words[index]) {
            let end = words.len().min(index + 1 + REACH);
            let register = u32::from_le_bytes(words[index]) >> 16 & 0x7f;
            clear_offsets(&mut words[index + 1..end], register);
        }
    }
}

/// Sorts the two vector registers of a commutative VOP2 instruction, whose order LLVM leaves to chance.
#[inline]
fn ordered(word: [u8; 4], commutes: impl Fn(u32) -> bool) -> [u8; 4] {
    let word = u32::from_le_bytes(word);
    let (first, second) = (word & 0xff, word >> 9 & 0xff);
    let is_swapped = commutes(word >> 25) & (word & 0x100 != 0) & (first > second);
    let difference = if is_swapped { first ^ second } else { 0 };
    (word ^ difference ^ difference << 9).to_le_bytes()
}

/// Zeroes the literal that is first added to each half of the register pair with the address.
fn clear_offsets(words: &mut [[u8; 4]], low_register: u32) {
    let mut register = low_register;
    for index in 0..words.len() {
        let word = u32::from_le_bytes(words[index]);
        let is_scalar_operation = word >> 30 == 0b10 && word >> 28 != 0b1011;
        if !is_scalar_operation || word & 0xff != register {
            continue;
        }
        let literal_words = match word >> 8 & 0xff {
            LITERAL_32 => 1,
            LITERAL_64 => 2,
            _ => continue,
        };
        words.iter_mut().skip(index + 1).take(literal_words).for_each(|literal| *literal = [0; 4]);
        if register != low_register {
            return;
        }
        register += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `opcode v2, v<first>, v<second>`
    fn normalised(generation: u8, opcode: u32, first: u32, second: u32) -> Vec<[u8; 4]> {
        let mut words = Vec::new();
        normalise(&(opcode << 25 | 2 << 17 | second << 9 | 0x100 | first).to_le_bytes(), generation, &mut words);
        words
    }

    #[test]
    fn the_order_of_operands_matters_to_a_subtraction_and_not_to_an_addition() {
        for (generation, add, subtract) in [(8, 25, 26), (9, 52, 53), (11, 37, 38)] {
            assert_eq!(normalised(generation, add, 16, 17), normalised(generation, add, 17, 16));
            assert_ne!(normalised(generation, add, 16, 17), normalised(generation, add, 16, 18));
            assert_ne!(normalised(generation, subtract, 16, 17), normalised(generation, subtract, 17, 16));
        }
    }
}
