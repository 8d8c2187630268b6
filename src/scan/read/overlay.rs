//! Applies the layers of a container image in order, so that only the files of a running
//! container are left.

use foldhash::HashSet;

use super::Found;
use crate::base::wording::file_name;
use crate::formats::container::{Role, Tag};

/// A file named `.wh.NAME` deletes `NAME`.
const WHITEOUT: &str = ".wh.";
/// A file of this name deletes all that lower layers have in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";

/// What the layers above have replaced or deleted.
#[derive(Default)]
struct Hidden {
    /// These paths and all below them.
    paths: HashSet<String>,
    /// All that is below these.
    emptied: HashSet<String>,
    /// These paths themselves, since they are folders now.
    folders: HashSet<String>,
}

/// Applies the layers of every image at or below `found`.
pub fn apply(found: &mut Found) {
    let mut hidden = Hidden::default();
    // The lowest layer comes first.
    for layer in found.children.iter_mut().rev() {
        apply(layer);
        if !matches!(layer.child.tag, Tag::Layer) {
            continue;
        }
        let archive = archive_in(layer);
        let own = [archive.listing.as_slice(), &archive.empty_files].concat();
        archive
            .children
            .retain(|file| !hidden.has(&file.child.label) && !is_whiteout(&file.child.label));
        archive.listing.retain(|path| !hidden.has(path));
        found.listing.append(&mut archive.listing);
        own.iter().for_each(|path| hidden.add(path));
    }
}

/// It is empty and has the name of a library, but it is not a damaged one.
fn is_whiteout(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with(WHITEOUT)
}

/// The tar archive that a layer is, or that it unpacks to.
fn archive_in(layer: &mut Found) -> &mut Found {
    if layer
        .children
        .first()
        .is_some_and(|child| child.child.role == Role::Member)
    {
        return &mut layer.children[0];
    }
    layer
}

impl Hidden {
    fn add(&mut self, path: &str) {
        let path = path.trim_start_matches('/');
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if name.is_empty() {
            self.folders.insert(folder.trim_end_matches('/').into());
        } else if name == OPAQUE_WHITEOUT {
            self.emptied.insert(folder.trim_end_matches('/').into());
        } else {
            self.paths.insert(format!(
                "{folder}{}",
                name.strip_prefix(WHITEOUT).unwrap_or(name)
            ));
        }
    }

    fn has(&self, path: &str) -> bool {
        let path = path.trim_matches('/');
        let mut above = path
            .match_indices('/')
            .map(|(slash, _)| &path[..slash])
            .chain([""]);
        self.paths.contains(path)
            || self.folders.contains(path)
            || above.any(|folder| self.paths.contains(folder) || self.emptied.contains(folder))
    }
}
