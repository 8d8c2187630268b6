//! Reads an error message or a whole log, and names what can be behind it.
//!
//! `search` finds the catalogue's errors in the log, which give the causes and a first order.
//! `inference` then lets the log's `facts` rule causes in and out, and `advice` words the way out.

mod advice;
mod facts;
mod inference;
mod log;
mod pattern;
mod search;

pub use self::facts::Facts;
use self::log::Log;
use self::search::Hit;
use crate::base::facts::errors::{self, Family, Topic, Weight};
use crate::base::target::Vendor;
use crate::model::System;

/// The most causes that are worth a reader's time.
const MAX_LIKELIEST: usize = 3;
const MAX_LINES: usize = 20;

pub struct Diagnosis {
    /// All that fit the errors, the likeliest first.
    pub causes: Vec<Cause>,
    /// The log leaves no real doubt of the first cause.
    pub is_certain: bool,
    pub facts: Facts,
    /// The lines that have a known error, the most telling first and without repeats.
    pub lines: Vec<String>,
    /// The same errors in the catalogue's words, which hold nothing of the log.
    pub messages: Vec<&'static str>,
    /// How much the most telling error says.
    pub weight: Weight,
    /// Who prints the most telling error, unless several do.
    pub printer: Option<&'static errors::Printer>,
}

pub struct Cause {
    /// The id of a rule, or of `topic`.
    name: &'static str,
    /// Set if the failure is no matter of GPU code loading or starting.
    pub topic: Option<&'static Topic>,
    /// What the log shows of it, in sentences.
    pub why: Vec<String>,
    /// The way out, in sentences. If there are none, the rule's page has it.
    pub fix: Vec<String>,
    /// A command that makes the fix.
    pub command: Option<String>,
}

/// `machine` is where the program ran, if that is known.
pub fn diagnose(text: &str, machine: Option<&System>) -> Diagnosis {
    let log = Log::new(text);
    let mut hits = search::find(&log);
    let facts = Facts::gather(text, &log, &hits, machine);

    hits.retain(|hit| !hit.error.causes.is_empty());
    drop_other_vendors(&log, &facts, &mut hits);
    // An error with few causes says the most. Among equals, later errors follow from the first.
    hits.sort_by_key(|hit| {
        let is_general = hit.error.with.is_empty();
        let lacks_advice = hit.error.why.is_none();
        (hit.weight, is_general, hit.error.causes.len(), lacks_advice)
    });

    // Beside a known error, guesses and what healthy programs print too are noise.
    let least = hits
        .first()
        .map_or(Weight::Hint, |hit| hit.weight.max(Weight::Effect));
    hits.retain(|hit| hit.weight <= least);

    let best = hits.first();
    let vendor = best.and_then(|hit| facts.vendor_at(&log, hit));
    let mut diagnosis = Diagnosis {
        causes: causes_of(&log, &facts, &hits, vendor),
        is_certain: best
            .is_some_and(|hit| hit.error.causes.len() == 1 && hit.weight <= Weight::Error),
        facts,
        lines: lines_of(&log, &hits),
        messages: messages_of(&hits),
        weight: best.map_or(Weight::Hint, |hit| hit.weight),
        printer: sole_printer(&hits),
    };
    if let Some(best) = best {
        inference::apply(&mut diagnosis, vendor, best.weight);
        advice::add_build(&mut diagnosis, vendor);
    }
    diagnosis
}

/// Where CUDA and HIP print the same words, keeps the row of the one that the log is about.
fn drop_other_vendors(log: &Log, facts: &Facts, hits: &mut Vec<Hit>) {
    let rows = Vec::from_iter(hits.iter().map(|hit| (hit.span.start, hit.printer.family)));
    hits.retain(|hit| {
        let meant = match (hit.printer.family, facts.vendor_at(log, hit)) {
            (Some(Family::Cuda), Some(Vendor::Amd)) => Family::Hip,
            (Some(Family::Hip), Some(Vendor::Nvidia)) => Family::Cuda,
            _ => return true,
        };
        let first = rows.partition_point(|&(start, _)| start < hit.span.start);
        let mut here = rows[first..]
            .iter()
            .take_while(|&&(start, _)| start == hit.span.start);
        !here.any(|&(_, family)| family == Some(meant))
    });
}

