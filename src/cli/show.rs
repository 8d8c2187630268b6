//! `kcheck show`.

use std::path::PathBuf;

use clap::Args;
use miette::{Report, Result, bail, miette};

use super::Status;
use super::inputs::Scanning;
use super::launch::LaunchFlags;
use super::output::{Format, Output, about, printable_error, tell};
use super::selection::Selection;
use crate::base::names::NameId;
use crate::base::names::shorten::shorten_all;
use crate::base::wording::{count, printable};
use crate::model::{Image, Inventory, Wanted};
use crate::queries::show::{self, CodeObjectUri, Profile};
use crate::report::{json_v1, text};

const MAX_CANDIDATES: usize = 10;
const CANDIDATE_WIDTH: usize = 68;

/// Show all that is known of one kernel, with its targets side by side
///
/// It also names the kernel at an address that AMD's runtime, debugger or profilers printed.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck show libdemo.so 'gemm<float, 64>'
  kcheck show libdemo.so scale --target gfx90a --disassemble
  kcheck show 'file:///opt/demo/libdemo.so#offset=0x3000&size=9280' 0x1a40")]
pub struct Arguments {
    /// A file, a folder, a package, or the file:// URI of a code object
    path: PathBuf,
    /// The kernel's name as any tool printed it, a part of that name, or an address such as 0x1a40
    kernel: String,
    /// Only the code for this target; gfx90a selects gfx90a:xnack- too
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    target: Vec<String>,
    /// Where the code object was loaded, if the address is in a process's memory
    #[arg(long, value_name = "ADDRESS", value_parser = show::parse_number, default_value = "0", hide_default_value = true)]
    loaded_at: u64,
    /// List its instructions, with llvm-objdump, nvdisasm or spirv-dis
    #[arg(long)]
    disassemble: bool,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let uri = CodeObjectUri::parse(&arguments.path.to_string_lossy())
        .map_err(|cause| about(&arguments.path, cause))?;
    let path = uri.as_ref().map_or(&arguments.path, |uri| &uri.path);
    let wanted = Wanted {
        details: true,
        checks: false,
    };
    let scanning = &arguments.scanning;
    let (inventory, mut status) = scanning.scan_whole(std::slice::from_ref(path), wanted);

    let selection = Selection {
        target: arguments.target.clone(),
        name: Vec::new(),
    };
    let mut images: Vec<&Image> = selection.within(&inventory).images(&inventory).collect();
    if images.is_empty() {
        return Err(about(path, selection.why_empty(&inventory)));
    }
    if let Some(uri) = &uri {
        images.retain(|image| uri.points_at(&inventory, image));
        if images.is_empty() {
            let cause = "no code object starts at that offset; the file may be another build";
            return Err(about(path, cause));
        }
    }

    let mut profile = find(&arguments, &inventory, &images)?;
    profile
        .read_code(&inventory, arguments.disassemble)
        .map_err(printable_error)?;

    let output = &arguments.output;
    let launch = arguments.launch.launch();
    output.write(|out, look| match output.format {
        Format::Text => text::shown(out, &inventory, &profile, launch, look),
        Format::Json => json_v1::write(out, &json_v1::shown(&inventory, &profile, launch)),
    })?;

    for instance in &profile.instances {
        if let Some(Err(advice)) = &instance.disassembly {
            tell(&format!("not disassembled: {advice}"));
            status = Status::Trouble;
        }
    }
    Ok(status)
}

/// The one kernel that the user means, by its address or by its name.
fn find<'a>(
    arguments: &Arguments,
    inventory: &Inventory,
    images: &[&'a Image],
) -> Result<Profile<'a>> {
    let wanted = arguments.kernel.trim();
    if wanted.starts_with(|c: char| c.is_ascii_digit())
        && let Ok(address) = show::parse_number(wanted)
    {
        let hits = show::kernels_at(inventory, images, address.wrapping_sub(arguments.loaded_at));
        return match hits.as_slice() {
            [hit] => Ok(Profile::new(&[hit.image], hit.name, Some(hit.offset))),
            [] => bail!(
                "no kernel is at {wanted}; if that is an address in a process, give --loaded-at too"
            ),
            _ => bail!(
                "{} code objects have a kernel at {wanted}; give the URI of one, or --target",
                hits.len()
            ),
        };
    }

    let pattern = wanted.parse().map_err(printable_error)?;
    let names = show::kernels_named(inventory, images, &pattern);
    match names.as_slice() {
        [name] => Ok(Profile::new(images, *name, None)),
        [] => bail!(
            "no kernel matches '{}'; 'kcheck inspect --kernels' lists them",
            printable(wanted)
        ),
        _ => Err(ambiguous(inventory, &names)),
    }
}

fn ambiguous(inventory: &Inventory, names: &[NameId]) -> Report {
    let first = names.iter().take(MAX_CANDIDATES);
    let whole: Vec<String> = first
        .map(|&name| printable(&inventory.names.demangled(name)).into())
        .collect();

    let kernels = count(names.len(), "kernel");
    let mut lines = vec![format!("{kernels} match; give one of them:")];
    for name in shorten_all(&whole, CANDIDATE_WIDTH) {
        lines.push(format!("  {name}"));
    }
    if names.len() > MAX_CANDIDATES {
        lines.push("'kcheck inspect --name' lists the others".into());
    }
    miette!("{}", lines.join("\n"))
}
