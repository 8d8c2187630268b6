//! Gives each distinct name one id, on any thread.

use std::array;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use super::{Name, NameId, Names};

const SHARDS: usize = 64;
const MAX_RECENT: usize = 4096;
const NOT_POISONED: &str = "no panic under the lock";

/// Wide enough to stand for the name, which spares comparing names of kilobytes.
type Digest = u128;

/// The images of a bundle repeat one another's names, so a thread finds most among those that it
/// saw last. Aligned so that no two threads share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Recent(Mutex<HashMap<Digest, NameId>>);

/// A part of all names. Each part has a lock of its own, so that threads seldom wait.
type Shard = Mutex<HashMap<Digest, Entry>>;

struct Entry {
    id: NameId,
    bytes: Box<[u8]>,
}

pub struct Interner {
    recent: [Recent; SHARDS],
    shards: [Shard; SHARDS],
    next_id: AtomicU32,
}

impl Interner {
    pub fn new() -> Self {
        Self {
            recent: array::from_fn(|_| Recent::default()),
            shards: array::from_fn(|_| Shard::default()),
            next_id: AtomicU32::new(0),
        }
    }

    pub fn intern(&self, name: &[u8]) -> NameId {
        let digest = XxHash3_128::oneshot(name);
        let thread = rayon::current_thread_index().unwrap_or(0);
        let mut recent = lock(&self.recent[thread % SHARDS].0);
        if recent.len() == MAX_RECENT {
            recent.clear();
        }

        let slot = recent.entry(digest);
        *slot.or_insert_with(|| self.find_or_add(digest, name))
    }

    fn find_or_add(&self, digest: Digest, name: &[u8]) -> NameId {
        let mut shard = lock(&self.shards[digest as usize % SHARDS]);
        let entry = shard.entry(digest).or_insert_with(|| Entry {
            id: NameId(self.next_id.fetch_add(1, Ordering::Relaxed)),
            bytes: name.into(),
        });
        entry.id
    }

    pub fn finish(self) -> Names {
        let mut names = Vec::new();
        names.resize_with(self.next_id.into_inner() as usize, Name::default);
        for shard in self.shards {
            let entries = shard.into_inner().expect(NOT_POISONED);
            for entry in entries.into_values() {
                names[entry.id.index()].bytes = entry.bytes;
            }
        }
        Names(names)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(NOT_POISONED)
}
