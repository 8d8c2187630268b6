//! Finds the Python distribution that installed a file, from the lists in `*.dist-info`.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::bytes::to_text;
use crate::model::Release;
use crate::scan::paths::normalised;

/// The names of the folders that Python installs distributions into.
const SITE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distribution {
    /// Its `.dist-info` folder.
    pub folder: PathBuf,
    pub release: Release,
}

/// Remembers the environments that it has read.
#[derive(Default)]
pub struct Distributions {
    /// For each folder that was looked into, the `.dist-info` folder of each file installed from there.
    environments: HashMap<PathBuf, HashMap<PathBuf, PathBuf>>,
}

impl Distributions {
    /// `root` is the path that was given. It may be an environment under any name, as
    /// `pip install --target` makes them.
    pub fn owner_of(&mut self, file: &Path, root: &Path) -> Option<Distribution> {
        let file = absolute(file);
        let root = absolute(root);
        for folder in file.ancestors().skip(1) {
            if folder != root && !SITE_FOLDERS.iter().any(|name| folder.ends_with(name)) {
                continue;
            }

            let owners = self
                .environments
                .entry(folder.into())
                .or_insert_with(|| read_environment(folder));
            if let Some(folder) = owners.get(&file) {
                return read_metadata(folder);
            }
        }
        None
    }
}

fn absolute(path: &Path) -> PathBuf {
    normalised(&std::path::absolute(path).unwrap_or_default())
}

fn read_environment(folder: &Path) -> HashMap<PathBuf, PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut infos: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    infos.retain(|path| path.extension() == Some("dist-info".as_ref()));
    infos.sort();

    let mut owners = HashMap::default();
    for info in infos {
        for line in read_text(&info.join("RECORD")).lines() {
            // A line is the path, a hash and a size. Only the path can have commas, and then quotes.
            let path = line
                .rsplitn(3, ',')
                .last()
                .unwrap_or_default()
                .trim_matches('"');
            if !path.ends_with(".py") && !path.ends_with(".pyc") {
                owners.insert(normalised(&folder.join(path)), info.clone());
            }
        }
    }
    owners
}

fn read_metadata(folder: &Path) -> Option<Distribution> {
    let metadata = read_text(&folder.join("METADATA"));
    let field = |name: &str| {
        let mut headers = metadata.lines().take_while(|line| !line.is_empty());
        headers.find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
    };
    let release = Release {
        project: field("Name:")?,
        version: field("Version:")?,
    };
    Some(Distribution {
        folder: folder.into(),
        release,
    })
}

/// Only a regular file is read, since opening a FIFO would wait for a writer.
fn read_text(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    to_text(&fs::read(path).unwrap_or_default()).into_owned()
}
