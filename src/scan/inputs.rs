//! Turns the paths that were given into a list of files, each once.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use crate::model::Origin;

#[derive(Default)]
pub struct Input {
    pub origin: Origin,
    pub size: u64,
    pub error: Option<String>,
    /// Of an archive, only the entries whose key starts with one of these. None means all.
    pub key_prefixes: Vec<String>,
}

/// A device and an inode.
type Identity = (u64, u64);

#[derive(Default)]
pub struct Inputs {
    list: Vec<Input>,
    /// A file's place in the list, and whether its path there is a link.
    files: HashMap<Identity, (usize, bool)>,
    folders: HashSet<Identity>,
}

/// Opening a FIFO would wait for a writer.
pub fn open_file(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

impl Inputs {
    pub fn expand(&mut self, paths: &[PathBuf]) -> Vec<Input> {
        for path in paths {
            let origin = Origin {
                path: path.clone(),
                relative: path.file_name().unwrap_or_default().into(),
            };
            match path.metadata() {
                Ok(metadata) if metadata.is_dir() => self.add_folder(path),
                Ok(metadata) if metadata.is_file() => self.add_file(origin, &metadata, false),
                Ok(_) => self.add_error(origin, "it is neither a regular file nor a folder"),
                Err(error) => self.add_error(origin, error),
            }
        }
        std::mem::take(&mut self.list)
    }

    /// A file that an input refers to, unless it was read already or is not there.
    pub fn follow(&mut self, path: PathBuf, key_prefixes: Vec<String>) -> Option<Input> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        let is_new = self
            .files
            .insert((metadata.dev(), metadata.ino()), (0, false))
            .is_none();
        let shown = std::env::current_dir()
            .ok()
            .and_then(|folder| Some(path.strip_prefix(folder).ok()?.into()));
        let origin = Origin {
            relative: path.file_name()?.into(),
            path: shown.unwrap_or(path),
        };
        is_new.then_some(Input {
            origin,
            size: metadata.len(),
            error: None,
            key_prefixes,
        })
    }

    fn add_folder(&mut self, root: &Path) {
        // Linked folders wait their turn, so that a file is named by its real path where it has one.
        let mut pending = std::collections::VecDeque::from([root.to_path_buf()]);
        while let Some(folder) = pending.pop_front() {
            let mut walk = WalkDir::new(&folder).sort_by_file_name().into_iter();
            while let Some(entry) = walk.next() {
                let origin = |path: &Path| Origin {
                    path: path.into(),
                    relative: path.strip_prefix(root).unwrap_or(path).into(),
                };
                let entry = match entry {
                    Ok(entry) => entry,
                    Err(error) => {
                        let cause = error
                            .io_error()
                            .map_or_else(|| error.to_string(), ToString::to_string);
                        self.add_error(origin(error.path().unwrap_or(&folder)), cause);
                        continue;
                    }
                };
                let is_link = entry.depth() > 0 && entry.path_is_symlink();
                match entry.path().metadata() {
                    Ok(metadata) if metadata.is_file() => {
                        self.add_file(origin(entry.path()), &metadata, is_link)
                    }
                    Ok(metadata) if metadata.is_dir() && is_link => {
                        pending.push_back(entry.into_path())
                    }
                    Ok(metadata)
                        if metadata.is_dir()
                            && !self.folders.insert((metadata.dev(), metadata.ino())) =>
                    {
                        walk.skip_current_dir()
                    }
                    Err(error) if !is_link => self.add_error(origin(entry.path()), error),
                    // Dangling links, sockets and FIFOs hold nothing.
                    _ => {}
                }
            }
        }
    }

    fn add_file(&mut self, origin: Origin, metadata: &Metadata, is_link: bool) {
        let (index, was_link) = self
            .files
            .entry((metadata.dev(), metadata.ino()))
            .or_insert((self.list.len(), is_link));
        if *index == self.list.len() {
            self.list.push(Input {
                origin,
                size: metadata.len(),
                ..Input::default()
            });
        } else if *was_link && !is_link {
            (self.list[*index].origin, *was_link) = (origin, false);
        }
    }

    fn add_error(&mut self, origin: Origin, cause: impl ToString) {
        self.list.push(Input {
            origin,
            error: Some(cause.to_string()),
            ..Input::default()
        });
    }
}
