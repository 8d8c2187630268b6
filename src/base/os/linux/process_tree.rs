//! What `/proc` says of a process and those that descend from it.

use std::fs;
use std::time::Duration;

/// How often, and how far apart, the threads are looked at to tell work from waiting.
const SAMPLES: usize = 16;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// The first fields of a `stat` file.
struct Stat {
    /// It is on a CPU, or ready to be.
    is_running: bool,
    parent: u32,
}

pub fn children_of(parent: u32) -> Vec<u32> {
    let is_child = |id: &u32| stat(&format!("/proc/{id}")).is_some_and(|it| it.parent == parent);
    ids_in("/proc").filter(is_child).collect()
}

/// Whether `root` or a descendant computes for most of a short while. A runtime that is stuck
/// waits, and its threads wake only now and then.
pub fn is_working(root: u32) -> bool {
    let mut busy_samples = 0;
    for _ in 0..SAMPLES {
        if has_running_thread(root) {
            busy_samples += 1;
        }
        std::thread::sleep(SAMPLE_INTERVAL);
    }
    busy_samples > SAMPLES / 2
}

fn has_running_thread(process: u32) -> bool {
    let threads = format!("/proc/{process}/task");
    let is_running = |id| stat(&format!("{threads}/{id}")).is_some_and(|it| it.is_running);
    ids_in(&threads).any(is_running) || children_of(process).into_iter().any(has_running_thread)
}

/// The processes or threads that a folder lists.
fn ids_in(folder: &str) -> impl Iterator<Item = u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn stat(folder: &str) -> Option<Stat> {
    let bytes = fs::read(format!("{folder}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The fields follow the program's name, which may itself hold spaces and parentheses.
    let mut fields = text.rsplit_once(") ")?.1.split(' ');
    Some(Stat {
        is_running: fields.next()? == "R",
        parent: fields.next()?.parse().ok()?,
    })
}
