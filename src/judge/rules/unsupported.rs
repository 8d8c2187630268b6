use super::{Context, Results, Rule, malformed};
use crate::model::{Case, Effect, Level};

pub const RULE: Rule = Rule {
    id: "unsupported",
    level: Level::Warning,
    cases: &[&UNREAD],
    summary: "Device code is present that kcheck cannot read",
    levels: "Warning.",
    cause: "The format is newer than this kcheck, or one that it does not read. The code may well \
        be sound.",
    symptom: "Perhaps nothing, but no other rule could check this code.",
    fix: "Upgrade kcheck. `docs/formats.md` lists what it reads.",
    command: "kcheck inspect LIBRARY --tree",
    check,
};

const UNREAD: Case = Case::new("unread", Level::Warning, Effect::NotChecked).never_in_baseline();

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for problems in malformed::by_file(inventory, inventory.unsupported()) {
        let finding =
            malformed::finding_about(&UNREAD, "not read, and so not checked: ", &problems)
                .fix("upgrade kcheck, or check this code another way");
        results.add(finding);
    }
}
