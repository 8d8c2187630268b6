//! One walk over a module's instructions, which skips every opcode that it has no use for.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use spirv::{Capability, Decoration, ExecutionMode, LinkageType, Op};

use super::types::Types;
use super::words::{Words, string};
use crate::bytes::{Parsed, malformed};

/// `HostAccessINTEL`, under its present and its earlier number.
const HOST_ACCESS: [u32; 2] = [6188, 6147];

/// The number by which a module refers to a function, a type or a value.
pub type Id = u32;

#[derive(Default)]
pub struct Module {
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<EntryPoint>,
    pub functions: HashMap<Id, Function>,
    pub variables: Vec<Variable>,
    pub types: Types,

    /// The names for debugging.
    names: HashMap<Id, Vec<u8>>,
    /// The names by which the host can look variables up.
    pub host_names: HashMap<Id, Vec<u8>>,
    pub linkage: BTreeMap<Id, Linkage>,
    pub built_ins: HashSet<Id>,
    pub workgroup_sizes: HashMap<Id, u32>,

    /// Ids with linkage that other instructions than `OpFunction` may have defined.
    linked_values: HashSet<Id>,
    has_memory_model: bool,
    /// The function whose end has not come yet.
    open_function: Option<Function>,
}

pub struct EntryPoint {
    pub model: u32,
    pub function: Id,
    pub name: Vec<u8>,
}

pub struct Function {
    id: Id,
    /// Where it is in the module.
    pub bytes: Range<usize>,
    pub parameter_types: Vec<Id>,
    callees: HashSet<Id>,
}

pub struct Variable {
    pub id: Id,
    pub size: Option<u64>,
    pub storage_class: u32,
}

pub struct Linkage {
    pub name: Vec<u8>,
    pub is_import: bool,
}

impl Module {
    pub fn parse(words: &mut Words) -> Parsed<Self> {
        let mut module = Self::default();
        while let Some(instruction) = words.next_instruction()? {
            // An unknown instruction may still define an id.
            let opcode = instruction.opcode.unwrap_or(Op::Nop);
            if module.open_function.is_some() {
                module.add_to_function(opcode, instruction.operands, instruction.bytes.end);
            } else {
                module.add_global(opcode, instruction.operands, instruction.bytes);
            }
        }

        module.expect_whole()?;
        Ok(module)
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// The name that linkage or debugging gives `id`, which is empty if it has none.
    pub fn own_name(&self, id: Id) -> &[u8] {
        match self.linkage.get(&id) {
            Some(linkage) => &linkage.name,
            None => self.names.get(&id).map_or(&[], Vec::as_slice),
        }
    }

    /// The functions that a driver keeps. With function pointers, or in a library, any may run.
    pub fn live_functions(&self) -> HashSet<Id> {
        if self.entry_points.is_empty() || self.has_capability(Capability::FunctionPointersINTEL) {
            return self.all_callees().collect();
        }

        let mut live = HashSet::default();
        let entry_points = self.entry_points.iter();
        let mut waiting: Vec<Id> = entry_points.map(|entry| entry.function).collect();
        while let Some(id) = waiting.pop() {
            if live.insert(id)
                && let Some(function) = self.functions.get(&id)
            {
                waiting.extend(&function.callees);
            }
        }
        live
    }

    fn all_callees(&self) -> impl Iterator<Item = Id> {
        let functions = self.functions.values();
        functions.flat_map(|function| &function.callees).copied()
    }

    fn add_global(&mut self, opcode: Op, operands: &[u32], bytes: Range<usize>) {
        match (opcode, operands) {
            (Op::Capability, &[capability]) => self.capabilities.push(capability),
            (Op::MemoryModel, &[addressing, _memory]) => {
                self.has_memory_model = true;
                self.types.set_addressing(addressing);
            }
            (Op::EntryPoint, &[model, function, ref name @ ..]) => {
                self.entry_points.push(EntryPoint {
                    model,
                    function,
                    name: string(name),
                });
            }
            (Op::ExecutionMode, &[function, mode, x, y, z])
                if mode == ExecutionMode::LocalSize as u32 =>
            {
                let size = x.saturating_mul(y).saturating_mul(z);
                self.workgroup_sizes.insert(function, size);
            }
            (Op::Name, &[id, ref name @ ..]) => {
                self.names.insert(id, string(name));
            }
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => self.decorate(id, decoration, rest),
            (Op::Function, &[_result_type, id, ..]) => {
                self.open_function = Some(Function {
                    id,
                    bytes,
                    parameter_types: Vec::new(),
                    callees: HashSet::default(),
                });
            }
            (Op::Variable, &[pointer_type, id, storage_class, ..]) => {
                self.add_variable(id, storage_class, self.types.pointee_size(pointer_type));
            }
            _ => {
                // An instruction has the id that it defines in one of its first two operands.
                let ids = operands.iter().take(2);
                self.linked_values
                    .extend(ids.filter(|id| self.linkage.contains_key(id)));
                self.types.add(opcode, operands);
            }
        }
    }

    fn add_variable(&mut self, id: Id, storage_class: u32, size: Option<u64>) {
        self.linked_values.insert(id);
        self.variables.push(Variable {
            id,
            size,
            storage_class,
        });
    }

    /// `end` is where the instruction ends in the module.
    fn add_to_function(&mut self, opcode: Op, operands: &[u32], end: usize) {
        let Some(function) = &mut self.open_function else {
            return;
        };
        function.bytes.end = end;

        match (opcode, operands) {
            (Op::FunctionParameter, &[parameter_type, _id]) => {
                function.parameter_types.push(parameter_type);
            }
            (Op::FunctionCall, &[_result_type, _id, callee, ..]) => {
                function.callees.insert(callee);
            }
            (Op::FunctionEnd, _) => {
                let finished = self.open_function.take();
                self.functions
                    .extend(finished.map(|function| (function.id, function)));
            }
            _ => {}
        }
    }

    fn decorate(&mut self, id: Id, decoration: u32, operands: &[u32]) {
        if decoration == Decoration::BuiltIn as u32 {
            self.built_ins.insert(id);
        } else if decoration == Decoration::LinkageAttributes as u32
            && let [name @ .., kind] = operands
        {
            let linkage = Linkage {
                name: string(name),
                is_import: *kind == LinkageType::Import as u32,
            };
            self.linkage.insert(id, linkage);
        } else if HOST_ACCESS.contains(&decoration)
            && let [_access, name @ ..] = operands
        {
            self.host_names.insert(id, string(name));
        }
    }

    /// A module has no length field, so a cut shows only in what is mentioned and missing.
    fn expect_whole(&self) -> Parsed<()> {
        let has_purpose = !self.entry_points.is_empty() || self.has_capability(Capability::Linkage);
        if !self.has_memory_model || !has_purpose {
            return malformed("cut short: it has no memory model or no entry point");
        }

        let linked = self.linkage.keys().copied();
        let linked_functions = linked.filter(|id| !self.linked_values.contains(id));
        let mut mentioned = linked_functions.chain(self.all_callees());
        let lacks_function = mentioned.any(|id| !self.functions.contains_key(&id));
        // Names come first, and whatever can have a name is a function or has a type.
        let lacks_types =
            !self.names.is_empty() && self.types.is_empty() && self.functions.is_empty();
        if self.open_function.is_some() || lacks_function || lacks_types {
            return malformed("cut short: a function is unfinished or missing");
        }
        Ok(())
    }
}
