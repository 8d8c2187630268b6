//! The document of `matrix`.

use serde::Serialize;

use super::SCHEMA;
use crate::base::facts::{Platform, Version, Versions};
use crate::base::target::known;
use crate::judge::gate::Outcome;
use crate::judge::matrix::{self, Cell, Row};

/// From matrix.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Matrix<'a> {
    schema: u32,
    /// Every GPU that some of the code runs on.
    gpus: Vec<MatrixGpu>,
    packages: Vec<MatrixPackage<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct MatrixGpu {
    gpu: String,
    /// The names under which it is sold.
    products: &'static [&'static str],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct MatrixPackage<'a> {
    name: &'a str,
    /// For each platform, the releases that load it on at least one GPU.
    runtimes: Vec<RuntimeRange>,
    /// It has Vulkan shaders, which are tied to no GPU.
    has_shaders: bool,
    /// One for each GPU of the vendors that it is built for.
    verdicts: Vec<MatrixCell<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct MatrixCell<'a> {
    gpu: String,
    /// pass, accepted, fail or unknown, as from check under the oldest release that loads it.
    verdict: &'static str,
    /// native, compatible, generic, fallback, partial, unknown, broken or none.
    support: &'static str,
    /// The kernels that the GPU gets.
    kernels: usize,
    /// The kernels that have code only for other GPUs.
    lacking_kernels: usize,
    /// The settings that the GPU must have, such as xnack-.
    settings: &'a [String],
    /// The rules that find that it may not load.
    rules: Vec<&'static str>,
    /// The releases that load it on this GPU.
    runtime: Option<RuntimeRange>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct RuntimeRange {
    /// rocm or cuda.
    platform: &'static str,
    oldest: String,
    /// Null if the newest release that kcheck knows still loads it.
    newest: Option<String>,
}

pub fn matrix<'a>(outcome: &'a Outcome, matrix: &'a matrix::Matrix) -> Matrix<'a> {
    let mut gpus = Vec::new();
    for device in &outcome.system.devices {
        gpus.push(MatrixGpu {
            gpu: device.gpu.to_string(),
            products: known::products(&device.gpu),
        });
    }

    let mut packages = Vec::new();
    for (id, package) in outcome.inventory.packages.iter() {
        let row = matrix.rows.iter().find(|row| row.package == id);
        let cells = row.into_iter().flat_map(|row| &row.cells);
        packages.push(MatrixPackage {
            name: &package.name,
            runtimes: row.map(runtimes).unwrap_or_default(),
            has_shaders: row.is_some_and(|row| row.has_shaders),
            verdicts: cells.map(cell).collect(),
        });
    }

    Matrix {
        schema: SCHEMA,
        gpus,
        packages,
    }
}

fn runtimes(row: &Row) -> Vec<RuntimeRange> {
    let platforms = Platform::ALL.into_iter();
    platforms
        .filter_map(|platform| range(platform, row.runtimes(platform)))
        .collect()
}

fn cell(cell: &Cell) -> MatrixCell<'_> {
    let platform = cell.platform();
    MatrixCell {
        gpu: cell.support.gpu.to_string(),
        verdict: cell.verdict.name(),
        support: cell.grade.name(),
        kernels: cell.support.kernels.part,
        lacking_kernels: cell.support.kernels.whole - cell.support.kernels.part,
        settings: &cell.support.settings,
        rules: cell.rules.iter().copied().collect(),
        runtime: platform.and_then(|platform| range(platform, cell.support.runtimes)),
    }
}

fn range(platform: Platform, versions: Option<Versions>) -> Option<RuntimeRange> {
    let Versions { oldest, newest } = versions?;
    Some(RuntimeRange {
        platform: platform.id(),
        oldest: oldest.to_string(),
        newest: newest.as_ref().map(Version::to_string),
    })
}
