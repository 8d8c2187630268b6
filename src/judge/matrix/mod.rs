//! Which GPUs and runtimes each package supports, when nobody has named any.

mod gpus;
pub mod promise;
mod runtimes;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::facts::{Platform, Versions};
use crate::base::target::{Fit, Gpu};
use crate::judge::gate::{self, Outcome, PackageVerdicts, Policy, Verdict};
use crate::judge::rules;
use crate::model::api;
use crate::model::{
    BundleId, Effect, Finding, Image, Inventory, Level, NodeId, PackageId, Subject,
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
    pub gpu: Gpu,
    /// What `check` says for this GPU alone.
    pub verdict: Verdict,
    pub support: Support,
    /// The settings that the GPU must have, such as `xnack-`.
    pub settings: Vec<String>,
    /// The rules that find that it may not load.
    pub rules: BTreeSet<&'static str>,
    /// The releases of the GPU's runtime that load it. `None` if those have no numbers, or if the
    /// package has no code for the GPU, or if no release does.
    pub runtimes: Option<Versions>,
}

/// How well a package serves a GPU, from the best to the worst. The first four say what kind of
/// code most of the kernels are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Native,
    /// Machine code for an older GPU of the same family.
    Compatible,
    Generic,
    /// Code that the driver compiles when it is loaded.
    Fallback,
    /// Some files or kernels have code for the GPU, and others have none.
    Partial,
    /// Some of the code was not read.
    Unknown,
    /// There is code for the GPU, and it has an error.
    Broken,
    None,
}

/// Judges the inputs for every GPU that some of their code runs on.
pub fn survey(mut subject: Subject) -> (Outcome, Matrix) {
    subject.system = gpus::candidates(&subject.inventory);
    let trials = runtimes::try_releases(&mut subject);
    let outcome = gate::judge(subject, &Policy::default());

    let for_windows = rules::ForWindows::of(&outcome.inventory);
    let mut rows = Vec::new();
    for verdicts in &outcome.verdicts.packages {
        let mut images = outcome.inventory.package_images(verdicts.package);
        if images.next().is_some() {
            let mut row = Row::of(&outcome, verdicts);
            if for_windows.has_package(row.package) {
                row.cells.retain(|cell| !cell.gpu.is_embedded());
            }
            runtimes::fill_in(&outcome.inventory, &mut row, &trials);
            rows.push(row);
        }
    }
    (outcome, Matrix { rows })
}

impl Row {
    fn of(outcome: &Outcome, verdicts: &PackageVerdicts) -> Self {
        let inventory = &outcome.inventory;
        let package = verdicts.package;
        let bundles = launchable_bundles(inventory, package);
        let findings = alarms_in(inventory, package, &outcome.findings);

        let mut cells = Vec::new();
        for (verdict, column) in verdicts.verdicts.iter().zip(&outcome.verdicts.gpus) {
            let gpu = &column.device.gpu;
            let mut images = inventory.images_of(&bundles);
            if let Some(verdict) = verdict
                && images.any(|image| image.target.concerns(gpu))
            {
                cells.push(Cell::of(inventory, &bundles, &findings, gpu, *verdict));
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
        own.filter_map(|cell| cell.runtimes).reduce(spanning)
    }
}

impl Cell {
    fn of(
        inventory: &Inventory,
        bundles: &[BundleId],
        findings: &[&Finding],
        gpu: &Gpu,
        verdict: Verdict,
    ) -> Self {
        let mut findings = findings.to_vec();
        findings.retain(|finding| finding.affects(gpu));

        let support = match usual_support(inventory, bundles, gpu) {
            None if verdict == Verdict::Unknown => Support::Unknown,
            None => Support::None,
            Some(_) if findings.iter().copied().any(is_damage) => Support::Broken,
            Some(_) if findings.iter().copied().any(is_gap) => Support::Partial,
            Some(_) if verdict == Verdict::Unknown => Support::Unknown,
            Some(usual) => usual,
        };
        Self {
            gpu: gpu.clone(),
            verdict,
            support,
            settings: gpus::needed_settings(inventory, bundles, gpu),
            rules: findings.iter().map(|finding| finding.rule).collect(),
            runtimes: None,
        }
    }

    pub fn platform(&self) -> Option<Platform> {
        api::for_gpu(&self.gpu).platform
    }

    /// Whether some of the package's code can run on the GPU.
    pub fn has_code(&self) -> bool {
        self.support != Support::None
    }
}

impl Support {
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Compatible => "compatible",
            Self::Generic => "generic",
            Self::Fallback => "fallback",
            Self::Partial => "partial",
            Self::Unknown => "unknown",
            Self::Broken => "broken",
            Self::None => "none",
        }
    }

    fn of_fit(fit: Fit) -> Self {
        match fit {
            Fit::Native(0) => Self::Native,
            Fit::Native(_) => Self::Compatible,
            Fit::Generic => Self::Generic,
            Fit::Compiled(_) => Self::Fallback,
        }
    }
}

/// The package's bundles with something to launch on one vendor's GPUs.
fn launchable_bundles(inventory: &Inventory, package: PackageId) -> Vec<BundleId> {
    let mut bundles = Vec::new();
    for &file in &inventory.packages[package].files {
        bundles.extend(&inventory.files[file].bundles);
    }
    bundles.retain(|&bundle| inventory.bundle_images(bundle).any(is_launchable));
    bundles
}

fn is_launchable(image: &Image) -> bool {
    !image.target.is_shader() && !image.is_empty() && !image.is_bitcode_library()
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
fn is_gap(finding: &Finding) -> bool {
    rules::OF_COVERAGE
        .iter()
        .any(|rule| rule.id == finding.rule)
}

/// Whether the finding is an error in code that is present.
fn is_damage(finding: &Finding) -> bool {
    finding.level == Level::Error && !is_gap(finding)
}

/// The kind of code that most of the kernels come as on `gpu`. `None` if it gets no code.
fn usual_support(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> Option<Support> {
    let mut kernels = BTreeMap::<Support, usize>::new();
    for &bundle in bundles {
        if let Some(choice) = api::candidate_images(inventory, bundle, gpu, None).first() {
            let total = kernels.entry(Support::of_fit(choice.fit)).or_default();
            *total += choice.entry.contents.kernels.len();
        }
    }
    kernels.keys().copied().max_by_key(|kind| kernels[kind])
}

/// The smallest range that holds both.
fn spanning(one: Versions, other: Versions) -> Versions {
    Versions {
        oldest: one.oldest.min(other.oldest),
        newest: Option::zip(one.newest, other.newest).map(|(one, other)| one.max(other)),
    }
}
