//! One walk over a module's instructions, which skips every opcode that it has no use for.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use spirv::{Capability, Decoration, ExecutionMode, Op};

use super::types::Types;
use crate::bytes::{Parsed, malformed};

/// `HostAccessINTEL`, under its present and its earlier number.
const HOST_ACCESS: [u32; 2] = [6188, 6147];

#[derive(Default)]
pub struct Module<'a> {
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<EntryPoint>,
    pub functions: HashMap<u32, Function>,
    pub variables: Vec<Variable>,
    pub linkage: BTreeMap<u32, Linkage>,
    pub host_names: HashMap<u32, Vec<u8>>,
    pub workgroup_sizes: HashMap<u32, u32>,
    pub built_ins: HashSet<u32>,
    /// By caller.
    callees: HashMap<u32, HashSet<u32>>,
    pub types: Types,
    names: HashMap<u32, &'a [u32]>,
    /// Ids with linkage that an instruction may define without being a function or a plain variable.
    other_linked: HashSet<u32>,
    has_memory_model: bool,
    open_function: Option<(u32, Function)>,
}

pub struct EntryPoint {
    pub model: u32,
    pub function: u32,
    pub name: Vec<u8>,
}

pub struct Function {
    pub words: Range<usize>,
    /// Their types.
    pub parameters: Vec<u32>,
}

pub struct Variable {
    pub id: u32,
    pub pointer_type: u32,
    pub storage_class: u32,
}

pub struct Linkage {
    pub name: Vec<u8>,
    pub kind: u32,
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Parsed<Self> {
        let mut module = Self::default();
        let mut position = 0;
        while let Some(&first) = words.get(position) {
            let end = position + (first >> 16) as usize;
            let Some(operands) = words.get(position + 1..end) else {
                return malformed(format!(
                    "the instruction at word {} has no length or is cut short",
                    position + 5
                ));
            };
            module.add(
                Op::from_u32(first & 0xffff).unwrap_or(Op::Nop),
                operands,
                position..end,
            );
            position = end;
        }
        module.expect_whole()?;
        Ok(module)
    }

    pub fn name(&self, id: u32) -> Option<Vec<u8>> {
        self.names.get(&id).map(|words| string(words))
    }

    /// The called functions that a driver keeps. With function pointers, or in a library, any may run.
    pub fn live_callees(&self) -> HashSet<u32> {
        if self.entry_points.is_empty()
            || self
                .capabilities
                .contains(&(Capability::FunctionPointersINTEL as u32))
        {
            return self.callees.values().flatten().copied().collect();
        }
        let (mut live, mut waiting) = (
            HashSet::default(),
            Vec::from_iter(self.entry_points.iter().map(|entry| entry.function)),
        );
        while let Some(caller) = waiting.pop() {
            if live.insert(caller) {
                waiting.extend(self.callees.get(&caller).into_iter().flatten());
            }
        }
        live
    }

    fn add(&mut self, opcode: Op, operands: &'a [u32], words: Range<usize>) {
        match (opcode, operands) {
            (Op::Capability, &[capability]) => self.capabilities.push(capability),
            (Op::MemoryModel, &[addressing, _]) => {
                self.has_memory_model = true;
                self.types.set_addressing(addressing);
            }
            (Op::EntryPoint, &[model, function, ref name @ ..]) => {
                self.entry_points.push(EntryPoint {
                    model,
                    function,
                    name: string(name),
                })
            }
            (Op::ExecutionMode, &[function, mode, x, y, z])
                if mode == ExecutionMode::LocalSize as u32 =>
            {
                self.workgroup_sizes
                    .insert(function, x.saturating_mul(y).saturating_mul(z));
            }
            (Op::Name, &[id, ref name @ ..]) => _ = self.names.insert(id, name),
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => self.decorate(id, decoration, rest),
            (Op::Function, &[_, id, ..]) => {
                self.open_function = Some((
                    id,
                    Function {
                        words,
                        parameters: Vec::new(),
                    },
                ))
            }
            (Op::FunctionParameter, &[parameter_type, _]) => {
                if let Some((_, function)) = &mut self.open_function {
                    function.parameters.push(parameter_type);
                }
            }
            (Op::FunctionCall, &[_, _, callee, ..]) => {
                let caller = self.open_function.as_ref().map_or(0, |function| function.0);
                self.callees.entry(caller).or_default().insert(callee);
            }
            (Op::FunctionEnd, _) => {
                if let Some((id, function)) = self.open_function.take() {
                    self.functions.insert(
                        id,
                        Function {
                            words: function.words.start..words.end,
                            ..function
                        },
                    );
                }
            }
            _ if self.open_function.is_some() => {}
            (Op::Variable, &[pointer_type, id, storage_class, ..]) => {
                self.variables.push(Variable {
                    id,
                    pointer_type,
                    storage_class,
                })
            }
            _ => {
                self.other_linked.extend(
                    operands
                        .iter()
                        .take(2)
                        .filter(|id| self.linkage.contains_key(id)),
                );
                self.types.add(opcode, operands)
            }
        }
    }

    fn decorate(&mut self, id: u32, decoration: u32, operands: &[u32]) {
        match operands {
            [name @ .., kind] if decoration == Decoration::LinkageAttributes as u32 => {
                self.linkage.insert(
                    id,
                    Linkage {
                        name: string(name),
                        kind: *kind,
                    },
                );
            }
            [_access, name @ ..] if HOST_ACCESS.contains(&decoration) => {
                _ = self.host_names.insert(id, string(name))
            }
            _ if decoration == Decoration::BuiltIn as u32 => _ = self.built_ins.insert(id),
            _ => {}
        }
    }

    /// A module has no length field, so a cut shows only in what is mentioned and missing.
    fn expect_whole(&self) -> Parsed<()> {
        let is_library = self.capabilities.contains(&(Capability::Linkage as u32));
        let variables: HashSet<u32> = self.variables.iter().map(|variable| variable.id).collect();
        let linked = self
            .linkage
            .keys()
            .filter(|id| !variables.contains(id) && !self.other_linked.contains(id));
        let lacks_function = linked
            .chain(self.callees.values().flatten())
            .any(|id| !self.functions.contains_key(id));
        if !self.has_memory_model || self.entry_points.is_empty() && !is_library {
            return malformed("cut short: it has no memory model or no entry point");
        }
        if self.open_function.is_some()
            || lacks_function
            || self.types.is_empty() && !self.names.is_empty()
        {
            return malformed("cut short: a function is unfinished or missing");
        }
        Ok(())
    }
}

fn string(words: &[u32]) -> Vec<u8> {
    words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
        .collect()
}
