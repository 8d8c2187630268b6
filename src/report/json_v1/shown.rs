//! The document of `show`.

use serde::Serialize;

use super::SCHEMA;
use super::symbols::Kernel;
use crate::model::Inventory;
use crate::model::occupancy::{Advice, Launch};
use crate::queries::show::Profile;
use crate::report::advice::sentence;

/// From show.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shown<'a> {
    schema: u32,
    /// How many bytes into the kernel the address is, if one was given.
    offset: Option<u64>,
    kernels: Vec<Instance<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Instance<'a> {
    #[serde(flatten)]
    kernel: Kernel<'a>,
    /// The images for this target that have it with the same size and needs.
    copies: usize,
    source_file: Option<&'a str>,
    source_line: Option<u64>,
    disassembly: Option<&'a str>,
    /// What would raise its occupancy or end its spills, or why it cannot be launched.
    advice: Vec<String>,
}

pub fn shown<'a>(inventory: &'a Inventory, profile: &'a Profile, launch: Launch) -> Shown<'a> {
    let mut kernels = Vec::new();
    for instance in &profile.instances {
        let source = instance.source.as_ref();
        let disassembly = instance.disassembly.as_ref();
        let advice = Advice::all(&instance.image.target, instance.kernel, launch);
        kernels.push(Instance {
            kernel: Kernel::new(inventory, instance.image, instance.kernel, launch),
            copies: instance.copies,
            source_file: source.map(|source| source.file.as_str()),
            source_line: source.map(|source| source.line),
            disassembly: disassembly.and_then(|listing| listing.as_deref().ok()),
            advice: advice
                .iter()
                .map(|&own| sentence(own, "shared memory"))
                .collect(),
        });
    }
    Shown {
        schema: SCHEMA,
        offset: profile.offset,
        kernels,
    }
}
