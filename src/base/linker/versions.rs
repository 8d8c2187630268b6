//! The versions of symbols that a linked file defines and needs, such as `GLIBC_2.34`.

use std::collections::BTreeSet;

use object::elf::VER_FLG_WEAK;

use crate::base::elf::{Elf, LE};

/// A symbol names its version by an index of 15 bits, and real files have a few hundred at most.
const MAX_VERSIONS: usize = 4096;
const MAX_NAME_LENGTH: usize = 256;

pub fn defined(elf: &Elf) -> Option<BTreeSet<String>> {
    let (mut entries, link) = elf.sections.gnu_verdef(LE, elf.data).ok()??;
    let strings = elf.sections.strings(LE, elf.data, link).ok()?;

    let mut versions = BTreeSet::new();
    for _ in 0..MAX_VERSIONS {
        let Some((_, mut names)) = entries.next().ok()? else {
            break;
        };
        // The other names are those of its parents.
        versions.insert(text(names.next().ok()??.name(LE, strings).ok()?)?);
    }
    Some(versions)
}

/// Each library, with the versions without which the file does not start.
pub fn needed(elf: &Elf) -> Option<Vec<(String, Vec<String>)>> {
    let (mut entries, link) = elf.sections.gnu_verneed(LE, elf.data).ok()??;
    let strings = elf.sections.strings(LE, elf.data, link).ok()?;

    let mut libraries = Vec::new();
    let mut allowed = MAX_VERSIONS;
    while let Some((library, mut needs)) = entries.next().ok()? {
        allowed = allowed.checked_sub(1 + usize::from(library.vn_cnt.get(LE)))?;
        let mut versions = Vec::new();
        while let Some(need) = needs.next().ok()? {
            if !need.vna_flags.get(LE).contains(VER_FLG_WEAK) {
                versions.push(text(need.name(LE, strings).ok()?)?);
            }
        }
        libraries.push((text(library.file(LE, strings).ok()?)?, versions));
    }
    Some(libraries)
}

fn text(name: &[u8]) -> Option<String> {
    (name.len() <= MAX_NAME_LENGTH).then(|| String::from_utf8_lossy(name).into())
}
