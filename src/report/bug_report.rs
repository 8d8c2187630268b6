//! One Markdown file that fits a GitHub comment.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::markdown::{Document, block_options};
use super::redaction::Redaction;
use super::table::{Column, Table};
use super::text::FindingList;
use super::{VERSION, summary};
use crate::base::names::stable::hexadecimal;
use crate::base::wording::{count, list, list_all, number};
use crate::judge::gate::{Outcome, Verdict};
use crate::machine::system::environment::Environment;
use crate::model::{FailedCall, FileId, Inventory, Level, Node, Totals};
use crate::scan::open_file;

/// GitHub's limit is in characters, of which bytes are an upper bound.
const MAX_COMMENT_SIZE: usize = 65_536;
const MAX_FILES: usize = 24;
const MAX_SYSTEM_LINES: usize = 40;
const MAX_CALLS: usize = 30;
const MAX_FINDING_LINES: usize = 200;
const LEFT_OUT: &str = "A section is left out here, as it would not fit.\n\n";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Verdict,
    Program,
    System,
    Files,
    Targets,
    Findings,
    NotChecked,
    Load,
}

/// The sections that matter most come first, and get the room. They are shown in their own order.
const BY_IMPORTANCE: [Section; 8] = [
    Section::Verdict,
    Section::Findings,
    Section::Program,
    Section::NotChecked,
    Section::Load,
    Section::System,
    Section::Targets,
    Section::Files,
];

pub fn render(outcome: &Outcome, environment: &Environment, redaction: &Redaction) -> String {
    let mut room = MAX_COMMENT_SIZE - BY_IMPORTANCE.len() * LEFT_OUT.len();
    let mut sections = Vec::new();
    for section in BY_IMPORTANCE {
        let mut document = Document::default();
        write_section(&mut document, section, outcome, environment);

        let text = redaction.paths_in(&document.into_text());
        if text.len() <= room {
            room -= text.len();
            sections.push((section, text));
        } else {
            sections.push((section, LEFT_OUT.into()));
        }
    }

    sections.sort();
    let text: String = sections.into_iter().map(|(_, text)| text).collect();
    format!("{}\n", text.trim_end())
}

fn write_section(
    document: &mut Document,
    section: Section,
    outcome: &Outcome,
    environment: &Environment,
) {
    match section {
        Section::Verdict => document.verdict(outcome, &headline(outcome)),
        Section::Program => write_program(document, outcome),
        Section::System => write_system(document, outcome, environment),
        Section::Files => write_files(document, outcome),
        Section::Targets => {
            let totals = Totals::by_target(outcome.inventory.images.values());
            document.table(summary::targets(&totals));
        }
        Section::Findings => document.findings(&FindingList {
            outcome,
            look: block_options(false),
            room: MAX_FINDING_LINES,
            shows_notes: true,
        }),
        Section::NotChecked => document.not_checked(outcome, true),
        Section::Load => document.load(outcome),
    }
}

/// Whoever writes a report has met a bug, which a warning may explain. So a pass with warnings is
/// headed by their number.
fn headline(outcome: &Outcome) -> String {
    let warnings = outcome.count(Level::Warning);
    match outcome.verdicts.overall {
        Verdict::Pass if warnings > 0 => count(warnings, "warning"),
        verdict => summary::verdict_word(verdict).into(),
    }
}

fn write_program(document: &mut Document, outcome: &Outcome) {
    let Some(execution) = outcome.question.execution() else {
        return;
    };
    document.heading("Program");
    document.block(&[format!("$ {}", execution.command)]);
    let ending = execution.ending;
    document.sentence(&format!(
        "It {ending}. Its arguments and its output are left out"
    ));

    let errors = Vec::from_iter(execution.error_output.lines().map(String::from));
    if !errors.is_empty() {
        document.sentence("Its output has these known errors");
        document.block(&errors);
    }

    let describe = |call: &FailedCall| match call.node() {
        Some(node) => format!("{call}, in {}", outcome.inventory.location(node)),
        None => call.to_string(),
    };
    let calls = &execution.failed_calls;
    if !calls.is_empty() {
        document.sentence(&format!("{} failed", count(calls.len(), "call")));
        document.block(&Vec::from_iter(calls.iter().take(MAX_CALLS).map(describe)));
    }
}

fn write_system(document: &mut Document, outcome: &Outcome, environment: &Environment) {
    let mut lines = vec![format!("kcheck {VERSION}"), environment.os.clone()];
    lines.extend(summary::system_notes(&outcome.system));
    if outcome.system.devices.is_empty() {
        lines.push("GPU: not known".into());
    }
    for (name, value) in &environment.variables {
        lines.push(format!("{name}={value}"));
    }
    lines.truncate(MAX_SYSTEM_LINES);

    document.heading("System");
    document.table(summary::devices(&outcome.system));
    document.block(&lines);
}

fn write_files(document: &mut Document, outcome: &Outcome) {
    let inventory = &outcome.inventory;
    let mut files = files_by_importance(outcome);
    let left_out = files.len().saturating_sub(MAX_FILES);
    files.truncate(MAX_FILES);
    if files.is_empty() {
        return;
    }

    let table = Table::new([
        ("file", Column::Path),
        ("bytes", Column::Number),
        ("SHA-256", Column::Text),
        ("compiler", Column::Text),
        ("targets", Column::Text),
    ]);
    let rows = files.par_iter().map(|&file| file_row(inventory, file));
    document.heading("Files");
    document.table(table.with_rows(rows.collect::<Vec<_>>()).compact());
    if left_out > 0 {
        document.sentence(&format!("And {}", count(left_out, "more file")));
    }
}

/// The files with an error or a warning come first, and files on disk before those in packages.
fn files_by_importance(outcome: &Outcome) -> Vec<FileId> {
    let inventory = &outcome.inventory;
    let mut at_fault = BTreeSet::new();
    for finding in &outcome.findings {
        if finding.level > Level::Note {
            let places = finding.places.iter();
            at_fault.extend(places.map(|&place| inventory.nodes[place].file));
        }
    }

    let mut files: Vec<FileId> = inventory.files.iter().map(|(id, _)| id).collect();
    files.sort_by_key(|&file| {
        let is_packaged = inventory.nodes[inventory.files[file].node].origin.is_none();
        (!at_fault.contains(&file), is_packaged)
    });
    files
}

fn file_row(inventory: &Inventory, file: FileId) -> Vec<String> {
    let mut compilers = BTreeSet::new();
    let mut targets = BTreeSet::new();
    for image in inventory.file_images(file) {
        compilers.extend(image.contents.compiler.as_deref());
        targets.insert(&image.target);
    }

    let id = inventory.files[file].node;
    let node = &inventory.nodes[id];
    vec![
        inventory.location(id),
        number(node.size),
        checksum(node).unwrap_or_default(),
        list(compilers, 1),
        list_all(targets),
    ]
}

/// The SHA-256 of a file on disk. That of a package vouches for its members.
fn checksum(node: &Node) -> Option<String> {
    let file = open_file(&node.origin.as_ref()?.path).ok()?;
    let mut reader = BufReader::with_capacity(1 << 20, file);
    let mut hash = Sha256::new();
    loop {
        let chunk = reader.fill_buf().ok()?;
        if chunk.is_empty() {
            return Some(hexadecimal(&hash.finalize()));
        }
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