fn causes_of(log: &Log, facts: &Facts, hits: &[Hit], vendor: Option<Vendor>) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Vec::new();
    for hit in hits {
        for (position, name) in hit.error.causes.iter().enumerate() {
            if !causes.iter().any(|cause| cause.name == name) {
                let mut cause = Cause::new(name);
                if position == 0 {
                    advice::add_row(&mut cause, log, facts, hit, vendor);
                }
                advice::add_general_fix(&mut cause);
                advice::add_topic(&mut cause, vendor);
                causes.push(cause);
            }
        }
    }
    causes
}

fn sole_printer(hits: &[Hit]) -> Option<&'static errors::Printer> {
    let best = hits.first()?;
    let is_rival = |hit: &Hit| hit.span == best.span && hit.printer.family != best.printer.family;
    (!hits.iter().any(is_rival)).then_some(best.printer)
}

fn lines_of(log: &Log, hits: &[Hit]) -> Vec<String> {
    let mut lines = Vec::new();
    for hit in hits {
        let line = &log.text[log.around(&hit.span)];
        if lines.len() < MAX_LINES && !lines.iter().any(|known| known == line) {
            lines.push(line.to_owned());
        }
    }
    lines
}

fn messages_of(hits: &[Hit]) -> Vec<&'static str> {
    let mut messages = Vec::new();
    for hit in hits {
        if messages.len() < MAX_LINES && !messages.contains(&hit.words) {
            messages.push(hit.words);
        }
    }
    messages
}

impl Diagnosis {
    /// The id of the likeliest rule, `other` or `unknown`.
    pub fn cause(&self) -> &'static str {
        self.causes.first().map_or("unknown", Cause::id)
    }

    /// The causes to show: one if it is certain, and otherwise a few.
    pub fn likeliest(&self) -> &[Cause] {
        let most = if self.is_certain { 1 } else { MAX_LIKELIEST };
        &self.causes[..most.min(self.causes.len())]
    }
}

impl Cause {
    fn new(name: &'static str) -> Self {
        Self {
            name,
            topic: errors::topic(name),
            why: Vec::new(),
            fix: Vec::new(),
            command: None,
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The way out and its command as one text, if the log has given any.
    pub fn advice(&self) -> Option<String> {
        let mut sentences = self.fix.clone();
        sentences.extend(self.command.iter().map(|command| format!("Run: {command}")));
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// The id of its rule, or `other`.
    pub fn id(&self) -> &'static str {
        if self.topic.is_some() {
            "other"
        } else {
            self.name
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A text that has the pattern, with a plausible word in each gap.
    fn example(pattern: &str) -> String {
        let mut text = pattern.replace('*', "x");
        for name in [
            "word", "gpu", "built", "file", "library", "symbol", "header", "driver", "override",
            "torch",
        ] {
            text = text.replace(&format!("{{{name}}}"), "y");
        }
        assert!(
            !text.contains(['{', '}']),
            "{pattern} captures an unknown fact"
        );
        text
    }

    #[test]
    fn every_pattern_finds_its_own_row() {
        for (_, error) in errors::rows() {
            let condition = error
                .with
                .first()
                .map_or(String::new(), |with| example(with));
            for pattern in &error.says {
                let log = Log::new(&format!("{}\n.\n{condition}", example(pattern)));
                let mut hits = search::find(&log).into_iter();
                assert!(hits.any(|hit| std::ptr::eq(hit.error, error)), "{pattern}");
            }
        }
    }
}
