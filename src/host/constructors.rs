//! Follows a binary's constructors to their registration calls.

use foldhash::{HashMap, HashSet};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, Register};
use object::elf::SHT_INIT_ARRAY;
use object::read::elf::SectionHeader;

use super::entry_table::Table;
use super::machine::{Machine, Value};
use super::{Call, Wrapper};
use crate::bytes::Parsed;
use crate::bytes::mapping::{HUGE_PAGE, Mapping};
use crate::elf::{AddressSpace, Elf, LE, Pointer, Section, symbol_name};
use crate::model::VariableKind;

/// A registering constructor reaches for its module within a dozen instructions.
const STEPS_BEFORE_MODULE: usize = 48;
/// Enough for the spills that precede the first call when a unit has many kernels.
const STEPS_BETWEEN_CALLS: usize = 4096;
const DEEPEST_CALL: usize = 3;
const LINKED_CUDA: &str =
    "CUDA's relocatable code registers through callbacks, which kcheck does not follow";

#[derive(Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub unreached: Vec<super::BundlePlace>,
    pub gap: Option<String>,
}

struct Tracer<'a> {
    machine: Machine<'a>,
    memory: &'a AddressSpace<'a>,
    wrappers: &'a HashMap<u64, Wrapper>,
    tables: Vec<Table<'a>>,
    registered: HashSet<u64>,
    trace: Trace,
    /// The wrapper that the running constructor has registered or reused.
    module: Option<u64>,
    /// Steps left until the constructor is given up.
    patience: usize,
    /// Steps left for the whole file, which a loop of calls would otherwise never end.
    fuel: usize,
    mapping: Option<&'a Mapping>,
    /// Constructors lie all over the code, so a few bytes of each would make all of it resident.
    pages_read: HashSet<u64>,
}

pub fn trace(
    elf: &Elf,
    memory: &AddressSpace,
    wrappers: &HashMap<u64, Wrapper>,
    mapping: Option<&Mapping>,
) -> Parsed<Trace> {
    let mut tracer = Tracer {
        machine: Machine::new(memory),
        memory,
        wrappers,
        tables: Table::find(elf)?,
        registered: HashSet::default(),
        trace: Trace::default(),
        module: None,
        patience: 0,
        fuel: elf.data.len().clamp(1 << 16, 1 << 24),
        mapping,
        pages_read: HashSet::default(),
    };
    let mut ordinal = 0;
    // Some linkers leave the section a plain type.
    let is_list = |section: &&Section| {
        section.sh_type(LE) == SHT_INIT_ARRAY || elf.name_starts_with(section, b".init_array")
    };
    for section in elf.sections.iter().filter(is_list).take(4) {
        for offset in (0..elf.bytes(section)?.len() as u64).step_by(8) {
            ordinal += 1;
            (tracer.module, tracer.patience) = (None, STEPS_BEFORE_MODULE);
            tracer.machine.enter(ordinal);
            tracer.run(
                memory
                    .follow(section.sh_addr(LE).wrapping_add(offset))
                    .unwrap_or(0),
                0,
            )?;
        }
    }
    let bundles: HashSet<_> = wrappers.values().map(|wrapper| wrapper.bundle).collect();
    let reached: HashSet<_> = tracer
        .registered
        .iter()
        .map(|wrapper| wrappers[wrapper].bundle)
        .collect();
    tracer.trace.unreached = bundles.difference(&reached).copied().collect();
    Ok(tracer.trace)
}

