//! Which GPUs and runtimes each package supports, when nobody has named any.

mod gpus;
pub mod recording;

use std::collections::{BTreeMap, BTreeSet};

use object::elf::EM_AARCH64;

use crate::base::facts::{Platform, Versions};
use crate::base::target::Gpu;
use crate::judge::config::Config;
use crate::judge::gate::{self, Outcome, PackageVerdicts, Policy, Verdict};
use crate::judge::rules::{self, OpenChoices, support};
use crate::model::api;
use crate::model::{
    CodeKind, Effect, Finding, GpuSupport, Inventory, Level, NodeId, PackageId, Subject,
};

/// One row for each package with device code.
pub struct Matrix {
    pub rows: Vec<Row>,
}

/// One package on all GPUs.
pub struct Row {
    pub package: PackageId,
    /// One for each judged GPU of the vendors that the package is built for.
    pub cells: Vec<Cell>,
    /// It has shaders, which are tied to no GPU.
    pub has_shaders: bool,
}

/// One package on one GPU.
#[derive(Clone, PartialEq)]
pub struct Cell {
    pub support: GpuSupport,
    /// What `check` says for this GPU, under the oldest runtime that works.
    pub verdict: Verdict,
    pub grade: Grade,
    /// Some file has no code at all for the GPU.
    lacks_a_file: bool,
    /// The rules that find that it may not load.
    pub rules: BTreeSet<&'static str>,
}

/// How well a package serves a GPU, from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// It gets all the kernels that it is meant to, and most of them as this kind of code.
    Full(CodeKind),
    /// Some files or kernels have code for the GPU, and others have none.
    Partial,
    /// Some of the code was not read.
    Unknown,
    /// There is code for the GPU, and it has an error.
    Broken,
    None,
}

/// Judges the inputs for every GPU that some of their code runs on. Of the config, only the
/// exceptions count.
pub fn survey(inventory: Inventory, config: &Config) -> (Outcome, Matrix) {
    let policy = Policy {
        config: Config {
            exceptions: config.exceptions.clone(),
            folder: config.folder.clone(),
            ..Config::default()
        },
        // As in `check`, a package is held to the runtime that it holds or claims.
        open_choices: OpenChoices {
            gpus: false,
            platforms: Platform::ALL.to_vec(),
        },
        assesses_support: true,
        ..Policy::default()
    };
    let outcome = gate::judge(subject_of(inventory), &policy);

    let for_windows = rules::ForWindows::of(&outcome.inventory);
    let not_for_arm = packages_for_other_cpus(&outcome.inventory);
    let mut rows = Vec::new();
    for verdicts in &outcome.verdicts.packages {
        let mut images = outcome.inventory.package_images(verdicts.package);
        if images.next().is_some() {
            let mut row = Row::of(&outcome, verdicts);
            if for_windows.has_package(row.package) || not_for_arm.contains(&row.package) {
                row.cells.retain(|cell| !cell.support.gpu.is_embedded());
            }
            rows.push(row);
        }
    }
    (outcome, Matrix { rows })
}

/// What each GPU gets from the package that needs the newest runtime on it. It hands the inventory back.
pub fn most_demanding(inventory: Inventory) -> (Inventory, BTreeMap<Gpu, GpuSupport>) {
    let mut subject = subject_of(inventory);
    let config = Config::default();
    let mut terms = rules::settle_terms(&mut subject, &config, &OpenChoices::default());
    support::assess(&subject, &mut terms, &config);

    let mut all = Vec::from_iter(terms.into_iter().flat_map(|(_, terms)| terms.support));
    all.retain(|support| support.code.is_some());
    all.sort_by_key(|support| (support.runtimes.is_none(), support.runtimes));
    (
        subject.inventory,
        all.into_iter()
            .map(|support| (support.gpu.clone(), support))
            .collect(),
    )
}

/// The packages whose host code no Jetson can run.
fn packages_for_other_cpus(inventory: &Inventory) -> BTreeSet<PackageId> {
    let packages = |is_arm| {
        let mut files = Vec::from_iter(inventory.files.values());
        files.retain(|file| {
            file.machine
                .is_some_and(|it| (it == EM_AARCH64.0) == is_arm)
        });
        BTreeSet::from_iter(files.iter().filter_map(|file| file.package))
    };
    &packages(false) - &packages(true)
}

