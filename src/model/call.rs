//! A program's call into a GPU runtime that did not succeed.

use std::fmt;
use std::path::PathBuf;

use super::NodeId;
use crate::base::facts::errors::{self, Family};
use crate::base::names::demangle;
use crate::base::names::shorten::shorten;
use crate::base::target::Gpu;

/// The width to which a kernel's name is shortened in a sentence.
const NAME_WIDTH: usize = 120;

#[derive(Clone, PartialEq)]
pub struct FailedCall {
    /// The usual name of the API or the compiler.
    pub api: &'static str,
    /// The errors that its status is one of.
    pub family: Option<Family>,
    pub function: String,
    pub step: Step,
    pub failure: Failure,
    /// The file name of the library or program that made the call.
    pub caller: Option<String>,
    pub gpu: Option<Gpu>,

    /// The code that it loads, or that its kernel is from.
    pub code: Option<Code>,
    /// The kernel or variable that it is about, as the runtime spells it.
    pub symbol: Option<String>,
    pub launch: Launch,
    /// The options that a compiler was given.
    pub options: Vec<String>,
    /// What the compiler or the driver said.
    pub log: String,

    /// The same step has worked at another time, for a kernel of that name if there is one.
    pub has_also_worked: bool,
    /// Its process went on to load or launch something with success.
    pub is_followed_by_success: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Start,
    Compile,
    Load,
    /// Looks a kernel up.
    Kernel,
    /// Looks up a variable, or a symbol that may be one.
    Symbol,
    /// Asks about a kernel, or sets it up for a launch.
    Setup,
    Launch,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Status(i64),
    /// The process ended inside the call.
    Crash,
    /// It had been in the call for a while when it was last seen.
    Hang,
}

#[derive(Clone, PartialEq)]
pub struct Code {
    /// The file that has its bytes.
    pub path: PathBuf,
    /// Where it starts, if that file is a library.
    pub offset: Option<u64>,
    pub source: CodeSource,
    /// It was registered after the runtime had started.
    pub is_late: bool,
    /// Its bundle or else its file, once that has been read.
    pub node: Option<NodeId>,
    /// `None` if the file is not there.
    pub file_size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CodeSource {
    /// The program gave the runtime the file's name, or its bytes.
    File,
    /// The file is kcheck's copy of bytes in memory.
    Memory,
    /// A library or the program itself keeps it as plain data.
    Data,
    /// A library's constructor has registered it with the runtime.
    Registered,
    /// The kernel belongs to that library, which has not registered it.
    Unregistered,
}

/// What a launch asked for, and what the driver said of its kernel. Each is known for some APIs.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Launch {
    pub grid: Option<[u64; 3]>,
    pub block: Option<[u64; 3]>,
    pub dynamic_shared_memory: Option<u64>,
    /// The blocks in a cluster, if the launch has asked for clusters.
    pub cluster: Option<[u64; 3]>,

    /// The size of cluster that the kernel was compiled for.
    pub required_cluster: Option<[u64; 3]>,
    /// The kernel has opted in to clusters that not every GPU can run.
    pub allows_large_clusters: bool,
    pub registers: Option<u64>,
    pub static_shared_memory: Option<u64>,
    /// The largest block that the kernel can have.
    pub max_threads: Option<u64>,
    /// The dynamic shared memory that the kernel has opted in to.
    pub max_dynamic_shared_memory: Option<u64>,
    /// All the shared memory that the GPU can give a block.
    pub gpu_shared_memory: Option<u64>,
}

impl FailedCall {
    pub fn status(&self) -> Option<i64> {
        match self.failure {
            Failure::Status(status) => Some(status),
            Failure::Crash | Failure::Hang => None,
        }
    }

    pub fn status_name(&self) -> Option<&'static str> {
        errors::name_in(self.family?, self.status()?)
    }

    /// The status as the API's headers write it.
    fn status_text(&self) -> Option<String> {
        /// HSA's codes start here, and Level Zero's far above.
        const FIRST_IN_HEXADECIMAL: i64 = 0x1000;
        Some(match self.status()? {
            status @ FIRST_IN_HEXADECIMAL.. => format!("{status:#x}"),
            status => status.to_string(),
        })
    }

    /// Its bundle or file, if that was read.
    pub fn node(&self) -> Option<NodeId> {
        self.code.as_ref()?.node
    }

    pub fn has_source(&self, source: CodeSource) -> bool {
        self.code.as_ref().is_some_and(|code| code.source == source)
    }

    /// The name of its kernel or variable, as its author wrote it.
    pub fn readable_symbol(&self) -> Option<String> {
        let symbol = self.symbol.as_ref()?;
        let name = demangle(symbol).unwrap_or_else(|| symbol.clone());
        Some(shorten(&name, NAME_WIDTH))
    }
}

impl Code {
    pub fn new(path: PathBuf, offset: Option<u64>, source: CodeSource) -> Self {
        Self {
            path,
            offset,
            source,
            is_late: false,
            node: None,
            file_size: None,
        }
    }

    pub fn is_in_memory(&self) -> bool {
        self.source == CodeSource::Memory
    }
}

impl Step {
    /// The word for it in the recorder's log and in JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Compile => "compile",
            Self::Load => "load",
            Self::Kernel => "kernel",
            Self::Symbol => "symbol",
            Self::Setup => "setup",
            Self::Launch => "launch",
        }
    }

    pub fn from_id(id: &str) -> Option<Self> {
        use Step::{Compile, Kernel, Launch, Load, Setup, Start, Symbol};
        let mut all = [Start, Compile, Load, Kernel, Symbol, Setup, Launch].into_iter();
        all.find(|step| step.id() == id)
    }
}

/// Such as `cuLaunchKernel returned 701 (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) for scale(float*)`.
impl fmt::Display for FailedCall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let function = &self.function;
        match self.status_text() {
            Some(status) => write!(out, "{function} returned {status}")?,
            None if self.failure == Failure::Hang => write!(out, "{function} did not return")?,
            None => write!(out, "the process ended inside {function}")?,
        }
        if let Some(name) = self.status_name() {
            write!(out, " ({name})")?;
        }
        if let Some(symbol) = self.readable_symbol() {
            write!(out, " for {symbol}")?;
        }
        Ok(())
    }
}
