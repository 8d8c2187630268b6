//! One walk over a module's instructions, which skips every opcode that it has no use for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::slice;

use foldhash::{HashMap, HashSet};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, LinkageType, Op};

use super::operands::value_operands;
use super::types::Types;
use super::words::{Words, string, text};
use crate::base::bytes::{Parsed, malformed};

/// `HostAccessINTEL`, under its present and its earlier number.
const HOST_ACCESS: [u32; 2] = [6188, 6147];

/// The number by which a module refers to a function, a type or a value.
pub type Id = u32;

#[derive(Default)]
pub struct Module {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub instruction_sets: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    pub functions: HashMap<Id, Function>,
    /// The variables outside functions.
    pub variables: HashMap<Id, Variable>,
    pub types: Types,
    /// For each function, variable and constant: those of them that it refers to. A constant is
    /// here only if it leads to a function or a variable.
    pub references: HashMap<Id, Vec<Id>>,

    /// The names for debugging.
    names: HashMap<Id, Vec<u8>>,
    /// The names by which the host can look variables up.
    pub host_names: HashMap<Id, Vec<u8>>,
    pub linkage: BTreeMap<Id, Linkage>,
    pub built_ins: HashSet<Id>,
    /// The sizes that functions require.
    workgroup_sizes: HashMap<Id, WorkgroupSize>,
    /// The constant that overrides all of those in a shader.
    size_constant: Option<Id>,
    /// The parts of that constant, once they are known.
    overriding_size: Option<WorkgroupSize>,
    pub subgroup_sizes: HashMap<Id, u32>,

    /// The types, constants and parameters that hold a `double`.
    doubles: HashSet<Id>,
    /// Every function that some other calls.
    callees: HashSet<Id>,
    /// Ids with linkage that an instruction other than `OpFunction` may have defined.
    linked_values: HashSet<Id>,
    has_memory_model: bool,
    /// Entry points follow the memory model at once, so no cut can have taken them.
    goes_on_after_memory_model: bool,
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
    /// One of its own instructions makes or takes a value that holds a `double`.
    pub uses_fp64: bool,
    /// The functions that it calls and the values outside it that it uses, with repeats.
    references: Vec<Id>,
}

/// The three dimensions of a workgroup.
#[derive(Clone, Copy)]
pub enum WorkgroupSize {
    Literals([u32; 3]),
    Constants([Id; 3]),
}

pub struct Variable {
    pub id: Id,
    /// How many variables come before it.
    position: usize,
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
            module.goes_on_after_memory_model = module.has_memory_model;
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

    pub fn is_import(&self, id: Id) -> bool {
        let linkage = self.linkage.get(&id);
        linkage.is_some_and(|linkage| linkage.is_import)
    }

    pub fn variables_in_order(&self) -> Vec<&Variable> {
        let mut variables: Vec<&Variable> = self.variables.values().collect();
        variables.sort_by_key(|variable| variable.position);
        variables
    }

    /// The workgroup that `function` requires, if any. An extent is `None` if a specialization
    /// constant sets it.
    pub fn workgroup_extents(&self, function: Id) -> Option<[Option<u32>; 3]> {
        let own = self.workgroup_sizes.get(&function).copied();
        Some(match self.overriding_size.or(own)? {
            WorkgroupSize::Literals(sizes) => sizes.map(Some),
            WorkgroupSize::Constants(ids) => ids.map(|id| self.types.constant(id)),
        })
    }

    /// The work-items of that workgroup, if it is required and fixed.
    pub fn workgroup_size(&self, function: Id) -> Option<u32> {
        let [x, y, z] = self.workgroup_extents(function)?;
        Some(x?.saturating_mul(y?).saturating_mul(z?))
    }

