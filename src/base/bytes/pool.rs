//! Reused memory for unpacked data, under one budget that all threads share.

use std::io;
use std::sync::{Condvar, Mutex};

use memmap2::MmapMut;

pub const BUDGET: usize = 200 << 20;
/// Larger memory is not lent again, since a small payload in it would keep other threads waiting.
const MAX_REUSED_SIZE: usize = BUDGET * 2 / 3;
const MIN_SIZE_STEP: usize = 256 << 10;

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    buffer_returned: Condvar,
}

#[derive(Default)]
struct State {
    /// Memory that waits to be used again, the smallest first.
    idle: Vec<MmapMut>,
    lent_bytes: usize,
}

/// What to do when the budget is used up. A thread that holds a buffer must not wait for another,
/// nor run other threads' work, or the pool could deadlock.
#[derive(Clone, Copy, PartialEq)]
pub enum Blocking {
    Wait,
    GiveUp,
}

/// A part of the budget, which goes back to the pool when it is dropped.
pub struct PooledBuffer<'a> {
    pool: &'a Pool,
    /// `None` if the budget was only reserved.
    memory: Option<MmapMut>,
    charged_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Buffer,
    Reservation,
}

impl Pool {
    /// A buffer of at least `size` bytes, or `None` if the budget cannot hold it.
    pub fn lend(&self, size: usize, blocking: Blocking) -> io::Result<Option<PooledBuffer<'_>>> {
        let Some(mut buffer) = self.take(size, blocking, Purpose::Buffer) else {
            return Ok(None);
        };

        if buffer.memory.is_none() {
            let memory = MmapMut::map_anon(buffer.charged_bytes)?;
            // Faulting in small pages costs more than unpacking into them.
            #[cfg(target_os = "linux")]
            let _ = memory.advise(memmap2::Advice::HugePage);
            buffer.memory = Some(memory);
        }
        Ok(Some(buffer))
    }

    /// Sets budget aside for memory that a decoder allocates by itself.
    pub fn reserve(&self, size: usize, blocking: Blocking) -> Option<PooledBuffer<'_>> {
        self.take(size, blocking, Purpose::Reservation)
    }

    fn take(&self, size: usize, blocking: Blocking, purpose: Purpose) -> Option<PooledBuffer<'_>> {
        if size > BUDGET {
            return None;
        }

        let mut state = self.state.lock().expect("no panic under the lock");
        loop {
            let memory = match purpose {
                Purpose::Buffer => state.take_idle(size),
                Purpose::Reservation => None,
            };
            let charged_bytes = memory.as_ref().map_or(rounded(size), |memory| memory.len());
            if state.lent_bytes + charged_bytes <= BUDGET {
                state.lent_bytes += charged_bytes;
                state.free_idle_over_budget();
                return Some(PooledBuffer {
                    pool: self,
                    memory,
                    charged_bytes,
                });
            }

            if blocking == Blocking::GiveUp {
                return None;
            }
            let woken = self.buffer_returned.wait(state);
            state = woken.expect("no panic under the lock");
        }
    }
}

/// Rounding up lets one buffer serve payloads of about the same size.
fn rounded(size: usize) -> usize {
    let step = (size.next_power_of_two() / 8).max(MIN_SIZE_STEP);
    size.max(1).next_multiple_of(step).min(BUDGET)
}

impl State {
    /// The smallest idle memory that holds `size` bytes. If all are too small, new memory is to
    /// replace the largest, so that there are never more buffers than were once lent together.
    fn take_idle(&mut self, size: usize) -> Option<MmapMut> {
        let Some(index) = self.idle.iter().position(|idle| idle.len() >= size) else {
            self.idle.pop();
            return None;
        };
        Some(self.idle.remove(index))
    }

    fn idle_bytes(&self) -> usize {
        self.idle.iter().map(|idle| idle.len()).sum()
    }

    fn free_idle_over_budget(&mut self) {
        while self.lent_bytes + self.idle_bytes() > BUDGET {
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

        state.lent_bytes -= self.charged_bytes;
        let memory = self.memory.take();
        let reusable = memory.filter(|memory| memory.len() <= MAX_REUSED_SIZE);
        state.idle.extend(reusable);
        state.idle.sort_by_key(|idle| idle.len());
        self.pool.buffer_returned.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    fn try_lend(pool: &Pool, size: usize) -> Option<PooledBuffer<'_>> {
        pool.lend(size, Blocking::GiveUp).unwrap()
    }

    #[test]
    fn memory_that_came_back_is_lent_again() {
        let pool = Pool::default();
        try_lend(&pool, 1000).unwrap().bytes_mut()[0] = 7;
        assert_eq!(try_lend(&pool, 2000).unwrap().bytes()[0], 7);
    }

    #[test]
    fn buffers_and_reservations_share_the_budget() {
        let pool = Pool::default();
        let reservation = pool.reserve(BUDGET, Blocking::GiveUp).unwrap();
        assert!(try_lend(&pool, 1).is_none());

        drop(reservation);
        assert!(try_lend(&pool, BUDGET).is_some());
    }

    #[test]
    fn nobody_waits_for_more_than_the_budget() {
        let pool = Pool::default();
        assert!(pool.lend(BUDGET + 1, Blocking::Wait).unwrap().is_none());
    }

    #[test]
    fn ever_larger_buffers_do_not_pile_up() {
        let pool = Pool::default();
        for megabytes in 1..=8 {
            drop(try_lend(&pool, megabytes << 20));
        }
        assert_eq!(pool.state.lock().unwrap().idle_bytes(), 8 << 20);
    }

    #[test]
    fn a_small_payload_does_not_take_the_whole_budget_after_a_huge_one() {
        let pool = Pool::default();
        drop(try_lend(&pool, BUDGET));

        let _small = try_lend(&pool, 1000).unwrap();
        assert!(try_lend(&pool, BUDGET / 2).is_some());
    }

    #[test]
    fn idle_memory_makes_room_for_a_larger_buffer() {
        let pool = Pool::default();
        drop([try_lend(&pool, BUDGET / 4), try_lend(&pool, BUDGET / 4)]);

        let _large = try_lend(&pool, BUDGET).unwrap();
        assert_eq!(pool.state.lock().unwrap().idle_bytes(), 0);
    }

    #[test]
    fn a_thread_waits_until_a_buffer_comes_back() {
        let pool = &Pool::default();
        let everything = try_lend(pool, BUDGET);
        let (sender, receiver) = mpsc::channel();

        std::thread::scope(|scope| {
            scope.spawn(move || sender.send(pool.lend(1, Blocking::Wait).unwrap().is_some()));
            assert!(receiver.recv_timeout(Duration::from_millis(50)).is_err());

            drop(everything);
            assert_eq!(receiver.recv(), Ok(true));
        });
    }
}
