//! Reads the log that the recorder writes. The layout is that of `struct log` in `recorder/log.c`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::FallocateFlags;

const SIZE: usize = 32 << 20;
const USED: usize = 0;
const FAILURES: usize = 4;
const HAS_LOST_RECORDS: usize = 8;
const WANTS_ERROR_OUTPUT: usize = 12;
const ERROR_OUTPUT_WRITTEN: usize = 24;
const SLOTS: usize = 64;
const SLOT_SIZE: usize = 64;
const ERROR_OUTPUT: usize = SLOTS + 1024 * SLOT_SIZE;
const RECORDS: usize = ERROR_OUTPUT + (64 << 10);
/// An entry starts with its size, and with whether it is complete.
const ENTRY_HEADER: usize = 8;

pub struct Log(File);

/// A record's offset in the log.
pub type RecordId = u32;
/// In the order in which they were written.
pub type Records = BTreeMap<RecordId, Record>;

/// A call in progress.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub call: RecordId,
    /// Tells it from the same thread's other calls.
    serial: u32,
}

/// A kind and then fields of the form `key=value`, each ended by a zero byte.
pub struct Record(Vec<u8>);

impl Log {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create_new(path)?;
        // If the disk filled up later, a write to the mapping would end the program.
        match rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, SIZE as u64) {
            Err(rustix::io::Errno::OPNOTSUPP) => file.write_all_at(&vec![0; SIZE], 0)?,
            result => result?,
        }
        Ok(Self(file))
    }

    fn bytes(&self, offset: usize, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        // The program can cut the file short. What is gone then reads as no records.
        let _ = self.0.read_exact_at(&mut bytes, offset as u64);
        bytes
    }

    fn number(&self, offset: usize) -> u32 {
        number_at(&self.bytes(offset, 4), 0)
    }

    pub fn failure_count(&self) -> u32 {
        self.number(FAILURES)
    }

    pub fn slots(&self) -> Vec<Slot> {
        let bytes = self.bytes(SLOTS, ERROR_OUTPUT - SLOTS);
        let slots = bytes.chunks(SLOT_SIZE).map(|slot| Slot {
            call: number_at(slot, 0),
            serial: number_at(slot, 4),
        });
        slots.filter(|slot| slot.call != 0).collect()
    }

    /// Has the recorder copy what the program writes to standard error.
    pub fn ask_for_error_output(&self) -> io::Result<()> {
        self.0.write_all_at(&[1], WANTS_ERROR_OUTPUT as u64)
    }

    pub fn error_output(&self) -> Vec<u8> {
        let mut ring = self.bytes(ERROR_OUTPUT, RECORDS - ERROR_OUTPUT);
        let oldest = self.number(ERROR_OUTPUT_WRITTEN) as usize % ring.len();
        ring.rotate_left(oldest);
        ring.retain(|&byte| byte != 0);
        ring
    }

    pub fn records(&self) -> Records {
        let used = self.number(USED) as usize;
        records_in(&self.bytes(RECORDS, used.min(SIZE - RECORDS)))
    }

    /// Why some calls may not be among the records.
    pub fn blind_spots(&self, records: &Records) -> Vec<&'static str> {
        let mut reasons = Vec::new();
        if self.number(HAS_LOST_RECORDS) != 0 {
            reasons.push("there was no room to record all of the program's calls");
        }
        for (_, gap) in of_kind(records, "gap") {
            reasons.push(match gap.text("reason").as_deref() {
                Some("child") => "a child could not be followed, as when it runs as another user",
                Some("protected") => "the system did not let kcheck hook a library's functions",
                _ => "the program has more copies of the runtimes than kcheck can follow",
            });
        }
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }
}

/// `bytes` are the part of the log that has the records.
pub fn records_in(bytes: &[u8]) -> Records {
    let mut records = Records::new();
    let mut start = 0;
    while let Some(entry) = bytes.get(start..start + number_at(bytes, start) as usize)
        && entry.len() > ENTRY_HEADER
    {
        if number_at(entry, 4) != 0 {
            let record = Record(entry[ENTRY_HEADER..].into());
            records.insert((RECORDS + start) as RecordId, record);
        }
        start += entry.len();
    }
    records
}

/// 0 beyond the end.
fn number_at(bytes: &[u8], offset: usize) -> u32 {
    let field = bytes.get(offset..).and_then(<[u8]>::first_chunk);
    field.map_or(0, |&field| u32::from_ne_bytes(field))
}

pub fn of_kind<'a>(
    records: &'a Records,
    kind: &'a str,
) -> impl DoubleEndedIterator<Item = (RecordId, &'a Record)> {
    let all = records.iter().map(|(&id, record)| (id, record));
    all.filter(move |(_, record)| record.kind() == kind.as_bytes())
}

impl Record {
    pub fn kind(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn all<'a>(&'a self, key: &'static str) -> impl Iterator<Item = &'a OsStr> {
        let fields = self.0.split(|&byte| byte == 0);
        let values =
            fields.filter_map(|field| field.strip_prefix(key.as_bytes())?.strip_prefix(b"="));
        values.map(OsStr::from_bytes)
    }

    pub fn get(&self, key: &'static str) -> Option<&OsStr> {
        self.all(key).next()
    }

    pub fn text(&self, key: &'static str) -> Option<String> {
        Some(self.get(key)?.to_string_lossy().into())
    }

    /// The path without its `.` parts.
    pub fn path(&self, key: &'static str) -> Option<PathBuf> {
        Some(Path::new(self.get(key)?).components().collect())
    }

    pub fn number<T: std::str::FromStr>(&self, key: &'static str) -> Option<T> {
        self.get(key)?.to_str()?.parse().ok()
    }

    /// The id of the process that wrote it.
    pub fn process(&self) -> RecordId {
        self.number("process").unwrap_or_default()
    }
}
