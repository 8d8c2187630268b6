//! Fits long template names into a column so that two kernels still read as two.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::outline::{
    argument_ends, down_to_depth, family, is_word_char, split_parameters, without_noise,
    without_scopes,
};
use super::stable;

const TAG_DIGITS: usize = 4;
/// The least of a function's own name that is kept, where arguments compete with it for room.
const MIN_HEAD_WIDTH: usize = 12;

/// Each of `names` in at most `width` columns. Names that differ stay different.
pub fn shorten_all(names: &[String], width: usize) -> Vec<String> {
    let mut short: Vec<String> = names.iter().map(|name| shorten(name, width)).collect();

    // Names that now look the same show the words in which they differ.
    for group in clashes(names, &short) {
        let plain = Vec::from_iter(group.iter().map(|&index| without_noise(&names[index])));
        let neighbours = Neighbours::of(plain.iter().map(String::as_str));
        for (index, name) in group.into_iter().zip(&plain) {
            short[index] = with_differences(name, &neighbours.differences(name), width);
        }
    }

    // Those that still look the same get a tag.
    let width_before_tag = width.saturating_sub(" #".len() + TAG_DIGITS);
    for index in clashes(names, &short).into_iter().flatten() {
        let name = shorten(&short[index], width_before_tag);
        short[index] = format!("{name} #{}", tag(&names[index]));
    }
    short
}

/// A few digits of a hash, which are the last resort to tell two shortened names apart.
pub fn tag(name: &str) -> String {
    let after_family = &name[family(name).len()..];
    // The tag is the same whether or not the name stands under its family's heading.
    let hashed = if after_family.is_empty() || name.starts_with('<') {
        name
    } else {
        after_family
    };
    stable::digest(hashed.as_bytes(), TAG_DIGITS)
}

/// The indexes of each group of different names that have one short form.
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

/// `name` in at most `width` columns. The parts that say least go first, and the brackets stay
/// balanced.
pub fn shorten(name: &str, width: usize) -> String {
    let fits = |form: &str| form.width() <= width;
    if fits(name) {
        return name.into();
    }

    // First go the scopes of the arguments.
    let name = without_scopes(&without_noise(name), |scope, depth| {
        depth > 0 || stable::is_inline_namespace(scope)
    });
    if fits(&name) {
        return name;
    }

    // Then go the parameters, the function's own scopes, and the deepest template arguments.
    let (function, parameters) = split_parameters(&name);
    let parameters = down_to_depth(parameters, 0);
    let unscoped = without_any_scopes(function);
    for depth in [usize::MAX, 3, 2, 1] {
        for function in [function, &unscoped] {
            let form = down_to_depth(function, depth) + &parameters;
            if fits(&form) {
                return form;
            }
        }
    }

    // Then go the other template arguments, starting with the last.
    let flat = down_to_depth(&unscoped, 1);
    for end in argument_ends(&flat).into_iter().rev() {
        let form = format!("{}, …>{parameters}", &flat[..end]);
        if fits(&form) {
            return form;
        }
    }

    // In the end the function's own name is cut.
    let head = own_name(&unscoped);
    let has_arguments = head.len() < unscoped.len();
    let brackets = if has_arguments { "<…>" } else { "" };
    let tail = format!("{brackets}{parameters}");
    let form = cut(&head, width.saturating_sub(tail.width())) + &tail;
    cut(&form, width)
}

/// The name of the function, without scopes and brackets.
fn own_name(name: &str) -> String {
    if name.starts_with('<') {
        return String::new();
    }
    without_any_scopes(family(&without_noise(name)))
}

fn without_any_scopes(name: &str) -> String {
    without_scopes(name, |_, _| true)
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
        .filter(|word| word.contains(is_word_char) && !is_suffix(word))
        .collect()
}

/// Names that would look the same if each were shortened alone.
struct Neighbours<'a> {
    /// The words of each name. The names are sorted, so the most similar are next to one another.
    sorted: Vec<Vec<&'a str>>,
    /// How many of its first words each name has in common with the next.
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

    /// The first word in which `name` differs from each of the others, without repeats.
    fn differences(&self, name: &'a str) -> Vec<&'a str> {
        let own = words(name);
        let own_index = self.sorted.partition_point(|other| *other < own);
        let (before, after) = self.common.split_at(own_index);

        // Two names have as many words in common as the least similar pair between them.
        let mut positions = BTreeSet::new();
        positions.extend(running_minimum(before.iter().rev()));
        positions.extend(running_minimum(after.iter()));

        let differing = positions.into_iter().filter_map(|index| own.get(index));
        differing.copied().collect()
    }
}

/// For each of `numbers`, the smallest so far.
fn running_minimum<'a>(numbers: impl Iterator<Item = &'a usize>) -> impl Iterator<Item = usize> {
    let mut smallest = usize::MAX;
    numbers.map(move |&number| {
        smallest = smallest.min(number);
        smallest
    })
}

/// A form of `name` that shows only `differences`, as in `sort<…, float, …, 256, …>`. If there are
/// too many, the last are kept, since they say the most.
fn with_differences(name: &str, differences: &[&str], width: usize) -> String {
    let head = own_name(name);
    let after_family = &name[family(name).len()..];
    let differences: Vec<String> = differences.iter().map(|word| unscoped_word(word)).collect();

    for first in 0..differences.len() {
        let shown = &differences[first..];
        let tail = if after_family.is_empty() {
            format!("…{}…", shown.join("…"))
        } else if after_family.starts_with('(') {
            format!("(…, {}, …)", shown.join(", …, "))
        } else {
            format!("<…, {}, …>", shown.join(", …, "))
        };
        if head.width().min(MIN_HEAD_WIDTH) + tail.width() <= width {
            return (cut(&head, width - tail.width()) + &tail).replace("……", "…");
        }
    }
    shorten(name, width)
}

fn unscoped_word(word: &str) -> String {
    without_any_scopes(word).trim_start_matches("::").into()
}

/// The start of `text`, in at most `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    if text.len() <= width || text.width() <= width {
        return text.into();
    }

    // The ellipsis takes one column.
    let mut used = 1;
    let mut kept = String::new();
    for c in text.chars() {
        used += c.width().unwrap_or(0);
        if used > width {
            break;
        }
        kept.push(c);
    }
    kept + "…"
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
