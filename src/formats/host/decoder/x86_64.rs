//! The instructions of x86-64.

use iced_x86::{
    DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind,
    Register,
};

use super::{Address, Flow, Operand, Operation, Test};

const MAX_INSTRUCTION_SIZE: usize = 15;
/// How much code one of iced's decoders is given.
const WINDOW: usize = 4096;
const RSP: super::Register = 4;
/// The two encodings of `sub rsp, rax`.
const MAKE_ROOM: [[u8; 3]; 2] = [[0x48, 0x29, 0xc4], [0x48, 0x2b, 0xe0]];

pub struct Decoder<'a> {
    /// It is kept from one instruction to the next, since making one takes longer than decoding.
    iced: iced_x86::Decoder<'a>,
    info: InstructionInfoFactory,
}

impl<'a> Decoder<'a> {
    pub fn new() -> Self {
        Self {
            iced: iced_x86::Decoder::new(u64::BITS, &[], DecoderOptions::NONE),
            info: InstructionInfoFactory::new(),
        }
    }

    /// Decodes the start of `code`, which is at `address`. Also returns the instruction's size.
    pub fn decode(
        &mut self,
        code: &'a [u8],
        address: u64,
        operations: &mut Vec<Operation>,
    ) -> (Flow, usize) {
        let bytes_left = self.iced.max_position() - self.iced.position();
        if self.iced.ip() != address || bytes_left < MAX_INSTRUCTION_SIZE {
            let window = &code[..code.len().min(WINDOW)];
            self.iced =
                iced_x86::Decoder::with_ip(u64::BITS, window, address, DecoderOptions::NONE);
        }
        let instruction = self.iced.decode();
        let rest = code.get(instruction.len()..).unwrap_or_default();

        let flow = match instruction.flow_control() {
            FlowControl::Next => {
                self.translate(&instruction, operations);
                Flow::Next
            }
            // Windows's `__chkstk` touches the pages of a large frame, and changes no argument.
            FlowControl::Call if MAKE_ROOM.iter().any(|bytes| rest.starts_with(bytes)) => {
                Flow::Next
            }
            FlowControl::Call | FlowControl::IndirectCall if instruction.op_count() > 0 => {
                Flow::Call(operand(&instruction, 0))
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                Flow::Jump(operand(&instruction, 0))
            }
            FlowControl::ConditionalBranch => branch(&instruction),
            FlowControl::Return => Flow::Return,
            _ => Flow::Stop,
        };
        (flow, instruction.len())
    }

    fn translate(&mut self, instruction: &Instruction, operations: &mut Vec<Operation>) {
        if instruction.rflags_modified() != 0 {
            operations.push(Operation::forget_flag());
        }

        let (first, second) = (operand(instruction, 0), operand(instruction, 1));
        let on_stack = |offset| Operand::Memory(Address::relative(RSP, offset), 8);
        let zero = Operand::Number(0);
        match (instruction.mnemonic(), second) {
            (Mnemonic::Push, _) => {
                operations.push(Operation::Move(on_stack(-8), first));
                operations.push(Operation::advance(RSP, -8));
            }
            (Mnemonic::Pop, _) => {
                operations.push(Operation::advance(RSP, 8));
                operations.push(Operation::Move(first, on_stack(-8)));
            }
            (Mnemonic::Mov, _) => operations.push(Operation::Move(first, second)),
            (Mnemonic::Lea, Operand::Memory(address, _)) => {
                operations.push(Operation::Move(first, Operand::Address(address)));
            }
            (Mnemonic::Add, _) => operations.push(Operation::Add(first, first, second)),
            (Mnemonic::Sub, _) => operations.push(Operation::Subtract(first, first, second)),
            (Mnemonic::Cmp, _) => operations.push(Operation::Compare(first, second)),
            (Mnemonic::Test, _) if has_one_register_twice(instruction) => {
                operations.push(Operation::Compare(first, zero));
            }
            (Mnemonic::Xor, _) if has_one_register_twice(instruction) => {
                operations.push(Operation::Move(first, zero));
            }
            // This is how code that is optimised for size writes 0 and -1.
            (Mnemonic::And, Operand::Number(0)) | (Mnemonic::Or, Operand::Number(u64::MAX)) => {
                operations.push(Operation::Move(first, second));
            }
            _ => self.forget_outputs(instruction, operations),
        }
    }

    fn forget_outputs(&mut self, instruction: &Instruction, operations: &mut Vec<Operation>) {
        let info = self.info.info(instruction);
        // The operand's address may depend on the registers, so it goes first.
        if instruction.op_count() > 0 && is_write(info.op0_access()) {
            operations.push(Operation::forget(operand(instruction, 0)));
        }
        for used in info.used_registers() {
            if is_write(used.access()) {
                operations.push(Operation::forget(register(used.register())));
            }
        }
    }
}

fn branch(instruction: &Instruction) -> Flow {
    let (test, when) = match instruction.mnemonic() {
        Mnemonic::Je => (Test::ZeroFlag, true),
        Mnemonic::Jne => (Test::ZeroFlag, false),
        _ => (Test::Unknown, true),
    };
    let to = instruction.near_branch64();
    Flow::Branch { to, test, when }
}

fn operand(instruction: &Instruction, index: u32) -> Operand {
    if index >= instruction.op_count() {
        return Operand::Unknown;
    }
    match instruction.op_kind(index) {
        OpKind::Register => register(instruction.op_register(index)),
        OpKind::Memory => match address(instruction) {
            Some(address) => Operand::Memory(address, instruction.memory_size().size()),
            None => Operand::Unknown,
        },
        OpKind::NearBranch64 => Operand::Number(instruction.near_branch64()),
        _ => instruction
            .try_immediate(index)
            .map_or(Operand::Unknown, Operand::Number),
    }
}

fn register(register: Register) -> Operand {
    match number(register) {
        Some(number) => Operand::Register(number, register.size()),
        None => Operand::Unknown,
    }
}

/// `None` for any but a general register.
fn number(register: Register) -> Option<super::Register> {
    let number = register.full_register().number();
    register.is_gpr().then_some(number as super::Register)
}

/// `None` for an address in a thread's own storage, or one for each lane of a vector.
fn address(instruction: &Instruction) -> Option<Address> {
    if instruction.is_ip_rel_memory_operand() {
        return Some(Address::absolute(instruction.ip_rel_memory_address()));
    }
    if matches!(instruction.segment_prefix(), Register::FS | Register::GS) || instruction.is_vsib()
    {
        return None;
    }

    let scale = u64::from(instruction.memory_index_scale());
    Some(Address {
        base: number(instruction.memory_base()),
        index: number(instruction.memory_index()).map(|index| (index, scale)),
        offset: instruction.memory_displacement64(),
    })
}

fn has_one_register_twice(instruction: &Instruction) -> bool {
    instruction.op_count() == 2
        && instruction.op0_kind() == OpKind::Register
        && instruction.op1_kind() == OpKind::Register
        && instruction.op0_register() == instruction.op1_register()
}

fn is_write(access: OpAccess) -> bool {
    matches!(
        access,
        OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite
    )
}
