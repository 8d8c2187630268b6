//! Which chips one AMD GPU can pose as, through `HSA_OVERRIDE_GFX_VERSION`.

use crate::base::facts::amd::{PROCESSORS, Processor};
use crate::base::target::Gpu;
use crate::base::target::amd::Isa;
use crate::model::Setting;

pub const VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// Why a chip may not run the code of the one that it poses as.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// Their instructions are encoded differently, so no kernel can work.
    OtherFamily,
    FewerInstructions,
    FewerRegisters,
}

/// Why `real` may not run code for `posed`. `None` if it runs all of it, or if either is not known.
pub fn flaw(real: &Gpu, posed: &Gpu) -> Option<Flaw> {
    let (Gpu::Amd(real), Gpu::Amd(posed)) = (real, posed) else {
        return None;
    };
    flaw_of_rows(real.facts()?, posed.facts()?)
}

fn flaw_of_rows(real: &Processor, posed: &Processor) -> Option<Flaw> {
    let mut instructions = posed.extra_instructions.iter();
    if real.name == posed.name {
        None
    } else if real.generic.is_none() || real.generic != posed.generic {
        Some(Flaw::OtherFamily)
    } else if instructions.any(|group| !real.extra_instructions.contains(group)) {
        Some(Flaw::FewerInstructions)
    } else if real.simd.vector_registers < posed.simd.vector_registers {
        Some(Flaw::FewerRegisters)
    } else {
        None
    }
}

/// The setting that makes `real` pose as the nearest of `candidates` whose code it runs.
pub fn best_setting(real: &Gpu, candidates: impl IntoIterator<Item = Gpu>) -> Option<Setting> {
    let Gpu::Amd(real) = real else {
        return None;
    };
    let own = real.facts()?;

    let mut fitting = Vec::new();
    for candidate in candidates {
        if let Gpu::Amd(isa) = candidate
            && !isa.is_generic()
            && let Some(posed) = isa.facts()
            && posed.name != own.name
            && flaw_of_rows(own, posed).is_none()
        {
            fitting.push(isa);
        }
    }

    let nearest = fitting
        .iter()
        .min_by_key(|isa| position(isa).abs_diff(position(real)))?;
    Some(Setting {
        name: VARIABLE,
        value: nearest.override_version()?,
    })
}

/// Chips that are alike stand near one another in the table.
fn position(isa: &Isa) -> usize {
    let mut rows = PROCESSORS.iter();
    let position = rows.position(|row| row.name == &*isa.processor);
    position.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(name: &str) -> Gpu {
        name.parse().unwrap()
    }

    #[test]
    fn a_chip_needs_the_family_the_instructions_and_the_registers() {
        for (real, posed, expected) in [
            ("gfx90c", "gfx900", None),
            ("gfx1036", "gfx1030", None),
            ("gfx1151", "gfx1100", None),
            ("gfx1103", "gfx1100", Some(Flaw::FewerRegisters)),
            ("gfx942", "gfx950", Some(Flaw::FewerInstructions)),
            ("gfx900", "gfx906", Some(Flaw::FewerInstructions)),
            ("gfx1201", "gfx1100", Some(Flaw::OtherFamily)),
            ("gfx908", "gfx90a", Some(Flaw::OtherFamily)),
        ] {
            assert!(
                flaw(&gpu(real), &gpu(posed)) == expected,
                "{real} as {posed}"
            );
        }
    }

    #[test]
    fn the_nearest_chip_that_fits_is_advised() {
        let built = ["gfx1030", "gfx1100", "gfx1102", "gfx1150"].map(gpu);
        let advice = |real| best_setting(&gpu(real), built.clone());
        assert_eq!(advice("gfx1152").unwrap().value, "11.5.0");
        assert_eq!(advice("gfx1103").unwrap().value, "11.0.2");
        assert_eq!(advice("gfx1201"), None);
    }
}
