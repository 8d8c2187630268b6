use foldhash::HashMap;

use super::{Context, Results, Rule};
use crate::model::{Case, Effect, Finding, Group, Kernel, Level, Totals};
use crate::wording::{agree, count, number, size};

pub const RULE: Rule = Rule {
    id: "over-budget",
    level: Level::Error,
    cases: &[&CODE_SIZE, &SCRATCH, &SPILLS],
    summary: "The code exceeds a budget set in kcheck.toml",
    levels: "Error.",
    cause: "`code-size` bounds the unpacked device code of all inputs together. `scratch` (bytes \
        per work-item) and `spills` (registers) bound each kernel. Only AMD code objects state \
        their spills.",
    symptom: "A larger download, or slower kernels.",
    fix: "Find what grew with `kcheck diff`, or raise the budget.",
    command: "kcheck diff OLD NEW",
    error_patterns: &[],
    check,
};

const CODE_SIZE: Case = Case::new("code-size", Level::Error, Effect::Loads).never_in_baseline();
const SCRATCH: Case = Case::new("scratch", Level::Error, Effect::Loads);
const SPILLS: Case = Case::new("spills", Level::Error, Effect::Loads);

/// A limit that each kernel has to keep.
struct KernelBudget {
    case: &'static Case,
    unit: &'static str,
    limit: Option<u64>,
    /// Returns `None` if the code does not state the amount.
    measure: fn(&Kernel) -> Option<u32>,
}

fn check(context: &Context, results: &mut Results) {
    let budgets = context.budgets;
    results.findings.extend(code_size(context));

    let kernel_budgets = [
        KernelBudget {
            case: &SCRATCH,
            unit: "bytes of scratch",
            limit: budgets.scratch,
            measure: Kernel::scratch,
        },
        KernelBudget {
            case: &SPILLS,
            unit: "spilled registers",
            limit: budgets.spills,
            measure: |kernel| kernel.detail().all_spills(),
        },
    ];
    for budget in &kernel_budgets {
        for group in context.inventory.groups.values() {
            check_kernels(context, group, budget, results);
        }
    }
}

fn code_size(context: &Context) -> Option<Finding> {
    let budget = context.budgets.code_size?;
    let total = Totals::of(context.inventory.images.values()).bytes;
    if total <= budget {
        return None;
    }

    let message = format!(
        "the device code takes {}, which is {} over its budget of {}",
        size(total),
        size(total - budget),
        size(budget)
    );
    Some(
        Finding::new(&CODE_SIZE, message)
            .fix("find what grew with 'kcheck diff', or raise the budget"),
    )
}

fn check_kernels(context: &Context, group: &Group, budget: &KernelBudget, results: &mut Results) {
    let Some(limit) = budget.limit else { return };
    let what = budget.case.id;

    let mut amounts = HashMap::default();
    let mut targets = Vec::new();
    for in_use in context.images_in_use(&group.bundles) {
        for kernel in &in_use.image.contents.kernels {
            match (budget.measure)(kernel) {
                None => results.skip(
                    Some(group.node),
                    format!("the code does not state its {what}"),
                ),
                Some(amount) if u64::from(amount) > limit => {
                    let most = amounts.entry(kernel.name).or_insert(amount);
                    *most = amount.max(*most);
                    targets.push(&in_use.image.target);
                }
                Some(_) => {}
            }
        }
    }
    let Some(most) = amounts.values().max() else {
        return;
    };

    let message = format!(
        "{} {} {} {}, and the budget is {}",
        count(amounts.len(), "kernel"),
        agree(amounts.len(), "has", "have up to"),
        number(most),
        budget.unit,
        number(limit)
    );
    let mut finding = Finding::new(budget.case, message)
        .at([group.node])
        .naming(amounts.keys().copied())
        .built_for(targets)
        .fix(format!(
            "see 'kcheck inspect --kernels --sort {what}', or raise the budget"
        ));
    finding.symbol_amounts = amounts;
    results.add(finding);
}
