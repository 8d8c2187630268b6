//! Finds the libraries that the inputs link.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Input;
use super::loaded_file::loaded_file;
use crate::base::bytes::mapping::Mapping;
use crate::base::elf::Elf;
use crate::base::linker::{Binary, Closure, FoundBy, Search};
use crate::base::variables::Variables;
use crate::formats::container::DEVICE_SECTIONS;
use crate::model::{LoadedFile, MissingLibrary, Observation, Program, Programs, UnmetRequest};
use crate::scan::open_file;

/// Which linked libraries are read along with the inputs.
#[derive(Default, Clone)]
pub enum Links {
    #[default]
    None,
    /// Those of each executable that was named directly.
    OfExecutables { is_for_this_machine: bool },
    /// Those of every executable and library on disk.
    OfAll,
    /// Those that a command was seen to load.
    Observed(Observation),
}

impl Links {
    /// Whether the libraries are those that a program on this machine would get.
    pub fn are_of_this_machine(&self) -> bool {
        match self {
            Self::None => false,
            Self::OfExecutables {
                is_for_this_machine,
            } => *is_for_this_machine,
            Self::OfAll | Self::Observed(_) => true,
        }
    }
}

/// Where toolkits are installed that the dynamic linker is often not told of. Each release has a
/// folder of its own, whose name starts like this.
const TOOLKIT_ROOTS: [(&str, &str); 2] = [("/opt", "rocm"), ("/usr/local", "cuda")];

pub fn find(inputs: &[Input], links: &Links, variables: &Variables) -> Programs {
    let search = Search::new(variables);
    match links {
        Links::None => return Programs::default(),
        Links::Observed(observation) => return observed(observation, &search),
        Links::OfExecutables { .. } | Links::OfAll => {}
    }

    let input_names = input_names(inputs);
    let mut programs = Programs::default();
    let mut unfollowed = Vec::new();
    for input in inputs.iter().filter(|input| may_be_binary(input)) {
        let Some(closure) = Closure::of(&input.origin.path, &search) else {
            continue;
        };
        let is_executable = closure.members[0].binary.is_executable;
        let is_named = input.origin.path == input.origin.root;
        let mut program = program_of(closure, &input_names);
        program.root = input.origin.root.clone();
        program.is_for_this_machine = links.are_of_this_machine();

        // A library's host may have opened another of the inputs before it.
        if !is_executable {
            let is_among_inputs =
                |library: &MissingLibrary| input_names.contains_key(&library.name);
            program.missing.retain(|library| !is_among_inputs(library));
        }
        if matches!(links, Links::OfAll) || (is_executable && is_named) {
            programs.list.push(program);
        } else {
            unfollowed.push(program);
        }
    }

    programs.unread_libraries = unread_libraries(&unfollowed, &programs.list, inputs);
    programs
}

fn observed(observation: &Observation, search: &Search) -> Programs {
    let mut programs = Programs::default();
    for process in &observation.processes {
        let mut program = Program {
            root: process.files[0].path.clone(),
            is_for_this_machine: true,
            ..Program::default()
        };
        for file in &process.files {
            let binary = Binary::open(&file.path);
            program.files.push(LoadedFile {
                loaded_by: file.loaded_by,
                is_opened_at_run_time: file.is_opened_at_run_time,
                has_vanished: binary.is_none() && file.loaded_by.is_some(),
                ..loaded_file(&file.path, &binary.unwrap_or_default())
            });
        }
        programs.list.push(program);
    }

    // A program that lacks a library never starts, and a static one leaves no trace.
    if let Some(path) = &observation.executable
        && let Some(closure) = Closure::of(path, search)
        && (!closure.missing.is_empty() || programs.list.is_empty())
    {
        let program = program_of(closure, &HashMap::default());
        programs.list.push(Program {
            root: path.clone(),
            is_for_this_machine: true,
            ..program
        });
    }

    for request in &observation.unmet_requests {
        let library = &request.library;
        if observation.execution.has_failed_for_lack_of(library) && !programs.lacks(library) {
            programs.list.push(unstarted_program(request));
        }
    }
    programs
}

