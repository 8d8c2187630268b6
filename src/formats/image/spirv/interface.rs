//! What shaders expect of a program: bindings, push constants and specialization constants.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use spirv::{Decoration, Dim, Op, StorageClass};

use super::module::{Id, Module};
use super::words::Words;
use crate::base::bytes::Parsed;
use crate::model::{Binding, DescriptorKind, ShaderInterface};

/// The `Sampled` operand of an image type that is read and written without a sampler.
const STORAGE_IMAGE: u32 = 2;

/// What a variable of some type is bound to.
#[derive(Clone, Copy)]
struct Descriptor {
    kind: DescriptorKind,
    count: Option<u32>,
}

/// The state of a walk over the declarations of a module.
struct Reflection<'a> {
    module: &'a Module,
    /// The descriptor set of each variable.
    sets: HashMap<Id, u32>,
    /// The number of each variable's binding in its set.
    numbers: HashMap<Id, u32>,
    /// Before SPIR-V 1.3, a decoration on its structure made a uniform variable a storage buffer.
    buffer_blocks: HashSet<Id>,
    descriptors: HashMap<Id, Descriptor>,
    /// By set and number, since variables may share a binding.
    bindings: BTreeMap<(u32, u32), Binding>,
    interface: ShaderInterface,
}

/// `module` was parsed from `data`.
pub fn read(data: &[u8], module: &Module) -> Parsed<ShaderInterface> {
    let mut reflection = Reflection {
        module,
        sets: HashMap::default(),
        numbers: HashMap::default(),
        buffer_blocks: HashSet::default(),
        descriptors: HashMap::default(),
        bindings: BTreeMap::new(),
        interface: ShaderInterface::default(),
    };

    let mut words = Words::of(data)?;
    while let Some(instruction) = words.next_instruction()? {
        match instruction.opcode {
            Some(Op::Function) => break,
            Some(opcode) => reflection.add(opcode, instruction.operands),
            None => {}
        }
    }

    let mut interface = reflection.interface;
    interface.bindings = reflection.bindings.into_values().collect();
    interface.specialization_constants.sort_unstable();
    interface.specialization_constants.dedup();
    Ok(interface)
}

impl Reflection<'_> {
    fn add(&mut self, opcode: Op, operands: &[u32]) {
        match (opcode, operands) {
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => self.decorate(id, decoration, rest),
            (Op::Variable, &[pointer_type, id, storage_class, ..]) => {
                self.add_variable(id, storage_class, self.module.types.pointee(pointer_type));
            }
            (Op::UntypedVariableKHR, &[_pointer_type, id, storage_class, ref rest @ ..]) => {
                self.add_variable(id, storage_class, rest.first().copied());
            }
            (_, &[id, ref rest @ ..]) => {
                if let Some(descriptor) = self.descriptor(opcode, id, rest) {
                    self.descriptors.insert(id, descriptor);
                }
            }
            _ => {}
        }
    }

    fn decorate(&mut self, id: Id, decoration: u32, operands: &[u32]) {
        match (Decoration::from_u32(decoration), operands) {
            (Some(Decoration::DescriptorSet), &[set]) => {
                self.sets.insert(id, set);
            }
            (Some(Decoration::Binding), &[number]) => {
                self.numbers.insert(id, number);
            }
            (Some(Decoration::BufferBlock), _) => {
                self.buffer_blocks.insert(id);
            }
            (Some(Decoration::SpecId), &[number]) => {
                self.interface.specialization_constants.push(number);
            }
            _ => {}
        }
    }

    /// `None` if the instruction declares no type that can be bound.
    fn descriptor(&self, opcode: Op, id: Id, operands: &[u32]) -> Option<Descriptor> {
        let kind = match (opcode, operands) {
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) => {
                let types = &self.module.types;
                let count = length.first().and_then(|&id| types.constant(id));
                let kind = self.descriptors.get(&element)?.kind;
                return Some(Descriptor { kind, count });
            }
            (Op::TypeStruct, _) if self.buffer_blocks.contains(&id) => {
                DescriptorKind::StorageBuffer
            }
            (Op::TypeStruct, _) => DescriptorKind::UniformBuffer,
            (Op::TypeSampler, _) => DescriptorKind::Sampler,
            (Op::TypeSampledImage, &[image]) => match self.descriptors.get(&image)?.kind {
                DescriptorKind::UniformTexelBuffer => DescriptorKind::UniformTexelBuffer,
                _ => DescriptorKind::CombinedImageSampler,
            },
            (Op::TypeImage, &[_type, dim, _depth, _arrayed, _multisampled, sampled, ..]) => {
                image_kind(Dim::from_u32(dim), sampled == STORAGE_IMAGE)
            }
            (Op::TypeAccelerationStructureKHR, _) => DescriptorKind::AccelerationStructure,
            _ => return None,
        };
        Some(Descriptor {
            kind,
            count: Some(1),
        })
    }

    fn add_variable(&mut self, id: Id, storage_class: u32, data_type: Option<Id>) {
        if storage_class == StorageClass::PushConstant as u32 {
            let size = data_type.and_then(|data_type| self.module.types.size(data_type));
            self.interface.has_push_constants = true;
            self.interface.push_constant_bytes = self.interface.push_constant_bytes.max(size);
        }

        let descriptor = data_type.and_then(|data_type| self.descriptors.get(&data_type));
        let (Some(&number), Some(descriptor)) = (self.numbers.get(&id), descriptor) else {
            return;
        };
        let mut binding = Binding {
            set: self.sets.get(&id).copied().unwrap_or(0),
            number,
            kind: descriptor.kind,
            count: descriptor.count,
        };
        if storage_class == StorageClass::StorageBuffer as u32 {
            binding.kind = DescriptorKind::StorageBuffer;
        }

        let key = (binding.set, number);
        let first = self.bindings.entry(key).or_insert(binding);
        first.count = first.count.max(binding.count);
    }
}

fn image_kind(dim: Option<Dim>, is_storage: bool) -> DescriptorKind {
    match (dim, is_storage) {
        (Some(Dim::DimSubpassData), _) => DescriptorKind::InputAttachment,
        (Some(Dim::DimBuffer), true) => DescriptorKind::StorageTexelBuffer,
        (Some(Dim::DimBuffer), false) => DescriptorKind::UniformTexelBuffer,
        (_, true) => DescriptorKind::StorageImage,
        (_, false) => DescriptorKind::SampledImage,
    }
}
