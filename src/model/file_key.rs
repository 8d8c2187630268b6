//! A file's name without what changes from release to release. Baselines store these.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use la_arena::ArenaMap;

use super::{FileId, Inventory, Origin};

const SHORTEST_HASH: usize = 7;
const SEPARATORS: [char; 3] = ['-', '_', '/'];
const PRE_RELEASES: &[&str] = &["alpha", "beta", "dev", "post", "pre", "rc"];

#[derive(Clone, Default)]
pub struct FileKey {
    /// With a star for each version.
    pub pattern: String,
    pub versions: BTreeSet<String>,
    /// Those that tell it from files of the same pattern, as with `python3.11/_C.so` and `python3.12/_C.so`.
    pub own_versions: BTreeSet<String>,
}

/// By file.
pub fn all(inventory: &Inventory) -> ArenaMap<FileId, FileKey> {
    let mut namesakes = BTreeMap::<&Path, Vec<&Origin>>::new();
    for origin in inventory
        .files
        .values()
        .filter_map(|file| inventory.nodes[file.node].origin.as_ref())
    {
        namesakes.entry(&origin.relative).or_default().push(origin);
    }
    let shared_folders: BTreeMap<&Path, usize> = namesakes
        .into_iter()
        .filter(|(_, origins)| origins.len() > 1)
        .map(|(relative, origins)| (relative, shared_depth(&origins)))
        .collect();
    let name = |origin: &Origin| match shared_folders.get(&*origin.relative) {
        Some(&depth) => std::path::PathBuf::from_iter(origin.path.iter().skip(depth))
            .to_string_lossy()
            .into_owned(),
        None => origin.relative.to_string_lossy().into_owned(),
    };
    let mut groups = BTreeMap::<String, Vec<(FileId, BTreeSet<String>)>>::new();
    for (id, file) in inventory.files.iter() {
        let mut versions = BTreeSet::new();
        let steps = inventory.file_lineage(file.node).into_iter();
        let steps = steps.map(|step| {
            split(
                &step.origin.as_ref().map_or(step.label.clone(), name),
                &mut versions,
            )
        });
        groups
            .entry(Vec::from_iter(steps).join(" > "))
            .or_default()
            .push((id, versions));
    }
    let mut keys = ArenaMap::new();
    for (pattern, files) in groups {
        let common = files
            .iter()
            .fold(files[0].1.clone(), |common, file| &common & &file.1);
        for (id, versions) in files {
            keys.insert(
                id,
                FileKey {
                    pattern: pattern.clone(),
                    own_versions: &versions - &common,
                    versions,
                },
            );
        }
    }
    keys
}

/// How many folders the paths start with in common.
fn shared_depth(origins: &[&Origin]) -> usize {
    let first = origins[0].path.parent().unwrap_or(Path::new(""));
    let with_first = |origin: &&Origin| {
        first
            .iter()
            .zip(&origin.path)
            .take_while(|(one, other)| one == other)
            .count()
    };
    origins.iter().map(with_first).min().unwrap_or(0)
}

pub fn without_versions(path: &str) -> String {
    split(path, &mut BTreeSet::new())
}

/// Returns `path` with a star for each run of versions, dates and hashes, and adds those to `versions`.
fn split(path: &str, versions: &mut BTreeSet<String>) -> String {
    // This one never tells files apart: a wheel holds `.so.1` and `.so.1.2` as copies.
    let soname_end = path
        .rfind(".so.")
        .filter(|&at| is_number(&path[at + 4..]))
        .map_or(path.len(), |at| at + 3);
    let (mut kept, mut rest) = (String::new(), &path[..soname_end]);
    for piece in rest.split_inclusive(SEPARATORS) {
        let stem = without_extensions(piece.trim_end_matches(SEPARATORS));
        let is_conda_build =
            is_number(stem) && matches!(&rest[stem.len()..], ".conda" | ".tar.bz2");
        let goes_on = (kept.ends_with("*-") || kept.ends_with("*_")) && continues_version(stem);
        let start = if goes_on || is_conda_build || starts_with_date(rest) {
            Some(0)
        } else {
            version_start(stem).or(hash_start(stem))
        };
        rest = &rest[piece.len()..];
        let Some(start) = start else {
            kept.push_str(piece);
            continue;
        };
        versions.extend(stem[start..].split(['+', '~']).map(String::from));
        if goes_on {
            kept.pop();
        } else {
            kept.extend([&stem[..start], "*"]);
        }
        kept.push_str(&piece[stem.len()..]);
    }
    kept
}

