//! The verdicts: one for each GPU, and one for the whole.

use super::Subject;
use crate::bytes::FaultKind;
use crate::model::{Device, Finding, Level};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    /// No error was found, but code was not read, or a test-load tried nothing.
    Unknown,
}

pub struct Verdicts {
    pub overall: Verdict,
    /// One for each kind of GPU.
    pub gpus: Vec<GpuVerdict>,
    /// A rule with no finding has passed on only a part of the inputs.
    pub has_gaps: bool,
    /// An input could not be opened, or a test-load tried nothing.
    pub is_unfinished: bool,
}

pub struct GpuVerdict {
    pub device: Device,
    pub verdict: Verdict,
    pub errors: usize,
    pub warnings: usize,
}

impl Verdicts {
    pub(super) fn of(subject: &Subject, findings: &[Finding]) -> Self {
        let has_tried_nothing = subject
            .load
            .as_ref()
            .is_some_and(|load| load.attempts.is_empty());
        let is_unfinished = has_tried_nothing || subject.inventory.unreadable().next().is_some();

        let mut gpus = Vec::new();
        for device in subject.system.distinct_devices() {
            let own: Vec<&Finding> = findings
                .iter()
                .filter(|finding| finding.affects(&device.gpu))
                .collect();
            let count = |level| own.iter().filter(|finding| finding.level == level).count();
            let has_gaps = is_unfinished || has_unread_code(subject, std::slice::from_ref(device));
            gpus.push(GpuVerdict {
                device: device.clone(),
                verdict: Verdict::of(count(Level::Error) > 0, has_gaps),
                errors: count(Level::Error),
                warnings: count(Level::Warning),
            });
        }

        let has_error = findings.iter().any(|finding| finding.level == Level::Error);
        let has_gaps = is_unfinished || has_unread_code(subject, &subject.system.devices);
        Self {
            overall: Verdict::of(has_error, has_gaps),
            gpus,
            has_gaps,
            is_unfinished,
        }
    }
}

/// With no `devices`, unread code for any GPU counts.
fn has_unread_code(subject: &Subject, devices: &[Device]) -> bool {
    let inventory = &subject.inventory;
    for problem in &inventory.problems {
        if problem.fault.kind != FaultKind::Unsupported {
            continue;
        }
        let Some(image) = inventory.nodes[problem.node].image else {
            return true;
        };
        let target = &inventory.images[image].target;
        if devices.is_empty() || devices.iter().any(|device| target.suits(&device.gpu)) {
            return true;
        }
    }
    false
}

impl Verdict {
    fn of(has_error: bool, has_gaps: bool) -> Self {
        if has_error {
            Self::Fail
        } else if has_gaps {
            Self::Unknown
        } else {
            Self::Pass
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Unknown => "unknown",
        }
    }
}
