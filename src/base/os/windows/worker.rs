//! A child process that runs foreign code, and that cannot outlive its parent.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::process::{Child, Command, Stdio};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use libloading::os::windows as dl;
use windows_sys::Win32::Foundation::{
    CloseHandle, DUPLICATE_SAME_ACCESS, DuplicateHandle, FILETIME,
};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetThreadTimes, OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
};

use super::succeeded;

/// A worker counts as working if it is on a CPU for a twentieth of this time.
const SAMPLE_TIME: Duration = Duration::from_secs(1);

/// The parent's side. Reads and writes go to the channel that [`become_worker`] returns.
///
/// A pipe has no time limit, so a thread serves each direction.
pub struct Worker {
    pub child: Child,
    /// It holds the worker and its descendants, and kills them when it is closed.
    job: OwnedHandle,
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
    timeout: Duration,
}

/// Hands what is written to another thread.
struct Outbox(Sender<Vec<u8>>);

impl Worker {
    /// `timeout` limits each read.
    pub fn spawn(command: &mut Command, timeout: Duration) -> io::Result<Self> {
        let job = new_job()?;
        let (their_reader, writer) = io::pipe()?;
        let (reader, their_writer) = io::pipe()?;

        // The child does nothing until it has its handles, so it is in the job before it can spawn.
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        let mut input = child.stdin.take().expect("it was asked for");
        // SAFETY: both handles are open.
        succeeded(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
        for pipe in [their_reader.as_raw_handle(), their_writer.as_raw_handle()] {
            input.write_all(&copy_into(&child, pipe)?.addr().to_ne_bytes())?;
        }

        Ok(Self {
            child,
            job,
            outgoing: write_in_background(writer),
            incoming: read_in_background(reader),
            unread: VecDeque::new(),
            timeout,
        })
    }

    pub fn sender(&self) -> impl Write {
        Outbox(self.outgoing.clone())
    }

    /// Whether it computes, and does not merely wait.
    pub fn is_working(&self) -> bool {
        let before = self.cpu_time();
        std::thread::sleep(SAMPLE_TIME);
        self.cpu_time().saturating_sub(before) > SAMPLE_TIME / 20
    }

    fn cpu_time(&self) -> Duration {
        threads_of(self.child.id())
            .into_iter()
            .map(cpu_time_of)
            .sum()
    }

    /// Kills it and its descendants.
    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }
}

impl Read for Worker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.incoming.recv_timeout(self.timeout) {
                Ok(bytes) => self.unread = bytes.into(),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.unread.read(buffer)
    }
}

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.into()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn threads_of(process: u32) -> Vec<u32> {
    let mut threads = Vec::new();
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..Default::default()
    };
    // SAFETY: the entry states its size, and the calls fail for a snapshot that could not be made.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
        let mut has_entry = Thread32First(snapshot, &mut entry);
        while has_entry != 0 {
            threads.extend((entry.th32OwnerProcessID == process).then_some(entry.th32ThreadID));
            has_entry = Thread32Next(snapshot, &mut entry);
        }
        CloseHandle(snapshot);
    }
    threads
}

/// Wine knows the times of another process's threads, but not those of the process.
fn cpu_time_of(thread: u32) -> Duration {
    let [created, ended, kernel, user] = &mut [FILETIME::default(); 4];
    // SAFETY: each pointer has room for its answer, and the calls fail for a thread that is gone.
    unsafe {
        let handle = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, thread);
        GetThreadTimes(handle, created, ended, kernel, user);
        CloseHandle(handle);
    }
    let ticks =
        |time: &FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos(100 * (ticks(kernel) + ticks(user)))
}

fn write_in_background(mut pipe: PipeWriter) -> Sender<Vec<u8>> {
    let (sender, receiver) = mpsc::channel::<Vec<u8>>();
    std::thread::spawn(move || receiver.iter().try_for_each(|bytes| pipe.write_all(&bytes)));
    sender
}

fn read_in_background(mut pipe: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || io::copy(&mut pipe, &mut Outbox(sender)));
    receiver
}

fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let size = size_of_val(&limits) as u32;

    // SAFETY: the new handle is this function's own, and the limits have the type of their class.
    unsafe {
        let handle = CreateJobObjectW(null(), null());
        succeeded((!handle.is_null()).into())?;
        let job = OwnedHandle::from_raw_handle(handle);
        let class = JobObjectExtendedLimitInformation;
        succeeded(SetInformationJobObject(
            handle,
            class,
            (&raw const limits).cast(),
            size,
        ))?;
        Ok(job)
    }
}

/// Returns the value that the copy has in `child`. Its own children will not inherit that.
fn copy_into(child: &Child, handle: RawHandle) -> io::Result<RawHandle> {
    let (process, mut copy) = (child.as_raw_handle(), null_mut());
    // SAFETY: the handles are open, and the pointer has room for the answer.
    succeeded(unsafe {
        DuplicateHandle(
            GetCurrentProcess(),
            handle,
            process,
            &mut copy,
            0,
            0,
            DUPLICATE_SAME_ACCESS,
        )
    })?;
    Ok(copy)
}

/// Returns both ends of the channel to the parent, which foreign code cannot reach through the
/// standard streams.
pub fn become_worker() -> io::Result<(impl Read, impl Write)> {
    // Crashes are expected here, and nobody is there to close a dialogue.
    // SAFETY: it concerns this process alone.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };

    let receive_handle = || {
        let mut value = [0; size_of::<usize>()];
        io::stdin().read_exact(&mut value)?;
        let handle = std::ptr::without_provenance_mut(usize::from_ne_bytes(value));
        // SAFETY: the parent made this handle for this process, and nothing else here knows it.
        io::Result::Ok(unsafe { File::from_raw_handle(handle) })
    };
    Ok((receive_handle()?, receive_handle()?))
}

/// Each of Windows's C libraries has streams of its own.
pub fn flush_c_streams() {
    for name in ["ucrtbase.dll", "msvcrt.dll"] {
        let Ok(library) = dl::Library::open_already_loaded(name) else {
            continue;
        };
        // SAFETY: that is the function's type, and flushing all streams is always sound.
        unsafe {
            if let Ok(fflush) = library.get::<extern "C" fn(*mut c_void) -> i32>(b"fflush\0") {
                fflush(null_mut());
            }
        }
    }
}
