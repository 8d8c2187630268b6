//! Fits the names of a list into one column of a terminal.

use unicode_width::UnicodeWidthStr;

use crate::base::names::family;
use crate::base::names::shorten::shorten_all;

/// What one row shows of its name.
pub struct Label {
    /// The template of this row and the next ones, which then show only their arguments.
    pub heading: Option<String>,
    pub text: String,
}

/// With no `width`, as in a pipe, names stay whole.
pub fn labels(names: &[String], width: Option<usize>) -> Vec<Label> {
    let mut headings = Vec::new();
    let mut texts = Vec::new();
    for run in names.chunk_by(|one, next| family(one) == family(next)) {
        let template = family(&run[0]);
        let has_heading = width.is_some_and(|width| needs_heading(run, template, width));
        let start = if has_heading { template.len() } else { 0 };
        for (index, name) in run.iter().enumerate() {
            headings.push((has_heading && index == 0).then(|| template.to_string()));
            texts.push(name[start..].to_string());
        }
    }

    if let Some(width) = width {
        texts = shorten_repeating(&texts, width);
    }
    let labels = headings.into_iter().zip(texts);
    labels
        .map(|(heading, text)| Label { heading, text })
        .collect()
}

/// Whether `names` are different instances of `template`, of which some are too wide.
fn needs_heading(names: &[String], template: &str, width: usize) -> bool {
    let has_arguments = |name: &String| name[template.len()..].starts_with('<');
    names.iter().any(|name| *name != names[0])
        && names.iter().all(has_arguments)
        && names.iter().any(|name| name.width() > width)
}

/// Shortens names that may repeat. Equal names stay equal, and others stay apart.
fn shorten_repeating(names: &[String], width: usize) -> Vec<String> {
    let mut distinct = names.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let short = shorten_all(&distinct, width);
    let position = |name| distinct.partition_point(|other| other < name);
    names
        .iter()
        .map(|name| short[position(name)].clone())
        .collect()
}
