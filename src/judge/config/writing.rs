//! Writes the record of support into a config, and leaves all else in it as it is.

use std::collections::BTreeSet;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::{RecordEntry, RecordedGpu, VERSION};
use crate::base::target::{Gpu, known};
use crate::base::wording::list;
use crate::model::api;

const MAX_PRODUCTS: usize = 3;

/// What `init` puts into a config.
#[derive(Default)]
pub struct Changes {
    pub entries: Vec<RecordEntry>,
    /// The names of the entries that no longer apply.
    pub removed: Vec<Option<String>>,
    pub exceptions: BTreeSet<NewException>,
    /// The patterns to add to `exclude`.
    pub exclusions: Vec<String>,
    /// The GPUs that have some code and are not recorded, since they would fail.
    pub left_out: BTreeSet<Gpu>,
}

/// An exception for `isa-mismatch`, without which today's files could not pass.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NewException {
    pub path: String,
    pub gpu: Option<Gpu>,
    pub reason: &'static str,
}

/// A config that records nothing yet.
pub fn empty_config(is_strict: bool, is_for_pyproject: bool) -> String {
    let table = if is_for_pyproject {
        "[tool.kcheck]\n"
    } else {
        ""
    };
    let doubt = if is_strict {
        ""
    } else {
        " Today some of it cannot be."
    };
    format!(
        "{table}# 'kcheck check' fails if a build supports less than is recorded here.\n\
        # 'kcheck init --update PATH' records a change that is meant, and keeps your comments.\n\
        version = {VERSION}\n\n\
        # Fail unless all code was read and judged for a GPU.{doubt}\n\
        strict = {is_strict}\n"
    )
}

/// `text` with `changes` made. It has to be a config that was read without an error.
pub fn apply(text: &str, changes: &Changes) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    let is_in_tool_table = document
        .get("tool")
        .is_some_and(|tool| tool.get("kcheck").is_some());
    let root = if is_in_tool_table {
        &mut document["tool"]["kcheck"]
    } else {
        document.as_item_mut()
    };
    let root = root
        .as_table_mut()
        .ok_or("write [tool.kcheck] as a table of its own")?;

    for pattern in &changes.exclusions {
        let list = root.entry("exclude").or_insert(value(Array::new()));
        let list = list.as_array_mut().ok_or("exclude is not a list")?;
        list.push(pattern);
    }

    let tables = tables_at(root, "support")?;
    tables.retain(|table| !changes.removed.contains(&name_of(table)));
    for entry in &changes.entries {
        if !tables.iter().any(|table| name_of(table) == entry.name()) {
            tables.push(Table::from_iter(
                entry.name().map(|name| ("package", value(name))),
            ));
        }
        let table = tables
            .iter_mut()
            .find(|table| name_of(table) == entry.name());
        write_entry(table.expect("it was just added"), entry);
    }

    for exception in &changes.exceptions {
        let mut table = Table::from_iter([
            ("rule", value("isa-mismatch")),
            ("path", value(&exception.path)),
        ]);
        table.extend(
            exception
                .gpu
                .as_ref()
                .map(|gpu| ("gpu", value(gpu.to_string()))),
        );
        table["reason"] = value(exception.reason);
        tables_at(root, "exceptions")?.push(table);
    }
    Ok(document.to_string())
}

/// The tables `[[key]]`. A list that was written inline becomes such tables.
fn tables_at<'a>(root: &'a mut Table, key: &str) -> Result<&'a mut ArrayOfTables, String> {
    let item = root.entry(key).or_insert(Item::None);
    let tables = std::mem::take(item).into_array_of_tables();
    *item = Item::ArrayOfTables(tables.unwrap_or_default());
    item.as_array_of_tables_mut()
        .ok_or(format!("{key} is not a list of tables"))
}

fn name_of(table: &Table) -> Option<String> {
    Some(table.get("package")?.as_str()?.into())
}

fn write_entry(table: &mut Table, entry: &RecordEntry) {
    let record = &entry.record;
    match &entry.folder {
        Some(folder) => set(table, "folder", folder.into(), ""),
        None => drop(table.remove("folder")),
    }
    write_files(table, &record.files);

    let mut gpus = Vec::new();
    for recorded in &record.gpus {
        let products = list(known::products(&recorded.gpu), MAX_PRODUCTS);
        gpus.push((recorded.gpu.to_string(), gpu_value(recorded), products));
    }
    write_table(table, "gpus", gpus);

    let warnings = record.warnings.iter();
    let warnings =
        warnings.map(|(warning, gpus)| (warning.clone(), Value::from_iter(gpus), String::new()));
    write_table(table, "warnings", warnings.collect());
}

/// One file on each line, so that a review shows which came or went.
fn write_files(table: &mut Table, files: &BTreeSet<String>) {
    if files.is_empty() {
        table.remove("files");
        return;
    }

    let item = table.entry("files").or_insert(value(Array::new()));
    let Some(array) = item.as_array_mut() else {
        return;
    };
    array.retain(|file| file.as_str().is_some_and(|file| files.contains(file)));
    let listed = BTreeSet::from_iter(array.iter().filter_map(Value::as_str).map(String::from));
    for file in files.difference(&listed) {
        array.push_formatted(Value::from(file).decorated("\n    ", ""));
    }
    if listed.is_empty() {
        array.set_trailing("\n");
        array.set_trailing_comma(true);
    }
}

fn gpu_value(recorded: &RecordedGpu) -> Value {
    let mut table = InlineTable::new();
    table.insert("code", recorded.code.name().into());
    if let (Some(platform), Some(version)) =
        (api::for_gpu(&recorded.gpu).platform, recorded.runtime)
    {
        table.insert("runtime", format!("{}-{version}", platform.id()).into());
    }
    if let Some(kernels) = recorded.kernels {
        table.insert("kernels", kernels.to_string().into());
    }
    if recorded.compiled > 0 {
        table.insert("compiled", format!("{}%", recorded.compiled).into());
    }
    table.into()
}

/// Makes the table at `key` hold just `rows`: a key, its value, and a comment for when it is new.
fn write_table(parent: &mut Table, key: &str, rows: Vec<(String, Value, String)>) {
    if rows.is_empty() {
        parent.remove(key);
        return;
    }

    let item = parent.entry(key).or_insert(Item::None);
    let mut table = std::mem::take(item).into_table().unwrap_or_default();
    let keys = BTreeSet::from_iter(rows.iter().map(|(key, ..)| key.as_str()));
    table.retain(|key, _| keys.contains(key));
    for (key, new, comment) in rows {
        set(&mut table, &key, new, &comment);
    }
    *item = Item::Table(table);
}

/// Keeps the comments around a value that is there already.
fn set(table: &mut Table, key: &str, mut new: Value, comment: &str) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            new.decor_mut().clone_from(old.decor());
            *old = new;
        }
        None if comment.is_empty() => table[key] = value(new),
        None => table[key] = value(new.decorated(" ", format!("  # {comment}"))),
    }
}
