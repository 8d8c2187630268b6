//! The GPUs that the table of facts has.

use super::{Gpu, amd, intel};
use crate::base::facts;

pub struct KnownGpu {
    pub gpu: Gpu,
    /// The best-known names under which it is sold.
    pub products: &'static [&'static str],
}

/// Every GPU, by vendor and then from the oldest to the newest.
pub fn all() -> Vec<KnownGpu> {
    let mut all = Vec::new();
    let mut add = |gpu, products| all.push(KnownGpu { gpu, products });

    for row in facts::amd::PROCESSORS {
        let isa = amd::Isa::from_label(row.name);
        if !isa.is_generic() {
            add(Gpu::Amd(isa), row.products);
        }
    }
    for row in facts::nvidia::ARCHITECTURES {
        add(Gpu::Nvidia(row.sm), row.products);
    }
    for row in facts::intel::PLATFORMS {
        add(Gpu::Intel(intel::Isa::of(row)), row.products);
    }
    all
}

/// The best-known names under which `gpu` is sold.
pub fn products(gpu: &Gpu) -> &'static [&'static str] {
    let row = all().into_iter().find(|known| known.gpu == *gpu);
    row.map_or(&[], |known| known.products)
}
