//! The steps that every judging command shares: scan, learn the GPUs, and judge.

use std::path::PathBuf;

use miette::{Result, bail, miette};

use super::inputs::Scanning;
use super::progress;
use super::scope::Scope;
use crate::base::target::{Target, Vendor};
use crate::base::variables::Variables;
use crate::judge::config::{Config, Levels};
use crate::judge::gate::{self, Outcome, Policy};
use crate::judge::matrix::{self, Matrix};
use crate::judge::rules::{OpenChoices, support_lost};
use crate::machine::load::{self, Loader};
use crate::machine::{observe, system};
use crate::model::api;
use crate::model::{Device, Inventory, Jit, LoadResults, Question, Subject, System, Wanted};
use crate::scan;

pub struct Request<'a> {
    pub question: Question,
    pub paths: &'a [PathBuf],
    pub scanning: &'a Scanning,
    /// Read each kernel's details, for these targets or, if there are none, for all.
    pub details: Option<&'a [String]>,
    pub machine: Machine,
    pub scope: Scope,
    /// The runtimes that are to load the code.
    pub loader: Option<Loader>,
}

/// The GPUs and runtimes to judge by.
#[derive(Default)]
pub struct Machine {
    /// What the user named.
    pub named: System,
    /// Look at this machine's GPUs if none was named.
    pub may_detect: bool,
    /// What this machine has, if that was looked at already.
    pub local: Option<System>,
    /// What the command line leaves to each package.
    pub open_choices: OpenChoices,
}

/// Whose GPUs to look for on this machine.
#[derive(Clone, Copy, PartialEq)]
enum Vendors {
    OfTheCode,
    All,
}

impl Machine {
    /// Whether the GPUs are to be those of this machine.
    pub fn is_local(&self) -> bool {
        self.may_detect && self.named.devices.is_empty()
    }

    /// The GPUs, for a command that needs them before it knows the vendors of the code.
    pub fn devices(&mut self, variables: &Variables) -> &[Device] {
        if !self.is_local() {
            return &self.named.devices;
        }
        let detect = || system::detect(&Vendor::ALL, variables);
        &self.local.get_or_insert_with(detect).devices
    }

    /// Asks about the GPUs of `vendors` first, since a vendor's tool takes longer than most checks.
    pub fn resolve(self, vendors: &[Vendor], variables: &Variables) -> System {
        let is_local = self.is_local();
        let mut system = self.named;
        if is_local {
            let detect = |vendors: &[Vendor]| system::detect(vendors, variables);
            let mut local = self.local.unwrap_or_else(|| detect(vendors));
            if local.shows_no_gpu() && !vendors.is_empty() {
                // The code may be built for another vendor's GPUs than this machine has.
                let mut others = Vendor::ALL.to_vec();
                others.retain(|vendor| !vendors.contains(vendor));
                local = detect(&others);
            }

            system.devices = local.devices;
            system.installed = local.installed;
            system.obstacles = local.obstacles;
            system.unlisted = local.unlisted;
            system.probes = local.probes;
            for runtime in local.runtimes {
                // This machine's variables hold for a program's own runtime too.
                for own in system
                    .runtimes
                    .iter_mut()
                    .filter(|it| it.platform == runtime.platform)
                {
                    own.jit = runtime.jit;
                }
                system.offer(runtime);
            }
        }
        system
    }
}

/// Fails if a test-load was asked for and there is no runtime to do it with.
///
/// The outcome is never dropped, since the end of the process frees a large inventory much sooner.
pub fn analyse(request: Request, policy: &Policy) -> Result<&'static mut Outcome> {
    let (subject, start_failure) = gather(request, policy, Vendors::OfTheCode);
    match start_failure {
        Some(cause) => Err(miette!("{cause}")),
        None => Ok(Box::leak(Box::new(gate::judge(subject, policy)))),
    }
}

/// Judges the inputs for every GPU that some of their code runs on.
pub fn survey(
    paths: &[PathBuf],
    scanning: &Scanning,
    config: &Config,
) -> Result<(Outcome, Matrix)> {
    let options = scan::Options {
        wanted: Wanted {
            details: false,
            checks: true,
        },
        links: scan::Links::OfExecutables {
            is_for_this_machine: false,
        },
        ..scan::Options::default()
    };
    let inventory = scanning.scan(paths, config, options);
    if inventory.images.is_empty() && inventory.compiling_libraries.is_empty() {
        bail!("the inputs hold no device code that could be read");
    } else if inventory.images.is_empty() {
        bail!(
            "the inputs compile all their kernels at run time, so only running them shows what they support"
        );
    }
    Ok(matrix::survey(inventory, config))
}

