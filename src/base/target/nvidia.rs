//! NVIDIA's targets: a compute capability, the form of the code, and how widely it may run.

use std::fmt;

use super::Fit;
use crate::base::facts::nvidia as table;

/// The compute capabilities that a user may mean, with room for future ones.
const PLAUSIBLE: std::ops::Range<u16> = 20..400;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    pub form: Form,
    /// The compute capability. Bitcode may name none.
    pub sm: Option<u16>,
    pub scope: Scope,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    #[default]
    Cubin,
    Ptx,
    /// The input of link-time optimisation.
    Lto,
    /// The intermediate form of Tile kernels.
    Tile,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    #[default]
    Portable,
    /// The `f` suffix: the code uses features of one family of GPUs.
    Family,
    /// The `a` suffix: the code uses features of exactly one GPU.
    Exact,
}

/// Reads a GPU as nvcc, PyTorch or CMake name it: `sm_90a`, `sm90`, `9.0+PTX` or `90-real`.
pub fn parse_gpu(text: &str) -> Option<u16> {
    let prefixed = ["sm_", "sm", "compute_"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix));
    let mut number = prefixed.unwrap_or(text);
    for suffix in ["+ptx", "-real", "-virtual", "a", "f"] {
        number = number.strip_suffix(suffix).unwrap_or(number);
    }

    let sm = match number.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}").parse().ok()?,
        _ => number.parse().ok()?,
    };
    // A bare number may be anything, so it has to be one of the table's.
    let is_gpu = prefixed.is_some() && PLAUSIBLE.contains(&sm) || table::by_sm(sm).is_some();
    is_gpu.then_some(sm)
}

impl Isa {
    pub fn cubin(sm: u16) -> Self {
        Self {
            sm: Some(sm),
            ..Self::default()
        }
    }

    /// Reads `sm_90a` or `compute_80`.
    pub fn parse(text: &str) -> Option<Self> {
        let (form, version) = match text.split_once('_')? {
            ("sm", version) => (Form::Cubin, version),
            ("compute", version) => (Form::Ptx, version),
            _ => return None,
        };
        let (digits, scope) = if let Some(digits) = version.strip_suffix('a') {
            (digits, Scope::Exact)
        } else if let Some(digits) = version.strip_suffix('f') {
            (digits, Scope::Family)
        } else {
            (version, Scope::Portable)
        };
        Some(Self {
            form,
            sm: Some(digits.parse().ok()?),
            scope,
        })
    }

    /// How this code suits a GPU of compute capability `gpu`.
    pub fn fit(&self, gpu: u16) -> Option<Fit> {
        let Some(sm) = self.sm else {
            return Some(Fit::Generic);
        };
        let is_same_gpu = table::current_number(sm) == table::current_number(gpu);
        let behind = if is_same_gpu { 0 } else { gpu.checked_sub(sm)? };

        let runs = match (self.scope, self.form) {
            _ if behind == 0 => true,
            (Scope::Exact, _) => false,
            (Scope::Family, _) | (Scope::Portable, Form::Cubin) => is_same_family(sm, gpu),
            (Scope::Portable, Form::Ptx | Form::Lto | Form::Tile) => true,
        };
        if !runs {
            return None;
        }

        match self.form {
            Form::Cubin => Some(Fit::Native(behind)),
            Form::Ptx | Form::Lto | Form::Tile => Some(Fit::Compiled(behind)),
        }
    }
}

fn is_same_family(one: u16, other: u16) -> bool {
    let is_embedded = |sm| table::by_sm(sm).is_some_and(|row| row.is_embedded);
    one / 10 == other / 10 && !is_embedded(one) && !is_embedded(other)
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(sm) = self.sm else {
            return out.write_str("nvptx");
        };
        let form = match self.form {
            Form::Cubin => "sm",
            Form::Ptx => "compute",
            Form::Lto => "lto",
            Form::Tile => "tile",
        };
        let suffix = match self.scope {
            Scope::Portable => "",
            Scope::Family => "f",
            Scope::Exact => "a",
        };
        write!(out, "{form}_{sm}{suffix}")
    }
}
