//! The sections in which compilers put device code, on any operating system.

use std::ops::Range;

use super::{Child, Children, Grouping, Role, bundle, sycl};
use crate::base::bytes::{Fields, Parsed};
use crate::base::pe::SHORT_NAME_LENGTH;
use crate::base::target::Target;

const HIP_BUNDLES: &str = ".hip_fatbin";
const CUDA_FATBINS: &str = ".nv_fatbin";
const CUDA_UNLINKED_FATBINS: &str = "__nv_relfatbin";
pub const OFFLOAD_BINARIES: &str = ".llvm.offloading";
/// The records by which host code names its bundles.
const WRAPPERS: [&str; 2] = [".hipFatBinSegment", ".nvFatBinSegment"];
const KPACK_REFERENCES: [&[u8]; 2] = [b".rocm_kpack_ref", b".kpackrf"];
const NOT_SEARCHED: &[&str] = &[
    HIP_BUNDLES,
    CUDA_FATBINS,
    CUDA_UNLINKED_FATBINS,
    OFFLOAD_BINARIES,
    ".eh_frame",
    ".eh_frame_hdr",
    ".gcc_except_table",
];

/// A linked ELF file with one of these has device code.
pub const DEVICE_SECTIONS: [&str; 4] = [HIP_BUNDLES, CUDA_FATBINS, OFFLOAD_BINARIES, sycl::TABLE];

pub struct Section<'a> {
    pub name: &'a [u8],
    /// Where it is in the file.
    pub offset: usize,
    pub size: usize,
    /// It is loaded with the program, and holds no instructions.
    pub is_data: bool,
}

/// The steps of a build that leave sections behind which no longer count.
struct Finished {
    /// kpack has moved the code into archives, and zeroed the section that held it.
    kpack_split: bool,
    /// A linked library keeps the inputs of its device link beside the result.
    cuda_link: bool,
    /// The sections for single targets now hold bare images, which a table delimits.
    sycl_link: bool,
}

pub fn add(data: &[u8], sections: &[Section], children: &mut Children) -> Parsed<()> {
    let finished = Finished {
        kpack_split: sections.iter().any(Section::is_kpack_reference),
        cuda_link: sections.iter().any(|section| section.is(CUDA_FATBINS)),
        sycl_link: sections.iter().any(|section| section.is(sycl::TABLE)),
    };

    // A debug-only file keeps the headers of its sections and none of their bytes.
    for section in sections.iter().filter(|section| section.size > 0) {
        children.has_host_code |= WRAPPERS.iter().any(|name| section.is(name));
        let Some(child) = section.to_child(data, &finished) else {
            continue;
        };
        if child.target.is_some() {
            children.grouping = Grouping::Alternatives;
        }
        children.has_host_code |= !section.is(OFFLOAD_BINARIES);
        children.add(child)?;
    }
    Ok(())
}

/// Where the data is that has no known purpose, and so may be device code.
pub fn plain_data(sections: &[Section]) -> Vec<Range<usize>> {
    let mut regions = Vec::new();
    for section in sections {
        let has_purpose = NOT_SEARCHED.iter().any(|name| section.is(name))
            || section.name.starts_with(bundle::MAGIC);
        if section.is_data && !has_purpose {
            regions.push(section.offset..section.offset.saturating_add(section.size));
        }
    }
    regions
}

impl Section<'_> {
    pub fn is(&self, name: &str) -> bool {
        let name = name.as_bytes();
        self.name == name || Some(self.name) == name.get(..SHORT_NAME_LENGTH)
    }

    fn is_kpack_reference(&self) -> bool {
        KPACK_REFERENCES.contains(&self.name)
    }

    /// The target of a section that holds the code for just one.
    fn target(&self) -> Option<Target> {
        let id = self.name.strip_prefix(bundle::MAGIC)?;
        Target::from_bundle_id(&String::from_utf8_lossy(id))
    }

    /// `None` if the section has nothing to do with device code.
    fn to_child(&self, data: &[u8], finished: &Finished) -> Option<Child> {
        let range = || data.range_at(self.offset, self.size, "a section");
        let whole = |role| Child::listed(role, String::from_utf8_lossy(self.name), range());

        if self.is_kpack_reference() {
            Some(whole(Role::Member))
        } else if self.is(CUDA_FATBINS)
            || self.is(OFFLOAD_BINARIES)
            || self.is(HIP_BUNDLES) && !finished.kpack_split
        {
            Some(whole(Role::Section))
        } else if self.is(CUDA_UNLINKED_FATBINS) && !finished.cuda_link {
            Some(whole(Role::Section).awaiting_link())
        } else if !finished.sycl_link {
            Some(Child::entry(self.target()?, range()).awaiting_link())
        } else {
            None
        }
    }
}
