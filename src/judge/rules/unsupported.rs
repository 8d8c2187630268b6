use super::{Context, Results, Rule, malformed};
use crate::model::{Case, Device, Effect, FileId, Finding, Lacking, Level, Remedy};

pub const RULE: Rule = Rule {
    id: "unsupported",
    level: Level::Warning,
    cases: &[&UNREAD, &TILE_IR],
    summary: "Device code is present that kcheck cannot read",
    levels: "Warning. Tile IR in a fatbin counts only for a GPU that has no cubin beside it.",
    cause: "The format is newer than this kcheck, or one that it does not read. The code may well \
        be sound.",
    symptom: "Perhaps nothing, but no other rule could check this code.",
    fix: "Upgrade kcheck. `docs/formats.md` lists what it reads.",
    command: "kcheck inspect LIBRARY --tree",
    check,
};

const UNREAD: Case = Case::new("unread", Level::Warning, Effect::NotChecked).never_in_baseline();
const TILE_IR: Case = Case::new("tile-ir", Level::Warning, Effect::NotChecked)
    .never_in_baseline()
    .with_headline("not read, and so not checked: the Tile IR that {gpus} would compile");

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for problems in malformed::by_file(inventory, inventory.unsupported()) {
        let finding =
            malformed::finding_about(&UNREAD, "not read, and so not checked: ", &problems)
                .fix("upgrade kcheck, or check this code another way");
        results.add(finding);
    }

    for file in inventory.files_with_code() {
        for device in context.devices_for(inventory.files[file].node) {
            results.extend(tile_ir(context, file, device));
        }
    }
}

fn tile_ir(context: &Context, file: FileId, device: &Device) -> Option<Finding> {
    let mut compiled = Vec::new();
    for &bundle in &context.inventory.files[file].bundles {
        let mut images = context.inventory.bundle_images(bundle);
        if let Some(image) =
            images.find(|it| it.target.is_tile_ir() && it.target.suits(&device.gpu))
            && let Some(choice) = context.choose(bundle, &device.gpu)
            && !choice.entry.target.is_machine_code()
        {
            compiled.push(image);
        }
    }

    let message = format!("not read, and so not checked: the Tile IR that {device} would compile");
    let finding = Finding::new(&TILE_IR, message).fix(Remedy::rebuild(Lacking::File, &device.gpu));
    (!compiled.is_empty()).then(|| finding.on(device).in_images(&compiled))
}
