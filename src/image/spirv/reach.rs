//! What an entry point reaches: the functions that it calls, and the variables that they use.

use foldhash::HashSet;
use spirv::{Capability, Op};

use super::module::{Id, Module, Variable};
use crate::bytes::{Allowance, Parsed};

/// The functions and the values outside them that some code refers to, directly or not.
pub struct Reach<'a> {
    module: &'a Module,
    ids: HashSet<Id>,
}

impl<'a> Reach<'a> {
    /// What these functions reach.
    pub fn of(
        module: &'a Module,
        functions: impl IntoIterator<Item = Id>,
        allowance: &mut Allowance,
    ) -> Parsed<Self> {
        let mut ids = HashSet::default();
        let mut waiting = Vec::from_iter(functions);
        while let Some(id) = waiting.pop() {
            if ids.insert(id)
                && let Some(referred) = module.references.get(&id)
            {
                allowance.spend(referred.len())?;
                waiting.extend(referred);
            }
        }
        Ok(Self { module, ids })
    }

    /// What a driver keeps of the module. With function pointers, or in a library, any function
    /// may run.
    pub fn of_module(module: &'a Module, allowance: &mut Allowance) -> Parsed<Self> {
        let entry_points = module.entry_points.iter();
        let mut roots: Vec<Id> = entry_points.map(|entry| entry.function).collect();
        if roots.is_empty() || module.has_capability(Capability::FunctionPointersINTEL) {
            let functions = module.functions.keys().copied();
            roots.extend(functions.filter(|&id| !module.is_import(id)));
        }
        Self::of(module, roots, allowance)
    }

    pub fn contains(&self, id: Id) -> bool {
        self.ids.contains(&id)
    }

    /// The variables outside functions, in no particular order.
    pub fn variables(&self) -> impl Iterator<Item = &'a Variable> {
        self.ids
            .iter()
            .filter_map(|id| self.module.variables.get(id))
    }

    pub fn uses_fp64(&self) -> bool {
        let mut functions = self
            .ids
            .iter()
            .filter_map(|id| self.module.functions.get(id));
        functions.any(|function| function.uses_fp64)
    }
}

/// The operands of an instruction that can be a value or its type. Literal numbers are left out,
/// since one could equal an id by chance.
pub fn value_operands(opcode: Op, operands: &[u32]) -> impl Iterator<Item = Id> {
    const NONE: usize = usize::MAX;

    // The positions of the literals, counting the result and its type.
    let literals = match opcode {
        Op::Nop
        | Op::Line
        | Op::LoopMerge
        | Op::SelectionMerge
        | Op::LoopControlINTEL
        | Op::LifetimeStart
        | Op::LifetimeStop => 0..NONE,
        Op::Switch | Op::BranchConditional => 1..NONE,
        Op::Store | Op::CopyMemory | Op::CooperativeMatrixStoreKHR => 2..NONE,
        Op::Load
        | Op::CopyMemorySized
        | Op::CompositeExtract
        | Op::GenericCastToPtrExplicit
        | Op::ArrayLength
        | Op::ImageWrite
        | Op::CooperativeMatrixLoadKHR => 3..NONE,
        Op::CompositeInsert
        | Op::VectorShuffle
        | Op::ImageRead
        | Op::ImageFetch
        | Op::ImageSampleExplicitLod => 4..NONE,
        Op::CooperativeMatrixMulAddKHR => 5..NONE,
        Op::Variable | Op::SpecConstantOp => 2..3,
        // These also name the type that is pointed at, of which they make no value.
        Op::UntypedVariableKHR => 2..4,
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => 2..3,
        Op::ExtInst => 3..4,
        _ if has_group_operation(opcode) => 3..4,
        _ => NONE..NONE,
    };

    let numbered = operands.iter().copied().enumerate();
    numbered.filter_map(move |(position, word)| (!literals.contains(&position)).then_some(word))
}

/// Whether the instruction is a reduction or a scan, and says with a literal which of them.
fn has_group_operation(opcode: Op) -> bool {
    let is_among = |first: Op, last: Op| (first as u32..=last as u32).contains(&(opcode as u32));
    is_among(Op::GroupIAdd, Op::GroupSMax)
        || is_among(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor)
        || is_among(Op::GroupIMulKHR, Op::GroupLogicalXorKHR)
}