    fn add_global(&mut self, opcode: Op, operands: &[u32], bytes: Range<usize>) {
        match (opcode, operands) {
            (Op::Capability, &[capability]) => self.capabilities.push(capability),
            (Op::Extension, name) => self.extensions.push(text(name)),
            (Op::ExtInstImport, &[_id, ref name @ ..]) => self.instruction_sets.push(text(name)),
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
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ref rest @ ..]) => {
                self.add_execution_mode(function, mode, rest);
            }
            (Op::Name, &[id, ref name @ ..]) => {
                self.names.insert(id, string(name));
            }
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => self.decorate(id, decoration, rest),
            (Op::MemberDecorate, &[id, member, decoration, offset])
                if decoration == Decoration::Offset as u32 =>
            {
                self.types.set_offset(id, member, offset);
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, &[_type, id, x, y, z])
                if self.size_constant == Some(id) =>
            {
                self.overriding_size = Some(WorkgroupSize::Constants([x, y, z]));
            }
            (Op::Function, &[_result_type, id, ..]) => {
                self.open_function = Some(Function {
                    id,
                    bytes,
                    parameter_types: Vec::new(),
                    uses_fp64: false,
                    references: Vec::new(),
                });
            }
            (Op::Variable, &[pointer_type, id, storage_class, ref initializer @ ..]) => {
                let data_type = self.types.pointee(pointer_type);
                self.add_variable(id, storage_class, data_type, initializer);
            }
            (Op::UntypedVariableKHR, &[_pointer_type, id, storage_class, ref rest @ ..]) => {
                let initializer = rest.get(1..).unwrap_or_default();
                self.add_variable(id, storage_class, rest.first().copied(), initializer);
            }
            _ => {
                self.note_linked_value(operands);
                self.types.add(opcode, operands);
                self.note_double(opcode, operands);
                self.note_references(opcode, operands);
            }
        }
    }

    fn add_execution_mode(&mut self, function: Id, mode: u32, operands: &[u32]) {
        match (ExecutionMode::from_u32(mode), operands) {
            (Some(ExecutionMode::LocalSize), &[x, y, z]) => {
                let size = WorkgroupSize::Literals([x, y, z]);
                self.workgroup_sizes.insert(function, size);
            }
            (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => {
                let size = WorkgroupSize::Constants([x, y, z]);
                self.workgroup_sizes.insert(function, size);
            }
            (Some(ExecutionMode::SubgroupSize), &[size]) => {
                self.subgroup_sizes.insert(function, size);
            }
            _ => {}
        }
    }

    fn add_variable(
        &mut self,
        id: Id,
        storage_class: u32,
        data_type: Option<Id>,
        initializer: &[Id],
    ) {
        self.linked_values.insert(id);
        self.references.insert(id, initializer.to_vec());

        let variable = Variable {
            id,
            position: self.variables.len(),
            size: data_type.and_then(|data_type| self.types.size(data_type)),
            storage_class,
        };
        self.variables.insert(id, variable);
    }

    /// An instruction has the id that it defines in one of its first two operands.
    fn note_linked_value(&mut self, operands: &[u32]) {
        for &id in operands.iter().take(2) {
            if self.linkage.contains_key(&id) {
                self.linked_values.insert(id);
            }
        }
    }

    /// Takes in any instruction outside a function, and keeps it if it declares a type or a
    /// constant that holds a `double`. A pointer to one holds none.
    fn note_double(&mut self, opcode: Op, operands: &[u32]) {
        let (id, parts) = match (opcode, operands) {
            (Op::TypeFloat, &[id, 64]) => {
                self.doubles.insert(id);
                return;
            }
            (Op::TypeVector | Op::TypeArray, [id, element, _]) => (*id, slice::from_ref(element)),
            (Op::TypeStruct, [id, members @ ..]) => (*id, members),
            (Op::Constant | Op::ConstantNull | Op::ConstantComposite, [own_type, id, ..]) => {
                (*id, slice::from_ref(own_type))
            }
            _ => return,
        };
        if parts.iter().any(|part| self.doubles.contains(part)) {
            self.doubles.insert(id);
        }
    }

    /// Takes in any instruction outside a function, and keeps it if it makes a constant from the
    /// address of a variable or a function.
    fn note_references(&mut self, opcode: Op, operands: &[u32]) {
        match (opcode, operands) {
            (Op::ConstantFunctionPointerINTEL, &[_type, id, function]) => {
                self.references.insert(id, vec![function]);
            }
            (
                Op::SpecConstantOp | Op::ConstantComposite | Op::SpecConstantComposite,
                &[_, id, ..],
            ) => {
                let values = value_operands(opcode, operands);
                let referred: Vec<Id> = values
                    .filter(|value| self.references.contains_key(value))
                    .collect();
                if !referred.is_empty() {
                    self.references.insert(id, referred);
                }
            }
            _ => {}
        }
    }

    /// `end` is where the instruction ends in the module.
    fn add_to_function(&mut self, opcode: Op, operands: &[u32], end: usize) {
        let Some(function) = &mut self.open_function else {
            return;
        };
        function.bytes.end = end;

        match (opcode, operands) {
            (Op::FunctionParameter, &[parameter_type, id]) => {
                function.parameter_types.push(parameter_type);
                // A parameter that no instruction takes does not count as a use.
                if self.doubles.contains(&parameter_type) {
                    self.doubles.insert(id);
                }
                return;
            }
            (Op::FunctionCall, &[_result_type, _id, callee, ..]) => {
                function.references.push(callee);
                self.callees.insert(callee);
            }
            (Op::FunctionEnd, _) => return self.finish_function(),
            _ => {}
        }

        for id in value_operands(opcode, operands) {
            function.uses_fp64 = function.uses_fp64 || self.doubles.contains(&id);
            if self.references.contains_key(&id) {
                function.references.push(id);
            }
        }
    }

    fn finish_function(&mut self) {
        let Some(mut function) = self.open_function.take() else {
            return;
        };

        let mut references = std::mem::take(&mut function.references);
        references.sort_unstable();
        references.dedup();
        self.references.insert(function.id, references);
        self.functions.insert(function.id, function);
    }

    fn decorate(&mut self, id: Id, decoration: u32, operands: &[u32]) {
        if decoration == Decoration::BuiltIn as u32 {
            self.built_ins.insert(id);
            if operands == [BuiltIn::WorkgroupSize as u32] {
                self.size_constant = Some(id);
            }
        } else if decoration == Decoration::ArrayStride as u32
            && let &[stride] = operands
        {
            self.types.set_stride(id, stride);
        } else if decoration == Decoration::CPacked as u32 {
            self.types.mark_packed(id);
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
        let has_purpose =
            self.goes_on_after_memory_model || self.has_capability(Capability::Linkage);
        if !self.has_memory_model || !has_purpose {
            return malformed("cut short: it has no memory model or no entry point");
        }

        let linked = self.linkage.keys().copied();
        let linked_functions = linked.filter(|id| !self.linked_values.contains(id));
        let mut mentioned = linked_functions.chain(self.callees.iter().copied());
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
