//! A runtime that outlives its crashes: a new worker is brought back to where the last one was.

use std::path::PathBuf;
use std::time::Duration;

use super::Job;
use super::process::{Process, WorkerExit};
use super::protocol::{Description, Lookup, Reply, Request};
use crate::model::{Attempt, FailureKind, LoadFailure, NodeId, Tally};
use crate::names::NameId;

/// Each death costs a start of the runtime, and a library may have thousands of fatal names.
const MAX_DEATHS: usize = 8;
const HANG_WEIGHT: usize = 4;

pub struct Session {
    pub backend: &'static str,
    timeout: Duration,
    process: Option<Process>,
    /// What a new worker must be told first.
    preamble: Vec<Request>,
    /// A GPU that was selected ahead of need, whose reply is still to be read.
    guess: Option<usize>,
    log: String,
}

impl Session {
    /// Returns at once, so that the runtime starts while the inputs are read.
    pub fn begin(
        backend: &'static str,
        library: Option<PathBuf>,
        timeout: Duration,
    ) -> Result<Self, String> {
        let mut session = Self {
            backend,
            timeout,
            process: None,
            preamble: Vec::new(),
            guess: None,
            log: String::new(),
        };
        let start = Request::Start {
            backend: backend.into(),
            library: library.map(Into::into),
        };
        session.send(&start).map_err(|death| death.cause)?;
        session.preamble.push(start);
        Ok(session)
    }

    /// Returns at once too: making a context takes CUDA longer than starting does.
    pub fn expect(&mut self, gpu: usize) {
        self.guess = self.send(&Request::Select(gpu)).ok().map(|()| gpu);
    }

    /// Waits for the runtime to have started.
    pub fn description(&mut self) -> Result<Description, String> {
        let (reply, log) = (self.receive(), self.take_log());
        let cause = match reply {
            Ok(Reply::Started(description)) => return Ok(description),
            Ok(Reply::Refused(cause)) | Err(WorkerExit { cause, .. }) => cause,
            Ok(_) => "it answered out of turn".into(),
        };
        Err(log
            .lines()
            .last()
            .map_or(cause.clone(), |line| format!("{cause}; it printed: {line}")))
    }

    /// Takes effect with the next request. Libraries that were opened stay with the worker, so it goes.
    pub fn select(&mut self, gpu: usize) {
        if self.preamble.len() > 1 {
            self.process = None;
        }
        self.preamble.truncate(1);
        self.preamble.push(Request::Select(gpu));
        let reply = match self.guess.take() {
            _ if self.process.is_none() => return,
            Some(guess) => self.receive().ok().filter(|_| guess == gpu),
            None => self.ask(&Request::Select(gpu)).ok(),
        };
        if !matches!(reply, Some(Reply::Done)) {
            self.process = None;
        }
    }

    /// Sends `request` and, if it succeeds, repeats it to every later worker.
    pub fn establish(&mut self, request: Request) -> Result<Reply, String> {
        match self.ask(&request).map_err(|death| death.cause)? {
            Reply::Refused(cause) | Reply::Impossible(cause) => Err(cause),
            reply => {
                self.preamble.push(request);
                Ok(reply)
            }
        }
    }

    pub fn forget_last(&mut self) {
        self.preamble.pop();
    }

    fn ask(&mut self, request: &Request) -> Result<Reply, WorkerExit> {
        self.send(request)?;
        self.receive()
    }

    fn send(&mut self, request: &Request) -> Result<(), WorkerExit> {
        if self.process.is_none() {
            let failure = |cause| WorkerExit {
                cause,
                is_hang: true,
            };
            self.process = Some(
                Process::spawn(self.timeout)
                    .map_err(|error| failure(format!("cannot start a worker: {error}")))?,
            );
            for earlier in self.preamble.clone() {
                if let Reply::Refused(cause) = self.ask(&earlier)? {
                    self.process = None;
                    return Err(failure(cause));
                }
            }
            self.process
                .iter_mut()
                .for_each(|process| drop(process.take_log()));
        }
        self.process
            .iter_mut()
            .for_each(|process| process.send(request));
        Ok(())
    }

    fn receive(&mut self) -> Result<Reply, WorkerExit> {
        let reply = self.process.as_mut().expect("a request was sent").receive();
        if reply.is_err() {
            self.log = self.take_log();
            self.process = None;
        }
        reply
    }

    pub fn take_log(&mut self) -> String {
        std::mem::take(&mut self.log)
            + &self
                .process
                .as_mut()
                .map(Process::take_log)
                .unwrap_or_default()
    }
}

impl Job<'_> {
    pub fn attempt(&self, node: NodeId) -> Attempt {
        let (device, backend, none) = (self.device.clone(), self.session.backend, Tally::default());
        Attempt {
            node,
            device,
            backend,
            kernels: none,
            variables: none,
            failures: Vec::new(),
            undeclared: Vec::new(),
            log: String::new(),
        }
    }

    /// Records that the module or library did not load, and so none of its symbols.
    pub fn refuse(&mut self, mut attempt: Attempt, cause: String, symbols: &[(NameId, Lookup)]) {
        attempt.variables.failed = symbols
            .iter()
            .filter(|(_, lookup)| lookup.is_variable)
            .count();
        attempt.kernels.failed = symbols.len() - attempt.variables.failed;
        attempt.failures.push(LoadFailure {
            kind: FailureKind::Module,
            cause,
            symbols: Vec::new(),
        });
        self.progress.advance(symbols.len() as u64);
        self.finish(attempt);
    }

    pub fn resolve(&mut self, mut attempt: Attempt, symbols: &[(NameId, Lookup)]) {
        let (mut deaths, mut is_asked) = (0, false);
        for (index, (name, lookup)) in symbols.iter().enumerate() {
            self.progress.advance(1);
            let (noun, tally) = if lookup.is_variable {
                ("variable", &mut attempt.variables)
            } else {
                ("kernel", &mut attempt.kernels)
            };
            if deaths >= MAX_DEATHS {
                self.results.record_skipped(
                    1,
                    noun,
                    "the runtime kept crashing or hanging on the ones before",
                );
                continue;
            }
            let rest = || {
                Request::Resolve(
                    symbols[index..]
                        .iter()
                        .map(|(_, lookup)| lookup.clone())
                        .collect(),
                )
            };
            let reply = if std::mem::replace(&mut is_asked, true) {
                self.session.receive()
            } else {
                self.session.ask(&rest())
            };
            let (kind, cause) = match reply {
                Ok(Reply::Refused(cause)) => (FailureKind::Lookup, cause),
                Ok(Reply::Impossible(reason)) => {
                    self.results.record_skipped(1, noun, &reason);
                    continue;
                }
                Ok(_) => {
                    tally.resolved += 1;
                    continue;
                }
                Err(WorkerExit { cause, is_hang }) => {
                    (deaths, is_asked) = (deaths + if is_hang { HANG_WEIGHT } else { 1 }, false);
                    (FailureKind::Crash, cause)
                }
            };
            tally.failed += 1;
            match attempt
                .failures
                .iter_mut()
                .find(|failure| failure.kind == kind && failure.cause == cause)
            {
                Some(failure) => failure.symbols.push(*name),
                None => attempt.failures.push(LoadFailure {
                    kind,
                    cause,
                    symbols: vec![*name],
                }),
            }
        }
        self.finish(attempt);
    }

    fn finish(&mut self, mut attempt: Attempt) {
        attempt.log += &self.session.take_log();
        self.results.attempts.push(attempt);
    }
}
