//! The limit on the address space, which clusters set with `ulimit -v`.

use std::ffi::c_long;

use rustix::process::{Resource, getrlimit};

/// In KiB, how much address space the allocator takes at a time under such a limit.
const SMALL_ARENA: c_long = 32 << 10;

/// In bytes.
pub fn address_space_limit() -> Option<usize> {
    getrlimit(Resource::As).current?.try_into().ok()
}

/// The allocator reserves a gigabyte at its first use, which comes before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = spare_address_space;

extern "C" fn spare_address_space() {
    if address_space_limit().is_some() {
        mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, SMALL_ARENA);
    }
}
