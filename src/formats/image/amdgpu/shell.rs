//! Tells whether an AMD kernel does any work.

use crate::base::bytes::Layout;
use crate::base::facts::amd::Encoding;

/// What LLVM puts at the start of every kernel for gfx1250: `global_wb`, `v_nop` and `s_setreg`.
const PROLOGUE: [u32; 6] = [0xee0b_007c, 0, 0, 0x7e00_0000, 0xb980_0641, 1];

/// Whether the kernel starts by ending or trapping. `None` if it has no code to tell by.
pub fn is_empty_shell(code: &[u8], encoding: Encoding) -> Option<bool> {
    let has_prologue = <[u32; 6]>::peek(code) == Some(PROLOGUE);
    let start = if has_prologue {
        size_of_val(&PROLOGUE)
    } else {
        0
    };

    let first = u32::peek(&code[start..])?;
    Some(endpgm_and_trap(encoding).contains(&first))
}

/// `s_endpgm`, and the `s_trap 2` that `__builtin_trap` becomes.
fn endpgm_and_trap(encoding: Encoding) -> [u32; 2] {
    match encoding {
        Encoding::Gfx6 | Encoding::Gfx8 | Encoding::Gfx10 => [0xbf81_0000, 0xbf92_0002],
        Encoding::Gfx11 => [0xbfb0_0000, 0xbf90_0002],
    }
}
