//! Takes out the findings that the config excuses.

use globset::GlobMatcher;

use super::drop_symbols;
use crate::config::Exception;
use crate::model::{Finding, Inventory, NodeId};
use crate::target::Target;
use crate::wording::count;

/// Returns the exceptions that matched nothing.
pub fn apply<'a>(
    exceptions: &'a [Exception],
    inventory: &Inventory,
    findings: &mut Vec<Finding>,
) -> Vec<&'a Exception> {
    let mut is_used = vec![false; exceptions.len()];
    findings.retain_mut(|finding| {
        let (mut patterns, mut excused_paths, mut is_excused) = (Vec::new(), Vec::new(), false);
        let mut excused_gpus = Vec::new();
        let covering: Vec<_> = exceptions
            .iter()
            .enumerate()
            .filter(|(_, exception)| covers(exception, inventory, finding))
            .collect();
        for &(index, exception) in &covering {
            is_used[index] |= exception.name.as_ref().is_none_or(|name| {
                finding
                    .symbols
                    .iter()
                    .any(|&symbol| name.matches(&inventory.names, symbol))
            });
            // A finding about several targets needs an exception for each.
            let name = |exception: &Exception| exception.name.as_ref().map(ToString::to_string);
            let is_covered = |target: &Target| {
                covering.iter().any(|(_, other)| {
                    name(other) == name(exception) && other.gpu.iter().all(|gpu| target.suits(gpu))
                })
            };
            match (&exception.name, &exception.path) {
                (name, _) if finding.gpu.is_none() && !finding.targets.iter().all(is_covered) => {
                    excused_gpus.extend(exception.gpu.as_ref().filter(|_| name.is_none()))
                }
                (Some(name), _) => patterns.push(name),
                (None, Some(path)) if !finding.is_joint => excused_paths.push(path),
                (None, _) => is_excused = true,
            }
        }
        finding
            .targets
            .retain(|target| !excused_gpus.iter().any(|gpu| target.suits(gpu)));
        let before = finding.places.len();
        finding.places.retain(|&place| {
            !excused_paths
                .iter()
                .any(|path| is_at(path, inventory, place))
        });
        if finding.places.len() < before {
            is_excused |= finding.places.is_empty();
            finding.details.push(format!(
                "not listed: {} with an exception",
                count(before - finding.places.len(), "place")
            ));
        }
        let is_named = |symbol| {
            patterns
                .iter()
                .any(|pattern| pattern.matches(&inventory.names, symbol))
        };
        !is_excused
            && (finding.symbols.is_empty() || drop_symbols(finding, "with an exception", is_named))
    });
    exceptions
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| !is_used)
        .map(|(exception, _)| exception)
        .collect()
}

fn covers(exception: &Exception, inventory: &Inventory, finding: &Finding) -> bool {
    exception.rule == finding.rule
        && exception.gpu.as_ref().is_none_or(|gpu| {
            finding
                .gpu
                .as_ref()
                .map_or(finding.affects(gpu), |own| gpu.matches(own))
        })
        && exception.path.as_ref().is_none_or(|path| {
            finding
                .places
                .iter()
                .any(|&place| is_at(path, inventory, place))
        })
}

/// A pattern may start at any folder of the file's path, or of a package's around it.
fn is_at(pattern: &GlobMatcher, inventory: &Inventory, place: NodeId) -> bool {
    inventory.file_lineage(place).iter().any(|file| {
        let starts = file.label.match_indices('/').map(|(slash, _)| slash + 1);
        starts
            .chain([0])
            .any(|start| pattern.is_match(&file.label[start..]))
    })
}
