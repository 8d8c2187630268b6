//! Takes out the findings that the config excuses.

use globset::GlobMatcher;

use super::drop_symbols;
use crate::config::Exception;
use crate::model::{Finding, Inventory, NodeId};

/// Returns the exceptions that matched nothing.
pub fn apply<'a>(
    exceptions: &'a [Exception],
    inventory: &Inventory,
    findings: &mut Vec<Finding>,
) -> Vec<&'a Exception> {
    let mut is_used = vec![false; exceptions.len()];
    findings.retain_mut(|finding| {
        let (mut patterns, mut is_excused) = (Vec::new(), false);
        for (exception, is_used) in
            exceptions.iter().zip(&mut is_used).filter(|(exception, _)| covers(exception, inventory, finding))
        {
            *is_used |= exception
                .name
                .as_ref()
                .is_none_or(|name| finding.symbols.iter().any(|&symbol| name.matches(&inventory.names, symbol)));
            is_excused |= exception.name.is_none();
            patterns.extend(&exception.name);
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
