//! Gives each distinct name one id, on any thread.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use super::{Name, NameId, Names};

const SHARDS: usize = 64;
const MAX_RECENT: usize = 4096;

/// Wide enough to stand for the name, which spares comparing names of kilobytes.
type Digest = u128;

/// The images of a bundle repeat one another's names, so a thread finds most among those that it
/// saw last. Aligned so that no two threads share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Recent(Mutex<HashMap<Digest, NameId>>);

type Shard = Mutex<HashMap<Digest, (NameId, Box<[u8]>)>>;

pub struct Interner {
    recent: [Recent; SHARDS],
    shards: [Shard; SHARDS],
    next: AtomicU32,
}

impl Interner {
    pub fn new() -> Self {
        use std::array::from_fn;
        Self {
            recent: from_fn(|_| Recent::default()),
            shards: from_fn(|_| Shard::default()),
            next: AtomicU32::new(0),
        }
    }

    pub fn intern(&self, name: &[u8]) -> NameId {
        let digest = XxHash3_128::oneshot(name);
        let thread = rayon::current_thread_index().unwrap_or(0);
        let mut recent = self.recent[thread % SHARDS]
            .0
            .lock()
            .expect("no panic under the lock");
        if recent.len() == MAX_RECENT {
            recent.clear();
        }
        *recent.entry(digest).or_insert_with(|| {
            let mut shard = self.shards[digest as usize % SHARDS]
                .lock()
                .expect("no panic under the lock");
            shard
                .entry(digest)
                .or_insert_with(|| {
                    (
                        NameId(self.next.fetch_add(1, Ordering::Relaxed)),
                        name.into(),
                    )
                })
                .0
        })
    }

    pub fn finish(self) -> Names {
        let mut names: Vec<Name> = (0..self.next.into_inner())
            .map(|_| Name::default())
            .collect();
        for shard in self.shards {
            for (id, bytes) in shard
                .into_inner()
                .expect("no panic under the lock")
                .into_values()
            {
                names[id.index()].bytes = bytes;
            }
        }
        Names(names)
    }
}
