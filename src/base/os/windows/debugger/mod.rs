//! Runs a program as a debugger would, to which Windows reports each process, DLL and exception.

mod breakpoint;

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use windows_sys::Win32::Foundation::{
    DBG_CONTINUE, DBG_EXCEPTION_NOT_HANDLED, EXCEPTION_BREAKPOINT, EXCEPTION_INVALID_HANDLE,
    EXCEPTION_SINGLE_STEP, HANDLE, NTSTATUS, STATUS_WX86_BREAKPOINT,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    CREATE_PROCESS_DEBUG_EVENT, CREATE_THREAD_DEBUG_EVENT, ContinueDebugEvent, DEBUG_EVENT,
    DebugActiveProcessStop, EXCEPTION_DEBUG_EVENT, EXCEPTION_RECORD, EXIT_PROCESS_DEBUG_EVENT,
    EXIT_THREAD_DEBUG_EVENT, LOAD_DLL_DEBUG_EVENT, SEM_FAILCRITICALERRORS, SetErrorMode,
    UNLOAD_DLL_DEBUG_EVENT, WaitForDebugEvent,
};
use windows_sys::Win32::System::Threading::{DEBUG_PROCESS, INFINITE};
use windows_sys::core::BOOL;

use self::breakpoint::Breakpoint;
use super::{path_of_handle, succeeded};

/// A program raises this to tell a debugger the name of a thread.
const THREAD_NAME_EXCEPTION: NTSTATUS = 0x406D_1388;
/// Processes that outlive the program are let go once they have been quiet for this many
/// milliseconds, or after [`MAX_FAREWELL`].
const QUIET_MILLISECONDS: u32 = 50;
const MAX_FAREWELL: Duration = Duration::from_secs(1);

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Trace {
    /// The user pressed Ctrl-C or Ctrl-Break.
    pub was_interrupted: bool,
    /// The program's own is the first.
    pub processes: Vec<TracedProcess>,
}

#[derive(Default)]
pub struct TracedProcess {
    /// Its executable and then each DLL that it mapped, even if only until an import was missing.
    pub files: Vec<PathBuf>,
    /// The names and paths that it gave to `LoadLibrary`, whatever came of them.
    pub requests: Vec<String>,
    /// `None` if it outlived the program.
    pub exit_code: Option<u32>,
    /// The file whose code raised the exception that ended it.
    pub crashed_in: Option<PathBuf>,
}

/// A process that is still running. Windows closes its handles.
struct Debuggee {
    /// Its position in the trace.
    index: usize,
    handle: HANDLE,
    threads: HashMap<u32, HANDLE>,
    modules: BTreeMap<usize, PathBuf>,
    breakpoint: Option<Breakpoint>,
    /// The loader stops once for the debugger's sake, and once more in a 32-bit process.
    loader_stops: Vec<NTSTATUS>,
    /// For each code, the file that last raised it. A handler may end the process with that code.
    raisers: HashMap<u32, PathBuf>,
}

#[derive(Default)]
struct Debugger {
    running: HashMap<u32, Debuggee>,
    processes: Vec<TracedProcess>,
    is_leaving: bool,
}

/// Runs `command` to its end. It is dropped once it has started, and its pipes with it.
pub fn trace(mut command: Command) -> io::Result<Trace> {
    // SAFETY: the handler only sets a flag, and the mode concerns dialogues alone.
    unsafe {
        // The console sends Ctrl-C to the program as well.
        SetConsoleCtrlHandler(Some(note_interrupt), 1);
        // The program inherits this, and so ends without a dialogue if a DLL is missing.
        SetErrorMode(SEM_FAILCRITICALERRORS);
    }
    // Under a debugger, Windows would otherwise give the program a slower heap.
    command.env("_NO_DEBUG_HEAP", "1");
    let mut child = command.creation_flags(DEBUG_PROCESS).spawn()?;
    drop(command);

    let mut debugger = Debugger::default();
    while debugger
        .processes
        .first()
        .is_none_or(|program| program.exit_code.is_none())
    {
        debugger.handle_next_event(INFINITE)?;
    }
    debugger.leave();
    child.wait()?;

    Ok(Trace {
        was_interrupted: WAS_INTERRUPTED.load(Ordering::Relaxed),
        processes: debugger.processes,
    })
}

extern "system" fn note_interrupt(_event: u32) -> BOOL {
    WAS_INTERRUPTED.store(true, Ordering::Relaxed);
    true.into()
}

impl Debugger {
    fn handle_next_event(&mut self, milliseconds: u32) -> io::Result<()> {
        let mut event = DEBUG_EVENT::default();
        // SAFETY: the pointer has room for the answer.
        succeeded(unsafe { WaitForDebugEvent(&mut event, milliseconds) })?;

        let reply = self.handle(&event);
        // SAFETY: it takes any numbers.
        unsafe { ContinueDebugEvent(event.dwProcessId, event.dwThreadId, reply) };
        Ok(())
    }

