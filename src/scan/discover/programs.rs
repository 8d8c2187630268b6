//! Finds the libraries that the inputs link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Discovery;
use super::loaded_file::{loaded_file_among, shortened};
use super::near_miss::near_miss;
use super::observed::observed;
use super::trees::{self, Tree, TreeFile};
use crate::base::bytes::mapping::Mapping;
use crate::base::elf::Elf;
use crate::base::facts::runtime_files;
use crate::base::linker::{Closure, FileSystem, FoundBy, Search};
use crate::base::pe::Pe;
use crate::base::variables::Variables;
use crate::base::wording::file_name;
use crate::formats::container::DEVICE_SECTIONS;
use crate::model::{LoadedFile, MissingLibrary, Observation, Program, Programs, Runtime};
use crate::scan::open_file;
use crate::scan::read::Found;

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
    Observed(Box<Observation>),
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

/// The names under which programs and libraries can be linked, each with its path if it is on disk.
type Names = HashMap<String, Option<PathBuf>>;

/// Also tells each of the `inputs`, and of the files in them, of the runtime that comes with it.
pub fn find(
    inputs: &mut [Found],
    discovery: &Discovery,
    links: &Links,
    variables: &Variables,
) -> Programs {
    if let Links::Observed(observation) = links {
        return observed(observation, &Search::new(variables));
    }

    let mut input_names = Names::default();
    for input in inputs.iter() {
        add_names(input, &mut input_names);
    }

    let mut programs = Programs::default();
    let mut unfollowed = Vec::new();
    trees::for_each(inputs, variables, &mut |mut tree| {
        let system = &tree.search.files;
        let is_on_this_machine = !system.is_archive() && !system.is_whole_system();
        let may_follow = match links {
            Links::None => false,
            Links::OfExecutables { .. } => is_on_this_machine,
            _ => true,
        };
        let has_runtime = runtime_libraries(&tree).next().is_some();
        if !may_follow && !has_runtime {
            return;
        }
        // Then a library's links serve only to name the libraries that were not read.
        if !has_runtime && !matches!(links, Links::OfAll) {
            drop_libraries_that_link_alike(&mut tree);
        }

        let all = programs_in(&tree, &input_names);
        if has_runtime {
            give_runtimes(&mut tree, &all);
        }
        for (file, mut program) in all.into_iter().filter(|_| may_follow) {
            let TreeFile { path, root, found } = &tree.files[file];
            let is_at_home = found.binary.iter().all(|it| tree.search.is_home_of(it));
            program.is_for_this_machine = links.are_of_this_machine() && is_at_home;
            let is_executable = found.binary.as_ref().is_some_and(|it| it.is_executable);
            if matches!(links, Links::OfAll) || is_executable && path == root {
                programs.list.push(program);
            } else {
                unfollowed.push(program);
            }
        }
    });

    programs.unread_libraries = unread_libraries(&unfollowed, &programs.list, discovery);
    programs
}

/// Keeps one of the libraries that would all get the same ones, as in a compiler's cache.
fn drop_libraries_that_link_alike(tree: &mut Tree) {
    let mut seen = HashSet::default();
    tree.files.retain(|file| {
        let Some(binary) = &file.found.binary else {
            return true;
        };
        let search_path = binary.runpath.as_ref().or(binary.rpath.as_ref());
        let looks_beside_itself =
            binary.is_windows || search_path.is_some_and(|path| path.contains("ORIGIN"));
        let folder = looks_beside_itself.then(|| file.path.parent().map(PathBuf::from));
        let search = (binary.machine, search_path.cloned(), folder);
        binary.is_executable || seen.insert((binary.needed.clone(), search))
    });
}

