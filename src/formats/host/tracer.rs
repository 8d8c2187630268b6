//! Follows a binary's constructors to their registration calls.

use foldhash::{HashMap, HashSet};

use super::convention::Convention;
use super::decoder::{Decoder, Flow};
use super::entry_table::Table;
use super::file::HostFile;
use super::machine::{Machine, Value};
use super::registrations::Call;
use super::runtime_call::{CallSite, RuntimeCall};
use super::wrappers::Wrappers;
use crate::base::bytes::Parsed;
use crate::base::bytes::mapping::Mapping;

/// A constructor that registers anything gets its module within a dozen instructions.
const MAX_STEPS_BEFORE_MODULE: usize = 48;
/// Enough for the spills that precede the first call when a source file has many kernels.
const MAX_STEPS_BETWEEN_CALLS: usize = 4096;
/// A file gets one step for each of its bytes, within these bounds.
const MIN_TOTAL_STEPS: usize = 1 << 16;
const MAX_TOTAL_STEPS: usize = 1 << 24;
const MAX_CALL_DEPTH: usize = 3;
const MAX_FRAGMENT_STEPS: usize = 24;
/// A call may pass an outlined fragment, a linker's veneer and a stub.
const MAX_FRAGMENTS: usize = 4;

const RELOCATABLE: &str =
    "CUDA's relocatable code registers through callbacks, which kcheck does not follow";

#[derive(Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub registered_wrappers: HashSet<u64>,
    /// Why there may be more calls.
    pub doubt: Option<&'static str>,
}

struct Tracer<'a> {
    file: &'a dyn HostFile,
    decoder: Decoder<'a>,
    machine: Machine<'a>,
    wrappers: &'a Wrappers,
    /// The tables of entries that no constructor has looped over yet.
    tables: Vec<Table>,
    /// Whether the code at each address that was called is a fragment.
    fragments: HashMap<u64, bool>,
    trace: Trace,
    /// The wrapper whose module the running constructor has got or reused.
    module: Option<u64>,
    /// The steps until the running constructor is given up.
    steps_left: usize,
    /// The steps for the whole file. Without this limit, a loop of calls would never end.
    total_steps_left: usize,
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
    file: &dyn HostFile,
    convention: &'static Convention,
    wrappers: &Wrappers,
    mapping: Option<&Mapping>,
) -> Parsed<Trace> {
    let mut tracer = Tracer {
        file,
        decoder: Decoder::new(file, convention.cpu, mapping),
        machine: Machine::new(file, convention),
        wrappers,
        tables: Table::find_all(file)?,
        fragments: HashMap::default(),
        trace: Trace::default(),
        module: None,
        steps_left: 0,
        total_steps_left: file.data().len().clamp(MIN_TOTAL_STEPS, MAX_TOTAL_STEPS),
    };

    let constructors = file.constructors()?;
    for address in constructors.addresses {
        let (progress, doubt) = (tracer.trace.progress(), tracer.trace.doubt);
        tracer.run_constructor(address)?;
        // What may be no constructor, and has registered nothing, leaves nothing out.
        if constructors.include_others && tracer.trace.progress() == progress {
            tracer.trace.doubt = doubt;
        }
    }
    Ok(tracer.trace)
}

impl Trace {
    fn progress(&self) -> usize {
        self.calls.len() + self.registered_wrappers.len()
    }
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

    /// Applies the instruction at `address`, and moves `address` past it.
    fn execute(&mut self, address: &mut u64) -> Flow {
        self.total_steps_left = self.total_steps_left.saturating_sub(1);
        let instruction = self.decoder.decode(*address);
        *address = instruction.next_address;
        for &operation in &self.decoder.operations {
            self.machine.execute(operation);
        }
        instruction.flow
    }

    fn step(&mut self, frame: &mut Frame) -> Parsed<Step> {
        match self.execute(&mut frame.next_address) {
            Flow::Next => return self.watch_registers(),
            Flow::Call(callee) => self.call(self.machine.read(callee), frame)?,
            Flow::Jump(destination) => return self.jump(self.machine.read(destination), frame),
            Flow::Branch { to, test, when } => match self.machine.test(test) {
                Some(outcome) if outcome == when => frame.next_address = to,
                Some(_) => {}
                None if self.is_generated(frame) => frame.is_unsure = true,
                // Generated functions have no such branch before their first registration.
                None => return Ok(Step::Leave),
            },
            Flow::Return | Flow::Stop => return Ok(Step::Leave),
        }
        Ok(Step::Continue)
    }

