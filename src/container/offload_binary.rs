//! LLVM offload binaries, which clang's new driver writes for HIP, CUDA and OpenMP.

use super::{Child, Children, Container, Grouping};
use crate::bytes::{Fields, Parsed, malformed, skip_padding, unsupported};
use crate::target::Target;
use crate::target::nvidia::Form;

pub const CONTAINER: Container = Container {
    name: "offload binary",
    sniff,
    children,
};

const HEADER_SIZE: usize = 32;
const ENTRY_SIZE: usize = 40;
const PTX_IMAGE: u16 = 5;
const MAX_STRINGS: usize = 64;

fn sniff(head: &[u8]) -> bool {
    head.starts_with(b"\x10\xff\x10\xad")
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    children.grouping = Grouping::Alternatives;
    let mut start = 0;
    while start < data.len() {
        let size = data.size64_at(start + 8)?;
        if !sniff(&data[start..]) || size < HEADER_SIZE {
            return malformed(format!(
                "the bytes at offset {start} are neither padding nor an offload binary"
            ));
        }
        let binary = data.bytes_at(start, size)?;
        let (count, string_size) = match binary.u32_at(4)? {
            1 => (1, 16),
            2 => (binary.size64_at(24)?, 24),
            version => return unsupported(format!("an offload binary of version {version}")),
        };
        for entry in binary
            .bytes_at(binary.size64_at(16)?, count.saturating_mul(ENTRY_SIZE))?
            .chunks(ENTRY_SIZE)
        {
            let image = binary.range_at(entry.size64_at(24)?, entry.size64_at(32)?)?;
            if !image.is_empty() {
                let child = Child::entry(
                    target(binary, entry, string_size)?,
                    Ok(start + image.start..start + image.end),
                );
                children.add(Child {
                    awaits_link: true,
                    ..child
                })?;
            }
        }
        start = skip_padding(data, start + size);
    }
    Ok(())
}

/// From the strings alone, since the offload kinds were renumbered without a new version.
fn target(binary: &[u8], entry: &[u8], string_size: usize) -> Parsed<Target> {
    let strings = binary.bytes_at(
        entry.size64_at(8)?,
        entry.size64_at(16)?.min(MAX_STRINGS) * string_size,
    )?;
    let value = |key: &[u8]| -> Parsed<String> {
        for string in strings.chunks(string_size) {
            if binary.tail(string.size64_at(0)?)?.starts_with(key) {
                let value = match string.size64_at(16) {
                    Ok(size) => binary.bytes_at(string.size64_at(8)?, size)?,
                    Err(_) => binary.c_string_at(string.size64_at(8)?)?,
                };
                return Ok(String::from_utf8_lossy(&value[..value.len().min(256)]).into());
            }
        }
        Ok(String::new())
    };
    let mut target = Target::from_triple(&value(b"triple\0")?, &value(b"arch\0")?);
    if let Target::Nvidia(isa) = &mut target
        && entry.u16_at(0)? == PTX_IMAGE
    {
        isa.form = Form::Ptx;
    }
    Ok(target)
}
