//! Waits for pipes.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

pub use libc::{POLLHUP, POLLIN, POLLOUT};

/// Waits for any of the events, and returns those that each pipe has. A pipe whose other end has
/// closed always has one.
pub fn poll<const N: usize>(pipes: [(BorrowedFd, i16); N], timeout: Duration) -> [i16; N] {
    let mut list = pipes.map(|(pipe, events)| libc::pollfd {
        fd: pipe.as_raw_fd(),
        events,
        revents: 0,
    });
    // SAFETY: the list has N entries, whose descriptors are open.
    unsafe { libc::poll(list.as_mut_ptr(), N as _, timeout.as_millis() as _) };
    list.map(|entry| entry.revents)
}
