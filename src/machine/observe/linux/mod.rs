//! Observes a program on Linux, by preloading the library in `recorder` into each of its processes.

mod calls;
mod error_stream;
mod log;
mod modules;
mod processes;
mod signals;
mod start;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use self::calls::{Calls, Unfinished};
use self::error_stream::ErrorStream;
use self::log::{RecordId, Records, Slot};
use self::processes::Processes;
use self::signals::Forwarder;
pub use self::start::is_recorded_variable;
use self::workspace::{RECORDER_NAME, Workspace};
use super::Event;
use crate::base::linker::Binary;
use crate::base::os;
use crate::model::{Ending, Observation, Signal};

const EMULATED: &str = "the program is for another CPU, so kcheck cannot see its calls";
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Most programs end soon after a call fails. Then the result says it all, and says it once.
const TIME_TO_END: Duration = Duration::from_millis(1500);
/// A call that has lasted this long when the program is stopped is the one that hangs.
const STALL: Duration = Duration::from_secs(1);
/// While the program runs, it takes more to speak of a hang, since compilers can be slow.
const LONG_STALL: Duration = Duration::from_secs(20);

/// A program that was started. Its modules stay on disk for as long as this lives.
pub struct Session {
    unobserved: Observation,
    workspace: Workspace,
    errors: ErrorStream,
    signals: Forwarder,
    exit: mpsc::Receiver<io::Result<ExitStatus>>,
    ending: Ending,

    /// Since when each call in progress has been seen.
    in_progress: BTreeMap<Slot, Instant>,
    known_failures: u32,
    known_stalls: BTreeSet<RecordId>,
}

impl Session {
    /// `diverts_output` sends what the program prints to standard error.
    pub fn start(command: &[OsString], diverts_output: bool) -> io::Result<Self> {
        let workspace = Workspace::create()?;
        let unobserved = super::unobserved(command);
        let mut program = Command::new(&command[0]);
        program.args(&command[1..]);
        program.env("LD_PRELOAD", workspace.preload_list());
        os::start_as_a_shell_would(&mut program, unobserved.executable.as_deref());
        let errors = ErrorStream::attach(&mut program, diverts_output, &workspace.log)?;

        let caught = signals::catch()?;
        let mut child = program.spawn()?;
        let signals = Forwarder::start(caught, &child, workspace.folder());
        let (sender, exit) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));

        Ok(Self {
            unobserved,
            workspace,
            errors,
            signals,
            exit,
            ending: Ending::Running,
            in_progress: BTreeMap::new(),
            known_failures: 0,
            known_stalls: BTreeSet::new(),
        })
    }

    /// Waits until the program ends, or until there is something new to tell about it.
    pub fn wait(&mut self) -> io::Result<Event> {
        let mut first_failure = None;
        loop {
            match self.exit.recv_timeout(POLL_INTERVAL) {
                Ok(status) => {
                    self.end(status?);
                    return Ok(Event::End);
                }
                Err(RecvTimeoutError::Timeout) => self.look_at_slots(),
                Err(error) => return Err(io::Error::other(error)),
            }

            let failures = self.workspace.log.failure_count();
            if failures > self.known_failures
                && first_failure.get_or_insert_with(Instant::now).elapsed() > TIME_TO_END
            {
                self.known_failures = failures;
                return Ok(Event::Trouble);
            }

            let stalls = self.calls_older_than(LONG_STALL);
            if !stalls.is_subset(&self.known_stalls) {
                self.known_stalls.extend(stalls);
                return Ok(Event::Trouble);
            }
        }
    }

    fn end(&mut self, status: ExitStatus) {
        self.ending = match status.signal() {
            Some(number) => Ending::Signal(Signal::new(number)),
            None => Ending::Status(status.code().unwrap_or_default()),
        };
        self.signals.stop();
        self.workspace.close_to_new_programs();
        self.look_at_slots();
        self.errors.finish();
    }

    fn look_at_slots(&mut self) {
        let since = |slot| self.in_progress.get(&slot).copied();
        let slots = self.workspace.log.slots().into_iter();
        self.in_progress = slots
            .map(|slot| (slot, since(slot).unwrap_or_else(Instant::now)))
            .collect();
    }

    fn calls_older_than(&self, age: Duration) -> BTreeSet<RecordId> {
        let slots = self.in_progress.iter();
        let old = slots.filter(|(_, since)| since.elapsed() >= age);
        old.map(|(slot, _)| slot.call).collect()
    }

    /// All that was seen so far.
    pub fn observation(&self) -> Observation {
        let log = &self.workspace.log;
        let mut observation = self.unobserved.clone();
        let execution = &mut observation.execution;
        execution.ending = self.ending;
        execution.interruption = self.signals.interruption();
        // The dynamic linker of another CPU complains of the recorder, which is no error of the program.
        let errors = self.errors.text(log);
        let lines = errors.split_inclusive('\n');
        execution.error_output = lines.filter(|line| !line.contains(RECORDER_NAME)).collect();

        let records = log.records();
        execution.was_observed = !records.is_empty();
        execution.blind_spots = log.blind_spots(&records);
        let executable = observation.executable.as_deref();
        if executable
            .and_then(Binary::open)
            .is_some_and(|it| !it.is_native())
        {
            execution.blind_spots.push(EMULATED);
        }

        let is_running = self.ending == Ending::Running;
        let unfinished = Unfinished {
            all: self.calls_older_than(Duration::ZERO),
            stalled: self.calls_older_than(if is_running { LONG_STALL } else { STALL }),
        };
        let copies = self.workspace.records_folder();
        add_records(&mut observation, &records, &unfinished, &copies);
        observation
    }

    /// Ends kcheck with the signal that has ended the program, if kcheck was sent it too. A shell
    /// goes on with its script otherwise.
    pub fn finish(self) {
        let interruption = self.signals.interruption();
        let ending = self.ending;
        drop(self);
        if let Some(signal) = interruption
            && ending == Ending::Signal(signal)
        {
            signals::end_by(signal);
        }
    }
}

/// `copies` is the folder of the recorder's copies of code.
fn add_records(
    observation: &mut Observation,
    records: &Records,
    unfinished: &Unfinished,
    copies: &Path,
) {
    let processes = Processes::read(records);
    let calls = Calls::read(records, &processes, copies);
    let main_process = calls.describe(unfinished, &mut observation.execution);

    let start = start::of(records, main_process);
    observation.execution.variables = start.map(start::variables);
    observation.system = start::cuda_system(records, &processes);
    observation.processes = processes.programs(start.map(|start| start.process()));
    observation.unmet_requests = processes.unmet_requests();
}

/// What was seen of a program that left these records, and failed during its last one.
#[cfg(any(test, fuzzing))]
pub fn replay(bytes: &[u8]) -> Observation {
    let records = log::records_in(bytes);
    let unfinished = Unfinished {
        all: BTreeSet::from_iter(records.keys().next_back().copied()),
        stalled: BTreeSet::new(),
    };
    let mut observation = Observation::default();
    observation.execution.ending = Ending::Status(1);
    observation.execution.was_observed = true;
    add_records(&mut observation, &records, &unfinished, "copies".as_ref());
    observation
}
