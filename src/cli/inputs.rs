//! Reading what the user names: paths to scan, and small text files.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use miette::Result;

use super::output::{about, tell};
use super::{Status, files, progress};
use crate::base::bytes::to_text;
use crate::base::wording::{parse_size, size};
use crate::judge::config::Config;
use crate::model::{Inventory, Wanted};
use crate::scan::{self, Exclusion, Exclusions, Limits};

/// The limit for a paste, a config or a baseline.
const MAX_TEXT_SIZE: u64 = 64 << 20;

#[derive(Args)]
#[command(next_help_heading = "Limits on each input file")]
pub struct Scanning {
    /// Leave out the files and folders whose path ends like this, on disk and in packages
    #[arg(long, value_name = "GLOB", value_parser = Exclusion::parse)]
    #[arg(help_heading = None::<&str>)]
    pub exclude: Vec<Exclusion>,
    /// The largest unpacked size [default: 1 GiB plus 256 times its size]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, hide_short_help = true)]
    max_unpacked: Option<u64>,
    /// The deepest that containers may nest
    #[arg(long, value_name = "N", default_value_t = Limits::DEPTH, hide_short_help = true)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(..=1000))]
    max_depth: usize,
    /// The most members, bundles and images in one input file
    #[arg(long, value_name = "N", default_value_t = Limits::ENTRIES, hide_short_help = true)]
    max_entries: u64,
}

impl Default for Scanning {
    fn default() -> Self {
        Self {
            exclude: Vec::new(),
            max_unpacked: None,
            max_depth: Limits::DEPTH,
            max_entries: Limits::ENTRIES,
        }
    }
}

impl Scanning {
    /// Scans within the limits, and says at once what could not be read.
    pub fn scan(&self, paths: &[PathBuf], config: &Config, options: scan::Options) -> Inventory {
        let limits = Limits {
            unpacked: self.max_unpacked,
            depth: self.max_depth,
            entries: self.max_entries,
        };
        let options = scan::Options {
            limits,
            exclusions: Exclusions::new(
                &self.exclude,
                &config.exclusions,
                config.folder.as_deref(),
            ),
            ..options
        };
        let inventory = scan::scan(paths, &options, &progress::Bar::new("reading"));

        let origins = inventory.nodes.values().flat_map(|node| &node.origin);
        for path in paths.iter().chain(origins.map(|origin| &origin.path)) {
            files::protect(path);
        }
        for problem in inventory.unreadable() {
            let location = inventory.location(problem.node);
            tell(&format!("{location}: {}", problem.fault.cause()));
        }
        inventory
    }

    /// Scans, and also says what is damaged. This is for commands that have no findings to say so.
    pub fn scan_whole(&self, paths: &[PathBuf], wanted: Wanted) -> (Inventory, Status) {
        let options = scan::Options {
            wanted,
            ..scan::Options::default()
        };
        let inventory = self.scan(paths, &Config::default(), options);
        let damaged = inventory.malformed().chain(inventory.lost());
        for problem in damaged.chain(inventory.unsupported()) {
            let location = inventory.location(problem.node);
            tell(&format!("{location}: not read: {}", problem.fault.cause()));
        }

        let status = if inventory.problems.is_empty() {
            Status::Clean
        } else {
            Status::Trouble
        };
        (inventory, status)
    }
}

/// Reads a small text file. `-` is standard input.
pub fn read_text(path: &Path) -> Result<String> {
    files::protect(path);
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(|error| about(path, error))?)
    };

    let mut bytes = Vec::new();
    let read = source.take(MAX_TEXT_SIZE + 1).read_to_end(&mut bytes);
    read.map_err(|error| about(path, error))?;
    if bytes.len() as u64 > MAX_TEXT_SIZE {
        let limit = size(MAX_TEXT_SIZE);
        let cause = format!("it is over {limit}, the limit for a text file");
        return Err(about(path, cause));
    }
    Ok(to_text(&bytes).into_owned())
}
