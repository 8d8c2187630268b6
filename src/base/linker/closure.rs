//! All the libraries that come into a process with one file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::file_system::Opened;
use super::{Binary, FoundBy, Search, windows};

#[derive(Default)]
pub struct Closure {
    /// The file itself, and then its libraries in the order in which they are loaded.
    pub members: Vec<Member>,
    pub missing: Vec<Missing>,
}

/// A file that is loaded into the process.
pub struct Member {
    /// As the search spelled it, with no link resolved.
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub binary: Arc<Binary>,
    pub found_by: FoundBy,
    /// The index of the first member that links it.
    pub needed_by: Option<usize>,
}

/// A library that the process will not get.
pub struct Missing {
    pub name: String,
    /// The index of the first member that links it.
    pub needed_by: usize,
    /// `None` if it is in none of the places that are searched.
    pub refused: Option<RefusedFile>,
}

/// The file that the search finds, and that the dynamic linker then refuses.
#[derive(Clone)]
pub struct RefusedFile {
    pub path: PathBuf,
    pub found_by: FoundBy,
    pub flaw: Flaw,
}

#[derive(Clone)]
pub enum Flaw {
    /// It is no library at all. These are glibc's words for that.
    Unusable(&'static str),
    /// It has versions of symbols, but not these.
    LacksVersions(Vec<String>),
    /// It is a DLL that does not export these.
    LacksFunctions(Vec<String>),
}

impl Member {
    /// What `$ORIGIN` stands for in this file. Only for a program are links resolved.
    pub(super) fn origin(&self) -> PathBuf {
        let path = if self.binary.is_executable {
            self.real_path.clone()
        } else {
            std::path::absolute(&self.path).unwrap_or_default()
        };
        path.parent().unwrap_or(&path).into()
    }
}

impl Closure {
    /// Follows `DT_NEEDED` breadth first. `None` if `path` is no executable or shared library.
    pub fn of(path: &Path, search: &Search) -> Option<Self> {
        let Opened::Binary(binary) = search.files.open(path) else {
            return None;
        };
        let first = Member {
            path: path.into(),
            real_path: search.files.real_path(path)?,
            binary: binary.clone(),
            found_by: FoundBy::Path,
            needed_by: None,
        };
        if binary.is_windows {
            return Some(windows::closure(first, search));
        }

        let mut walk = Walk {
            search,
            closure: Self::default(),
            names: HashMap::default(),
            real_paths: HashMap::default(),
        };
        walk.add(first);

        if let Some(interpreter) = &binary.interpreter
            && binary.is_executable
        {
            walk.start_with(interpreter);
        }

        let mut next = 0;
        while let Some(member) = walk.closure.members.get(next) {
            let binary = member.binary.clone();
            for name in &binary.needed {
                walk.need(name, next);
            }
            walk.check_versions(&binary, next);
            next += 1;
        }
        Some(walk.closure)
    }
}

struct Walk<'a> {
    search: &'a Search,
    closure: Closure,
    /// The names that were asked for, and the sonames of the members, each with the index of its
    /// member if it has one. None is searched for again.
    names: HashMap<String, Option<usize>>,
    real_paths: HashMap<PathBuf, usize>,
}

impl Walk<'_> {
    /// Before a program's own libraries come its dynamic linker and what that preloads.
    fn start_with(&mut self, interpreter: &str) {
        if self.find(interpreter, 0).is_err() {
            self.need(interpreter, 0);
        }
        for name in self.search.preload.split([' ', ':']) {
            // The dynamic linker goes on without a preloaded library that it cannot open.
            if let Ok(member) = self.find(name, 0) {
                self.add(member);
            }
        }
    }

    fn need(&mut self, name: &str, needed_by: usize) {
        if self.names.contains_key(name) {
            return;
        }
        let index = match self.find(name, needed_by) {
            Ok(member) => Some(self.add(member)),
            Err(refused) => {
                self.closure.missing.push(Missing {
                    name: name.into(),
                    needed_by,
                    refused,
                });
                None
            }
        };
        self.names.insert(name.into(), index);
    }

    fn find(&self, name: &str, needed_by: usize) -> Result<Member, Option<RefusedFile>> {
        let members = &self.closure.members;
        let machine = members[0].binary.machine;
        let indexes = std::iter::successors(Some(needed_by), |&index| members[index].needed_by);
        let requesters = indexes.map(|index| &members[index]);

        let files = &self.search.files;
        for file in self.search.possible_files(name, &members[0], requesters) {
            let binary = match files.open(&file.path).for_glibc() {
                Opened::Binary(binary) if binary.machine == machine => binary,
                Opened::Binary(_) | Opened::PassedOver => continue,
                Opened::Unread => Arc::default(),
                Opened::Unusable(words) => {
                    return Err(Some(RefusedFile {
                        path: file.path,
                        found_by: file.found_by,
                        flaw: Flaw::Unusable(words),
                    }));
                }
            };
            return Ok(Member {
                real_path: files.real_path(&file.path).unwrap_or_default(),
                path: file.path,
                binary,
                found_by: file.found_by,
                needed_by: Some(needed_by),
            });
        }
        Err(None)
    }

    /// Returns the member's index. A file that is reached under a second name is not loaded again.
    fn add(&mut self, member: Member) -> usize {
        let members = &mut self.closure.members;
        let known = self.real_paths.entry(member.real_path.clone());
        *known.or_insert_with(|| {
            if let Some(soname) = member.binary.soname.clone() {
                self.names.entry(soname).or_insert(Some(members.len()));
            }
            members.push(member);
            members.len() - 1
        })
    }

    /// A library with no versions at all gets only a warning from glibc.
    fn check_versions(&mut self, binary: &Binary, needed_by: usize) {
        for (name, versions) in &binary.needed_versions {
            let Some(&Some(index)) = self.names.get(name) else {
                continue;
            };
            let library = &self.closure.members[index];
            let defined = &library.binary.versions;
            let lacking = versions
                .iter()
                .filter(|version| !defined.contains(*version));
            let lacking = Vec::from_iter(lacking.cloned());

            if !lacking.is_empty() && !defined.is_empty() {
                self.closure.missing.push(Missing {
                    name: name.clone(),
                    needed_by,
                    refused: Some(RefusedFile {
                        path: library.path.clone(),
                        found_by: library.found_by,
                        flaw: Flaw::LacksVersions(lacking),
                    }),
                });
            }
        }
    }
}