fn subject_of(inventory: Inventory) -> Subject {
    let mut system = gpus::candidates(&inventory);
    for runtime in inventory.programs.runtimes() {
        system.offer(runtime);
    }
    Subject {
        system,
        inventory,
        ..Subject::default()
    }
}

impl Row {
    fn of(outcome: &Outcome, verdicts: &PackageVerdicts) -> Self {
        let inventory = &outcome.inventory;
        let package = verdicts.package;
        let bundles = support::launchable(inventory, package);
        let findings = alarms_in(inventory, package, &outcome.findings);

        let mut cells = Vec::new();
        for (verdict, support) in verdicts
            .verdicts
            .iter()
            .zip(&outcome.terms[package].support)
        {
            let mut images = inventory.images_of(&bundles);
            if let Some(verdict) = verdict
                && images.any(|image| image.target.concerns(&support.gpu))
            {
                cells.push(Cell::of(support, &findings, *verdict));
            }
        }

        let mut images = inventory.package_images(package);
        Self {
            package,
            cells,
            has_shaders: images.any(|image| image.target.is_shader()),
        }
    }

    /// The releases of `platform` that load the package on at least one GPU.
    pub fn runtimes(&self, platform: Platform) -> Option<Versions> {
        let cells = self.cells.iter();
        let own = cells.filter(|cell| cell.platform() == Some(platform));
        own.filter_map(|cell| cell.support.runtimes)
            .reduce(spanning)
    }
}

impl Cell {
    fn of(support: &GpuSupport, findings: &[&Finding], verdict: Verdict) -> Self {
        let mut findings = findings.to_vec();
        findings.retain(|finding| finding.affects(&support.gpu));

        let is_partial = findings.iter().copied().any(is_lack_of_code);
        let grade = match support.code {
            None if verdict == Verdict::Unknown && !is_partial => Grade::Unknown,
            None => Grade::None,
            Some(_) if findings.iter().copied().any(is_damage) => Grade::Broken,
            Some(_) if is_partial => Grade::Partial,
            Some(_) if verdict == Verdict::Unknown => Grade::Unknown,
            Some(code) => Grade::Full(code),
        };
        Self {
            support: support.clone(),
            verdict,
            grade,
            lacks_a_file: findings.iter().copied().any(rules::is_file_without_code),
            rules: findings.iter().map(|finding| finding.rule).collect(),
        }
    }

    pub fn platform(&self) -> Option<Platform> {
        api::for_gpu(&self.support.gpu).platform
    }

    /// Whether some of the package's code can run on the GPU.
    pub fn has_code(&self) -> bool {
        self.grade != Grade::None
    }
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Full(code) => code.name(),
            Self::Partial => "partial",
            Self::Unknown => "unknown",
            Self::Broken => "broken",
            Self::None => "none",
        }
    }
}

/// The errors and warnings that may keep the package's code from loading.
fn alarms_in<'a>(
    inventory: &Inventory,
    package: PackageId,
    findings: &'a [Finding],
) -> Vec<&'a Finding> {
    let mut alarms = Vec::new();
    for finding in findings {
        let may_fail = finding.level == Level::Warning && finding.case.effect == Effect::Fails;
        let is_inside = |&place: &NodeId| inventory.package_of(place) == package;
        if (finding.level == Level::Error || may_fail) && finding.places.iter().any(is_inside) {
            alarms.push(finding);
        }
    }
    alarms
}

/// Whether the finding is about code that is absent.
fn is_lack_of_code(finding: &Finding) -> bool {
    rules::OF_COVERAGE
        .iter()
        .any(|rule| rule.id == finding.rule)
}

/// Whether the finding is an error in code that is present.
fn is_damage(finding: &Finding) -> bool {
    finding.level == Level::Error && !is_lack_of_code(finding)
}

/// The smallest range that holds both.
fn spanning(one: Versions, other: Versions) -> Versions {
    Versions {
        oldest: one.oldest.min(other.oldest),
        newest: Option::zip(one.newest, other.newest).map(|(one, other)| one.max(other)),
    }
}
