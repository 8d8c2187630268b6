//! Runs a vendor's query tool, which can hang on a wedged driver.

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::base::bytes::to_text;
use crate::base::variables::Variables;

const MAX_RUN_TIME: Duration = Duration::from_secs(15);

/// What a program prints. `None` if it is absent, fails or hangs.
pub fn output_of(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    run(Command::new(program).args(arguments))
}

/// Like [`output_of`], for a tool that is to see the GPUs as a program with `variables` does.
pub fn ask(program: &Path, arguments: &[&str], variables: &Variables) -> Option<String> {
    run(Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(variables.iter()))
}

fn run(command: &mut Command) -> Option<String> {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;

    let deadline = Instant::now() + MAX_RUN_TIME;
    let mut stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.read_to_end(&mut output).map(|_| output))
    });

    // A tool may hang after it has closed its output, too.
    if let Ok(Ok(output)) = receiver.recv_timeout(MAX_RUN_TIME) {
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait().ok()? {
                return status.success().then(|| to_text(&output).into_owned());
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let _ = child.kill();
    None
}