/// Each program with the index of its file. A library counts as a program, unless another brings it
/// in.
fn programs_in(tree: &Tree, input_names: &Names) -> Vec<(usize, Program)> {
    let system = &tree.search.files;
    let own_names = system.is_whole_system().then(|| names_in_system(tree));
    let names = own_names.as_ref().unwrap_or(input_names);
    let files = tree.files.iter().filter(|_| system.is_whole_system());
    let with_code = files.filter(|file| file.found.is_relevant());
    let with_code = HashSet::from_iter(with_code.filter_map(|file| system.real_path(&file.path)));

    let mut programs = Vec::new();
    let mut covered = HashSet::default();
    for index in starting_order(&tree.files) {
        let TreeFile { path, root, .. } = &tree.files[index];
        let is_covered = system
            .real_path(path)
            .is_none_or(|real| covered.contains(&real));
        if is_covered {
            continue;
        }
        let Some(mut closure) = Closure::of(path, &tree.search) else {
            continue;
        };
        covered.extend(
            closure
                .members
                .iter()
                .map(|member| member.real_path.clone()),
        );

        // A library's host may have opened another of the inputs before it, and packages are
        // installed together.
        let is_package = system.is_archive() && !system.is_whole_system();
        if is_package || !closure.members[0].binary.is_executable {
            let missing = &mut closure.missing;
            missing
                .retain(|library| library.refused.is_some() || !names.contains_key(&library.name));
        }
        if system.is_whole_system() {
            // The machine that starts a container gives it the driver's libraries.
            let missing = &mut closure.missing;
            missing.retain(|library| !runtime_files::is_nvidia_driver(&library.name));
            if !uses_gpus(&closure, &with_code) {
                continue;
            }
        }

        let mut program = program_of(closure, system, names);
        program.root = root.clone();
        programs.push((index, program));
    }
    programs.sort_by_key(|&(index, _)| index);
    programs
}

/// The indexes of the executables, of the libraries that no file links, and then of the others.
fn starting_order(files: &[TreeFile]) -> Vec<usize> {
    let binaries = files.iter().filter_map(|file| file.found.binary.as_ref());
    let linked = HashSet::from_iter(
        binaries
            .flat_map(|binary| &binary.needed)
            .map(String::as_str),
    );

    let mut ranked = Vec::new();
    for (index, file) in files.iter().enumerate() {
        if let Some(binary) = &file.found.binary {
            let is_linked = names_of(file.found).any(|name| linked.contains(name));
            ranked.push((!binary.is_executable, is_linked, index));
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, index)| index).collect()
}

/// A whole system has thousands of programs, and the faults of the others would bury these.
fn uses_gpus(closure: &Closure, with_code: &HashSet<PathBuf>) -> bool {
    closure.members.iter().any(|member| {
        let mut needed = member.binary.needed.iter();
        with_code.contains(&member.real_path)
            || needed.any(|name| runtime_files::runtime_in(name).is_some())
    })
}

/// Gives each file the runtime of the first process that it is in, if the tree holds that. In a
/// whole system that has just one runtime, all code gets that.
fn give_runtimes(tree: &mut Tree, programs: &[(usize, Program)]) {
    let system = &tree.search.files;
    let mut runtimes = HashMap::default();
    for (_, program) in programs {
        let libraries = program.files[1..].iter();
        let mut own = libraries.filter(|file| system.below_root(&file.real_path).is_some());
        if let Some(runtime) = own.find_map(|file| file.runtime.as_ref()) {
            for file in &program.files {
                runtimes.entry(&file.real_path).or_insert(runtime);
            }
        }
    }

    let mut all = Vec::from_iter(runtime_libraries(tree));
    all.dedup_by_key(|runtime| runtime.versions);
    let only = all
        .first()
        .filter(|_| all.len() == 1 && system.is_whole_system());
    for file in tree
        .files
        .iter_mut()
        .filter(|file| file.found.is_relevant())
    {
        let real_path = system.real_path(&file.path).unwrap_or_default();
        let runtime = runtimes.get(&real_path).copied().or(only);
        file.found.runtime = runtime.cloned().map(Box::new);
    }
}

