//! Device code formats. Each one turns bytes into symbols.

mod amdgpu;
mod bitcode;
mod cubin;
mod managed;
mod patch_tokens;
mod ptx;
mod sink;
mod spirv;
mod zebin;

pub use self::ptx::may_follow_comments;
pub use self::sink::Sink;
pub use self::spirv::{compute_shaders, shader_interface};
use crate::base::bytes::{Parsed, unsupported};
use crate::model::Argument;

pub const ALL: &[Format] = &[
    amdgpu::FORMAT,
    cubin::FORMAT,
    zebin::FORMAT,
    spirv::FORMAT,
    bitcode::FORMAT,
    patch_tokens::FORMAT,
    ptx::FORMAT,
    TILE_IR,
];

const TILE_IR: Format = Format {
    name: "Tile IR",
    extension: "tilebc",
    sniff: |head| head.starts_with(b"\x7fTileIR\0"),
    read: |_, _| unsupported("CUDA Tile IR"),
};

pub struct Format {
    pub name: &'static str,
    pub extension: &'static str,
    /// Whether the bytes start like this format. It sees at least their first `HEAD_SIZE`.
    pub sniff: fn(&[u8]) -> bool,
    /// Leaves the target unset if the bytes turn out not to be for a GPU.
    pub read: fn(&[u8], &mut Sink) -> Parsed<()>,
}

/// The format that `head` is the start of.
pub fn recognise(head: &[u8]) -> Option<&'static Format> {
    ALL.iter().find(|format| (format.sniff)(head))
}

pub fn is_spirv(image: &[u8]) -> bool {
    (spirv::FORMAT.sniff)(image)
}

pub fn is_text(image: &[u8]) -> bool {
    (ptx::FORMAT.sniff)(image)
}

/// The bytes that `arguments` take, without padding.
fn total_size(arguments: &[Argument]) -> u32 {
    let sizes = arguments.iter().map(|argument| argument.size);
    sizes.fold(0, u32::saturating_add)
}
