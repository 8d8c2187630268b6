//! The verdicts: for each GPU, for each package on each GPU, and for the whole.

use std::collections::BTreeSet;

use la_arena::ArenaMap;

use super::causes::Cause;
use crate::base::target::Gpu;
use crate::judge::rules::TermsByPackage;
use crate::model::{Device, Effect, Finding, Inventory, Level, NodeId, PackageId, Skip, Subject};

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The code was read and judged for the GPU, and has no error.
    Pass,
    /// It has errors or doubts, all of which an exception or the baseline accepts.
    Accepted,
    /// No error was found, but some code was not read or not judged.
    Unknown,
    Fail,
}

pub struct Verdicts {
    pub overall: Verdict,
    /// One for each kind of GPU.
    pub gpus: Vec<GpuVerdict>,
    pub packages: Vec<PackageVerdicts>,
    /// A rule with no finding has passed on only a part of the inputs.
    pub has_gaps: bool,
    /// An input could not be opened, none of the code could be read, or a test-load tried nothing.
    pub is_unfinished: bool,
}

pub struct GpuVerdict {
    pub device: Device,
    pub verdict: Verdict,
    /// These count causes, not findings.
    pub errors: usize,
    pub warnings: usize,
}

pub struct PackageVerdicts {
    pub package: PackageId,
    /// One for each of [`Verdicts::gpus`]. It is `None` where the package has nothing to do with
    /// that kind of GPU.
    pub verdicts: Vec<Option<Verdict>>,
}

/// A reason for less than a pass.
pub struct Objection {
    verdict: Verdict,
    /// The GPUs that it is about, among those that are judged.
    gpus: Vec<Gpu>,
    /// The code that it is about. An empty list means all inputs.
    places: Vec<NodeId>,
    /// It counts for the overall verdict even if it is about none of those GPUs.
    counts_for_all: bool,
}

impl Objection {
    fn of(verdict: Verdict, finding: &Finding) -> Self {
        Self {
            verdict,
            gpus: finding.affected.clone(),
            places: finding.places.clone(),
            counts_for_all: verdict != Verdict::Unknown,
        }
    }
}

/// What was not read or not judged. It has to be asked before any finding is turned off or accepted,
/// since that does not make the code any better known.
pub fn gaps(subject: &Subject, findings: &[Finding], skipped: &[Skip]) -> Vec<Objection> {
    let inventory = &subject.inventory;
    let devices = subject.system.distinct_devices();
    let all_gpus = || devices.iter().map(|device| device.gpu.clone());
    let gap = |gpus, places| Objection {
        verdict: Verdict::Unknown,
        gpus,
        places,
        counts_for_all: false,
    };

    let mut gaps = Vec::new();
    let unread = inventory.unsupported().chain(inventory.unreadable());
    // A program's run is judged by its calls, whatever kcheck makes of the code.
    let is_by_files = subject.question.execution().is_none();
    for problem in unread.chain(inventory.lost()).filter(|_| is_by_files) {
        let image = inventory.nodes[problem.node].image;
        let may_get_it =
            |gpu: &Gpu| image.is_none_or(|image| inventory.images[image].target.suits(gpu));
        let gpus = all_gpus().filter(may_get_it).collect();
        gaps.push(gap(gpus, vec![problem.node]));
    }
    for finding in findings {
        // A finding without a GPU is about unread code, which was placed more exactly above.
        if finding.case.effect == Effect::NotChecked && finding.gpu.is_some() && is_by_files {
            gaps.push(Objection::of(Verdict::Unknown, finding));
        }
    }
    for skip in skipped {
        if let Some(gpu) = &skip.undecided_gpu {
            gaps.push(gap(vec![gpu.clone()], Vec::from_iter(skip.place)));
        }
    }
    if has_tried_nothing(subject) {
        gaps.push(gap(all_gpus().collect(), Vec::new()));
    }
    gaps
}

fn has_tried_nothing(subject: &Subject) -> bool {
    subject
        .load
        .as_ref()
        .is_some_and(|load| load.attempts.is_empty() && load.unfinished.is_empty())
}

