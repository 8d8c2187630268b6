//! Pairs the calls in the log with their results, and follows each failed one back to its code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::log::{Record, RecordId, Records, of_kind};
use super::modules::OpenedFiles;
use super::processes::Processes;
use super::start;
use crate::base::facts::errors::Family;
use crate::base::facts::{libraries, runtime_files};
use crate::base::names::{demangle, family};
use crate::base::wording::size;
use crate::machine::observe::file_name;
use crate::model::{Code, CodeSource, Execution, FailedCall, Failure, Launch, Module, Step};

/// Each API by its word in the log, with its usual name and the errors that it returns.
const APIS: [(&str, &str, Option<Family>); 8] = [
    ("cuda", "CUDA", Some(Family::Cuda)),
    ("hip", "HIP", Some(Family::Hip)),
    ("hsa", "HSA", Some(Family::Hip)),
    ("level-zero", "Level Zero", Some(Family::LevelZero)),
    ("opencl", "OpenCL", Some(Family::Opencl)),
    ("vulkan", "Vulkan", Some(Family::Vulkan)),
    ("nvrtc", "NVRTC", None),
    ("hiprtc", "hipRTC", None),
];
/// Nobody reads more. Those that come last are kept, since they are the nearest to the end.
const MAX_FAILED_CALLS: usize = 500;

/// The calls that have not returned.
pub struct Unfinished {
    pub all: BTreeSet<RecordId>,
    /// Those that have been in progress for a while.
    pub stalled: BTreeSet<RecordId>,
}

pub struct Calls<'a> {
    records: &'a Records,
    processes: &'a Processes<'a>,
    /// The folder of the recorder's copies.
    copies: PathBuf,
    opened: OpenedFiles,

    calls: BTreeMap<RecordId, Call<'a>>,
    /// Each result that is a failure, by its id, with the id of its call.
    failures: Vec<(RecordId, &'a Record, RecordId)>,
    /// What has worked at least once.
    successes: HashSet<Purpose>,
    /// For each process, the last result that shows it at work on the GPU.
    last_success: HashMap<RecordId, RecordId>,
}

struct Call<'a> {
    record: &'a Record,
    api: &'static str,
    family: Option<Family>,
    step: Step,
    has_succeeded: bool,
}

