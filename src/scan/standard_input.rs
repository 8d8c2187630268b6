//! Lets `-` stand for standard input, by copying that to a file which can be mapped and reopened.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::read::is_worth_reading;
use crate::base::bytes::HEAD_SIZE;
use crate::base::os;
use crate::base::path::SlashPath;

/// The copy of standard input, and its path.
static COPY: LazyLock<io::Result<(File, PathBuf)>> = LazyLock::new(copy);

pub fn label_of(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        SlashPath::new(path).to_string()
    }
}

/// A path by which this process and its children can open `path`.
pub fn on_disk(path: &Path) -> io::Result<PathBuf> {
    if path != "-" {
        return Ok(path.into());
    }
    match &*COPY {
        Ok((_, path)) => Ok(path.clone()),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

fn copy() -> io::Result<(File, PathBuf)> {
    let mut input = io::stdin().lock();
    if input.is_terminal() {
        return Err(io::Error::other("it is a terminal; pipe a file into it"));
    }
    let mut head = Vec::new();
    (&mut input).take(HEAD_SIZE as u64).read_to_end(&mut head)?;
    if head.is_empty() {
        return Err(io::Error::other("it is empty"));
    }

    let (mut file, path) = os::temporary_file()?;
    file.write_all(&head)?;
    // A stream in no known format may never end.
    if is_worth_reading("", &head) {
        io::copy(&mut input, &mut file)?;
    }
    Ok((file, path))
}
