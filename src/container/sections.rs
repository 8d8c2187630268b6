//! The sections in which compilers put device code, on any operating system.

use std::ops::Range;

use super::{Child, Children, Grouping, Role};
use crate::bytes::{Fields, Parsed};
use crate::target::Target;

const PER_TARGET: &str = "__CLANG_OFFLOAD_BUNDLE__";

/// A section's name, and its offset and size in the file.
pub type Section<'a> = (&'a [u8], usize, usize);

/// Linked Windows files cut section names to eight characters.
fn is(name: &[u8], full: &str) -> bool {
    name == full.as_bytes() || Some(name) == full.as_bytes().get(..8)
}

pub fn add(data: &[u8], sections: &[Section], children: &mut Children) -> Parsed<()> {
    let has = |full| sections.iter().any(|section| is(section.0, full));
    let is_split = has(".rocm_kpack_ref") || has(".kpackrf");
    let (is_cuda_linked, is_sycl_linked) = (has(".nv_fatbin"), has(".tgtimg"));
    // A debug-only file keeps the headers of its sections and none of their bytes.
    for &(name, offset, size) in sections.iter().filter(|section| section.2 > 0) {
        let range = data.range_at(offset, size);
        let child = if name == b".rocm_kpack_ref" || name == b".kpackrf" {
            Child {
                role: Role::Member,
                ..section(name, range)
            }
        } else if is(name, ".hip_fatbin") && !is_split || is(name, ".nv_fatbin") {
            section(name, range)
        } else if is(name, "__nv_relfatbin") && !is_cuda_linked {
            // A linked library keeps these inputs of its device link beside the result.
            Child {
                awaits_link: true,
                ..section(name, range)
            }
        } else if is(name, ".llvm.offloading") {
            children.add(section(name, range))?;
            continue;
        } else if let Some(target) = per_target(name).filter(|_| !is_sycl_linked) {
            children.grouping = Grouping::Alternatives;
            Child {
                awaits_link: true,
                ..Child::entry(target, range)
            }
        } else {
            continue;
        };
        children.has_host_code = true;
        children.add(child)?;
    }
    Ok(())
}

fn section(name: &[u8], range: Parsed<Range<usize>>) -> Child {
    let fault = range.clone().err();
    Child {
        fault,
        ..Child::new(
            Role::Section,
            String::from_utf8_lossy(name),
            range.unwrap_or_default(),
        )
    }
}

fn per_target(name: &[u8]) -> Option<Target> {
    Target::from_bundle_id(&String::from_utf8_lossy(
        name.strip_prefix(PER_TARGET.as_bytes())?,
    ))
}
