//! Reads what the dynamic linker writes under `LD_DEBUG=files`.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::model::{ObservedFile, ObservedProcess, UnmetRequest};

#[derive(Default)]
pub struct Trace {
    /// False if no dynamic linker wrote a log.
    pub has_logs: bool,
    /// One for each different program that ran.
    pub processes: Vec<ObservedProcess>,
    /// The last request for each library that did not start.
    pub unmet_requests: BTreeMap<String, UnmetRequest>,
}

/// A file's demand for a library.
struct Request<'a> {
    name: &'a str,
    requester: &'a str,
    is_at_run_time: bool,
}

/// A library that was loaded, and the request that it met.
struct Library<'a> {
    path: &'a str,
    request: Request<'a>,
}

/// The libraries that each file has asked for, by the name of that file.
type Children<'a> = BTreeMap<&'a str, Vec<&'a Library<'a>>>;

/// Reads the logs in `folder`. Each process has one, named after its id.
pub fn read_folder(folder: &Path) -> Trace {
    let mut logs: Vec<PathBuf> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    // A shorter number is a smaller one, so this is the order of the ids.
    logs.sort_by_key(|path| (path.as_os_str().len(), path.clone()));

    let mut trace = Trace {
        has_logs: !logs.is_empty(),
        ..Trace::default()
    };
    for log in logs {
        let bytes = fs::read(log).unwrap_or_default();
        read(&String::from_utf8_lossy(&bytes), &mut trace);
    }
    trace
}

fn read(log: &str, trace: &mut Trace) {
    let loaded = loaded_libraries(log, &mut trace.unmet_requests);
    let mut children = Children::new();
    for library in &loaded {
        let requester = library.request.requester;
        children.entry(requester).or_default().push(library);
    }

    // A log has several programs if its process has replaced itself.
    let is_library = |name: &str| loaded.iter().any(|library| library.path == name);
    for name in children.keys().filter(|name| !is_library(name)) {
        let process = process(name, &children);
        if !trace.processes.contains(&process) {
            trace.processes.push(process);
        }
    }
}

/// Pairs each request in `log` with the library that met it, and adds the others to `unmet`.
fn loaded_libraries<'a>(
    log: &'a str,
    unmet: &mut BTreeMap<String, UnmetRequest>,
) -> Vec<Library<'a>> {
    let mut waiting = Vec::new();
    let mut loaded = Vec::new();
    for (_process_id, line) in log.lines().filter_map(|line| line.split_once(":\t")) {
        if let Some(request) = Request::parse(line) {
            waiting.push(request);
        } else if let Some(path) = line.strip_prefix("calling init: ")
            && let Some(index) = waiting.iter().rposition(|request| request.is_met_by(path))
        {
            let request = waiting.remove(index);
            loaded.push(Library { path, request });
        }
    }

    // A library never starts if one that it links ends the process. It was loaded all the same, as
    // its own request for that one shows.
    let requesters = Vec::from_iter(loaded.iter().map(|library| library.request.requester));
    for request in waiting {
        if let Some(&path) = requesters.iter().find(|path| request.is_met_by(path)) {
            loaded.push(Library { path, request });
        } else {
            let unmet_request = UnmetRequest {
                library: request.name.into(),
                requester: path_of(request.requester),
            };
            unmet.insert(request.name.into(), unmet_request);
        }
    }
    loaded
}

/// The log calls a program by the name under which it was started.
fn path_of(name: &str) -> PathBuf {
    super::locate(name.as_ref()).unwrap_or_else(|| name.into())
}

/// The program called `name` and all that it has loaded, breadth first.
fn process(name: &str, children: &Children) -> ObservedProcess {
    let mut files = vec![ObservedFile {
        path: path_of(name),
        loaded_by: None,
        is_opened_at_run_time: false,
    }];

    let mut indexes = HashMap::from_iter([(name, 0)]);
    let mut queue = VecDeque::from([name]);
    while let Some(parent) = queue.pop_front() {
        for Library { path, request } in children.get(parent).into_iter().flatten() {
            if !indexes.contains_key(path) {
                indexes.insert(*path, files.len());
                queue.push_back(path);
                files.push(ObservedFile {
                    path: path.into(),
                    loaded_by: Some(indexes[parent]),
                    is_opened_at_run_time: request.is_at_run_time,
                });
            }
        }
    }
    ObservedProcess { files }
}

impl<'a> Request<'a> {
    /// Reads a line such as `file=libfft.so [0];  needed by ./app [0]`.
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.strip_prefix("file=")?.split_once(";  ")?;
        let at_run_time = rest.strip_prefix("dynamically loaded by ");
        let requester = at_run_time.or(rest.strip_prefix("needed by "))?;
        Some(Self {
            name: name.rsplit_once(" [")?.0,
            requester: requester.strip_suffix(']')?.rsplit_once(" [")?.0,
            is_at_run_time: at_run_time.is_some(),
        })
    }

    fn is_met_by(&self, path: &str) -> bool {
        // What comes after a token such as `$ORIGIN` is still the end of the path.
        let end = match self.name.rsplit_once('$') {
            Some((_, rest)) => rest.split_once('/').map_or(rest, |(_, end)| end),
            None if self.name.contains('/') => return self.name == path,
            None => self.name,
        };
        Path::new(path).ends_with(end)
    }
}
