//! The support matrix for people: a table for each vendor, with a row for each answer.

mod markdown;
mod text;

use std::collections::BTreeSet;

pub use self::markdown::markdown;
pub use self::text::text;
use crate::base::facts::Versions;
use crate::base::target::{Gpu, Vendor, known};
use crate::judge::gate::Outcome;
use crate::judge::matrix::{Cell, Grade, Matrix, Row};

const NO_CODE: &str = "-";
const SHADERS: &str = "has Vulkan shaders, which need features of a driver and no particular GPU";

/// The table of one vendor.
struct Section<'a> {
    vendor: Vendor,
    /// The GPUs that have one answer share a row.
    rows: Vec<Vec<&'a Gpu>>,
    columns: Vec<Column<'a>>,
}

/// Packages that support the same GPUs and runtimes, such as wheels for several versions of Python.
struct Column<'a> {
    packages: Vec<&'a str>,
    /// The releases that load them on at least one GPU, such as `ROCm 6.2 or later`.
    runtimes: Option<String>,
    /// One for each row of the section.
    cells: Vec<String>,
}

fn sections<'a>(outcome: &'a Outcome, matrix: &Matrix) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    for vendor in Vendor::ALL {
        let devices = outcome.system.devices.iter();
        let mut gpus: Vec<&Gpu> = devices.map(|device| &device.gpu).collect();

        gpus.retain(|gpu| gpu.vendor() == Some(vendor));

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
                rows: fold(&gpus, &mut columns),
                columns,
            });
        }
    }
    sections
}

/// Gives the GPUs with the same cells one row, and drops those that no package has code for.
fn fold<'a>(gpus: &[&'a Gpu], columns: &mut [Column]) -> Vec<Vec<&'a Gpu>> {
    let mut rows = Vec::<(Vec<String>, Vec<&Gpu>)>::new();
    for (index, &gpu) in gpus.iter().enumerate() {
        let cells = Vec::from_iter(columns.iter().map(|column| column.cells[index].clone()));
        match rows.iter_mut().find(|(known, _)| *known == cells) {
            Some((_, alike)) => alike.push(gpu),
            None if cells.iter().all(|cell| cell == NO_CODE) => {}
            None => rows.push((cells, vec![gpu])),
        }
    }

    for (index, column) in columns.iter_mut().enumerate() {
        column.cells = rows.iter().map(|(cells, _)| cells[index].clone()).collect();
    }
    rows.into_iter().map(|(_, gpus)| gpus).collect()
}

/// The names under which the GPUs are sold.
fn products(gpus: &[&Gpu]) -> Vec<&'static str> {
    gpus.iter()
        .flat_map(|gpu| known::products(gpu).iter().copied())
        .collect()
}

impl<'a> Column<'a> {
    /// `None` if the package has nothing to do with these GPUs.
    fn of(name: &'a str, row: &Row, gpus: &[&Gpu]) -> Option<Self> {
        let first = row
            .cells
            .iter()
            .find(|cell| gpus.contains(&&cell.support.gpu))?;
        let platform = first.platform();
        let range = platform.and_then(|platform| row.runtimes(platform));

        let mut cells = Vec::new();
        for &gpu in gpus {
            let cell = row.cells.iter().find(|cell| cell.support.gpu == *gpu);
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

    let support = &cell.support;
    let mut parts = vec![match cell.grade {
        Grade::Partial if !support.kernels.is_all() => {
            format!("{}% of kernels", support.kernels.percent())
        }
        grade => grade.name().into(),
    }];
    if !support.settings.is_empty() {
        parts.push(format!("{} only", support.settings.join(":")));
    }
    match (support.runtimes, of_package) {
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
    let used: BTreeSet<Grade> = cells.map(|cell| cell.grade).collect();

    let mut lines = Vec::new();
    for grade in used {
        let (word, meaning) = match grade {
            Grade::Full(code) => (code.name(), code.meaning()),
            Grade::Partial => ("% of kernels", "the others have no code for this GPU"),
            Grade::Unknown => (grade.name(), "some of the code could not be read or judged"),
            Grade::Broken => (grade.name(), "the code for this GPU has an error"),
            Grade::None => continue,
        };
        lines.push(format!("{word}: {meaning}"));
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
