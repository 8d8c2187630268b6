//! The process between the supervisor and a worker. It ends the worker when the supervisor goes,
//! however that goes, and then every process that the worker has started.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;

use libc::{c_int, pid_t};

use super::process_tree;

/// Returns only in the worker. The calling process becomes its reaper, and ends as the worker did.
pub fn fork_worker(channel: &UnixStream) -> io::Result<()> {
    // SAFETY: these calls concern this process alone, which has a single thread so far.
    let worker = unsafe {
        // Orphans become children of this process, even those that have left its session.
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        // Crashes are expected here, and their core dumps would fill the disk.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::fork()
    };
    if worker < 0 {
        return Err(io::Error::last_os_error());
    }
    if worker == 0 {
        // SAFETY: it concerns this process alone.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        return Ok(());
    }

    let channel = channel.as_raw_fd();
    std::thread::spawn(move || {
        wait_for_hangup(channel);
        kill_children();
    });

    let mut status = 0;
    // SAFETY: the pointer is to an integer for the answer.
    unsafe { libc::waitpid(worker, &mut status, 0) };
    end_descendants();
    end_with(status)
}

fn wait_for_hangup(channel: RawFd) {
    let mut watched = libc::pollfd {
        fd: channel,
        events: libc::POLLRDHUP,
        revents: 0,
    };
    // SAFETY: there is one descriptor, and it stays open as long as the process lives.
    while unsafe { libc::poll(&mut watched, 1, -1) } < 0 {}
}

/// Returns how many were killed.
fn kill_children() -> usize {
    let mut killed = 0;
    for child in process_tree::children_of(std::process::id()) {
        // SAFETY: it takes any numbers.
        if unsafe { libc::kill(child as pid_t, libc::SIGKILL) } == 0 {
            killed += 1;
        }
    }
    killed
}

/// Each child that dies leaves its own children to this process.
fn end_descendants() {
    // SAFETY: a null pointer asks for no status.
    while unsafe { libc::waitpid(-1, null_mut(), libc::WNOHANG) } >= 0 && kill_children() > 0 {
        // SAFETY: the same.
        unsafe { libc::wait(null_mut()) };
    }
}

/// Ends this process with the exit code or the signal in a status from `waitpid`.
fn end_with(status: c_int) -> ! {
    if libc::WIFSIGNALED(status) {
        // SAFETY: nothing is left to do in this process.
        unsafe {
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::raise(libc::WTERMSIG(status));
        }
    }
    std::process::exit(libc::WEXITSTATUS(status))
}
