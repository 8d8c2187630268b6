//! What `nvidia-smi --query-gpu` prints: rows such as `Tesla T4, 7.5`, with or without a header.

use super::Paste;
use super::mentions;
use crate::base::target::{Gpu, Vendor, product};

/// What most of the names start with that NVIDIA's driver gives to GPUs.
const BRANDS: [&str; 5] = ["nvidia ", "tesla ", "quadro ", "geforce ", "titan "];

/// A cell with more words is no name.
const MAX_WORDS: usize = 9;

/// The cells of one line, and the names of their fields if a header has given those.
struct Row<'a> {
    cells: Vec<&'a str>,
    fields: Option<&'a [&'a str]>,
}

pub fn read(text: &str, source: &str) -> Result<Paste, String> {
    let mut paste = Paste::default();
    let mut header = Vec::new();
    for line in text.lines() {
        let cells = cells_of(line);
        if column(&cells, "name").is_some() {
            header = cells;
            continue;
        }

        let fields = (cells.len() == header.len()).then_some(&header[..]);
        Row { cells, fields }.add_to(&mut paste, source);
    }
    Ok(paste)
}

impl Row<'_> {
    fn cell(&self, field: &str) -> Option<&str> {
        Some(self.cells[column(self.fields?, field)?])
    }

    /// Adds nothing for a line that may be any other text.
    fn add_to(&self, paste: &mut Paste, source: &str) {
        // Without a header, only an index or a UUID stands before the name.
        let mut cells = self.cells.iter().copied();
        let first_text = cells.find(|cell| cell.contains(' ') || has_brand(cell));
        let branded =
            first_text.filter(|cell| has_brand(cell) && cell.split(' ').count() <= MAX_WORDS);
        let Some(name) = self.cell("name").or(branded) else {
            return;
        };

        let capability = match self.fields {
            Some(_) => self.cell("compute_cap").and_then(compute_capability),
            None => self.cells.iter().find_map(|cell| compute_capability(cell)),
        };
        let listed = product::find(name).map(|found| found.gpus);
        match (capability, listed.as_deref()) {
            (Some(gpu), _) => paste.add_gpu(gpu, name, source),
            (None, Some([gpu @ Gpu::Nvidia(_)])) => paste.add_gpu(gpu.clone(), name, source),
            _ if self.fields.is_some() && has_brand(name) => {
                if !paste.add_named(name, source) {
                    paste.add_unplaced(name, Vendor::Nvidia, Vec::new());
                }
            }
            _ if branded.is_some() && is_one_name(name) => {
                paste.add_named(name, source);
            }
            _ => return,
        }

        let driver = self
            .cell("driver_version")
            .map(|number| format!("driver {number}"));
        for runtime in mentions::find(&driver.unwrap_or_default(), source).runtimes {
            paste.system.offer(runtime);
        }
    }
}

/// Whether a cell is a GPU's name, and not a sentence that starts with one.
fn is_one_name(cell: &str) -> bool {
    let mentions = product::mentions_in(cell);
    mentions
        .first()
        .is_some_and(|mention| mention.span.len() == cell.len())
}

/// A spreadsheet may have saved the row with quotes or semicolons.
fn cells_of(line: &str) -> Vec<&str> {
    let cells = line.split([',', ';']);
    cells.map(|cell| cell.trim_matches([' ', '"'])).collect()
}

fn column(header: &[&str], field: &str) -> Option<usize> {
    header
        .iter()
        .position(|it| it.replace(' ', "_").eq_ignore_ascii_case(field))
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
