//! Programs, and the libraries that they have in one process.

use std::borrow::Cow;
use std::path::PathBuf;

use foldhash::HashSet;

use super::Runtime;
use crate::base::facts::runtime_files;
use crate::base::linker::RefusedFile;

/// Of a longer chain of libraries, only the end is shown.
const MAX_CHAIN: usize = 12;

/// What is known about the way that the inputs come together in processes.
#[derive(Default, Clone)]
pub struct Programs {
    pub list: Vec<Program>,
    /// The names of libraries with GPU code that an input links, and that were not read.
    pub unread_libraries: Vec<String>,
}

/// An executable with its libraries. With `--deps`, a library counts as a program too.
#[derive(Default, Clone)]
pub struct Program {
    /// The path that was given, and that led to it.
    pub root: PathBuf,
    /// The program itself, and then its libraries in the order in which they are loaded.
    pub files: Vec<LoadedFile>,
    pub missing: Vec<MissingLibrary>,
    /// It is meant to run here, so this machine has to have its libraries.
    pub is_for_this_machine: bool,
}

#[derive(Default, Clone)]
pub struct LoadedFile {
    /// It ends in the name under which the file was loaded.
    pub path: PathBuf,
    /// With all links resolved.
    pub real_path: PathBuf,
    /// The index of the earlier file that brought it in. The program itself has none.
    pub loaded_by: Option<usize>,
    /// No file links it: the program opened it while it ran.
    pub is_opened_at_run_time: bool,
    /// It came from the system's folders, and another machine would have its own.
    pub is_from_system: bool,
    /// A process loaded it, and it is no longer there.
    pub has_vanished: bool,
    /// Nothing that the program did calls for a look at its code.
    pub is_left_unread: bool,
    /// The release, if it is a runtime whose version decides what loads.
    pub runtime: Option<Runtime>,
}

#[derive(Clone)]
pub struct MissingLibrary {
    pub name: String,
    /// The index of the file that links it.
    pub needed_by: usize,
    /// A file of that name, or of another version, in a folder that is not searched for it.
    pub near_miss: Option<PathBuf>,
    /// The file that the search finds, if the trouble is with that.
    pub refused: Option<RefusedFile>,
}

impl LoadedFile {
    pub fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }
}

impl Program {
    /// The file at `index`, the one that brought it in, and so on up to the program.
    fn ancestry(&self, index: usize) -> impl Iterator<Item = &LoadedFile> {
        let parent = |file: &&LoadedFile| Some(&self.files[file.loaded_by?]);
        std::iter::successors(Some(&self.files[index]), parent)
    }

    /// How a file comes into the process, as in `app > libsolver.so > libfft.so`.
    pub fn chain(&self, index: usize) -> String {
        let mut steps = Vec::new();
        for file in self.ancestry(index) {
            if steps.len() == MAX_CHAIN && file.loaded_by.is_some() {
                steps.push(format!("{} > …", self.files[0].name()));
                break;
            } else if file.is_opened_at_run_time {
                steps.push(format!("{} (opened at run time)", file.name()));
            } else {
                steps.push(file.name().into_owned());
            }
        }
        steps.reverse();
        steps.join(" > ")
    }

    /// Its files, but none that is a runtime's own or is there only because a runtime links it.
    pub fn own_files(&self) -> Vec<&LoadedFile> {
        let mut own = Vec::new();
        let mut runtime_parts = HashSet::default();
        for (index, file) in self.files.iter().enumerate() {
            let is_runtime_part = file.loaded_by.is_some_and(|parent| {
                runtime_parts.contains(&parent) || runtime_files::is_runtime_part(&file.name())
            });
            if is_runtime_part {
                runtime_parts.insert(index);
            } else {
                own.push(file);
            }
        }
        own
    }
}

impl Programs {
    /// The files of all the programs.
    pub fn files(&self) -> impl Iterator<Item = &LoadedFile> {
        self.list.iter().flat_map(|program| &program.files)
    }

    /// Whether a program that is meant to run here will not find that library.
    pub fn lacks(&self, library: &str) -> bool {
        let local = self.list.iter().filter(|it| it.is_for_this_machine);
        let mut missing = local.flat_map(|program| &program.missing);
        missing.any(|missing| missing.name == library)
    }

    /// The runtimes that the programs get, each program's own first. One that merely happens to be
    /// installed here says nothing about a program that is meant for another machine.
    pub fn runtimes(&self) -> Vec<Runtime> {
        let mut runtimes = Vec::new();
        for program in &self.list {
            for file in &program.files {
                if program.is_for_this_machine || !file.is_from_system {
                    runtimes.extend(file.runtime.clone());
                }
            }
        }
        runtimes
    }
}
