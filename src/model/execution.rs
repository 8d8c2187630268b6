//! What was seen of a command that was run.

use std::fmt;
use std::path::PathBuf;

use super::{FailedCall, System};
use crate::base::variables::Variables;

/// How a command went, and the files that it used.
#[derive(Clone, Default)]
pub struct Observation {
    pub execution: Execution,
    /// The file that the command's first word names.
    pub executable: Option<PathBuf>,
    /// One for each different program that ran. The one that matters most comes first.
    pub processes: Vec<ObservedProcess>,
    /// The libraries and programs that were asked for and never started. Healthy programs probe
    /// for some.
    pub unmet_requests: Vec<UnmetRequest>,
    /// The DLLs at which its failure points.
    pub missing_dlls: Vec<MissingDll>,
    /// The GPUs and the driver, if the program's own runtime has told them.
    pub system: Option<System>,
    /// Any of its libraries may be at fault, so even the large ones have to be read.
    pub needs_all_libraries: bool,
}

#[derive(Clone, Default)]
pub struct Execution {
    /// As a shell would take it.
    pub command: String,
    /// The file name of the command's first word.
    pub program_name: String,
    pub ending: Ending,
    /// The signal with which someone asked kcheck, and so the program, to stop.
    pub interruption: Option<Signal>,
    /// The processes that Windows has ended with an exception.
    pub crashes: Vec<Crash>,
    /// The end of what it wrote to standard error.
    pub error_output: String,
    /// False if kcheck could not get into any of its processes.
    pub was_observed: bool,
    /// Why some of its calls may have gone unseen.
    pub blind_spots: Vec<&'static str>,

    /// The APIs and compilers that it called, by their usual names.
    pub apis: Vec<&'static str>,
    /// The code that it loaded from files or from memory, and the cache entries that it used.
    pub modules: Vec<Module>,
    /// How many different modules it loaded.
    pub loaded_modules: usize,
    /// How many different kernels it launched.
    pub launched_kernels: usize,
    /// Each different call that failed, in the order in which they did.
    pub failed_calls: Vec<FailedCall>,
    /// The GPU variables that it had when it started a runtime. `None` if it started none.
    pub variables: Option<Variables>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Ending {
    #[default]
    Running,
    Status(i32),
    Signal(Signal),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Signal {
    pub number: i32,
    pub name: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
pub struct ObservedProcess {
    /// The program first. A file comes after the one that brought it in.
    pub files: Vec<ObservedFile>,
}

#[derive(Clone, PartialEq)]
pub struct ObservedFile {
    pub path: PathBuf,
    pub loaded_by: Option<usize>,
    pub is_opened_at_run_time: bool,
}

#[derive(Clone, PartialEq)]
pub struct UnmetRequest {
    /// The name that was asked for.
    pub library: String,
    /// The file of that name, if there is one. Then it may lack a library of its own.
    pub file: Option<PathBuf>,
    pub requester: PathBuf,
}

/// A DLL that a process needed, and that it did not get or got in the wrong version.
#[derive(Clone)]
pub struct MissingDll {
    pub name: String,
    pub requester: PathBuf,
    /// The copy that was found, and the functions that it lacks.
    pub lacking_copy: Option<(PathBuf, Vec<String>)>,
}

#[derive(Clone)]
pub struct Crash {
    pub program: String,
    pub exception: String,
    /// The file whose code was running, if that is known.
    pub file: Option<PathBuf>,
}

/// A file or a folder with code that a program used, apart from its libraries.
#[derive(Clone, PartialEq)]
pub struct Module {
    pub path: PathBuf,
    /// What to call it, if the file is only kcheck's copy of bytes in memory.
    pub label: Option<String>,
}

impl Execution {
    pub fn has_failed(&self) -> bool {
        !matches!(self.ending, Ending::Running | Ending::Status(0))
    }

    /// Whether it was told to stop or was killed, as opposed to giving up or crashing.
    pub fn was_stopped(&self) -> bool {
        let signal = self.interruption.or(self.ending.signal());
        signal.is_some_and(|signal| Signal::STOPS.contains(&signal.number))
    }

    /// Whether it failed, and said shortly before that it could not open that library.
    pub fn has_failed_for_lack_of(&self, library: &str) -> bool {
        /// A Python package may add a page of advice to the error.
        const LINES: usize = 30;
        const COMPLAINTS: [&str; 4] = [
            ": cannot open shared object file",
            ": file too short",
            ": invalid ELF header",
            ": version `",
        ];
        let complaints = COMPLAINTS.map(|complaint| format!("{library}{complaint}"));
        let mut last_lines = log_lines(&self.error_output).rev().take(LINES);
        self.has_failed() && last_lines.any(|line| complaints.iter().any(|it| line.contains(it)))
    }
}

impl Ending {
    /// The signal that ended it, or that ended its child if it is a shell.
    pub fn signal(self) -> Option<Signal> {
        /// A shell ends with this plus the number of the signal that ended its command.
        const SHELL_BASE: i32 = 128;
        match self {
            Self::Signal(signal) => Some(signal),
            Self::Status(status) if status > SHELL_BASE && cfg!(unix) => {
                Some(Signal::new(status - SHELL_BASE)).filter(|signal| signal.name.is_some())
            }
            Self::Running | Self::Status(_) => None,
        }
    }
}

impl Signal {
    /// SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGPIPE and SIGTERM.
    const STOPS: [i32; 6] = [1, 2, 3, 9, 13, 15];

    pub fn new(number: i32) -> Self {
        Self {
            number,
            name: signal_hook::low_level::signal_name(number),
        }
    }
}

/// The lines that are not blank. A progress bar ends its lines with a carriage return alone.
pub fn log_lines(log: &str) -> impl DoubleEndedIterator<Item = &str> {
    let lines = log.split(['\n', '\r']);
    lines.filter(|line| !line.trim().is_empty())
}

/// Completes the sentence "the program".
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.signal()) {
            (Self::Running, _) => write!(out, "is still running"),
            (Self::Status(status), None) => write!(out, "ended with status {status}"),
            (Self::Status(status), Some(signal)) => {
                write!(
                    out,
                    "ended with status {status}, as a shell does after {signal}"
                )
            }
            (Self::Signal(signal), _) => write!(out, "was ended by {signal}"),
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} was ended by {}", self.program, self.exception)?;
        match &self.file {
            Some(file) => write!(out, ", in {}", file.display()),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.name {
            Some(name) => out.write_str(name),
            None => write!(out, "signal {}", self.number),
        }
    }
}
