//! Turns the matrix into the record that holds each package to what it supports today.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Cell, Matrix, Row};
use crate::base::names::Wildcard;
use crate::base::path::SlashPath;
use crate::judge::config::writing::{Changes, NewException};
use crate::judge::config::{Config, Record, RecordEntry, RecordedGpu, names_package};
use crate::judge::gate::{Outcome, Verdict};
use crate::judge::rules::support::{self, FileNames};
use crate::judge::rules::{self, support_lost};
use crate::model::{CodeKind, Inventory, Package, PackageKind, file_key};

/// A package, with what it supports today.
struct Recorded<'a> {
    package: &'a Package,
    record: Record,
    folder: String,
}

/// What makes `config` record the packages as they are, but for their warnings.
pub fn changes(survey: &Outcome, matrix: &Matrix, config: &Config) -> Changes {
    let inventory = &survey.inventory;
    let names = FileNames::new(inventory);
    let mut changes = Changes::default();
    let mut all = Vec::new();
    for row in &matrix.rows {
        let package = &inventory.packages[row.package];
        let (kept, left_out) = cells_to_record(row, package, config);
        changes
            .left_out
            .extend(left_out.iter().map(|cell| cell.support.gpu.clone()));
        changes
            .exceptions
            .extend(files_for_other_gpus(survey, &names, row, &kept));

        let record = Record {
            gpus: kept.into_iter().filter_map(recorded_gpu).collect(),
            files: names.with_code(row.package),
            ..Record::default()
        };
        // Shaders are tied to no GPU, but their files can still be lost.
        if !record.gpus.is_empty() || row.has_shaders {
            all.push(Recorded {
                package,
                record,
                folder: folder_of(inventory, package),
            });
        }
    }

    let has_one_folder = all.iter().all(|other| other.folder == all[0].folder);
    for recorded in &all {
        let earlier = config
            .record_for(recorded.package)
            .map(|index| &config.records[index]);
        let entry = RecordEntry {
            package: pattern_for(recorded, &all, earlier),
            folder: if has_one_folder {
                earlier.and_then(|entry| entry.folder.clone())
            } else {
                Some(recorded.folder.clone())
            },
            ignored: Vec::new(),
            record: recorded.record.clone(),
        };
        if !changes
            .entries
            .iter()
            .any(|known| known.name() == entry.name())
        {
            changes.entries.push(entry);
        }
    }

    // An entry stays if it is for packages that these inputs are not expected to have.
    let unmatched = support_lost::unmatched_records(inventory, &config.records);
    let kept = unmatched
        .iter()
        .filter(|(_, is_expected)| !is_expected)
        .map(|(entry, _)| *entry);
    let kept = BTreeSet::from_iter(kept.chain(&changes.entries).map(RecordEntry::name));
    changes.removed = config
        .records
        .iter()
        .map(RecordEntry::name)
        .filter(|name| !kept.contains(name))
        .collect();

    for skip in survey.skipped.iter().filter(|skip| skip.is_acceptable) {
        changes
            .exceptions
            .extend(skip.place.map(|place| NewException {
                path: names.pattern_of(inventory.nodes[place].file),
                gpu: None,
                reason: "it compiles its kernels at run time",
            }));
    }
    changes
}

/// Adds the warnings that the packages have under the new record.
pub fn add_warnings(changes: &mut Changes, trial: &Outcome) {
    let names = FileNames::new(&trial.inventory);
    for (id, package) in trial.inventory.packages.iter() {
        if let Some(entry) = changes
            .entries
            .iter_mut()
            .find(|entry| entry.names(package))
        {
            for (warning, gpu) in support_lost::warnings_of(&names, &trial.findings, id) {
                entry
                    .record
                    .warnings
                    .entry(warning)
                    .or_default()
                    .insert(gpu);
            }
        }
    }
}

