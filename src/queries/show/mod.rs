//! Finds one kernel by its name or by an address in it, and gathers all that is known of it.

mod code;
mod disassembly;
mod source_line;
mod uri;

use foldhash::HashSet;

pub use self::source_line::SourceLine;
pub use self::uri::{CodeObjectUri, parse_number};
use crate::base::bytes::pool::Pool;
use crate::base::elf::Elf;
use crate::base::names::{NameId, NamePattern};
use crate::model::{Image, Inventory, Kernel};
use crate::scan::{Reopener, Route};

/// One kernel, on each target that has it.
pub struct Profile<'a> {
    pub name: NameId,
    /// How far into the kernel the address is, if one was given.
    pub offset: Option<u64>,
    pub instances: Vec<Instance<'a>>,
}

/// The kernel in one image.
pub struct Instance<'a> {
    pub image: &'a Image,
    pub kernel: &'a Kernel,
    /// How many images for this target have it with the same size and needs.
    pub copies: usize,
    /// The source line of the address or, without one, of the kernel's start.
    pub source: Option<SourceLine>,
    /// `None` unless it was asked for. The error says what to install.
    pub disassembly: Option<Result<String, String>>,
}

/// An address inside a kernel.
pub struct Hit<'a> {
    pub image: &'a Image,
    pub name: NameId,
    pub offset: u64,
}

/// The kernels that match `pattern`. If it is the whole name of some, only those are returned.
pub fn kernels_named(
    inventory: &Inventory,
    images: &[&Image],
    pattern: &NamePattern,
) -> Vec<NameId> {
    let candidates: HashSet<NameId> = images
        .iter()
        .flat_map(|image| image.kernel_names())
        .collect();
    let mut names = pattern.select(&inventory.names, &Vec::from_iter(candidates));
    let is_whole = |name: &NameId| pattern.is_whole(&inventory.names, *name);
    if names.iter().any(is_whole) {
        names.retain(is_whole);
    }
    inventory.names.sort(&mut names);
    names
}

/// For each image that has a kernel at this address, that kernel.
pub fn kernels_at<'a>(inventory: &Inventory, images: &[&'a Image], address: u64) -> Vec<Hit<'a>> {
    let pool = Pool::default();
    let mut reopener = Reopener::new(&pool);
    let mut hits = Vec::new();
    for &image in images {
        let bytes = reopener.open(&Route::to(inventory, image.node));
        if let Ok(elf) = bytes.and_then(Elf::parse) {
            hits.extend(kernel_at(inventory, image, &elf, address));
        }
    }
    hits
}

fn kernel_at<'a>(
    inventory: &Inventory,
    image: &'a Image,
    elf: &Elf,
    address: u64,
) -> Option<Hit<'a>> {
    for function in code::functions(elf) {
        let is_its_name = |&name: &NameId| inventory.names.bytes(name) == function.name;
        if let Some(offset) = address.checked_sub(function.address)
            && offset < function.size
            && let Some(name) = image.kernel_names().find(is_its_name)
        {
            return Some(Hit {
                image,
                name,
                offset,
            });
        }
    }
    None
}

impl<'a> Profile<'a> {
    pub fn new(images: &[&'a Image], name: NameId, offset: Option<u64>) -> Self {
        let mut instances = Vec::<Instance>::new();
        for &image in images {
            let kernels = image.contents.kernels.iter();
            for kernel in kernels.filter(|kernel| kernel.name == name) {
                let alike = instances.iter_mut().find(|old| old.is_like(image, kernel));
                match alike {
                    Some(old) => old.copies += 1,
                    None => instances.push(Instance {
                        image,
                        kernel,
                        copies: 1,
                        source: None,
                        disassembly: None,
                    }),
                }
            }
        }
        instances.sort_by_key(|instance| &instance.image.target);
        Self {
            name,
            offset,
            instances,
        }
    }

    /// Opens the images again, for what a scan does not keep.
    pub fn read_code(&mut self, inventory: &Inventory, disassembles: bool) -> Result<(), String> {
        let pool = Pool::default();
        let mut reopener = Reopener::new(&pool);
        let name = inventory.names.bytes(self.name);
        for instance in &mut self.instances {
            let node = instance.image.node;
            let bytes = reopener
                .open(&Route::to(inventory, node))
                .map_err(|fault| format!("{}: {}", inventory.location(node), fault.cause()))?;
            let elf = Elf::parse(bytes).ok();
            let functions = elf.as_ref().map(code::functions).unwrap_or_default();
            let function = functions.iter().find(|function| function.name == name);

            if let (Some(elf), Some(function)) = (&elf, function) {
                let address = function.address.wrapping_add(self.offset.unwrap_or(0));
                instance.source = source_line::at(elf, address);
            }
            if disassembles {
                let (target, has_lines) = (&instance.image.target, instance.source.is_some());
                instance.disassembly = Some(disassembly::of(target, bytes, function, has_lines));
            }
        }
        Ok(())
    }
}

impl Instance<'_> {
    fn is_like(&self, image: &Image, kernel: &Kernel) -> bool {
        self.image.target == image.target
            && self.kernel.code_size == kernel.code_size
            && self.kernel.resources == kernel.resources
            && self.kernel.detail().registers == kernel.detail().registers
            && self.kernel.shader_stage == kernel.shader_stage
    }
}
