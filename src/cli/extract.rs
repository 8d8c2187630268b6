//! `kcheck extract`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use miette::Result;

use super::inputs::Scanning;
use super::output::{Format, about, emit, printable_error};
use super::selection::Selection;
use super::{Status, files};
use crate::base::path::SlashPath;
use crate::base::wording::printable;
use crate::model::{ImageId, Wanted};
use crate::queries::extract;
use crate::report::json_v1;

/// Write the images out, decompressed
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck extract libdemo.so -o images
  kcheck extract demo.whl -o images --target gfx1100 --name my_kernel")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write into; it is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that are there already
    #[arg(long)]
    force: bool,
    /// The format of the list of files
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        paths,
        output: folder,
        selection,
        scanning,
        ..
    } = &arguments;
    let (inventory, status) = scanning.scan_whole(paths, Wanted::default());

    let filter = selection.within(&inventory);
    let mut images: Vec<ImageId> = Vec::new();
    let mut names = Vec::new();
    for (id, image) in inventory.images.iter() {
        if image.size > 0 && filter.has_image(image) {
            images.push(id);
            names.push(extract::file_name(&inventory, id));
        }
    }
    if images.is_empty() {
        return Err(printable_error(selection.why_empty(&inventory)));
    }

    fs::create_dir_all(folder).map_err(|error| about(folder, error))?;
    let mut existing = Vec::from_iter(names.iter().map(|name| folder.join(name)));
    existing.retain(|path| path.symlink_metadata().is_ok());
    remove_all(&existing, arguments.force)?;
    extract::each(&inventory, &images, |name, bytes| {
        save(&folder.join(name), bytes)
    })
    .map_err(printable_error)?;

    emit(None, |out, _| match arguments.format {
        Format::Text => write_paths(out, folder, &names),
        Format::Json => json_v1::write(out, &json_v1::extracted(&inventory, &images, &names)),
    })?;
    Ok(status)
}

/// Removes none of the files unless it may remove all.
fn remove_all(paths: &[PathBuf], is_forced: bool) -> Result<()> {
    for path in paths {
        if !is_forced {
            return Err(about(path, "it exists; --force replaces it"));
        }
        if !path.is_symlink() && files::is_input(path) {
            return Err(about(
                path,
                "it is an input of this command, so it is not overwritten",
            ));
        }
    }

    // A file is removed and not opened, since it may be a link to somewhere else.
    for path in paths {
        fs::remove_file(path).map_err(|error| about(path, error))?;
    }
    Ok(())
}

fn save(path: &Path, bytes: &[u8]) -> Result<(), String> {
    files::create(path, |file| file.write_all(bytes))
        .map_err(|error| about(path, error).to_string())
}

fn write_paths(out: &mut dyn Write, folder: &Path, names: &[String]) -> io::Result<()> {
    for name in names {
        writeln!(
            out,
            "{}",
            printable(&SlashPath::new(folder.join(name)).to_string())
        )?;
    }
    Ok(())
}
