//! Reads the members of a tar archive while the rest of it is still being unpacked.
//!
//! This only saves time. The whole archive is listed afterwards as any other is, and a member that
//! is not among the results is read then.

use std::fs::File;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::Scope;
use rayon::prelude::*;

use super::Found;
use crate::base::bytes::codec::Extent;
use crate::base::bytes::mapping::Mapping;
use crate::formats::container::{self, Child};

/// How much the archive grows between two looks at it.
const STEP: usize = 8 << 20;
/// Smaller members take little time, and an archive can hold millions of them.
const MIN_MEMBER_SIZE: usize = 16 << 10;

/// Reads one member of the archive that is mapped. `None` if there is nothing to tell about it.
type Visit<'a> = &'a (dyn Fn(&Mapping, Child) -> Option<Found> + Sync);

/// The members that were read ahead, by their path and place.
#[derive(Default)]
pub struct ReadAhead(Mutex<HashMap<(String, Extent), Option<Found>>>);

/// Follows the growth of one archive.
pub struct Follower<'a> {
    results: &'a ReadAhead,
    visit: Visit<'a>,
    /// Where the last whole member ends.
    listed_size: usize,
    next_look: usize,
}

impl ReadAhead {
    /// `None` unless `head` starts an archive that can be listed while it grows.
    pub fn of(head: &[u8]) -> Option<Self> {
        container::is_tar(head).then(Self::default)
    }

    /// What `child` was found to hold, if it was read ahead.
    pub fn take(&self, child: &Child) -> Option<Option<Found>> {
        let mut members = self.0.lock().expect("no panic under the lock");
        members.remove(&(child.label.clone(), child.extent.clone()))
    }

    fn read(&self, file: &File, members: Vec<Child>, visit: Visit) {
        let Ok(archive) = file.try_clone().and_then(Mapping::new) else {
            return;
        };
        members.into_par_iter().with_max_len(1).for_each(|member| {
            let key = (member.label.clone(), member.extent.clone());
            let found = visit(&archive, member);
            let mut members = self.0.lock().expect("no panic under the lock");
            members.insert(key, found);
        });
    }
}

impl<'a> Follower<'a> {
    pub fn new(results: &'a ReadAhead, visit: Visit<'a>) -> Self {
        Self {
            results,
            visit,
            listed_size: 0,
            next_look: STEP,
        }
    }

    /// Hands the members that `file` has gained to other threads.
    pub fn notice(&mut self, file: &Arc<File>, size: usize, scope: &Scope<'a>) {
        if size < self.next_look {
            return;
        }
        let Ok(archive) = file.try_clone().and_then(Mapping::new) else {
            return;
        };

        let mut members = container::whole_tar_members(&archive, self.listed_size);
        if let Some(last) = members.last() {
            self.listed_size = last.extent.range.end;
        }
        // What follows the last whole member is listed again, so a long stretch is looked at less.
        self.next_look = size + STEP.max((size - self.listed_size) / 2);

        members.retain(|member| {
            member.extent.range.len() >= MIN_MEMBER_SIZE && !container::may_be_layer(member)
        });
        if !members.is_empty() {
            let Self { results, visit, .. } = *self;
            let file = Arc::clone(file);
            scope.spawn(move |_| results.read(&file, members, visit));
        }
    }
}
