use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::model::{Finding, Level};
use crate::names::NameId;
use crate::text::{agree, count, number};

pub const RULE: Rule = Rule {
    id: "long-name",
    level: Level::Note,
    summary: "A kernel's or variable's name is very long",
    levels: "A note over 252 bytes, a warning over 65,535, and an error over `--max-name-length`.",
    cause: "Deep templates, or a generator that spells out every argument. AMD's, Intel's and NVIDIA's drivers load \
        such names. SPIR-V promises only 65,535 characters.",
    symptom: "PoCL 3.1 aborts at launch, and tools that name a file after a kernel fail with \"File name too long\". \
        Length alone does not explain Level Zero's 0x78000011.",
    fix: "Wrap long template arguments in a named type, or shorten the generated name.",
    command: "kcheck check LIBRARY --max-name-length 252",
    signs: &["File name too long", "ENAMETOOLONG"],
    check,
};

const FILE_NAME_LIMIT: u64 = 252;
const SPIRV_LIMIT: u64 = 65_535;

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let length = |name: &NameId| inventory.names.bytes(*name).len() as u64;
    let bands = [
        (
            Level::Error,
            "over-budget",
            context.budgets.name_length.unwrap_or(u64::MAX),
            None,
        ),
        (
            Level::Warning,
            "over-spirv-limit",
            SPIRV_LIMIT,
            Some("as whatever a driver does past SPIR-V's limit for a string"),
        ),
        (
            Level::Note,
            "over-file-name",
            FILE_NAME_LIMIT,
            Some("only where a file is named after a kernel, as in PoCL 3.1"),
        ),
    ];
    let shortest = FILE_NAME_LIMIT.min(bands[0].2);
    for family in &context.families {
        let images = family
            .bundles
            .iter()
            .flat_map(|&bundle| inventory.bundle_images(bundle));
        let long: HashSet<NameId> = images
            .flat_map(|image| image.symbol_names())
            .filter(|name| length(name) > shortest)
            .collect();
        let mut rest = Vec::from_iter(long);
        for (level, case, limit, symptom) in bands {
            let names: Vec<NameId> = rest.extract_if(.., |name| length(name) > limit).collect();
            let Some(longest) = names.iter().map(length).max() else {
                continue;
            };
            let (subject, verb) = (count(names.len(), "name"), agree(names.len(), "is", "are"));
            let message = format!(
                "{subject} {verb} over {} bytes long; the longest has {}",
                number(limit),
                number(longest)
            );
            let finding = Finding {
                seen: symptom.map(String::from),
                ..Finding::new(level, case, message)
                    .at([family.node])
                    .naming(names)
            };
            results.add(if level == Level::Note {
                finding
            } else {
                finding.fix("wrap long template arguments in a named type, or shorten the name")
            });
        }
    }
}
