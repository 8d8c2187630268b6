//! Finds the versions, dates, hashes and tags in a file's name.

use std::collections::BTreeSet;

const MIN_HASH_DIGITS: usize = 7;
const SEPARATORS: [char; 3] = ['-', '_', '/'];
const PRE_RELEASES: &[&str] = &["alpha", "beta", "dev", "post", "pre", "rc"];
const CONDA_EXTENSIONS: &[&str] = &[".conda", ".tar.bz2"];
/// How the tag in the name of a Python extension module starts.
const EXTENSION_TAGS: [&str; 4] = [".cpython-", ".pypy", ".abi3", ".cp3"];

/// A path, taken apart into what stays and what changes from release to release.
#[derive(Default)]
pub struct VersionedName {
    /// The path with a star for each run of versions, dates and hashes.
    pub pattern: String,
    pub versions: BTreeSet<String>,
}

impl VersionedName {
    pub fn parse(path: &str) -> Self {
        let mut name = Self::default();
        let mut rest = without_soname_version(path);
        for word in rest.split_inclusive(SEPARATORS) {
            name.add_word(word, rest);
            rest = &rest[word.len()..];
        }
        name
    }

    /// `word` includes the separator after it. `rest` is the path from the word on.
    fn add_word(&mut self, word: &str, rest: &str) {
        let stem = without_extensions(word.trim_end_matches(SEPARATORS));
        let follows_version = self.pattern.ends_with("*-") || self.pattern.ends_with("*_");

        if follows_version && continues_version(stem) {
            // The star before the separator stands for this word too.
            self.pattern.pop();
            self.add_version(stem);
        } else if let Some(start) = start_of_change(stem, rest) {
            self.pattern.push_str(&stem[..start]);
            self.pattern.push('*');
            self.add_version(&stem[start..]);
        } else {
            self.pattern.push_str(stem);
        }
        self.pattern.push_str(&word[stem.len()..]);
    }

    fn add_version(&mut self, version: &str) {
        let parts = version.split(['+', '~']);
        self.versions.extend(parts.map(String::from));
    }
}

/// `path` with one star for the tags in its file name, which are added to `tags`.
pub fn without_tags(path: &str, tags: &mut BTreeSet<String>) -> String {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let (folder, name) = path.split_at(name_start);
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return path.into();
    };

    let tags_start = match extension {
        // The build number, the Python tag, the ABI tag and the platform follow the version.
        "whl" | "conda" | "deb" | "rpm" => stem.find('*'),
        "so" | "pyd" => EXTENSION_TAGS
            .iter()
            .find_map(|tag| stem.find(tag))
            .map(|dot| dot + 1),
        _ => None,
    };
    let Some(start) = tags_start else {
        return path.into();
    };

    let words = stem[start..]
        .split(['-', '*'])
        .filter(|word| !word.is_empty());
    tags.extend(words.map(String::from));
    format!("{folder}{}*.{extension}", &stem[..start])
}

/// The numbers after `.so` never tell files apart: a wheel holds `.so.1` and `.so.1.2` as copies.
fn without_soname_version(path: &str) -> &str {
    match path.rsplit_once(".so.") {
        Some((stem, version)) if is_number(version) => &path[..stem.len() + ".so".len()],
        _ => path,
    }
}

/// Where a version, a date, a hash or a build number starts in `stem`, with which `rest` starts.
fn start_of_change(stem: &str, rest: &str) -> Option<usize> {
    let is_conda_build = is_number(stem) && CONDA_EXTENSIONS.contains(&&rest[stem.len()..]);
    if is_conda_build || starts_with_date(rest) {
        return Some(0);
    }
    version_start(stem).or(hash_start(stem))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_digit_or_dot)
}

fn is_digit_or_dot(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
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
    let mut triples = stem.as_bytes().windows(3);
    let digit = triples.position(|triple| matches!(triple, [b'0'..=b'9', b'.', b'0'..=b'9']))?;

    let before = stem[..=digit].trim_end_matches(|c: char| c.is_ascii_digit());
    Some(before.len())
}

/// Whether `stem` is a revision, `rc1`, or the commits or the hash of `git describe`.
fn continues_version(stem: &str) -> bool {
    stem.starts_with(|c: char| c.is_ascii_digit())
        || PRE_RELEASES.contains(&stem.trim_end_matches(is_digit_or_dot))
        || hash_start(stem) == Some(0)
}

/// Whether `text` starts like `2025-01-31`.
fn starts_with_date(text: &str) -> bool {
    let shape = text
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.take(10).eq(*b"0000-00-00")
}

/// Where the hash starts that auditwheel, git or conda has put at the end of `stem`.
fn hash_start(stem: &str) -> Option<usize> {
    let before = stem.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    if stem.len() - before.len() < MIN_HASH_DIGITS {
        return None;
    }
    if before.is_empty() || before == "g" {
        return Some(0);
    }

    // conda marks its hash with an `h`, which may follow a tag, as in `py311h1a2b3c4`.
    let tag = before.strip_suffix('h')?;
    (!tag.ends_with(char::is_alphabetic)).then_some(tag.len())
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
            assert_eq!(VersionedName::parse(path).pattern, key);
        }
    }

    #[test]
    fn tags_go_and_names_stay() {
        for (path, expected) in [
            ("demo-1.0-cp311-cp311-linux_x86_64.whl", "demo-*.whl"),
            (
                "demo-1.1-2-cp312-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
                "demo-*.whl",
            ),
            ("demo/_C.cpython-311-x86_64-linux-gnu.so", "demo/_C.*.so"),
            ("demo/_C.abi3.so", "demo/_C.*.so"),
            ("demo-1.0-py311h1a2b3c4_0.conda", "demo-*.conda"),
            ("libdemo.so.1", "libdemo.so"),
        ] {
            let pattern = VersionedName::parse(path).pattern;
            assert_eq!(without_tags(&pattern, &mut BTreeSet::new()), expected);
        }
    }
}
