//! Survives the SIGBUS that comes from reading a mapped page that the file no longer has.
//!
//! The handler puts zeros in place of the lost pages and lets the read go on. A signal handler may
//! take no lock, so it finds the mapping in a list that only ever grows and is made of atomics.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Once, OnceLock};

use memmap2::{Mmap, UncheckedAdvice};

static FIRST_SLOT: Slot = Slot::free();
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);

/// Watches the addresses of one mapping until it is dropped.
pub struct Guard(&'static Slot);

struct Slot {
    is_taken: AtomicBool,
    start: AtomicUsize,
    /// It is zero while no addresses are watched.
    end: AtomicUsize,
    has_lost_pages: AtomicBool,
    next: OnceLock<Box<Slot>>,
}

impl Slot {
    const fn free() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            start: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
            has_lost_pages: AtomicBool::new(false),
            next: OnceLock::new(),
        }
    }

    /// `None` if the slot changed hands between the reads of its two ends.
    fn addresses(&self) -> Option<Range<usize>> {
        let end = self.end.load(SeqCst);
        let start = self.start.load(SeqCst);
        (end == self.end.load(SeqCst)).then_some(start..end)
    }
}

impl Guard {
    pub fn over(mapped: &[u8]) -> Self {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(install_handler);

        let mut slot = &FIRST_SLOT;
        while slot.is_taken.swap(true, SeqCst) {
            slot = slot.next.get_or_init(|| Box::new(Slot::free()));
        }

        let addresses = mapped.as_ptr_range();
        slot.has_lost_pages.store(false, SeqCst);
        slot.start.store(addresses.start.addr(), SeqCst);
        slot.end.store(addresses.end.addr(), SeqCst);
        Self(slot)
    }

    pub fn has_lost_pages(&self) -> bool {
        self.0.has_lost_pages.load(SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.end.store(0, SeqCst);
        self.0.is_taken.store(false, SeqCst);
    }
}

/// Hands a mapping's pages back to the page cache.
pub fn release_pages(map: &Mmap) {
    // SAFETY: the pages are never written, so a later read brings the same bytes back.
    let _ = unsafe { map.unchecked_advise(UncheckedAdvice::DontNeed) };
}

fn install_handler() {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that SA_SIGINFO asks for.
    unsafe {
        PAGE_SIZE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);

        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: with SA_SIGINFO, the system passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    if replace_lost_pages(address) {
        return;
    }

    // The fault lies in no mapping of ours, so it ends the process as it would without a handler.
    // SAFETY: both calls are allowed in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Returns whether `address` is in a watched mapping, and can now be read.
fn replace_lost_pages(address: usize) -> bool {
    let slots = std::iter::successors(Some(&FIRST_SLOT), |slot| slot.next.get().map(Box::as_ref));
    for slot in slots {
        if let Some(addresses) = slot.addresses()
            && addresses.contains(&address)
        {
            slot.has_lost_pages.store(true, SeqCst);
            let page = address - address % PAGE_SIZE.load(SeqCst);
            return map_zeros(page..addresses.end);
        }
    }
    false
}

fn map_zeros(pages: Range<usize>) -> bool {
    let start = std::ptr::without_provenance_mut(pages.start);
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the pages belong to a read-only mapping that the interrupted thread is borrowing.
    // They stay mapped and readable, and are unmapped with the rest of it.
    let mapped = unsafe { libc::mmap(start, pages.len(), libc::PROT_READ, flags, -1, 0) };
    mapped != libc::MAP_FAILED
}
