//! What one GPU gets from one package. `matrix` shows it, `init` records it and `check` holds to it.

use std::fmt;

use crate::base::facts::{Requirement, Versions};
use crate::base::target::{Fit, Gpu};

#[derive(Clone, PartialEq)]
pub struct GpuSupport {
    pub gpu: Gpu,
    /// What most of its kernels come as. `None` if it gets none.
    pub code: Option<CodeKind>,
    /// The kernels that it gets, of those that it would if all the code were built for it.
    pub kernels: Share,
    /// How many of the kernels that it lacks are built only for targets such as `sm_90a`.
    pub specific_to_others: usize,
    /// The kernels that the driver has to compile, of those that it gets.
    pub compiled: Share,
    /// The settings that the GPU must have, such as `xnack-`.
    pub settings: Vec<String>,
    /// The releases of its runtime that load the package. `None` if those have no numbers, if it
    /// gets no code, or if no release does.
    pub runtimes: Option<Versions>,
    /// The form of code that asks for the newest runtime.
    pub requirement: Option<Requirement>,
}

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeKind {
    Native,
    /// Machine code for an older GPU of the same family.
    Compatible,
    Generic,
    /// Code that the driver compiles when it is loaded.
    Fallback,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl CodeKind {
    pub const ALL: [Self; 4] = [
        Self::Native,
        Self::Compatible,
        Self::Generic,
        Self::Fallback,
    ];

    pub fn of(fit: Fit) -> Self {
        match fit {
            Fit::Native(0) => Self::Native,
            Fit::Native(_) => Self::Compatible,
            Fit::Generic => Self::Generic,
            Fit::Compiled(_) => Self::Fallback,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Compatible => "compatible",
            Self::Generic => "generic",
            Self::Fallback => "fallback",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Native => "machine code for this GPU",
            Self::Compatible => "machine code for an older GPU of its family",
            Self::Generic => "machine code for its whole family",
            Self::Fallback => "code that the driver compiles at start-up",
        }
    }
}

impl Share {
    pub fn is_all(self) -> bool {
        self.part == self.whole
    }

    /// It is 0 only for none and 100 only for all.
    pub fn percent(self) -> usize {
        match self.part {
            _ if self.is_all() => 100,
            0 => 0,
            part => (100 * part / self.whole).max(1),
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (part, whole) = text.split_once(" of ")?;
        let number = |text: &str| {
            text.trim()
                .parse::<u32>()
                .ok()
                .map(|number| number as usize)
        };
        let (part, whole) = (number(part)?, number(whole)?);
        (part <= whole).then_some(Self { part, whole })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {}", self.part, self.whole)
    }
}
