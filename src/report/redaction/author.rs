//! Hides the user's name, their home folder, their machine's name and the UUIDs of their GPUs.

use std::cmp::Reverse;
use std::ops::Range;

use crate::machine::system::environment::Environment;

/// Names that tell nothing about anybody, and are often part of a path or of a GPU's name.
#[rustfmt::skip]
const ANONYMOUS: &[&str] = &[
    "", "root", "user", "host", "localhost", "gpu", "amd", "nvidia", "rocm", "cuda",
    // Installers and cloud images name the user or the machine after the system. Hiding such a
    // name would hide the system and its compilers too.
    "almalinux", "alpine", "arch", "archlinux", "centos", "debian", "fedora", "gentoo", "linux",
    "manjaro", "nixos", "opensuse", "ubuntu",
];
/// A shorter name is hidden only where it is a word of its own.
const MIN_LENGTH_INSIDE_WORDS: usize = 4;
/// The folders that hold everyone's home folder, on Linux, macOS and Windows.
const HOME_PARENTS: &[&str] = &["/home/", "/users/", "\\users\\", "\\home\\"];
const UUID_PREFIXES: &[&str] = &["GPU-", "MIG-"];
const MIN_UUID_LENGTH: usize = 8;
const USER: &str = "USER";

pub struct Author {
    home: Option<String>,
    /// The longest first, since a machine is often named after its user.
    secrets: Vec<Secret>,
}

/// The name of a user or a machine.
struct Secret {
    /// In lower case.
    name: String,
    stand_in: &'static str,
}

impl Author {
    pub fn of(environment: &Environment) -> Self {
        let mut secrets = Vec::new();
        for (names, stand_in) in [(&environment.users, USER), (&environment.hosts, "HOST")] {
            for name in names.iter().map(|name| lower_case(name)) {
                if !ANONYMOUS.contains(&name.as_str()) {
                    secrets.push(Secret { name, stand_in });
                }
            }
        }
        secrets.sort_by_key(|secret| Reverse(secret.name.len()));

        Self {
            home: environment.home.clone(),
            secrets,
        }
    }

    pub fn hide_in_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        // On Windows, kcheck's own paths have forward slashes.
        for home in self
            .home
            .iter()
            .flat_map(|it| [it.clone(), it.replace('\\', "/")])
        {
            let mut found = find(&text, &lower_case(&home));
            found.retain(|range| !text[range.end..].starts_with(char::is_alphanumeric));
            text = replace(&text, &found, "~");
        }
        text = replace(&text, &home_folders(&text), USER);
        text = replace(&text, &uuids(&text), "UUID");

        for secret in &self.secrets {
            text = replace(&text, &secret.find(&text), secret.stand_in);
        }
        text
    }

    /// Hides the author in the name of a symbol, which may be mangled or not.
    pub fn hide_in_symbol(&self, name: &str) -> String {
        let mut name = replace(name, &home_folders(name), USER);
        for secret in &self.secrets {
            // A mangled identifier starts with its length, and has no mark at its end.
            let identifier = format!("{}{}", secret.name.len(), secret.name);
            let stand_in = format!("{}{}", secret.stand_in.len(), secret.stand_in);
            name = replace(&name, &find(&name, &identifier), &stand_in);
            name = replace(&name, &secret.find(&name), secret.stand_in);
        }
        name
    }
}

impl Secret {
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = find(text, &self.name);
        if self.name.chars().count() < MIN_LENGTH_INSIDE_WORDS {
            found.retain(|range| is_word_edge(text, range.start) && is_word_edge(text, range.end));
        }
        found
    }
}

/// Whether a word starts or ends at `offset`, as it does in `ann_lee` and in `annLee`.
fn is_word_edge(text: &str, offset: usize) -> bool {
    let before = text[..offset].chars().next_back().unwrap_or(' ');
    let after = text[offset..].chars().next().unwrap_or(' ');
    let is_hump = before.is_lowercase() && after.is_uppercase();
    is_hump || !before.is_alphabetic() || !after.is_alphabetic()
}

