//! Runs a user's program as it is, and learns what it asks of the GPU's runtimes.
//!
//! Each operating system has a `Session`, which starts the program and tells what was seen of it.

#[cfg(not(windows))]
mod linux;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[cfg(not(windows))]
pub use self::linux::Session;
#[cfg(not(windows))]
use self::linux::is_recorded_variable;
#[cfg(all(not(windows), any(test, fuzzing)))]
pub use self::linux::replay;
#[cfg(windows)]
pub use self::windows::Session;
#[cfg(windows)]
use self::windows::is_recorded_variable;
use crate::base::variables::Variables;
use crate::base::wording::shell_word;
use crate::model::{Execution, Observation};

/// Why `Session::wait` has returned.
#[derive(PartialEq)]
pub enum Event {
    /// A call has failed or hangs, and the program goes on.
    Trouble,
    End,
}

/// The variables under which to look at this machine: kcheck's own, but with the GPU variables of
/// the program that was run. Then kcheck gets the answers that the program got.
pub fn variables_for(execution: Option<&Execution>) -> Variables {
    let own = Variables::of_this_process();
    let Some(recorded) = execution.and_then(|it| it.variables.as_ref()) else {
        return own;
    };
    let others = own.iter().filter(|(name, _)| !is_recorded_variable(name));
    let theirs = recorded
        .iter()
        .filter(|(name, _)| is_recorded_variable(name));
    others
        .chain(theirs)
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// What is known of a command before it has run.
fn unobserved(command: &[OsString]) -> Observation {
    let program = Path::new(&command[0]);
    let words = command.iter().map(|word| shell_word(word.display()));
    Observation {
        executable: locate(program),
        execution: Execution {
            command: Vec::from_iter(words).join(" "),
            program_name: file_name(program),
            ..Execution::default()
        },
        ..Observation::default()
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

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}
