//! The features that atomic operations on floats need, which depend on where the float is.

use std::collections::BTreeSet;

use foldhash::HashMap;
use spirv::{Op, StorageClass};

use super::module::{Id, Module};
use super::words::Words;
use crate::base::bytes::Parsed;

/// The names of Vulkan's features, such as `shaderBufferFloat32AtomicAdd`. `module` was parsed
/// from `data`.
pub fn features(data: &[u8], module: &Module) -> Parsed<BTreeSet<String>> {
    let mut features = BTreeSet::new();
    let mut extensions = module.extensions.iter();
    if !extensions.any(|name| name.starts_with("SPV_EXT_shader_atomic_float")) {
        return Ok(features);
    }

    let mut float_widths = HashMap::<Id, u32>::default();
    let mut pointer_types = HashMap::<Id, Id>::default();
    let mut words = Words::of(data)?;
    while let Some(instruction) = words.next_instruction()? {
        match (instruction.opcode, instruction.operands) {
            (Some(Op::TypeFloat), &[id, width, ..]) => {
                float_widths.insert(id, width);
            }
            (
                Some(Op::Variable | Op::AccessChain | Op::InBoundsAccessChain)
                | Some(Op::ImageTexelPointer | Op::FunctionParameter),
                &[pointer_type, id, ..],
            ) => {
                pointer_types.insert(id, pointer_type);
            }
            (Some(opcode), &[result_type, _id, pointer, ..]) => {
                if let Some(operation) = operation(opcode)
                    && let Some(width) = float_widths.get(&result_type)
                    && let Some(&pointer_type) = pointer_types.get(&pointer)
                    && let Some(place) = module.types.storage_class(pointer_type).and_then(place)
                {
                    features.insert(format!("shader{place}Float{width}Atomic{operation}"));
                }
            }
            _ => {}
        }
    }
    Ok(features)
}

fn operation(opcode: Op) -> Option<&'static str> {
    match opcode {
        Op::AtomicFAddEXT => Some("Add"),
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some("MinMax"),
        _ => None,
    }
}

fn place(storage_class: StorageClass) -> Option<&'static str> {
    match storage_class {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer => Some("Buffer"),
        StorageClass::Workgroup => Some("Shared"),
        StorageClass::Image => Some("Image"),
        _ => None,
    }
}
