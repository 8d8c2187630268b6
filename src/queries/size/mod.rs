//! What fills the files that hold device code, and what would make them smaller.

mod parts;
mod pieces;
mod sample;
mod savings;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use self::parts::Part;
use self::pieces::{Piece, Pieces};
pub use self::savings::{Goal, Saving, Way};
use crate::base::names::{self, NameId, outline, stable};
use crate::model::{ImageId, Inventory, NodeId};

#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    Target,
    File,
    Section,
    Family,
}

pub struct Breakdown {
    pub grouping: Grouping,
    pub total: Row,
    /// The largest first.
    pub rows: Vec<Row>,
    /// All the bytes that are in no row.
    pub rest: Row,
    /// The steps of the plan, in order.
    pub savings: Vec<Saving>,
    pub limit: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Row {
    pub name: String,
    /// Images for a target or a file, ELF files for a section, and kernels for a family.
    pub count: usize,
    pub stored: u64,
    pub unpacked: u64,
    /// `stored` is a share of a compressed stream.
    pub is_estimate: bool,
}

/// A row whose bytes are not rounded yet.
#[derive(Default)]
struct Sum {
    count: usize,
    stored: f64,
    unpacked: u64,
    is_estimate: bool,
}

type Sums = BTreeMap<String, Sum>;

impl Breakdown {
    pub fn of(inventory: &Inventory, grouping: Grouping, goal: Goal) -> Result<Self, String> {
        let pieces = Pieces::of(inventory, savings::needed_images(inventory, goal.kept))?;
        let prices = CodePrices::of(&pieces);
        let sums = match grouping {
            Grouping::Target => by_target(inventory, &pieces),
            Grouping::File => by_file(inventory, &pieces),
            Grouping::Section => by_section(inventory, &pieces),
            Grouping::Family => by_family(inventory, &prices),
        };
        let mut rows = Vec::from_iter(sums.into_iter().map(|(name, sum)| sum.into_row(name)));
        rows.sort_by_key(|row| Reverse((row.stored, row.unpacked)));

        let files = pieces::files_on_disk(inventory);
        let total = Row {
            name: "total".into(),
            count: files.len(),
            stored: files.iter().map(|&file| inventory.nodes[file].size).sum(),
            unpacked: pieces.all.iter().map(|piece| piece.unpacked).sum(),
            is_estimate: false,
        };
        let listed = Row::sum("", &rows);
        let rest = Row {
            name: "everything else".into(),
            count: 0,
            stored: total.stored.saturating_sub(listed.stored),
            unpacked: total.unpacked.saturating_sub(listed.unpacked),
            is_estimate: listed.is_estimate,
        };
        let savings = savings::plan(inventory, &pieces, &prices, goal, total.stored);
        Ok(Self {
            grouping,
            total,
            rows,
            rest,
            savings,
            limit: goal.limit,
        })
    }

    /// How many steps of the plan bring the files within the limit. `None` if all of them do not.
    pub fn steps_to_limit(&self) -> Option<usize> {
        let after_each = self.savings.iter().map(|saving| saving.left);
        let mut sizes = [self.total.stored].into_iter().chain(after_each);
        sizes.position(|size| Some(size) <= self.limit)
    }
}

impl Row {
    pub fn sum(name: &str, rows: &[Self]) -> Self {
        Self {
            name: name.into(),
            count: rows.iter().map(|row| row.count).sum(),
            stored: rows.iter().map(|row| row.stored).sum(),
            unpacked: rows.iter().map(|row| row.unpacked).sum(),
            is_estimate: rows.iter().any(|row| row.is_estimate),
        }
    }
}

impl Sum {
    fn add(&mut self, piece: &Piece, is_estimate: bool) {
        self.stored += piece.stored;
        self.unpacked += piece.unpacked;
        self.is_estimate |= is_estimate;
    }

