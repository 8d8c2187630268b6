//! Dependencies between the modules point one way, and `unsafe` stays where it is needed.

use std::path::Path;

use crate::support::root;

/// A module may use only those in earlier rows. A file belongs to the longest name that fits it.
const ROWS: &[&[&str]] = &[
    &["base/os", "base/variables"],
    &[
        "base/bytes",
        "base/facts",
        "base/names",
        "base/path",
        "base/sorted_set",
        "base/wording",
    ],
    &["base/elf", "base/pe", "base/target"],
    &["base/conventions", "base/fingerprint", "base/linker"],
    &["model"],
    &["model/api", "model/occupancy"],
    &["formats"],
    &["scan", "machine/observe", "machine/system"],
    &["machine/load", "judge/config", "judge/diagnosis"],
    &["queries", "judge/rules"],
    &["judge/provenance"],
    &["judge/gate"],
    &["judge/matrix"],
    &["report"],
    &["cli", "fuzz"],
];

struct Source {
    /// The path below `src`, without its ending.
    path: String,
    text: String,
}

fn sources() -> Vec<Source> {
    let folder = root().join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension() == Some("rs".as_ref()) {
            let below: &Path = path.strip_prefix(&folder).unwrap();
            sources.push(Source {
                path: below.with_extension("").display().to_string(),
                text: std::fs::read_to_string(&path).unwrap(),
            });
        }
    }
    sources
}

/// The row and the name of the module that holds `path`.
fn module_of(path: &str) -> Option<(usize, &'static str)> {
    let rows = ROWS.iter().enumerate();
    rows.flat_map(|(row, modules)| modules.iter().map(move |&module| (row, module)))
        .filter(|(_, module)| Path::new(path).starts_with(module))
        .max_by_key(|(_, module)| module.len())
}

/// The paths that the text after `crate::` names, such as `base/elf` and `base/pe` for
/// `base::{elf, pe}`.
fn paths_used(text: &str) -> Vec<String> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let rest = text.trim_start_matches(is_in_path);
    let start = text[..text.len() - rest.len()].replace("::", "/");
    match rest.strip_prefix('{') {
        Some(group) => {
            let items = group.split('}').next().unwrap().split(',');
            let items = items.map(str::trim).filter(|item| !item.is_empty());
            items
                .map(|item| format!("{start}{}", item.replace("::", "/")))
                .collect()
        }
        None => vec![start],
    }
}

#[test]
fn modules_use_only_earlier_rows() {
    for source in sources() {
        for used in source.text.split("crate::").skip(1).flat_map(paths_used) {
            let in_a_row = |path| module_of(path).unwrap_or_else(|| panic!("{path} is in no row"));
            let (user, used) = (in_a_row(&source.path), in_a_row(&used));
            assert!(
                used == user || used.0 < user.0,
                "{} uses {}",
                source.path,
                used.1
            );
        }
    }
}

#[test]
fn unsafe_code_only_maps_files_and_calls_the_system_or_a_runtime() {
    const ALLOWED: [&str; 4] = [
        "base/os",
        "base/bytes/mapping",
        "machine/load/backends",
        "machine/load/worker",
    ];
    for source in sources() {
        let is_allowed = ALLOWED.iter().any(|path| source.path.starts_with(path));
        assert!(
            is_allowed || !source.text.contains("unsafe_code"),
            "{}",
            source.path
        );
    }
}
