//! Why a name was not found in a module that has loaded.

use std::collections::BTreeSet;

use super::site::Site;
use crate::base::names::outline::split_parameters;
use crate::base::names::{NameId, Names, family};
use crate::base::wording::{agree, list, suggestion};
use crate::model::{Case, Effect, Finding, Level, Step};

pub const LOOKED_UP: Case =
    Case::new("looked-up", Level::Error, Effect::SeenToFail).never_in_baseline();

const MAX_NAMES: usize = 3;

/// `None` unless the code that the GPU gets was read, and lacks the name.
pub fn explain(site: &Site) -> Option<Finding> {
    let call = site.call;
    let (wanted, images) = (call.symbol.as_deref()?, site.images());
    let names = &site.context.inventory.names;
    let mut present = Vec::from_iter(images.iter().flat_map(|image| image.symbol_names()));
    names.sort(&mut present);

    // HSA's name for a kernel is that of its descriptor.
    let wanted = wanted.strip_suffix(".kd").unwrap_or(wanted);
    let is_there = present
        .iter()
        .any(|&name| names.bytes(name) == wanted.as_bytes());
    if is_there || images.is_empty() || !images.iter().all(|image| image.was_read()) {
        return None;
    }

    let readable = call.readable_symbol()?;
    let namesakes = namesakes(names, &present, &readable);
    if !namesakes.is_empty() {
        let stored = list(namesakes.iter().map(|&name| names.mangled(name)), MAX_NAMES);
        let which = agree(namesakes.len(), "that name", "one of those names");
        let finding = site.finding(&LOOKED_UP, format!("{readable} is stored as {stored}"));
        let fix = format!("look it up by {which}, or declare it extern \"C\"");
        return Some(finding.naming(namesakes).fix(fix));
    }

    let what = if call.step == Step::Symbol {
        "symbol"
    } else {
        "kernel"
    };
    let mut finding = site.finding(
        &LOOKED_UP,
        format!("the code has no {what} called {readable}"),
    );
    let all = BTreeSet::from_iter(present.iter().map(|&name| names.mangled(name)));
    let close = suggestion(wanted, all.iter().map(AsRef::as_ref));
    finding.message += &close;
    finding.details.push(match all.len() {
        0 => "it has no kernels or variables at all".into(),
        _ => format!("it has {}", list(all, MAX_NAMES)),
    });
    Some(finding.fix(
        "check the name and the module; a template has to be instantiated, and a conditional \
        compiled for this GPU",
    ))
}

/// The symbols that differ from `wanted` only in their scope, template arguments or parameters.
fn namesakes(names: &Names, present: &[NameId], wanted: &str) -> Vec<NameId> {
    let bare = |name: &str| {
        let name = family(split_parameters(name).0);
        name.rsplit("::").next().unwrap_or(name).to_owned()
    };
    let wanted = bare(wanted);
    let mut namesakes = present.to_vec();
    namesakes.retain(|&name| bare(&names.demangled(name)) == wanted);
    namesakes
}