/// Where no GPU has code in every file, the package must be choosing among its files by GPU.
fn files_for_other_gpus(
    survey: &Outcome,
    names: &FileNames,
    row: &Row,
    kept: &[&Cell],
) -> Vec<NewException> {
    let inventory = &survey.inventory;
    let mut exceptions = Vec::new();
    for finding in survey
        .findings
        .iter()
        .filter(|finding| rules::is_file_without_code(finding))
    {
        let is_kept = kept.iter().any(|cell| finding.affects(&cell.support.gpu));
        for &place in &finding.places {
            if is_kept && inventory.package_of(place) == row.package {
                exceptions.push(NewException {
                    path: names.pattern_of(inventory.nodes[place].file),
                    gpu: finding.gpu.clone(),
                    reason: "it is built for other GPUs, and no GPU has code in every file",
                });
            }
        }
    }
    exceptions
}

/// The GPUs that work, and the others that have code. If none works, the nearest count as working, so
/// that the gate says what is wrong.
fn cells_to_record<'a>(
    row: &'a Row,
    package: &Package,
    config: &Config,
) -> (Vec<&'a Cell>, Vec<&'a Cell>) {
    let listed = config
        .entry_for(package)
        .map(|entry| &entry.gpus)
        .filter(|gpus| !gpus.is_empty())
        .unwrap_or(&config.gpus);
    let ignored = config
        .record_for(package)
        .map_or(&[][..], |index| &config.records[index].ignored);
    let mut cells = Vec::from_iter(row.cells.iter().filter(|cell| cell.support.code.is_some()));
    cells.retain(|cell| {
        let gpu = &cell.support.gpu;
        (listed.is_empty() || listed.iter().any(|it| it.matches(gpu)))
            && !ignored.iter().any(|it| it.matches(gpu))
    });
    let rank = |cell: &Cell| (!works(cell), !works(cell) && cell.lacks_a_file);
    let best = cells.iter().map(|cell| rank(cell)).min();
    cells.into_iter().partition(|cell| Some(rank(cell)) == best)
}

fn works(cell: &Cell) -> bool {
    let has_a_runtime = cell.platform().is_none() || cell.support.runtimes.is_some();
    let gets_little =
        cell.verdict == Verdict::Unknown && cell.support.kernels.percent() < support::LITTLE;
    cell.verdict != Verdict::Fail && has_a_runtime && !gets_little
}

fn recorded_gpu(cell: &Cell) -> Option<RecordedGpu> {
    let support = &cell.support;
    let code = support.code?;
    let name = [
        std::slice::from_ref(&support.gpu.to_string()),
        &support.settings,
    ]
    .concat()
    .join(":");
    let has_compiled = code < CodeKind::Fallback && support.compiled.part > 0;
    Some(RecordedGpu {
        gpu: name.parse().ok()?,
        code,
        runtime: support.runtimes.map(|range| range.oldest),
        kernels: Some(support.kernels).filter(|share| !share.is_all()),
        compiled: if has_compiled {
            support.compiled.percent()
        } else {
            0
        },
    })
}

/// The folder that was given, or else the one that the package is in.
fn folder_of(inventory: &Inventory, package: &Package) -> String {
    let folder = inventory.origin_of(package).and_then(|origin| {
        if origin.path == origin.root {
            origin.root.parent()
        } else {
            Some(&origin.root)
        }
    });
    SlashPath::normalised(folder.unwrap_or(Path::new(""))).to_string()
}

/// The widest pattern that outlives a release and names no package with another record. Loose files
/// need none, so that their folder may have any name.
fn pattern_for(
    own: &Recorded,
    all: &[Recorded],
    earlier: Option<&RecordEntry>,
) -> Option<Wildcard> {
    let earlier = earlier.and_then(RecordEntry::name);
    let loose = all
        .iter()
        .filter(|other| other.package.kind == PackageKind::Path);
    if earlier.is_none() && own.package.kind == PackageKind::Path && loose.count() == 1 {
        return None;
    }

    let exact = globset::escape(&own.package.name);
    for pattern in earlier.into_iter().chain(patterns(own.package)) {
        let Ok(wildcard) = pattern.parse::<Wildcard>() else {
            continue;
        };
        let is_named = |recorded: &Recorded| names_package(&wildcard, recorded.package);
        let mut others = all.iter().filter(|other| other.record != own.record);
        if is_named(own) && !others.any(is_named) {
            return Some(wildcard);
        }
    }
    exact.parse().ok()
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
