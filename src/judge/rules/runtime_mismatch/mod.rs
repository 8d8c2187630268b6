mod no_release;

use super::{Context, Results, Rule, refusals};
use crate::model::{Case, Effect, Finding, Group, Host, Level};

pub const RULE: Rule = Rule {
    id: "runtime-mismatch",
    level: Level::Error,
    cases: &[
        &SONAME,
        &MAYBE_SONAME,
        &DROPPED,
        &MAYBE_DROPPED,
        &NO_RELEASE,
    ],
    summary: "The runtime is too new for the code",
    levels: "Error. A note if newer runtimes refuse the code and the runtime's version is not \
        known. A mismatched soname is also only a note if the version comes from rocminfo, which \
        does not show which HIP libraries are installed.",
    cause: "The library links HIP under the soname of an older major version, and does not bring \
        that library along. Or the runtime has dropped the form of the code, such as an old \
        code object version or Intel's patch tokens. `docs/runtimes.md` lists those forms.",
    symptom: "\"cannot open shared object file\" at start-up, or \"no kernel image is available\" \
        for a GPU that has code.",
    fix: "Install a build for this runtime, or rebuild with its compiler.",
    command: "kcheck check LIBRARY --runtime VERSION",
    check,
};

const SONAME: Case = Case::new("soname", Level::Error, Effect::Fails);
const MAYBE_SONAME: Case = Case::new("maybe-soname", Level::Note, Effect::Fails);
const DROPPED: Case = Case::new("dropped", Level::Error, Effect::Fails);
const MAYBE_DROPPED: Case = Case::new("maybe-dropped", Level::Note, Effect::Fails);
const NO_RELEASE: Case = Case::new("no-release", Level::Error, Effect::Fails)
    .with_headline("no release of the runtime loads this code on {gpus}");

fn check(context: &Context, results: &mut Results) {
    for host in &context.inventory.hosts {
        results.extend(context.with_claims(host.node, |context| older_sonames(context, host)));
    }
    for group in context.inventory.groups.values() {
        results.extend(context.with_claims(group.node, |context| dropped_code(context, group)));
    }

    no_release::check(context, results);
}

fn older_sonames<'a>(context: &Context<'a>, host: &'a Host) -> Vec<Finding> {
    let mut findings = Vec::new();
    for link in refusals::other_sonames(context, host) {
        if !link.is_runtime_too_old() {
            let case = if link.runtime.is_inferred {
                &MAYBE_SONAME
            } else {
                &SONAME
            };
            findings.push(link.finding(case, context));
        }
    }
    findings
}

fn dropped_code(context: &Context, group: &Group) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((refusal, applies), refused) in refusals::refused_images(context, group) {
        let case = match applies {
            _ if refusal.has_ended() => continue,
            Some(false) => continue,
            Some(true) => &DROPPED,
            None => &MAYBE_DROPPED,
        };
        findings.push(refusals::finding(case, context, refusal, &refused));
    }
    findings
}