    fn handle(&mut self, event: &DEBUG_EVENT) -> NTSTATUS {
        let (id, thread) = (event.dwProcessId, event.dwThreadId);
        if event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT {
            // SAFETY: the code says which field is set.
            let handle = unsafe { event.u.CreateProcessInfo.hProcess };
            self.running
                .insert(id, Debuggee::new(self.processes.len(), handle));
            self.processes.push(TracedProcess::default());
        }
        let Some(debuggee) = self.running.get_mut(&id) else {
            return DBG_EXCEPTION_NOT_HANDLED;
        };
        let process = &mut self.processes[debuggee.index];

        // SAFETY: the code says which field is set, and the handles of files are the debugger's.
        unsafe {
            match event.dwDebugEventCode {
                CREATE_PROCESS_DEBUG_EVENT => {
                    let start = event.u.CreateProcessInfo;
                    debuggee.threads.insert(thread, start.hThread);
                    debuggee.add_module(start.lpBaseOfImage.addr(), start.hFile, process);
                }
                CREATE_THREAD_DEBUG_EVENT => {
                    debuggee
                        .threads
                        .insert(thread, event.u.CreateThread.hThread);
                }
                EXIT_THREAD_DEBUG_EVENT => {
                    debuggee.threads.remove(&thread);
                }
                LOAD_DLL_DEBUG_EVENT => {
                    let base = event.u.LoadDll.lpBaseOfDll.addr();
                    debuggee.add_module(base, event.u.LoadDll.hFile, process);
                    if debuggee.breakpoint.is_none() && !self.is_leaving {
                        debuggee.breakpoint = Breakpoint::in_module(debuggee.handle, base);
                    }
                }
                UNLOAD_DLL_DEBUG_EVENT => {
                    debuggee
                        .modules
                        .remove(&event.u.UnloadDll.lpBaseOfDll.addr());
                }
                EXCEPTION_DEBUG_EVENT => {
                    let record = &event.u.Exception.ExceptionRecord;
                    return debuggee.handle_exception(thread, record, process);
                }
                EXIT_PROCESS_DEBUG_EVENT => {
                    let code = event.u.ExitProcess.dwExitCode;
                    process.exit_code = Some(code);
                    process.crashed_in = debuggee.raisers.remove(&code);
                    self.running.remove(&id);
                }
                _ => {}
            }
        }
        DBG_CONTINUE
    }

    /// Lets the processes that outlive the program run on. A thread that is at the breakpoint
    /// would crash without a debugger, so the events that are on their way are handled first.
    fn leave(&mut self) {
        self.is_leaving = true;
        for debuggee in self.running.values_mut() {
            debuggee.breakpoint.iter_mut().for_each(Breakpoint::retire);
        }

        let start = Instant::now();
        while !self.running.is_empty() && start.elapsed() < MAX_FAREWELL {
            if self.handle_next_event(QUIET_MILLISECONDS).is_err() {
                break;
            }
        }
        for &id in self.running.keys() {
            // SAFETY: it takes any number.
            unsafe { DebugActiveProcessStop(id) };
        }
    }
}

impl Debuggee {
    fn new(index: usize, handle: HANDLE) -> Self {
        Self {
            index,
            handle,
            threads: HashMap::default(),
            modules: BTreeMap::new(),
            breakpoint: None,
            loader_stops: vec![EXCEPTION_BREAKPOINT, STATUS_WX86_BREAKPOINT],
            raisers: HashMap::default(),
        }
    }

    /// # Safety
    /// `file` is null, or a handle that nothing else will close.
    unsafe fn add_module(&mut self, base: usize, file: HANDLE, process: &mut TracedProcess) {
        if file.is_null() {
            return;
        }
        // SAFETY: the caller says so.
        let _closer = unsafe { OwnedHandle::from_raw_handle(file) };

        if let Some(path) = path_of_handle(file) {
            if !process.files.contains(&path) {
                process.files.push(path.clone());
            }
            self.modules.insert(base, path);
        }
    }

    /// The program gets every exception that it would get without a debugger, and no other.
    fn handle_exception(
        &mut self,
        thread: u32,
        record: &EXCEPTION_RECORD,
        process: &mut TracedProcess,
    ) -> NTSTATUS {
        let (code, address) = (record.ExceptionCode, record.ExceptionAddress.addr());
        if let (Some(breakpoint), Some(&thread)) = (&mut self.breakpoint, self.threads.get(&thread))
        {
            if code == EXCEPTION_BREAKPOINT && address == breakpoint.address {
                let request = breakpoint.step_over(thread);
                process
                    .requests
                    .extend(request.filter(|it| !process.requests.contains(it)));
                return DBG_CONTINUE;
            }
            if code == EXCEPTION_SINGLE_STEP && breakpoint.end_step(thread) {
                return DBG_CONTINUE;
            }
        }

        let is_loader_stop = self.loader_stops.extract_if(.., |it| *it == code).count() > 0;
        if is_loader_stop || [EXCEPTION_INVALID_HANDLE, THREAD_NAME_EXCEPTION].contains(&code) {
            return DBG_CONTINUE;
        }

        match self.module_at(address) {
            Some(file) => self.raisers.insert(code as u32, file),
            None => self.raisers.remove(&(code as u32)),
        };
        DBG_EXCEPTION_NOT_HANDLED
    }

    fn module_at(&self, address: usize) -> Option<PathBuf> {
        let base = breakpoint::start_of_allocation(self.handle, address)?;
        self.modules.get(&base).cloned()
    }
}
