//! Dependencies between the modules point one way.

use crate::support::root;

/// A module may use only those in earlier rows.
const ROWS: &[&[&str]] = &[
    &["bytes", "names", "target", "text"],
    &["elf", "model"],
    &["container", "host", "image", "side"],
    &["config", "scan", "system"],
    &["diff", "extract", "load", "rules"],
    &["gate"],
    &["report"],
    &["cli", "fuzz"],
    &["lib", "main"],
];

fn sources() -> impl Iterator<Item = (String, String)> {
    let files = walkdir::WalkDir::new(root().join("src"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files.map(|file| {
        let name = file
            .path()
            .strip_prefix(root().join("src"))
            .unwrap()
            .to_str()
            .unwrap()
            .into();
        (name, std::fs::read_to_string(file.path()).unwrap())
    })
}

fn row(path: &str) -> usize {
    let module = path
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()
        .unwrap();
    ROWS.iter()
        .position(|row| row.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no row"))
}

#[test]
fn modules_use_only_earlier_rows() {
    for (file, text) in sources() {
        let own = file.split(['/', '.']).next().unwrap();
        for path in text.split("crate::").skip(1) {
            let group = path
                .strip_prefix('{')
                .map_or(path.split([',', '\n']).next(), |group| {
                    group.split(';').next()
                });
            for used in group
                .unwrap()
                .split(',')
                .map(str::trim)
                .filter(|used| !used.starts_with(&format!("{own}::")))
            {
                assert!(row(used) < row(&file), "{file} uses {used}");
            }
        }
    }
}

#[test]
fn unsafe_code_only_maps_files_and_calls_runtimes() {
    let mut files: Vec<_> = sources()
        .filter(|(_, text)| text.contains("unsafe_code"))
        .map(|(file, _)| file)
        .collect();
    files.sort();
    assert_eq!(
        files,
        ["bytes/mapping.rs", "load/backends/mod.rs", "load/worker.rs"]
    );
}
