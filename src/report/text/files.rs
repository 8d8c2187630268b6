//! What each file holds for each target.

use std::collections::{BTreeMap, BTreeSet};

use super::page::{Page, style};
use crate::base::names::shorten::shorten_all;
use crate::base::target::Target;
use crate::base::wording::{count, list, list_all, number, size};
use crate::model::{Filter, Group, Image, Inventory, Kernel, Totals};
use crate::report::summary::{self, group_name};
use crate::report::table::{Column, Table};

/// Files that would take more lines than this share one table of targets.
const MAX_SEPARATE_LINES: usize = 40;
/// The lines of a file's section besides its targets.
const SECTION_LINES: usize = 4;
const MAX_FILE_ROWS: usize = 24;
const MAX_LISTED: usize = 6;
const IMPORT_WIDTH: usize = 60;

/// The selected images of a file, or of files that are judged together.
struct Unit<'a> {
    group: &'a Group,
    images: Vec<&'a Image>,
    totals: BTreeMap<&'a Target, Totals>,
}

fn units<'a>(inventory: &'a Inventory, filter: &Filter) -> Vec<Unit<'a>> {
    let mut units = Vec::new();
    for group in inventory.groups.values() {
        let mut images = Vec::from_iter(inventory.images_of(&group.bundles));
        images.extend(inventory.images_of(&group.data));
        images.retain(|image| filter.has_image(image));
        if !images.is_empty() {
            units.push(Unit {
                group,
                totals: filter.totals_by_target(images.iter().copied()),
                images,
            });
        }
    }
    units
}

/// Draws a table of targets for each file or, if there are many, one for all.
pub fn describe(page: &mut Page, inventory: &Inventory, filter: &Filter) {
    let units = units(inventory, filter);
    let lines = units.iter().map(|unit| unit.totals.len() + SECTION_LINES);

    if units.len() == 1 || lines.sum::<usize>() <= MAX_SEPARATE_LINES || page.look.shows_all {
        for unit in &units {
            page.prose("", &title(inventory, unit.group));
            describe_images(page, inventory, filter, &unit.images);
        }
    } else {
        let files = units.iter().map(|unit| unit.group.files.len()).sum();
        page.prose("", &format!("{} with GPU code", count(files, "file")));
        let images = Vec::from_iter(filter.images(inventory));
        describe_images(page, inventory, filter, &images);
    }
    draw_coverage(page, inventory, &units);
}

fn title(inventory: &Inventory, group: &Group) -> String {
    let name = group_name(inventory, group);
    let node = &inventory.nodes[group.node];
    match group.files.len() {
        1 => format!("{name}: {}, {}", node.format, size(node.size)),
        _ => format!("{name}, judged together because {}", group.reason),
    }
}

fn describe_images(page: &mut Page, inventory: &Inventory, filter: &Filter, images: &[&Image]) {
    let totals = filter.totals_by_target(images.iter().copied());
    page.table_of(summary::targets(&totals), usize::MAX);
    for line in summary::requirements(&totals) {
        page.prose("", &line);
    }

    let mut versions = BTreeSet::new();
    let mut capabilities = BTreeSet::new();
    let mut extensions = BTreeSet::new();
    let mut stages = BTreeSet::new();
    let mut imports = BTreeSet::new();
    let mut unread = BTreeSet::new();
    for image in images {
        let contents = &image.contents;
        if !contents.capabilities.is_empty() {
            versions.insert(contents.version.clone());
            capabilities.extend(contents.capabilities.iter().cloned());
            extensions.extend(contents.extensions.iter().cloned());
            stages.extend(contents.kernels.iter().filter_map(Kernel::stage_name));
        }
        imports.extend(image.open_imports());
        if !image.was_read() {
            unread.insert(image.target.to_string());
        }
    }

    let imports = imports.into_iter();
    let imports = imports.map(|name| inventory.names.demangled(name).into_owned());
    let imports = shorten_all(&Vec::from_iter(imports), IMPORT_WIDTH);
    draw_list(page, "SPIR-V version", versions);
    draw_list(page, "stages", stages);
    draw_list(page, "capabilities", capabilities);
    draw_list(page, "extensions", extensions);
    draw_list(page, "imports", imports.into_iter().collect());
    if !unread.is_empty() {
        page.prose("", &format!("listed, not read: {}", list_all(unread)));
    }
    page.gap();
}

