//! NVIDIA compute capabilities.

use std::fmt;

use super::Fit;

/// Tegra parts, which share cubins with no other GPU.
const EMBEDDED: &[u16] = &[32, 53, 62, 72, 87, 101, 110];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    pub form: Form,
    /// 0 in bitcode that names no GPU.
    pub sm: u16,
    pub scope: Scope,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    #[default]
    Cubin,
    Ptx,
    Lto,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    #[default]
    Portable,
    /// The `f` suffix.
    Family,
    /// The `a` suffix.
    Exact,
}

impl Isa {
    pub fn gpu(sm: u16) -> Self {
        Self {
            sm,
            ..Self::default()
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (form, version) = match text.split_once('_')? {
            ("sm", version) => (Form::Cubin, version),
            ("compute", version) => (Form::Ptx, version),
            _ => return None,
        };
        let (digits, scope) = match (version.strip_suffix('a'), version.strip_suffix('f')) {
            (Some(digits), _) => (digits, Scope::Exact),
            (_, Some(digits)) => (digits, Scope::Family),
            _ => (version, Scope::Portable),
        };
        Some(Self {
            form,
            sm: digits.parse().ok()?,
            scope,
        })
    }

    pub fn parse_gpu(text: &str) -> Result<Self, String> {
        match Self::parse(text) {
            Some(isa) if (20..400).contains(&isa.sm) => Ok(Self::gpu(isa.sm)),
            _ => Err("an NVIDIA GPU is written like sm_86 or sm_120".into()),
        }
    }

    pub fn fit(&self, gpu: &Self) -> Option<Fit> {
        if self.sm == 0 {
            return Some(Fit::Generic);
        }
        let behind = gpu.sm.checked_sub(self.sm)?;
        let same_family = self.sm / 10 == gpu.sm / 10
            && !EMBEDDED.contains(&self.sm)
            && !EMBEDDED.contains(&gpu.sm);
        let runs = match (self.scope, self.form) {
            _ if behind == 0 => true,
            (Scope::Exact, _) => false,
            (Scope::Family, _) | (Scope::Portable, Form::Cubin) => same_family,
            (Scope::Portable, Form::Ptx | Form::Lto) => true,
        };
        runs.then_some(if self.form == Form::Cubin {
            Fit::Native(behind)
        } else {
            Fit::Compiled(behind)
        })
    }

    /// Per block, for a kernel that opts in to the most.
    pub fn shared_memory_limit(&self) -> Option<u32> {
        let kib = match self.sm {
            30..=62 => 48,
            70 | 72 => 96,
            75 => 64,
            80 | 87 => 163,
            86 | 89 | 120 | 121 => 99,
            90 | 100 | 101 | 103 | 110 => 227,
            _ => return None,
        };
        Some(kib << 10)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.sm == 0 {
            return out.write_str("nvptx");
        }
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
        write!(out, "{form}_{}{suffix}", self.sm)
    }
}
