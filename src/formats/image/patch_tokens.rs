//! The native code of Intel's older binaries. Only names and sizes are read.
//!
//! The layouts are those of `patch_list.h` in Intel's graphics compiler.

use scroll::{Pread, SizeWith};

use super::{Format, Sink};
use crate::base::bytes::{Cursor, Fields, Parsed};
use crate::base::facts::Feature;
use crate::base::target::Target;
use crate::base::target::intel::{Isa, PSEUDO_KERNEL};

pub const FORMAT: Format = Format {
    name: "patch-token binary",
    extension: "gen",
    sniff,
    read,
};

const MAGIC: &[u8] = b"CTNI";

/// `SProgramBinaryHeader`, after its magic number.
#[derive(Pread, SizeWith)]
struct ProgramHeader {
    _version: u32,
    device: u32,
    _gpu_pointer_size_in_bytes: u32,
    number_of_kernels: u32,
    _stepping_id: u32,
    patch_list_size: u32,
}

/// `SKernelBinaryHeaderCommon`. The name, the four heaps and the patch list follow it.
#[derive(Pread, SizeWith)]
struct KernelHeader {
    _check_sum: u32,
    _shader_hash_code: u64,
    kernel_name_size: u32,
    patch_list_size: u32,
    kernel_heap_size: u32,
    general_state_heap_size: u32,
    dynamic_state_heap_size: u32,
    surface_state_heap_size: u32,
    kernel_unpadded_size: u32,
}

/// Unlike a text that starts with the same letters, a binary goes on with a small number.
fn sniff(head: &[u8]) -> bool {
    matches!(head.strip_prefix(MAGIC), Some([_, _, _, 0, ..]))
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let mut cursor = Cursor::at(data, MAGIC.len());
    let header: ProgramHeader = cursor.read("the program's header")?;
    cursor.skip(header.patch_list_size, "the program's patch list")?;
    for _ in 0..header.number_of_kernels {
        read_kernel(&mut cursor, sink)?;
    }

    sink.contents.features.push(Feature::PatchTokens);
    sink.contents.target = Some(Target::Intel(Isa::from_notes(header.device, 0, 0)));
    Ok(())
}

fn read_kernel(cursor: &mut Cursor, sink: &mut Sink) -> Parsed<()> {
    const NAME: &str = "a kernel's name";
    const CODE: &str = "a kernel's code";

    let header: KernelHeader = cursor.read("a kernel's header")?;
    let padded_name = cursor.take(header.kernel_name_size, NAME)?;
    let padded_code = cursor.take(header.kernel_heap_size, CODE)?;
    for size in [
        header.general_state_heap_size,
        header.dynamic_state_heap_size,
        header.surface_state_heap_size,
        header.patch_list_size,
    ] {
        cursor.skip(size, "a kernel's state and patch list")?;
    }

    let name = padded_name.c_string_at(0, NAME)?;
    if name != PSEUDO_KERNEL.as_bytes() {
        let code = padded_code.bytes_at(0, header.kernel_unpadded_size, CODE)?;
        let mut kernel = sink.new_kernel(name, code)?;
        kernel.fingerprint = sink.plain_fingerprint(code);
        sink.add_kernel(kernel);
    }
    Ok(())
}
