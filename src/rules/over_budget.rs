use super::{Context, Results, Rule};
use crate::model::{Finding, Kernel, KernelDetail, Level, Totals};
use crate::text::{agree, count, number, size};

pub const RULE: Rule = Rule {
    id: "over-budget",
    level: Level::Error,
    summary: "The code exceeds a budget set in kcheck.toml",
    levels: "Error.",
    cause: "`code-size` bounds the unpacked device code of all inputs together. `scratch` (bytes per work-item) and \
        `spills` (registers) bound each kernel. Only AMD code objects state their spills.",
    symptom: "A larger download, or slower kernels.",
    fix: "Find what grew with `kcheck diff`, or raise the budget.",
    command: "kcheck diff OLD NEW",
    signs: &[],
    check,
};

type Measure = fn(&Kernel, &KernelDetail) -> Option<u32>;

fn check(context: &Context, results: &mut Results) {
    let (inventory, budgets) = (context.inventory, context.budgets);
    let total = Totals::of(&inventory.images).bytes;
    if let Some(budget) = budgets.code_size.filter(|&budget| total > budget) {
        let message = format!(
            "the device code takes {}, which is {} over its budget of {}",
            size(total),
            size(total - budget),
            size(budget)
        );
        results.add(
            Finding::new(Level::Error, "code-size", message)
                .fix("find what grew with 'kcheck diff', or raise the budget"),
        );
    }
    let scratch: Measure = |kernel, _| Some(kernel.scratch);
    let spills: Measure = |_, detail| detail.all_spills();
    for (case, unit, budget, measure) in [
        ("scratch", "bytes of scratch", budgets.scratch, scratch),
        ("spills", "spilled registers", budgets.spills, spills),
    ] {
        let Some(budget) = budget else { continue };
        for family in &context.families {
            let (mut over, mut is_unstated) = (Vec::new(), false);
            for (image, _) in family
                .bundles
                .iter()
                .flat_map(|&bundle| context.images_in_use(bundle))
            {
                for (kernel, detail) in image.described_kernels() {
                    let amount = measure(kernel, detail).filter(|_| image.states_resources());
                    is_unstated |= amount.is_none();
                    over.extend(
                        amount
                            .filter(|&amount| u64::from(amount) > budget)
                            .map(|amount| (amount, kernel.name, &image.target)),
                    );
                }
            }
            if is_unstated {
                results.skip(
                    Some(family.node),
                    format!("the code does not state its {case}"),
                );
            }
            let Some(most) = over.iter().map(|entry| entry.0).max() else {
                continue;
            };
            over.sort_unstable_by_key(|entry| entry.0);
            let amounts: foldhash::HashMap<_, _> = over
                .iter()
                .map(|&(amount, name, _)| (name, amount))
                .collect();
            let (subject, verb) = (
                count(amounts.len(), "kernel"),
                agree(amounts.len(), "has", "have up to"),
            );
            let message = format!(
                "{subject} {verb} {} {unit}, and the budget is {}",
                number(most),
                number(budget)
            );
            let finding = Finding::new(Level::Error, case, message)
                .at([family.node])
                .naming(amounts.keys().copied())
                .built_for(over.iter().map(|entry| entry.2));
            let fix = format!("see 'kcheck inspect --kernels --sort {case}', or raise the budget");
            results.add(Finding {
                amounts,
                ..finding.fix(fix)
            });
        }
    }
}
