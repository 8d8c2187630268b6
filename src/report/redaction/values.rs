//! The places in the model that hold a path, a name or a log.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::Redaction;
use crate::base::names::stable::pseudonym;
use crate::judge::diagnosis::diagnose;
use crate::judge::gate::Outcome;
use crate::machine::system::environment::Environment;
use crate::model::{Execution, Inventory, LoadResults, Question, Subject, System};

impl Redaction {
    pub(super) fn environment(&self, environment: &mut Environment) {
        self.cause(&mut environment.os);
        for (_, value) in &mut environment.variables {
            self.value(value);
        }
    }

    /// Redacts what rules put into sentences. The paths by which files are opened again stay, and
    /// so do the names of libraries, which rules go by.
    pub(super) fn subject(&self, subject: &mut Subject) {
        let mut found = Values::default();
        found.add_inventory(&mut subject.inventory);
        found.add_system(&mut subject.system);
        if let Question::Program(execution) = &mut subject.question {
            found.add_execution(execution);
        }
        if let Some(load) = &mut subject.load {
            found.add_load(load);
        }

        found.names.into_iter().for_each(|name| self.value(name));
        found.causes.into_iter().for_each(|cause| self.cause(cause));
        for path in found.paths {
            let mut text = path.to_string_lossy().into_owned();
            self.value(&mut text);
            *path = text.into();
        }
    }

    /// Redacts the symbols and the logs. Rules have to see those as they are, and never quote them
    /// in a sentence.
    pub(super) fn outcome(&self, outcome: &mut Outcome) {
        // A log may quote any part of a name.
        let keeps_logs = self.symbols.is_none();
        if let Question::Program(execution) = &mut outcome.question {
            // No list of the forms of a secret is complete, so none of the program's own words stay.
            execution.command.clone_from(&execution.program_name);
            self.value(&mut execution.command);
            execution.error_output = diagnose(&execution.error_output, None).messages.join("\n");
        }
        for attempt in outcome.load.iter_mut().flat_map(|load| &mut load.attempts) {
            attempt.log.retain(|_| keeps_logs);
            self.value(&mut attempt.log);
        }

        let mut symbols = BTreeSet::new();
        let summaries = outcome.causes.iter_mut().map(|cause| &mut cause.summary);
        for finding in outcome.findings.iter_mut().chain(summaries) {
            symbols.extend(finding.symbols.iter().copied());
            finding.log.retain(|_| keeps_logs);
            finding.log.iter_mut().for_each(|line| self.value(line));
        }

        let names = &mut outcome.inventory.names;
        for id in symbols {
            let hide = |name: &str| match self.symbols {
                Some(_) => pseudonym(names.bytes(id)),
                None => self.author.hide_in_symbol(name),
            };
            let (mangled, demangled) = (hide(&names.mangled(id)), hide(&names.demangled(id)));
            names.replace(id, mangled, demangled);
        }
    }
}

#[derive(Default)]
struct Values<'a> {
    names: Vec<&'a mut String>,
    /// Paths, and the values of variables.
    paths: Vec<&'a mut OsString>,
    causes: Vec<&'a mut String>,
}

impl<'a> Values<'a> {
    fn add_inventory(&mut self, inventory: &'a mut Inventory) {
        let Self { names, causes, .. } = self;
        names.extend(inventory.nodes.values_mut().map(|it| &mut it.label));
        names.extend(inventory.packages.values_mut().map(|it| &mut it.name));
        let entries = inventory.cache_entries.iter_mut();
        names.extend(entries.flat_map(|entry| &mut entry.missing));
        for code in &mut inventory.external_code {
            names.push(&mut code.pattern);
            names.extend(code.needed.iter_mut().map(|file| &mut file.name));
        }
        let images = inventory.images.values_mut();
        causes.extend(images.flat_map(|image| &mut image.contents.compiler));
        causes.extend(inventory.problems.iter_mut().map(|it| &mut it.fault.cause));

        for program in &mut inventory.programs.list {
            let files = program.files.iter_mut();
            self.paths
                .extend(files.map(|file| file.path.as_mut_os_string()));
            let missing = program.missing.iter_mut();
            let nearby = missing.flat_map(|it| &mut it.near_miss);
            self.paths.extend(nearby.map(|it| it.as_mut_os_string()));
        }
    }

    fn add_system(&mut self, system: &'a mut System) {
        let causes = &mut self.causes;
        causes.extend(system.runtimes.iter_mut().map(|it| &mut it.source));
        for device in &mut system.devices {
            causes.extend(device.name.iter_mut().chain([&mut device.source]));
        }
        for obstacle in &mut system.obstacles {
            causes.extend([&mut obstacle.message, &mut obstacle.fix]);
        }
    }

    fn add_execution(&mut self, execution: &'a mut Execution) {
        let variables = execution.variables.iter_mut();
        self.paths.extend(variables.flat_map(|it| it.values_mut()));
        for call in &mut execution.failed_calls {
            self.names.extend(&mut call.caller);
            let code = call.code.as_mut();
            self.paths.extend(code.map(|it| it.path.as_mut_os_string()));
        }
    }

    fn add_load(&mut self, load: &'a mut LoadResults) {
        let causes = &mut self.causes;
        let failures = load.attempts.iter_mut().flat_map(|it| &mut it.failures);
        causes.extend(failures.map(|failure| &mut failure.cause));
        causes.extend(load.unfinished.iter_mut().map(|it| &mut it.reason));
        causes.extend(load.not_tried.iter_mut().map(|it| &mut it.reason));
    }
}
