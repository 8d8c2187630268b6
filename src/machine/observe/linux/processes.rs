//! The processes in the log, and the libraries that each has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::log::{Record, RecordId, Records};
use crate::base::linker::Binary;
use crate::machine::observe::{file_name, locate};
use crate::model::{ObservedFile, ObservedProcess, UnmetRequest};

#[derive(Default)]
pub struct Processes<'a> {
    /// For each process, the one whose program it runs: itself, or the one that it was forked from.
    programs: HashMap<RecordId, RecordId>,
    loaded: BTreeMap<RecordId, Loaded<'a>>,
    pids: HashMap<RecordId, u32>,
    exited: BTreeSet<RecordId>,
}

/// The files of one program, in the order in which they came.
#[derive(Default)]
struct Loaded<'a> {
    files: Vec<File<'a>>,
    /// The calls of `dlopen` and `exec` that no library has answered.
    requests: Vec<&'a Record>,
}

#[derive(PartialEq, Eq, Hash)]
struct File<'a> {
    /// What other records call it. The program's own is empty.
    name: &'a OsStr,
    path: PathBuf,
    /// The name of the file that opened it with `dlopen`.
    opened_by: Option<&'a OsStr>,
}

impl<'a> Processes<'a> {
    pub fn read(records: &'a Records) -> Self {
        let mut processes = Self::default();
        for (&id, record) in records {
            let program = processes.programs.get(&record.process());
            let loaded = program.and_then(|program| processes.loaded.get_mut(program));
            match (record.kind(), loaded) {
                (b"process", _) => processes.add(id, record),
                (b"library", Some(loaded)) => loaded.add(record),
                (b"request", Some(loaded)) => loaded.requests.push(record),
                (b"exit", _) => drop(processes.exited.insert(record.process())),
                _ => {}
            }
        }
        processes
    }

    fn add(&mut self, id: RecordId, record: &Record) {
        self.pids.extend(record.number("pid").map(|pid| (id, pid)));
        let parent = record.number("forked-from").unwrap_or_default();
        let program = *self.programs.get(&parent).unwrap_or(&id);
        self.programs.insert(id, program);
        if program == id {
            self.loaded.entry(id).or_default().files.push(File {
                name: "".as_ref(),
                path: record.path("program").unwrap_or_default(),
                opened_by: None,
            });
        }
    }

    /// The path of the file that a field of `record` names.
    pub fn file(&self, record: &Record, key: &'static str) -> Option<&Path> {
        let name = record.get(key)?;
        let loaded = self.loaded.get(self.programs.get(&record.process())?)?;
        let file = loaded.files.iter().rfind(|file| file.name == name)?;
        Some(&file.path)
    }

    /// Whether it has ended in an orderly way, and outside any call.
    pub fn has_exited(&self, process: RecordId) -> bool {
        self.exited.contains(&process)
    }

    pub fn is_alive(&self, process: RecordId) -> bool {
        // A process that has ended, and that nobody has waited for, has no program any more.
        let has_program = |pid| std::fs::read_link(format!("/proc/{pid}/exe")).is_ok();
        self.pids.get(&process).is_some_and(has_program)
    }

    /// One for each different program, starting with that of the process `first`.
    pub fn programs(&self, first: Option<RecordId>) -> Vec<ObservedProcess> {
        let first = first.and_then(|process| self.loaded.get(self.programs.get(&process)?));
        let mut seen = HashSet::default();
        let mut linked_names = HashMap::default();

        let all = first.into_iter().chain(self.loaded.values());
        let different = all.filter(|loaded| seen.insert(&loaded.files));
        different
            .map(|loaded| loaded.trace(&mut linked_names))
            .collect()
    }

    pub fn unmet_requests(&self) -> Vec<UnmetRequest> {
        let mut unmet = BTreeMap::new();
        for loaded in self.loaded.values() {
            for request in &loaded.requests {
                let requester = self
                    .file(request, "caller")
                    .unwrap_or(&loaded.files[0].path);
                let library = request.text("name").unwrap_or_default();
                unmet.insert(library, (request, requester));
            }
        }

        let describe = |(library, (request, requester)): (String, (&&Record, &Path))| {
            let is_program = request.get("caller").is_none();
            let file = if library.contains('/') {
                request.path("path").filter(|path| path.is_file())
            } else {
                is_program.then(|| locate(library.as_ref())).flatten()
            };
            UnmetRequest {
                library,
                file,
                requester: requester.into(),
            }
        };
        unmet.into_iter().map(describe).collect()
    }
}

impl<'a> Loaded<'a> {
    fn add(&mut self, library: &'a Record) {
        let name = library.get("name").unwrap_or_default();
        let asks_for_it = |request: &mut &Record| {
            Path::new(request.get("name").unwrap_or_default()).file_name()
                == Path::new(name).file_name()
        };
        let request = self.requests.pop_if(asks_for_it);
        self.files.push(File {
            name,
            path: library.path("path").unwrap_or_default(),
            opened_by: request.and_then(|request| request.get("caller")),
        });
    }

    /// Works out which file brought in which. `linked_names` keeps what each file links.
    fn trace(&self, linked_names: &mut HashMap<PathBuf, Vec<String>>) -> ObservedProcess {
        let mut first_to_link = HashMap::<String, usize>::default();
        let mut files = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let earlier = &self.files[..index];
            let parent = match file.opened_by {
                Some(name) => earlier.iter().position(|other| other.name == name),
                None => first_to_link.get(&file_name(&file.path)).copied(),
            };
            files.push(ObservedFile {
                path: file.path.clone(),
                loaded_by: (index > 0).then(|| parent.unwrap_or(0)),
                is_opened_at_run_time: file.opened_by.is_some(),
            });

            let read = || Binary::open(&file.path).unwrap_or_default().needed;
            for name in linked_names.entry(file.path.clone()).or_insert_with(read) {
                first_to_link.entry(name.clone()).or_insert(index);
            }
        }
        ObservedProcess { files }
    }
}
