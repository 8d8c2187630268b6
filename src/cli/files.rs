//! Writes files whole or not at all, and never over a file that this run reads.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use miette::Result;

use super::output::about;
use crate::base::os::{self, Inode};
use crate::judge::config;

/// The first member of a bug report's zip, by which an earlier report is recognised.
pub const REPORT_MEMBER: &str = "report.md";
/// The offset of the first member's name in a zip.
const ZIP_FIRST_NAME: usize = 30;
/// A file counts as text if this many bytes at its start hold no NUL.
const HEAD_SIZE: u64 = 512;
const MAX_LINKS: usize = 40;

/// The files that this run has read. Every reader adds to it, so no command can forget to.
static INPUTS: Mutex<Vec<Inode>> = Mutex::new(Vec::new());

/// Keeps every output of this run from replacing the file at `path`. `-` is standard input.
pub fn protect(path: &Path) {
    let inode = if path == "-" {
        inode_of_file(&os::standard_input_path())
    } else {
        inode_of_file(path)
    };
    let mut inputs = INPUTS.lock().expect("no panic under the lock");
    inputs.extend(inode);
}

/// `None` unless `path` leads to a regular file.
fn inode_of_file(path: &Path) -> Option<Inode> {
    let metadata = fs::metadata(path).ok()?;
    metadata.is_file().then(|| os::inode(path, &metadata))
}

/// Fails if two output flags of one command name the same file.
pub fn expect_distinct(one: Option<&Path>, other: Option<&Path>) -> Result<()> {
    let (Some(one), Some(other)) = (one, other) else {
        return Ok(());
    };
    if one != "-" && !is_stream(one) && destination(one) == destination(other) {
        return Err(about(other, "two outputs cannot go to the same file"));
    }
    Ok(())
}

/// Fails if [`write`] would, and changes nothing.
pub fn expect_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(about(path, "it is a folder"));
    }
    if is_stream(path) {
        return Ok(());
    }
    if let Some(reason) = reason_to_keep(path) {
        return Err(about(path, format!("{reason}, so it is not overwritten")));
    }
    stand_in_for(&destination(path), |_| Ok(()))
        .map(drop)
        .map_err(|error| about(path, error))
}

/// Lets `fill` write a temporary file, which then takes the place of `path`.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let written = if is_stream(path) {
        let stream = File::options().append(true).open(path);
        stream.and_then(|mut stream| fill(&mut stream))
    } else if let Some(reason) = reason_to_keep(path) {
        return Err(about(path, format!("{reason}, so it is not overwritten")));
    } else {
        replace(&destination(path), fill)
    };

    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(about(path, error)),
        _ => Ok(()),
    }
}

/// Writes a config, which no other output may replace.
pub fn write_config(path: &Path, text: &str) -> Result<()> {
    replace(&destination(path), |file| file.write_all(text.as_bytes()))
        .map_err(|error| about(path, error))
}

/// Whether `path` is a device, a pipe or an open descriptor, which can only be written in place.
pub fn is_stream(path: &Path) -> bool {
    os::is_descriptor(path) || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

pub fn is_input(path: &Path) -> bool {
    let inputs = INPUTS.lock().expect("no panic under the lock");
    inode_of_file(path).is_some_and(|inode| inputs.contains(&inode))
}

fn reason_to_keep(path: &Path) -> Option<&'static str> {
    if !path.is_file() {
        None
    } else if is_input(path) {
        Some("it is an input of this command")
    } else if destination(path).ends_with(config::FILE_NAME) || path.ends_with("pyproject.toml") {
        Some("it is a config file")
    } else if is_binary(path) {
        Some("it is a binary file")
    } else {
        None
    }
}

/// Whether the file is neither text nor an earlier bug report. A slip such as `-o *.so` must not
/// cost a library.
fn is_binary(path: &Path) -> bool {
    let mut head = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(HEAD_SIZE).read_to_end(&mut head));

    let first_name = head.get(ZIP_FIRST_NAME..).unwrap_or_default();
    head.contains(&0) && !first_name.starts_with(REPORT_MEMBER.as_bytes())
}

/// The file that `path` leads to through links, whether or not that exists.
fn destination(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(target);
    }

    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    match (folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path,
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    Ok(stand_in_for(path, fill)?.persist(path)?)
}

/// A temporary file that `fill` has written, and that can take the place of `path`.
fn stand_in_for(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<tempfile::NamedTempFile<()>> {
    let old = fs::metadata(path).ok();
    if old.is_some() {
        // A rename would ignore that the old file is read-only.
        File::options().append(true).open(path)?;
    }

    let mut fill = Some(fill);
    let make = |temporary: &Path| {
        let fill = fill
            .take()
            .ok_or(io::Error::other("a temporary name was taken"))?;
        create(temporary, |file| {
            if let Some(old) = &old {
                file.set_permissions(os::inherited_permissions(old))?;
            }
            fill(file)
        })
    };
    let folder = path.parent().unwrap_or(path);
    tempfile::Builder::new()
        .prefix(".kcheck-")
        .make_in(folder, make)
}

/// Makes a new file. Where the system allows, that gets its name only once it is whole, so that
/// not even a signal leaves a part of it.
pub fn create(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    if let Some(mut file) = path.parent().and_then(os::unnamed_file_in) {
        fill(&mut file)?;
        return os::give_name(&file, path);
    }

    let filled = fill(&mut File::create_new(path)?);
    filled.inspect_err(|_| _ = fs::remove_file(path))
}
