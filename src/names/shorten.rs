//! Fits long template names into a column so that two kernels still read as two.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::outline::{
    argument_ends, down_to_depth, family, is_word, split_parameters, without_noise, without_scopes,
};
use super::stable;

const TAG_DIGITS: usize = 4;
/// The least of a function's own name that is kept, where arguments compete with it for room.
const NARROWEST_HEAD: usize = 12;

/// Each of `names` in at most `width` columns. Names that differ stay different.
pub fn shorten_all(names: &[String], width: usize) -> Vec<String> {
    let mut short: Vec<String> = names.iter().map(|name| shorten(name, width)).collect();
    for group in clashes(names, &short) {
        let plain = Vec::from_iter(group.iter().map(|&index| without_noise(&names[index])));
        let neighbours = Neighbours::of(plain.iter().map(String::as_str));
        for (index, name) in group.into_iter().zip(&plain) {
            short[index] = with_differences(name, &neighbours.differences(name), width);
        }
    }
    for index in clashes(names, &short).into_iter().flatten() {
        let name = shorten(&short[index], width.saturating_sub(TAG_DIGITS + 2));
        short[index] = format!("{name} #{}", tag(&names[index]));
    }
    short
}

/// The last resort to tell two shortened names apart.
pub fn tag(name: &str) -> String {
    let after_family = &name[family(name).len()..];
    // The tag is the same whether or not the name stands under its family's heading.
    let telling = if after_family.is_empty() || name.starts_with('<') {
        name
    } else {
        after_family
    };
    stable::digest(telling.as_bytes(), TAG_DIGITS)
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

/// Gives up the least telling parts first, and keeps the brackets balanced.
pub fn shorten(name: &str, width: usize) -> String {
    let fits = |form: &str| form.width() <= width;
    if fits(name) {
        return name.into();
    }
    let name = without_scopes(&without_noise(name), |scope, depth| {
        depth > 0 || stable::is_inline_namespace(scope)
    });
    if fits(&name) {
        return name;
    }
    let (function, parameters) = split_parameters(&name);
    let parameters = down_to_depth(parameters, 0);
    let unscoped = without_scopes(function, |_, _| true);
    for depth in [usize::MAX, 3, 2, 1] {
        for function in [function, &unscoped] {
            let form = down_to_depth(function, depth) + &parameters;
            if fits(&form) {
                return form;
            }
        }
    }
    let flat = down_to_depth(&unscoped, 1);
    for end in argument_ends(&flat).into_iter().rev() {
        let form = format!("{}, …>{parameters}", &flat[..end]);
        if fits(&form) {
            return form;
        }
    }
    let head = own_name(&unscoped);
    let brackets = if head.len() < unscoped.len() {
        "<…>"
    } else {
        ""
    };
    let tail = format!("{brackets}{parameters}");
    cut(
        &(cut(&head, width.saturating_sub(tail.width())) + &tail),
        width,
    )
}

/// The name of the function, without scopes and brackets.
fn own_name(name: &str) -> String {
    if name.starts_with('<') {
        return String::new();
    }
    without_scopes(family(&without_noise(name)), |_, _| true)
}

/// The arguments of a C++ name at any depth, or the words of a plain name.
fn words(name: &str) -> Vec<&str> {
    let is_plain = family(name) == name;
    let separators: &[char] = if is_plain {
        &['_']
    } else {
        &['<', '>', '(', ')', '{', '}', ',']
    };
    let words = name.split(separators).map(str::trim);
    // What follows a closing bracket, such as `const*` or `::type`, says nothing alone.
    let is_suffix = |word: &str| word.starts_with("::") || word.starts_with("const");
    words
        .filter(|word| word.contains(is_word) && !is_suffix(word))
        .collect()
}

/// Names that would look the same if each were shortened alone.
struct Neighbours<'a> {
    /// The words of each name, in order.
    sorted: Vec<Vec<&'a str>>,
    /// How many words each name has in common with the next.
    common: Vec<usize>,
}

