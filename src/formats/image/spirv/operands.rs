//! Tells the operands of an instruction that are ids from those that are literal numbers.

use spirv::Op;

use super::module::Id;

/// The operands of an instruction that can be a value or its type. Literal numbers are left out,
/// since one could equal an id by chance.
pub fn value_operands(opcode: Op, operands: &[u32]) -> impl Iterator<Item = Id> {
    const END: usize = usize::MAX;

    // The positions of the literals, counting the result and its type.
    let literals = match opcode {
        Op::Nop
        | Op::Line
        | Op::LoopMerge
        | Op::SelectionMerge
        | Op::LoopControlINTEL
        | Op::LifetimeStart
        | Op::LifetimeStop => 0..END,
        Op::Switch | Op::BranchConditional => 1..END,
        Op::Store | Op::CopyMemory | Op::CooperativeMatrixStoreKHR => 2..END,
        Op::Load
        | Op::CopyMemorySized
        | Op::CompositeExtract
        | Op::GenericCastToPtrExplicit
        | Op::ArrayLength
        | Op::ImageWrite
        | Op::CooperativeMatrixLoadKHR => 3..END,
        Op::CompositeInsert
        | Op::VectorShuffle
        | Op::ImageRead
        | Op::ImageFetch
        | Op::ImageSampleExplicitLod => 4..END,
        Op::CooperativeMatrixMulAddKHR => 5..END,
        Op::Variable | Op::SpecConstantOp => 2..3,
        // These also name the type that is pointed at, of which they make no value.
        Op::UntypedVariableKHR => 2..4,
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => 2..3,
        Op::ExtInst => 3..4,
        _ if has_group_operation(opcode) => 3..4,
        _ => 0..0,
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