/// Judges the inputs of `earlier` as `check` would with `config`, but for `support-lost`.
pub fn judge_again(earlier: Outcome, config: Config) -> Outcome {
    let machine = Machine::of_config(System::default(), &config);
    let subject = Subject {
        inventory: earlier.inventory,
        system: machine.named,
        ..Subject::default()
    };
    let policy = Policy {
        config,
        flags: Levels::from([(support_lost::RULE.id, None)]),
        open_choices: machine.open_choices,
        ..Policy::default()
    };
    gate::judge(subject, &policy)
}

/// For a bug report, which describes every vendor's GPUs and where a lack of runtimes may be the bug.
pub fn gather_for_report(request: Request, policy: &Policy) -> Subject {
    let (mut subject, start_failure) = gather(request, policy, Vendors::All);
    if let Some(cause) = start_failure {
        let images = subject.inventory.images.len();
        subject.load.insert(LoadResults::default()).record_skipped(
            images,
            "image",
            &cause.replace('\n', "; "),
        );
    }
    subject
}

/// Also returns why no runtime would load anything, if that was asked for.
fn gather(mut request: Request, policy: &Policy, asked: Vendors) -> (Subject, Option<String>) {
    if let Some(loader) = &mut request.loader {
        loader.anticipate(request.paths);
    }
    let variables = &observe::variables_for(request.question.execution());
    let mut inventory = read_inputs(&mut request, policy, variables);
    if let Question::Program(execution) = &mut request.question {
        scan::join_calls(&mut inventory, execution);
    }

    let mut load = None;
    let mut start_failure = None;
    let loaded = request
        .loader
        .map(|loader| load::run(loader, &inventory, &progress::Bar::new("loading")));
    let system = match loaded {
        Some(Ok((mut system, results))) => {
            // A library that links another version of HIP may find that one installed.
            if inventory.vendors().contains(&Vendor::Amd) {
                system.installed = system::libraries::installed(&api::hip::API, variables);
            }
            load = Some(results);
            system
        }
        Some(Err(cause)) => {
            start_failure = Some(cause);
            system_for(&inventory, request.machine, asked, variables)
        }
        None => system_for(&inventory, request.machine, asked, variables),
    };
    let subject = Subject {
        question: request.question,
        inventory,
        system,
        load,
    };
    (subject, start_failure)
}

fn read_inputs(request: &mut Request, policy: &Policy, variables: &Variables) -> Inventory {
    let mut options = scan::Options {
        wanted: Wanted {
            details: request.details.is_some() || policy.config.budgets.needs_details(),
            checks: true,
        },
        detailed_targets: request.details.unwrap_or_default().to_vec(),
        links: std::mem::take(&mut request.scope.links),
        ..scan::Options::default()
    };
    // This machine's variables must not change a verdict about another machine.
    if options.links.are_of_this_machine() {
        options.variables = variables.clone();
    }
    // Under a variable that forces a JIT, a GPU gets other images than the scan would pick.
    if request.scope.is_quick && !Jit::is_forced(&options.variables) {
        let devices = request.machine.devices(variables).iter();
        options.only_for = devices.map(|device| device.gpu.clone()).collect();
    }
    request
        .scanning
        .scan(request.paths, &policy.config, options)
}

/// The GPUs and runtimes to judge by, when no test-load has chosen them.
fn system_for(
    inventory: &Inventory,
    mut machine: Machine,
    asked: Vendors,
    variables: &Variables,
) -> System {
    for runtime in inventory.programs.runtimes() {
        machine.named.offer(runtime);
    }

    let has_code = |target| {
        inventory
            .images
            .values()
            .any(|image| image.target == target)
    };
    let vendors = if asked == Vendors::All || has_code(Target::Spirv) {
        Vendor::ALL.to_vec()
    } else {
        inventory.vendors()
    };

    let is_local = machine.is_local();
    let mut system = machine.resolve(&vendors, variables);
    let files = inventory.programs.files();
    system::judge_loaded(&mut system, files.map(|file| file.real_path.as_path()));
    if is_local && has_code(Target::Shader) {
        system::detect_vulkan(&mut system, variables);
    }
    system
}
