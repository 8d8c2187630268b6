mod files;
mod guard;
mod library;
mod memory;
mod pipes;
mod process_tree;
mod reaper;
mod start;
mod unnamed;
mod worker;

pub use self::{
    files::*, guard::*, library::*, memory::*, pipes::*, start::*, unnamed::*, worker::*,
};

/// The distribution and the kernel's release.
pub fn system_name() -> Option<String> {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let release = read("/etc/os-release");
    let name = release
        .lines()
        .find_map(|it| it.strip_prefix("PRETTY_NAME="));
    let name = name.unwrap_or(std::env::consts::OS).trim_matches('"');
    Some(format!(
        "{name}, kernel {}",
        read("/proc/sys/kernel/osrelease").trim()
    ))
}

pub fn shell() -> super::Shell {
    super::Shell::Posix
}