    fn into_row(self, name: String) -> Row {
        // Shares that add up to a whole number may fall a hair short of it.
        let stored = (self.stored + 0.01) as u64;
        Row {
            name,
            count: self.count,
            stored,
            unpacked: self.unpacked,
            is_estimate: self.is_estimate,
        }
    }
}

/// For each image, what its machine code takes on disk and unpacked.
struct CodePrices(HashMap<ImageId, Sum>);

impl CodePrices {
    fn of(pieces: &Pieces) -> Self {
        let mut sums = HashMap::<ImageId, Sum>::default();
        for piece in pieces.all.iter().filter(|piece| piece.part.is_code()) {
            if let Some(image) = piece.image {
                sums.entry(image).or_default().add(piece, piece.is_estimate);
            }
        }
        Self(sums)
    }

    /// What so many bytes of the image's code take on disk.
    fn stored(&self, image: ImageId, bytes: u32) -> f64 {
        match self.0.get(&image) {
            Some(code) => f64::from(bytes) * code.stored / code.unpacked as f64,
            None => 0.0,
        }
    }
}

fn by_target(inventory: &Inventory, pieces: &Pieces) -> Sums {
    let mut sums = Sums::new();
    for image in inventory.images.values() {
        sums.entry(image.target.to_string()).or_default().count += 1;
    }
    for piece in &pieces.all {
        if let Some(image) = piece.image.map(|id| &inventory.images[id]) {
            let sum = sums.entry(image.target.to_string()).or_default();
            sum.add(piece, pieces.costs[&image.node].is_estimate);
        }
    }
    sums
}

fn by_file(inventory: &Inventory, pieces: &Pieces) -> Sums {
    let mut sums = Sums::new();
    for image in inventory.images.values() {
        let file = inventory.file_node(image.node);
        sums.entry(inventory.location(file)).or_default().count += 1;
    }
    for piece in &pieces.all {
        let file = inventory.file_node(piece.node);
        if let Some(sum) = sums.get_mut(&inventory.location(file)) {
            sum.add(piece, pieces.costs[&file].is_estimate);
        }
    }
    sums
}

fn by_section(inventory: &Inventory, pieces: &Pieces) -> Sums {
    let with_sections = pieces.all.iter().filter(|piece| piece.part != Part::Rest);
    let with_sections: HashSet<NodeId> = with_sections.map(|piece| piece.node).collect();

    let mut sums = Sums::new();
    for piece in &pieces.all {
        let side = if piece.image.is_some() {
            "device"
        } else {
            "host"
        };
        let name = match &piece.part {
            Part::Debug => format!("{side} debug information"),
            Part::Section(name) => format!("{side} {name}"),
            Part::Rest if piece.image.is_none() => continue,
            Part::Rest if with_sections.contains(&piece.node) => "device ELF headers".into(),
            Part::Rest => format!("device {}", inventory.nodes[piece.node].format),
        };
        let sum = sums.entry(name).or_default();
        sum.count += 1;
        sum.add(piece, piece.is_estimate);
    }
    sums
}

fn by_family(inventory: &Inventory, prices: &CodePrices) -> Sums {
    let names = &inventory.names;
    let images = inventory.images.values();
    names.prepare(images.flat_map(|image| image.kernel_names()));

    let mut by_name = HashMap::<NameId, Sum>::default();
    for (id, image) in inventory.images.iter() {
        let is_estimate = prices.0.get(&id).is_some_and(|code| code.is_estimate);
        for kernel in &image.contents.kernels {
            let Some(bytes) = kernel.code_size.map(u32::from) else {
                continue;
            };
            let sum = by_name.entry(kernel.name).or_default();
            sum.count += 1;
            sum.stored += prices.stored(id, bytes);
            sum.unpacked += u64::from(bytes);
            sum.is_estimate |= is_estimate;
        }
    }

    // Fractions add up differently in another order, and the result has to be the same each time.
    let mut ids: Vec<NameId> = by_name.keys().copied().collect();
    names.sort(&mut ids);
    let mut sums = Sums::new();
    for id in ids {
        let family = stable::without_inline_namespaces(names::family(&names.demangled(id)));
        let sum = sums.entry(outline::without_noise(&family)).or_default();
        let instance = &by_name[&id];
        sum.count += instance.count;
        sum.stored += instance.stored;
        sum.unpacked += instance.unpacked;
        sum.is_estimate |= instance.is_estimate;
    }
    sums
}
