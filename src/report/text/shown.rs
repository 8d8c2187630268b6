//! The page of `show`: one kernel, with a column for each target.

use std::io::{self, Write};

use super::kernel_columns::Vocabulary;
use super::page::{Page, TextOptions, style};
use crate::base::wording::{list, list_all, number, printable};
use crate::model::occupancy::{self, Advice, Launch, Limit};
use crate::model::{Argument, ArgumentKind, Inventory};
use crate::queries::show::{Instance, Profile};
use crate::report::advice;
use crate::report::table::{Column, Table};

const MAX_FILES: usize = 3;

/// The column of one instance of the kernel.
struct TargetColumn {
    target: String,
    /// Titles and values, in the same order in all columns. `None` if the code does not state it.
    facts: Vec<(&'static str, Option<String>)>,
}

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

    let instances = &profile.instances;
    let words = Vocabulary::of(instances.iter().map(|instance| &instance.image.target));
    let mut columns = Vec::new();
    for instance in instances {
        columns.push(target_column(instance, words, launch));
    }
    side_by_side(&mut page, &columns);
    draw_advice(&mut page, profile, words, launch);
    argument_tables(&mut page, profile);
    page.write(out)?;

    for instance in instances {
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
    let files = instances
        .clone()
        .map(|instance| inventory.file_node(instance.image.node));
    let files = distinct(files.map(|file| inventory.location(file)));
    page.prose("file:    ", &list(files, MAX_FILES));
    for source in distinct(instances.filter_map(|instance| instance.source.as_ref())) {
        page.prose("source:  ", &source.to_string());
    }
    page.gap();
}

/// The items without repeats, in their own order.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

fn target_column(instance: &Instance, words: &Vocabulary, launch: Launch) -> TargetColumn {
    let Instance { image, kernel, .. } = *instance;
    let detail = kernel.detail();
    let bytes = |amount: u32| format!("{} B", number(amount));

    let mut launch_bound = detail.workgroup_size.map(number);
    if detail.has_fixed_workgroup_size {
        launch_bound = launch_bound.map(|size| format!("exactly {size}"));
    }
    let mut scratch = kernel.scratch().map(bytes);
    if kernel.has_dynamic_stack() {
        scratch = scratch.map(|size| format!("{size} or more"));
    }
    let agprs = detail.accumulation_registers.filter(|&count| count > 0);
    let copies = (instance.copies > 1).then_some(instance.copies);

    let takes_block_size = Advice::wrong_block_size(kernel, launch).is_none();
    let occupancy = occupancy::of(&image.target, kernel, launch).filter(|_| takes_block_size);
    let waves =
        occupancy.map(|occupancy| format!("{} of {}", occupancy.waves, occupancy.max_waves));
    let block_size = occupancy.map(|occupancy| occupancy.block_size);
    let limit = occupancy.and_then(|occupancy| occupancy.limit);
    let limit = limit.map(|limit| limit_name(limit, words));

    let facts = vec![
        ("stage", kernel.stage_name()),
        ("launch bound", launch_bound),
        ("wave size", kernel.wave_size.map(number)),
        ("registers", detail.registers.map(number)),
        ("  of them AGPRs", agprs.map(number)),
        ("scalar registers", detail.scalar_registers.map(number)),
        ("spills", detail.spills.map(number)),
        ("scalar spills", detail.scalar_spills.map(number)),
        (words.shared_memory, image.shared_memory(kernel).map(bytes)),
        ("scratch", scratch),
        ("arguments", kernel.argument_bytes.map(bytes)),
        ("code", kernel.code_size.map(|amount| bytes(amount.get()))),
        (words.waves_per_unit, waves),
        ("  in blocks of", block_size.map(number)),
        ("  limited by", limit.map(String::from)),
        ("copies", copies.map(number)),
    ];
    TargetColumn {
        target: image.target.to_string(),
        facts,
    }
}

/// Each piece of advice once, with the targets that it holds for.
fn draw_advice(page: &mut Page, profile: &Profile, words: &Vocabulary, launch: Launch) {
    let mut all = Vec::new();
    for Instance { image, kernel, .. } in &profile.instances {
        for advice in Advice::all(&image.target, kernel, launch) {
            let sentence = advice::sentence(advice, words.shared_memory);
            all.push((sentence, &image.target));
        }
    }

    for own in distinct(all.iter().map(|(advice, _)| advice)) {
        let alike = all.iter().filter(|(advice, _)| advice == own);
        let targets = list_all(distinct(alike.map(|(_, target)| target)));
        page.prose("", &format!("On {targets}, {own}."));
    }
    page.gap();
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
fn side_by_side(page: &mut Page, columns: &[TargetColumn]) {
    let mut rest = columns;
    while !rest.is_empty() {
        let fitting = (2..=rest.len()).take_while(|&amount| page.fits(&table(&rest[..amount])));
        let (shown, later) = rest.split_at(fitting.last().unwrap_or(1));
        page.table(table(shown));
        rest = later;
    }
}

/// A fact that no column states gets no row.
fn table(columns: &[TargetColumn]) -> Table {
    let mut table = Table::new([("", Column::Text)]);
    for column in columns {
        table.columns.push((column.target.clone(), Column::Number));
    }

    for (index, &(title, _)) in columns[0].facts.iter().enumerate() {
        let mut row = vec![title.to_owned()];
        for column in columns {
            let (_, value) = &column.facts[index];
            row.push(value.clone().unwrap_or_default());
        }
        if row[1..].iter().any(|value| !value.is_empty()) {
            table.rows.push(row);
        }
    }
    table
}

/// Draws a table for each distinct layout of the arguments. If some layouts have offsets, those
/// without are left out.
fn argument_tables(page: &mut Page, profile: &Profile) {
    let mut layouts = distinct(profile.instances.iter().map(arguments));
    let has_offsets = |layout: &[Argument]| layout.iter().any(|argument| argument.offset.is_some());
    if layouts.iter().any(|layout| has_offsets(layout)) {
        layouts.retain(|layout| has_offsets(layout));
    }

    for &layout in &layouts {
        if layouts.len() > 1 {
            let instances = profile.instances.iter();
            let alike = instances.filter(|instance| arguments(instance) == layout);
            let targets = distinct(alike.map(|instance| &instance.image.target));
            page.prose("On ", &list_all(targets));
        }
        page.table(argument_table(layout));
    }
}

fn arguments<'a>(instance: &Instance<'a>) -> &'a [Argument] {
    let detail = instance.kernel.detail();
    detail.arguments.as_deref().unwrap_or_default()
}

fn argument_table(arguments: &[Argument]) -> Table {
    let mut table = Table::new([
        ("argument", Column::Number),
        ("offset", Column::Number),
        ("size", Column::Number),
        ("kind", Column::Text),
    ]);
    for (index, argument) in arguments.iter().enumerate() {
        table.rows.push(vec![
            number(index + 1),
            argument.offset.map(number).unwrap_or_default(),
            number(argument.size),
            match argument.kind {
                ArgumentKind::Unknown => String::new(),
                kind => kind.name().into(),
            },
        ]);
    }
    table.compact()
}
