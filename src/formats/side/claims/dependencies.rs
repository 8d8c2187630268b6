//! The runtime that a Debian or conda package depends on.

use crate::base::conventions::Toolkit;
use crate::base::facts::{Platform, Version, Versions};
use crate::model::{Claims, Runtime};

/// The packages whose version is that of a runtime, by how their names start. A number that
/// follows in the name, as in `libamdhip64-6` or `cuda-cudart-12-4`, is that version too.
const RUNTIME_PACKAGES: [(&str, Platform); 7] = [
    ("libamdhip64", Platform::Rocm),
    ("hip-runtime-amd", Platform::Rocm),
    ("rocm-core", Platform::Rocm),
    ("libcudart", Platform::Cuda),
    ("cuda-cudart", Platform::Cuda),
    ("cuda-version", Platform::Cuda),
    ("cudatoolkit", Platform::Cuda),
];

/// Adds what entries such as `libamdhip64-6 (>= 6.1.2)` or `cuda-version >=12.4,<13` allow.
pub fn claim<'a>(entries: impl Iterator<Item = &'a str>, source: &str, claims: &mut Claims) {
    // Either of two alternatives will do, so neither is a promise.
    let allowed = Vec::from_iter(
        entries
            .filter(|entry| !entry.contains('|'))
            .filter_map(|entry| Some((entry.trim(), allowed_by(entry)?))),
    );
    for platform in Platform::ALL {
        let own = allowed.iter().filter(|(_, (own, _))| *own == platform);
        let Some(oldest) = own.clone().map(|(_, (_, range))| range.oldest).max() else {
            continue;
        };
        let versions = Versions {
            oldest,
            newest: own.clone().filter_map(|(_, (_, range))| range.newest).min(),
        };
        if versions == Versions::ALL || versions.ends_before(oldest) {
            continue;
        }

        let runtime = Runtime::new(platform, versions, source);
        // The bound on a library is a tool's, made from the symbols that the host code uses.
        let is_by_hand = own.clone().any(|(entry, _)| !entry.starts_with("lib"));
        if is_by_hand && oldest > Version::EARLIEST {
            claims.oldest_runtimes.push(Runtime {
                versions: Versions::release_of(oldest),
                ..runtime.clone()
            });
        }
        claims.runtimes.push(runtime);
    }
}

fn allowed_by(entry: &str) -> Option<(Platform, Versions)> {
    let entry = entry.trim();
    let (name, bounds) =
        entry.split_at(entry.find([' ', '(', '<', '>', '=']).unwrap_or(entry.len()));
    let mut rows = RUNTIME_PACKAGES.into_iter();
    let (start, platform) = rows.find(|(start, _)| name.starts_with(start))?;

    let in_name = Toolkit::of_number(platform, name[start.len()..].trim_start_matches('-'));
    let mut range = match in_name {
        // `libcudart11.0` serves all of its major version, and so does `libamdhip64-7`.
        Some(toolkit) if name.starts_with("lib") => Versions::of_major(toolkit.major),
        Some(toolkit) => toolkit.versions(),
        None => Versions::ALL,
    };
    for bound in bounds.split(',') {
        narrow(&mut range, bound.trim_matches([' ', '(', ')']));
    }
    Some((platform, range))
}

fn narrow(range: &mut Versions, bound: &str) {
    let number = bound.trim_start_matches(['<', '>', '=', ' ']);
    let operator = bound[..bound.len() - number.len()].trim();
    let mut parts = number
        .split(|c: char| !c.is_ascii_digit())
        .map(|part| part.parse::<u32>().ok());
    let Some(Some(major)) = parts.next() else {
        return;
    };
    let minor = parts.next().flatten();

    let first = Version::new(major, minor.unwrap_or(0), 0);
    let last = Version::last_of(major, minor.unwrap_or(u32::MAX));
    let (oldest, newest) = match operator {
        ">" | ">=" | ">>" => (first, None),
        "<" | "<<" if first.minor == 0 => (
            Version::EARLIEST,
            Versions::of_major(major.saturating_sub(1)).newest,
        ),
        "<" | "<<" | "<=" => (Version::EARLIEST, Some(last)),
        _ => (first, Some(last)),
    };
    range.oldest = range.oldest.max(oldest);
    range.newest = [range.newest, newest].into_iter().flatten().min();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_of_published_packages() {
        let between =
            |oldest, major| Some(Versions::between(oldest, Version::last_of(major, u32::MAX)));
        for (entries, expected) in [
            (
                "libc6 (>= 2.38);libamdhip64-6 (>= 6.1.5)",
                between(Version::new(6, 1, 0), 6),
            ),
            (
                "libamdhip64-5 (>= 4.5.2)",
                between(Version::new(5, 0, 0), 5),
            ),
            (
                "hip-runtime-amd (>= 6.2.41133)",
                Some(Versions::since(Version::new(6, 2, 0))),
            ),
            (
                "cuda-cudart-12-4",
                Some(Versions::release_of(Version::new(12, 4, 0))),
            ),
            (
                "cuda-version >=12.4,<13;cuda-cudart >=12.0.107,<13.0a0",
                between(Version::new(12, 4, 0), 12),
            ),
            (
                "cuda-version 11.8.*",
                Some(Versions::release_of(Version::new(11, 8, 0))),
            ),
            ("libamdhip64-6 | libamdhip64-7", None),
            ("cuda-version;rocm-core", None),
        ] {
            let mut claims = Claims::default();
            claim(entries.split(';'), "", &mut claims);
            assert_eq!(
                claims.runtimes.first().map(|runtime| runtime.versions),
                expected,
                "{entries}"
            );
        }
    }
}
