//! Follows a binary's constructors to their registration calls.

use foldhash::HashSet;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic};
use object::elf::SHT_INIT_ARRAY;
use object::read::elf::SectionHeader;

use super::entry_table::Table;
use super::machine::{Machine, Value};
use super::registrations::Call;
use super::runtime_call::{CallSite, RuntimeCall};
use super::wrappers::Wrappers;
use crate::base::bytes::Parsed;
use crate::base::bytes::mapping::{HUGE_PAGE, Mapping};
use crate::base::elf::{AddressSpace, Elf, LE, Section};

/// A constructor that registers anything gets its module within a dozen instructions.
const MAX_STEPS_BEFORE_MODULE: usize = 48;
/// Enough for the spills that precede the first call when a source file has many kernels.
const MAX_STEPS_BETWEEN_CALLS: usize = 4096;
/// A file gets one step for each of its bytes, within these bounds.
const MIN_TOTAL_STEPS: usize = 1 << 16;
const MAX_TOTAL_STEPS: usize = 1 << 24;
const MAX_CALL_DEPTH: usize = 3;
/// A linker writes one list of constructors.
const MAX_LISTS: usize = 4;
const MAX_INSTRUCTION_SIZE: usize = 15;
/// How much code one decoder is given.
const DECODER_WINDOW: usize = 4096;

#[derive(Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub registered_wrappers: HashSet<u64>,
    /// Why there may be more calls.
    pub gap: Option<&'static str>,
}

struct Tracer<'a> {
    machine: Machine<'a>,
    memory: &'a AddressSpace<'a>,
    wrappers: &'a Wrappers,
    /// The tables of entries that no constructor has looped over yet.
    tables: Vec<Table>,
    trace: Trace,
    /// The wrapper whose module the running constructor has got or reused.
    module: Option<u64>,
    /// The steps until the running constructor is given up.
    steps_left: usize,
    /// The steps for the whole file. Without this limit, a loop of calls would never end.
    total_steps_left: usize,
    mapping: Option<&'a Mapping>,
    /// The pages that `mapping` was told of, so that it can hand them back. Constructors lie all
    /// over the code, and a few bytes of each would otherwise make all of it resident.
    pages_read: HashSet<u64>,
    /// It is kept from one instruction to the next, since making one takes longer than decoding.
    decoder: Decoder<'a>,
}

/// A function that is being followed.
struct Frame {
    next_address: u64,
    /// It is 0 for a constructor.
    depth: usize,
    /// How many registrations there were when the function was entered.
    calls_at_entry: usize,
    /// A branch was passed whose outcome is unknown.
    is_unsure: bool,
}

#[derive(PartialEq)]
enum Step {
    Continue,
    Leave,
}

pub fn trace(
    elf: &Elf,
    memory: &AddressSpace,
    wrappers: &Wrappers,
    mapping: Option<&Mapping>,
) -> Parsed<Trace> {
    let mut tracer = Tracer {
        machine: Machine::new(memory),
        memory,
        wrappers,
        tables: Table::find_all(elf)?,
        trace: Trace::default(),
        module: None,
        steps_left: 0,
        total_steps_left: elf.data.len().clamp(MIN_TOTAL_STEPS, MAX_TOTAL_STEPS),
        mapping,
        pages_read: HashSet::default(),
        decoder: Decoder::new(u64::BITS, &[], DecoderOptions::NONE),
    };

    let sections = elf.sections.iter();
    let lists = sections.filter(|section| is_list_of_constructors(elf, section));
    for list in lists.take(MAX_LISTS) {
        let size = elf.bytes(list)?.len() as u64;
        for offset in (0..size).step_by(size_of::<u64>()) {
            if let Some(address) = memory.follow(list.sh_addr(LE).wrapping_add(offset)) {
                tracer.run_constructor(address)?;
            }
        }
    }
    Ok(tracer.trace)
}

/// Some linkers leave the section a plain type.
fn is_list_of_constructors(elf: &Elf, section: &Section) -> bool {
    section.sh_type(LE) == SHT_INIT_ARRAY || elf.name_starts_with(section, b".init_array")
}

