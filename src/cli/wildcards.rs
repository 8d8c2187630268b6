//! Expands wildcards in paths, where the shell does not.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Command};

use super::output::tell;
use crate::base::os;

/// Only the paths that a command takes are expanded. A pattern for `--name`, and the arguments of a
/// program under `run`, stay as they are. So does a pattern that matches nothing, to be complained of.
pub fn expand(command: Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let mut command = command.ignore_errors(true);
    let matches = command.try_get_matches_from_mut(&arguments);
    let paths = matches.map_or(Vec::new(), |matches| paths_in(&command, &matches));

    let mut expanded = Vec::new();
    for argument in arguments {
        let path = paths.iter().find(|&path| *path == argument);
        match path.map(|path| os::expand_wildcards(path)) {
            Some(files) if !files.is_empty() => expanded.extend(files),
            _ => {
                if path.is_some() && argument.as_encoded_bytes().contains(&b'*') {
                    tell(&format!("no file matches {}", argument.display()));
                }
                expanded.push(argument);
            }
        }
    }
    expanded
}

fn paths_in(command: &Command, matches: &ArgMatches) -> Vec<PathBuf> {
    let Some((name, matches)) = matches.subcommand() else {
        return Vec::new();
    };
    let subcommand = command.find_subcommand(name);
    let positionals = subcommand.into_iter().flat_map(Command::get_positionals);
    let values = positionals.filter_map(|it| matches.try_get_many(it.get_id().as_str()).ok()?);
    values.flatten().cloned().collect()
}
