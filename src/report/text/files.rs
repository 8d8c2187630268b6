//! What each file holds for each target.

use std::collections::BTreeSet;

use super::page::{Page, path_end, style};
use crate::model::{Group, Image, Inventory, Totals};
use crate::report::summary::{self, group_images, group_name};
use crate::report::table::{Column, Table};
use crate::target::Target;
use crate::wording::{count, list, number, size};

const MAX_TARGET_ROWS: usize = 40;
const MAX_FILE_ROWS: usize = 24;
const NARROWEST_PATH: usize = 24;

pub fn describe(page: &mut Page, inventory: &Inventory) {
    let groups = Vec::from_iter(inventory.groups.values());
    let rows: usize = groups
        .iter()
        .map(|group| Totals::by_target(group_images(inventory, group)).len() + 4)
        .sum();
    if groups.len() == 1 || rows <= MAX_TARGET_ROWS || page.look.shows_all {
        for group in &groups {
            let node = &inventory.nodes[group.node];
            let kind = if group.files.len() == 1 {
                format!(": {}, {}", node.format, size(node.size))
            } else {
                String::new()
            };
            section(
                page,
                inventory,
                &(group_name(inventory, group) + &kind),
                &Vec::from_iter(group_images(inventory, group)),
            );
        }
    } else {
        section(
            page,
            inventory,
            &format!(
                "{} with device code",
                count(inventory.files_with_code().count(), "file")
            ),
            &Vec::from_iter(inventory.images.values()),
        );
    }
    coverage(page, inventory, false);
}

fn section(page: &mut Page, inventory: &Inventory, title: &str, images: &[&Image]) {
    page.prose("", title);
    page.table_of(summary::targets(images.iter().copied()), MAX_TARGET_ROWS);
    summary::requirements(images.iter().copied())
        .iter()
        .for_each(|line| page.prose("", line));
    let mut note = |label: &str, items: BTreeSet<String>| {
        if !items.is_empty() {
            page.prose(
                "",
                &format!(
                    "{label}: {}",
                    list(items, if page.look.shows_all { usize::MAX } else { 6 })
                ),
            );
        }
    };
    let spirv = || {
        images
            .iter()
            .filter(|image| !image.contents.capabilities.is_empty())
            .map(|image| &image.contents)
    };
    note(
        "SPIR-V version",
        spirv().map(|contents| contents.version.clone()).collect(),
    );
    note(
        "capabilities",
        spirv()
            .flat_map(|contents| &contents.capabilities)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .cloned()
            .collect(),
    );
    let imports = images.iter().flat_map(|image| image.open_imports());
    let name = |name| crate::names::shorten::cut(&inventory.names.demangled(name), 60);
    note(
        "imports",
        imports
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(name)
            .collect(),
    );
    note(
        "listed, not read",
        images
            .iter()
            .filter(|image| !image.was_read())
            .map(|image| image.target.to_string())
            .collect(),
    );
    page.gap();
}

/// The file-by-target table, with the files that lack a target first.
pub fn coverage(page: &mut Page, inventory: &Inventory, only_if_uneven: bool) {
    let groups = Vec::from_iter(inventory.groups.values());
    let targets: BTreeSet<&Target> = inventory
        .images
        .values()
        .map(|image| &image.target)
        .collect();
    let own = |group: &Group| -> BTreeSet<&Target> {
        group
            .bundles
            .iter()
            .flat_map(|&bundle| inventory.bundle_images(bundle))
            .map(|image| &image.target)
            .collect()
    };
    let lacking = |own: BTreeSet<&Target>| -> Vec<&Target> {
        let is_lacking = |target: &&Target| {
            !target.is_fallback()
                && own.iter().any(|code| code.vendor() == target.vendor())
                && own.iter().all(|code| {
                    code != target && target.namesake().is_none_or(|gpu| !code.suits(&gpu))
                })
        };
        targets.iter().copied().filter(is_lacking).collect()
    };
    let mut rows: Vec<(&Group, Vec<&Target>)> = groups
        .iter()
        .map(|&group| (group, lacking(own(group))))
        .collect();
    if rows.len() < 2 || only_if_uneven && rows.iter().all(|row| row.1.is_empty()) {
        return;
    }
    rows.sort_by_key(|row| row.1.is_empty());

    let columns = [("kernels in".into(), Column::Text)].into_iter().chain(
        targets
            .iter()
            .map(|target| (target.to_string(), Column::Number)),
    );
    let matrix = |path_width| {
        let row = |(group, _): &(&Group, _)| {
            let totals = Totals::by_target(group_images(inventory, group));
            let cells = targets.iter().map(|target| {
                totals
                    .get(target)
                    .map_or("-".into(), |totals| number(totals.kernels))
            });
            [path_end(&group_name(inventory, group), path_width)]
                .into_iter()
                .chain(cells)
                .collect()
        };
        Table::new::<String>(columns.clone()).with_rows(rows.iter().map(row))
    };
    let cells_width: usize = targets
        .iter()
        .map(|target| target.to_string().len().max(7) + 2)
        .sum();
    let table = matrix(page.look.width.map_or(usize::MAX, |width| {
        width.saturating_sub(cells_width).max(NARROWEST_PATH)
    }));
    if page.fits(&table) {
        page.table_of(table, MAX_FILE_ROWS);
    } else {
        let row = |(group, lacking): &(&Group, Vec<&Target>)| {
            vec![
                path_end(&group_name(inventory, group), page.width() / 2),
                number(own(group).len()),
                if lacking.is_empty() {
                    "-".into()
                } else {
                    list(lacking, 2)
                },
            ]
        };
        let table = Table::new([
            ("file", Column::Text),
            ("targets", Column::Number),
            ("lacks", Column::Text),
        ])
        .with_rows(rows.iter().map(row));
        page.table_of(table, MAX_FILE_ROWS);
    }
    page.line(style::PLAIN, "");
}
