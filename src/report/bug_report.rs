//! One Markdown file that fits a GitHub comment.

use std::collections::BTreeSet;
use std::io;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::table::{Column, Table};
use super::{VERSION, markdown, summary};
use crate::gate::Outcome;
use crate::model::{FileId, Inventory, Node};
use crate::names::stable::hexadecimal;
use crate::scan::open_file;
use crate::system::environment::Environment;
use crate::wording::{count, list, number};

/// Characters, of which bytes are an upper bound.
const COMMENT_LIMIT: usize = 65_536;
const MAX_FILES: usize = 24;
const FINDING_LINES: usize = 200;

pub fn render(outcome: &Outcome, environment: &Environment) -> String {
    let inventory = &outcome.inventory;
    let variables = environment
        .variables
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let facts = [format!("kcheck {VERSION}"), environment.os.clone()]
        .into_iter()
        .chain(summary::system_notes(&outcome.system));
    let no_gpu = outcome
        .system
        .devices
        .is_empty()
        .then(|| "GPU: not known".into());
    let facts: Vec<String> = facts.chain(no_gpu).chain(variables).take(40).collect();
    let system = format!(
        "### System\n\n{}{}",
        markdown::table(summary::devices(&outcome.system)),
        markdown::block(&facts)
    );
    let files = files(outcome);
    let targets = markdown::table(summary::targets(inventory.images.values()));
    let sections = [
        markdown::verdict(outcome),
        system,
        files,
        targets,
        markdown::findings(outcome, false, FINDING_LINES),
        markdown::load(outcome),
    ];

    // Each section is bounded, and only absurd names can make their sum too long. Findings go last.
    const LEFT_OUT: &str = "A section is left out here, as it would not fit.\n\n";
    let mut sections = sections.map(Some);
    for index in [2, 3, 1, 5, 4] {
        if sections
            .iter()
            .map(|section| section.as_deref().unwrap_or(LEFT_OUT).len())
            .sum::<usize>()
            > COMMENT_LIMIT
        {
            sections[index] = None;
        }
    }
    sections
        .iter()
        .map(|section| section.as_deref().unwrap_or(LEFT_OUT))
        .collect::<String>()
        .trim_end()
        .to_owned()
        + "\n"
}

fn files(outcome: &Outcome) -> String {
    let inventory = &outcome.inventory;
    let blamed: BTreeSet<FileId> = outcome
        .findings
        .iter()
        .filter(|finding| finding.level > crate::model::Level::Note)
        .flat_map(|finding| &finding.places)
        .map(|&place| inventory.nodes[place].file)
        .collect();
    let mut files: Vec<FileId> = inventory.files.iter().map(|(id, _)| id).collect();
    files.sort_by_key(|file| {
        (
            !blamed.contains(file),
            inventory.nodes[inventory.files[*file].node]
                .origin
                .is_none(),
        )
    });
    let rows: Vec<_> = files[..files.len().min(MAX_FILES)]
        .par_iter()
        .map(|&file| row(inventory, file))
        .collect();
    let columns = [
        ("file", Column::Text),
        ("bytes", Column::Number),
        ("SHA-256", Column::Text),
        ("compiler", Column::Text),
        ("targets", Column::Text),
    ];
    let rest = match files.len() - rows.len() {
        0 => String::new(),
        rest => format!("And {}.\n\n", count(rest, "more file")),
    };
    format!(
        "### Files\n\n{}{rest}",
        markdown::table(Table::new(columns).with_rows(rows).compact())
    )
}

fn row(inventory: &Inventory, file: FileId) -> Vec<String> {
    let id = inventory.files[file].node;
    let compilers: BTreeSet<&str> = inventory
        .file_images(file)
        .filter_map(|image| image.contents.compiler.as_deref())
        .collect();
    let targets: BTreeSet<_> = inventory
        .file_images(file)
        .map(|image| &image.target)
        .collect();
    let node = &inventory.nodes[id];
    vec![
        inventory.location(id),
        number(node.size),
        checksum(node).unwrap_or_default(),
        list(compilers, 1),
        list(targets, 12),
    ]
}

/// Of a file on disk. That of a package vouches for its members.
fn checksum(node: &Node) -> Option<String> {
    let mut reader =
        io::BufReader::with_capacity(1 << 20, open_file(&node.origin.as_ref()?.path).ok()?);
    let mut hash = Sha256::new();
    while let chunk @ [_, ..] = io::BufRead::fill_buf(&mut reader).ok()? {
        let length = chunk.len();
        hash.update(chunk);
        io::BufRead::consume(&mut reader, length);
    }
    Some(hexadecimal(&hash.finalize()))
}
