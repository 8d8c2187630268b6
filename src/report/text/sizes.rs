//! The table of `size`, and the savings below it.

use std::io::{self, Write};

use super::page::{Page, TextOptions};
use crate::base::names::shorten::shorten;
use crate::base::target::Vendor;
use crate::base::wording::{count, list, list_all, number, size};
use crate::queries::size::{Breakdown, Grouping, Row, Saving, Way};
use crate::report::table::{Column, Table};

const MAX_ROWS: usize = 14;
const BAR_WIDTH: usize = 12;
const MIN_NAME_WIDTH: usize = 24;
/// The columns beside the name, with their gaps.
const OTHER_COLUMNS_WIDTH: usize = 56;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

pub fn sizes(out: &mut dyn Write, breakdown: &Breakdown, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    let rows = shown_rows(&page, breakdown);
    let name_room = page.width().saturating_sub(OTHER_COLUMNS_WIDTH);
    page.table(table(breakdown, &rows, name_room.max(MIN_NAME_WIDTH)));

    if rows.iter().any(|row| row.is_estimate) {
        page.prose("~: ", "an estimated share of a compressed stream");
    }
    for (index, saving) in breakdown.savings.iter().enumerate() {
        let label = format!("{}. ", index + 1);
        page.prose(&label, &sentence(saving, breakdown.total.stored));
    }
    if let Some(limit) = breakdown.limit {
        page.prose("", &about_limit(breakdown, limit));
    }
    page.write(out)
}

/// The largest rows, then one that sums the others, and one for all other bytes.
fn shown_rows(page: &Page, breakdown: &Breakdown) -> Vec<Row> {
    let amount = page.how_many_fit(breakdown.rows.len(), MAX_ROWS);
    let (shown, others) = breakdown.rows.split_at(amount);

    let mut rows = shown.to_vec();
    if !others.is_empty() {
        let mut sum = Row::sum(&format!("{} more (--all)", number(others.len())), others);
        // One ELF file has many sections, so those counts do not add up.
        if breakdown.grouping == Grouping::Section {
            sum.count = 0;
        }
        rows.push(sum);
    }
    if breakdown.rest.stored > 0 {
        rows.push(breakdown.rest.clone());
    }
    rows
}

fn table(breakdown: &Breakdown, rows: &[Row], name_width: usize) -> Table {
    let (title, counted) = match breakdown.grouping {
        Grouping::Target => ("target", "images"),
        Grouping::File => ("file", "images"),
        Grouping::Section => ("section", "files"),
        Grouping::Family => ("family", "kernels"),
    };
    let mut table = Table::new([
        (title, Column::Path),
        (counted, Column::Number),
        ("unpacked", Column::Number),
        ("stored", Column::Number),
        ("share", Column::Number),
        ("", Column::Text),
    ]);

    let total = &breakdown.total;
    let largest = rows.iter().map(|row| row.stored).max().unwrap_or(0);
    for row in rows {
        let name = match breakdown.grouping {
            Grouping::Family => shorten(&row.name, name_width),
            _ => row.name.clone(),
        };
        let count = if row.count > 0 {
            number(row.count)
        } else {
            String::new()
        };
        let mark = if row.is_estimate { "~" } else { "" };
        table.rows.push(vec![
            name,
            count,
            size(row.unpacked),
            format!("{mark}{}", size(row.stored)),
            percent(row.stored, total.stored),
            bar(row.stored, largest),
        ]);
    }

    table.rows.push(vec![
        total.name.clone(),
        String::new(),
        size(total.unpacked),
        size(total.stored),
        String::new(),
        String::new(),
    ]);
    table
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn bar(part: u64, largest: u64) -> String {
    let eighths = (part * 8 * BAR_WIDTH as u64 / largest.max(1)) as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn sentence(saving: &Saving, total: u64) -> String {
    let (what, how) = match &saving.way {
        Way::FewerTargets(gpus) => (
            format!("Building for only {}", list_all(gpus)),
            String::new(),
        ),
        Way::NoIdenticalFiles(names) => (
            "Shipping identical files once".into(),
            format!(" The copies are {}.", list(names, 3)),
        ),
        Way::NoDebugInformation => ("Building without -g or -lineinfo".into(), String::new()),
        Way::NoRelocatableCode => (
            "Building without -rdc".into(),
            " nvcc keeps the relocatable code beside the linked code.".into(),
        ),
        Way::Compression(vendors) => (
            "Compressing the device code".into(),
            match vendors[..] {
                [Vendor::Nvidia] => " Pass -Xfatbin -compress-all to nvcc.",
                [Vendor::Amd] => " Pass --offload-compress to clang.",
                _ => " Pass --offload-compress to clang, or -Xfatbin -compress-all to nvcc.",
            }
            .into(),
        ),
        Way::NoRepeats => (
            "Instantiating each kernel in one source file only".into(),
            String::new(),
        ),
    };
    if saving.stored == 0 {
        return format!("{what} would save nothing.");
    }
    let (saved, share) = (size(saving.stored), percent(saving.stored, total));
    format!(
        "{what} would save about {saved} ({share}), and leave {}.{how}",
        size(saving.left)
    )
}

fn about_limit(breakdown: &Breakdown, limit: u64) -> String {
    let named = format!("the limit of {}", size(limit));
    let savings = &breakdown.savings;
    match breakdown.steps_to_limit() {
        Some(0) => format!("The files are within {named} already."),
        Some(1) => format!("Step 1 reaches {named}."),
        Some(steps) => format!("The first {} reach {named}.", count(steps, "step")),
        None => {
            let left = savings
                .last()
                .map_or(breakdown.total.stored, |last| last.left);
            let after = if savings.is_empty() {
                "The files are"
            } else {
                "That is still"
            };
            let is_narrowed = savings
                .iter()
                .any(|it| matches!(it.way, Way::FewerTargets(_)));
            let hint = if is_narrowed {
                ""
            } else {
                "; --keep estimates a build for fewer GPUs"
            };
            format!("{after} {} over {named}{hint}.", size(left - limit))
        }
    }
}