impl Tracer<'_> {
    fn run_constructor(&mut self, address: u64) -> Parsed<()> {
        self.module = None;
        self.steps_left = MAX_STEPS_BEFORE_MODULE;
        self.machine.start_constructor();
        self.run(address, 0)
    }

    /// Runs one function until it returns or can be followed no further.
    fn run(&mut self, address: u64, depth: usize) -> Parsed<()> {
        let mut frame = Frame {
            next_address: address,
            depth,
            calls_at_entry: self.trace.calls.len(),
            is_unsure: false,
        };

        while self.steps_left > 0 && self.total_steps_left > 0 {
            self.steps_left -= 1;
            self.total_steps_left -= 1;
            if self.step(&mut frame)? == Step::Leave {
                return Ok(());
            }
        }

        if self.module.is_some() && self.is_generated(&frame) {
            self.note_gap("a constructor is too long to follow");
        }
        Ok(())
    }

    /// Whether the function is one that the compiler wrote, and not a part of a linked-in runtime.
    fn is_generated(&self, frame: &Frame) -> bool {
        frame.depth == 0 || self.trace.calls.len() > frame.calls_at_entry
    }

    fn step(&mut self, frame: &mut Frame) -> Parsed<Step> {
        let instruction = self.decode(frame.next_address);
        frame.next_address = instruction.next_ip();

        match instruction.flow_control() {
            FlowControl::Next => {
                self.machine.execute(&instruction);
                self.watch_registers()
            }
            FlowControl::Call | FlowControl::IndirectCall if instruction.op_count() > 0 => {
                let callee = self.destination(&instruction);
                self.call(callee, frame)?;
                Ok(Step::Continue)
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                self.jump(&instruction, frame)
            }
            FlowControl::ConditionalBranch => Ok(self.branch(&instruction, frame)),
            _ => Ok(Step::Leave),
        }
    }

    fn decode(&mut self, address: u64) -> Instruction {
        let bytes_left = self.decoder.max_position() - self.decoder.position();
        if self.decoder.ip() != address || bytes_left < MAX_INSTRUCTION_SIZE {
            self.move_decoder(address);
        }
        self.decoder.decode()
    }

    fn move_decoder(&mut self, address: u64) {
        if self.pages_read.insert(address / HUGE_PAGE as u64)
            && let Some(mapping) = self.mapping
        {
            mapping.note_read(HUGE_PAGE);
        }

        let code = self.memory.bytes(address).unwrap_or_default();
        let code = &code[..code.len().min(DECODER_WINDOW)];
        self.decoder = Decoder::with_ip(u64::BITS, code, address, DecoderOptions::NONE);
    }

    /// A jump that leaves the file is a tail call.
    fn jump(&mut self, instruction: &Instruction, frame: &mut Frame) -> Parsed<Step> {
        let destination = self.destination(instruction);
        if let Value::Number(address) = destination {
            frame.next_address = address;
            return Ok(Step::Continue);
        }

        self.call(destination, frame)?;
        Ok(Step::Leave)
    }

    fn branch(&self, instruction: &Instruction, frame: &mut Frame) -> Step {
        let is_taken = match instruction.mnemonic() {
            Mnemonic::Je => self.machine.zero_flag,
            Mnemonic::Jne => self.machine.zero_flag.map(|is_zero| !is_zero),
            _ => None,
        };

        match is_taken {
            Some(true) => frame.next_address = instruction.near_branch64(),
            Some(false) => {}
            None if self.is_generated(frame) => frame.is_unsure = true,
            // Generated functions have no such branch before their first registration.
            None => return Step::Leave,
        }
        Step::Continue
    }

    /// Notices a module that is reused, and a loop over a table of entries, which ends the function.
    fn watch_registers(&mut self) -> Parsed<Step> {
        if self.module.is_some() && self.tables.is_empty() {
            return Ok(Step::Continue);
        }

        for value in self.machine.registers {
            match (value, self.module) {
                (Value::Module(wrapper), None) => self.use_module(wrapper),
                (Value::Number(address), Some(wrapper)) => {
                    if let Some(table) = self.take_table_at(address) {
                        self.trace.calls.extend(table.calls(self.memory, wrapper)?);
                        return Ok(Step::Leave);
                    }
                }
                _ => {}
            }
        }
        Ok(Step::Continue)
    }

    fn take_table_at(&mut self, address: u64) -> Option<Table> {
        let mut tables = self.tables.iter();
        let index = tables.position(|table| table.addresses.contains(&address))?;
        Some(self.tables.remove(index))
    }

    fn use_module(&mut self, wrapper: u64) {
        self.module = Some(wrapper);
        self.steps_left = MAX_STEPS_BETWEEN_CALLS;
    }

    /// Where a call or a jump leads, seen through a PLT stub.
    fn destination(&mut self, instruction: &Instruction) -> Value {
        let target = self.machine.operand(instruction, 0);
        let Value::Number(address) = target else {
            return target;
        };

        let mut stub = self.decode(address);
        if stub.mnemonic() == Mnemonic::Endbr64 {
            stub = self.decode(stub.next_ip());
        }
        if stub.flow_control() == FlowControl::IndirectBranch && stub.is_ip_rel_memory_operand() {
            return self.machine.operand(&stub, 0);
        }
        target
    }

    fn call_site(&self) -> CallSite<'_> {
        CallSite {
            machine: &self.machine,
            memory: self.memory,
            wrappers: self.wrappers,
        }
    }

    fn call(&mut self, callee: Value, frame: &Frame) -> Parsed<()> {
        let registers = self.machine.registers;
        let mut result = Value::Unknown;

        match self.call_site().recognise(callee) {
            Some(RuntimeCall::Bundle(wrapper)) => {
                self.trace.registered_wrappers.insert(wrapper);
                self.use_module(wrapper);
                result = Value::Module(wrapper);
            }
            Some(RuntimeCall::LinkedBinary) => self.note_gap(
                "CUDA's relocatable code registers through callbacks, which kcheck does not follow",
            ),
            Some(RuntimeCall::Ignored) => {}
            Some(function) => self.register(function, frame),
            None if self.call_site().passes_module() => self.follow_call(callee, frame)?,
            None => {}
        }

        self.machine.return_from_call(registers, result);
        Ok(())
    }

    /// A function that is given the module may register more with it.
    fn follow_call(&mut self, callee: Value, frame: &Frame) -> Parsed<()> {
        match callee {
            Value::Number(address) if frame.depth < MAX_CALL_DEPTH && !frame.is_unsure => {
                let return_address = Value::Unknown;
                self.machine.push(return_address);
                self.run(address, frame.depth + 1)?;
                self.steps_left = MAX_STEPS_BETWEEN_CALLS;
            }
            Value::Number(_) | Value::Unknown if frame.depth == 0 => {
                self.note_gap("a constructor makes a call that cannot be followed");
            }
            _ => {}
        }
        Ok(())
    }

    fn register(&mut self, function: RuntimeCall, frame: &Frame) {
        match self.call_site().registration(function) {
            Some(call) if !frame.is_unsure => {
                self.trace.calls.push(call);
                self.steps_left = MAX_STEPS_BETWEEN_CALLS;
            }
            _ => self.note_gap("the arguments of a registration call cannot be worked out"),
        }
    }

    /// Keeps the first reason.
    fn note_gap(&mut self, why: &'static str) {
        self.trace.gap.get_or_insert(why);
    }
}
