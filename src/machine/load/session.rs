//! A runtime that outlives its crashes: a new worker is brought to where the last one was.

use std::path::PathBuf;
use std::time::Duration;

use super::backends::{Backend, Setting};
use super::process::{Process, Silence};
use super::protocol::{Description, Error, Lookup, Reply, Request};

/// The position of `Select` in a session's history. Only `Start` comes before it.
const SELECT_STEP: usize = 1;

/// A driver's cache would answer for a compiler that is missing.
const PROBE_ENVIRONMENT: &[Setting] = &[
    Setting {
        name: "CUDA_CACHE_DISABLE",
        value: "1",
    },
    Setting {
        name: "NEO_CACHE_PERSISTENT",
        value: "0",
    },
];

/// What it takes to start a worker.
#[derive(Clone)]
pub struct Launch {
    pub backend: &'static Backend,
    pub library: Option<PathBuf>,
    /// How long one step may take.
    pub timeout: Duration,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Lead,
    Helper,
    /// It tries the runtime itself, with a kernel of kcheck's own.
    Probe,
}

impl Launch {
    fn environment(&self) -> Vec<&'static Setting> {
        let mut settings = Vec::from_iter(self.backend.environment);
        match self.role {
            Role::Lead => {}
            Role::Helper => settings.extend(self.backend.helper_environment),
            Role::Probe => settings.extend(PROBE_ENVIRONMENT),
        }
        settings
    }
}

pub struct Session {
    pub launch: Launch,
    /// The requests that bring a new worker to the present state.
    history: Vec<Request>,
    worker: Option<Process>,
    /// How many of those requests the worker has answered. The rest are on their way.
    answered: usize,
    /// What workers that are gone had printed.
    log: String,
}

/// Why a step did not succeed.
pub enum Failure {
    Refused(String),
    /// The step could not be tried, which says nothing about the code.
    Unsupported(String),
    Crashed(String),
    /// The time ran out while the runtime was waiting for something.
    Hung(Duration),
    /// The time ran out while the runtime was computing, which says nothing about the code.
    Unfinished(Duration),
}

impl Session {
    /// Returns at once, so that the runtime starts while other work is done.
    pub fn begin(launch: Launch) -> Self {
        let start = Request::Start {
            backend: launch.backend.api.name.into(),
            library: launch.library.clone().map(Into::into),
            is_probe: launch.role == Role::Probe,
        };
        Self::with_history(launch, vec![start])
    }

    /// Begins a helper's session in the same state.
    pub fn twin(&self) -> Self {
        let launch = Launch {
            role: Role::Helper,
            ..self.launch.clone()
        };
        Self::with_history(launch, self.history.clone())
    }

    fn with_history(launch: Launch, history: Vec<Request>) -> Self {
        let mut session = Self {
            launch,
            history,
            worker: None,
            answered: 0,
            log: String::new(),
        };
        // If this fails, so does the first step that needs the worker.
        let _ = session.running_worker();
        session
    }