/// The name of each home folder in `text`, whoever it belongs to.
fn home_folders(text: &str) -> Vec<Range<usize>> {
    const SEPARATORS: [char; 2] = ['/', '\\'];

    let mut names = Vec::new();
    for parent in HOME_PARENTS.iter().flat_map(|parent| find(text, parent)) {
        // A quoted Windows path has its backslashes doubled.
        let rest = text[parent.end..].trim_start_matches(SEPARATORS);
        let mut length = rest
            .find(|c| "/\\:;,>'\"\n".contains(c))
            .unwrap_or(rest.len());
        // On Windows a name may have spaces, which shows only if the path goes on after it.
        if !rest[length..].starts_with(SEPARATORS) {
            length = rest[..length].find(' ').unwrap_or(length);
        }

        let start = text.len() - rest.len();
        if length > 0 {
            names.push(start..start + length);
        }
    }
    names.sort_by_key(|name| name.start);
    names
}

fn uuids(text: &str) -> Vec<Range<usize>> {
    let mut uuids = Vec::new();
    for prefix in UUID_PREFIXES {
        for (offset, _) in text.match_indices(prefix) {
            let start = offset + prefix.len();
            let rest =
                text[start..].trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == '-');
            let uuid = start..text.len() - rest.len();
            if uuid.len() >= MIN_UUID_LENGTH {
                uuids.push(uuid);
            }
        }
    }
    uuids.sort_by_key(|uuid| uuid.start);
    uuids
}

/// Where `text` has `wanted`, which is in lower case, in any letter case.
fn find(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let text = lower_case(text);
    let starts = text.match_indices(wanted).map(|(start, _)| start);
    starts.map(|start| start..start + wanted.len()).collect()
}

/// Leaves alone the few letters whose lower case has another length, so that offsets stay valid.
fn lower_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut lower = String::new();
    for letter in text.chars() {
        let small = letter.to_lowercase().next().unwrap_or(letter);
        let has_same_length = small.len_utf8() == letter.len_utf8();
        lower.push(if has_same_length { small } else { letter });
    }
    lower
}

/// Puts `stand_in` in place of each of `ranges`, which are in order of their starts.
fn replace(text: &str, ranges: &[Range<usize>], stand_in: &str) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for range in ranges {
        if range.start >= copied {
            result.push_str(&text[copied..range.start]);
            result.push_str(stand_in);
        }
        copied = copied.max(range.end);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn author(user: &str) -> Author {
        Author::of(&Environment {
            home: Some(format!("/data/{user}")),
            users: vec![user.into()],
            ..Environment::read(&Default::default())
        })
    }

    #[test]
    fn a_name_goes_in_any_case_and_in_any_kind_of_path() {
        for (user, text, expected) in [
            ("josé", "/srv/JOSÉ/a.so", "/srv/USER/a.so"),
            ("ann", "/data/ann/a.so /data/annex", "~/a.so /data/annex"),
            ("ann", r"C:\Users\Bob Lee\a.dll", r"C:\Users\USER\a.dll"),
            ("ann", r"c:\\users\\bob\\a.dll", r"c:\\users\\USER\\a.dll"),
            ("ann", "/home/bob is gone", "/home/USER is gone"),
            ("ubuntu", "Ubuntu clang 18", "Ubuntu clang 18"),
        ] {
            assert_eq!(author(user).hide_in_text(text), expected);
        }
    }

    #[test]
    fn a_name_goes_from_inside_a_symbol() {
        for (name, expected) in [
            ("_Z3annv", "_Z4USERv"),
            ("scaleAnnBuffer(int)", "scaleUSERBuffer(int)"),
            ("scanner", "scanner"),
        ] {
            assert_eq!(author("ann").hide_in_symbol(name), expected);
        }
    }
}
