//! The child process in which a runtime, and with `--host` a library's constructors, run.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CString, OsStr, OsString};
use std::io::{self, BufReader, Write};

use super::backends::{self, Runtime};
pub use super::protocol::WORKER_FLAG;
use super::protocol::{
    self, Answer, Description, Error, Lookup, Reply, Request, SymbolKey, SymbolKind,
};
use super::providers;
use crate::base::bytes::pool::Pool;
use crate::base::os::{self, Binding, Library};
use crate::formats::image::is_text;
use crate::scan::{Reopener, Route};

struct Worker<'a> {
    runtime: Box<dyn Runtime>,
    /// Holds the loaded module's bytes, which a runtime may read until it is unloaded.
    reopener: Reopener<'a>,
    /// Holds them instead, if the runtime cannot have them where they are.
    copy: Vec<u64>,
    libraries: HashMap<OsString, Library>,
}

/// Answers the requests of the process that started this one.
pub fn serve() -> io::Result<()> {
    let (requests, mut channel) = os::become_worker()?;
    let mut requests = BufReader::new(requests);
    let Some(Request::Start {
        backend,
        library,
        is_probe,
    }) = protocol::receive(&mut requests)
    else {
        return Ok(());
    };
    let pool = Pool::default();
    let mut worker = match Worker::start(&backend, library.as_deref(), is_probe, &pool) {
        Ok((worker, description)) => {
            answer(&mut channel, Ok(Reply::Started(description)))?;
            worker
        }
        Err(error) => return answer(&mut channel, Err(error)),
    };

    while let Some(request) = protocol::receive(&mut requests) {
        match request {
            Request::Start { .. } => break,
            Request::Select(gpu) => answer(&mut channel, worker.select(gpu))?,
            Request::Load(route) => answer(&mut channel, worker.load(&route))?,
            Request::Open {
                path,
                is_python_module,
            } => answer(&mut channel, worker.open(path, is_python_module))?,
            Request::TryKernel(image) => answer(&mut channel, worker.try_kernel(&image))?,
            Request::TryCompiler { library, target } => {
                let image = backends::compile(library.as_ref(), &target);
                answer(&mut channel, image.and_then(|it| worker.try_kernel(&it)))?;
            }
            Request::TryCudaRuntime(library) => {
                let counted = backends::start_cuda_runtime(&library);
                answer(&mut channel, counted.map(|()| Reply::Done))?;
            }
            Request::Resolve(lookups) => {
                for lookup in lookups {
                    answer(&mut channel, worker.resolve(lookup))?;
                }
            }
        }
    }
    Ok(())
}

fn answer(channel: impl Write, answer: Answer) -> io::Result<()> {
    // This gets the runtime's words into the log.
    os::flush_c_streams();
    protocol::send(channel, &answer)
}

impl<'a> Worker<'a> {
    fn start(
        backend: &str,
        library: Option<&OsStr>,
        is_probe: bool,
        pool: &'a Pool,
    ) -> Result<(Self, Description), Error> {
        let backend = backends::by_name(backend).expect("the supervisor is the same program");
        let library = match library {
            Some(path) => Library::open(path, Binding::Linked),
            None => backends::open_by_name(backend.api.library_names),
        };
        let library = library.map_err(Error::Refused)?;

        let path = library.path();
        let started = if is_probe {
            backend.start_probe(&library)?
        } else {
            (backend.start)(&library).map_err(|error| {
                Error::Refused(format!("{path} did not start: {}", error.into_text()))
            })?
        };
        let worker = Self {
            runtime: started.runtime,
            reopener: Reopener::new(pool),
            copy: Vec::new(),
            libraries: HashMap::new(),
        };
        let description = Description {
            library: path,
            version: started.version,
            gpus: started.gpus,
        };
        Ok((worker, description))
    }

    fn select(&mut self, gpu: usize) -> Answer {
        self.runtime.select(gpu)?;
        Ok(Reply::Done)
    }

    fn load(&mut self, route: &Route) -> Answer {
        self.runtime.unload();
        let opened = self.reopener.open(route);
        let mut image = opened.map_err(|fault| Error::refused(fault.cause()))?;

        // Runtimes expect aligned headers, and PTX that ends in a NUL. HIP 6 also opens the file
        // behind a mapping, which fails for a temporary one.
        let is_aligned = image.as_ptr().cast::<u64>().is_aligned();
        if route.is_packed() || !is_aligned || is_text(image) {
            image = aligned_copy(image, &mut self.copy);
        }

        // SAFETY: the bytes are as the runtime needs them, and only the next load replaces them.
        unsafe { self.runtime.load(image)? };

        let objections = self.runtime.objections();
        if !objections.is_empty() {
            return Ok(Reply::Objected(objections));
        }
        Ok(self
            .runtime
            .kernel_names()
            .map_or(Reply::Done, Reply::Listed))
    }

    fn try_kernel(&mut self, image: &[u8]) -> Answer {
        self.runtime.unload();
        let image = aligned_copy(image, &mut self.copy);
        // SAFETY: the copy is as the runtime needs it, and only the next load replaces it.
        unsafe { self.runtime.load(image)? };
        self.runtime
            .resolve(SymbolKind::Kernel, backends::PROBE_KERNEL)?;
        Ok(Reply::Done)
    }

    fn open(&mut self, path: OsString, is_python_module: bool) -> Answer {
        let binding = if is_python_module {
            Binding::Local
        } else {
            Binding::Global
        };
        let library = providers::open_with_providers(&path, binding)?;
        self.libraries.insert(path, library);
        Ok(Reply::Done)
    }

    fn resolve(&mut self, lookup: Lookup) -> Answer {
        match lookup.key {
            SymbolKey::Name(name) => {
                let name = CString::new(name).map_err(|error| Error::refused(error.to_string()))?;
                self.runtime.resolve(lookup.kind, &name)?;
            }
            SymbolKey::Address {
                library,
                offset,
                symbol,
            } => {
                let library = &self.libraries[&library];
                let shared = symbol.and_then(|symbol| Library::process().address_of(&symbol));
                let address = shared.unwrap_or_else(|| library.address_at(offset));
                self.runtime
                    .resolve_address(library, lookup.kind, address)?;
            }
        }
        Ok(Reply::Done)
    }
}

/// Copies `image` into `room`, with a NUL after it.
fn aligned_copy<'a>(image: &[u8], room: &'a mut Vec<u64>) -> &'a [u8] {
    *room = vec![0; image.len() / size_of::<u64>() + 1];
    let copy = &mut object::pod::bytes_of_slice_mut(room)[..image.len()];
    copy.copy_from_slice(image);
    copy
}
