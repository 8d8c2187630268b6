//! The names and PCI ids of GPUs. `scripts/products.py` makes the table from the vendors' lists.

const TABLE: &str = include_str!("products.tsv");

/// What stands for a target in the rows of Intel's GPUs, whose PCI ids tell theirs.
pub const INTEL: &str = "intel";

pub struct Row {
    pub target: &'static str,
    /// The name is a chip's, such as Navi 31, and not one under which the GPU is sold.
    pub is_chip: bool,
    /// Without the vendor's name. A chip may have none.
    pub name: Option<&'static str>,
    pub pci_ids: Vec<u32>,
}

pub fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter_map(|line| {
        let [target, kind, name, ids] = Vec::from_iter(line.split('\t'))[..] else {
            return None;
        };
        let ids = ids.split(' ').flat_map(|id| u32::from_str_radix(id, 16));
        Some(Row {
            target,
            is_chip: kind == "chip",
            name: (name != "-").then_some(name),
            pci_ids: ids.collect(),
        })
    })
}

/// The GPUs in Ryzen processors, by patterns for their model numbers in which `?` is any digit and
/// `*` any ending. The first pattern that matches counts. The models of three digits are from the
/// table in ROCm's installation guide, and the others follow AMD's scheme of numbering.
#[rustfmt::skip]
pub const RYZEN: &[(&[&str], &[&str])] = &[
    (&["????f", "????x3df"], &[]),
    (&["38?", "39?", "48?", "49?"], &["gfx1151"]),
    (&["36?", "37?", "46?", "47?"], &["gfx1150"]),
    // The guide has gfx1152 for it, but the PCI id of its Radeon 820M is that of a gfx1153.
    (&["330"], &["gfx1152", "gfx1153"]),
    (&["430", "435", "445"], &["gfx1153"]),
    (&["34?", "35?", "44?", "45?"], &["gfx1152"]),
    (&["7?45hx*", "7?40hx", "8?4?hx", "9???hx*", "7?20u", "7?20c"], &["gfx1036"]),
    (&["7?00", "7??0x*", "9??0", "9??0x*"], &["gfx1036"]),
    (&["2??", "7?40u", "7?40h*", "8?4?u", "8?4?h*", "8?00g*", "z1"], &["gfx1103"]),
    (&["6?00u", "6??0h*", "6?50u", "7?35u", "7?35h*", "7?36u"], &["gfx1035"]),
    (&["4??0u", "4??0h*", "4??0g*", "5???u", "5???h*", "5??0g*", "7?30u"], &["gfx90c"]),
    (&["2?00u", "2?00h", "2?00g*", "3??0u", "3??0h", "3??0g*"], &["gfx902"]),
];
