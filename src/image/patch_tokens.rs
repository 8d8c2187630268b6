//! The native code of Intel's older binaries. Only names and sizes are read.

use super::{Format, Sink};
use crate::bytes::{Fields, Parsed};
use crate::target::Target;
use crate::target::intel::{Isa, PSEUDO_KERNEL};

pub const FORMAT: Format = Format {
    name: "patch-token binary",
    extension: "gen",
    sniff: |head| head.starts_with(b"CTNI") && head.get(7) == Some(&0),
    read,
};

const PROGRAM_HEADER_SIZE: usize = 28;
const KERNEL_HEADER_SIZE: usize = 40;

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let mut position = PROGRAM_HEADER_SIZE + data.size32_at(24)?;
    for _ in 0..data.u32_at(16)? {
        let header = data.bytes_at(position, KERNEL_HEADER_SIZE)?;
        // The name, the patch list and four heaps, of which the code is the first.
        let size: usize = (12..36)
            .step_by(4)
            .map(|field| header.size32_at(field))
            .sum::<Parsed<_>>()?;
        let body = data.bytes_at(position + KERNEL_HEADER_SIZE, size)?;
        position += KERNEL_HEADER_SIZE + size;
        let name = body.c_string_at(0)?;
        if name != PSEUDO_KERNEL.as_bytes() {
            let kernel = sink.kernel(
                name,
                body.bytes_at(header.size32_at(12)?, header.size32_at(36)?)?,
            )?;
            sink.contents.kernels.push(kernel);
        }
    }
    sink.contents.target = Some(Target::Intel(Isa::from_notes(data.u32_at(8)?, 0, 0)));
    Ok(())
}
