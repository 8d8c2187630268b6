//! One worker, seen from the supervisor.

use std::fs::File;
use std::io::{self, BufReader};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use super::backends::Setting;
use super::protocol::{self, Answer, Request, WORKER_FLAG};
use crate::base::os;

const MAX_LOG_BYTES: u64 = 16 << 10;
/// How long a worker may take to end. A driver that is stuck can keep it from ever doing so.
const MAX_EXIT_TIME: Duration = Duration::from_secs(5);

pub struct Process {
    worker: BufReader<os::Worker>,
    timeout: Duration,
    /// What the worker prints. It is a file, since a full pipe would block the runtime.
    log: File,
    log_position: u64,
}

/// Why a worker gave no answer.
pub enum Silence {
    /// It ended, in the way that the text describes.
    Died(String),
    /// The time ran out while it was waiting for something.
    Hung,
    /// The time ran out while it was computing.
    StillWorking,
}

impl Process {
    pub fn spawn(environment: &[&Setting], timeout: Duration) -> io::Result<Self> {
        let log = tempfile::tempfile()?;

        let mut command = Command::new(std::env::current_exe()?);
        for setting in environment {
            if std::env::var_os(setting.name).is_none() {
                command.env(setting.name, setting.value);
            }
        }
        command.arg(WORKER_FLAG);
        command.stdout(log.try_clone()?).stderr(log.try_clone()?);

        Ok(Self {
            worker: BufReader::new(os::Worker::spawn(&mut command, timeout)?),
            timeout,
            log,
            log_position: 0,
        })
    }

    /// A failure to send shows when the answer is awaited.
    pub fn send(&mut self, request: &Request) {
        let _ = protocol::send(self.worker.get_ref().sender(), request);
    }

    pub fn receive(&mut self) -> Result<Answer, Silence> {
        let start = Instant::now();
        if let Some(answer) = protocol::receive(&mut self.worker) {
            return Ok(answer);
        }

        // The channel's timer may fire a little early.
        let has_timed_out = start.elapsed() >= self.timeout.mul_f32(0.9);
        let patience = if has_timed_out {
            Duration::ZERO
        } else {
            MAX_EXIT_TIME
        };
        Err(match self.wait(patience) {
            Some(status) => Silence::Died(describe_exit(status)),
            None if self.worker.get_ref().is_working() => Silence::StillWorking,
            None => Silence::Hung,
        })
    }

    /// Runtimes crash and hang in their exit handlers too, so they get no time for them.
    pub fn dismiss(&self) {
        self.worker.get_ref().kill();
    }

    fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            let status = self.worker.get_mut().child.try_wait().ok()?;
            if status.is_some() || Instant::now() >= deadline {
                return status;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// The end of what the worker has printed since the last call.
    pub fn take_log(&mut self) -> String {
        let size = self.log.metadata().map_or(0, |metadata| metadata.len());
        let end = size.max(self.log_position);
        let start = self.log_position.max(end.saturating_sub(MAX_LOG_BYTES));
        self.log_position = end;

        let mut bytes = vec![0; (end - start) as usize];
        let _ = os::read_at(&self.log, &mut bytes, start);

        let mut log = String::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let line = without_timestamp(line);
            if !line.is_empty() {
                log.push_str(line);
                log.push('\n');
            }
        }
        log
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.dismiss();
        self.wait(MAX_EXIT_TIME);
    }
}

fn describe_exit(status: ExitStatus) -> String {
    match os::crash_of(status).as_deref() {
        Some("SIGABRT") => "the runtime aborted (SIGABRT)".into(),
        Some(name) => format!("the runtime crashed ({name})"),
        None => {
            let code = status.code().unwrap_or_default();
            format!("the runtime ended the process with status {code}")
        }
    }
}

/// HIP starts a line with `:0:file.cpp :12 : 345 us: [pid:6 tid:7]`, which differs on each run.
fn without_timestamp(line: &str) -> &str {
    let rest = match line.split_once(" us: ") {
        Some((_, rest)) if line.starts_with(':') => rest,
        _ => return line.trim_end(),
    };
    match rest.split_once(']') {
        Some((ids, message)) if ids.contains("tid:") => message.trim(),
        _ => rest.trim(),
    }
}
