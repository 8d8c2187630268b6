//! How far a number may get worse before a gate fails.

use std::str::FromStr;

use super::{Change, Kind, Values};
use crate::base::wording::parse_size;

#[derive(Clone, Copy)]
pub struct Threshold {
    /// `None` if it is for every kind.
    kind: Option<Kind>,
    margin: Margin,
}

#[derive(Clone, Copy)]
enum Margin {
    Amount(u64),
    Percent(f64),
}

impl Threshold {
    /// Whether the threshold for the kind of `change`, or else the one for every kind, lets it pass.
    pub fn tolerate(thresholds: &[Self], change: &Change) -> bool {
        let last_for = |kind| thresholds.iter().rfind(|own| own.kind == kind);
        let threshold = last_for(Some(change.kind)).or_else(|| last_for(None));
        let (Some(threshold), Some(Values::Numbers(old, new))) = (threshold, &change.values) else {
            return false;
        };

        change.kind.is_cost()
            && match threshold.margin {
                Margin::Amount(most) => old.abs_diff(*new) <= most,
                Margin::Percent(most) => old.abs_diff(*new) as f64 * 100.0 <= most * *old as f64,
            }
    }
}

/// Reads `10%`, `registers=8` or `code-size=4KiB`.
impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, amount) = match text.split_once('=') {
            Some((name, amount)) => (Some(cost_called(name.trim())?), amount),
            None => (None, text),
        };
        let margin = match amount.trim().strip_suffix('%') {
            Some(number) => {
                let percent = number.trim().parse().ok();
                percent
                    .filter(|percent| *percent >= 0.0)
                    .map(Margin::Percent)
            }
            None => parse_size(amount).ok().map(Margin::Amount),
        };
        let margin = margin.ok_or(format!("'{amount}' is no amount such as 8, 4KiB or 10%"))?;
        Ok(Self { kind, margin })
    }
}

fn cost_called(name: &str) -> Result<Kind, String> {
    let costs = Kind::NAMES.into_iter().filter(|(kind, _)| kind.is_cost());
    let found = costs.clone().find(|(_, own)| *own == name);
    found.map(|(kind, _)| kind).ok_or_else(|| {
        let names = Vec::from_iter(costs.map(|(_, name)| name)).join(", ");
        format!("'{name}' has no threshold; these have one: {names}")
    })
}
