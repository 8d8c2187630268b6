use super::{Context, Results, Rule, malformed};
use crate::bytes::Fault;
use crate::model::{Finding, Level};

pub const RULE: Rule = Rule {
    id: "unsupported",
    level: Level::Warning,
    summary: "Device code is present that kcheck cannot read",
    levels: "Warning.",
    cause: "The format is newer than this kcheck, or one that it does not read. The code may well be sound.",
    symptom: "None, but no other rule has seen this code.",
    fix: "Upgrade kcheck. `docs/formats.md` lists what it reads.",
    command: "kcheck inspect LIBRARY --tree",
    signs: &["Invalid function passed to hipLaunchKernelGGL"],
    check,
};

fn check(context: &Context, results: &mut Results) {
    for (cause, places) in malformed::by_file(context.inventory, |fault| {
        matches!(fault, Fault::Unsupported(_))
    }) {
        let finding = Finding::new(
            Level::Warning,
            "unread",
            format!("not read, and so not checked: {cause}"),
        );
        results.add(
            finding
                .at(places)
                .fix("upgrade kcheck, or check this code another way"),
        );
    }
}
