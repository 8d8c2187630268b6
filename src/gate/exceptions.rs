//! Takes out the findings that the config excuses.

use globset::GlobMatcher;

use super::drop_symbols;
use crate::config::Exception;
use crate::model::{Finding, Inventory, NodeId};
use crate::text::count;

/// Returns the exceptions that matched nothing.
pub fn apply<'a>(
    exceptions: &'a [Exception],
    inventory: &Inventory,
    findings: &mut Vec<Finding>,
) -> Vec<&'a Exception> {
    let mut is_used = vec![false; exceptions.len()];
    findings.retain_mut(|finding| {
        let (mut patterns, mut excused_paths, mut is_excused) = (Vec::new(), Vec::new(), false);
        for (exception, is_used) in
            exceptions.iter().zip(&mut is_used).filter(|(exception, _)| covers(exception, inventory, finding))
        {
            *is_used |= exception
                .name
                .as_ref()
                .is_none_or(|name| finding.symbols.iter().any(|&symbol| name.matches(&inventory.names, symbol)));
            match (&exception.name, &exception.path) {
                (Some(name), _) => patterns.push(name),
                (None, Some(path)) if !finding.is_joint => excused_paths.push(path),
                (None, _) => is_excused = true,
            }
        }
        let before = finding.places.len();
        finding.places.retain(|&place| !excused_paths.iter().any(|path| is_at(path, inventory, place)));
        if finding.places.len() < before {
            is_excused |= finding.places.is_empty();
            finding
                .details
                .push(format!("not listed: {} with an exception", count(before - finding.places.len(), "place")));
        }
        let is_named = |symbol| patterns.iter().any(|pattern| pattern.matches(&inventory.names, symbol));
        !is_excused && (finding.symbols.is_empty() || drop_symbols(finding, "with an exception", is_named))
    });
    exceptions.iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(exception, _)| exception).collect()
}

fn covers(exception: &Exception, inventory: &Inventory, finding: &Finding) -> bool {
    exception.rule == finding.rule
        && exception
            .gpu
            .as_ref()
            .is_none_or(|gpu| finding.gpu.as_ref().map_or(finding.affects(gpu), |own| gpu.fit(own).is_some()))
        && exception.path.as_ref().is_none_or(|path| finding.places.iter().any(|&place| is_at(path, inventory, place)))
}

/// A pattern may start at any folder of the file's path, or of a package's around it.
fn is_at(pattern: &GlobMatcher, inventory: &Inventory, place: NodeId) -> bool {
    inventory.file_lineage(place).iter().any(|file| {
        let starts = file.label.match_indices('/').map(|(slash, _)| slash + 1);
        starts.chain([0]).any(|start| pattern.is_match(&file.label[start..]))
    })
}
