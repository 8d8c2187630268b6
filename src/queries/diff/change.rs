//! One difference between two builds, and whether it fails a gate.

use crate::base::names::{NameId, Names};
use crate::base::target::Target;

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

pub struct Change<'a> {
    pub kind: Kind,
    /// The file that changed, if the builds have several.
    pub file: Option<String>,
    pub symbol: Option<(&'a Names, NameId)>,
    pub targets: Vec<&'a Target>,
    pub values: Option<Values>,
    /// Something was lost or got worse.
    pub is_regression: bool,
}

/// The old value and the new.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Values {
    Numbers(u64, u64),
    Texts(String, String),
}

impl Kind {
    pub const NAMES: [(Self, &'static str); 19] = [
        (Self::TargetLost, "target-lost"),
        (Self::TargetGained, "target-gained"),
        (Self::Runtime, "runtime"),
        (Self::KernelLost, "kernel-lost"),
        (Self::KernelGained, "kernel-gained"),
        (Self::VariableLost, "variable-lost"),
        (Self::VariableGained, "variable-gained"),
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
            (Self::TargetGained | Self::KernelGained | Self::VariableGained | Self::Code, _) => {
                false
            }
            (Self::VariableSize | Self::WaveSize, _) => true,
            (Self::Occupancy | Self::LaunchBound, Some(Values::Numbers(old, new))) => new < old,
            (_, Some(Values::Numbers(old, new))) => new > old,
            _ => true,
        }
    }

    /// Whether a gate on this kind fails on any change of it, and not only on one for the worse.
    fn always_trips(self) -> bool {
        matches!(
            self,
            Self::TargetGained
                | Self::KernelGained
                | Self::VariableGained
                | Self::LaunchBound
                | Self::Code
        )
    }
}

impl Change<'_> {
    /// `gates` holds names of kinds, `regression` or `any`.
    pub fn trips(&self, gates: &[String]) -> bool {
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
