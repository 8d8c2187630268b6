//! All the libraries that come into a process with one file.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{Binary, FoundBy, Search};

pub struct Closure {
    /// The file itself, and then its libraries in the order in which they are loaded.
    pub members: Vec<Member>,
    pub missing: Vec<Missing>,
}

/// A file that is loaded into the process.
pub struct Member {
    /// As the search spelled it, with no link resolved.
    pub path: PathBuf,
    pub binary: Binary,
    pub found_by: FoundBy,
    /// The index of the first member that links it.
    pub needed_by: Option<usize>,
}

/// A library that is in none of the places that are searched.
pub struct Missing {
    pub name: String,
    /// The index of the first member that links it.
    pub needed_by: usize,
}

impl Member {
    /// What `$ORIGIN` stands for in this file. Only for a program are links resolved.
    pub(super) fn origin(&self) -> PathBuf {
        let path = if self.binary.is_executable {
            self.path.canonicalize()
        } else {
            std::path::absolute(&self.path)
        };
        let path = path.unwrap_or_default();
        path.parent().unwrap_or(&path).into()
    }
}

impl Closure {
    /// Follows `DT_NEEDED` breadth first. `None` if `path` is no executable or shared library.
    pub fn of(path: &Path, search: &Search) -> Option<Self> {
        let mut walk = Walk {
            search,
            closure: Self {
                members: Vec::new(),
                missing: Vec::new(),
            },
            names: HashSet::default(),
            real_paths: HashSet::default(),
        };
        walk.add(Member {
            path: path.into(),
            binary: Binary::open(path)?,
            found_by: FoundBy::Path,
            needed_by: None,
        });

        let root = &walk.closure.members[0].binary;
        if root.is_executable && root.has_interpreter {
            for name in search.preload.split([' ', ':']) {
                // The dynamic linker goes on without a preloaded library that it cannot find.
                if let Some(member) = walk.find(name, 0) {
                    walk.add(member);
                }
            }
        }

        let mut next = 0;
        while let Some(member) = walk.closure.members.get(next) {
            for name in member.binary.needed.clone() {
                walk.need(name, next);
            }
            next += 1;
        }
        Some(walk.closure)
    }
}

struct Walk<'a> {
    search: &'a Search,
    closure: Closure,
    /// The names that were asked for, and the sonames of the members. None is searched for again.
    names: HashSet<String>,
    real_paths: HashSet<PathBuf>,
}

impl Walk<'_> {
    fn need(&mut self, name: String, needed_by: usize) {
        if !self.names.insert(name.clone()) {
            return;
        }
        match self.find(&name, needed_by) {
            Some(member) => self.add(member),
            None => self.closure.missing.push(Missing { name, needed_by }),
        }
    }

    fn find(&self, name: &str, needed_by: usize) -> Option<Member> {
        let members = &self.closure.members;
        let indexes = std::iter::successors(Some(needed_by), |&index| members[index].needed_by);
        let requesters: Vec<&Member> = indexes.map(|index| &members[index]).collect();

        for candidate in self.search.candidates(name, &requesters) {
            if let Some(binary) = Binary::open(&candidate.path)
                && binary.machine == members[0].binary.machine
            {
                return Some(Member {
                    path: candidate.path,
                    binary,
                    found_by: candidate.found_by,
                    needed_by: Some(needed_by),
                });
            }
        }
        None
    }

    /// A file that is reached under a second name is not loaded again.
    fn add(&mut self, member: Member) {
        let real_path = member.path.canonicalize().unwrap_or_default();
        if self.real_paths.insert(real_path) {
            self.names.extend(member.binary.soname.clone());
            self.closure.members.push(member);
        }
    }
}
