//! One difference between two builds, and whether it fails a gate.

use super::Threshold;
use super::keys::NameKey;
use super::pairing::FileName;
use crate::base::names::{NameId, Names};
use crate::base::target::Target;
use crate::model::Image;

/// The kinds of change, in the order that they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    TargetLost,
    TargetGained,
    Runtime,
    KernelLost,
    KernelGained,
    VariableLost,
    VariableGained,
    TemplateArguments,
    Arguments,
    VariableSize,
    LaunchBound,
    WaveSize,
    Occupancy,
    Spills,
    ScalarSpills,
    Scratch,
    SharedMemory,
    Registers,
    CodeSize,
    Code,
}

/// A kernel of the old build and its partner in the new, each in one of its images.
pub(super) type Copies<'a> = [(&'a Image, NameId); 2];

pub struct Change<'a> {
    pub kind: Kind,
    /// The file that changed, if the builds have several.
    pub file: Option<FileName>,
    pub symbol: Option<(&'a Names, NameId)>,
    pub targets: Vec<&'a Target>,
    pub values: Option<Values>,
    /// Something was lost or got worse.
    pub is_regression: bool,
    /// It is the loss or the gain of an instance that another change shows with its partner.
    pub is_replaced: bool,
    pub(super) key: Option<NameKey>,
    /// For a change of code, one for each target.
    pub(super) copies: Vec<Copies<'a>>,
}

/// The old value and the new.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Values {
    Numbers(u64, u64),
    Texts(String, String),
}

impl Kind {
    pub const NAMES: [(Self, &'static str); 20] = [
        (Self::TargetLost, "target-lost"),
        (Self::TargetGained, "target-gained"),
        (Self::Runtime, "runtime"),
        (Self::KernelLost, "kernel-lost"),
        (Self::KernelGained, "kernel-gained"),
        (Self::VariableLost, "variable-lost"),
        (Self::VariableGained, "variable-gained"),
        (Self::TemplateArguments, "template-arguments"),
        (Self::Arguments, "arguments"),
        (Self::VariableSize, "variable-size"),
        (Self::LaunchBound, "launch-bound"),
        (Self::WaveSize, "wave-size"),
        (Self::Occupancy, "occupancy"),
        (Self::Spills, "spills"),
        (Self::ScalarSpills, "scalar-spills"),
        (Self::Scratch, "scratch"),
        (Self::SharedMemory, "shared-memory"),
        (Self::Registers, "registers"),
        (Self::CodeSize, "code-size"),
        (Self::Code, "code"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub(super) fn is_regression(self, values: Option<&Values>) -> bool {
        match (self, values) {
            (
                Self::TargetGained
                | Self::KernelGained
                | Self::VariableGained
                | Self::TemplateArguments
                | Self::Code,
                _,
            ) => false,
            (Self::VariableSize | Self::WaveSize, _) => true,
            (Self::Occupancy | Self::LaunchBound, Some(Values::Numbers(old, new))) => new < old,
            (_, Some(Values::Numbers(old, new))) => new > old,
            _ => true,
        }
    }

    /// Whether it is a number of which a little more, or less, only costs a little speed or room.
    pub(super) fn is_cost(self) -> bool {
        (Self::Occupancy..=Self::CodeSize).contains(&self)
    }

    /// Whether a gate on this kind fails on any change of it, and not only on one for the worse.
    fn always_trips(self) -> bool {
        matches!(
            self,
            Self::TargetGained
                | Self::KernelGained
                | Self::VariableGained
                | Self::TemplateArguments
                | Self::LaunchBound
                | Self::Code
        )
    }
}

impl<'a> Change<'a> {
    pub(super) fn new(kind: Kind, targets: Vec<&'a Target>, values: Option<Values>) -> Self {
        Self {
            kind,
            file: None,
            symbol: None,
            targets,
            is_regression: kind.is_regression(values.as_ref()),
            values,
            is_replaced: false,
            key: None,
            copies: Vec::new(),
        }
    }

    /// `gates` holds names of kinds, `regression` or `any`.
    pub fn trips(&self, gates: &[String], thresholds: &[Threshold]) -> bool {
        if Threshold::tolerate(thresholds, self) {
            return false;
        }
        gates.iter().any(|gate| match gate.as_str() {
            "any" => true,
            "regression" => self.is_regression,
            kind => kind == self.kind.name() && (self.is_regression || self.kind.always_trips()),
        })
    }

    /// How far a number moved.
    pub(super) fn magnitude(&self) -> u64 {
        match self.values {
            Some(Values::Numbers(old, new)) => old.abs_diff(new),
            _ => 0,
        }
    }
}
