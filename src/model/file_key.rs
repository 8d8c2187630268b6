//! A file's name without what changes from release to release. Baselines store these.

use super::{Inventory, NodeId};

const SHORTEST_HASH: usize = 7;

pub fn of(inventory: &Inventory, node: NodeId) -> String {
    let files = inventory.file_lineage(node);
    let names = files.iter().map(|file| {
        file.origin.as_ref().map_or(file.label.as_str().into(), |origin| origin.relative.to_string_lossy())
    });
    names.map(|name| without_versions(&name)).collect::<Vec<_>>().join(" > ")
}

pub fn without_versions(path: &str) -> String {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let soname_end = path.rfind(".so.").filter(|&at| is_number(&path[at + 4..])).map_or(path.len(), |at| at + 3);
    let mut kept = String::new();
    for piece in path[..soname_end].split_inclusive(['-', '_', '/']) {
        let word = piece.trim_end_matches(['-', '_', '/']);
        let stem = without_extensions(word);
        let is_revision = kept.ends_with("*-") && stem.starts_with(|c: char| c.is_ascii_digit());
        match version_start(stem).or((is_hash(stem) || is_revision).then_some(0)) {
            Some(start) => kept.extend([&stem[..start], "*", &piece[stem.len()..]]),
            None => kept.push_str(piece),
        }
    }
    kept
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
    let dot = stem
        .as_bytes()
        .windows(3)
        .position(|three| three[0].is_ascii_digit() && three[1] == b'.' && three[2].is_ascii_digit())?;
    Some(stem[..=dot].trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// As auditwheel, conda and git put into names.
fn is_hash(stem: &str) -> bool {
    let digits = stem.strip_prefix(['h', 'g']).unwrap_or(stem);
    digits.len() >= SHORTEST_HASH && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_and_hashes_go_and_the_rest_stays() {
        for (path, key) in [
            ("lib/libdemo.so.1.2.3", "lib/libdemo.so"),
            ("libdemo-1.2.so", "libdemo-*.so"),
            ("demo-1.0.dev3+g4a5b-cp311-linux_x86_64.whl", "demo-*-cp311-linux_x86_64.whl"),
            ("demo_1.0-2_amd64.deb", "demo_*-*_amd64.deb"),
            ("demo-2.1rc1.tar.gz", "demo-*.tar.gz"),
            ("demo.libs/libblas-0a1b2c3d.so.4", "demo.libs/libblas-*.so"),
            ("Kernels.so-000-gfx90a.hsaco", "Kernels.so-000-gfx90a.hsaco"),
            ("unit_2.o", "unit_2.o"),
        ] {
            assert_eq!(without_versions(path), key);
        }
    }
}
