//! The `[budgets]` table: limits that a project sets for its own code.

use std::fmt;
use std::str::FromStr;

#[derive(Default, Clone, Copy)]
pub struct Budgets {
    pub name_length: Option<u64>,
    pub code_size: Option<u64>,
    pub shipped_size: Option<u64>,
    pub scratch: Option<u64>,
    pub spills: Option<u64>,
    pub scalar_spills: Option<u64>,
    pub occupancy: Option<LeastOccupancy>,
    /// The launch for which occupancy is computed.
    pub block_size: Option<u32>,
    pub dynamic_shared: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum LeastOccupancy {
    /// Waves per SIMD, or warps per SM.
    Waves(u32),
    Percent(u32),
}

impl Budgets {
    /// Whether a budget limits something that is only read with each kernel's details.
    pub fn needs_details(&self) -> bool {
        self.spills.is_some() || self.scalar_spills.is_some() || self.occupancy.is_some()
    }
}

impl FromStr for LeastOccupancy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let least = match text.trim().strip_suffix('%') {
            Some(digits) => digits.trim().parse().map(Self::Percent),
            None => text.trim().parse().map(Self::Waves),
        };
        match least {
            Ok(Self::Percent(101..)) | Err(_) => Err(format!(
                "'{text}' is neither a number of waves, such as 4, nor a share, such as \"50%\""
            )),
            Ok(least) => Ok(least),
        }
    }
}

impl fmt::Display for LeastOccupancy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Waves(waves) => write!(out, "{waves}"),
            Self::Percent(percent) => write!(out, "{percent}%"),
        }
    }
}