fn runtime_libraries(tree: &Tree) -> impl Iterator<Item = Runtime> {
    tree.files.iter().filter_map(|file| {
        runtime_files::runtime_in(file_name(&file.found.child.label))?;
        loaded_file_among(&tree.search.files, &file.path, file.found.binary.as_ref()?).runtime
    })
}

/// The program at `path` with the libraries that it links, as it would start on this machine.
pub fn linked_program(path: &Path, search: &Search) -> Option<Program> {
    Some(Program {
        root: path.into(),
        is_for_this_machine: true,
        ..program_of(Closure::of(path, search)?, &search.files, &Names::default())
    })
}

/// The name of a program or a library, and its soname.
fn names_of(file: &Found) -> impl Iterator<Item = &str> {
    let binary = file.binary.iter();
    let names = binary.flat_map(|it| [Some(file_name(&file.child.label)), it.soname.as_deref()]);
    names.flatten()
}

fn add_names(node: &Found, names: &mut Names) {
    for name in names_of(node) {
        let on_disk = node.origin.as_ref().and_then(|origin| {
            let path = origin.path.with_file_name(name);
            (path == origin.path || path.is_file()).then_some(path)
        });
        let known = names.entry(name.into()).or_default();
        *known = on_disk.or(known.take());
    }
    for child in &node.children {
        add_names(child, names);
    }
}

/// The paths are those that a process in the system would see.
fn names_in_system(tree: &Tree) -> Names {
    let system = &tree.search.files;
    let mut names = Names::default();
    for file in &tree.files {
        for name in names_of(file.found) {
            let path = file.path.with_file_name(name);
            let inside = system.real_path(&path).and(system.below_root(&path));
            let known = names.entry(name.into()).or_default();
            *known = inside
                .map(|path| Path::new("/").join(path))
                .or(known.take());
        }
    }
    names
}

fn program_of(closure: Closure, system: &FileSystem, names: &Names) -> Program {
    let mut program = Program::default();
    for member in closure.members {
        let is_own = system.below_root(&member.real_path).is_some();
        program.files.push(LoadedFile {
            loaded_by: member.needed_by,
            is_from_system: member.found_by == FoundBy::System && !is_own,
            ..loaded_file_among(system, &member.path, &member.binary)
        });
    }

    for mut library in closure.missing {
        let mut nearby = names.get(&library.name).cloned().flatten();
        if let Some(refused) = &mut library.refused {
            refused.path = shortened(system, &refused.path);
        } else if nearby.is_none() && !system.is_whole_system() {
            nearby = near_miss(&library.name, &program);
        }
        program.missing.push(MissingLibrary {
            near_miss: nearby,
            name: library.name,
            needed_by: library.needed_by,
            refused: library.refused,
        });
    }
    program
}

/// The libraries with GPU code that only the `unfollowed` programs bring in.
fn unread_libraries(
    unfollowed: &[Program],
    followed: &[Program],
    discovery: &Discovery,
) -> Vec<String> {
    let mut libraries = HashMap::<&Path, &LoadedFile>::default();
    for program in unfollowed {
        for file in program.own_files().into_iter().skip(1) {
            libraries.insert(&file.real_path, file);
        }
    }
    for file in followed.iter().flat_map(|program| &program.files) {
        libraries.remove(file.real_path.as_path());
    }
    libraries.retain(|&path, _| !discovery.has_met(path) && has_device_section(path));

    let names = libraries.values().map(|file| file.name().into_owned());
    Vec::from_iter(BTreeSet::from_iter(names))
}

pub fn has_device_section(path: &Path) -> bool {
    let Ok(data) = open_file(path).and_then(Mapping::new) else {
        return false;
    };
    let mut names = DEVICE_SECTIONS.iter();
    match Elf::parse(&data) {
        Ok(elf) => names.any(|name| elf.section(name).is_some()),
        Err(_) => Pe::parse(&data).is_ok_and(|pe| names.any(|name| pe.section(name).is_some())),
    }
}
