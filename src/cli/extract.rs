use std::fs;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use miette::{Result, miette};

use super::Status;
use super::inputs::Scanning;
use super::output::{Format, about, emit};
use super::selection::Selection;
use crate::extract;
use crate::model::{ImageId, Needs};
use crate::report::json_v1;
use crate::wording::printable;

/// Write the images out, decompressed
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck extract libdemo.so -o images
  kcheck extract demo.whl -o images --target gfx1100 --name my_kernel")]
pub struct Arguments {
    /// Files or folders, recognised by their content
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write into; it is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that are there already
    #[arg(long)]
    force: bool,
    /// The form of the list of files
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(
    Arguments {
        paths,
        output,
        force,
        format,
        selection,
        scanning,
    }: Arguments,
) -> Result<Status> {
    let (inventory, status) = scanning.scan_whole(&paths, Needs::default());
    let selected = selection.within(&inventory);
    let images = inventory.images.iter();
    let wanted = images.filter(|(_, image)| image.size > 0 && selected.has_image(image));
    let indexes: Vec<ImageId> = wanted.map(|(id, _)| id).collect();
    if indexes.is_empty() {
        miette::bail!("{}", printable(&selection.why_empty(&inventory)));
    }
    let names: Vec<String> = indexes
        .iter()
        .map(|&index| extract::file_name(&inventory, index))
        .collect();
    fs::create_dir_all(&output).map_err(|error| about(&output, error))?;
    for path in names
        .iter()
        .map(|name| output.join(name))
        .filter(|path| path.symlink_metadata().is_ok())
    {
        // Removed, not opened: it may be a link to somewhere else.
        if force {
            fs::remove_file(&path).map_err(|error| about(&path, error))?
        } else {
            return Err(about(&path, "it exists; --force replaces it"));
        }
    }
    let save = |name: String, bytes: &[u8]| {
        let path = output.join(name);
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(bytes))
            .map_err(|error| about(&path, error).to_string())
    };
    extract::each(&inventory, &indexes, save).map_err(|cause| miette!("{}", printable(&cause)))?;
    emit(None, |out, _| match format {
        Format::Text => names.iter().try_for_each(|name| {
            writeln!(out, "{}", printable(&output.join(name).to_string_lossy()))
        }),
        Format::Json => json_v1::write(out, &json_v1::extracted(&inventory, &indexes, &names)),
    })?;
    Ok(status)
}
