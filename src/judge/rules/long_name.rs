use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::wording::{agree, count, number};
use crate::model::{Case, Effect, Finding, Group, Inventory, Level};

pub const RULE: Rule = Rule {
    id: "long-name",
    level: Level::Note,
    cases: &[&OVER_BUDGET, &OVER_SPIRV_LIMIT, &OVER_FILE_NAME],
    summary: "A kernel's or variable's name is very long",
    levels: "A note over 252 bytes, a warning over 65,535, and an error over `--max-name-length`.",
    cause: "Deep templates, or a generator that spells out every argument. AMD's, Intel's and \
        NVIDIA's drivers load such names. SPIR-V promises only 65,535 characters.",
    symptom: "Old releases of PoCL abort at launch, and tools that name a file after a kernel fail \
        with \"File name too long\". Length alone does not explain Level Zero's 0x78000011.",
    fix: "Wrap long template arguments in a named type, or shorten the generated name.",
    command: "kcheck check LIBRARY --max-name-length 252",
    check,
};

const OVER_BUDGET: Case = Case::new("over-budget", Level::Error, Effect::BreaksUserLimit)
    .with_headline("names are longer than the limit that was set");
const OVER_SPIRV_LIMIT: Case = Case::new("over-spirv-limit", Level::Warning, Effect::Fails);
const OVER_FILE_NAME: Case = Case::new("over-file-name", Level::Note, Effect::Loads)
    .with_headline("names are too long to name a file after");

/// A file's name has 255 bytes, of which an extension takes three.
const MAX_FILE_STEM_BYTES: u64 = 252;
const MAX_SPIRV_STRING_BYTES: u64 = 65_535;

/// A length for names, and what it means to be over it.
struct Limit {
    case: &'static Case,
    bytes: u64,
    symptom: Option<&'static str>,
}

fn check(context: &Context, results: &mut Results) {
    let budget = context.budgets.name_length.unwrap_or(u64::MAX);
    // A name is reported only for the first of these that it is over.
    let limits = [
        Limit {
            case: &OVER_BUDGET,
            bytes: budget,
            symptom: None,
        },
        Limit {
            case: &OVER_SPIRV_LIMIT,
            bytes: MAX_SPIRV_STRING_BYTES,
            symptom: Some("as whatever a driver does past SPIR-V's limit for a string"),
        },
        Limit {
            case: &OVER_FILE_NAME,
            bytes: MAX_FILE_STEM_BYTES,
            symptom: Some("only where a tool names a file after a kernel"),
        },
    ];

    let inventory = context.inventory;
    for group in inventory.groups.values() {
        let mut unreported = names_over(inventory, group, MAX_FILE_STEM_BYTES.min(budget));
        for limit in &limits {
            let is_over = |name: &mut NameId| length(inventory, *name) > limit.bytes;
            let names = unreported.extract_if(.., is_over).collect();
            results.extend(finding(inventory, group, limit, names));
        }
    }
}

fn length(inventory: &Inventory, name: NameId) -> u64 {
    inventory.names.bytes(name).len() as u64
}

fn names_over(inventory: &Inventory, group: &Group, bytes: u64) -> Vec<NameId> {
    let mut long = HashSet::default();
    for image in inventory.images_of(&group.bundles) {
        let names = image.symbol_names();
        long.extend(names.filter(|&name| length(inventory, name) > bytes));
    }
    long.into_iter().collect()
}

fn finding(
    inventory: &Inventory,
    group: &Group,
    limit: &Limit,
    names: Vec<NameId>,
) -> Option<Finding> {
    let longest = names.iter().map(|&name| length(inventory, name)).max()?;
    let message = format!(
        "{} {} over {} bytes long; the longest has {}",
        count(names.len(), "name"),
        agree(names.len(), "is", "are"),
        number(limit.bytes),
        number(longest)
    );

    let mut finding = Finding::new(limit.case, message)
        .at([group.node])
        .naming(names);
    finding.seen = limit.symptom.map(String::from);
    if finding.level > Level::Note {
        finding = finding.fix("wrap long template arguments in a named type, or shorten the name");
    }
    Some(finding)
}
