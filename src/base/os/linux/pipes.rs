//! Waits for pipes, and lets go of them.

use std::fs::File;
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

/// Closes this process's standard input, and its standard output unless it `keeps_output`. The other
/// end of a pipe then notices when a child that shares it closes it.
pub fn let_go_of_pipes(keeps_output: bool) {
    let Ok(null) = File::options().read(true).write(true).open("/dev/null") else {
        return;
    };
    for stream in if keeps_output { 0..1 } else { 0..2 } {
        // SAFETY: the stream's number stays open, now for `/dev/null`.
        unsafe { libc::dup2(null.as_raw_fd(), stream) };
    }
}
