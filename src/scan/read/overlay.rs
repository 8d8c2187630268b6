//! Applies the layers of a container image in order, so that only the files of a running
//! container are left.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Found;
use crate::formats::container::{Entry, EntryKind, Role, lack_of_tar_end};

/// A file named `.wh.NAME` deletes `NAME`.
const WHITEOUT: &str = ".wh.";
/// A file of this name deletes all that lower layers have in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";

/// What is at a path. All hard links to a file have the same one.
#[derive(Clone)]
struct Inode {
    kind: EntryKind,
    /// The index of the layer that has the bytes, and their path there.
    source: (usize, String),
}

/// The files of the layers so far, by their paths.
#[derive(Default)]
struct Merged(BTreeMap<String, Inode>);

/// Applies the layers of every image at or below `found`. An image gets the listing of what is left.
pub fn apply(found: &mut Found) {
    found.children.iter_mut().for_each(apply);
    if !found
        .children
        .iter()
        .any(|child| child.child.tag.is_layer())
    {
        return;
    }

    let mut merged = Merged::default();
    for (index, layer) in found.children.iter_mut().enumerate() {
        let archive = archive_in(layer);
        // Some tools end a layer with its last file, and every runtime takes that.
        archive.faults.retain(|fault| *fault != lack_of_tar_end());
        merged.add_layer(index, std::mem::take(&mut archive.listing).into());
    }

    let names = merged.names();
    for (index, layer) in found.children.iter_mut().enumerate() {
        archive_in(layer).children.retain_mut(|file| {
            let name = names.get(&(index, plain(&file.child.label).into()));
            name.map(|&name| file.child.label = name.into()).is_some()
        });
    }

    for (path, inode) in &merged.0 {
        let name = names[&inode.source];
        let kind = if name == path {
            inode.kind.clone()
        } else {
            EntryKind::HardLink(name.into())
        };
        let path = path.clone();
        found.listing.push(Entry { path, kind });
    }
}

/// The tar archive that a layer is, or that it unpacks to.
fn archive_in(layer: &mut Found) -> &mut Found {
    let first = layer.children.first();
    if first.is_some_and(|child| child.child.role == Role::Member) {
        return &mut layer.children[0];
    }
    layer
}

fn plain(path: &str) -> &str {
    path.trim_matches('/')
}

impl Merged {
    fn add_layer(&mut self, index: usize, mut entries: Vec<Entry>) {
        // A whiteout deletes only what the layers below have.
        entries.retain(|entry| !self.apply_whiteout(plain(&entry.path)));

        for Entry { path, kind } in entries {
            let path = plain(&path);
            let source = (index, path.to_owned());
            let inode = match &kind {
                EntryKind::HardLink(target) => self.0.get(plain(target)).cloned(),
                _ => Some(Inode { kind, source }),
            };
            let Some(inode) = inode else { continue };
            if inode.kind != EntryKind::Folder {
                self.remove_below(&format!("{path}/"));
            }
            self.0.insert(path.into(), inode);
        }
    }

    /// Returns whether `path` is that of a whiteout.
    fn apply_whiteout(&mut self, path: &str) -> bool {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if name == OPAQUE_WHITEOUT {
            self.remove_below(folder);
        } else if let Some(deleted) = name.strip_prefix(WHITEOUT) {
            self.0.remove(&format!("{folder}{deleted}"));
            self.remove_below(&format!("{folder}{deleted}/"));
        }
        name.starts_with(WHITEOUT)
    }

    /// Removes all that is in `folder`, which ends in a slash.
    fn remove_below(&mut self, folder: &str) {
        let later = self.0.range(folder.to_owned()..);
        let below = later.take_while(|(path, _)| path.starts_with(folder));
        for path in Vec::from_iter(below.map(|(path, _)| path.clone())) {
            self.0.remove(&path);
        }
    }

    /// The name of each file that is left: its own, or else that of a hard link to it.
    fn names(&self) -> HashMap<&(usize, String), &str> {
        let mut names = HashMap::default();
        for (path, Inode { source, .. }) in &self.0 {
            if *path == source.1 || !names.contains_key(source) {
                names.insert(source, path.as_str());
            }
        }
        names
    }
}
