//! The GPU in a Ryzen processor, which AMD's own guides call by the processor's name.

use super::Found;
use crate::base::facts::products::RYZEN;
use crate::base::target::Gpu;

/// The GPUs of the processor that `text` names, such as `Ryzen AI 9 HX 370` or `Ryzen 7 7840U`.
pub fn find(text: &str) -> Option<Found> {
    let text = text.to_ascii_lowercase();
    let (_, rest) = text.split_once("ryzen")?;
    // The models of these two lines are numbered in ways of their own.
    if rest.contains("threadripper") || rest.contains("embedded") {
        return None;
    }

    let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric());
    // The one digit of `Ryzen 7` is a class, and no model.
    let model = words.find(|word| word.len() > 1 && word.contains(|c: char| c.is_ascii_digit()))?;
    let model = model.trim_start_matches("hx");

    let mut rows = RYZEN.iter();
    let (_, targets) = rows.find(|(patterns, _)| patterns.iter().any(|it| matches(it, model)))?;
    let gpus = Vec::from_iter(targets.iter().flat_map(|target| Gpu::of_target(target)));
    (!gpus.is_empty()).then_some(Found {
        gpus,
        is_whole_name: true,
    })
}

fn matches(pattern: &str, model: &str) -> bool {
    let start = pattern.trim_end_matches('*');
    let fits = |(wanted, actual): (u8, u8)| {
        wanted == actual || (wanted == b'?' && actual.is_ascii_digit())
    };
    let has_the_length =
        model.len() == start.len() || (model.len() > start.len() && start != pattern);
    has_the_length && start.bytes().zip(model.bytes()).all(fits)
}
