//! What a GPU is, and how users name one.

use std::fmt;
use std::str::FromStr;

use super::{Vendor, amd, intel, nvidia, product};
use crate::base::wording::list_all;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Gpu {
    Amd(amd::Isa),
    /// An NVIDIA GPU of this compute capability.
    Nvidia(u16),
    Intel(intel::Isa),
    /// A device that takes SPIR-V, and no machine code that kcheck knows.
    Other(Box<str>),
}

impl Gpu {
    pub fn vendor(&self) -> Option<Vendor> {
        match self {
            Self::Amd(_) => Some(Vendor::Amd),
            Self::Nvidia(_) => Some(Vendor::Nvidia),
            Self::Intel(_) => Some(Vendor::Intel),
            Self::Other(_) => None,
        }
    }

    /// Whether it is a part of a Jetson, which runs only Linux on Arm.
    pub fn is_embedded(&self) -> bool {
        let row = |sm| crate::base::facts::nvidia::by_sm(sm);
        matches!(self, Self::Nvidia(sm) if row(*sm).is_some_and(|row| row.is_embedded))
    }

    /// Its name without features, which is the same for `gfx90a` and `gfx90a:xnack-`.
    pub fn processor(&self) -> String {
        match self {
            Self::Amd(isa) => isa.processor.to_string(),
            _ => self.to_string(),
        }
    }

    /// Whether both names can stand for one GPU, as `gfx90a` and `gfx90a:xnack-` can.
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Amd(one), Self::Amd(other)) => one.fit(other).is_some(),
            (Self::Intel(one), Self::Intel(other)) => one.matches(other),
            _ => self == other,
        }
    }

    /// Reads the name of a target, as opposed to that of a product.
    pub fn of_target(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let name = name.strip_prefix(amd::TRIPLE_PREFIX).unwrap_or(&name);
        if name.starts_with("gfx") {
            return amd::Isa::parse_gpu(name).map(Self::Amd);
        }
        if let Some(sm) = nvidia::parse_gpu(name) {
            return Ok(Self::Nvidia(sm));
        }
        if let Some(isa) = intel::Isa::parse(name) {
            return Ok(Self::Intel(isa));
        }
        if name.starts_with("sm_") {
            return Err("an NVIDIA GPU is written like sm_86 or sm_120".into());
        }

        let intel_names = intel::platform_names();
        Err(format!(
            "name one like gfx1100, gfx90a:xnack-, sm_90 or 'RX 7900 XTX', or one of {intel_names}"
        ))
    }

    /// Reads a name as `--gpu` takes it. Some products have been sold with different chips.
    pub fn all_called(text: &str) -> Result<Vec<Self>, String> {
        let text = text.trim();
        let why = match Self::of_target(text) {
            Ok(gpu) => return Ok(vec![gpu]),
            Err(why) => why,
        };
        if let Some(found) = product::find(text) {
            if found.gpus.len() > 1 && !found.is_whole_name {
                return Err(is_ambiguous(text, &found.gpus));
            }
            return Ok(found.gpus);
        }

        let nearest = product::nearest(text).join(", ");
        if nearest.is_empty() || text.contains(':') || text.ends_with("-generic") {
            Err(format!("'{text}' is not a GPU: {why}"))
        } else {
            Err(format!(
                "'{text}' is not a GPU; the nearest names are {nearest}"
            ))
        }
    }

    /// Each GPU that this one could be, given the features that its name leaves out.
    pub fn possibilities(&self) -> Vec<Self> {
        match self {
            Self::Amd(isa) => isa.possibilities().into_iter().map(Self::Amd).collect(),
            Self::Intel(isa) => isa.possibilities().into_iter().map(Self::Intel).collect(),
            _ => vec![self.clone()],
        }
    }
}

impl FromStr for Gpu {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match &Self::all_called(text)?[..] {
            [gpu] => Ok(gpu.clone()),
            gpus => Err(is_ambiguous(text, gpus)),
        }
    }
}

fn is_ambiguous(name: &str, gpus: &[Gpu]) -> String {
    let gpus = list_all(gpus);
    format!("'{name}' may be any of {gpus}; give the whole name, or the target")
}

impl fmt::Display for Gpu {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Amd(isa) => isa.fmt(out),
            Self::Nvidia(sm) => write!(out, "sm_{sm}"),
            Self::Intel(isa) => isa.fmt(out),
            Self::Other(name) => out.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistyped_gpus_are_refused_and_future_ones_are_not() {
        for text in [
            "gfx11OO",
            "gfx110",
            "gfx90a:xnack",
            "gfx1100:xnack+",
            "gfx11-generic",
            "sm_9",
            "dg3",
            "",
        ] {
            assert!(text.parse::<Gpu>().is_err(), "{text}");
        }
        for text in [
            "GFX90A:XNACK-",
            "gfx1399",
            "sm_130",
            "DG2",
            "12.55.8",
            "MI300X",
            "rtx4090",
        ] {
            assert!(text.parse::<Gpu>().is_ok(), "{text}");
        }
    }
}
