//! Reused memory for unpacked data, under one budget that all threads share.

use std::io;
use std::sync::{Condvar, Mutex};

use memmap2::MmapMut;

pub const BUDGET: usize = 240 << 20;

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<MmapMut>,
    lent: usize,
}

/// A thread that holds a loan must not wait for another, nor run other threads' work.
#[derive(Clone, Copy, PartialEq)]
pub enum Blocking {
    Wait,
    GiveUp,
}

pub struct PooledBuffer<'a> {
    pool: &'a Pool,
    memory: Option<MmapMut>,
    charge: usize,
}

impl Pool {
    /// At least `size` bytes, or `None` if the budget cannot hold them.
    pub fn lend(&self, size: usize, patience: Blocking) -> io::Result<Option<PooledBuffer<'_>>> {
        let Some(mut loan) = self.take(size, patience, true) else {
            return Ok(None);
        };
        if loan.memory.is_none() {
            let memory = MmapMut::map_anon(loan.charge)?;
            // Faulting in small pages costs more than unpacking into them.
            #[cfg(target_os = "linux")]
            let _ = memory.advise(memmap2::Advice::HugePage);
            loan.memory = Some(memory);
        }
        Ok(Some(loan))
    }

    /// Sets budget aside for memory that a decoder allocates by itself.
    pub fn reserve(&self, size: usize, patience: Blocking) -> Option<PooledBuffer<'_>> {
        self.take(size, patience, false)
    }

    fn take(&self, size: usize, patience: Blocking, reuse: bool) -> Option<PooledBuffer<'_>> {
        if size > BUDGET {
            return None;
        }
        // Rounding up lets one buffer serve payloads of about the same size.
        let step = (size.next_power_of_two() / 8).max(256 << 10);
        let charge = size.max(1).next_multiple_of(step).min(BUDGET);
        let mut state = self.state.lock().expect("no panic under the lock");
        loop {
            let fitting = state
                .idle
                .iter()
                .position(|idle| reuse && idle.len() >= size);
            let memory = fitting.map(|index| state.idle.remove(index));
            let charge = memory.as_ref().map_or(charge, |memory| memory.len());
            if state.lent + charge <= BUDGET {
                state.lent += charge;
                state.trim();
                return Some(PooledBuffer {
                    pool: self,
                    memory,
                    charge,
                });
            }
            if patience == Blocking::GiveUp {
                return None;
            }
            state = self.returned.wait(state).expect("no panic under the lock");
        }
    }
}

impl State {
    fn trim(&mut self) {
        while self.lent + self.idle.iter().map(|idle| idle.len()).sum::<usize>() > BUDGET {
            self.idle.remove(0);
        }
    }
}

impl PooledBuffer<'_> {
    pub fn bytes(&self) -> &[u8] {
        self.memory.as_deref().unwrap_or_default()
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.as_deref_mut().unwrap_or_default()
    }
}

impl Drop for PooledBuffer<'_> {
    fn drop(&mut self) {
        let Ok(mut state) = self.pool.state.lock() else {
            return;
        };
        state.lent -= self.charge;
        state.idle.extend(self.memory.take());
        state.idle.sort_by_key(|idle| idle.len());
        self.pool.returned.notify_all();
    }
}