fn draw_list(page: &mut Page, label: &str, items: BTreeSet<String>) {
    if !items.is_empty() {
        let shown = page.how_many_fit(items.len(), MAX_LISTED);
        page.prose("", &format!("{label}: {}", list(items, shown)));
    }
}

/// Draws the table of files by targets, if some file lacks a target that another has.
pub fn uneven_coverage(page: &mut Page, inventory: &Inventory) {
    let units = units(inventory, &Filter::default());
    let targets = all_targets(&units);
    if units.iter().any(|unit| !lacking(unit, &targets).is_empty()) {
        draw_coverage(page, inventory, &units);
    }
}

/// Shows which file has which targets. The files that lack a target come first.
fn draw_coverage(page: &mut Page, inventory: &Inventory, units: &[Unit]) {
    if units.len() < 2 {
        return;
    }
    let targets = all_targets(units);
    let mut units: Vec<&Unit> = units.iter().collect();
    units.sort_by_cached_key(|unit| lacking(unit, &targets).is_empty());
    let total = units.len();
    units.truncate(page.how_many_fit(total, MAX_FILE_ROWS));

    let matrix = kernel_matrix(inventory, &units, &targets);
    if page.fits(&matrix) {
        page.table_of(matrix, usize::MAX);
    } else {
        draw_gaps(page, inventory, &units, &targets);
    }
    page.left_out(total - units.len());
    page.gap();
}

fn kernel_matrix(inventory: &Inventory, units: &[&Unit], targets: &BTreeSet<&Target>) -> Table {
    let mut table = Table::new([("kernels in", Column::Path)]);
    for target in targets {
        table.columns.push((target.to_string(), Column::Number));
    }

    for unit in units {
        let mut row = vec![group_name(inventory, unit.group)];
        for target in targets {
            let totals = unit.totals.get(target);
            row.push(totals.map_or("-".into(), |totals| number(totals.kernels)));
        }
        table.rows.push(row);
    }
    table
}

/// Where a column for each target would not fit: the files, under the targets that they lack.
fn draw_gaps(page: &mut Page, inventory: &Inventory, units: &[&Unit], targets: &BTreeSet<&Target>) {
    let mut by_gap = BTreeMap::<Vec<&Target>, Vec<&Unit>>::new();
    for unit in units {
        by_gap.entry(lacking(unit, targets)).or_default().push(unit);
    }

    for (lacking, units) in by_gap.into_iter().rev() {
        if lacking.is_empty() {
            page.headed(style::BOLD, "lacking no target", "");
        } else {
            page.headed(style::BOLD, "lacking ", &list_all(lacking));
        }
        for unit in units {
            page.prose("  ", &group_name(inventory, unit.group));
        }
    }
}

fn all_targets<'a>(units: &[Unit<'a>]) -> BTreeSet<&'a Target> {
    let targets = units.iter().flat_map(|unit| unit.totals.keys());
    targets.copied().collect()
}

/// Those of `targets` that are for the unit's vendor, and whose GPU runs none of the unit's code.
fn lacking<'a>(unit: &Unit, targets: &BTreeSet<&'a Target>) -> Vec<&'a Target> {
    let built = || unit.totals.keys();
    let mut lacking = Vec::new();
    for &target in targets {
        let has_vendor = built().any(|own| own.vendor() == target.vendor());
        let gpu = target.namesake();
        let is_covered = unit.totals.contains_key(target)
            || gpu.is_some_and(|gpu| built().any(|own| own.suits(&gpu)));
        if has_vendor && !is_covered && !target.is_fallback() {
            lacking.push(target);
        }
    }
    lacking
}
