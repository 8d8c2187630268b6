//! Hashes a kernel's code without the offsets that depend on where the linker put it.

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
    let getpc = match generation {
        8 | 9 => 0xbe80_1c00,
        6 | 7 | 10 => 0xbe80_1f00,
        _ => 0xbe80_4700,
    };
    let is_getpc = |word: &[u8; 4]| u32::from_le_bytes(*word) & GETPC_MASK == getpc;
    // A fold has no early exit, which lets it run on vectors. Most kernels have no such instruction.
    if !sink.needs.checks || !code.as_chunks().0.iter().fold(false, |found, word| found | is_getpc(word)) {
        return sink.kernel(name, code);
    }
    let mut code = code.to_vec();
    let words = code.as_chunks_mut().0;
    for index in 0..words.len() {
        if is_getpc(&words[index]) {
            let end = words.len().min(index + 1 + REACH);
            let register = u32::from_le_bytes(words[index]) >> 16 & 0x7f;
            clear_offsets(&mut words[index + 1..end], register);
        }
    }
    sink.kernel(name, &code)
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
