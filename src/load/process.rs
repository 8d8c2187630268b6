//! One worker process, seen from the supervisor.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use super::protocol::{self, Reply, Request, WORKER_FLAG};

/// Without these, AMD's runtime does not say why it refuses an image.
const LOGGING: [(&str, &str); 2] = [("AMD_LOG_LEVEL", "1"), ("LOADER_ENABLE_LOGGING", "1")];
const MAX_LOG_BYTES: u64 = 16 << 10;
/// How long a worker that has closed its end may take to finish dying.
const DYING_TIME: Duration = Duration::from_secs(2);

pub struct Process {
    child: Child,
    replies: BufReader<UnixStream>,
    timeout: Duration,
    /// A file, since a full pipe would block the runtime.
    log: File,
    log_read: u64,
}

pub struct WorkerExit {
    pub cause: String,
    pub is_hang: bool,
}

impl Process {
    pub fn spawn(timeout: Duration) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(timeout))?;
        ours.set_write_timeout(Some(timeout))?;
        let log = tempfile::tempfile()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.envs(
            LOGGING
                .into_iter()
                .filter(|(name, _)| std::env::var_os(name).is_none()),
        );
        let child = command
            .arg(WORKER_FLAG)
            .stdin(OwnedFd::from(theirs))
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;
        Ok(Self {
            child,
            replies: BufReader::new(ours),
            timeout,
            log,
            log_read: 0,
        })
    }

    /// A failure to send shows as a death when the reply is awaited.
    pub fn send(&mut self, request: &Request) {
        let _ = protocol::send(self.replies.get_ref(), request);
    }

    pub fn receive(&mut self) -> Result<Reply, WorkerExit> {
        let start = Instant::now();
        protocol::receive(self.replies.by_ref()).ok_or_else(|| {
            let deadline = Instant::now()
                + if start.elapsed() < self.timeout.mul_f32(0.9) {
                    DYING_TIME
                } else {
                    Duration::ZERO
                };
            loop {
                match self.child.try_wait() {
                    Ok(Some(status)) => {
                        break WorkerExit {
                            cause: ending(status),
                            is_hang: false,
                        };
                    }
                    _ if Instant::now() >= deadline => {
                        break WorkerExit {
                            cause: format!("no answer in {:?} (see --timeout)", self.timeout),
                            is_hang: true,
                        };
                    }
                    _ => std::thread::sleep(Duration::from_millis(1)),
                }
            }
        })
    }

    /// The end of what the worker has printed since the last call.
    pub fn take_log(&mut self) -> String {
        let end = self
            .log
            .metadata()
            .map_or(0, |metadata| metadata.len())
            .max(self.log_read);
        let start =
            std::mem::replace(&mut self.log_read, end).max(end.saturating_sub(MAX_LOG_BYTES));
        let mut bytes = vec![0; (end - start) as usize];
        let _ = self.log.read_exact_at(&mut bytes, start);
        let text = String::from_utf8_lossy(&bytes);
        text.lines()
            .map(without_timestamp)
            .filter(|line| !line.is_empty())
            .flat_map(|line| [line, "\n"])
            .collect()
    }
}

impl Drop for Process {
    /// Runtimes crash and hang in their exit handlers too, so they get no chance to run them.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn ending(status: ExitStatus) -> String {
    let names = [
        (libc::SIGABRT, "SIGABRT"),
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGKILL, "SIGKILL"),
    ];
    match (status.signal(), status.code()) {
        (Some(signal), _) => {
            let name = names
                .iter()
                .find(|entry| entry.0 == signal)
                .map_or_else(|| format!("signal {signal}"), |entry| entry.1.into());
            format!(
                "the runtime {} ({name})",
                if signal == libc::SIGABRT {
                    "aborted"
                } else {
                    "crashed"
                }
            )
        }
        (_, code) => format!(
            "the runtime ended the process with status {}",
            code.unwrap_or_default()
        ),
    }
}

/// HIP starts a line with `:0:file.cpp :12 : 345 us: [pid:6 tid:7]`, which differs on each run.
fn without_timestamp(line: &str) -> &str {
    let Some((_, rest)) = line.split_once(" us: ").filter(|_| line.starts_with(':')) else {
        return line.trim_end();
    };
    rest.split_once(']')
        .filter(|(ids, _)| ids.contains("tid:"))
        .map_or(rest, |(_, message)| message)
        .trim()
}