fn is_number(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn without_extensions(mut word: &str) -> &str {
    while let Some((stem, extension)) = word.rsplit_once('.')
        && (extension == "bz2" || extension.bytes().all(|byte| byte.is_ascii_alphabetic()))
    {
        word = stem;
    }
    word
}

/// Where `1.2` starts, in `1.2.dev3+g4a5b` or `libdemo1.2`.
fn version_start(stem: &str) -> Option<usize> {
    let dot = stem.as_bytes().windows(3).position(|three| {
        three[0].is_ascii_digit() && three[1] == b'.' && three[2].is_ascii_digit()
    })?;
    Some(
        stem[..=dot]
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len(),
    )
}

/// A revision, `rc1`, or the commits and hash of `git describe`.
fn continues_version(stem: &str) -> bool {
    let word = stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    stem.starts_with(|c: char| c.is_ascii_digit())
        || PRE_RELEASES.contains(&word)
        || hash_start(stem) == Some(0)
}

/// `2025-01-31`
fn starts_with_date(text: &str) -> bool {
    let shape = text
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.take(10).eq(*b"0000-00-00")
}

/// As auditwheel, git and conda put into names; conda's may follow a word, as in `py311h1a2b3c4`.
fn hash_start(stem: &str) -> Option<usize> {
    let before = stem.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    let start = match before {
        "" | "g" => Some(0),
        _ => before
            .strip_suffix('h')
            .filter(|word| !word.ends_with(char::is_alphabetic))
            .map(str::len),
    };
    start.filter(|_| stem.len() - before.len() >= SHORTEST_HASH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_and_hashes_go_and_the_rest_stays() {
        for (path, key) in [
            ("lib/libdemo.so.1.2.3", "lib/libdemo.so"),
            ("libdemo-1.2.so", "libdemo-*.so"),
            (
                "demo-1.0.dev3+g4a5b-cp311-linux_x86_64.whl",
                "demo-*-cp311-linux_x86_64.whl",
            ),
            ("demo_1.0-2_amd64.deb", "demo_*_amd64.deb"),
            ("demo_1.0.0.60200-66~22.04_amd64.deb", "demo_*_amd64.deb"),
            ("demo-2.1rc1.tar.gz", "demo-*.tar.gz"),
            ("demo-2.1-rc1.tar.gz", "demo-*.tar.gz"),
            ("demo-v1.0-3-g1a2b3c4.tar.gz", "demo-v*.tar.gz"),
            ("demo-2025-01-31.tar.gz", "demo-*.tar.gz"),
            ("demo-1.0-py311h1a2b3c4_0.conda", "demo-*-py311*.conda"),
            (
                "demo-1.0-rocm_py311h1a2b3c4_12.conda",
                "demo-*-rocm_py311*.conda",
            ),
            ("demo-1.0-rocm_3.tar.bz2", "demo-*-rocm_*.tar.bz2"),
            ("demo.libs/libblas-0a1b2c3d.so.4", "demo.libs/libblas-*.so"),
            ("Kernels.so-000-gfx90a.hsaco", "Kernels.so-000-gfx90a.hsaco"),
            ("unit_2.o", "unit_2.o"),
        ] {
            assert_eq!(without_versions(path), key);
        }
    }
}
