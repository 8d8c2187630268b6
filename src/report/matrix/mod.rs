//! The support matrix for people: a table for each vendor, with a row for each GPU.

mod markdown;
mod text;

use std::collections::BTreeSet;

pub use self::markdown::markdown;
pub use self::text::text;
use crate::base::facts::Versions;
use crate::base::target::{Gpu, Vendor};
use crate::judge::gate::Outcome;
use crate::judge::matrix::{Cell, Matrix, Row, Support};

const NO_CODE: &str = "-";
const SHADERS: &str = "has Vulkan shaders, which need features of a driver and no particular GPU";

/// The table of one vendor.
struct Section<'a> {
    vendor: Vendor,
    gpus: Vec<&'a Gpu>,
    columns: Vec<Column<'a>>,
}

/// Packages that support the same GPUs and runtimes, such as wheels for several versions of Python.
struct Column<'a> {
    packages: Vec<&'a str>,
    /// The releases that load them on at least one GPU, such as `ROCm 6.2 or later`.
    runtimes: Option<String>,
    /// One for each GPU of the section.
    cells: Vec<String>,
}

fn sections<'a>(outcome: &'a Outcome, matrix: &Matrix) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    for vendor in Vendor::ALL {
        let devices = outcome.system.devices.iter();
        let mut gpus: Vec<&Gpu> = devices.map(|device| &device.gpu).collect();
        let cells = || matrix.rows.iter().flat_map(|row| &row.cells);
        gpus.retain(|gpu| gpu.vendor() == Some(vendor) && cells().any(|cell| cell.gpu == **gpu));

        let mut columns: Vec<Column> = Vec::new();
        for row in &matrix.rows {
            let name = &outcome.inventory.packages[row.package].name;
            let Some(new) = Column::of(name, row, &gpus) else {
                continue;
            };
            match columns.iter_mut().find(|old| old.reads_like(&new)) {
                Some(old) => old.packages.push(name),
                None => columns.push(new),
            }
        }

        if !columns.is_empty() {
            sections.push(Section {
                vendor,
                gpus,
                columns,
            });
        }
    }
    sections
}

impl<'a> Column<'a> {
    /// `None` if the package has nothing to do with these GPUs.
    fn of(name: &'a str, row: &Row, gpus: &[&Gpu]) -> Option<Self> {
        let first = row.cells.iter().find(|cell| gpus.contains(&&cell.gpu))?;
        let platform = first.platform();
        let range = platform.and_then(|platform| row.runtimes(platform));

        let mut cells = Vec::new();
        for &gpu in gpus {
            let cell = row.cells.iter().find(|cell| cell.gpu == *gpu);
            cells.push(cell.map_or(NO_CODE.into(), |cell| describe(cell, range)));
        }
        Some(Self {
            packages: vec![name],
            runtimes: Option::zip(platform, range)
                .map(|(platform, range)| format!("{platform} {range}")),
            cells,
        })
    }

    fn reads_like(&self, other: &Self) -> bool {
        self.cells == other.cells && self.runtimes == other.runtimes
    }
}

/// A cell names its runtimes only where they are fewer than the package's.
fn describe(cell: &Cell, of_package: Option<Versions>) -> String {
    if !cell.has_code() {
        return NO_CODE.into();
    }

    let mut parts = vec![cell.support.name().to_owned()];
    if !cell.settings.is_empty() {
        parts.push(format!("{} only", cell.settings.join(":")));
    }
    match (cell.runtimes, of_package) {
        (Some(own), Some(all)) if own.newest != all.newest => parts.push(own.to_string()),
        (Some(own), Some(all)) if own != all => parts.push(format!("from {}", own.oldest)),
        (None, _) if cell.platform().is_some() => parts.push("no runtime".into()),
        _ => {}
    }
    parts.join(", ")
}

/// What the words in the cells mean, for those that the matrix uses.
fn legend(matrix: &Matrix) -> Vec<String> {
    let cells = matrix.rows.iter().flat_map(|row| &row.cells);
    let used: BTreeSet<Support> = cells.map(|cell| cell.support).collect();

    let mut lines = Vec::new();
    for support in used {
        let meaning = match support {
            Support::Native => "machine code for this GPU",
            Support::Compatible => "machine code for an older GPU of its family",
            Support::Generic => "machine code for its whole family",
            Support::Fallback => "code that the driver compiles at start-up",
            Support::Partial => "some files or kernels have no code for this GPU",
            Support::Unknown => "some of the code could not be read",
            Support::Broken => "the code for this GPU has an error",
            Support::None => continue,
        };
        lines.push(format!("{}: {meaning}", support.name()));
    }
    lines
}

/// The packages that no table shows in full.
fn remarks<'a>(outcome: &'a Outcome, matrix: &Matrix) -> Vec<Remark<'a>> {
    let mut remarks = Vec::new();
    for (id, package) in outcome.inventory.packages.iter() {
        let text = match matrix.rows.iter().find(|row| row.package == id) {
            Some(row) if row.has_shaders => SHADERS,
            Some(row) if row.cells.is_empty() => "has no code that a known GPU can launch",
            Some(_) => continue,
            None => "has no device code that could be read",
        };
        remarks.push(Remark {
            package: &package.name,
            text,
        });
    }
    remarks
}

struct Remark<'a> {
    package: &'a str,
    /// Completes a sentence that starts with the package's name.
    text: &'static str,
}