    /// A jump is a tail call if it leaves the file, or has the arguments of a registration.
    fn jump(&mut self, destination: Value, frame: &mut Frame) -> Parsed<Step> {
        if let Value::Number(address) = destination
            && !self.call_site().passes_a_registration()
        {
            frame.next_address = address;
            return Ok(Step::Continue);
        }

        self.machine.pop_return_address();
        self.call(destination, frame)?;
        Ok(Step::Leave)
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
                        self.trace.calls.extend(table.calls(self.file, wrapper)?);
                        return Ok(Step::Leave);
                    }
                }
                _ => {}
            }
        }
        Ok(Step::Continue)
    }

    fn take_table_at(&mut self, address: u64) -> Option<Table> {
        let index = self.tables.iter().position(|table| table.is_at(address))?;
        Some(self.tables.remove(index))
    }

    fn use_module(&mut self, wrapper: u64) {
        self.module = Some(wrapper);
        self.steps_left = MAX_STEPS_BETWEEN_CALLS;
    }

    /// Whether the code is a few instructions with no branch, call or frame, which need not keep to
    /// the calling convention: a linker's stub or thunk, or what a compiler has outlined.
    fn is_fragment(&mut self, start: u64) -> bool {
        let stack_pointer = self.machine.convention.stack_pointer;
        *self.fragments.entry(start).or_insert_with(|| {
            let mut address = start;
            for _ in 0..MAX_FRAGMENT_STEPS {
                let instruction = self.decoder.decode(address);
                let mut operations = self.decoder.operations.iter();
                match instruction.flow {
                    _ if operations.any(|operation| operation.writes(stack_pointer)) => break,
                    Flow::Next => address = instruction.next_address,
                    Flow::Jump(_) | Flow::Return => return true,
                    _ => break,
                }
            }
            false
        })
    }

    /// Runs the fragments that a call leads through. Returns the function at their end, or `None`
    /// if they return by themselves.
    fn pass_fragments(&mut self, mut callee: Value) -> Option<Value> {
        for _ in 0..MAX_FRAGMENTS {
            let Value::Number(mut address) = callee else {
                break;
            };
            if !self.is_fragment(address) {
                break;
            }

            self.machine.push_return_address();
            let mut flows = (0..MAX_FRAGMENT_STEPS).map(|_| self.execute(&mut address));
            let destination = match flows.find(|flow| !matches!(flow, Flow::Next)) {
                Some(Flow::Jump(destination)) => Some(self.machine.read(destination)),
                _ => None,
            };
            self.machine.pop_return_address();
            callee = destination?;
        }
        Some(callee)
    }

    fn call_site(&self) -> CallSite<'_> {
        CallSite {
            machine: &self.machine,
            file: self.file,
            wrappers: self.wrappers,
        }
    }

    fn call(&mut self, callee: Value, frame: &Frame) -> Parsed<()> {
        let (first_callee, first_registers) = (callee, self.machine.registers);
        let was_recognised = self.call_site().recognise(callee).is_some();
        let Some(mut callee) = self.pass_fragments(callee) else {
            return Ok(());
        };
        // The function of a linked-in runtime may itself be a fragment that passes on other values.
        if was_recognised && self.call_site().recognise(callee).is_none() {
            (callee, self.machine.registers) = (first_callee, first_registers);
        }

        let registers = self.machine.registers;
        let mut result = Value::Unknown;

        match self.call_site().recognise(callee) {
            Some(RuntimeCall::Bundle(wrapper)) => {
                self.trace.registered_wrappers.insert(wrapper);
                if self.wrappers[&wrapper].is_linked {
                    self.note_gap(RELOCATABLE);
                } else {
                    self.use_module(wrapper);
                    result = Value::Module(wrapper);
                }
            }
            Some(RuntimeCall::LinkedBinary) => self.note_gap(RELOCATABLE),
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
                self.machine.push_return_address();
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
        self.trace.doubt.get_or_insert(why);
    }
}
