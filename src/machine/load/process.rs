//! One worker, seen from the supervisor.

use std::fs::File;
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use super::backends::Setting;
use super::process_tree;
use super::protocol::{self, Answer, Request, WORKER_FLAG};

const MAX_LOG_BYTES: u64 = 16 << 10;
/// How long a worker may take to end. A driver that is stuck can keep it from ever doing so.
const MAX_EXIT_TIME: Duration = Duration::from_secs(5);

pub struct Process {
    /// The worker's reaper, which ends as the worker does.
    child: Child,
    channel: BufReader<UnixStream>,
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
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(timeout))?;
        ours.set_write_timeout(Some(timeout))?;
        let log = tempfile::tempfile()?;

        let mut command = Command::new(std::env::current_exe()?);
        for setting in environment {
            if std::env::var_os(setting.name).is_none() {
                command.env(setting.name, setting.value);
            }
        }
        let child = command
            .arg(WORKER_FLAG)
            .stdin(OwnedFd::from(theirs))
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            // A signal to kcheck's whole group, such as Ctrl-C, must leave the reaper to clean up.
            .process_group(0)
            .spawn()?;

        Ok(Self {
            child,
            channel: BufReader::new(ours),
            timeout,
            log,
            log_position: 0,
        })
    }

    /// A failure to send shows when the answer is awaited.
    pub fn send(&mut self, request: &Request) {
        let _ = protocol::send(self.channel.get_ref(), request);
    }

    pub fn receive(&mut self) -> Result<Answer, Silence> {
        let start = Instant::now();
        if let Some(answer) = protocol::receive(&mut self.channel) {
            return Ok(answer);
        }

        // The socket's timer may fire a little early.
        let has_timed_out = start.elapsed() >= self.timeout.mul_f32(0.9);
        let patience = if has_timed_out {
            Duration::ZERO
        } else {
            MAX_EXIT_TIME
        };
        Err(match self.wait(patience) {
            Some(status) => Silence::Died(describe_exit(status)),
            None if process_tree::is_working(self.child.id()) => Silence::StillWorking,
            None => Silence::Hung,
        })
    }

    /// The reaper kills the worker when the channel closes. Runtimes crash and hang in their exit
    /// handlers too, so they get no time for them.
    pub fn dismiss(&self) {
        let _ = self.channel.get_ref().shutdown(Shutdown::Both);
    }

    fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            let status = self.child.try_wait().ok()?;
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
        let _ = self.log.read_exact_at(&mut bytes, start);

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
    let Some(signal) = status.signal() else {
        let code = status.code().unwrap_or_default();
        return format!("the runtime ended the process with status {code}");
    };
    match signal_hook::low_level::signal_name(signal) {
        Some("SIGABRT") => "the runtime aborted (SIGABRT)".into(),
        Some(name) => format!("the runtime crashed ({name})"),
        None => format!("the runtime crashed (signal {signal})"),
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
