//! Asks an installed disassembler for a kernel's instructions.

use std::io::Write;

use super::code::Function;
use crate::system::tool::output_of;
use crate::target::Target;

/// Debian and Ubuntu install LLVM's tools with the version in their names.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;

/// The error says what to install or to do instead.
pub fn of(target: &Target, image: &[u8], function: Option<&Function>) -> Result<String, String> {
    let mut file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
    file.write_all(image).map_err(|error| error.to_string())?;
    let path = file.path().to_string_lossy();

    match (target, function) {
        (Target::Amd(_), Some(function)) => {
            let symbol = format!(
                "--disassemble-symbols={}",
                String::from_utf8_lossy(function.name)
            );
            let processor = format!("--mcpu={}", target.processor());
            let mut programs = vec![
                "llvm-objdump".to_string(),
                "/opt/rocm/llvm/bin/llvm-objdump".into(),
            ];
            programs.extend(
                LLVM_VERSIONS
                    .rev()
                    .map(|version| format!("llvm-objdump-{version}")),
            );
            let listing = first_output(&programs, &[&symbol, &processor, &path]).ok_or(format!(
                "install an llvm-objdump that knows {target}; it comes with LLVM and with ROCm"
            ))?;
            Ok(after_line(&listing, "Disassembly of section"))
        }
        (Target::Nvidia(_), Some(function)) => {
            let index = function.symbol_index.to_string();
            let programs = ["nvdisasm".into(), "/usr/local/cuda/bin/nvdisasm".into()];
            let listing = first_output(
                &programs,
                &["--print-code", "--cuda-function-index", &index, &path],
            )
            .ok_or(format!(
                "install an nvdisasm that knows {target}; it comes with the CUDA toolkit"
            ))?;
            Ok(after_line(&listing, ".text."))
        }
        (Target::Spirv | Target::Shader | Target::AmdSpirv, _) => output_of("spirv-dis", &[&path])
            .ok_or("install spirv-dis; it comes with SPIRV-Tools".into()),
        _ => Err(format!(
            "kcheck knows no disassembler for the {target} code; 'kcheck extract' writes it to a file"
        )),
    }
}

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