impl Verdicts {
    pub(super) fn of(
        subject: &Subject,
        terms: &TermsByPackage,
        gaps: Vec<Objection>,
        accepted: &[Finding],
        findings: &[Finding],
        causes: &[Cause],
    ) -> Self {
        let inventory = &subject.inventory;
        let devices = subject.system.distinct_devices();
        let has_gaps = gaps
            .iter()
            .any(|gap| devices.is_empty() || !gap.gpus.is_empty());

        let mut objections = gaps;
        for (verdict, findings) in [(Verdict::Accepted, accepted), (Verdict::Fail, findings)] {
            for finding in findings {
                if finding.level == Level::Error {
                    objections.push(Objection::of(verdict, finding));
                } else if finding.blocks_pass {
                    objections.push(Objection::of(verdict.min(Verdict::Unknown), finding));
                }
            }
        }

        let gpus: Vec<GpuVerdict> = devices
            .iter()
            .map(|device| gpu_verdict(device, &objections, findings, causes))
            .collect();

        let has_read_nothing = inventory.unsupported().next().is_some()
            && !inventory.images.values().any(|image| image.was_read());
        let mut overall = overall_verdict(&gpus, &objections);
        for (package, own) in terms.iter() {
            // A package with code and no GPU cannot pass.
            if own.devices.is_empty() && inventory.package_images(package).next().is_some() {
                overall = overall.max(Verdict::Unknown);
            }
        }
        Self {
            overall,
            packages: package_verdicts(inventory, terms, &devices, &objections),
            gpus,
            has_gaps,
            is_unfinished: has_read_nothing
                || has_tried_nothing(subject)
                || inventory.unreadable().next().is_some(),
        }
    }
}

/// The worst verdict of all. With no GPU to judge by, nothing can pass.
fn overall_verdict(gpus: &[GpuVerdict], objections: &[Objection]) -> Verdict {
    let worst_of_gpus = gpus.iter().map(|gpu| gpu.verdict).max();
    let mut overall = worst_of_gpus.unwrap_or(Verdict::Unknown);
    for objection in objections {
        if objection.counts_for_all {
            overall = overall.max(objection.verdict);
        }
    }
    overall
}

fn gpu_verdict(
    device: &Device,
    objections: &[Objection],
    findings: &[Finding],
    causes: &[Cause],
) -> GpuVerdict {
    let mut verdict = GpuVerdict {
        device: device.clone(),
        verdict: Verdict::Pass,
        errors: 0,
        warnings: 0,
    };
    for objection in objections {
        if objection.gpus.contains(&device.gpu) {
            verdict.verdict = verdict.verdict.max(objection.verdict);
        }
    }

    let affects_it = |&index: &usize| findings[index].affects(&device.gpu);
    for cause in causes {
        if cause.members.iter().any(affects_it) {
            match cause.summary.level {
                Level::Error => verdict.errors += 1,
                Level::Warning => verdict.warnings += 1,
                Level::Note => {}
            }
        }
    }
    verdict
}

fn package_verdicts(
    inventory: &Inventory,
    terms: &TermsByPackage,
    devices: &[&Device],
    objections: &[Objection],
) -> Vec<PackageVerdicts> {
    let mut table = ArenaMap::<PackageId, Vec<Option<Verdict>>>::new();
    for (id, _) in inventory.packages.iter() {
        let at_best = |device: &&Device| {
            let is_judged =
                terms[id].has_gpu(&device.gpu) && inventory.package_concerns(id, &device.gpu);
            is_judged.then_some(Verdict::Pass)
        };
        table.insert(id, devices.iter().map(at_best).collect());
    }

    for objection in objections {
        let mut packages: BTreeSet<PackageId> = objection
            .places
            .iter()
            .map(|&place| inventory.package_of(place))
            .collect();
        if packages.is_empty() {
            packages.extend(inventory.packages.iter().map(|(id, _)| id));
        }
        for package in packages {
            for (verdict, device) in table[package].iter_mut().zip(devices) {
                if objection.gpus.contains(&device.gpu) && terms[package].has_gpu(&device.gpu) {
                    *verdict = (*verdict).max(Some(objection.verdict));
                }
            }
        }
    }

    table
        .into_iter()
        .map(|(package, verdicts)| PackageVerdicts { package, verdicts })
        .collect()
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Accepted => "accepted",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
        }
    }

    /// Whether a gate lets the code through in strict mode.
    pub fn is_good(self) -> bool {
        self <= Self::Accepted
    }
}
