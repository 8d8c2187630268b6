use foldhash::HashMap;

use super::context::ImageInUse;
use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::target::Target;
use crate::base::wording::{agree, count, number, size};
use crate::judge::config::{Budgets, LeastOccupancy};
use crate::model::occupancy::{self, Launch, Occupancy};
use crate::model::{Case, Effect, Finding, Group, Kernel, Level, Totals};

pub const RULE: Rule = Rule {
    id: "over-budget",
    level: Level::Error,
    cases: &[
        &CODE_SIZE,
        &SHIPPED_SIZE,
        &SCRATCH,
        &SPILLS,
        &SCALAR_SPILLS,
        &OCCUPANCY,
    ],
    summary: "The code exceeds a budget set in kcheck.toml",
    levels: "Error. If the code does not record the budgeted value, the verdict is `unknown`.",
    cause: "`code-size` bounds the unpacked device code of all inputs together, and \
        `shipped-size` each file on disk that holds some. `scratch` (bytes \
        per work-item), `spills` (vector registers) and `scalar-spills` bound each kernel. \
        `occupancy` is the least that each kernel must reach, in waves or as a percentage.",
    symptom: "A larger download, or slower kernels.",
    fix: "Find what grew with `kcheck diff`, or raise the budget.",
    command: "kcheck diff OLD NEW",
    check,
};

const CODE_SIZE: Case = Case::new("code-size", Level::Error, Effect::Loads).never_in_baseline();
const SHIPPED_SIZE: Case =
    Case::new("shipped-size", Level::Error, Effect::Loads).never_in_baseline();
const SCRATCH: Case = Case::new("scratch", Level::Error, Effect::Loads);
const SPILLS: Case = Case::new("spills", Level::Error, Effect::Loads);
const SCALAR_SPILLS: Case = Case::new("scalar-spills", Level::Error, Effect::Loads);
const OCCUPANCY: Case = Case::new("occupancy", Level::Error, Effect::Loads);

/// A limit that each kernel has to keep.
#[derive(Clone, Copy)]
enum KernelBudget {
    Scratch(u64),
    Spills(u64),
    ScalarSpills(u64),
    Occupancy(LeastOccupancy, Launch),
}

/// How one kernel compares with a budget.
enum Measurement {
    Within,
    /// The code does not state the value.
    Unknown,
    Over(Overrun),
}

/// How one kernel is over its budget.
#[derive(Clone, Copy)]
struct Overrun {
    /// It grows as the kernel gets worse. For occupancy it is the percentage that stays idle.
    amount: u32,
    occupancy: Option<Occupancy>,
}

/// The kernels of one group that are over one budget.
#[derive(Default)]
struct Overruns<'a> {
    amounts: HashMap<NameId, u32>,
    targets: Vec<&'a Target>,
    worst: Option<Overrun>,
}

