//! Gives the program each signal that is meant for it, and gives it only once.
//!
//! The program stays in kcheck's process group, so that job control works as without kcheck. A
//! signal for that group, such as Ctrl-C, reaches it by itself, while one for kcheck alone has to be
//! passed on. They look the same, so kcheck asks a witness: an idle shell in the same group.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use rustix::process::{self, Pid};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use signal_hook::iterator::{Handle, Signals};

use crate::model::Signal;

const PASSED_ON: [i32; 8] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
];

/// It fails if it has had a signal. If kcheck is killed outright, its input ends without a line,
/// and it does to the program what that signal was meant to do.
const WITNESS: &str = "trap 'exit 1' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
    read -r line || { kill -KILL $1; command -p rm -rf \"$2/records\"; }";

pub struct Forwarder {
    handle: Handle,
    thread: Option<JoinHandle<()>>,
    interruption: Arc<OnceLock<i32>>,
}

/// A signal that kcheck was told to ignore, as by `nohup`, is left so. The program inherits that.
pub fn catch() -> io::Result<Signals> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let is_heeded = |signal: &i32| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0;
    Signals::new(PASSED_ON.into_iter().filter(is_heeded))
}

pub fn end_by(signal: Signal) {
    // SIGQUIT would leave a core file of kcheck's own.
    if signal.number != SIGQUIT {
        let _ = signal_hook::low_level::emulate_default_handler(signal.number);
    }
}

impl Forwarder {
    pub fn start(mut signals: Signals, program: &Child, workspace: &Path) -> Self {
        let mut witness = Witness {
            program: Pid::from_child(program),
            workspace: workspace.into(),
            shell: None,
        };
        witness.start();

        let handle = signals.handle();
        let interruption = Arc::new(OnceLock::new());
        let shared = Arc::clone(&interruption);
        let thread = std::thread::spawn(move || {
            for number in &mut signals {
                if [SIGINT, SIGTERM, SIGQUIT].contains(&number) {
                    let _ = shared.set(number);
                }
                witness.pass_on(number);
            }
            witness.dismiss();
        });
        Self {
            handle,
            thread: Some(thread),
            interruption,
        }
    }

    pub fn interruption(&self) -> Option<Signal> {
        self.interruption.get().copied().map(Signal::new)
    }

    /// Once the program has ended, a second Ctrl-C is meant for kcheck.
    pub fn stop(&mut self) {
        self.handle.close();
        self.thread.take().map(JoinHandle::join);
        let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::new(true.into()));
    }
}

struct Witness {
    program: Pid,
    workspace: PathBuf,
    shell: Option<Child>,
}

impl Witness {
    fn start(&mut self) {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WITNESS, "kcheck-witness"]).env_clear();
        shell.arg(self.program.to_string()).arg(&self.workspace);
        shell.stdin(Stdio::piped());
        self.shell = shell
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
    }

    /// Ends it, and returns whether it had had a signal.
    fn dismiss(&mut self) -> bool {
        let Some(mut shell) = self.shell.take() else {
            return false;
        };
        if let Some(input) = &mut shell.stdin {
            let _ = input.write_all(b"\n");
        }
        shell.wait().is_ok_and(|status| !status.success())
    }

    fn pass_on(&mut self, number: i32) {
        let was_for_group = self.dismiss();
        self.start();
        let is_in_group = process::getpgid(Some(self.program)) == Ok(process::getpgrp());
        if !(was_for_group && is_in_group)
            && let Some(signal) = process::Signal::from_named_raw(number)
        {
            let _ = process::kill_process(self.program, signal);
        }
    }
}
