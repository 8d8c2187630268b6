//! Learns the end of what a program writes to standard error, in a way that it cannot notice.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use super::log::Log;
use crate::base::os::{POLLHUP, POLLIN, POLLOUT, poll};

const MAX_KEPT: usize = 64 << 10;
/// How often the relay looks whether the program has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub enum ErrorStream {
    /// The program writes straight to the file, which is read back from where it ended before.
    File { file: File, start: u64 },
    /// A pipe cannot be read back, so the program gets another pipe, and kcheck passes that on.
    Pipe {
        relay: Arc<Relay>,
        thread: Option<JoinHandle<()>>,
    },
    /// A terminal has settings and a session, which no stand-in shares. So the program keeps it,
    /// and the recorder makes a copy of the text.
    Copied,
}

#[derive(Default)]
pub struct Relay {
    kept: Mutex<Vec<u8>>,
    has_program_ended: AtomicBool,
}

impl ErrorStream {
    /// `diverts_output` sends the program's standard output the same way.
    pub fn attach(program: &mut Command, diverts_output: bool, log: &Log) -> io::Result<Self> {
        let errors = File::from(io::stderr().as_fd().try_clone_to_owned()?).metadata()?;
        if errors.file_type().is_fifo() {
            let output = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
            let is_joined = (output.dev(), output.ino()) == (errors.dev(), errors.ino());
            return Self::through_pipe(program, diverts_output || is_joined);
        }

        if diverts_output {
            program.stdout(io::stderr());
        }
        if errors.is_file()
            && let Ok(file) = File::open("/proc/self/fd/2")
        {
            let start = errors.len();
            return Ok(Self::File { file, start });
        }
        log.ask_for_error_output()?;
        Ok(Self::Copied)
    }

    /// Streams that are joined share one pipe, which keeps their lines in order.
    fn through_pipe(program: &mut Command, takes_output: bool) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        if takes_output {
            program.stdout(writer.try_clone()?);
        }
        program.stderr(writer);

        let relay = Arc::new(Relay::default());
        let shared = Arc::clone(&relay);
        let thread = Some(std::thread::spawn(move || shared.run(reader)));
        Ok(Self::Pipe { relay, thread })
    }

    /// Returns when all that the program wrote has been passed on.
    pub fn finish(&mut self) {
        if let Self::Pipe { relay, thread } = self {
            relay.has_program_ended.store(true, Ordering::Release);
            thread.take().map(JoinHandle::join);
        }
    }

    /// The last of what was written, without colours.
    pub fn text(&self, log: &Log) -> String {
        let bytes = match self {
            Self::File { file, start } => end_of(file, *start).unwrap_or_default(),
            Self::Pipe { relay, .. } => relay.kept.lock().expect("no panic under the lock").clone(),
            Self::Copied => log.error_output(),
        };
        strip_ansi_escapes::strip_str(String::from_utf8_lossy(&bytes).replace('\r', "\n"))
    }
}

fn end_of(file: &File, start: u64) -> io::Result<Vec<u8>> {
    let end = file.metadata()?.len();
    let size = end.saturating_sub(start).min(MAX_KEPT as u64);
    let mut bytes = vec![0; size as usize];
    file.read_exact_at(&mut bytes, end - size)?;
    Ok(bytes)
}

impl Relay {
    /// Returning closes the pipe. So if kcheck's reader goes away, the program's does too.
    fn run(&self, mut source: PipeReader) {
        let errors = io::stderr();
        while !self.has_program_ended.load(Ordering::Acquire) {
            let events = poll(
                [(source.as_fd(), POLLIN), (errors.as_fd(), 0)],
                POLL_INTERVAL,
            );
            let [has_input, has_lost_reader] = events.map(|events| events != 0);
            if has_lost_reader || (has_input && self.pass_on(&mut source, MAX_KEPT).is_none()) {
                return;
            }
        }

        let mut left = rustix::io::ioctl_fionread(&source).unwrap_or(0) as usize;
        while left > 0 {
            let Some(size) = self.pass_on(&mut source, left) else {
                return;
            };
            left -= size;
        }
        hand_over(source);
    }

    /// Returns how many bytes there were, or `None` if either pipe has ended.
    fn pass_on(&self, source: &mut PipeReader, most: usize) -> Option<usize> {
        let mut bytes = vec![0; most];
        let size = source.read(&mut bytes).ok().filter(|&size| size > 0)?;
        bytes.truncate(size);
        {
            let mut kept = self.kept.lock().expect("no panic under the lock");
            kept.extend(&bytes);
            let excess = kept.len().saturating_sub(MAX_KEPT);
            kept.drain(..excess);
        }

        // Other processes may share the pipe, and only a short write is kept in one piece.
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let piece = &rest[..rest.len().min(libc::PIPE_BUF)];
            let end = memchr::memrchr(b'\n', piece).map_or(piece.len(), |index| index + 1);
            rest = &rest[write_when_ready(&piece[..end])?..];
        }
        Some(size)
    }
}

/// Whoever made the pipe may have made it non-blocking.
fn write_when_ready(bytes: &[u8]) -> Option<usize> {
    let mut errors = io::stderr();
    loop {
        match errors.write(bytes) {
            Ok(size) => return Some(size),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                poll([(errors.as_fd(), POLLOUT)], POLL_INTERVAL);
            }
            Err(_) => return None,
        }
    }
}

/// A child that outlives the program still writes to the pipe, so `cat` goes on reading it.
fn hand_over(source: PipeReader) {
    if poll([(source.as_fd(), POLLIN)], Duration::ZERO) == [POLLHUP] {
        return;
    }

    let mut cat = Command::new("/bin/sh");
    cat.args(["-c", "command -p cat"]).current_dir("/");
    cat.stdin(source).stdout(io::stderr()).stderr(Stdio::null());
    let _ = cat.process_group(0).spawn();
}
