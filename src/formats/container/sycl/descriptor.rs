//! The descriptors by which a SYCL library tells its runtime what each image needs.
//!
//! The layouts are those of `sycl/source/detail/compiler.hpp` in DPC++. Their pointers are filled
//! in by relocations, so they are read word by word.

use foldhash::HashMap;

use crate::base::bytes::Layout;
use crate::base::elf::AddressSpace;
use crate::model::{DeclaredNeeds, DeviceFeature};

const WORD: u64 = 8;
const KIND_SYCL: u8 = 4;

/// Each version of a descriptor, and where `BinaryStart` is in it. Version 3 dropped two pointers.
const BINARY_START: [(u16, u64); 3] = [(1, 48), (2, 48), (3, 32)];
/// How far `PropertySetsBegin` is after `BinaryStart`.
const PROPERTY_SETS: u64 = 32;

/// A property set is a name and the two ends of its properties.
const SET_SIZE: u64 = 3 * WORD;
/// A property is a name, a pointer to a value, a type, and the value's size.
const PROPERTY_SIZE: u64 = 4 * WORD;
const TYPE_FIELD: u64 = 2;
const SIZE_FIELD: u64 = 3;
const TYPE_UINT32: u32 = 1;
/// No compiler writes this many property sets, properties in a set, or values in a property.
const MAX_ITEMS: usize = 64;

const REQUIREMENTS: &str = "SYCL/device requirements";
/// Values of `sycl::aspect`.
const ASPECT_FP64: u64 = 6;
/// `fp16` and `atomic64`, which every GPU in the table of facts has.
const COMMON_ASPECTS: [u64; 2] = [5, 28];

/// The descriptors of one library.
pub struct Descriptors<'a> {
    memory: &'a AddressSpace<'a>,
    /// The address of each descriptor's `BinaryStart`, by the address of its image.
    by_image: HashMap<u64, u64>,
}

impl<'a> Descriptors<'a> {
    /// A stripped library does not name them, so they are found by their pointers to the images.
    pub fn find(memory: &'a AddressSpace<'a>) -> Self {
        let mut by_image = HashMap::default();
        for field in memory.relocated_addresses() {
            if is_binary_start(memory, field)
                && let Some(image) = memory.follow(field)
            {
                by_image.insert(image, field);
            }
        }
        Self { memory, by_image }
    }

    /// `None` if the image at this address has no descriptor that can be read.
    pub fn needs_of(&self, image: u64) -> Option<DeclaredNeeds> {
        let binary_start = self.by_image.get(&image)?;

        let mut needs = DeclaredNeeds::default();
        for set in self.items(binary_start.wrapping_add(PROPERTY_SETS), SET_SIZE)? {
            if self.is_named(set, REQUIREMENTS) {
                for property in self.items(set.wrapping_add(WORD), PROPERTY_SIZE)? {
                    self.add_requirement(property, &mut needs)?;
                }
            }
        }
        Some(needs)
    }

    fn add_requirement(&self, property: u64, needs: &mut DeclaredNeeds) -> Option<()> {
        if self.is_named(property, "aspects") {
            for aspect in self.numbers::<u32>(property)? {
                if aspect == ASPECT_FP64 {
                    needs.features.push(DeviceFeature::Fp64);
                } else if !COMMON_ASPECTS.contains(&aspect) {
                    needs.is_incomplete = true;
                }
            }
        } else if self.is_named(property, "reqd_sub_group_size") {
            let size = *self.numbers::<u32>(property)?.first()?;
            let feature = DeviceFeature::SubgroupSize(size as u32);
            needs.features.push(feature);
        } else if self.is_named(property, "reqd_work_group_size_uint64_t") {
            let dimensions = self.numbers::<u64>(property)?.into_iter();
            needs.workgroup_size = dimensions.reduce(u64::saturating_mul);
        } else if !self.is_named(property, "work_group_num_dim") {
            needs.is_incomplete = true;
        }
        Some(())
    }

    /// The addresses of the items of an array, whose two ends are stored at `ends`.
    fn items(&self, ends: u64, item_size: u64) -> Option<impl Iterator<Item = u64>> {
        let begin = self.memory.follow(ends)?;
        let end = self.memory.follow(ends.wrapping_add(WORD))?;
        Some((begin..end).step_by(item_size as usize).take(MAX_ITEMS))
    }

    /// Whether the property or the set at `address` has this name.
    fn is_named(&self, address: u64, name: &str) -> bool {
        let start = self.memory.follow(address);
        let own_name = start.and_then(|start| self.memory.bytes(start));
        let rest = own_name.and_then(|bytes| bytes.strip_prefix(name.as_bytes()));
        rest.is_some_and(|rest| rest.starts_with(b"\0"))
    }

    /// The value of a property, which is one number or an array of `T`.
    fn numbers<T: Layout + Into<u64>>(&self, property: u64) -> Option<Vec<u64>> {
        let field = |index: u64| self.memory.bytes(property.wrapping_add(index * WORD));
        let size = u64::peek(field(SIZE_FIELD)?)?;
        if u32::peek(field(TYPE_FIELD)?)? == TYPE_UINT32 {
            // A number is kept in place of the size.
            return Some(vec![size]);
        }

        // An array starts with a word that holds its length.
        let value = self.memory.follow(property.wrapping_add(WORD))?;
        let bytes = self.memory.bytes(value)?;
        let array = bytes.get(WORD as usize..size as usize)?;
        Some(T::records(array).take(MAX_ITEMS).map(T::into).collect())
    }
}

/// Whether `field` is the `BinaryStart` of a descriptor, which starts with its version and its kind.
fn is_binary_start(memory: &AddressSpace, field: u64) -> bool {
    BINARY_START.iter().any(|&(version, offset)| {
        let [low, high] = version.to_le_bytes();
        let descriptor = memory.bytes(field.wrapping_sub(offset));
        descriptor.is_some_and(|bytes| bytes.starts_with(&[low, high, KIND_SYCL]))
    })
}
