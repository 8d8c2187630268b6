//! Runs a user's program as it is, and learns which files it loads.
//!
//! glibc's dynamic linker writes that down when `LD_DEBUG` asks it to, in every process that
//! inherits the variable. So it takes no root, no debugger and no code inside the program.

mod error_stream;
mod trace;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use self::error_stream::ErrorStream;
use crate::model::{Ending, Execution, Observation};

/// Runs `command` to its end. `diverts_output` sends what it prints to standard error.
pub fn run(command: &[OsString], diverts_output: bool) -> io::Result<Observation> {
    let logs = tempfile::tempdir()?;
    let (errors, their_end) = ErrorStream::open()?;
    let output = if diverts_output {
        io::stderr().into()
    } else {
        Stdio::inherit()
    };

    let mut child = Command::new(&command[0])
        .args(&command[1..])
        .env("LD_DEBUG", "files")
        .env("LD_DEBUG_OUTPUT", logs.path().join("log"))
        .stdout(output)
        .stderr(their_end)
        .spawn()?;
    let status = wait(&mut child)?;

    let trace = trace::read_folder(logs.path());
    Ok(Observation {
        executable: locate(command[0].as_ref()),
        execution: Execution {
            command: command_line(command),
            ending: ending(status),
            error_output: errors.finish(),
            was_observed: trace.has_logs,
        },
        processes: trace.processes,
        unmet_requests: trace.unmet_requests.into_values().collect(),
    })
}

/// Passes on the signals that are meant for the program, and outlives them.
fn wait(child: &mut Child) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2])?;
    let handle = signals.handle();
    let pid = Pid::from_child(child);

    // A terminal sends Ctrl-C and Ctrl-\ to the program as well.
    let has_terminal = std::fs::File::open("/dev/tty").is_ok();
    std::thread::spawn(move || {
        for number in &mut signals {
            let is_from_terminal = has_terminal && [SIGINT, SIGQUIT].contains(&number);
            if !is_from_terminal && let Some(signal) = Signal::from_named_raw(number) {
                let _ = kill_process(pid, signal);
            }
        }
    });

    let status = child.wait();
    handle.close();
    status
}

fn ending(status: ExitStatus) -> Ending {
    /// A shell ends with this plus the number of the signal that ended its command.
    const SHELL_SIGNAL_BASE: i32 = 128;

    let code = status.code().unwrap_or_default();
    let shell_signal = (code > SHELL_SIGNAL_BASE).then(|| code - SHELL_SIGNAL_BASE);
    let signal = status.signal().or(shell_signal);
    match signal.and_then(signal_hook::low_level::signal_name) {
        Some(name) if matches!(signal, Some(SIGINT | SIGTERM | SIGHUP)) => {
            Ending::Interrupted(name)
        }
        Some(name) => Ending::Signal(name),
        None => Ending::Status(code),
    }
}

/// The file that a shell would run for `name`.
fn locate(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return name.is_file().then(|| name.into());
    }
    let folders = std::env::var_os("PATH")?;
    let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join(name));
    candidates.find(|path| path.is_file())
}

/// The command as it would be typed into a shell.
fn command_line(command: &[OsString]) -> String {
    let words = command.iter().map(|word| quoted(&word.to_string_lossy()));
    Vec::from_iter(words).join(" ")
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
