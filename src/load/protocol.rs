//! What the supervisor and its worker say to each other.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::scan::Route;
use crate::target::{self, amd, intel};

/// The first argument that makes kcheck a worker.
pub const WORKER_FLAG: &str = "--worker";

/// Each gets one reply, except `Resolve`, which gets one for each lookup. So when a worker dies,
/// the step that killed it is the first without a reply.
#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    Start {
        backend: String,
        library: Option<OsString>,
    },
    Select(usize),
    Load(Route),
    Open(OsString),
    Resolve(Vec<Lookup>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lookup {
    pub is_variable: bool,
    pub key: Key,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Key {
    /// In the module that was loaded last.
    Name(String),
    /// In a library that was opened. With a symbol, an earlier library's definition goes first.
    Address {
        library: OsString,
        offset: u64,
        symbol: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Started(Description),
    /// With the driver's own list of kernels, if it has one.
    Loaded(Option<Vec<String>>),
    Refused(String),
    /// The runtime has no call for this.
    Impossible(String),
}

#[derive(Serialize, Deserialize)]
pub struct Description {
    pub library: String,
    pub version: String,
    pub gpus: Vec<Gpu>,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    pub identity: Identity,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub enum Identity {
    AmdTargetId(String),
    NvidiaCapability(u16),
    IntelDeviceId(u32),
    /// It takes SPIR-V, and no machine code that kcheck knows.
    Other,
}

impl Identity {
    pub fn gpu(&self) -> target::Gpu {
        match *self {
            Self::AmdTargetId(ref id) => target::Gpu::Amd(amd::Isa::from_label(id)),
            Self::NvidiaCapability(sm) => target::Gpu::Nvidia(sm),
            Self::IntelDeviceId(id) => target::Gpu::Intel(intel::Isa::from_device_id(id)),
            Self::Other => target::Gpu::Other("spirv".into()),
        }
    }
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&rmp_serde::to_vec(message).map_err(io::Error::other)?)
}

pub fn receive<T: DeserializeOwned>(stream: impl Read) -> Option<T> {
    rmp_serde::from_read(stream).ok()
}
