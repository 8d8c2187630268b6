//! What a config should ask of each package, so that it keeps what it supports today.

use super::{Cell, Matrix, Row, Support};
use crate::config::names_package;
use crate::config::template::{Entry, ListedGpu, Promise, Template};
use crate::facts::{Platform, Version};
use crate::gate::Verdict;
use crate::model::{Inventory, Package, PackageKind, file_key};
use crate::names::Wildcard;
use crate::target::known;

struct Promised<'a> {
    package: &'a Package,
    promise: Promise,
}

/// `None` if no package has code for any GPU.
pub fn template(inventory: &Inventory, matrix: &Matrix) -> Option<Template> {
    let mut all = Vec::new();
    for row in &matrix.rows {
        let promise = promise_of(row);
        if !promise.gpus.is_empty() {
            let package = &inventory.packages[row.package];
            all.push(Promised { package, promise });
        }
    }

    let first = &all.first()?.promise;
    let mut template = Template::default();
    if all.iter().all(|promised| promised.promise == *first) {
        template.shared = Some(first.clone());
        return Some(template);
    }

    for promised in &all {
        let name = pattern_for(promised, &all);
        if !template.entries.iter().any(|entry| entry.name == name) {
            let promise = promised.promise.clone();
            template.entries.push(Entry { name, promise });
        }
    }
    Some(template)
}

/// The GPUs that pass. If none does, the ones with code, so that the gate says what is wrong.
fn promise_of(row: &Row) -> Promise {
    let has_a_pass = row.cells.iter().any(passes);
    let with_code = row.cells.iter().filter(|cell| cell.has_code());
    let (kept, left_out): (Vec<&Cell>, Vec<&Cell>) =
        with_code.partition(|cell| passes(cell) || !has_a_pass);

    let mut promise = Promise::default();
    for cell in &kept {
        promise.gpus.push(described(cell));
    }
    for cell in left_out {
        promise.left_out.push(cell.gpu.to_string());
    }
    for platform in Platform::ALL {
        if let Some(version) = oldest_for_all(&kept, platform) {
            promise
                .runtimes
                .push(format!("{}-{version}", platform.id()));
        }
    }
    promise
}

fn passes(cell: &Cell) -> bool {
    let has_a_runtime = cell.platform().is_none() || cell.runtimes.is_some();
    cell.has_code() && cell.verdict == Verdict::Pass && has_a_runtime
}

fn described(cell: &Cell) -> ListedGpu {
    let mut name = cell.gpu.to_string();
    for setting in &cell.settings {
        name = format!("{name}:{setting}");
    }
    ListedGpu {
        name,
        products: known::products(&cell.gpu),
        remark: (cell.support != Support::Native).then(|| cell.support.name()),
    }
}

/// The oldest release that loads the package on every one of these GPUs, if there is one.
fn oldest_for_all(cells: &[&Cell], platform: Platform) -> Option<Version> {
    let own = cells.iter().filter(|it| it.platform() == Some(platform));
    let mut ranges = own.filter_map(|cell| cell.runtimes);
    let oldest = ranges.clone().map(|range| range.oldest).max()?;
    ranges.all(|range| range.contains(oldest)).then_some(oldest)
}

/// The widest pattern that outlives a release and names no package with another promise.
fn pattern_for(own: &Promised, all: &[Promised]) -> String {
    let others = all.iter().filter(|other| other.promise != own.promise);
    for pattern in patterns(own.package) {
        if let Ok(wildcard) = pattern.parse::<Wildcard>()
            && names_package(&wildcard, own.package)
            && !others
                .clone()
                .any(|it| names_package(&wildcard, it.package))
        {
            return pattern;
        }
    }
    globset::escape(&own.package.name)
}

/// From the widest to the narrowest.
fn patterns(package: &Package) -> Vec<String> {
    let name = globset::escape(&package.name);
    let Some(release) = &package.release else {
        let last_part = name.trim_end_matches('/').rsplit('/').next();
        let without_versions = file_key::without_versions(last_part.unwrap_or_default());
        return vec![without_versions];
    };

    let mut patterns = vec![release.project.clone()];
    // The part of a version after a `+` names the build, and stays from release to release.
    let (public, local) = release
        .version
        .split_once('+')
        .unwrap_or((&release.version, ""));
    if package.kind == PackageKind::Archive
        && let Some((start, _)) = name.split_once(&release.version)
    {
        if !local.is_empty() {
            patterns.push(format!("{start}*+{local}*"));
        }
        patterns.push(format!(
            "{start}{}",
            name[start.len()..].replacen(public, "*", 1)
        ));
    }
    patterns
}
