//! What Windows's loader would do with a program: where it looks for a DLL, and in which order.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::closure::Missing;
use super::file_system::Opened;
use super::search::PossibleFile;
use super::{Binary, Closure, FileSystem, FoundBy, Member, Search};
use crate::base::facts::dlls;
use crate::base::pe::{self, Pe};
use crate::base::variables::Variables;

/// The folders below the Windows folder that are searched. The last is that folder itself.
const SYSTEM_FOLDERS: [&str; 3] = ["System32", "System", ""];

/// The search for a DLL that is named without a folder, in Windows's default, "safe" mode.
///
/// A program can change it, as Python does for its modules: it leaves out `PATH`, and adds the
/// folders given to `os.add_dll_directory`. Only running the program shows that.
#[derive(Default)]
pub struct DllSearch {
    /// The folders after the program's own. There are none unless the variables are Windows's.
    folders: Vec<(PathBuf, FoundBy)>,
    /// The files in each folder that was searched, by their names in lower case.
    listings: RefCell<HashMap<PathBuf, HashMap<String, PathBuf>>>,
}

impl DllSearch {
    pub fn new(variables: &Variables) -> Self {
        let mut search = Self::default();
        let text = |names: [&str; 2]| names.into_iter().find_map(|name| variables.text(name));
        let Some(windows) = text(["SystemRoot", "SYSTEMROOT"]).map(Path::new) else {
            return search;
        };

        let system = SYSTEM_FOLDERS.map(|folder| (windows.join(folder), FoundBy::System));
        search.folders.extend(system);
        search.folders.push((".".into(), FoundBy::LibraryPath));
        for folder in text(["PATH", "Path"]).unwrap_or_default().split(';') {
            if !folder.is_empty() {
                let folder = folder.trim_matches('"').into();
                search.folders.push((folder, FoundBy::LibraryPath));
            }
        }
        search
    }

    /// Whether it knows where the system's DLLs are, so that one which it does not find is absent.
    pub(super) fn is_complete(&self) -> bool {
        !self.folders.is_empty()
    }

    fn file_in(&self, files: &FileSystem, folder: &Path, name: &str) -> Option<PathBuf> {
        let mut listings = self.listings.borrow_mut();
        let mut add = |path: PathBuf| {
            let name = path.file_name()?.to_string_lossy().to_lowercase();
            let listing = listings.entry(path.parent()?.into()).or_default();
            listing.insert(name, path)
        };
        files.list_once(folder, &mut |path| _ = add(path));
        listings.get(folder)?.get(&name.to_lowercase()).cloned()
    }
}

impl Search {
    /// The folders in which Windows looks after the program's own.
    #[cfg(windows)]
    pub fn dll_folders(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.dlls.folders.iter().map(|(folder, _)| folder.clone()))
    }

    /// Each file called `name`, in any letter case, that a program in `program_folder` could get on
    /// Windows. The first hides the others.
    pub fn dll_copies(&self, name: &str, program_folder: Option<&Path>) -> Vec<PossibleFile> {
        let own = program_folder.map(|folder| (folder, FoundBy::RunPath));
        let others = self.dlls.folders.iter();
        let others = others.map(|(folder, found_by)| (folder.as_path(), *found_by));

        let mut copies = Vec::new();
        for (folder, found_by) in own.into_iter().chain(others) {
            if let Some(path) = self.dlls.file_in(&self.files, folder, name) {
                copies.push(PossibleFile { path, found_by });
            }
        }
        copies
    }
}

/// `None` if `data` is no linked file for Windows.
pub(super) fn binary(data: &[u8]) -> Option<Binary> {
    let pe = pe::sniff(data).then(|| Pe::parse(data).ok())??;
    let image = pe.image?;
    let imports = pe.imports();
    let delayed = imports.iter().filter(|import| import.is_delayed);
    Some(Binary {
        is_windows: true,
        machine: image.machine,
        soname: pe.own_name().map(String::from),
        needed: imports.iter().map(|import| import.library.into()).collect(),
        delayed: delayed.count(),
        is_executable: !image.is_library,
        ..Binary::default()
    })
}

/// Every DLL is looked for from the folder of `first`, whichever file imports it.
pub(super) fn closure(first: Member, search: &Search) -> Closure {
    let folder = first.origin();
    let machine = first.binary.machine;
    let own_name = first.path.file_name().unwrap_or_default().to_string_lossy();
    let (mut found, mut absent) = (HashSet::default(), HashSet::default());
    found.insert(own_name.to_lowercase());

    let mut closure = Closure {
        members: vec![first],
        missing: Vec::new(),
    };
    // For each member, whether the program can start without it.
    let mut is_optional = vec![false];
    let mut next = 0;
    while let Some(member) = closure.members.get(next) {
        // What Windows or a driver has installed finds its own DLLs, often in folders of its own.
        let may_lack = is_optional[next] || member.found_by == FoundBy::System;
        let binary = member.binary.clone();
        for (index, name) in binary.needed.iter().enumerate() {
            let key = name.to_lowercase();
            if found.contains(&key) || is_provided(name, &closure.members[0]) {
                continue;
            }

            let is_delayed = index + binary.delayed >= binary.needed.len();
            let copies = search.dll_copies(name, Some(&folder)).into_iter();
            let mut usable = copies.filter_map(|copy| open(copy, search, machine, next));
            if let Some(member) = usable.next() {
                found.insert(key);
                closure.members.push(member);
                is_optional.push(is_optional[next] || is_delayed);
            } else if !may_lack && !is_delayed && absent.insert(key) {
                closure.missing.push(Missing {
                    name: name.clone(),
                    needed_by: next,
                    refused: None,
                });
            }
        }
        next += 1;
    }
    closure
}

/// Whether the DLL is there for certain: it is Windows's own, or Python's and `first` is a module.
fn is_provided(name: &str, first: &Member) -> bool {
    dlls::comes_with_windows(name) || dlls::is_python(name) && !first.binary.is_executable
}

/// `None` if the file is no DLL for that CPU.
fn open(copy: PossibleFile, search: &Search, machine: u16, needed_by: usize) -> Option<Member> {
    let binary = match search.files.open(&copy.path) {
        Opened::Binary(binary) if binary.is_windows && binary.machine == machine => binary,
        Opened::Unread => Default::default(),
        _ => return None,
    };
    Some(Member {
        real_path: search.files.real_path(&copy.path)?,
        path: copy.path,
        binary,
        found_by: copy.found_by,
        needed_by: Some(needed_by),
    })
}
