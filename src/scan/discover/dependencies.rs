//! The further files on disk that an input needs in order to run.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::variables::Variables;
use crate::formats::container::Role;
use crate::formats::side::library::TensileLibrary;
use crate::formats::side::{Manifest, kpack, triton};
use crate::scan::paths::beside_real_file;
use crate::scan::read::Found;

pub struct Dependency {
    pub path: PathBuf,
    /// Of an archive, only the entries whose key starts with this are wanted.
    pub key_prefix: Option<String>,
}

/// What a file on disk, or one of its sections, refers to.
pub fn of(file: &Found, variables: &Variables) -> Vec<Dependency> {
    let Some(origin) = &file.origin else {
        return Vec::new();
    };
    let sections = file
        .children
        .iter()
        .filter(|part| part.child.role != Role::File);

    let mut dependencies = Vec::new();
    for part in std::iter::once(file).chain(sections) {
        match part.manifest.as_deref() {
            Some(Manifest::KpackReference(reference)) => {
                dependencies.extend(kpack_archives(reference, &origin.path));
            }
            Some(Manifest::Triton(triton::Part::Pointer(path))) => {
                dependencies.push(Dependency {
                    path: origin.path.with_file_name(path),
                    key_prefix: None,
                });
            }
            Some(Manifest::TensileLibrary(library)) => {
                dependencies.extend(tensile_files(library, &origin.path, variables));
            }
            _ => {}
        }
    }
    dependencies
}

fn kpack_archives(reference: &kpack::Reference, library: &Path) -> Vec<Dependency> {
    let mut archives = Vec::new();
    for search_path in &reference.search_paths {
        let pattern = beside_real_file(library, search_path);
        let Some(Ok(entries)) = pattern.parent().map(std::fs::read_dir) else {
            continue;
        };

        for path in entries.flatten().map(|entry| entry.path()) {
            if kpack::is_archive_for(&pattern, &path) {
                archives.push(Dependency {
                    path,
                    key_prefix: Some(format!("{}#", reference.library_key)),
                });
            }
        }
    }
    archives
}

/// The files in the folder that the library would open, and in its folders for each GPU.
fn tensile_files(library: &TensileLibrary, path: &Path, variables: &Variables) -> Vec<Dependency> {
    let named = variables.get(library.facts.variable).map(PathBuf::from);
    let searched = library
        .folders()
        .map(|relative| beside_real_file(path, &relative));
    let Some(folder) = named.or_else(|| searched.into_iter().find(|folder| folder.is_dir())) else {
        return Vec::new();
    };

    let mut files = Vec::new();
    for entry in WalkDir::new(folder).max_depth(2).into_iter().flatten() {
        files.push(Dependency {
            path: entry.into_path(),
            key_prefix: None,
        });
    }
    files
}
