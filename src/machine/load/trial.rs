//! One module or host library on one GPU: its lookups, and the record of how they went.

use super::Job;
use super::protocol::{Lookup, Reply, SymbolKind};
use super::session::{Failure, Session};
use crate::base::names::NameId;
use crate::model::{Attempt, FailureKind, LoadFailure, LoadResults, NodeId, Tally, Unfinished};

/// Each costs a start of the runtime, and a library may have thousands of fatal names.
const MAX_CRASHES: usize = 8;
const MAX_TIMEOUTS: usize = 2;

/// A kernel or variable, and how a worker finds it.
pub struct Symbol {
    pub name: NameId,
    pub lookup: Lookup,
}

pub struct Trial<'a> {
    job: &'a Job<'a>,
    symbols: Vec<Symbol>,
    pub attempt: Attempt,
    /// What was not tried or not finished.
    results: LoadResults,
    crashes: usize,
    timeouts: usize,
}

impl<'a> Trial<'a> {
    pub fn new(job: &'a Job<'a>, node: NodeId, symbols: Vec<Symbol>) -> Self {
        Self {
            job,
            symbols,
            attempt: Attempt {
                node,
                device: job.device.clone(),
                backend: job.backend.api.name,
                kernels: Tally::default(),
                variables: Tally::default(),
                failures: Vec::new(),
                undeclared: Vec::new(),
                log: String::new(),
            },
            results: LoadResults::default(),
            crashes: 0,
            timeouts: 0,
        }
    }

    /// Ends the trial of code that did not load.
    pub fn not_loaded(mut self, session: &mut Session, failure: &Failure) -> LoadResults {
        self.attempt.log += &session.take_log();
        self.job.progress.advance(self.symbols.len() as u64);

        match failure {
            Failure::Unsupported(reason) => self.results.record_skipped(1, "image", reason),
            Failure::Unfinished(_) => self.record_unfinished(failure),
            Failure::Refused(_) | Failure::Crashed(_) | Failure::Hung(_) => {
                for index in 0..self.symbols.len() {
                    self.tally(index).failed += 1;
                }
                self.failure(FailureKind::Module, failure.to_string());
                self.results.attempts.push(self.attempt);
            }
        }
        self.results
    }

    /// Ends the trial of code that has loaded, by looking up each of its symbols.
    pub fn resolve(mut self, session: &mut Session) -> LoadResults {
        let mut next = 0;
        while next < self.symbols.len() && !self.has_given_up() {
            let lookups = self.symbols[next..].iter().map(|it| it.lookup.clone());
            for result in session.resolve(lookups.collect()) {
                self.record(next, result);
                next += 1;
            }
        }

        for symbol in &self.symbols[next..] {
            let reason = "the runtime kept crashing or running out of time on the ones before";
            self.results
                .record_skipped(1, symbol.lookup.kind.noun(), reason);
        }
        self.job.progress.advance(self.symbols.len() as u64);
        self.attempt.log += &session.take_log();
        self.results.attempts.push(self.attempt);
        self.results
    }

    fn has_given_up(&self) -> bool {
        self.crashes >= MAX_CRASHES || self.timeouts >= MAX_TIMEOUTS
    }

    /// Records how the lookup of the symbol at `index` went.
    fn record(&mut self, index: usize, result: Result<Reply, Failure>) {
        let Err(failure) = result else {
            self.tally(index).resolved += 1;
            return;
        };

        let kind = match &failure {
            Failure::Unsupported(reason) => {
                let noun = self.symbols[index].lookup.kind.noun();
                return self.results.record_skipped(1, noun, reason);
            }
            Failure::Unfinished(_) => {
                self.timeouts += 1;
                return self.record_unfinished(&failure);
            }
            Failure::Refused(_) => FailureKind::Lookup,
            Failure::Crashed(_) => {
                self.crashes += 1;
                FailureKind::Crash
            }
            Failure::Hung(_) => {
                self.timeouts += 1;
                FailureKind::Crash
            }
        };
        self.tally(index).failed += 1;
        let name = self.symbols[index].name;
        self.failure(kind, failure.to_string()).symbols.push(name);
    }

    fn record_unfinished(&mut self, failure: &Failure) {
        if self.results.unfinished.is_empty() {
            self.results.unfinished.push(Unfinished {
                node: Some(self.attempt.node),
                device: self.job.device.clone(),
                reason: failure.to_string(),
            });
        }
    }

    /// The tally that the symbol at `index` counts in.
    fn tally(&mut self, index: usize) -> &mut Tally {
        match self.symbols[index].lookup.kind {
            SymbolKind::Kernel => &mut self.attempt.kernels,
            SymbolKind::Variable => &mut self.attempt.variables,
        }
    }

    /// The attempt's entry for failures of this kind and cause, which is added if it is new.
    fn failure(&mut self, kind: FailureKind, cause: String) -> &mut LoadFailure {
        let failures = &mut self.attempt.failures;
        let is_same = |failure: &LoadFailure| failure.kind == kind && failure.cause == cause;
        let index = failures.iter().position(is_same).unwrap_or(failures.len());
        if index == failures.len() {
            failures.push(LoadFailure {
                kind,
                cause,
                symbols: Vec::new(),
            });
        }
        &mut failures[index]
    }
}
