//! Finds the Python distribution that installed a file, from the lists in `*.dist-info`.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::base::bytes::to_text;
use crate::base::path::SlashPath;
use crate::base::variables::Variables;
use crate::formats::side::claims::Headers;
use crate::model::Release;

/// The names of the folders that Python installs distributions into.
const SITE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
/// The words that mark a link as the one for bug reports.
const ISSUE_WORDS: [&str; 3] = ["issue", "bug", "tracker"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distribution {
    /// Its `.dist-info` folder.
    pub folder: PathBuf,
    pub release: Release,
    /// Where its makers take bug reports.
    pub issues: Option<String>,
}

/// Finds the owners of files, and reads each Python environment only once.
pub struct Distributions {
    /// The folders in `PYTHONPATH`.
    python_path: Vec<SlashPath>,
    /// For each folder that was looked into, the `.dist-info` folder of each file installed from there.
    environments: HashMap<PathBuf, HashMap<SlashPath, PathBuf>>,
}

impl Distributions {
    pub fn new(variables: &Variables) -> Self {
        let list = variables.get("PYTHONPATH").unwrap_or_default();
        let folders = std::env::split_paths(list).map(|folder| SlashPath::absolute(&folder));
        Self {
            python_path: folders.collect(),
            environments: HashMap::default(),
        }
    }

    fn is_searched_by_python(&self, folder: &Path) -> bool {
        SITE_FOLDERS.iter().any(|name| folder.ends_with(name))
            || self
                .python_path
                .iter()
                .any(|searched| &**searched == folder)
    }

    /// The distribution that installed `file`. `root` is the path that was given, which may be an
    /// environment under any name, as `pip install --target` makes them.
    pub fn owner_of(&mut self, file: &Path, root: &Path) -> Option<Distribution> {
        let file = SlashPath::absolute(file);
        let root = SlashPath::absolute(root);
        for folder in file.ancestors().skip(1) {
            if folder != &*root && !self.is_searched_by_python(folder) {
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

fn read_environment(folder: &Path) -> HashMap<SlashPath, PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut infos: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    infos.retain(|path| path.extension() == Some("dist-info".as_ref()));
    infos.sort();

    let mut owners = HashMap::default();
    for info in infos {
        for line in read_text(&info.join("RECORD")).lines() {
            // A line is the path, a hash and a size. Only the path can have commas, and then quotes.
            let quoted = line.rsplitn(3, ',').last().unwrap_or_default();
            let path = quoted.trim_matches('"');
            if !path.ends_with(".py") && !path.ends_with(".pyc") {
                owners.insert(SlashPath::normalised(&folder.join(path)), info.clone());
            }
        }
    }
    owners
}

fn read_metadata(folder: &Path) -> Option<Distribution> {
    let metadata = Headers::parse(read_text(&folder.join("METADATA")).as_bytes());
    let field = |name| metadata.all(name).next().map(String::from);
    let release = Release {
        project: field("Name")?,
        version: field("Version")?,
    };
    Some(Distribution {
        folder: folder.into(),
        release,
        issues: issue_address(&metadata),
    })
}

/// The address in a header such as `Project-URL: Bug Tracker, https://example.org/issues`, or else
/// the issues of a project that is hosted on GitHub.
fn issue_address(metadata: &Headers) -> Option<String> {
    let links = metadata
        .all("Project-URL")
        .filter_map(|link| link.split_once(','));
    let home_pages = metadata.all("Home-page").map(|address| ("", address));

    let mut hosted = None;
    for (label, address) in home_pages.chain(links) {
        let address = address.trim().trim_end_matches('/');

        let label = label.to_ascii_lowercase();
        if ISSUE_WORDS.iter().any(|word| label.contains(word)) {
            return Some(address.into());
        }
        let repository = address.strip_prefix("https://github.com/");
        if repository.is_some_and(|name| name.split('/').count() == 2) {
            hosted.get_or_insert(format!("{}/issues", address.trim_end_matches(".git")));
        }
    }
    hosted
}

/// Only a regular file is read, since opening a FIFO would wait for a writer.
fn read_text(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    to_text(&fs::read(path).unwrap_or_default()).into_owned()
}
