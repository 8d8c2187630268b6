//! What a config should ask of each package, so that it keeps what it supports today.

use super::{Cell, Matrix, Row, Support};
use crate::base::facts::{Platform, Version};
use crate::base::names::Wildcard;
use crate::base::target::known;
use crate::judge::config::names_package;
use crate::judge::config::template::{Entry, ListedGpu, Promise, Template};
use crate::judge::gate::Verdict;
use crate::model::{Inventory, Package, PackageKind, file_key};

/// A package, with what it supports today.
struct Promised<'a> {
    package: &'a Package,
    promise: Promise,
}

/// The config that holds each package to what it supports. `None` if none has code for any GPU.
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
            let runtime = format!("{}-{version}", platform.id());
            promise.runtimes.push(runtime);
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
    let own = cells
        .iter()
        .filter(|cell| cell.platform() == Some(platform));
    let mut ranges = own.filter_map(|cell| cell.runtimes);
    let oldest = ranges.clone().map(|range| range.oldest).max()?;
    ranges.all(|range| range.contains(oldest)).then_some(oldest)
}

/// The widest pattern that outlives a release and names no package with another promise.
fn pattern_for(own: &Promised, all: &[Promised]) -> String {
    for pattern in patterns(own.package) {
        let Ok(wildcard) = pattern.parse::<Wildcard>() else {
            continue;
        };
        let is_named = |promised: &Promised| names_package(&wildcard, promised.package);
        let mut others = all.iter().filter(|other| other.promise != own.promise);
        if is_named(own) && !others.any(is_named) {
            return pattern;
        }
    }
    globset::escape(&own.package.name)
}

/// The patterns that may name the package in any release, from the widest to the narrowest.
fn patterns(package: &Package) -> Vec<String> {
    let name = globset::escape(&package.name);
    let Some(release) = &package.release else {
        let last_part = name.trim_end_matches('/').rsplit('/').next();
        let without_versions = file_key::without_versions(last_part.unwrap_or_default());
        return vec![without_versions];
    };

    let mut patterns = vec![release.project.clone()];
    let version = &release.version;
    // The part of a version after a `+` names the build, and stays from release to release.
    let (public, local) = version.split_once('+').unwrap_or((version, ""));
    if package.kind == PackageKind::Archive
        && let Some((start, _)) = name.split_once(version)
    {
        if !local.is_empty() {
            patterns.push(format!("{start}*+{local}*"));
        }
        let rest = name[start.len()..].replacen(public, "*", 1);
        patterns.push(format!("{start}{rest}"));
    }
    patterns
}
