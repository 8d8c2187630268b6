//! AMD target IDs: a processor, and whether its xnack and sramecc features are on.

use std::fmt;

use super::Fit;
use crate::base::facts::amd::{self as table, Processor};

pub const TRIPLE_PREFIX: &str = "amdgcn-amd-amdhsa--";
/// The processor of bitcode that names none.
const ANY_PROCESSOR: &str = "amdgcn";
/// No older generation runs HSA.
const FIRST_GENERATION: u32 = 6;

/// An AMD GPU, or what code was built for. Code whose feature is `None` runs with that feature on
/// or off. A GPU whose feature is `None` lacks it, or its setting is unknown.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    /// It comes first so that gfx9 sorts before gfx10.
    generation: Option<u32>,
    pub processor: Box<str>,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl Isa {
    /// Reads what a compiler or runtime wrote, whether or not kcheck knows the processor.
    pub fn from_label(label: &str) -> Self {
        let processor = match label.split(':').next() {
            None | Some("" | "generic") => ANY_PROCESSOR,
            // A bundler that does not know the processor leaves a dash after it.
            Some(name) => name.trim_end_matches('-'),
        };
        Self {
            generation: generation_of(processor),
            processor: processor.into(),
            sramecc: feature_setting(label, "sramecc"),
            xnack: feature_setting(label, "xnack"),
        }
    }

    /// Reads the low byte of a code object's `e_flags`.
    pub fn from_machine(machine: u8) -> Option<Self> {
        table::by_elf_machine(machine).map(|row| Self::from_label(row.name))
    }

    pub fn from_version(major: u32, minor: u32, stepping: u32) -> Self {
        Self::from_label(&format!("gfx{major}{minor:x}{stepping:x}"))
    }

    /// Reads the kernel's `gfx_target_version`, such as 110000.
    pub fn from_kernel_version(version: u32) -> Self {
        Self::from_version(version / 10_000, version / 100 % 100, version % 100)
    }

    /// Reads a value of `HSA_OVERRIDE_GFX_VERSION`.
    pub fn from_override(value: &str) -> Option<Self> {
        let numbers: Result<Vec<u32>, _> =
            value.split('.').map(|it| it.trim_start().parse()).collect();
        let [major, minor, stepping] = numbers.ok()?[..] else {
            return None;
        };
        Some(Self::from_version(major, minor, stepping))
    }

    /// Reads a GPU as a user names it. The error says what is wrong with the name.
    pub fn parse_gpu(text: &str) -> Result<Self, String> {
        let isa = Self::from_label(text);
        if isa.is_generic() {
            return Err("that is a generic target; name one of the GPUs that it covers".into());
        }
        let is_hexadecimal = isa.digits().bytes().all(|byte| byte.is_ascii_hexdigit());
        if !isa.is_known() && (isa.generation < Some(FIRST_GENERATION) || !is_hexadecimal) {
            return Err("an AMD processor is written like gfx90a or gfx1100".into());
        }

        for feature in text.split(':').skip(1) {
            let is_present = match feature {
                "xnack+" | "xnack-" => isa.has_xnack(),
                "sramecc+" | "sramecc-" => isa.has_sramecc(),
                _ => {
                    return Err(
                        "the features are xnack and sramecc, each followed by + or -".into(),
                    );
                }
            };
            if !is_present && isa.is_known() {
                let feature = feature.trim_end_matches(['+', '-']);
                return Err(format!("{} has no {feature} setting", isa.processor));
            }
        }
        Ok(isa)
    }

    /// The processor's row in the table of facts.
    pub fn facts(&self) -> Option<&'static Processor> {
        table::by_name(&self.processor)
    }

    pub fn is_known(&self) -> bool {
        self.facts().is_some()
    }

    /// Whether two later generations are on sale, so that this one will gain no further chip.
    pub fn is_of_a_past_generation(&self) -> bool {
        let mut known = table::PROCESSORS
            .iter()
            .filter(|row| !row.products.is_empty());
        known.any(|row| generation_of(row.name) > self.generation.map(|own| own + 1))
    }

    /// Whether it names no processor, as bitcode may not.
    pub fn is_for_any_processor(&self) -> bool {
        &*self.processor == ANY_PROCESSOR
    }

    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    pub fn has_xnack(&self) -> bool {
        self.facts().is_some_and(|row| row.has_xnack)
    }

    pub fn has_sramecc(&self) -> bool {
        self.facts().is_some_and(|row| row.has_sramecc)
    }

    /// How code for this target would suit `gpu` if their features agreed.
    pub fn processor_fit(&self, gpu: &Self) -> Option<Fit> {
        if self.processor == gpu.processor {
            return Some(Fit::Native(0));
        }
        let covers_it = self.is_generic() && gpu.facts()?.generic == Some(&self.processor);
        (covers_it || self.is_for_any_processor()).then_some(Fit::Generic)
    }

    pub fn fit(&self, gpu: &Self) -> Option<Fit> {
        if !settings_agree(self.xnack, gpu.xnack) || !settings_agree(self.sramecc, gpu.sramecc) {
            return None;
        }
        self.processor_fit(gpu)
    }

    /// Each GPU that this one could be, given the features that its name leaves out.
    pub fn possibilities(&self) -> Vec<Self> {
        let mut all = Vec::new();
        for &sramecc in possible_settings(self.sramecc, self.has_sramecc()) {
            for &xnack in possible_settings(self.xnack, self.has_xnack()) {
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
    pub fn override_version(&self) -> Option<String> {
        let mut digits = self.digits().chars().rev();
        let stepping = digits.next()?.to_digit(16)?;
        let minor = digits.next()?.to_digit(16)?;
        Some(format!("{}.{minor}.{stepping}", self.generation?))
    }

    fn digits(&self) -> &str {
        self.processor.strip_prefix("gfx").unwrap_or_default()
    }
}

/// From LLVM 24 on, a triple names the processor by a version: `amdgpu9.0a` or `amdgpu10.3`.
pub fn processor_of_triple(version: &str) -> Option<&'static str> {
    let wanted = format!("gfx{}", version.replace('.', ""));
    let mut names = table::PROCESSORS.iter().map(|row| row.name);
    names.find(|name| {
        let short = name.trim_end_matches("-generic").replace("-strict", "s");
        short.replace('-', "") == wanted
    })
}

/// The generation in a name. In a chip's name, two more digits follow it: `gfx1100` gives 11, as
/// `gfx11-generic` does.
fn generation_of(processor: &str) -> Option<u32> {
    let name = processor.strip_prefix("gfx")?;
    let digits = match name.split_once('-') {
        Some((generation, _)) if generation.len() <= 2 => return generation.parse().ok(),
        Some((digits, _)) => digits,
        None => name,
    };
    digits.get(..digits.len().checked_sub(2)?)?.parse().ok()
}

fn feature_setting(label: &str, feature: &str) -> Option<bool> {
    let sign = label
        .split(':')
        .find_map(|part| part.strip_prefix(feature))?;
    Some(sign == "+")
}

fn settings_agree(code: Option<bool>, gpu: Option<bool>) -> bool {
    code.is_none() || gpu.is_none() || code == gpu
}

fn possible_settings(stated: Option<bool>, has_feature: bool) -> &'static [Option<bool>] {
    match stated {
        None if has_feature => &[Some(false), Some(true)],
        None => &[None],
        Some(false) => &[Some(false)],
        Some(true) => &[Some(true)],
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.processor)?;
        for (feature, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(out, ":{feature}{}", if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
