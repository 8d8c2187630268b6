//! Sorts the files that were read by where their libraries are searched for: a folder that was
//! given, an archive, a container image, or just this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::base::linker::{FileSystem, Search, Stored};
use crate::base::path::SlashPath;
use crate::base::variables::Variables;
use crate::formats::container::{EntryKind, Role, Tag};
use crate::formats::side::Manifest;
use crate::scan::read::Found;

/// Files that find one another in the same way.
pub struct Tree<'a> {
    pub search: Search,
    /// The files that were read.
    pub files: Vec<TreeFile<'a>>,
}

pub struct TreeFile<'a> {
    /// As the tree's file system knows it.
    pub path: PathBuf,
    /// The path that was given, and that led to it.
    pub root: PathBuf,
    pub found: &'a mut Found,
}

/// Gives `visit` each tree on disk, and then each archive. `variables` are this machine's.
pub fn for_each(inputs: &mut [Found], variables: &Variables, visit: &mut dyn FnMut(Tree)) {
    // The files that were named one by one share a tree.
    let mut folders = BTreeMap::<usize, (FileSystem, Vec<TreeFile>)>::new();
    let mut positions = HashMap::default();
    for (position, found) in inputs.iter_mut().enumerate() {
        let origin = found.origin.clone().unwrap_or_default();
        let folder = (origin.path != origin.root).then(|| origin.root.clone());
        let first = *positions.entry(folder.clone()).or_insert(position);
        let (system, files) = folders.entry(first).or_insert_with(|| {
            let system = folder.as_deref().map(FileSystem::of_folder);
            (system.unwrap_or_default(), Vec::new())
        });

        let path = match system.root() {
            Some(root) => root.join(&*origin.relative),
            None => origin.path,
        };
        let root = origin.root;
        files.push(TreeFile { path, root, found });
    }
    for (system, files) in folders.into_values() {
        let search = search_among(system, variables, &Variables::default());
        visit(Tree { search, files });
    }

    for found in inputs {
        let origin = found.origin.clone().unwrap_or_default();
        let path = SlashPath::absolute(&origin.path);
        visit_archives(found, &path, &origin.root, variables, visit);
    }
}

/// A whole system has its `own` variables, in place of this machine's.
fn search_among(files: FileSystem, machine: &Variables, own: &Variables) -> Search {
    let variables = if files.is_whole_system() {
        own
    } else {
        machine
    };
    Search::among(files, variables)
}

/// `path` is that of the file that `node` is or is in.
fn visit_archives(
    node: &mut Found,
    path: &Path,
    root: &Path,
    variables: &Variables,
    visit: &mut dyn FnMut(Tree),
) {
    if !node.listing.is_empty() && has_files(node) {
        visit(archive_tree(node, path, root, variables));
    }
    for child in &mut node.children {
        if child.child.role == Role::File {
            let path = path.join(member_path(&child.child.label));
            visit_archives(child, &path, root, variables, visit);
        } else if child.child.role == Role::Member {
            visit_archives(child, path, root, variables, visit);
        }
    }
}

fn has_files(archive: &Found) -> bool {
    let mut children = archive.children.iter();
    children.any(|child| child.binary.is_some() || has_files(child))
}

fn archive_tree<'a>(
    archive: &'a mut Found,
    path: &Path,
    root: &Path,
    variables: &Variables,
) -> Tree<'a> {
    // An archive of a root file system may have that in a folder.
    let top = top_folder(archive).unwrap_or_default();
    let below_top = |name: &str| {
        let path = member_path(name);
        path.strip_prefix(&top).unwrap_or(&path).to_path_buf()
    };

    let mut stored = HashMap::default();
    for entry in &archive.listing {
        let content = match &entry.kind {
            EntryKind::Folder => Stored::Folder,
            EntryKind::EmptyFile => Stored::Empty,
            EntryKind::Symlink(target) => Stored::Link(target.into()),
            EntryKind::HardLink(target) => Stored::Link(Path::new("/").join(below_top(target))),
            EntryKind::File | EntryKind::Other => Stored::Unread,
        };
        stored.insert(below_top(&entry.path), content);
    }

    let image_variables = archive
        .children
        .iter()
        .find_map(|child| match &child.child.tag {
            Tag::Layer(variables) => Some(variables.clone()),
            _ => None,
        });
    let path = path.join(&top);
    let mut files = Vec::new();
    for found in files_in(archive) {
        let relative = below_top(&found.child.label);
        if let Some(binary) = &found.binary {
            stored.insert(relative.clone(), Stored::Binary(binary.clone()));
        } else if let Some(Manifest::Setting(bytes)) = found.manifest.as_deref() {
            stored.insert(relative.clone(), Stored::Text(bytes.clone()));
        }
        files.push(TreeFile {
            path: path.join(relative),
            root: root.into(),
            found,
        });
    }

    let system = FileSystem::of_archive(path, stored, image_variables.is_some());
    let search = search_among(system, variables, &image_variables.unwrap_or_default());
    Tree { search, files }
}

/// The one folder that holds all of an archive, if `usr` is in that.
fn top_folder(archive: &Found) -> Option<PathBuf> {
    let paths = || archive.listing.iter().map(|entry| member_path(&entry.path));
    let usr = paths().find(|path| path.iter().nth(1).is_some_and(|name| name == "usr"))?;
    let top = PathBuf::from(usr.iter().next()?);
    paths()
        .all(|path| path.starts_with(&top) || path == Path::new(""))
        .then_some(top)
}

/// The files of an archive, or of all layers of an image.
fn files_in(archive: &mut Found) -> Vec<&mut Found> {
    let mut files = Vec::new();
    for child in &mut archive.children {
        if child.child.role == Role::File {
            files.push(child);
        } else {
            files.extend(files_in(child));
        }
    }
    files
}

fn member_path(name: &str) -> PathBuf {
    SlashPath::of_member(name.trim_start_matches('/')).to_path_buf()
}