fn check(context: &Context, results: &mut Results) {
    results.extend(code_size(context));
    shipped_sizes(context, results);

    for budget in KernelBudget::all(context.budgets) {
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
    let fix = "find what grew with 'kcheck diff', or raise the budget";
    Some(Finding::new(&CODE_SIZE, message).fix(fix))
}

fn shipped_sizes(context: &Context, results: &mut Results) {
    let Some(budget) = context.budgets.shipped_size else {
        return;
    };
    for file in context.inventory.files_on_disk() {
        let stored = context.inventory.nodes[file].size;
        if stored > budget {
            let message = format!(
                "the file takes {}, which is {} over its budget of {}",
                size(stored),
                size(stored - budget),
                size(budget)
            );
            let fix = "see what fills it with 'kcheck size', or raise the budget";
            results.add(Finding::new(&SHIPPED_SIZE, message).at([file]).fix(fix));
        }
    }
}

fn check_kernels(context: &Context, group: &Group, budget: KernelBudget, results: &mut Results) {
    let mut overruns = Overruns::default();
    for in_use in context.images_in_use(&group.bundles) {
        let image = in_use.image;
        let mut is_known = image.was_read();
        for kernel in &image.contents.kernels {
            match budget.measure(in_use, kernel) {
                Measurement::Within => {}
                Measurement::Unknown => is_known = false,
                Measurement::Over(overrun) => overruns.add(kernel.name, &image.target, overrun),
            }
        }

        if !is_known {
            let reason = budget.why_unknown();
            match in_use.device {
                Some(device) => results.leave_undecided(Some(group.node), device, reason),
                None => results.ask_user(Some(group.node), reason),
            }
        }
    }

    if let Some(worst) = overruns.worst {
        let case = budget.case();
        let mut finding = Finding::new(case, budget.message(overruns.amounts.len(), worst))
            .at([group.node])
            .naming(overruns.amounts.keys().copied())
            .built_for(overruns.targets)
            .fix(format!(
                "see 'kcheck inspect --kernels --sort {}', or change the budget",
                case.id
            ));
        finding.symbol_amounts = overruns.amounts;
        results.add(finding);
    }
}

impl<'a> Overruns<'a> {
    fn add(&mut self, kernel: NameId, target: &'a Target, overrun: Overrun) {
        let most = self.amounts.entry(kernel).or_default();
        *most = overrun.amount.max(*most);

        self.targets.push(target);
        if self.worst.is_none_or(|worst| overrun.amount > worst.amount) {
            self.worst = Some(overrun);
        }
    }
}

impl KernelBudget {
    fn all(budgets: Budgets) -> impl Iterator<Item = Self> {
        let launch = Launch::new(budgets.block_size, budgets.dynamic_shared);
        let all = [
            budgets.scratch.map(Self::Scratch),
            budgets.spills.map(Self::Spills),
            budgets.scalar_spills.map(Self::ScalarSpills),
            budgets
                .occupancy
                .map(|least| Self::Occupancy(least, launch)),
        ];
        all.into_iter().flatten()
    }

    fn case(self) -> &'static Case {
        match self {
            Self::Scratch(_) => &SCRATCH,
            Self::Spills(_) => &SPILLS,
            Self::ScalarSpills(_) => &SCALAR_SPILLS,
            Self::Occupancy(..) => &OCCUPANCY,
        }
    }

    fn measure(self, in_use: ImageInUse, kernel: &Kernel) -> Measurement {
        let detail = kernel.detail();
        match self {
            Self::Scratch(most) => match at_most(most, kernel.scratch()) {
                // Only the fixed part of a dynamic stack is stated.
                Measurement::Within if kernel.has_dynamic_stack() => Measurement::Unknown,
                measurement => measurement,
            },
            Self::Spills(most) => at_most(most, detail.spills),
            Self::ScalarSpills(most) => {
                // A GPU with no scalar registers spills none.
                let has_one_kind = detail.registers.is_some() && detail.scalar_registers.is_none();
                at_most(most, detail.scalar_spills.or(has_one_kind.then_some(0)))
            }
            Self::Occupancy(least, launch) => {
                let occupancy = match in_use.device {
                    Some(device) => occupancy::on(&device.gpu, kernel, launch),
                    None => occupancy::of(&in_use.image.target, kernel, launch),
                };
                at_least(least, occupancy)
            }
        }
    }

    fn why_unknown(self) -> &'static str {
        match self {
            Self::Scratch(_) => {
                "some kernels do not state their scratch, or have a stack that grows as they run"
            }
            Self::Spills(_) => "some kernels do not state their spills",
            Self::ScalarSpills(_) => "some kernels do not state their scalar spills",
            Self::Occupancy(..) => "occupancy is known only for AMD's and NVIDIA's machine code",
        }
    }

    fn message(self, kernels: usize, worst: Overrun) -> String {
        let subject = count(kernels, "kernel");
        let ([one, several], most) = match self {
            Self::Scratch(most) => (["byte of scratch", "bytes of scratch"], most),
            Self::Spills(most) => (["spilled register", "spilled registers"], most),
            Self::ScalarSpills(most) => (
                ["spilled scalar register", "spilled scalar registers"],
                most,
            ),
            Self::Occupancy(least, _) => {
                let lowest = worst.occupancy.expect("this budget measures occupancy");
                return format!(
                    "{subject} {} {lowest} waves ({}%), and the budget is at least {least}",
                    agree(kernels, "has an occupancy of", "have an occupancy down to"),
                    lowest.percent()
                );
            }
        };
        let unit = if worst.amount == 1 { one } else { several };
        format!(
            "{subject} {} {} {unit}, and the budget is {}",
            agree(kernels, "has", "have up to"),
            number(worst.amount),
            number(most)
        )
    }
}

fn at_most(most: u64, amount: Option<u32>) -> Measurement {
    match amount {
        None => Measurement::Unknown,
        Some(amount) if u64::from(amount) <= most => Measurement::Within,
        Some(amount) => Measurement::Over(Overrun {
            amount,
            occupancy: None,
        }),
    }
}

fn at_least(least: LeastOccupancy, occupancy: Option<Occupancy>) -> Measurement {
    let Some(reached) = occupancy else {
        return Measurement::Unknown;
    };
    let is_enough = match least {
        LeastOccupancy::Waves(waves) => reached.waves >= waves,
        LeastOccupancy::Percent(percent) => reached.percent() >= percent,
    };

    if is_enough {
        return Measurement::Within;
    }
    Measurement::Over(Overrun {
        amount: 100 - reached.percent(),
        occupancy,
    })
}
