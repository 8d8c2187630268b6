//! Shares the modules of a large job among several workers.

use std::cmp::Reverse;
use std::sync::Mutex;

use super::Job;
use super::modules::{self, Module};
use super::session::Session;
use crate::model::LoadResults;

/// Each worker holds a context on the GPU, of some hundreds of megabytes, and one module. A driver
/// loads machine code largely one module at a time, so more workers gain little.
const MAX_WORKERS: usize = 4;
/// Compiling needs only a core. This much PTX takes one some ten seconds, which is worth a context.
const COMPILED_BYTES_PER_WORKER: usize = 8 << 20;
/// Fewer symbols are looked up sooner than another runtime starts.
const SYMBOLS_PER_WORKER: usize = 3000;
/// A driver takes at least as long to compile this much PTX or SPIR-V as to look up a symbol.
const COMPILED_BYTES_PER_SYMBOL: usize = 100;
/// A library has some thousands of symbols for one GPU in this many bytes.
const INPUT_BYTES_PER_WORKER: u64 = 64 << 20;

/// The indexes of the modules that no worker has taken. The next one is at the end.
type Queue = Mutex<Vec<usize>>;

/// The sessions of one runtime. Only a large job has helpers.
pub struct Crew {
    pub lead: Session,
    helpers: Vec<Session>,
}

impl Crew {
    pub fn new(lead: Session) -> Self {
        Self {
            lead,
            helpers: Vec::new(),
        }
    }

    /// Starts the helpers that inputs of this size are likely to need, since preparing a GPU takes
    /// as long as reading them.
    pub fn anticipate(&mut self, input_bytes: u64) {
        let workers = (input_bytes / INPUT_BYTES_PER_WORKER) as usize;
        // With few cores, they would only slow the reading down.
        if rayon::current_num_threads() > MAX_WORKERS {
            self.set_size(workers.min(MAX_WORKERS));
        }
    }

    /// Has this many workers, all on the lead's GPU.
    fn set_size(&mut self, workers: usize) {
        self.helpers.retain(|helper| helper.is_twin_of(&self.lead));
        let helpers = workers.saturating_sub(1);
        self.helpers.resize_with(helpers, || self.lead.twin());
    }

    /// The results are in the order of `modules`, whichever worker took each.
    pub fn load(&mut self, job: &Job, modules: &[Module]) -> LoadResults {
        let efforts = Vec::from_iter(modules.iter().map(effort));
        let total = efforts.iter().sum::<usize>();
        job.progress.add_work(total as u64);

        let compiled = Vec::from_iter(modules.iter().map(compiled_bytes));
        let workers = (total / SYMBOLS_PER_WORKER)
            .min(MAX_WORKERS)
            .max(compiling_workers(&compiled))
            .min(modules.len())
            .min(rayon::current_num_threads());
        self.set_size(workers);

        let mut order = Vec::from_iter((0..modules.len()).rev());
        if workers > 1 {
            // The large ones go first, so that no worker is left alone with one at the end.
            order.sort_by_key(|&index| (efforts[index], Reverse(index)));
        }
        let mut done = self.share(job, modules, &Mutex::new(order));
        done.sort_by_key(|(index, _)| *index);

        let mut results = LoadResults::default();
        for (index, mut result) in done {
            // Several workers may exhaust a small GPU, so a failure counts only if it repeats alone.
            if workers > 1 && result.attempts.iter().any(|it| !it.failures.is_empty()) {
                self.helpers.clear();
                job.progress.add_work(symbol_count(&modules[index]) as u64);
                result = modules::load(job, &mut self.lead, &modules[index]);
            }
            results.append(result);
        }
        results
    }

    /// Lets all workers take modules until none is left.
    fn share(&mut self, job: &Job, modules: &[Module], queue: &Queue) -> Vec<(usize, LoadResults)> {
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for helper in &mut self.helpers {
                threads.push(scope.spawn(|| help(job, helper, modules, queue)));
            }
            let mut done = work(job, &mut self.lead, modules, queue);
            for thread in threads {
                done.extend(thread.join().expect("a helper does not panic"));
            }
            done
        })
    }
}

impl Drop for Crew {
    /// A driver takes a while to release a GPU, so all workers start to end before any is awaited.
    fn drop(&mut self) {
        self.lead.dismiss();
        for helper in &mut self.helpers {
            helper.dismiss();
        }
    }
}

fn symbol_count(module: &Module) -> usize {
    module.image.symbol_names().count()
}

/// Roughly how long a module takes to load, counted in look-ups of a symbol.
fn effort(module: &Module) -> usize {
    symbol_count(module) + compiling_effort(module)
}

fn compiling_effort(module: &Module) -> usize {
    compiled_bytes(module) / COMPILED_BYTES_PER_SYMBOL
}

/// How much code the driver has to compile to load the module.
fn compiled_bytes(module: &Module) -> usize {
    if module.image.target.is_machine_code() {
        0
    } else {
        module.image.size as usize
    }
}

/// How many workers it pays to compile with. No job ends before its largest module does, so the
/// others need only finish by then. They get half as many bytes, since sizes tell times only roughly.
fn compiling_workers(sizes: &[usize]) -> usize {
    let largest = sizes.iter().copied().max().unwrap_or_default();
    let share = COMPILED_BYTES_PER_WORKER.max(largest / 2);
    sizes.iter().sum::<usize>() / share
}

/// A helper that cannot open the GPU leaves the work to the others.
fn help(
    job: &Job,
    session: &mut Session,
    modules: &[Module],
    queue: &Queue,
) -> Vec<(usize, LoadResults)> {
    match session.wait_until_ready() {
        Ok(()) => work(job, session, modules, queue),
        Err(_) => Vec::new(),
    }
}

fn work(
    job: &Job,
    session: &mut Session,
    modules: &[Module],
    queue: &Queue,
) -> Vec<(usize, LoadResults)> {
    let take = || queue.lock().expect("no panic under the lock").pop();
    let mut done = Vec::new();
    while let Some(index) = take() {
        let name = modules[index].name(job.inventory);
        job.progress.begin(&name);
        done.push((index, modules::load(job, session, &modules[index])));
        job.progress.end(&name);
        // The symbols have been counted already.
        let compiling = compiling_effort(&modules[index]);
        job.progress.advance(compiling as u64);
    }
    done
}
