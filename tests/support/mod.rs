//! Runs the built binary as a user would, in the folder of fixtures.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod recording;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// Cargo starts tests in the package's root.
pub fn root() -> PathBuf {
    std::env::current_dir().unwrap()
}

pub fn fixture(path: &str) -> PathBuf {
    root().join("fixtures").join(path)
}

pub fn bytes_of(path: &str) -> Vec<u8> {
    std::fs::read(fixture(path)).unwrap()
}

pub fn text_of(path: &str) -> String {
    String::from_utf8(bytes_of(path)).unwrap()
}

/// `text` as PowerShell saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// `KCHECK` names another binary to test, such as an installed one.
pub fn binary() -> PathBuf {
    root().join(std::env::var_os("KCHECK").unwrap_or(env!("CARGO_BIN_EXE_kcheck").into()))
}

/// Whether a line for [`scripted`] suits the binary under test. `KCHECK_IS_FOREIGN` is set for a build
/// for another system or CPU, which cannot load this machine's libraries or run its programs, and
/// may have other words for a file that is absent.
pub fn suits_binary(line: &str) -> bool {
    let needs_this_machine = |word: &str| {
        ["run", "load", "doctor", "--deps"].contains(&word)
            || [
                "$MACHINE",
                "$MOCKS",
                "LD_",
                "programs/",
                "no-pie",
                "absent.",
            ]
            .iter()
            .any(|part| word.contains(part))
    };
    std::env::var_os("KCHECK_IS_FOREIGN").is_none() || !line.split(' ').any(needs_this_machine)
}

pub struct Kcheck(pub Command);

/// `line` is split at spaces. The machine's own GPUs are left out, so that the result is the same anywhere.
pub fn kcheck(line: &str) -> Kcheck {
    let detects = ["inspect", "check", "report", "devices"]
        .iter()
        .any(|command| line.starts_with(command));
    let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
    let flag = if detects { "--no-detect" } else { "" };
    on_this_machine(&format!("{command} {flag} {rest}"))
}

/// Like [`kcheck`], with the machine's own GPUs.
pub fn on_this_machine(line: &str) -> Kcheck {
    prepare(Command::new(binary()), line)
}

/// Like [`kcheck`], for a line of `tests/cases` or `tests/snapshots`. It may start with variables,
/// as in a shell, and `$CONFIGS` and `$MOCKS` stand for those folders. `$MACHINE=NAME` picks one of
/// the machines in the fixtures, and `$CUDA` is `tests/programs/caller.c` on a mock driver.
pub fn scripted(line: &str) -> Kcheck {
    let mut line = line.replace("$CONFIGS", "../tests/configs");
    if line.contains("$CUDA") {
        line = line.replace(
            "$CUDA",
            &format!("{} $MOCKS/calls.so", recording::caller().display()),
        );
    }
    if line.contains("$MOCKS") {
        line = line.replace("$MOCKS", mocks().to_str().unwrap());
    }

    // The machine's own tools must not answer for the one in the fixtures.
    line = line.replace("$MACHINE=", "PATH= KCHECK_SYSROOT=runtimes/machines/");

    let words: Vec<&str> = line.split_whitespace().collect();
    let command_start = words.iter().position(|word| !word.contains('=')).unwrap();
    let mut command = kcheck(&words[command_start..].join(" "));
    for variable in &words[..command_start] {
        let (name, value) = variable.split_once('=').unwrap();
        command = command.env(name, value);
    }
    command
}

/// The folder with a library for each source in `tests/mocks`, built on first use.
pub fn mocks() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mocks");
        std::fs::create_dir_all(&folder).unwrap();

        for source in files_in("tests/mocks") {
            // Another test process may be using the last build, so the new one is moved into place.
            let built = folder.join(std::process::id().to_string());
            let mut compiler = Command::new("cc");
            compiler
                .args(["-shared", "-fPIC", "-o"])
                .arg(&built)
                .arg(&source);
            assert!(compiler.status().unwrap().success(), "{}", source.display());

            let library = source.with_extension("so");
            std::fs::rename(built, folder.join(library.file_name().unwrap())).unwrap();
        }
        folder
    });
    &FOLDER
}

/// The entries of a folder of the project, by name.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root().join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// With `launcher`'s words before the binary's.
pub fn under(launcher: &[impl AsRef<OsStr>], line: &str) -> Kcheck {
    let mut command = Command::new("/usr/bin/env");
    command.args(launcher).arg(binary());
    prepare(command, line)
}

fn prepare(mut command: Command, line: &str) -> Kcheck {
    command
        .args(line.split_whitespace())
        .current_dir(fixture(""))
        .stdin(Stdio::null());
    for name in ["COLUMNS", "NO_COLOR", "CLICOLOR_FORCE"] {
        command.env_remove(name);
    }
    // Without it, kcheck.exe writes its commands for PowerShell.
    command.env("SHELL", "/bin/sh");
    Kcheck(command)
}

/// Runs `command` to its end. Compilers and runtimes leave temporary files behind, so it gets a
/// folder for them that is then removed, unless the test has named one.
pub fn output_of(command: &mut Command) -> Output {
    let scratch = Folder::new();
    if !command.get_envs().any(|(name, _)| name == "TMPDIR") {
        command.env("TMPDIR", scratch.0.path());
    }
    command.output().unwrap()
}

impl Kcheck {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.0.env_remove(name);
        self
    }

    pub fn inside(mut self, folder: &Folder) -> Self {
        self.0.current_dir(folder.path(""));
        self
    }

    pub fn run(mut self) -> Run {
        let output = output_of(&mut self.0);
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let run = Run {
            command: format!("{:?}", self.0),
            status: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        };
        assert!((0..=2).contains(&run.status), "{run}");
        run
    }

    pub fn json(self) -> Value {
        self.arg("--format=json").run().json()
    }

    /// The verdict on each GPU, with spaces between.
    pub fn verdicts(self) -> String {
        column(&self.json()["verdicts"], "verdict").join(" ")
    }

    /// The target of each GPU, with spaces between.
    pub fn gpus(self) -> String {
        column(&self.json()["devices"], "target").join(" ")
    }

    /// The errors and warnings, as `rule:level`, in order.
    pub fn alarms(self) -> Vec<String> {
        findings(&self.json())
            .into_iter()
            .filter(|finding| !finding.ends_with(":note"))
            .collect()
    }
}

pub struct Run {
    command: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(
                self.stdout.contains(text) || self.stderr.contains(text),
                "no {text:?} in {self}"
            );
        }
        self
    }

    #[track_caller]
    pub fn omits(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(
                !self.stdout.contains(text) && !self.stderr.contains(text),
                "{text:?} in {self}"
            );
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "{} (exit {})\n{}{}",
            self.command, self.status, self.stdout, self.stderr
        )
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// One text field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    items(list)
        .iter()
        .map(|item| item[field].as_str().unwrap())
        .collect()
}

/// As `rule:level`.
pub fn findings(document: &Value) -> Vec<String> {
    let list = &document["findings"];
    column(list, "rule")
        .iter()
        .zip(column(list, "level"))
        .map(|(rule, level)| format!("{rule}:{level}"))
        .collect()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn copy(&self, fixture: &str, name: impl AsRef<Path>) -> PathBuf {
        self.write(name, bytes_of(fixture))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a shell command here, which has to succeed. `$FIXTURES` is set.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path(""));
        let output = output_of(command.env("FIXTURES", fixture("")));
        assert!(
            output.status.success(),
            "{script}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}
