//! The catalogue of errors: what programs print, and the rules that can be behind each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// The errors of one API, among which a number stands for one error.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Hip,
    Cuda,
    LevelZero,
    Opencl,
    Vulkan,
    Any,
}

pub const HIP: Family = Family::Hip;
pub const CUDA: Family = Family::Cuda;
pub const LEVEL_ZERO: Family = Family::LevelZero;
pub const OPENCL: Family = Family::Opencl;
pub const VULKAN: Family = Family::Vulkan;

#[derive(Deserialize)]
pub struct KnownError {
    pub code: Option<i64>,
    /// Its words. If it has a code, the first is the code's name.
    pub says: Vec<String>,
    /// The ids of the rules, the likeliest first.
    pub causes: Vec<String>,
}

pub static CATALOGUE: LazyLock<BTreeMap<Family, Vec<KnownError>>> = LazyLock::new(|| {
    toml::from_str(include_str!("errors.toml")).expect("a test reads the catalogue")
});

/// The name of `code`, if `family` has it.
pub fn name_in(family: Family, code: i64) -> Option<&'static str> {
    let mut errors = CATALOGUE[&family].iter();
    Some(&errors.find(|error| error.code == Some(code))?.says[0])
}
