//! Counts the registers that a kernel spills, from the instructions that ptxas marks as spills and
//! refills. The count is a quarter of the "bytes spill stores" that `ptxas -v` prints.

use crate::base::facts::nvidia::FIRST_WITH_WIDE_INSTRUCTIONS;

/// Where an instruction of one length says that it stores, and how much.
struct StoreEncoding {
    length: usize,
    opcode_mask: u128,
    /// `STL` and `STS`, which store to local and to shared memory.
    opcodes: [u128; 2],
    width_shift: u32,
}

const NARROW: StoreEncoding = StoreEncoding {
    length: 8,
    opcode_mask: 0xfff8 << 48,
    opcodes: [0xef50 << 48, 0xef58 << 48],
    width_shift: 48,
};
const WIDE: StoreEncoding = StoreEncoding {
    length: 16,
    opcode_mask: 0x1ff,
    opcodes: [0x187, 0x188],
    width_shift: 73,
};

const WIDTH_MASK: u128 = 7;
const WIDTH_64: u128 = 5;
const WIDTH_128: u128 = 6;

/// `offsets` are those of the marked instructions in `code`.
pub fn stored_registers(sm: u16, code: &[u8], offsets: &[u32]) -> u32 {
    let encoding = if sm >= FIRST_WITH_WIDE_INSTRUCTIONS {
        WIDE
    } else {
        NARROW
    };

    let mut registers = 0u32;
    for &offset in offsets {
        let rest = code.get(offset as usize..).unwrap_or_default();
        if let Some(instruction) = rest.get(..encoding.length) {
            registers = registers.saturating_add(encoding.stored_registers(instruction));
        }
    }
    registers
}

impl StoreEncoding {
    fn stored_registers(&self, instruction: &[u8]) -> u32 {
        let mut padded = [0; 16];
        padded[..instruction.len()].copy_from_slice(instruction);
        let bits = u128::from_le_bytes(padded);
        if !self.opcodes.contains(&(bits & self.opcode_mask)) {
            return 0;
        }

        match (bits >> self.width_shift) & WIDTH_MASK {
            WIDTH_128 => 4,
            WIDTH_64 => 2,
            _ => 1,
        }
    }
}
