//! Hashes a kernel's code without the offsets that depend on the other variables of its source file.

use crate::bytes::Parsed;
use crate::image::Sink;
use crate::model::Kernel;

/// From this GPU on, an instruction has 128 bits.
const VOLTA: u16 = 70;
const OFFSET_BITS: u128 = 0x1ffff << 37;

pub fn kernel(name: &[u8], code: &[u8], sm: u16, has_variables: bool, sink: &mut Sink) -> Parsed<Kernel> {
    if !(sink.needs.checks && has_variables) {
        return sink.kernel(name, code);
    }
    if sm < VOLTA {
        return Ok(Kernel { fingerprint: 0, ..sink.kernel(name, code)? });
    }
    let Some(first) = code.as_chunks().0.iter().position(reads_a_variable) else { return sink.kernel(name, code) };
    let mut code = code.to_vec();
    for instruction in code.as_chunks_mut().0[first..].iter_mut().filter(|instruction| reads_a_variable(instruction)) {
        *instruction = (u128::from_le_bytes(*instruction) & !OFFSET_BITS).to_le_bytes();
    }
    sink.kernel(name, &code)
}

/// Constant bank 3 holds the `__constant__` variables, and bank 4 the addresses of the others.
fn reads_a_variable(instruction: &[u8; 16]) -> bool {
    let low = u128::from_le_bytes(*instruction) as u64;
    let (bank, operand_form) = (low >> 54, low >> 9 & 7);
    matches!(bank, 3 | 4) && matches!(operand_form, 3 | 5)
}
