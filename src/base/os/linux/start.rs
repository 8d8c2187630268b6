//! Starts a user's program as their shell would.

use std::ffi::c_int;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

/// Rust ignores SIGPIPE before `main`, so what kcheck inherited has to be noted earlier.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = note_sigpipe;
static WAS_SIGPIPE_IGNORED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_sigpipe() {
    let was_ignored = ignore(libc::SIGPIPE) == libc::SIG_IGN;
    WAS_SIGPIPE_IGNORED.store(was_ignored, Ordering::Relaxed);
}

/// Returns how the signal was handled before.
fn ignore(signal: c_int) -> libc::sighandler_t {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, libc::SIG_IGN) }
}

/// Passes on an ignored SIGPIPE, as systemd gives its services, where `Command` would reset it.
/// With this hook the program is started by `execvp`, which also runs a script that has no `#!`.
pub fn start_as_a_shell_would(program: &mut Command, file: Option<&Path>) {
    // A binary for another CPU is better refused than handed to a shell.
    let mut head = [0; 128];
    let length = file.and_then(|file| File::open(file).ok()?.read(&mut head).ok());
    if head[..length.unwrap_or(0)].contains(&0) && !WAS_SIGPIPE_IGNORED.load(Ordering::Relaxed) {
        return;
    }

    let hook = || {
        if WAS_SIGPIPE_IGNORED.load(Ordering::Relaxed) {
            ignore(libc::SIGPIPE);
        }
        Ok(())
    };
    // SAFETY: the hook calls only `signal`, which is safe after a fork.
    unsafe { program.pre_exec(hook) };
}
