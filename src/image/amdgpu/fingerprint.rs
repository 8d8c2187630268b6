//! Hashes a kernel's code without what varies between two compilations of the same source.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use crate::bytes::Parsed;
use crate::facts::amd::Encoding;
use crate::fingerprint::Fingerprint;
use crate::image::Sink;
use crate::model::Kernel;

/// The bits of `s_getpc_b64` other than its destination.
const GETPC_MASK: u32 = 0xff80_ffff;
/// How many words after `s_getpc_b64` the scheduler may put the additions that use it.
const REACH: usize = 12;
const LITERAL_32: u32 = 0xff;
const LITERAL_64: u32 = 0xfe;
const NOP: u32 = 0xbf80_0000;
/// Bounds the work for each kernel of an unoptimised build.
const MAX_DEPENDENCIES: usize = 256;

/// What a kernel can refer to that decides its result.
pub enum Dependency<'a> {
    Function(&'a [u8]),
    Table(&'a [u8]),
}

impl Dependency<'_> {
    /// Also returns the addresses that it refers to.
    fn hash(&self, address: u64, encoding: Encoding, sink: &mut Sink) -> Parsed<(u64, Vec<u64>)> {
        let (Self::Function(bytes) | Self::Table(bytes)) = self;
        sink.spend(bytes.len())?;
        Ok(match self {
            Self::Function(_) => with_normalised(address, bytes, encoding, |code| {
                XxHash3_64::oneshot(without_padding(code, encoding).as_flattened())
            }),
            Self::Table(_) => (XxHash3_64::oneshot(bytes), Vec::new()),
        })
    }
}

/// For the kernels of one code object.
pub struct Fingerprinter {
    /// `None` for a processor that kcheck does not know.
    encoding: Option<Encoding>,
    /// By address: the hash of a dependency, and the addresses that it refers to.
    seen: HashMap<u64, (u64, Vec<u64>)>,
    /// The indices of the kernels that call functions.
    pub callers: Vec<usize>,
}

impl Fingerprinter {
    pub fn new(encoding: Option<Encoding>) -> Self {
        Self {
            encoding,
            seen: HashMap::default(),
            callers: Vec::new(),
        }
    }

    /// For the kernel that `sink` gets next. `at` tells what starts at an address.
    pub fn kernel<'a>(
        &mut self,
        name: &[u8],
        (address, code): (u64, &[u8]),
        at: impl Fn(u64) -> Option<Dependency<'a>>,
        sink: &mut Sink,
    ) -> Parsed<Kernel> {
        let Some(encoding) = self.encoding.filter(|_| sink.needs.checks) else {
            return Ok(Kernel {
                fingerprint: Fingerprint::default(),
                ..sink.kernel(name, code)?
            });
        };
        let (kernel, references) =
            with_normalised(address, code, encoding, |code| sink.kernel(name, code));
        let (mut kernel, mut waiting, mut visited) =
            (kernel?, VecDeque::from(references), Vec::new());
        while let Some(address) = waiting
            .pop_front()
            .filter(|_| visited.len() < MAX_DEPENDENCIES)
        {
            let Some(dependency) = at(address).filter(|_| !visited.contains(&address)) else {
                continue;
            };
            visited.push(address);
            let (hash, references) = match self.seen.entry(address) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(dependency.hash(address, encoding, sink)?),
            };
            waiting.extend(references.iter().take(MAX_DEPENDENCIES));
            kernel.fingerprint.extend(&hash.to_le_bytes());
            if let Dependency::Function(_) = dependency {
                kernel.fingerprint.callee_hash =
                    kernel.fingerprint.callee_hash.rotate_left(1) ^ *hash as u32;
                self.callers.push(sink.contents.kernels.len());
            }
        }
        Ok(kernel)
    }
}

