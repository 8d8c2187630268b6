//! Asks an installed disassembler for a kernel's instructions.

use std::io::Write;

use super::code::Function;
use crate::base::target::Target;
use crate::machine::system::tool::output_of;

/// Debian and Ubuntu install LLVM's tools with the version in their names.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;

/// The listing of `function`, or of a whole SPIR-V module. The error says what to install or to do
/// instead. With `has_lines`, a comment names the source line of each run of instructions.
pub fn of(
    target: &Target,
    image: &[u8],
    function: Option<&Function>,
    has_lines: bool,
) -> Result<String, String> {
    let mut file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
    file.write_all(image).map_err(|error| error.to_string())?;
    let path = file.path().to_string_lossy();

    match (target, function) {
        (Target::Amd(_), Some(function)) => {
            llvm_objdump(target, &path, function, has_lines).ok_or(format!(
                "install an llvm-objdump that knows {target}; it comes with LLVM and with ROCm"
            ))
        }
        (Target::Nvidia(_), Some(function)) => nvdisasm(&path, function, has_lines).ok_or(format!(
            "install an nvdisasm that knows {target}; it comes with the CUDA toolkit"
        )),
        (Target::Spirv | Target::Shader | Target::AmdSpirv, _) => output_of("spirv-dis", &[&path])
            .ok_or("install spirv-dis; it comes with SPIRV-Tools".into()),
        _ => Err(format!(
            "kcheck knows no disassembler for the {target} code; 'kcheck extract' writes it to a file"
        )),
    }
}

fn llvm_objdump(
    target: &Target,
    path: &str,
    function: &Function,
    has_lines: bool,
) -> Option<String> {
    let mut programs = vec![
        "llvm-objdump".to_string(),
        "/opt/rocm/llvm/bin/llvm-objdump".into(),
    ];
    for version in LLVM_VERSIONS.rev() {
        programs.push(format!("llvm-objdump-{version}"));
    }

    let name = String::from_utf8_lossy(function.name);
    let symbol = format!("--disassemble-symbols={name}");
    let processor = format!("--mcpu={}", target.processor());
    let mut arguments = vec![&symbol, &processor, path];
    arguments.extend(has_lines.then_some("--line-numbers"));
    let listing = first_output(&programs, &arguments)?;
    Some(after_line(&listing, "Disassembly of section"))
}

fn nvdisasm(path: &str, function: &Function, has_lines: bool) -> Option<String> {
    let programs = ["nvdisasm".into(), "/usr/local/cuda/bin/nvdisasm".into()];
    let index = function.symbol_index.to_string();
    let mut arguments = vec!["--print-code", "--cuda-function-index", &index, path];
    arguments.extend(has_lines.then_some("--print-line-info"));
    let listing = first_output(&programs, &arguments)?;
    Some(after_line(&listing, ".text."))
}

/// What the first of `programs` that works has printed.
fn first_output(programs: &[String], arguments: &[&str]) -> Option<String> {
    programs
        .iter()
        .find_map(|program| output_of(program, arguments))
}

/// Leaves out the preamble, which names the temporary file.
fn after_line(listing: &str, start: &str) -> String {
    let lines: Vec<&str> = listing.lines().collect();
    let first = lines
        .iter()
        .position(|line| line.starts_with(start))
        .map_or(0, |index| index + 1);
    lines[first..].join("\n").trim_matches('\n').into()
}