impl<'a> Neighbours<'a> {
    fn of(names: impl Iterator<Item = &'a str>) -> Self {
        let sorted = Vec::from_iter(BTreeSet::from_iter(names.map(words)));
        let mut common = Vec::new();
        for pair in sorted.windows(2) {
            let words = pair[0].iter().zip(&pair[1]);
            common.push(words.take_while(|(one, other)| one == other).count());
        }
        Self { sorted, common }
    }

    /// The words at which `name` parts from one of the others.
    fn differences(&self, name: &'a str) -> Vec<&'a str> {
        let own = words(name);
        let (before, after) = self
            .common
            .split_at(self.sorted.partition_point(|other| *other < own));
        let mut partings = BTreeSet::new();
        for outwards in [Vec::from_iter(before.iter().rev()), Vec::from_iter(after)] {
            let mut in_common = usize::MAX;
            for &with_next in outwards {
                in_common = in_common.min(with_next);
                partings.insert(in_common);
            }
        }
        partings
            .into_iter()
            .filter_map(|place| own.get(place).copied())
            .collect()
    }
}

/// As in `sort<…, float, …, 256, …>`. Of too many differences, the last are the most telling.
fn with_differences(name: &str, differences: &[&str], width: usize) -> String {
    let head = own_name(name);
    let mut differences: Vec<String> = differences.iter().map(|word| unscoped_word(word)).collect();
    while !differences.is_empty() {
        let tail = if family(name) == name {
            format!("…{}…", differences.join("…"))
        } else if name[family(name).len()..].starts_with('(') {
            format!("(…, {}, …)", differences.join(", …, "))
        } else {
            format!("<…, {}, …>", differences.join(", …, "))
        };
        if head.width().min(NARROWEST_HEAD) + tail.width() <= width {
            return (cut(&head, width - tail.width()) + &tail).replace("……", "…");
        }
        differences.remove(0);
    }
    shorten(name, width)
}

fn unscoped_word(word: &str) -> String {
    without_scopes(word, |_, _| true)
        .trim_start_matches("::")
        .into()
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
    fn parameters_go_before_template_arguments() {
        let name = "lib::sort<lib::config<256, lib::block<4>>, float>(lib::view<float>)";
        for (width, short) in [
            (60, "lib::sort<config<256, block<4>>, float>(view<float>)"),
            (45, "lib::sort<config<256, block<4>>, float>(…)"),
            (37, "sort<config<256, block<4>>, float>(…)"),
            (30, "lib::sort<config<…>, float>(…)"),
            (22, "sort<config<…>, …>(…)"),
            (12, "sort<…>(…)"),
            (9, "so…<…>(…)"),
        ] {
            assert_eq!(shorten(name, width), short);
        }
    }

    #[test]
    fn neighbours_show_the_arguments_in_which_they_differ() {
        let padding = "padding, ".repeat(30);
        let names = [("float", 64), ("float", 256), ("double", 64), ("float", 64)]
            .map(|(kind, size)| format!("sort<a<b<{padding}{kind}, {padding}{size}>>>(int)"));
        let expected = [
            "sort<…, float, …, 64, …>",
            "sort<…, float, …, 256, …>",
            "sort<…, double, …>",
            "sort<…, float, …, 64, …>",
        ];
        assert_eq!(shorten_all(&names, 30), expected);
    }

    #[test]
    fn a_cast_gives_way_to_its_number() {
        let name = "sort<(unsigned int)128, (lib::order)1, void (int)>(float*)";
        assert_eq!(shorten(name, 40), "sort<128, 1, void (int)>(float*)");
    }

    #[test]
    fn plain_names_show_the_words_in_which_they_differ() {
        let names = ["MT64", "MT128"].map(|tile| format!("Cijk_{}{tile}_WG16", "AB_".repeat(30)));
        assert_eq!(
            shorten_all(&names, 20),
            ["Cijk_AB_AB_AB…MT64…", "Cijk_AB_AB_A…MT128…"]
        );
    }
}
