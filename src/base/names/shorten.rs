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
    let mut namesakes = BTreeMap::<String, Vec<usize>>::new();
    for group in clashes(names, &short) {
        namesakes
            .entry(own_name(&names[group[0]]))
            .or_default()
            .extend(group);
    }
    for group in namesakes.into_values() {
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
    // The tag is the same whether or not the name stands under its family's heading.
    let hashed = match split_family(name) {
        (whole, "") => whole,
        (_, arguments) => arguments,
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
    without_any_scopes(split_family(&without_noise(name)).0)
}

/// Under its family's heading, a name starts with its template arguments.
fn split_family(name: &str) -> (&str, &str) {
    let length = if name.starts_with('<') {
        0
    } else {
        family(name).len()
    };
    name.split_at(length)
}

fn without_any_scopes(name: &str) -> String {
    without_scopes(name, |_, _| true)
}

/// The arguments of a C++ name at any depth, or the words of a plain name.
fn words(name: &str) -> Vec<&str> {
    let is_plain = split_family(name).1.is_empty();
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

/// A form of `name` that shows `differences`, which are slices of it, each in the template that it
/// is an argument of, and as many of the first arguments as fit: `sort<256, …, key<float>, …>`. If
/// there are too many differences, the last are kept, since they say the most.
fn with_differences(name: &str, differences: &[&str], width: usize) -> String {
    let head = own_name(name);
    let (family, after_family) = split_family(name);
    let offset_of = |word: &str| word.as_ptr().addr() - name.as_ptr().addr();
    let fits = |tail: &str| head.width().min(MIN_HEAD_WIDTH) + tail.width() <= width;

    // A difference in the function's own scopes is left to the tag.
    let mut differences = differences.to_vec();
    differences.retain(|word| after_family.is_empty() || offset_of(word) >= family.len());

    for first in 0..differences.len() {
        let shown = &differences[first..];
        let bare = Vec::from_iter(shown.iter().map(|word| unscoped_word(word)));
        let mut tails = Vec::new();
        if after_family.is_empty() {
            tails.push(format!("…{}…", bare.join("…")));
        } else if after_family.starts_with('(') {
            tails.push(format!("(…, {}, …)", bare.join(", …, ")));
        } else {
            let placed = shown
                .iter()
                .map(|word| in_its_template(name, offset_of(word), word));
            let placed = Vec::from_iter(placed).join(", …, ");
            let before = without_any_scopes(&name[family.len()..offset_of(shown[0])]);
            let before = down_to_depth(&before, 1);
            for end in argument_ends(&before).into_iter().rev() {
                let is_next = before[end + 1..].trim().is_empty();
                let gap = if is_next { "" } else { " …," };
                tails.push(format!("{},{gap} {placed}, …>", &before[..end]));
            }
            tails.retain(|tail| head.width() + tail.width() <= width);
            tails.extend([placed, bare.join(", …, ")].map(|words| format!("<…, {words}, …>")));
        }
        if let Some(tail) = tails.iter().find(|tail| fits(tail)) {
            return (cut(&head, width - tail.width()) + tail).replace("……", "…");
        }
    }
    shorten(name, width)
}

/// The word at `offset` of `name` as `config<…, 256>`, or alone if it is the function's own argument.
fn in_its_template(name: &str, offset: usize, word: &str) -> String {
    let (before, after) = (
        name[..offset].trim_end(),
        name[offset + word.len()..].trim_start(),
    );
    let word = unscoped_word(word);
    let mut open = Vec::new();
    for (index, bracket) in before.match_indices(['<', '>']) {
        if bracket == "<" {
            open.push(index);
        } else {
            open.pop();
        }
    }
    let [_, .., innermost] = open[..] else {
        return word;
    };

    let template = name[..innermost]
        .rsplit(|c| !is_word_char(c))
        .next()
        .unwrap_or_default();
    let start = if before.ends_with('<') { "" } else { "…, " };
    let end = match after.chars().next() {
        Some('>') => "",
        Some(',') => ", …",
        _ => "…",
    };
    format!("{template}<{start}{word}{end}>")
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
            "sort<…, b<…, float, …>, …, b<…, 64>, …>",
            "sort<…, b<…, float, …>, …, b<…, 256>, …>",
            "sort<…, b<…, double, …>, …>",
            "sort<…, b<…, float, …>, …, b<…, 64>, …>",
        ];
        assert_eq!(shorten_all(&names, 40), expected);
        assert_eq!(shorten_all(&names, 30)[0], "sort<…, float, …, 64, …>");

        let names = ["int", "long"]
            .map(|key| format!("sort<256, 4, a<{padding}>, {padding}b<{key}>>(int)"));
        assert_eq!(shorten_all(&names, 32)[1], "sort<256, 4, …, b<long>, …>");
    }

    #[test]
    fn names_under_a_heading_show_their_differences_too() {
        let padding = "padding, ".repeat(9);
        let names =
            ["float", "double"].map(|kind| format!("<64, {kind}, pair<{padding}int>>(int)"));
        assert_eq!(
            shorten_all(&names, 18),
            ["<64, float, …>(…)", "<64, double, …>(…)"]
        );

        let names = ["add", "max"].map(|it| format!("<{padding}{it}, pair<int>>(int)"));
        assert_eq!(
            shorten_all(&names, 24),
            ["<padding, …, add, …>", "<padding, …, max, …>"]
        );
    }

    #[test]
    fn any_names_fit() {
        let pieces = [
            "lib::", "other::", "sort", "<", ">", "(", ")", ", ", "&", "64", "é", "_",
        ];
        // Counting in base 12 gives every short sequence of the pieces.
        let name = |number: usize| {
            let digits = (0..4).map(|place| number / pieces.len().pow(place) % pieces.len());
            String::from_iter(digits.map(|digit| pieces[digit]))
                + "<a_long_argument, pair<int>>(int)"
        };
        for first in (0..pieces.len().pow(4)).step_by(29) {
            let names = Vec::from_iter((first..first + 13).map(name));
            for width in [10, 24] {
                let short = shorten_all(&names, width);
                assert!(short.iter().all(|it| it.width() <= width), "{short:?}");
            }
        }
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