    /// Whether both have chosen the same GPU, and done nothing else.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.selected_gpu().is_some() && self.selected_gpu() == other.selected_gpu()
    }

    fn selected_gpu(&self) -> Option<usize> {
        match self.history[SELECT_STEP..] {
            [Request::Select(gpu)] => Some(gpu),
            _ => None,
        }
    }

    /// Tells the worker to end, and returns at once.
    pub fn dismiss(&mut self) {
        if let Some(worker) = &self.worker {
            worker.dismiss();
        }
    }

    /// Waits for the runtime to have started. It is the first thing to ask of a session.
    pub fn description(&mut self) -> Result<Description, String> {
        self.started().map_err(|failure| self.explain(&failure))
    }

    /// Like [`Self::description`], with the failure as it came.
    pub fn started(&mut self) -> Result<Description, Failure> {
        let Reply::Started(description) = self.receive()? else {
            return Err(Failure::Refused("it answered out of turn".into()));
        };
        self.answered += 1;
        Ok(description)
    }

    /// Chooses a GPU and returns at once. A worker that has been used for anything else is ended.
    pub fn select(&mut self, gpu: usize) {
        match self.history[SELECT_STEP..] {
            [Request::Select(selected)] if selected == gpu => return,
            [] => {}
            _ => self.worker = None,
        }

        let request = Request::Select(gpu);
        if let Some(worker) = &mut self.worker {
            worker.send(&request);
        }
        self.history.truncate(SELECT_STEP);
        self.history.push(request);
    }

    /// Waits for the GPU to be ready. The error says why it cannot be used.
    pub fn wait_until_ready(&mut self) -> Result<(), String> {
        self.catch_up().map_err(|failure| self.explain(&failure))
    }

    /// Sends a request that no later worker needs.
    pub fn ask(&mut self, request: &Request) -> Result<Reply, Failure> {
        self.send(request)?;
        self.receive()
    }

    /// Sends `request` and, if it succeeds, repeats it to every later worker.
    pub fn establish(&mut self, request: Request) -> Result<Reply, Failure> {
        self.send(&request)?;
        let reply = self.receive()?;
        self.history.push(request);
        self.answered += 1;
        Ok(reply)
    }

    /// Stops repeating the request that was established last.
    pub fn forget_last(&mut self) {
        self.history.pop();
        self.answered = self.answered.min(self.history.len());
    }

    /// Returns a result for each lookup, up to and including the first that ends the worker.
    pub fn resolve(&mut self, lookups: Vec<Lookup>) -> Vec<Result<Reply, Failure>> {
        let count = lookups.len();
        if let Err(failure) = self.send(&Request::Resolve(lookups)) {
            return vec![Err(failure)];
        }

        let mut results = Vec::new();
        while results.len() < count && self.worker.is_some() {
            results.push(self.receive());
        }
        results
    }

    /// What the runtime has printed since the last call.
    pub fn take_log(&mut self) -> String {
        let mut log = std::mem::take(&mut self.log);
        if let Some(worker) = &mut self.worker {
            log += &worker.take_log();
        }
        log
    }

    fn explain(&mut self, failure: &Failure) -> String {
        match self.take_log().lines().last() {
            Some(line) => format!("{failure}; it printed: {line}"),
            None => failure.to_string(),
        }
    }

    /// If there is no worker, starts one and sends it the history.
    fn running_worker(&mut self) -> Result<&mut Process, Failure> {
        if let Some(ref mut worker) = self.worker {
            return Ok(worker);
        }

        let mut worker = Process::spawn(&self.launch.environment(), self.launch.timeout)
            .map_err(|error| Failure::Unsupported(format!("cannot start a worker: {error}")))?;
        for request in &self.history {
            worker.send(request);
        }
        self.answered = 0;
        Ok(self.worker.insert(worker))
    }

    /// Waits for the worker to have answered all of the history.
    fn catch_up(&mut self) -> Result<(), Failure> {
        self.running_worker()?;
        while self.answered < self.history.len() {
            if let Err(failure) = self.receive() {
                self.end_worker();
                return Err(failure);
            }
            self.answered += 1;
            // What it prints on the way is about no step that is still to be judged.
            self.running_worker()?.take_log();
        }
        Ok(())
    }

    fn send(&mut self, request: &Request) -> Result<(), Failure> {
        self.catch_up()?;
        self.running_worker()?.send(request);
        Ok(())
    }

    fn receive(&mut self) -> Result<Reply, Failure> {
        let silence = match self.running_worker()?.receive() {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(Error::Refused(cause))) => return Err(Failure::Refused(cause)),
            Ok(Err(Error::Unsupported(reason))) => return Err(Failure::Unsupported(reason)),
            Err(silence) => silence,
        };

        self.end_worker();
        Err(match silence {
            Silence::Died(cause) => Failure::Crashed(cause),
            Silence::Hung => Failure::Hung(self.launch.timeout),
            Silence::StillWorking => Failure::Unfinished(self.launch.timeout),
        })
    }

    /// The next step gets a new worker.
    pub fn end_worker(&mut self) {
        self.log = self.take_log();
        self.worker = None;
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Refused(text) | Self::Unsupported(text) | Self::Crashed(text) => {
                out.write_str(text)
            }
            Self::Hung(time) => write!(out, "no answer in {time:?} (see --timeout)"),
            Self::Unfinished(time) => write!(
                out,
                "the runtime was still working after {time:?}; raise --timeout"
            ),
        }
    }
}
