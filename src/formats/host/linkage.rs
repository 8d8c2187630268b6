//! What the dynamic loader is told about a host binary.

use object::read::elf::Sym;

use crate::base::bytes::{Allowance, Parsed};
use crate::base::elf::{Elf, LE, Symbols};
use crate::base::linker::Binary;
use crate::base::names::Interner;
use crate::model::Linkage;

/// What clang puts before the name of a kernel, to name the host function that launches it.
const STUB_PREFIX: &str = "__device_stub__";

/// `symbols` are the dynamic ones.
pub fn read(elf: &Elf, symbols: &Symbols, names: &Interner) -> Parsed<Linkage> {
    let binary = Binary::parse(elf.data).unwrap_or_default();
    let mut linkage = Linkage {
        machine: binary.machine,
        soname: binary.soname.map(|soname| soname.into_bytes().into()),
        needed: binary.needed,
        is_executable: binary.is_executable,
        ..Linkage::default()
    };

    let mut allowance = Allowance::for_size(elf.data.len());
    for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
        let name = symbols.name(symbol)?;
        allowance.spend(name.len())?;
        if !symbol.is_undefined(LE) {
            linkage.is_python_module |= name.starts_with(b"PyInit_");
        } else if name.ends_with(b"RegisterFatBinary") {
            linkage.is_library = !linkage.is_executable;
        } else if !symbol.is_weak()
            && let Some(kernel) = kernel_of_stub(name)
        {
            let kernel = names.intern(kernel.as_bytes());
            linkage.imported_kernels.push(kernel);
        }
    }
    Ok(linkage)
}

/// The name of the kernel that a stub of this name launches.
fn kernel_of_stub(name: &[u8]) -> Option<String> {
    let (before, after) = str::from_utf8(name).ok()?.split_once(STUB_PREFIX)?;
    if before.is_empty() {
        return Some(after.into());
    }

    // In a mangled name the length comes first, and may follow a scope that ends in digits.
    let first_digit = before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    for start in first_digit..before.len() {
        let (scopes, digits) = before.split_at(start);
        if let Ok(stub_length) = digits.parse::<usize>()
            && let Some(length) = stub_length.checked_sub(STUB_PREFIX.len())
            && length <= after.len()
        {
            return Some(format!("{scopes}{length}{after}"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_names_its_kernel() {
        for (stub, kernel) in [
            ("__device_stub__add", "add"),
            (
                "_Z26__device_stub__never_builtIsEvPT_",
                "_Z11never_builtIsEvPT_",
            ),
            ("_ZN2v218__device_stub__addEv", "_ZN2v23addEv"),
        ] {
            assert_eq!(kernel_of_stub(stub.as_bytes()).as_deref(), Some(kernel));
        }
        assert_eq!(kernel_of_stub(b"malloc"), None);
    }
}