/// A function, unlike a kernel, may start anywhere. That changes the padding before its loops, and so its branches.
fn without_padding(code: &[u8], encoding: Encoding) -> Vec<[u8; 4]> {
    let is_branch = |word: u32| match encoding {
        Encoding::Gfx6 | Encoding::Gfx8 | Encoding::Gfx10 => {
            matches!(word >> 16, 0xbf82 | 0xbf84..=0xbf89)
        }
        Encoding::Gfx11 => matches!(word >> 16, 0xbfa0..=0xbfa6),
    };
    let words = code
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .filter(|&word| word != NOP);
    words
        .map(|word| {
            if is_branch(word) {
                word & !0xffff
            } else {
                word
            }
            .to_le_bytes()
        })
        .collect()
}

/// Also returns the addresses that the code refers to.
fn with_normalised<T>(
    address: u64,
    code: &[u8],
    encoding: Encoding,
    take: impl FnOnce(&[u8]) -> T,
) -> (T, Vec<u64>) {
    thread_local!(static WORDS: RefCell<Vec<[u8; 4]>> = RefCell::default());
    WORDS.with_borrow_mut(|words| {
        let offsets = normalise(code, encoding, words);
        (
            take(words.as_flattened()),
            offsets
                .into_iter()
                .map(|offset| address.wrapping_add_signed(offset))
                .collect(),
        )
    })
}

/// Returns what the code refers to, as offsets from its start. Every byte of code passes through
/// here, so wider vectors pay.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn normalise(code: &[u8], encoding: Encoding, words: &mut Vec<[u8; 4]>) -> Vec<i64> {
    let getpc = match encoding {
        Encoding::Gfx8 => 0xbe80_1c00,
        Encoding::Gfx6 | Encoding::Gfx10 => 0xbe80_1f00,
        Encoding::Gfx11 => 0xbe80_4700,
    };
    let is_getpc = |word: &[u8; 4]| u32::from_le_bytes(*word) & GETPC_MASK == getpc;
    let code = code.as_chunks().0;
    words.resize(code.len(), [0; 4]);
    // The opcodes of add, multiply, min, max, and, or and xor.
    if encoding == Encoding::Gfx8 {
        for (out, &word) in words.iter_mut().zip(code) {
            *out = ordered(
                word,
                |opcode| matches!(opcode, 1 | 5..=15 | 19..=21 | 25 | 52),
            );
        }
    } else {
        for (out, &word) in words.iter_mut().zip(code) {
            *out = ordered(word, |opcode| matches!(opcode, 3 | 8..=20 | 27..=29 | 37));
        }
    }
    let mut offsets = Vec::new();
    // A fold has no early exit, which lets it run on vectors. Most kernels have no such instruction.
    if !words
        .iter()
        .fold(false, |found, word| found | is_getpc(word))
    {
        return offsets;
    }
    for index in 0..words.len() {
        if is_getpc(&words[index]) {
            let end = words.len().min(index + 1 + REACH);
            let register = u32::from_le_bytes(words[index]) >> 16 & 0x7f;
            let literal = clear_offsets(&mut words[index + 1..end], register);
            let distance = literal
                .and_then(|literal| code.get(index + 1 + literal))
                .copied()
                .map(i32::from_le_bytes);
            offsets.extend(distance.map(|distance| (index as i64 + 1) * 4 + i64::from(distance)));
        }
    }
    offsets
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

/// Zeroes the literal that is first added to each half of the register pair with the address, and says where the low one was.
fn clear_offsets(words: &mut [[u8; 4]], low_register: u32) -> Option<usize> {
    let (mut register, mut low_literal) = (low_register, None);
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
        low_literal = low_literal.or(Some(index + 1));
        words
            .iter_mut()
            .skip(index + 1)
            .take(literal_words)
            .for_each(|literal| *literal = [0; 4]);
        if register != low_register {
            break;
        }
        register += 1;
    }
    low_literal
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `opcode v2, v<first>, v<second>`
    fn normalised(encoding: Encoding, opcode: u32, first: u32, second: u32) -> Vec<[u8; 4]> {
        let mut words = Vec::new();
        normalise(
            &(opcode << 25 | 2 << 17 | second << 9 | 0x100 | first).to_le_bytes(),
            encoding,
            &mut words,
        );
        words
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