/// A child or a plug-in that did not start, since one of its libraries was not found.
fn unstarted_program(request: &UnmetRequest) -> Program {
    let binary = Binary::open(&request.requester).unwrap_or_default();
    let mut program = Program {
        root: request.requester.clone(),
        files: vec![loaded_file(&request.requester, &binary)],
        missing: Vec::new(),
        is_for_this_machine: true,
    };
    program.missing.push(MissingLibrary {
        name: request.library.clone(),
        needed_by: 0,
        near_miss: near_miss(&request.library, &program),
    });
    program
}

/// Opening every file of a large folder a second time would cost more than reading it.
fn may_be_binary(input: &Input) -> bool {
    let path = &input.origin.path;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    *path == input.origin.root || name.contains(".so") || path.extension().is_none()
}

fn input_names(inputs: &[Input]) -> HashMap<String, &Path> {
    let mut names = HashMap::default();
    for input in inputs {
        let path = input.origin.path.as_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        names.insert(name.into_owned(), path);
    }
    names
}

fn program_of(closure: Closure, input_names: &HashMap<String, &Path>) -> Program {
    let mut program = Program::default();
    for member in closure.members {
        program.files.push(LoadedFile {
            loaded_by: member.needed_by,
            is_from_system: member.found_by == FoundBy::System,
            ..loaded_file(&member.path, &member.binary)
        });
    }

    for library in closure.missing {
        let among_inputs = input_names.get(&library.name).map(|&path| path.into());
        program.missing.push(MissingLibrary {
            near_miss: among_inputs.or_else(|| near_miss(&library.name, &program)),
            name: library.name,
            needed_by: library.needed_by,
        });
    }
    program
}

/// A file called `name`, or else another version of it, near the program or in a usual place.
fn near_miss(name: &str, program: &Program) -> Option<PathBuf> {
    let mut folders = toolkit_folders();
    let loaded = program.files.iter();
    folders.extend(loaded.filter_map(|file| Some(file.real_path.parent()?.into())));
    let above_program = program.files[0].real_path.ancestors().skip(1).take(2);
    folders.extend(above_program.map(|folder| folder.join("lib")));

    let mut namesakes = folders.iter().map(|folder| folder.join(name));
    if let Some(namesake) = namesakes.find(|path| path.is_file()) {
        return Some(namesake);
    }

    let versioned = format!("{}.so.", name.split_once(".so.")?.0);
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&versioned))
        .map(|entry| entry.path())
        .min()
}

fn toolkit_folders() -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for (parent, start) in TOOLKIT_ROOTS {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(start) {
                folders.extend(["lib", "lib64"].map(|name| entry.path().join(name)));
            }
        }
    }
    folders
}

/// The libraries with GPU code that only the `unfollowed` programs bring in.
fn unread_libraries(unfollowed: &[Program], followed: &[Program], inputs: &[Input]) -> Vec<String> {
    let mut libraries = HashMap::<&Path, &LoadedFile>::default();
    for program in unfollowed {
        for (index, file) in program.files.iter().enumerate().skip(1) {
            if !program.is_runtime_part(index) {
                libraries.insert(&file.real_path, file);
            }
        }
    }
    for file in followed.iter().flat_map(|program| &program.files) {
        libraries.remove(file.real_path.as_path());
    }
    libraries.retain(|path, _| has_device_section(path));

    if !libraries.is_empty() {
        for input in inputs {
            if let Ok(path) = input.origin.path.canonicalize() {
                libraries.remove(path.as_path());
            }
        }
    }

    let names = libraries.values().map(|file| file.name().into_owned());
    Vec::from_iter(BTreeSet::from_iter(names))
}

fn has_device_section(path: &Path) -> bool {
    let Ok(data) = open_file(path).and_then(Mapping::new) else {
        return false;
    };
    let Ok(elf) = Elf::parse(&data) else {
        return false;
    };
    DEVICE_SECTIONS
        .iter()
        .any(|name| elf.section(name).is_some())
}