/// A step, and the name of the kernel that it is for.
type Purpose = (&'static str, Option<String>);

impl<'a> Calls<'a> {
    pub fn read(records: &'a Records, processes: &'a Processes<'a>, copies: &Path) -> Self {
        let calls = of_kind(records, "call");
        let calls = calls.filter_map(|(id, record)| Some((id, Call::read(record, processes)?)));
        let mut this = Self {
            records,
            processes,
            copies: copies.into(),
            opened: OpenedFiles::read(records),
            calls: calls.collect(),
            failures: Vec::new(),
            successes: HashSet::default(),
            last_success: HashMap::default(),
        };
        for (id, result) in of_kind(records, "result") {
            this.add_result(id, result);
        }
        this
    }

    fn add_result(&mut self, id: RecordId, result: &'a Record) {
        let call_id = result.number("call").unwrap_or_default();
        let Some(call) = self.calls.get_mut(&call_id) else {
            return;
        };
        if result.number("status") != Some(0) {
            self.failures.push((id, result, call_id));
            return;
        }

        call.has_succeeded = true;
        let (record, step) = (call.record, call.step);
        self.successes.insert((step.id(), self.symbol(record)));
        if matches!(
            step,
            Step::Compile | Step::Load | Step::Kernel | Step::Launch
        ) {
            self.last_success.insert(record.process(), id);
        }
    }

    /// Fills in the calls and the modules. Returns the process that made the last failed call.
    pub fn describe(&self, unfinished: &Unfinished, execution: &mut Execution) -> Option<RecordId> {
        let mut failed = Vec::new();
        for &(id, result, call) in
            &self.failures[self.failures.len().saturating_sub(MAX_FAILED_CALLS)..]
        {
            let status = Failure::Status(result.number("status").unwrap_or_default());
            failed.push((&self.calls[&call], status, Some((id, result))));
        }
        for id in &unfinished.all {
            if let Some(call) = self.calls.get(id)
                && let Some(failure) =
                    self.failure_of(call, unfinished.stalled.contains(id), execution)
            {
                failed.push((call, failure, None));
            }
        }

        for &(call, failure, result) in &failed {
            let failed_call = self.failed_call(call, failure, result, &mut execution.modules);
            if !execution.failed_calls.contains(&failed_call) {
                execution.failed_calls.push(failed_call);
            }
        }
        self.count(execution);
        self.add_modules(&mut execution.modules);
        failed.last().map(|(call, ..)| call.record.process())
    }

    /// A program that is stopped from outside is often in some call, which is not to blame.
    fn failure_of(&self, call: &Call, is_stalled: bool, execution: &Execution) -> Option<Failure> {
        let process = call.record.process();
        if self.processes.has_exited(process) {
            None
        } else if execution.was_stopped() || self.processes.is_alive(process) {
            is_stalled.then_some(Failure::Hang)
        } else if execution.ending.signal().is_some() {
            Some(Failure::Crash)
        } else if is_stalled {
            Some(Failure::Hang)
        } else {
            (!call.has_succeeded).then_some(Failure::Crash)
        }
    }

    /// The record, and those that made its subject: a launch, its look-up, and that one's load.
    fn lineage(&self, record: &'a Record) -> impl Iterator<Item = &'a Record> {
        /// The program can write to the log too, so nothing else rules out a circle.
        const MAX_STEPS: usize = 8;
        let subject = |record: &&'a Record| self.records.get(&record.number("subject")?);
        std::iter::successors(Some(record), subject).take(MAX_STEPS)
    }

    fn symbol(&self, record: &'a Record) -> Option<String> {
        self.lineage(record).find_map(|step| step.text("symbol"))
    }

    fn failed_call(
        &self,
        call: &Call<'a>,
        failure: Failure,
        result: Option<(RecordId, &Record)>,
        modules: &mut Vec<Module>,
    ) -> FailedCall {
        let (record, process) = (call.record, call.record.process());
        let (id, result) = result.unwrap_or((RecordId::MAX, record));
        let symbol = self.symbol(record).or(result.text("symbol"));

        // Code that was over the budget is kept once it has failed.
        let mut lineage = self.lineage(record).chain([result]);
        let code = lineage
            .find_map(|step| self.code(step, true))
            .map(|(code, module)| {
                modules.extend(module.filter(|module| !modules.contains(module)));
                code
            });

        let function = record.text("function").unwrap_or_default();
        let options = record
            .all("option")
            .map(|option| option.display().to_string());
        FailedCall {
            api: call.api,
            family: call.family,
            function: demangle(&function).map_or(function, |name| family(&name).into()),
            step: call.step,
            failure,
            caller: self.processes.file(record, "caller").map(file_name),
            gpu: result
                .number("device")
                .and_then(|it| start::cuda_gpu(self.records, process, it)),
            code,
            launch: launch(result),
            options: options.collect(),
            log: result.text("log").unwrap_or_default(),
            has_also_worked: self.successes.contains(&(call.step.id(), symbol.clone())),
            is_followed_by_success: self.last_success.get(&process) > Some(&id),
            symbol,
        }
    }

    /// The code that `record` names, with its file if that is no library.
    fn code(&self, record: &Record, has_failed: bool) -> Option<(Code, Option<Module>)> {
        let (path, source, label) = if let Some(library) = self.processes.file(record, "library") {
            let source = match record.number("registered") {
                Some(0) => CodeSource::Data,
                Some(_) => CodeSource::Registered,
                None => CodeSource::Unregistered,
            };
            let mut code = Code::new(library.into(), record.number("offset"), source);
            code.is_late = record.number("late") == Some(1);
            return Some((code, None));
        } else if let Some(path) = record.path("path") {
            (path, CodeSource::File, None)
        } else {
            let copy = self.copies.join(record.get("copy")?);
            let damaged = || has_failed.then(|| self.opened.source_of_damaged(&copy))?;
            match self.opened.source_of(&copy).or_else(damaged) {
                Some(path) => (path, CodeSource::File, None),
                None => (copy, CodeSource::Memory, Some(self.label(record))),
            }
        };

        let module = Module {
            path: path.clone(),
            label,
        };
        Some((Code::new(path, None, source), Some(module)))
    }

    fn label(&self, load: &Record) -> String {
        let size = size(load.number("size").unwrap_or_default());
        match self.processes.file(load, "caller").map(file_name) {
            Some(caller)
                if !caller.starts_with("libffi") && !runtime_files::is_runtime_part(&caller) =>
            {
                format!("code in memory, from {caller} ({size})")
            }
            _ => format!("code in memory ({size})"),
        }
    }

    fn add_modules(&self, modules: &mut Vec<Module>) {
        let mut known = HashSet::from_iter(modules.iter().map(|module| module.path.clone()));
        let entries = self.opened.cache_entries().into_iter();
        let entries = entries.map(|path| Module { path, label: None });

        // NVIDIA's libraries unpack tens of megabytes, which take too long to read for no reason.
        let is_vendors = |call: &Call| {
            let caller = self.processes.file(call.record, "caller").map(file_name);
            caller.is_some_and(|name| libraries::chooses_kernels_by_gpu(&name))
        };
        let loads = self
            .calls
            .values()
            .filter(|call| call.has_succeeded && !is_vendors(call));
        let loaded = loads.filter_map(|call| self.code(call.record, false)?.1);
        modules.extend(
            entries
                .chain(loaded)
                .filter(|module| known.insert(module.path.clone())),
        );
    }

    fn count(&self, execution: &mut Execution) {
        let mut modules = BTreeSet::new();
        for call in self.calls.values() {
            if !execution.apis.contains(&call.api) {
                execution.apis.push(call.api);
            }
            for record in self.lineage(call.record).filter(|_| call.has_succeeded) {
                let place = ["path", "copy", "library", "offset"].map(|key| record.get(key));
                if place.iter().any(Option::is_some) {
                    modules.insert(place);
                }
            }
        }
        execution.loaded_modules = modules.len();
        let launches = self
            .successes
            .iter()
            .filter(|(step, _)| *step == Step::Launch.id());
        execution.launched_kernels = launches.count();
    }
}

impl<'a> Call<'a> {
    /// `None` for a call that is a runtime's own business.
    fn read(record: &'a Record, processes: &Processes) -> Option<Self> {
        let word = record.text("api")?;
        let (_, api, family) = APIS.into_iter().find(|(known, ..)| *known == word)?;
        let step = Step::from_id(&record.text("step")?)?;

        // HIP loads kernels of its own through HSA, and probes them for symbols.
        let caller = processes
            .file(record, "caller")
            .map(file_name)
            .unwrap_or_default();
        let is_internal =
            word == "hsa" && step != Step::Start && runtime_files::is_runtime_part(&caller);
        (!is_internal).then_some(Self {
            record,
            api,
            family,
            step,
            has_succeeded: false,
        })
    }
}

fn launch(result: &Record) -> Launch {
    let extent = |key| {
        let text = result.text(key)?;
        let sizes = Vec::from_iter(text.split(' ').filter_map(|size| size.parse::<u32>().ok()));
        Some(<[u32; 3]>::try_from(sizes).ok()?.map(u64::from))
    };
    let amount = |key| result.number::<u32>(key).map(u64::from);
    Launch {
        grid: extent("grid"),
        block: extent("block"),
        dynamic_shared_memory: amount("shared"),
        cluster: extent("cluster"),
        required_cluster: extent("required-cluster"),
        allows_large_clusters: amount("large-clusters") == Some(1),
        registers: amount("registers"),
        static_shared_memory: amount("static-shared"),
        max_threads: amount("max-threads"),
        max_dynamic_shared_memory: amount("max-dynamic-shared"),
        gpu_shared_memory: amount("device-shared"),
    }
}
