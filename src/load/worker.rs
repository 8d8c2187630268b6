//! The child process in which a runtime, and with `--host` a library's constructors, run.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CString, OsString};
use std::io::{self, BufReader};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use super::backends::{self, Library, Runtime};
pub use super::protocol::WORKER_FLAG;
use super::protocol::{self, Key, Lookup, Reply, Request};
use crate::bytes::pool::Pool;
use crate::scan::{Reopener, Route};

struct Worker<'a> {
    runtime: Box<dyn Runtime>,
    /// Holds the loaded module's bytes, which a runtime may read until it is unloaded.
    reopener: Reopener<'a>,
    copy: Vec<u64>,
    libraries: HashMap<OsString, Library>,
}

pub fn serve() -> io::Result<()> {
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let nothing = std::fs::File::open("/dev/null")?;
    // SAFETY: system calls on this process alone, with valid arguments. They end it with its
    // supervisor, keep the channel from its children, and spare the disk a core dump.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO);
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
    }
    let mut requests = BufReader::new(&channel);
    let reply = |reply: Result<Reply, String>| {
        // SAFETY: flushing all C streams is always sound. It gets the runtime's words into the log.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        protocol::send(&channel, &reply.unwrap_or_else(Reply::Refused))
    };
    let Some(Request::Start { backend, library }) = protocol::receive(&mut requests) else {
        return Ok(());
    };
    let (runtime, description) = match backends::start(&backend, library) {
        Ok(started) => started,
        Err(cause) => return reply(Err(cause)),
    };
    reply(Ok(Reply::Started(description)))?;
    let pool = Pool::default();
    let mut worker = Worker {
        runtime,
        reopener: Reopener::new(&pool),
        copy: Vec::new(),
        libraries: HashMap::new(),
    };
    while let Some(request) = protocol::receive(&mut requests) {
        match request {
            Request::Select(gpu) => reply(worker.runtime.select(gpu).map(|()| Reply::Done))?,
            Request::Load(route) => reply(worker.load(&route))?,
            Request::Open(path) => reply(worker.open(path))?,
            Request::Resolve(lookups) => lookups
                .into_iter()
                .try_for_each(|lookup| reply(worker.resolve(lookup)))?,
            Request::Start { .. } => break,
        }
    }
    Ok(())
}

impl Worker<'_> {
    fn load(&mut self, route: &Route) -> Result<Reply, String> {
        self.runtime.unload();
        let mut image = self
            .reopener
            .open(route)
            .map_err(|fault| fault.cause().to_owned())?;
        // Runtimes expect aligned headers, and PTX that ends in a NUL. HIP 6 also opens the file
        // behind a mapping, which fails for a temporary one.
        if route.is_packed()
            || !image.as_ptr().cast::<u64>().is_aligned()
            || crate::image::is_text(image)
        {
            self.copy = vec![0; image.len() / 8 + 1];
            // SAFETY: the words are at least that many bytes, and any bytes are valid words.
            let copy = unsafe {
                std::slice::from_raw_parts_mut(self.copy.as_mut_ptr().cast::<u8>(), image.len())
            };
            copy.copy_from_slice(image);
            image = copy;
        }
        self.runtime.load(image).map(Reply::Loaded)
    }

    fn open(&mut self, path: OsString) -> Result<Reply, String> {
        self.runtime.prepare_for_libraries();
        self.libraries.insert(path.clone(), Library::open(&path)?);
        Ok(Reply::Done)
    }

    fn resolve(&mut self, Lookup { is_variable, key }: Lookup) -> Result<Reply, String> {
        match key {
            Key::Name(name) => self.runtime.resolve(
                &CString::new(name).map_err(|error| error.to_string())?,
                is_variable,
            ),
            Key::Address {
                library,
                offset,
                symbol,
            } => {
                let library = &self.libraries[&library];
                let shared = symbol.and_then(|symbol| Library::process().address_of(&symbol));
                self.runtime.resolve_address(
                    shared.unwrap_or_else(|| library.address_at(offset)),
                    is_variable,
                )
            }
        }
    }
}
