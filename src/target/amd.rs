//! AMD target IDs: a processor and the sign of its features.

use std::fmt;

use super::Fit;

pub const TRIPLE_PREFIX: &str = "amdgcn-amd-amdhsa--";
const ANY_PROCESSOR: &str = "amdgcn";

/// The low byte of `e_flags`.
#[rustfmt::skip]
const MACHINES: &[(u8, &str)] = &[
    (0x20, "600"), (0x21, "601"), (0x3a, "602"), (0x22, "700"), (0x23, "701"), (0x24, "702"),
    (0x25, "703"), (0x26, "704"), (0x3b, "705"), (0x28, "801"), (0x29, "802"), (0x2a, "803"),
    (0x3c, "805"), (0x2b, "810"), (0x2c, "900"), (0x2d, "902"), (0x2e, "904"), (0x2f, "906"),
    (0x30, "908"), (0x31, "909"), (0x3f, "90a"), (0x32, "90c"), (0x40, "940"), (0x4b, "941"),
    (0x4c, "942"), (0x4f, "950"), (0x33, "1010"), (0x34, "1011"), (0x35, "1012"), (0x42, "1013"),
    (0x36, "1030"), (0x37, "1031"), (0x38, "1032"), (0x39, "1033"), (0x3e, "1034"), (0x3d, "1035"),
    (0x45, "1036"), (0x41, "1100"), (0x46, "1101"), (0x47, "1102"), (0x44, "1103"), (0x43, "1150"),
    (0x4a, "1151"), (0x55, "1152"), (0x58, "1153"), (0x48, "1200"), (0x4e, "1201"), (0x49, "1250"),
    (0x5a, "1251"), (0x51, "9-generic"), (0x5f, "9-4-generic"), (0x52, "10-1-generic"),
    (0x53, "10-3-generic"), (0x54, "11-generic"), (0x59, "12-generic"),
];

#[rustfmt::skip]
const GENERICS: &[(&str, &[&str])] = &[
    ("9-generic", &["900", "902", "904", "906", "909", "90c"]),
    ("9-4-generic", &["942", "950"]),
    ("10-1-generic", &["1010", "1011", "1012", "1013"]),
    ("10-3-generic", &["1030", "1031", "1032", "1033", "1034", "1035", "1036"]),
    ("11-generic", &["1100", "1101", "1102", "1103", "1150", "1151", "1152", "1153"]),
    ("12-generic", &["1200", "1201"]),
];

#[rustfmt::skip]
const INTEGRATED: &[&str] =
    &["801", "810", "902", "909", "90c", "1033", "1035", "1036", "1103", "1150", "1151", "1152", "1153"];

