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

    /// The lines that are compiled into the program: no comments, no tests, and no examples of commands.
    fn code_lines(&self) -> impl Iterator<Item = &str> {
        let program = self.text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let is_example = |line: &str| line.starts_with("kcheck ") || line.contains("| kcheck ");
        program
            .lines()
            .map(str::trim)
            .filter(move |line| !line.starts_with("//") && !is_example(line))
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

/// Whether one of `prefixes` starts a word in `line` and a digit follows it.
fn has_numbered(line: &str, prefixes: &[&str]) -> bool {
    let line = line.to_ascii_lowercase();
    for prefix in prefixes {
        for (start, _) in line.match_indices(prefix) {
            let starts_a_word = !line[..start].ends_with(|c: char| c.is_alphanumeric() || c == ':');
            if starts_a_word
                && line[start + prefix.len()..].starts_with(|c: char| c.is_ascii_digit())
            {
                return true;
            }
        }
    }
    false
}

#[test]
fn only_the_table_of_facts_names_gpus_and_versions() {
    const GPUS: [&str; 3] = ["gfx", "sm_", "compute_"];
    const VERSIONS: [&str; 9] = [
        "version::new(",
        "last_of(",
        "rocm ",
        "rocm-",
        "hip ",
        "cuda ",
        "cuda-",
        "driver ",
        "amdhip64.so.",
    ];

    let mut strays = Vec::new();
    for source in sources() {
        // The parsers of names show how one is written, and the fuzzers need GPUs to judge by.
        let may_name_gpus = ["facts", "target", "fuzz"].contains(&source.module());
        for line in source.code_lines() {
            let names_gpu = !may_name_gpus && has_numbered(line, &GPUS);
            let names_version = source.module() != "facts" && has_numbered(line, &VERSIONS);
            if names_gpu || names_version {
                strays.push(format!("{}: {line}", source.path));
            }
        }
    }
    assert!(strays.is_empty(), "{}", strays.join("\n"));
}

#[test]
fn rules_ask_a_descriptor_and_match_on_no_vendor() {
    for source in sources()
        .iter()
        .filter(|source| ["rules", "gate", "diff"].contains(&source.module()))
    {
        for line in source.code_lines() {
            let variants = [
                "Vendor::",
                "Target::",
                "Gpu::",
                "Platform::Rocm",
                "Platform::Cuda",
            ];
            assert!(
                !variants.iter().any(|variant| line.contains(variant)),
                "{}: {line}",
                source.path
            );
        }
    }
}
