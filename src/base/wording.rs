//! Small pieces of English and number formatting.

use std::borrow::Cow;
use std::fmt::Display;

use super::os;

/// `text` with an escape for everything that a terminal or a CI service would obey, not show.
pub fn printable(text: &str) -> Cow<'_, str> {
    // GitHub Actions takes a line that starts with `::` for a command.
    let indent = text.len() - text.trim_start().len();
    let starts_command = text[indent..].starts_with("::");
    if is_plain(text) && !starts_command {
        return text.into();
    }

    let mut escaped = String::new();
    for (offset, c) in text.char_indices() {
        if is_obeyed(c) {
            escaped.extend(c.escape_default());
            continue;
        }
        if (starts_command && offset == indent) || opens_ci_command(text, offset) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped.into()
}

/// Whether `text` is visible ASCII without a `#`, in which nothing is escaped.
pub fn is_plain(text: &str) -> bool {
    // A fold runs on vectors, which matters with a gigabyte of names.
    text.bytes().fold(true, |is_plain, byte| {
        is_plain & (b' '..=b'~').contains(&byte) & (byte != b'#')
    })
}

/// Whether `c` is a control character, breaks a line or changes the direction of the text.
pub fn is_obeyed(c: char) -> bool {
    let is_layout = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}'
    );
    // XML has no way to write these two.
    let is_noncharacter = matches!(c, '\u{fffe}' | '\u{ffff}');
    c.is_control() || is_layout || is_noncharacter
}

/// Whether `offset` is at the bracket of `##[` or its like, which CI services obey anywhere.
pub fn opens_ci_command(text: &str, offset: usize) -> bool {
    const PREFIXES: [&str; 3] = ["##", "##vso", "##teamcity"];

    let (before, rest) = text.split_at(offset);
    rest.starts_with('[') && PREFIXES.iter().any(|prefix| before.ends_with(prefix))
}

/// `word` as it has to be typed into a shell. Every part of a suggested command that comes from an
/// input goes through here.
pub fn shell_word(word: impl Display) -> String {
    os::shell().word(&word.to_string())
}

/// The command that has programs look for libraries in `folder` before any other. It adds no empty
/// entry, which would stand for the current folder.
pub fn search_first(folder: impl Display) -> String {
    let folder = shell_word(folder);
    format!("export LD_LIBRARY_PATH={folder}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
}

/// `12,591`
pub fn number(value: impl Display) -> String {
    let mut digits = value.to_string();
    // A comma goes before every third digit from the right.
    for index in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(index, ',');
    }
    digits
}

/// `1 kernel`, `2 kernels`
pub fn count(amount: usize, noun: &str) -> String {
    match (amount, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", number(amount)),
        (_, None) => format!("{} {noun}s", number(amount)),
    }
}

/// The form of a verb that agrees with `amount`.
pub fn agree<'a>(amount: usize, one: &'a str, many: &'a str) -> &'a str {
    if amount == 1 { one } else { many }
}

/// `1.3 GiB`
pub fn size(bytes: u64) -> String {
    let units = [("GiB", 1u64 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|&(_, unit)| bytes >= unit) {
        Some((name, unit)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} B"),
    }
}

/// Reads `4096`, `64 KiB` or `1.5GB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit: Option<u64> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "t" | "tib" => Some(1 << 40),
        _ => None,
    };
    match (amount.trim().parse::<f64>(), unit) {
        (Ok(amount), Some(unit)) if amount >= 0.0 => Ok((amount * unit as f64) as u64),
        _ => Err(format!(
            "'{text}' is not a size such as 4096, 64KiB or 1.5GB"
        )),
    }
}

/// `a, b, c and 4 more`
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter().map(|item| item.to_string());
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    match (items.next(), items.count()) {
        (Some(last), 0) => shown.push(last),
        (Some(_), rest) => return format!("{} and {} more", shown.join(", "), number(rest + 1)),
        (None, _) => {}
    }
    shown.join(", ")
}

/// `a, b, c`, however many there are.
pub fn list_all<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    list(items, usize::MAX)
}

/// `; did you mean 'x'?` for the candidate nearest to a misspelt `word`, if one is near.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const MIN_SIMILARITY: f64 = 0.8;

    let nearest = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .max_by(|(one, _), (other, _)| one.total_cmp(other));
    match nearest {
        Some((similarity, best)) if similarity > MIN_SIMILARITY => {
            format!("; did you mean '{best}'?")
        }
        _ => String::new(),
    }
}

/// The last part of a path or of an archive member's name.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_starts_a_ci_command() {
        for (text, expected) in [
            ("  ::error::x", r"  \::error::x"),
            ("a ##[error]x ##vso[task]", r"a ##\[error]x ##vso\[task]"),
            ("f::{lambda()#1}[abi]", "f::{lambda()#1}[abi]"),
        ] {
            assert_eq!(printable(text), expected);
            assert_eq!(printable(expected), expected);
        }
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!(
            [7, 999, 1000, 409_773, 1_234_567].map(number),
            ["7", "999", "1,000", "409,773", "1,234,567"]
        );
    }

    #[test]
    fn sizes_are_read_with_their_units() {
        assert_eq!(
            ["4096", "64 KiB", "1.5GB"].map(|text| parse_size(text).unwrap()),
            [4096, 65536, 1_500_000_000]
        );
        assert!(parse_size("12 parsecs").is_err());
    }

    #[test]
    fn a_list_never_hides_just_one_item() {
        assert_eq!(list(1..=3, 2), "1, 2, 3");
        assert_eq!(list(1..=4, 2), "1, 2 and 2 more");
    }
}
