//! NVIDIA fatbins.

use super::{Child, Children, Container, Role, Sequence};
use crate::bytes::codec::Codec;
use crate::bytes::{Fault, Fields, Parsed, malformed};
use crate::facts::Feature;
use crate::target::Target;
use crate::target::nvidia::{Form, Isa, Scope};

pub const CONTAINER: Container = Container {
    name: "fatbin",
    sniff,
    children: |data, children| {
        Sequence {
            noun: "fatbin",
            sniff,
            length,
            entries,
        }
        .children(data, children)
    },
};

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const OTHER_COMPRESSION: u64 = 0x5000;
const EXACT_SUFFIX: u64 = 0x10_0000;
const FAMILY_SUFFIX: u64 = 0x20_0000;

fn sniff(head: &[u8]) -> bool {
    head.starts_with(&0xBA55_ED50u32.to_le_bytes())
}

fn length(data: &[u8]) -> Parsed<usize> {
    Ok(data.size64_at(8)?.saturating_add(data.u16_at(6)?.into()))
}

fn entries(data: &[u8], children: &mut Children) -> Parsed<()> {
    let end = length(data)?;
    let mut position = usize::from(data.u16_at(6)?);
    while position < end {
        let header = data.bytes_at(position, data.size32_at(position + 4)?)?;
        if header.len() < 48 {
            return malformed(format!(
                "a fatbin entry has a header of {} bytes",
                header.len()
            ));
        }
        let payload = data.range_at(position + header.len(), header.size64_at(8)?)?;
        position = payload.end;
        children.add(entry(header, payload)?)?;
    }
    Ok(())
}

fn entry(header: &[u8], mut payload: std::ops::Range<usize>) -> Parsed<Child> {
    let (kind, flags) = (header.u16_at(0)?, header.u64_at(40)?);
    let scope = match flags {
        _ if flags & EXACT_SUFFIX != 0 => Scope::Exact,
        _ if flags & FAMILY_SUFFIX != 0 => Scope::Family,
        _ => Scope::Portable,
    };
    let form = match kind {
        1 => Form::Ptx,
        2 => Form::Cubin,
        8 => Form::Lto,
        _ => {
            let fault = Fault::unsupported(format!("a fatbin entry of kind {kind}"));
            return Ok(Child {
                fault: Some(fault),
                ..Child::new(Role::Payload, "", payload)
            });
        }
    };
    let target = Target::Nvidia(Isa {
        form,
        sm: Some(header.u16_at(28)?).filter(|&sm| sm != 0),
        scope,
    });
    if form == Form::Lto {
        return Ok(Child {
            role: Role::Opaque,
            ..Child::entry(target, Ok(payload))
        });
    }
    if flags & (LZ4 | ZSTD) == 0 {
        let fault = (flags & OTHER_COMPRESSION != 0)
            .then(|| Fault::unsupported("a fatbin entry with unknown compression"));
        return Ok(Child {
            fault,
            ..Child::entry(target, Ok(payload))
        });
    }
    payload.end = payload.end.min(payload.start + header.size32_at(16)?);
    let (codec, feature) = match flags & ZSTD {
        0 => (Codec::Lz4Block, None),
        _ => (Codec::Zstd, Some(Feature::ZstdFatbin)),
    };
    Ok(Child {
        feature,
        ..Child::entry(target, Ok(payload)).packed(codec, Some(header.size64_at(56)?))
    })
}
