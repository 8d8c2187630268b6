//! Finds the config that applies in the current folder.

use std::path::{Path, PathBuf};

use super::{FILE_NAME, PYPROJECT, file};
use crate::base::bytes::to_text;

/// The nearest config, from the current folder up to the root of its repository.
pub fn find() -> Option<PathBuf> {
    let mut relative = PathBuf::new();
    for folder in std::env::current_dir().ok()?.ancestors() {
        if let Some(name) = find_in(folder) {
            return Some(relative.join(name));
        }
        if folder.join(".git").exists() {
            break;
        }
        relative.push("..");
    }
    None
}

/// The name of the config in `folder`. One that cannot be read counts too, so that it gives an
/// error and the gate does not run without it.
pub fn find_in(folder: &Path) -> Option<&'static str> {
    let has_entry = |name| folder.join(name).symlink_metadata().is_ok();
    if has_entry(FILE_NAME) {
        Some(FILE_NAME)
    } else if has_entry(PYPROJECT) && may_hold_config(&folder.join(PYPROJECT)) {
        Some(PYPROJECT)
    } else {
        None
    }
}

fn may_hold_config(pyproject: &Path) -> bool {
    if !pyproject.is_file() {
        return true;
    }
    let Ok(bytes) = std::fs::read(pyproject) else {
        return true;
    };

    // A mistake in a file that never mentions kcheck is another tool's to report.
    let text = to_text(&bytes);
    file::has_tool_table(&text).unwrap_or_else(|_| text.contains("kcheck"))
}