/// In code, a feature of `None` suits either sign. In a GPU, it is absent or unknown.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    /// First, so that gfx9 sorts before gfx10.
    pub generation: u8,
    pub processor: Box<str>,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl Isa {
    /// Reads what a compiler or runtime wrote, whether or not kcheck knows the processor.
    pub fn from_label(label: &str) -> Self {
        let processor = label
            .split(':')
            .next()
            .filter(|name| !name.is_empty() && *name != "generic");
        // A bundler that does not know the processor leaves a dash after it.
        let processor = processor.unwrap_or(ANY_PROCESSOR).trim_end_matches('-');
        let sign = |feature| {
            let sign = label
                .split(':')
                .find_map(|part| part.strip_prefix(feature))?;
            Some(sign == "+")
        };
        let model = processor.trim_start_matches("gfx");
        let generation = match model.split_once('-') {
            Some((generation, _)) if generation.len() <= 2 => Some(generation),
            Some((model, _)) => model.get(..model.len() - 2),
            None => model.get(..model.len().saturating_sub(2)),
        };
        Self {
            generation: generation
                .and_then(|digits| digits.parse().ok())
                .unwrap_or(0),
            processor: processor.into(),
            sramecc: sign("sramecc"),
            xnack: sign("xnack"),
        }
    }

    pub fn from_machine(machine: u8) -> Option<Self> {
        let (_, model) = MACHINES.iter().find(|entry| entry.0 == machine)?;
        Some(Self::from_label(&format!("gfx{model}")))
    }

    pub fn from_version(major: u32, minor: u32, stepping: u32) -> Self {
        Self::from_label(&format!("gfx{major}{minor:x}{stepping:x}"))
    }

    pub fn parse_gpu(text: &str) -> Result<Self, String> {
        let isa = Self::from_label(text);
        if isa.is_generic() {
            return Err("that is a generic target; name one of the GPUs that it covers".into());
        }
        if isa.generation < 6 || !isa.model().bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err("an AMD processor is written like gfx90a or gfx1100".into());
        }
        for feature in text.split(':').skip(1) {
            let present = match feature {
                "xnack+" | "xnack-" => isa.has_xnack(),
                "sramecc+" | "sramecc-" => isa.has_sramecc(),
                _ => {
                    return Err(
                        "the features are xnack and sramecc, each followed by + or -".into(),
                    );
                }
            };
            if !present && isa.is_known() {
                return Err(format!(
                    "{} has no {} setting",
                    isa.processor,
                    feature.trim_end_matches(['+', '-'])
                ));
            }
        }
        Ok(isa)
    }

    fn model(&self) -> &str {
        self.processor.strip_prefix("gfx").unwrap_or_default()
    }

    pub fn is_known(&self) -> bool {
        MACHINES.iter().any(|entry| entry.1 == self.model())
    }

    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    pub fn is_integrated(&self) -> bool {
        INTEGRATED.contains(&self.model())
    }

    pub fn has_xnack(&self) -> bool {
        self.generation == 9
            || ["801", "810", "101", "10-1", "125"]
                .iter()
                .any(|start| self.model().starts_with(start))
    }

    pub fn has_sramecc(&self) -> bool {
        ["906", "908", "90a", "94", "95", "9-4", "125"]
            .iter()
            .any(|start| self.model().starts_with(start))
    }

    fn generic_model(&self) -> Option<&'static str> {
        GENERICS
            .iter()
            .find(|(_, members)| members.contains(&self.model()))
            .map(|entry| entry.0)
    }

    /// Whether `gpu` has every instruction of this processor, so that an override may work.
    pub fn may_run_on(&self, gpu: &Self) -> bool {
        let is_subset = match self.model() {
            // These add to their family's instructions, or give some another meaning.
            "904" | "906" | "942" | "950" | "1011" | "1012" | "1013" => false,
            "900" | "902" | "909" | "90c" => !matches!(gpu.model(), "904" | "906"),
            model => !model.starts_with("115") || gpu.model().starts_with("115"),
        };
        is_subset && self.generic_model().is_some() && self.generic_model() == gpu.generic_model()
    }

    /// How code for this target would suit `gpu` if the features agreed.
    pub fn processor_fit(&self, gpu: &Self) -> Option<Fit> {
        if self.processor == gpu.processor {
            Some(Fit::Native(0))
        } else {
            (&*self.processor == ANY_PROCESSOR || gpu.generic_model() == Some(self.model()))
                .then_some(Fit::Generic)
        }
    }

    pub fn fit(&self, gpu: &Self) -> Option<Fit> {
        let agree =
            |code: Option<bool>, gpu: Option<bool>| code.zip(gpu).is_none_or(|(a, b)| a == b);
        self.processor_fit(gpu)
            .filter(|_| agree(self.xnack, gpu.xnack) && agree(self.sramecc, gpu.sramecc))
    }

    /// Each GPU that this one could be, given the features left unsaid.
    pub fn possibilities(&self) -> Vec<Self> {
        let signs = |sign: Option<bool>, present| match sign {
            None if present => vec![Some(false), Some(true)],
            sign => vec![sign],
        };
        let mut all = Vec::new();
        for sramecc in signs(self.sramecc, self.has_sramecc()) {
            for xnack in signs(self.xnack, self.has_xnack()) {
                all.push(Self {
                    sramecc,
                    xnack,
                    ..self.clone()
                });
            }
        }
        all
    }

    /// The value of `HSA_OVERRIDE_GFX_VERSION` that makes a GPU pose as this processor.
    pub fn override_version(&self) -> String {
        let digits = self
            .model()
            .chars()
            .rev()
            .map(|digit| digit.to_digit(16).unwrap_or(0));
        let digits: Vec<u32> = digits.chain([0, 0]).take(2).collect();
        format!("{}.{}.{}", self.generation, digits[1], digits[0])
    }

    pub fn lds_limit(&self) -> Option<u32> {
        self.is_known().then(|| match self.model() {
            "950" => 160 << 10,
            "1250" | "1251" => 320 << 10,
            _ => 64 << 10,
        })
    }

    /// Scratch bytes per work-item that HIP allows a kernel with a dynamic stack.
    pub fn scratch_limit(&self) -> Option<u32> {
        match self.generation {
            8 | 9 => Some(131_004),
            10 | 11 => Some(262_072),
            12 => Some(2_097_080),
            _ => None,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.processor)?;
        for (feature, sign) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = sign {
                write!(out, ":{feature}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::target::Target;

    #[test]
    fn an_override_needs_a_gpu_with_all_the_instructions() {
        let isa = |name: &str| match name.parse() {
            Ok(Target::Amd(isa)) => isa,
            _ => panic!("{name}"),
        };
        for (code, gpu) in [
            ("gfx900", "gfx90c"),
            ("gfx1030", "gfx1036"),
            ("gfx1100", "gfx1151"),
        ] {
            assert!(isa(code).may_run_on(&isa(gpu)), "{code} on {gpu}");
        }
        for (code, gpu) in [
            ("gfx950", "gfx942"),
            ("gfx906", "gfx90c"),
            ("gfx1151", "gfx1100"),
            ("gfx1030", "gfx1100"),
        ] {
            assert!(!isa(code).may_run_on(&isa(gpu)), "{code} on {gpu}");
        }
    }
}
