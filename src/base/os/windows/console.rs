//! The console, and the shell that the user has in it.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashMap;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};

use super::{narrow, with_slashes};
use crate::base::os::Shell;

/// A process's id can be used again, so a chain of parents may be a circle.
const MAX_ANCESTORS: usize = 16;

const SHELLS: &[(&str, Shell)] = &[
    ("powershell.exe", Shell::PowerShell),
    ("pwsh.exe", Shell::PowerShell),
    ("cmd.exe", Shell::Cmd),
    ("bash.exe", Shell::Posix),
    ("sh.exe", Shell::Posix),
    ("zsh.exe", Shell::Posix),
];

/// The paths that a pattern with `*` and `?` matches. No file's name can have those characters.
pub fn expand_wildcards(path: &Path) -> Vec<OsString> {
    let text = with_slashes(path.into()).to_string_lossy().into_owned();
    if !text.contains(['*', '?']) {
        return Vec::new();
    }

    // Brackets are plain characters in Windows's patterns.
    let pattern = text.replace('[', "[[]");
    let options = glob::MatchOptions {
        case_sensitive: false,
        ..glob::MatchOptions::new()
    };
    let matches = glob::glob_with(&pattern, options).into_iter().flatten();
    matches.flatten().map(OsString::from).collect()
}

/// Standard error, for bytes in any code page. Rust's own refuses all but UTF-8 on a console.
pub fn raw_standard_error() -> io::Result<File> {
    io::stderr()
        .as_handle()
        .try_clone_to_owned()
        .map(File::from)
}

/// The nearest shell among this process's ancestors. Variables would not tell, since one shell
/// inherits another's. Git's Bash may leave no ancestor, but is the only one to set `SHELL`.
pub fn shell() -> Shell {
    static SHELL: LazyLock<Shell> = LazyLock::new(|| match nearest_shell() {
        Some(shell) => shell,
        None if std::env::var_os("SHELL").is_some() => Shell::Posix,
        None => Shell::PowerShell,
    });
    *SHELL
}

fn nearest_shell() -> Option<Shell> {
    let processes = processes();
    let own = processes.get(&std::process::id());
    let ancestors = std::iter::successors(own, |it| processes.get(&it.th32ParentProcessID));
    ancestors.take(MAX_ANCESTORS).find_map(|process| {
        let program = narrow(&process.szExeFile);
        let known = SHELLS
            .iter()
            .find(|(name, _)| program.eq_ignore_ascii_case(name));
        known.map(|&(_, shell)| shell)
    })
}

fn processes() -> HashMap<u32, PROCESSENTRY32W> {
    let mut processes = HashMap::default();
    let mut entry = PROCESSENTRY32W {
        dwSize: size_of::<PROCESSENTRY32W>() as u32,
        ..Default::default()
    };
    // SAFETY: the snapshot is this function's own, and the entry states its size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        if snapshot == INVALID_HANDLE_VALUE {
            return processes;
        }
        let _closer = OwnedHandle::from_raw_handle(snapshot);

        let mut has_entry = Process32FirstW(snapshot, &mut entry);
        while has_entry != 0 {
            processes.insert(entry.th32ProcessID, entry);
            has_entry = Process32NextW(snapshot, &mut entry);
        }
    }
    processes
}
