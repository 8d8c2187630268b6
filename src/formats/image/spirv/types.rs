//! The sizes of a module's types.
//!
//! Kernels follow OpenCL's layout rules. For shaders the tightest layout is taken, since a driver
//! chooses its own and a size that is too large would raise a false alarm.

use foldhash::{HashMap, HashSet};
use spirv::{AddressingModel, Op, StorageClass};

use super::module::Id;
use crate::model::{Argument, ArgumentKind};

#[derive(Default)]
pub struct Types {
    layouts: HashMap<Id, Layout>,
    pointers: HashMap<Id, Pointer>,
    /// The low word of each constant, for the lengths of arrays.
    constants: HashMap<Id, u32>,
    /// The structures that have no padding.
    packed: HashSet<Id>,
    /// For each structure with an explicit layout: its last member, and the offset of that.
    last_members: HashMap<Id, Member>,
    array_strides: HashMap<Id, u32>,
    pointer_size: u64,
    is_for_shaders: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    offset: u32,
    index: u32,
}

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

struct Pointer {
    storage_class: u32,
    /// `None` if the pointer is untyped.
    pointee: Option<Id>,
}

impl Layout {
    /// The layout of a type that is aligned to its own size.
    fn aligned(size: u64) -> Self {
        Self {
            size,
            alignment: size.max(1),
        }
    }
}

impl Types {
    pub fn set_addressing(&mut self, model: u32) {
        let is_32_bit = model == AddressingModel::Physical32 as u32;
        self.pointer_size = if is_32_bit { 4 } else { 8 };
        self.is_for_shaders = !is_32_bit && model != AddressingModel::Physical64 as u32;
    }

    pub fn is_empty(&self) -> bool {
        self.layouts.is_empty()
    }

    /// Takes in any instruction, and keeps what it says about types.
    pub fn add(&mut self, opcode: Op, operands: &[u32]) {
        match (opcode, operands) {
            (Op::Constant, &[_type, id, value, ..]) => {
                self.constants.insert(id, value);
            }
            (Op::TypePointer | Op::TypeUntypedPointerKHR, &[id, storage_class, ref rest @ ..]) => {
                let pointer = Pointer {
                    storage_class,
                    pointee: rest.first().copied(),
                };
                self.pointers.insert(id, pointer);
            }
            _ => {}
        }

        if let Some((&id, rest)) = operands.split_first()
            && let Some(layout) = self.layout(opcode, id, rest)
        {
            self.layouts.insert(id, layout);
        }
    }

    pub fn mark_packed(&mut self, structure: Id) {
        self.packed.insert(structure);
    }

    pub fn set_offset(&mut self, structure: Id, index: u32, offset: u32) {
        let member = Member { offset, index };
        let last = self.last_members.entry(structure).or_insert(member);
        *last = member.max(*last);
    }

    pub fn set_stride(&mut self, array: Id, stride: u32) {
        self.array_strides.insert(array, stride);
    }

    /// `None` if the instruction declares no type with a size.
    fn layout(&self, opcode: Op, id: Id, operands: &[u32]) -> Option<Layout> {
        let size = match (opcode, operands) {
            (Op::TypeBool, _) if self.is_for_shaders => 4,
            (Op::TypeBool, _) => 1,
            (Op::TypeVector | Op::TypeMatrix, &[element, count]) if self.is_for_shaders => {
                return self.repeated(element, count, None);
            }
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => bits.div_ceil(8).into(),
            (Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer, _) => {
                self.pointer_size
            }
            (Op::TypeVector, &[element, lanes]) => {
                let padded_lanes = u64::from(lanes).next_power_of_two();
                self.size(element)?.checked_mul(padded_lanes)?
            }
            (Op::TypeArray, &[element, length]) => {
                let stride = self.array_strides.get(&id).copied();
                return self.repeated(element, self.constant(length)?, stride);
            }
            (Op::TypeStruct, members) if self.last_members.contains_key(&id) => {
                let last = self.last_members[&id];
                let layout = self.layouts.get(members.get(last.index as usize)?)?;
                return Some(Layout {
                    size: layout.size.checked_add(last.offset.into())?,
                    ..*layout
                });
            }
            (Op::TypeStruct, members) => {
                return self.struct_layout(members, self.packed.contains(&id));
            }
            _ => return None,
        };
        Some(Layout::aligned(size))
    }

    /// The layout of `count` elements in a row, which start `stride` bytes apart if that is given.
    fn repeated(&self, element: Id, count: u32, stride: Option<u32>) -> Option<Layout> {
        let element = self.layouts.get(&element)?;
        let stride = stride.map_or(element.size, u64::from);
        let size = match count.checked_sub(1) {
            Some(others) => stride
                .checked_mul(others.into())?
                .checked_add(element.size)?,
            None => 0,
        };
        Some(Layout { size, ..*element })
    }

    fn struct_layout(&self, members: &[Id], is_packed: bool) -> Option<Layout> {
        let mut whole = Layout::aligned(0);
        for member in members {
            let member = self.layouts.get(member)?;
            let alignment = if is_packed { 1 } else { member.alignment };
            let offset = whole.size.checked_next_multiple_of(alignment)?;
            whole.size = offset.checked_add(member.size)?;
            whole.alignment = whole.alignment.max(alignment);
        }

        whole.size = whole.size.checked_next_multiple_of(whole.alignment)?;
        Some(whole)
    }

    pub fn size(&self, type_id: Id) -> Option<u64> {
        Some(self.layouts.get(&type_id)?.size)
    }

    /// `None` if `id` is no constant, or one that the program can specialize.
    pub fn constant(&self, id: Id) -> Option<u32> {
        self.constants.get(&id).copied()
    }

    /// The type that a pointer of this type points at.
    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.pointers.get(&pointer_type)?.pointee
    }

    pub fn storage_class(&self, pointer_type: Id) -> Option<StorageClass> {
        StorageClass::from_u32(self.pointers.get(&pointer_type)?.storage_class)
    }

    pub fn argument(&self, type_id: Id) -> Argument {
        let (size, kind) = match (self.pointers.get(&type_id), self.size(type_id)) {
            // A structure that is passed by value appears as a pointer to private memory.
            (Some(pointer), _) if pointer.storage_class == StorageClass::Function as u32 => {
                let size = pointer.pointee.and_then(|pointee| self.size(pointee));
                (size.unwrap_or(0), ArgumentKind::Value)
            }
            (Some(_), _) => (self.pointer_size, ArgumentKind::Pointer),
            (None, Some(size)) => (size, ArgumentKind::Value),
            (None, None) => (self.pointer_size, ArgumentKind::Handle),
        };
        Argument {
            size: size.try_into().unwrap_or(u32::MAX),
            kind,
            offset: None,
        }
    }
}
