//! A sparse member of a pax archive: a map of the stretches that hold data, and then those.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::ops::Range;

/// The map is padded to a multiple of this.
const BLOCK: usize = 512;

/// Reads the member with its holes filled in.
pub struct Expander<'a> {
    stretches: VecDeque<Range<u64>>,
    data: &'a [u8],
    position: u64,
}

impl<'a> Expander<'a> {
    pub fn new(member: &'a [u8]) -> io::Result<Self> {
        let mut rest = member;
        let mut stretches = VecDeque::new();
        for _ in 0..read_number(&mut rest)? {
            let offset = read_number(&mut rest)?;
            stretches.push_back(offset..offset.saturating_add(read_number(&mut rest)?));
        }

        let map_size = (member.len() - rest.len()).next_multiple_of(BLOCK);
        Ok(Self {
            stretches,
            data: member.get(map_size..).unwrap_or_default(),
            position: 0,
        })
    }
}

fn read_number(rest: &mut &[u8]) -> io::Result<u64> {
    let mut line = String::new();
    rest.take(BLOCK as u64).read_line(&mut line)?;
    line.trim_end().parse().map_err(io::Error::other)
}

impl Read for Expander<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self
            .stretches
            .front()
            .is_some_and(|next| next.end <= self.position)
        {
            self.stretches.pop_front();
        }
        let Some(next) = self.stretches.front() else {
            return Ok(0);
        };

        let size = if self.position < next.start {
            io::repeat(0)
                .take(next.start - self.position)
                .read(buffer)?
        } else {
            (&mut self.data)
                .take(next.end - self.position)
                .read(buffer)?
        };
        self.position += size as u64;
        Ok(size)
    }
}
