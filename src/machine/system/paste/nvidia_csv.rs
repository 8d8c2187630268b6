//! What `nvidia-smi --query-gpu` prints: rows such as `Tesla T4, 7.5`, with or without a header.

use super::lines;
use crate::base::target::{Gpu, product};
use crate::model::{Device, System};

/// What most of the names start with that NVIDIA's driver gives to GPUs.
const BRANDS: [&str; 5] = ["nvidia ", "tesla ", "quadro ", "geforce ", "titan "];

/// The cells of one line, and the names of their fields if a header has given those.
struct Row<'a> {
    cells: Vec<&'a str>,
    fields: Option<&'a [&'a str]>,
}

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let mut header = Vec::new();
    for line in text.lines() {
        let cells = cells_of(line);
        if column(&cells, "name").is_some() {
            header = cells;
            continue;
        }

        let fields = (cells.len() == header.len()).then_some(&header[..]);
        let row = Row { cells, fields };
        if let Some(device) = row.device(source)? {
            system.devices.push(device);
            let driver = row.cell("driver_version");
            if let Some(runtime) = driver.and_then(|number| lines::driver(number, source)) {
                system.offer(runtime);
            }
        }
    }
    Ok(system)
}

impl Row<'_> {
    fn cell(&self, field: &str) -> Option<&str> {
        Some(self.cells[column(self.fields?, field)?])
    }

    /// `None` for a line that may be any other text.
    fn device(&self, source: &str) -> Result<Option<Device>, String> {
        let branded = self.cells.iter().copied().find(|cell| has_brand(cell));
        let Some(name) = branded.or(self.cell("name")) else {
            return Ok(None);
        };

        let capability = match self.fields {
            Some(_) => self.cell("compute_cap").and_then(compute_capability),
            None => self.cells.iter().find_map(|cell| compute_capability(cell)),
        };
        match capability.or_else(|| product::find(name)) {
            Some(gpu @ Gpu::Nvidia(_)) => Ok(Some(lines::device(gpu, name, source))),
            _ if branded.is_some() && self.fields.is_some() => {
                lines::named_device(name, source).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// A spreadsheet may have saved the row with quotes or semicolons.
fn cells_of(line: &str) -> Vec<&str> {
    let cells = line.split([',', ';']);
    cells.map(|cell| cell.trim_matches([' ', '"'])).collect()
}

fn column(header: &[&str], field: &str) -> Option<usize> {
    header.iter().position(|it| it.eq_ignore_ascii_case(field))
}

fn has_brand(cell: &str) -> bool {
    let cell = cell.to_ascii_lowercase();
    BRANDS.iter().any(|brand| cell.starts_with(brand))
}

/// `None` for any other cell, such as a driver's version.
fn compute_capability(cell: &str) -> Option<Gpu> {
    let (_, minor) = cell.split_once('.')?;
    match cell.parse() {
        Ok(gpu @ Gpu::Nvidia(_)) if minor.len() == 1 => Some(gpu),
        _ => None,
    }
}
