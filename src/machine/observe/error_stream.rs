//! Passes a program's standard error on, and keeps the end of it.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes};

const MAX_KEPT: usize = 64 << 10;
/// How long to wait for the end of the stream. A child that lives on keeps it open.
const MAX_WAIT: Duration = Duration::from_millis(200);

pub struct ErrorStream {
    kept: Arc<Mutex<Vec<u8>>>,
    has_ended: mpsc::Receiver<()>,
}

impl ErrorStream {
    /// Also returns the end that the program writes to. It is a terminal if kcheck's own is one,
    /// since programs choose colours and progress bars by that.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = if io::stderr().is_terminal() {
            terminal()?
        } else {
            let (reader, writer) = io::pipe()?;
            (reader.into(), writer.into())
        };

        let kept = Arc::new(Mutex::default());
        let (sender, has_ended) = mpsc::channel();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            relay(File::from(ours), &shared);
            sender.send(())
        });
        Ok((Self { kept, has_ended }, theirs))
    }

    /// The last of what was written, without colours.
    pub fn finish(self) -> String {
        let _ = self.has_ended.recv_timeout(MAX_WAIT);
        let kept = self.kept.lock().expect("no panic under the lock");
        strip_ansi_escapes::strip_str(String::from_utf8_lossy(&kept).replace('\r', "\n"))
    }
}

/// A pseudo-terminal with the size and the settings of the real one.
fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;

    // The real terminal will translate the line ends.
    let mut settings = termios::tcgetattr(io::stderr())?;
    settings.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    termios::tcsetwinsize(&theirs, termios::tcgetwinsize(io::stderr())?)?;
    Ok((ours, theirs))
}

fn relay(mut source: File, kept: &Mutex<Vec<u8>>) {
    let mut buffer = vec![0; MAX_KEPT];
    while let Ok(size @ 1..) = source.read(&mut buffer) {
        let mut tail = kept.lock().expect("no panic under the lock");
        tail.extend(&buffer[..size]);
        let excess = tail.len().saturating_sub(MAX_KEPT);
        tail.drain(..excess);

        // The lock is still held, so that kcheck's own output does not overtake this.
        let _ = io::stderr().write_all(&buffer[..size]);
    }
}
