//! Dependencies between the modules point one way, and each kind of knowledge has one home.

use std::path::Path;

use crate::support::root;

/// A module may use only those in earlier rows.
const ROWS: &[&[&str]] = &[
    &["bytes", "facts", "names", "wording"],
    &["elf", "pe", "target"],
    &["fingerprint", "linker"],
    &["model"],
    &["api", "container", "host", "image", "occupancy", "side"],
    &["config", "observe", "scan", "system"],
    &["diff", "extract", "load", "rules", "show", "size"],
    &["provenance"],
    &["gate"],
    &["matrix"],
    &["report"],
    &["cli", "fuzz"],
    &["lib", "main"],
];

struct Source {
    /// The path below `src`.
    path: String,
    text: String,
}

impl Source {
    fn module(&self) -> &str {
        first_word(&self.path)
    }
}

fn sources() -> Vec<Source> {
    let folder = root().join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension() == Some("rs".as_ref()) {
            let below: &Path = path.strip_prefix(&folder).unwrap();
            sources.push(Source {
                path: below.display().to_string(),
                text: std::fs::read_to_string(&path).unwrap(),
            });
        }
    }
    sources
}

fn first_word(text: &str) -> &str {
    text.trim()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()
        .unwrap()
}

fn row(module: &str) -> usize {
    let row = ROWS.iter().position(|row| row.contains(&module));
    row.unwrap_or_else(|| panic!("{module} is in no row"))
}

/// The modules that the text after `crate::` names.
fn modules_used(path: &str) -> Vec<&str> {
    match path.strip_prefix('{') {
        Some(group) => group
            .split('}')
            .next()
            .unwrap()
            .split(',')
            .map(first_word)
            .collect(),
        None => vec![first_word(path)],
    }
}

#[test]
fn modules_use_only_earlier_rows() {
    for source in sources() {
        for used in source.text.split("crate::").skip(1).flat_map(modules_used) {
            let is_allowed = used == source.module() || row(used) < row(source.module());
            assert!(is_allowed, "{} uses {used}", source.path);
        }
    }
}

#[test]
fn unsafe_code_only_maps_files_and_runs_runtimes() {
    let mut sources = sources();
    sources.retain(|source| source.text.contains("unsafe_code"));
    let paths: Vec<String> = sources.into_iter().map(|source| source.path).collect();
    assert_eq!(
        paths,
        [
            "bytes/mapping/mod.rs",
            "load/backends/mod.rs",
            "load/reaper.rs",
            "load/worker.rs"
        ]
    );
}
