//! What the supervisor and a worker say to each other.
//!
//! Each request gets one answer, except `Resolve`, which gets one for each lookup. So when a
//! worker dies, the step that killed it is the first without an answer.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::target::{self, amd, intel};
use crate::model::VulkanDevice;
use crate::scan::Route;

/// The first argument that makes kcheck a worker.
pub const WORKER_FLAG: &str = "--worker";

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// Opens a runtime. It comes first, and only once.
    Start {
        backend: String,
        library: Option<OsString>,
        is_probe: bool,
    },
    /// Chooses the GPU with this ordinal.
    Select(usize),
    /// Loads a module, in place of the last one.
    Load(Route),
    /// Opens a host library, which stays open.
    Open {
        path: OsString,
        is_python_module: bool,
    },
    Resolve(Vec<Lookup>),
    /// Loads a module of kcheck's own, and looks its one kernel up.
    TryKernel(Vec<u8>),
    /// Has hipRTC or NVRTC compile a kernel for this target, and then tries that.
    TryCompiler {
        library: OsString,
        target: String,
    },
    /// Has this libcudart count the GPUs.
    TryCudaRuntime(OsString),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lookup {
    pub kind: SymbolKind,
    pub key: SymbolKey,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    Kernel,
    Variable,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum SymbolKey {
    /// A name in the module that was loaded last.
    Name(String),
    /// An address in a library that was opened.
    Address {
        library: OsString,
        offset: u64,
        /// The symbol through which an earlier library's definition takes its place.
        symbol: Option<String>,
    },
}

pub type Answer = Result<Reply, Error>;

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Started(Description),
    /// A module loaded, and the runtime lists these kernels in it.
    Listed(Vec<String>),
    /// A module loaded, and a validation layer said that it should not have.
    Objected(Vec<String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Error {
    /// The runtime said no. The text has its own name and number for the error.
    Refused(String),
    /// The step could not be tried, for this reason. That says nothing about the code.
    Unsupported(String),
}

/// A runtime that has started.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub library: String,
    pub version: String,
    pub gpus: Vec<Gpu>,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    pub chip: Chip,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub enum Chip {
    AmdTargetId(String),
    NvidiaCapability(u16),
    IntelDeviceId(u32),
    /// It takes SPIR-V, and no machine code that kcheck knows.
    Other,
    /// It takes SPIR-V too, and is no GPU.
    Cpu,
    Vulkan(Box<VulkanDevice>),
}

impl SymbolKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Variable => "variable",
        }
    }
}

impl Error {
    pub fn refused(cause: impl Into<String>) -> Self {
        Self::Refused(cause.into())
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::Unsupported(reason.into())
    }

    /// A failure with a runtime's error code, and the name that the runtime gives it.
    pub fn with_code(name: Option<String>, code: i32) -> Self {
        let name = name.as_deref().unwrap_or("unknown error");
        Self::Refused(format!("{name} ({code})"))
    }

    /// A new worker lists fewer GPUs than the first one did.
    pub fn gpu_is_gone() -> Self {
        Self::refused("the GPU is gone")
    }

    pub fn into_text(self) -> String {
        match self {
            Self::Refused(text) | Self::Unsupported(text) => text,
        }
    }
}

impl Chip {
    pub fn is_cpu(&self) -> bool {
        match self {
            Self::Vulkan(device) => device.is_cpu,
            _ => matches!(self, Self::Cpu),
        }
    }

    pub fn gpu(&self) -> target::Gpu {
        match *self {
            Self::AmdTargetId(ref id) => target::Gpu::Amd(amd::Isa::from_label(id)),
            Self::NvidiaCapability(sm) => target::Gpu::Nvidia(sm),
            Self::IntelDeviceId(id) => target::Gpu::Intel(intel::Isa::from_device_id(id)),
            Self::Vulkan(ref device) => device.gpu(),
            Self::Other | Self::Cpu => target::Gpu::Other("spirv".into()),
        }
    }
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&rmp_serde::to_vec(message).map_err(io::Error::other)?)
}

/// `None` if the other side has gone, or the stream's time limit has passed.
pub fn receive<T: DeserializeOwned>(stream: impl Read) -> Option<T> {
    rmp_serde::from_read(stream).ok()
}
