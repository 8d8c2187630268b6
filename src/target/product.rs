//! GPUs by the names under which they are sold.

use super::{Gpu, amd, intel};
use crate::facts;

/// The GPU of the product called `name`, in any letter case and spacing.
pub fn find(name: &str) -> Option<Gpu> {
    let wanted = squeezed(name);
    let is_wanted = |products: &[&str]| products.iter().any(|product| squeezed(product) == wanted);

    if let Some(row) = facts::amd::PROCESSORS
        .iter()
        .find(|row| is_wanted(row.products))
    {
        return Some(Gpu::Amd(amd::Isa::from_label(row.name)));
    }
    if let Some(row) = facts::nvidia::ARCHITECTURES
        .iter()
        .find(|row| is_wanted(row.products))
    {
        return Some(Gpu::Nvidia(row.sm));
    }
    let row = facts::intel::PLATFORMS
        .iter()
        .find(|row| is_wanted(row.products))?;
    Some(Gpu::Intel(intel::Isa::of(row)))
}

fn squeezed(name: &str) -> String {
    name.to_ascii_lowercase().replace([' ', '-', '_'], "")
}
