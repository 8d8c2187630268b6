//! Fits long template names into a column so that two kernels still read as two.

use std::collections::BTreeMap;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{family, stable};

const TAG_DIGITS: usize = 4;

/// Each of `names` in at most `width` columns. Names that differ stay different.
pub fn shorten_all(names: &[String], width: usize) -> Vec<String> {
    let mut short: Vec<String> = names.iter().map(|name| shorten(name, width)).collect();
    for group in clashes(names, &short) {
        let mut sorted: Vec<&str> = group.iter().map(|&index| names[index].as_str()).collect();
        sorted.sort_unstable();
        sorted.dedup();
        for index in group {
            short[index] = around_difference(&names[index], &sorted, width);
        }
    }
    for index in clashes(names, &short).into_iter().flatten() {
        let tag = stable::digest(names[index].as_bytes(), TAG_DIGITS);
        short[index] = format!(
            "{} #{tag}",
            cut(&short[index], width.saturating_sub(TAG_DIGITS + 2))
        );
    }
    short
}

/// Groups of different names that have one short form.
fn clashes(names: &[String], short: &[String]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<&str, Vec<usize>>::new();
    for (index, text) in short.iter().enumerate() {
        groups.entry(text).or_default().push(index);
    }
    groups
        .into_values()
        .filter(|group| group.iter().any(|&index| names[index] != names[group[0]]))
        .collect()
}

/// Gives up the least telling parts first: scopes of types, then brackets from the deepest out.
fn shorten(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.into();
    }
    let name = name.replace("(anonymous namespace)::", "");
    let unscoped = without_scopes(&name, 1);
    let outlines = (0..=3).rev().map(|depth| outline(&unscoped, depth));
    let bare = outline(&without_scopes(&name, 0), 0);
    let mut forms = [name.clone(), unscoped.clone()].into_iter().chain(outlines);
    forms
        .find(|form| form.width() <= width)
        .unwrap_or_else(|| cut(&bare, width))
}

fn depth_after(depth: usize, c: char) -> usize {
    match c {
        '<' | '(' => depth + 1,
        '>' | ')' => depth.saturating_sub(1),
        _ => depth,
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Drops `scope::` wherever it is at least `from_depth` brackets deep.
fn without_scopes(name: &str, from_depth: usize) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for c in name.chars() {
        depth = depth_after(depth, c);
        kept.push(c);
        if depth >= from_depth
            && let Some(scope) = kept.strip_suffix("::")
            && scope.ends_with(is_word)
        {
            kept.truncate(scope.trim_end_matches(is_word).len());
        }
    }
    kept
}

/// Replaces what is more than `deepest` brackets deep with an ellipsis.
fn outline(name: &str, deepest: usize) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for c in name.chars() {
        let next = depth_after(depth, c);
        if depth.min(next) <= deepest {
            kept.push(c);
        } else if !kept.ends_with('…') {
            kept.push('…');
        }
        depth = next;
    }
    kept
}

/// The function's own name, then the place where `name` parts from its nearest neighbour.
fn around_difference(name: &str, sorted: &[&str], width: usize) -> String {
    let place = sorted.partition_point(|other| *other < name);
    let neighbours = [place.checked_sub(1), Some(place + 1)]
        .into_iter()
        .flatten()
        .filter_map(|index| sorted.get(index));
    let shared = |other: &&str| {
        name.chars()
            .zip(other.chars())
            .take_while(|(a, b)| a == b)
            .map(|(c, _)| c.len_utf8())
            .sum()
    };
    let parting: usize = neighbours.map(shared).max().unwrap_or(0);
    let word_start = name[..parting].trim_end_matches(is_word).len();
    let start = if parting - word_start < width / 4 {
        word_start
    } else {
        parting
    };
    let own_name = outline(
        &without_scopes(&name.replace("(anonymous namespace)::", ""), 0),
        0,
    );
    let head = cut(family(&own_name), width / 2);
    cut(
        &format!(
            "{}…{}",
            head.trim_end_matches('…'),
            without_scopes(&name[start..], 0)
        ),
        width,
    )
}

/// The start of `text`, in at most `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    if text.len() <= width || text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fitting = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used <= width
    });
    fitting.chain(['…']).collect()
}

/// The end of `text`, in at most `width` columns.
pub fn cut_start(text: &str, width: usize) -> String {
    let reversed: String = text.chars().rev().collect();
    cut(&reversed, width).chars().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_parts_go_first() {
        let name = "lib::sort<lib::config<256, lib::block<4>>, float>(lib::view<float>)";
        assert_eq!(
            shorten(name, 60),
            "lib::sort<config<256, block<4>>, float>(view<float>)"
        );
        assert_eq!(shorten(name, 40), "lib::sort<config<…>, float>(view<…>)");
        assert_eq!(shorten(name, 12), "sort<…>(…)");
    }

    #[test]
    fn names_that_differ_deep_inside_stay_apart() {
        let names = ["float", "double", "float"]
            .map(|kind| format!("sort<a<b<c<d<{}, {kind}>>>>>(int)", "padding, ".repeat(30)));
        let short = shorten_all(&names, 30);
        assert!(
            short[0].contains("float") && short[1].contains("double"),
            "{short:?}"
        );
        assert_eq!(short[0], short[2]);
        assert!(short.iter().all(|name| name.width() <= 30));
    }
}
