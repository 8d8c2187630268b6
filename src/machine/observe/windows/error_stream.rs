//! Passes a program's standard error on, and keeps the end of it.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use crate::base::os;

const MAX_KEPT: usize = 64 << 10;
/// How long to wait for the end of the stream. A child that lives on keeps it open.
const MAX_WAIT: Duration = Duration::from_millis(500);

pub struct ErrorStream {
    kept: Arc<Mutex<Vec<u8>>>,
    has_ended: mpsc::Receiver<()>,
}

impl ErrorStream {
    pub fn attach(program: &mut Command, diverts_output: bool) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        program.stderr(writer);
        if diverts_output {
            program.stdout(io::stderr());
        }

        let own = os::raw_standard_error()?;
        let kept = Arc::new(Mutex::default());
        let (sender, has_ended) = mpsc::channel();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            relay(reader, own, &shared);
            sender.send(())
        });
        Ok(Self { kept, has_ended })
    }

    /// The last of what was written, without colours.
    pub fn finish(self) -> String {
        let _ = self.has_ended.recv_timeout(MAX_WAIT);
        let kept = self.kept.lock().expect("no panic under the lock");
        // Wide characters, as ONNX Runtime writes them, come with a zero byte each.
        let text = String::from_utf8_lossy(&kept).replace('\0', "");
        strip_ansi_escapes::strip_str(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

fn relay(mut source: PipeReader, mut own: File, kept: &Mutex<Vec<u8>>) {
    let mut buffer = vec![0; MAX_KEPT];
    while let Ok(size @ 1..) = source.read(&mut buffer) {
        let mut tail = kept.lock().expect("no panic under the lock");
        tail.extend(&buffer[..size]);
        let excess = tail.len().saturating_sub(MAX_KEPT);
        tail.drain(..excess);

        // The lock is still held, so that kcheck's own output does not overtake this.
        let _ = own.write_all(&buffer[..size]);
    }
}
