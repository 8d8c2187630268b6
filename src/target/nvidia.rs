//! NVIDIA's targets: a compute capability, the form of the code, and how widely it may run.

use std::fmt;

use super::Fit;
use crate::facts::nvidia as table;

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

/// Reads a GPU as a user names it. The error says what is wrong with the name.
pub fn parse_gpu(text: &str) -> Result<u16, String> {
    match Isa::parse(text).and_then(|isa| isa.sm) {
        Some(sm) if PLAUSIBLE.contains(&sm) => Ok(sm),
        _ => Err("an NVIDIA GPU is written like sm_86 or sm_120".into()),
    }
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
        let behind = gpu.checked_sub(sm)?;

        let runs = match (self.scope, self.form) {
            _ if behind == 0 => true,
            (Scope::Exact, _) => false,
            (Scope::Family, _) | (Scope::Portable, Form::Cubin) => is_same_family(sm, gpu),
            (Scope::Portable, Form::Ptx | Form::Lto) => true,
        };
        match self.form {
            _ if !runs => None,
            Form::Cubin => Some(Fit::Native(behind)),
            Form::Ptx | Form::Lto => Some(Fit::Compiled(behind)),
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
        };
        let suffix = match self.scope {
            Scope::Portable => "",
            Scope::Family => "f",
            Scope::Exact => "a",
        };
        write!(out, "{form}_{sm}{suffix}")
    }
}
