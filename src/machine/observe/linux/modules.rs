//! Finds the files that a program's code came from.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::log::{Record, Records, of_kind};
use crate::formats::side::triton;
use crate::machine::observe::file_name;

/// How the folder's name starts in which Triton writes a file before it moves it into the entry.
const UNFINISHED: &str = "tmp.pid_";
/// Fewer bytes than this are alike in too many files: they are only a header.
const MIN_TELLING_SIZE: usize = 64;

/// The files that a program has opened, of those that may hold code.
pub struct OpenedFiles {
    /// Those that are named like code, or like a part of a cache entry.
    named: Vec<PathBuf>,
    named_by_size: HashMap<u64, Vec<PathBuf>>,
    /// For each of the recorder's copies, the files that were opened just before it was made.
    recent: HashMap<String, Vec<PathBuf>>,
}

impl OpenedFiles {
    pub fn read(records: &Records) -> Self {
        let paths = of_kind(records, "file").filter_map(|(_, file)| file.path("path"));
        let mut seen = BTreeSet::new();
        let named = Vec::from_iter(paths.map(finished).filter(|path| seen.insert(path.clone())));

        let mut named_by_size = HashMap::<u64, Vec<PathBuf>>::default();
        for path in &named {
            if let Ok(metadata) = path.metadata() {
                named_by_size
                    .entry(metadata.len())
                    .or_default()
                    .push(path.clone());
            }
        }

        let recent = |(_, sources): (_, &Record)| {
            let paths = sources
                .all("recent")
                .map(|path| Path::new(path).components().collect());
            Some((sources.text("copy")?, paths.collect()))
        };
        Self {
            named,
            named_by_size,
            recent: of_kind(records, "sources").filter_map(recent).collect(),
        }
    }

    /// The folders of the entries of Triton's cache that were read or written. Inductor has one too.
    pub fn cache_entries(&self) -> Vec<PathBuf> {
        let folders = BTreeSet::from_iter(self.named.iter().filter_map(|path| path.parent()));
        let is_entry = |folder: &&Path| {
            let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
            files.any(|file| {
                let name = file_name(&file.path());
                [triton::GROUP, triton::POINTER]
                    .iter()
                    .any(|part| (part.matches)(&name, &[]))
            })
        };
        folders
            .into_iter()
            .filter(is_entry)
            .map(PathBuf::from)
            .collect()
    }

    /// The file that has the same bytes as the recorder's `copy`.
    pub fn source_of(&self, copy: &Path) -> Option<PathBuf> {
        let size = copy.metadata().ok()?.len();
        let recent = self.recent.get(&file_name(copy)).into_iter().flatten();
        let named = self.named_by_size.get(&size).into_iter().flatten();
        let mut candidates = recent.chain(named).filter(|path| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.len() == size && size > 0)
        });
        candidates
            .find(|path| fs::read(path).ok() == fs::read(copy).ok())
            .cloned()
    }

    /// The same for bytes that may be damaged. Their length was a guess, so it need not agree.
    pub fn source_of_damaged(&self, copy: &Path) -> Option<PathBuf> {
        let bytes = fs::read(copy).ok()?;
        let recent = self
            .recent
            .get(&file_name(copy))
            .map_or(&[][..], Vec::as_slice);
        let is_source = |path: &&PathBuf| {
            let Some(start) = start_of(path, bytes.len() + 1) else {
                return false;
            };
            // Bytes in no known form were kept up to their first zero.
            let is_same_text = start == bytes || start.strip_suffix(&[0]) == Some(&bytes);
            let shared = start.len().min(bytes.len());
            (is_same_text && (shared > 0 || self.named.contains(path)))
                || (shared >= MIN_TELLING_SIZE && start[..shared] == bytes[..shared])
        };
        recent
            .iter()
            .chain(self.named.iter().rev())
            .find(is_source)
            .cloned()
    }
}

fn start_of(path: &Path, size: usize) -> Option<Vec<u8>> {
    // Opening a FIFO would wait for a writer.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut start = Vec::new();
    file.take(size as u64).read_to_end(&mut start).ok()?;
    Some(start)
}

/// Where a file is once Triton has moved it into place.
fn finished(path: PathBuf) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if file_name(folder).starts_with(UNFINISHED) => {
            folder.with_file_name(name)
        }
        _ => path,
    }
}
