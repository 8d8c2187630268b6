//! The matrix for release notes.

use std::io::{self, Write};

use super::{Section, legend, products, remarks, sections};

use crate::judge::gate::Outcome;
use crate::judge::matrix::Matrix;
use crate::report::markdown::code;

pub fn markdown(out: &mut dyn Write, outcome: &Outcome, matrix: &Matrix) -> io::Result<()> {
    for section in sections(outcome, matrix) {
        write_section(out, &section)?;
    }

    for remark in remarks(outcome, matrix) {
        writeln!(out, "{} {}.\n", code(remark.package), remark.text)?;
    }
    for line in legend(matrix) {
        writeln!(out, "- {line}")?;
    }
    Ok(())
}

fn write_section(out: &mut dyn Write, section: &Section) -> io::Result<()> {
    let columns = || section.columns.iter();
    writeln!(out, "### {} GPUs\n", section.vendor)?;

    let titles = columns().map(|column| package_names(&column.packages));
    write_row(out, ["GPU", "Products"], titles)?;
    write_row(out, ["---", "---"], columns().map(|_| "---".into()))?;
    if columns().any(|column| column.runtimes.is_some()) {
        let runtimes = columns().map(|column| column.runtimes.clone().unwrap_or_default());
        write_row(out, ["**Runtime**", ""], runtimes)?;
    }

    for (index, gpus) in section.rows.iter().enumerate() {
        let names = Vec::from_iter(gpus.iter().map(|gpu| code(&gpu.to_string())));
        let cells = columns().map(|column| column.cells[index].clone());
        write_row(out, [&names.join(", "), &products(gpus).join(", ")], cells)?;
    }
    writeln!(out)
}

fn package_names(names: &[&str]) -> String {
    let spans: Vec<String> = names.iter().map(|name| code(name)).collect();
    spans.join("<br>")
}

fn write_row(
    out: &mut dyn Write,
    start: [&str; 2],
    cells: impl Iterator<Item = String>,
) -> io::Result<()> {
    let cells: Vec<String> = cells.collect();
    writeln!(out, "| {} | {} |", start.join(" | "), cells.join(" | "))
}
