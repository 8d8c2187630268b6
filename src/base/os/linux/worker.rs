//! A child process that runs foreign code, and that cannot outlive its parent.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use super::{process_tree, reaper};

/// The parent's side. Reads and writes go to the channel that [`become_worker`] returns.
pub struct Worker {
    /// The worker's reaper, which ends as the worker does.
    pub child: Child,
    channel: UnixStream,
}

impl Worker {
    /// `timeout` limits each read and write.
    pub fn spawn(command: &mut Command, timeout: Duration) -> io::Result<Self> {
        let (channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(timeout))?;
        channel.set_write_timeout(Some(timeout))?;

        // A signal to kcheck's whole group, such as Ctrl-C, must leave the reaper to clean up.
        command.stdin(OwnedFd::from(theirs)).process_group(0);
        let child = command.spawn()?;
        Ok(Self { child, channel })
    }

    pub fn sender(&self) -> impl Write {
        &self.channel
    }

    /// Whether it or a descendant computes, and does not merely wait.
    pub fn is_working(&self) -> bool {
        process_tree::is_working(self.child.id())
    }

    /// Kills it and its descendants, which the reaper does when the channel closes.
    pub fn kill(&self) {
        let _ = self.channel.shutdown(Shutdown::Both);
    }
}

impl Read for Worker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.channel.read(buffer)
    }
}

/// Returns both ends of the channel to the parent, which foreign code cannot then reach through
/// the standard streams.
pub fn become_worker() -> io::Result<(impl Read, impl Write)> {
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let nothing = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing has read standard input yet.
    unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };

    reaper::fork_worker(&channel)?;
    Ok((channel.try_clone()?, channel))
}

pub fn flush_c_streams() {
    // SAFETY: flushing all C streams is always sound.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// The name of what killed a process, if it did not end of its own accord.
pub fn crash_of(status: ExitStatus) -> Option<String> {
    let signal = status.signal()?;
    let name = signal_hook::low_level::signal_name(signal);
    Some(name.map_or_else(|| format!("signal {signal}"), String::from))
}
