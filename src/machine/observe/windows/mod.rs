//! Observes a program on Windows, as a debugger. It sees DLLs and crashes, and no calls.

mod error_stream;
mod missing;
mod process;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::error_stream::ErrorStream;
use self::process::Process;
use super::Event;
use crate::base::facts::dlls;
use crate::base::os::{self, TracedProcess};
use crate::model::{Crash, Ending, Observation, Signal};

const BLIND_SPOT: &str = "on Windows kcheck sees which DLLs a program loads, but not its calls or \
    the code that it loads from other files";
const USUAL_EXTENSIONS: &str = ".COM;.EXE;.BAT;.CMD";
const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
/// It has the number that C gives it.
const CONTROL_C: Signal = Signal {
    number: 2,
    name: Some("Ctrl-C"),
};

/// A program that was run.
pub struct Session(Observation);

impl Session {
    /// There is nothing to tell while the program runs, so this returns at its end.
    /// `diverts_output` sends what the program prints to standard error.
    pub fn start(command: &[OsString], diverts_output: bool) -> io::Result<Self> {
        let mut observation = super::unobserved(command);
        observation.executable = locate(&command[0]);
        let file = observation.executable.as_deref();
        let mut program = Command::new(file.map_or(&*command[0], Path::as_os_str));
        program.args(&command[1..]);
        let errors = ErrorStream::attach(&mut program, diverts_output)?;

        let trace = os::trace(program)?;
        let execution = &mut observation.execution;
        execution.ending = ending(trace.processes[0].exit_code.unwrap_or_default());
        execution.interruption = trace.was_interrupted.then_some(CONTROL_C);
        execution.error_output = errors.finish();
        execution.blind_spots.push(BLIND_SPOT);
        execution.crashes = trace.processes.iter().filter_map(crash).collect();

        for process in trace.processes.iter().filter_map(Process::of) {
            let missing = missing::to_blame(&process, execution);
            observation.missing_dlls.extend(missing);
            let observed = process.observed();
            if !observation.processes.contains(&observed) {
                observation.processes.push(observed);
            }
        }
        // A launcher, such as that of a Python environment, has no GPU code of its own.
        let processes = &mut observation.processes;
        processes.sort_by_key(|it| !process::has_runtime(it));
        Ok(Self(observation))
    }

    pub fn wait(&mut self) -> io::Result<Event> {
        Ok(Event::End)
    }

    pub fn observation(&self) -> Observation {
        self.0.clone()
    }

    pub fn finish(self) {}
}

/// No process tells its variables here.
pub fn is_recorded_variable(_name: &OsStr) -> bool {
    false
}

/// The file that cmd.exe would run for `name`, which may lack an ending such as `.exe` or `.bat`.
fn locate(name: &OsStr) -> Option<PathBuf> {
    let extensions = std::env::var("PATHEXT").unwrap_or(USUAL_EXTENSIONS.into());
    let own = Path::new(name).extension().map(|_| "");
    let mut names = Vec::new();
    for extension in own.into_iter().chain(extensions.split_terminator(';')) {
        names.push(OsString::from_iter([
            name,
            extension.to_lowercase().as_ref(),
        ]));
    }

    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = vec![PathBuf::from(".")];
    if Path::new(name).components().count() == 1 {
        folders.extend(std::env::split_paths(&path));
    }
    let mut files = folders
        .iter()
        .flat_map(|it| names.iter().map(|name| it.join(name)));
    std::path::absolute(files.find(|file| file.is_file())?).ok()
}

fn ending(code: u32) -> Ending {
    match os::exception_name(code) {
        _ if code == STATUS_CONTROL_C_EXIT => Ending::Signal(CONTROL_C),
        Some(name) => Ending::Signal(Signal {
            number: code as i32,
            name: Some(name.leak()),
        }),
        None => Ending::Status(code as i32),
    }
}

/// Windows's own DLLs raise exceptions for their callers, so they tell nothing of the place.
fn crash(process: &TracedProcess) -> Option<Crash> {
    let code = process
        .exit_code
        .filter(|&it| it != STATUS_CONTROL_C_EXIT)?;
    let file = process.crashed_in.clone();
    Some(Crash {
        program: super::file_name(process.files.first()?),
        exception: os::exception_name(code)?,
        file: file.filter(|file| !dlls::comes_with_windows(&super::file_name(file))),
    })
}
