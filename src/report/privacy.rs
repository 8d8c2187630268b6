//! Takes out of a bug report what identifies its author, and on request the code's names.

use crate::gate::Outcome;
use crate::model::{Inventory, LoadResults, System};
use crate::names::stable::pseudonym;
use crate::system::environment::Environment;

/// Too common to tell anything about anybody, and often part of a path or a GPU's name.
const ANONYMOUS: &[&str] = &[
    "",
    "root",
    "localhost",
    "gpu",
    "amd",
    "nvidia",
    "rocm",
    "cuda",
];
const SHORTEST_TELLING: usize = 4;
/// A file with more kernels is not named after one of them.
const MAX_IN_A_NAMESAKE: usize = 64;
const HOME_FOLDERS: &[&str] = &["/home/", "/Users/"];

/// Runs before the rules, so that no finding can quote what it removes.
pub fn anonymise(
    inventory: &mut Inventory,
    system: &mut System,
    load: &mut Option<LoadResults>,
    environment: &mut Environment,
) {
    let mut texts: Vec<&mut String> = Vec::new();
    for node in inventory.nodes.values_mut() {
        node.origin
            .iter()
            .for_each(|origin| node.label = origin.relative.to_string_lossy().into());
        texts.push(&mut node.label);
    }
    for problem in &mut inventory.problems {
        texts.push(&mut problem.fault.cause);
    }
    texts.extend(
        inventory
            .images
            .values_mut()
            .filter_map(|image| image.contents.compiler.as_mut()),
    );
    texts.extend(
        inventory
            .external_code
            .iter_mut()
            .map(|store| &mut store.pattern),
    );
    texts.extend(
        inventory
            .cache_entries
            .iter_mut()
            .filter_map(|entry| entry.missing.as_mut()),
    );
    for package in inventory.packages.values_mut() {
        package.name = package
            .name
            .rsplit('/')
            .find(|part| !part.is_empty())
            .unwrap_or_default()
            .into();
        texts.push(&mut package.name);
    }
    let mut devices: Vec<_> = system.devices.iter_mut().collect();
    texts.extend(
        system
            .runtimes
            .iter_mut()
            .map(|runtime| &mut runtime.source),
    );
    if let Some(load) = load {
        texts.extend(load.runtimes.iter_mut().map(|runtime| &mut runtime.library));
        texts.extend(load.not_tried.iter_mut().map(|entry| &mut entry.reason));
        for attempt in &mut load.attempts {
            texts.extend(
                attempt
                    .failures
                    .iter_mut()
                    .map(|failure| &mut failure.cause)
                    .chain([&mut attempt.log]),
            );
            devices.push(&mut attempt.device);
        }
    }
    texts.extend(
        devices
            .into_iter()
            .flat_map(|device| device.name.iter_mut().chain([&mut device.source])),
    );
    let Environment {
        variables,
        home,
        users,
        hosts,
        ..
    } = environment;
    texts.extend(variables.iter_mut().map(|(_, value)| value));
    for text in texts {
        let mut clean = home
            .iter()
            .fold(text.clone(), |text, home| replace_word(&text, home, "~"));
        clean = HOME_FOLDERS.iter().fold(clean, |text, folder| {
            replace_after(&text, folder, |c| !"/: \n".contains(c), 1, "USER")
        });
        clean = ["GPU-", "MIG-"].iter().fold(clean, |text, start| {
            replace_after(
                &text,
                start,
                |c| c.is_ascii_hexdigit() || c == '-',
                8,
                "UUID",
            )
        });
        for (names, stand_in) in [(&*hosts, "HOST"), (&*users, "USER")] {
            let telling = names
                .iter()
                .filter(|name| !ANONYMOUS.contains(&name.as_str()));
            clean = telling.fold(clean, |text, name| replace_word(&text, name, stand_in));
        }
        *text = clean;
    }
}

/// Runs after the rules, which need the real names.
pub fn hide_names(outcome: &mut Outcome) {
    let inventory = &mut outcome.inventory;
    // Triton and its like name files after kernels.
    let cached = inventory
        .cache_entries
        .iter()
        .filter_map(|entry| Some((inventory.nodes[entry.node].file, entry.kernel?)));
    let bare = inventory.images.values().flat_map(|image| {
        image
            .kernel_names()
            .take(4)
            .map(|name| (inventory.nodes[image.node].file, name))
    });
    let mut stems = std::collections::BTreeSet::new();
    for (file, name) in cached.chain(bare) {
        let path = &inventory.nodes[inventory.files[file].node].label;
        let stem = path
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .trim_start_matches("__grp__")
            .split('.')
            .next()
            .unwrap_or_default();
        stems.extend(
            (!stem.is_empty() && inventory.names.mangled(name).contains(stem))
                .then(|| stem.to_owned()),
        );
    }
    let labels = inventory.nodes.values_mut().map(|node| &mut node.label);
    for text in labels.chain(
        outcome
            .findings
            .iter_mut()
            .chain(outcome.causes.iter_mut().map(|cause| &mut cause.summary))
            .flat_map(|finding| &mut finding.details),
    ) {
        let words = text.split_inclusive(['/', '.', ' ']).map(|piece| {
            let word = piece.trim_end_matches('.').trim_start_matches("__grp__");
            if piece.ends_with('.') && stems.contains(word) {
                piece.replace(word, &pseudonym(word.as_bytes()))
            } else {
                piece.into()
            }
        });
        *text = words.collect();
    }
    for image in inventory
        .images
        .values()
        .filter(|image| image.contents.kernels.len() <= MAX_IN_A_NAMESAKE)
    {
        let file = inventory.file_node(image.node);
        for name in image.kernel_names() {
            let name = inventory.names.demangled(name);
            let word = name
                .split(['<', '('])
                .next()
                .and_then(|path| path.rsplit([':', ' ']).next())
                .unwrap_or(&name);
            if word.len() >= SHORTEST_TELLING {
                let label = &mut inventory.nodes[file].label;
                *label = replace_word(label, word, &pseudonym(word.as_bytes()));
            }
        }
    }
    inventory.names.hide();
    for finding in outcome
        .findings
        .iter_mut()
        .chain(outcome.causes.iter_mut().map(|cause| &mut cause.summary))
    {
        inventory.names.sort(&mut finding.symbols);
        finding.log.clear();
    }
    outcome
        .load
        .iter_mut()
        .flat_map(|load| &mut load.attempts)
        .for_each(|attempt| attempt.log.clear());
}

/// Replaces `word` in any letter case. A short one is left where it is part of a longer word.
fn replace_word(text: &str, word: &str, stand_in: &str) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for (start, _) in text
        .to_ascii_lowercase()
        .match_indices(&word.to_ascii_lowercase())
    {
        let is_alone = !text[..start].ends_with(char::is_alphabetic)
            && !text[start + word.len()..].starts_with(char::is_alphabetic);
        if is_alone || word.len() >= SHORTEST_TELLING {
            result.extend([&text[end..start], stand_in]);
            end = start + word.len();
        }
    }
    result + &text[end..]
}

/// Replaces each run of at least `shortest` characters that follows `marker`.
fn replace_after(
    text: &str,
    marker: &str,
    is_part: fn(char) -> bool,
    shortest: usize,
    stand_in: &str,
) -> String {
    let mut pieces = text.split(marker);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(is_part);
        result.extend(if piece.len() - rest.len() >= shortest {
            [marker, stand_in, rest]
        } else {
            [marker, "", piece]
        });
    }
    result
}
