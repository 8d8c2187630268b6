//! The page of `show`: one kernel, with a column for each target.

use std::io::{self, Write};

use super::kernel_columns::Vocabulary;
use super::page::{Page, TextOptions, style};
use crate::model::{Argument, Inventory, Kernel};
use crate::occupancy::{self, Launch, Limit};
use crate::report::table::{Column, Table};
use crate::show::{Instance, Profile};
use crate::wording::{list, list_all, number, printable};

const MOST_FILES: usize = 3;

/// A title and a value, which is empty if the code does not state it.
type Fact = (String, String);

pub fn shown(
    out: &mut dyn Write,
    inventory: &Inventory,
    profile: &Profile,
    launch: Launch,
    look: TextOptions,
) -> io::Result<()> {
    // Nothing is cut here, and in a pipe a name stays on one line.
    let mut page = Page::new(TextOptions {
        shows_all: true,
        ..look
    });
    heading(&mut page, inventory, profile);

    let words = Vocabulary::of(
        profile
            .instances
            .iter()
            .map(|instance| &instance.image.target),
    );
    let columns = profile.instances.iter().map(|instance| {
        (
            instance.image.target.to_string(),
            facts(instance, words, launch),
        )
    });
    side_by_side(&mut page, &columns.collect::<Vec<_>>());
    argument_tables(&mut page, profile);
    page.write(out)?;

    for instance in &profile.instances {
        if let Some(Ok(listing)) = &instance.disassembly {
            writeln!(out, "{}:", instance.image.target)?;
            for line in listing.lines() {
                writeln!(out, "{}", printable(&line.replace('\t', "  ")))?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn heading(page: &mut Page, inventory: &Inventory, profile: &Profile) {
    let demangled = inventory.names.demangled(profile.name);
    let mangled = inventory.names.mangled(profile.name);
    page.headed(style::BOLD, "kernel:  ", &demangled);
    if mangled != demangled {
        page.prose("mangled: ", &mangled);
    }
    if let Some(offset) = profile.offset {
        page.prose("address: ", &format!("{offset:#x} bytes into the kernel"));
    }

    let instances = profile.instances.iter();
    let files = distinct(
        instances
            .clone()
            .map(|instance| inventory.location(inventory.file_node(instance.image.node))),
    );
    page.prose("file:    ", &list(files, MOST_FILES));
    for source in distinct(instances.filter_map(|instance| instance.source.as_ref())) {
        page.prose("source:  ", &source.to_string());
    }
    page.gap();
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

fn facts(instance: &Instance, words: &Vocabulary, launch: Launch) -> Vec<Fact> {
    let Instance {
        image,
        kernel,
        copies,
        ..
    } = *instance;
    let detail = kernel.detail();
    let occupancy = occupancy::of(&image.target, kernel, launch);
    let bound = if detail.has_fixed_workgroup_size {
        "exactly "
    } else {
        ""
    };
    let stack = if kernel.has_dynamic_stack() {
        " or more"
    } else {
        ""
    };
    let bytes = |amount: u32| format!("{} B", number(amount));

    let facts = [
        ("stage", kernel.stage_name()),
        (
            "launch bound",
            detail
                .workgroup_size
                .map(|size| format!("{bound}{}", number(size))),
        ),
        ("wave size", kernel.wave_size.map(number)),
        ("registers", detail.registers.map(number)),
        (
            "  of them AGPRs",
            detail
                .accumulation_registers
                .filter(|&count| count > 0)
                .map(number),
        ),
        ("scalar registers", detail.scalar_registers.map(number)),
        ("spills", detail.spills.map(number)),
        ("scalar spills", detail.scalar_spills.map(number)),
        (words.shared_memory, image.shared_memory(kernel).map(bytes)),
        (
            "scratch",
            kernel.scratch().map(|amount| bytes(amount) + stack),
        ),
        ("arguments", kernel.argument_bytes.map(bytes)),
        ("code", kernel.code_size.map(|amount| bytes(amount.get()))),
        (
            words.waves_per_unit,
            occupancy.map(|full| format!("{} of {}", full.waves, full.max_waves)),
        ),
        (
            "  in blocks of",
            occupancy.map(|full| number(full.block_size)),
        ),
        (
            "  limited by",
            occupancy
                .and_then(|full| full.limit)
                .map(|limit| limit_name(limit, words).into()),
        ),
        ("copies", (copies > 1).then(|| number(copies))),
    ];
    facts
        .map(|(title, value)| (title.into(), value.unwrap_or_default()))
        .into()
}

fn limit_name(limit: Limit, words: &Vocabulary) -> &'static str {
    match limit {
        Limit::SharedMemory => words.shared_memory,
        Limit::Registers => "registers",
        Limit::ScalarRegisters => "scalar registers",
        Limit::BlockSize => "block size",
        Limit::Barriers => "barriers",
    }
}

/// Draws as many columns in each table as fit the page.
fn side_by_side(page: &mut Page, columns: &[(String, Vec<Fact>)]) {
    let mut rest = columns;
    while !rest.is_empty() {
        let fitting = (2..=rest.len()).take_while(|&amount| page.fits(&table(&rest[..amount])));
        let (shown, later) = rest.split_at(fitting.last().unwrap_or(1));
        page.table(table(shown));
        rest = later;
    }
}

fn table(columns: &[(String, Vec<Fact>)]) -> Table {
    let titles = columns
        .iter()
        .map(|(target, _)| (target.as_str(), Column::Number));
    let mut table = Table::new([("", Column::Text)].into_iter().chain(titles));
    for (index, (title, _)) in columns[0].1.iter().enumerate() {
        let mut row = vec![title.clone()];
        row.extend(columns.iter().map(|(_, facts)| facts[index].1.clone()));
        if row[1..].iter().any(|value| !value.is_empty()) {
            table.rows.push(row);
        }
    }
    table
}

/// One table for each distinct layout. Code without offsets adds none beside code that has them.
fn argument_tables(page: &mut Page, profile: &Profile) {
    let arguments = |kernel: &Kernel| kernel.detail().arguments.clone().unwrap_or_default();
    let mut layouts = distinct(
        profile
            .instances
            .iter()
            .map(|instance| arguments(instance.kernel)),
    );
    let has_offsets = |layout: &[Argument]| layout.iter().any(|argument| argument.offset.is_some());
    if layouts.iter().any(|layout| has_offsets(layout)) {
        layouts.retain(|layout| has_offsets(layout));
    }

    for layout in &layouts {
        if layouts.len() > 1 {
            let alike = profile
                .instances
                .iter()
                .filter(|instance| arguments(instance.kernel) == *layout);
            page.prose(
                "On ",
                &list_all(distinct(alike.map(|instance| &instance.image.target))),
            );
        }
        let mut table = Table::new([
            ("argument", Column::Number),
            ("offset", Column::Number),
            ("size", Column::Number),
            ("kind", Column::Text),
        ]);
        for (index, argument) in layout.iter().enumerate() {
            let offset = argument.offset.map(number).unwrap_or_default();
            table.rows.push(vec![
                number(index + 1),
                offset,
                number(argument.size),
                argument.kind.name().into(),
            ]);
        }
        page.table(table.compact());
    }
}
