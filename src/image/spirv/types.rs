//! The sizes of a module's types, under OpenCL's layout rules.

use foldhash::HashMap;
use spirv::{AddressingModel, Op, StorageClass};

use crate::model::{Argument, ArgumentKind};

#[derive(Default)]
pub struct Types {
    layouts: HashMap<u32, Layout>,
    /// A pointer type's storage class and pointee.
    pointers: HashMap<u32, (u32, u32)>,
    constants: HashMap<u32, u32>,
    pointer_size: u64,
}

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

impl Layout {
    fn scalar(size: u64) -> Self {
        Self {
            size,
            alignment: size.max(1),
        }
    }
}

impl Types {
    pub fn set_addressing(&mut self, model: u32) {
        self.pointer_size = if model == AddressingModel::Physical32 as u32 {
            4
        } else {
            8
        };
    }

    pub fn is_empty(&self) -> bool {
        self.layouts.is_empty()
    }

    pub fn add(&mut self, opcode: Op, operands: &[u32]) {
        match (opcode, operands) {
            (Op::Constant, &[_, id, value, ..]) => _ = self.constants.insert(id, value),
            (Op::TypePointer, &[id, storage_class, pointee]) => {
                _ = self.pointers.insert(id, (storage_class, pointee))
            }
            _ => {}
        }
        if let Some((&id, rest)) = operands.split_first()
            && let Some(layout) = self.layout(opcode, rest)
        {
            self.layouts.insert(id, layout);
        }
    }

    fn layout(&self, opcode: Op, operands: &[u32]) -> Option<Layout> {
        Some(match (opcode, operands) {
            (Op::TypeBool, _) => Layout::scalar(1),
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => Layout::scalar(bits.div_ceil(8).into()),
            (Op::TypePointer | Op::TypeForwardPointer, _) => Layout::scalar(self.pointer_size),
            (Op::TypeVector, &[element, lanes]) => Layout::scalar(
                self.layouts
                    .get(&element)?
                    .size
                    .checked_mul(u64::from(lanes).next_power_of_two())?,
            ),
            (Op::TypeArray, &[element, length]) => {
                let element = self.layouts.get(&element)?;
                Layout {
                    size: element
                        .size
                        .checked_mul((*self.constants.get(&length)?).into())?,
                    ..*element
                }
            }
            (Op::TypeStruct, members) => {
                let mut whole = Layout::scalar(0);
                for member in members {
                    let member = self.layouts.get(member)?;
                    whole.size = whole
                        .size
                        .checked_next_multiple_of(member.alignment)?
                        .checked_add(member.size)?;
                    whole.alignment = whole.alignment.max(member.alignment);
                }
                Layout {
                    size: whole.size.checked_next_multiple_of(whole.alignment)?,
                    ..whole
                }
            }
            _ => return None,
        })
    }

    pub fn pointee_size(&self, pointer_type: u32) -> Option<u64> {
        Some(self.layouts.get(&self.pointers.get(&pointer_type)?.1)?.size)
    }

    pub fn argument(&self, type_id: u32) -> Argument {
        let (size, kind) = match (self.pointers.get(&type_id), self.layouts.get(&type_id)) {
            // A structure that is passed by value appears as a pointer to private memory.
            (Some(&(class, _)), _) if class == StorageClass::Function as u32 => {
                (self.pointee_size(type_id).unwrap_or(0), ArgumentKind::Value)
            }
            (Some(_), _) => (self.pointer_size, ArgumentKind::Pointer),
            (None, Some(layout)) => (layout.size, ArgumentKind::Value),
            (None, None) => (self.pointer_size, ArgumentKind::Handle),
        };
        Argument {
            size: size as u32,
            kind,
        }
    }
}