impl Tracer<'_> {
    fn note_gap(&mut self, why: &str) {
        self.trace.gap.get_or_insert_with(|| why.into());
    }

    fn decode(&mut self, address: u64) -> Instruction {
        if self.pages_read.insert(address / HUGE_PAGE as u64) {
            self.mapping.inspect(|mapping| mapping.note_read(HUGE_PAGE));
        }
        let code = self.memory.bytes(address).unwrap_or_default();
        Decoder::with_ip(
            64,
            &code[..code.len().min(15)],
            address,
            DecoderOptions::NONE,
        )
        .decode()
    }

    /// Runs one function until it returns or can be followed no further.
    fn run(&mut self, mut address: u64, depth: usize) -> Parsed<()> {
        let calls_before = self.trace.calls.len();
        // Set once a branch was passed whose outcome is unknown.
        let mut is_unsure = false;
        while self.patience > 0 && self.fuel > 0 {
            (self.patience, self.fuel) = (self.patience - 1, self.fuel - 1);
            let instruction = self.decode(address);
            address = instruction.next_ip();
            match instruction.flow_control() {
                FlowControl::Next => {
                    self.machine.execute(&instruction);
                    if self.watch_registers()? {
                        return Ok(());
                    }
                }
                FlowControl::Call | FlowControl::IndirectCall if instruction.op_count() > 0 => {
                    let callee = self.callee(&instruction);
                    self.call(callee, depth, is_unsure)?;
                }
                FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                    match self.callee(&instruction) {
                        Value::Number(target) => address = target,
                        callee => return self.call(callee, depth, is_unsure),
                    }
                }
                FlowControl::ConditionalBranch => {
                    match (instruction.mnemonic(), self.machine.zero_flag) {
                        (Mnemonic::Je, Some(true)) | (Mnemonic::Jne, Some(false)) => {
                            address = instruction.near_branch64()
                        }
                        (Mnemonic::Je | Mnemonic::Jne, Some(_)) => {}
                        // The generated functions have no such branch, so this one is the runtime's own.
                        _ if depth > 0 && self.trace.calls.len() == calls_before => return Ok(()),
                        _ => is_unsure = true,
                    }
                }
                _ => return Ok(()),
            }
        }
        if self.module.is_some() && (depth == 0 || self.trace.calls.len() > calls_before) {
            self.note_gap("a constructor is too long to follow");
        }
        Ok(())
    }

    /// Notices a module that is reused, and a loop over an entry table, which ends the function.
    fn watch_registers(&mut self) -> Parsed<bool> {
        if self.module.is_some() && self.tables.is_empty() {
            return Ok(false);
        }
        for value in self.machine.registers {
            match (value, self.module) {
                (Value::Module(wrapper), None) => {
                    (self.module, self.patience) = (Some(wrapper), STEPS_BETWEEN_CALLS)
                }
                (Value::Number(address), Some(wrapper)) => {
                    if let Some(index) = self
                        .tables
                        .iter()
                        .position(|table| table.addresses.contains(&address))
                    {
                        self.trace
                            .calls
                            .extend(self.tables.remove(index).calls(self.memory, wrapper)?);
                        return Ok(true);
                    }
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// The target of a call or jump, seen through a PLT stub.
    fn callee(&mut self, instruction: &Instruction) -> Value {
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

    fn call(&mut self, callee: Value, depth: usize, is_unsure: bool) -> Parsed<()> {
        let before = self.machine.registers;
        let name = match callee {
            Value::Symbol(index) => self
                .memory
                .symbols
                .symbol(index)
                .ok()
                .and_then(|symbol| symbol_name(&self.memory.symbols, symbol).ok()),
            _ => None,
        };
        let what = name.and_then(|name| {
            name.strip_prefix(b"__hipRegister")
                .or(name.strip_prefix(b"__cudaRegister"))
        });
        let mut result = Value::Unknown;
        match (self.machine.get(Register::RDI), what, callee) {
            // A stripped file with the CUDA runtime linked in has no names, so the arguments must tell.
            (Value::Number(wrapper), Some(b"FatBinary"), _)
            | (Value::Number(wrapper), _, Value::Number(_))
                if self.wrappers.contains_key(&wrapper) =>
            {
                self.registered.insert(wrapper);
                (self.module, self.patience) = (Some(wrapper), STEPS_BETWEEN_CALLS);
                result = Value::Module(wrapper);
            }
            (_, Some(b"FatBinary" | b"FatBinaryEnd"), _) => {}
            (_, Some(what), _) if what.starts_with(b"LinkedBinary") => self.note_gap(LINKED_CUDA),
            (_, Some(what), _) => self.register(what, is_unsure),
            (Value::Module(_), _, Value::Number(_)) if self.has_registration_arguments() => {
                let is_kernel = self.machine.get(Register::R8D) == Value::Number(u32::MAX.into());
                self.register(if is_kernel { b"Function" } else { b"Var" }, is_unsure);
            }
            (Value::Module(_), _, Value::Number(address)) if depth < DEEPEST_CALL && !is_unsure => {
                self.machine.push(Value::Unknown);
                self.run(address, depth + 1)?;
                self.patience = STEPS_BETWEEN_CALLS;
            }
            (Value::Module(_), _, Value::Number(_) | Value::Unknown) if depth == 0 => {
                self.note_gap("a constructor makes a call that cannot be followed")
            }
            _ => {}
        }
        self.machine.come_back(before, result);
        Ok(())
    }

    /// Both runtimes pass the device's name twice, after the module and the host's address.
    fn has_registration_arguments(&self) -> bool {
        let name = self.machine.get(Register::RCX);
        let is_text = |address| {
            self.memory
                .bytes(address)
                .and_then(<[u8]>::first)
                .is_some_and(u8::is_ascii_graphic)
        };
        matches!(name, Value::Number(address) if is_text(address))
            && name == self.machine.get(Register::RDX)
    }

    fn register(&mut self, what: &[u8], is_unsure: bool) {
        let handle = match self.machine.get(Register::RSI) {
            Value::Number(address) if self.memory.contains(address) => {
                Some(Pointer::Address(address))
            }
            Value::Symbol(index) => Some(Pointer::Symbol(index)),
            _ => None,
        };
        let arguments = (
            self.machine.get(Register::RDI),
            handle,
            self.machine.get(Register::RCX),
        );
        let ((Value::Module(wrapper), Some(handle), Value::Number(name)), false) =
            (arguments, is_unsure)
        else {
            return self.note_gap("the arguments of a registration call cannot be worked out");
        };
        let variable = match what {
            b"Function" => None,
            b"ManagedVar" => Some(VariableKind::Managed),
            b"Var" if self.machine.load(self.machine.get(Register::RSP)) == Value::Number(1) => {
                Some(VariableKind::Constant)
            }
            _ => Some(VariableKind::Global),
        };
        self.trace.calls.push(Call {
            wrapper,
            handle,
            name,
            variable,
        });
        self.patience = STEPS_BETWEEN_CALLS;
    }
}
