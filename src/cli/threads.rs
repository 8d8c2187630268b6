//! The threads that a command runs on.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::base::os;

/// Demangling and nested containers recurse deeply. Only what is touched becomes memory.
const STACK_SIZE: usize = 32 << 20;
/// Each thread holds some megabytes, and more threads would mostly wait for the memory budget.
const MAX_DEFAULT_THREADS: usize = 16;
/// The address space that a thread may take: its stack, its heap, and the files that it maps.
const SPACE_PER_THREAD: usize = 512 << 20;

pub fn pool() -> Result<ThreadPool, ThreadPoolBuildError> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let named = std::env::var("RAYON_NUM_THREADS").ok();
    let named = named
        .and_then(|count| count.parse().ok())
        .filter(|&count| count > 0);
    let mut threads = named.unwrap_or(cores.min(MAX_DEFAULT_THREADS));
    if let Some(limit) = os::address_space_limit() {
        threads = threads.min(limit / SPACE_PER_THREAD).max(1);
    }

    let builder = ThreadPoolBuilder::new().stack_size(STACK_SIZE);
    builder.num_threads(threads).build()
}
