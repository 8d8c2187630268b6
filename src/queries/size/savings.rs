//! A plan to make the files smaller, and about what each of its steps would save.

use foldhash::{HashMap, HashSet};

use super::CodePrices;
use super::parts::Part;
use super::pieces::{Piece, Pieces};
use crate::base::conventions;
use crate::base::target::{Gpu, Vendor};
use crate::base::wording;
use crate::model::api;
use crate::model::{FileId, ImageId, Inventory, NodeId};

/// A saving below either of these is not worth a line, unless a limit needs it.
const MIN_SHARE: f64 = 0.05;
const MIN_BYTES: f64 = 4096.0;
/// The section in which a linked file keeps the inputs of its device link, in ELF and in PE.
const RELOCATABLE_FATBINS: [&str; 2] = ["__nv_relfatbin", "__nv_rel"];

/// One step of the plan.
pub struct Saving {
    pub way: Way,
    /// What it takes off the files on disk, once the earlier steps are done.
    pub stored: u64,
    /// The size of the files after it.
    pub left: u64,
}

#[derive(PartialEq)]
pub enum Way {
    /// Building for only these GPUs.
    FewerTargets(Vec<Gpu>),
    /// Shipping once what a package has several times. These are the copies, the largest first.
    NoIdenticalFiles(Vec<String>),
    NoDebugInformation,
    NoRelocatableCode,
    /// Compressing the code of these vendors.
    Compression(Vec<Vendor>),
    /// Keeping one copy of each kernel that several images of one file define.
    NoRepeats,
}

/// What the user wants of the files.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The GPUs of a narrower build, if one is to be estimated.
    pub kept: &'a [Gpu],
    pub limit: Option<u64>,
}

/// A way, with the share of each piece that it removes.
struct Step {
    way: Way,
    shares: Vec<f64>,
}

/// Building for only the kept GPUs, if there are any, and then always the step that saves most.
pub(super) fn plan(
    inventory: &Inventory,
    pieces: &Pieces,
    prices: &CodePrices,
    goal: Goal,
    total: u64,
) -> Vec<Saving> {
    let step = |way, share: &dyn Fn(&Piece) -> f64| Step {
        way,
        shares: pieces.all.iter().map(share).collect(),
    };
    let is_in = |files: &HashSet<FileId>, piece: &Piece| {
        let mut around = inventory.ancestors(piece.node);
        around.any(|node| files.contains(&inventory.nodes[node].file))
    };
    let is_relocatable = |piece: &Piece| matches!(&piece.part, Part::Section(name) if RELOCATABLE_FATBINS.contains(&name.as_str()));
    let (copies, names) = identical_files(inventory, pieces);
    let repeats = repeats(inventory, prices);
    let mut steps = vec![
        step(Way::NoIdenticalFiles(names), &|piece| {
            is_in(&copies, piece).into()
        }),
        step(Way::NoDebugInformation, &|piece| {
            (piece.part == Part::Debug).into()
        }),
        step(Way::NoRelocatableCode, &|piece| {
            is_relocatable(piece).into()
        }),
        step(Way::Compression(inventory.vendors()), &|piece| {
            share_of_image(&pieces.compressible, piece)
        }),
        step(Way::NoRepeats, &|piece| {
            f64::from(piece.part.is_code()) * share_of_image(&repeats, piece)
        }),
    ];

    let mut plan = Plan {
        savings: Vec::new(),
        remaining: pieces.all.iter().map(|piece| piece.stored).collect(),
        left: total,
    };
    if !goal.kept.is_empty() {
        let files = files_for_other_gpus(inventory, &pieces.needed, goal.kept);
        let is_unneeded = |image| !pieces.needed.contains(&image);
        plan.take(step(Way::FewerTargets(goal.kept.to_vec()), &|piece| {
            (piece.image.is_some_and(is_unneeded) || is_in(&files, piece)).into()
        }));
    }

    while !steps.is_empty() {
        steps.sort_by(|a, b| plan.saved_by(a).total_cmp(&plan.saved_by(b)));
        let best = steps.remove(steps.len() - 1);
        let saved = plan.saved_by(&best);
        let excess = goal
            .limit
            .map_or(0, |limit| plan.left.saturating_sub(limit));
        let helps_to_limit = excess > 0 && saved >= MIN_SHARE * excess as f64;
        if saved >= MIN_BYTES && (helps_to_limit || saved >= MIN_SHARE * plan.left as f64) {
            plan.take(best);
        }
    }
    plan.savings
}

struct Plan {
    savings: Vec<Saving>,
    /// What each piece still takes on disk.
    remaining: Vec<f64>,
    left: u64,
}

impl Plan {
    fn saved_by(&self, step: &Step) -> f64 {
        let pieces = self.remaining.iter().zip(&step.shares);
        pieces.map(|(stored, share)| stored * share).sum()
    }

    fn take(&mut self, step: Step) {
        let stored = self.left.min(self.saved_by(&step) as u64);
        for (remaining, share) in self.remaining.iter_mut().zip(step.shares) {
            *remaining *= 1.0 - share;
        }
        self.left -= stored;
        self.savings.push(Saving {
            way: step.way,
            stored,
            left: self.left,
        });
    }
}

fn share_of_image(shares: &HashMap<ImageId, f64>, piece: &Piece) -> f64 {
    let share = piece.image.and_then(|image| shares.get(&image));
    share.copied().unwrap_or(0.0)
}

/// The files that have the same bytes as an earlier one of their package, and their names.
fn identical_files(inventory: &Inventory, pieces: &Pieces) -> (HashSet<FileId>, Vec<String>) {
    let mut seen = HashSet::default();
    let mut copies = Vec::new();
    for (id, file) in inventory.files.iter() {
        if let Some(hash) = pieces.hashes.get(&file.node)
            && !seen.insert((file.package, hash))
        {
            copies.push((id, &inventory.nodes[file.node]));
        }
    }

    copies.sort_by_key(|(_, node)| std::cmp::Reverse(node.size));
    let names = copies
        .iter()
        .map(|(_, node)| wording::file_name(&node.label).into());
    (copies.iter().map(|&(id, _)| id).collect(), names.collect())
}

/// For each image, the share of its code that earlier images for its target have in its file too.
fn repeats(inventory: &Inventory, prices: &CodePrices) -> HashMap<ImageId, f64> {
    let mut seen = HashSet::default();
    let mut shares = HashMap::<ImageId, f64>::default();
    for (id, image) in inventory.images.iter() {
        let file = inventory.nodes[image.node].file;
        for kernel in &image.contents.kernels {
            if let (Some(bytes), Some(code)) = (kernel.code_size, prices.0.get(&id))
                && !seen.insert((file, &image.target, kernel.name, bytes))
            {
                let share = shares.entry(id).or_default();
                *share = (*share + f64::from(bytes.get()) / code.unpacked as f64).min(1.0);
            }
        }
    }
    shares
}

/// The images that one of `gpus` may get. With no GPUs, that is all of them.
pub(super) fn needed_images(inventory: &Inventory, gpus: &[Gpu]) -> HashSet<ImageId> {
    if gpus.is_empty() {
        return inventory.images.iter().map(|(id, _)| id).collect();
    }
    let mut needed = HashSet::default();
    for (bundle, _) in inventory.bundles.iter() {
        for gpu in gpus {
            let candidates = api::candidate_images(inventory, bundle, gpu, None);
            let nodes = candidates.iter().map(|candidate| candidate.entry.node);
            needed.extend(nodes.filter_map(|node| inventory.nodes[node].image));
        }
    }
    needed
}

/// The catalogues, archives and libraries that are named for other GPUs, and serve none of `gpus`.
fn files_for_other_gpus(
    inventory: &Inventory,
    needed: &HashSet<ImageId>,
    gpus: &[Gpu],
) -> HashSet<FileId> {
    let used = HashSet::from_iter(
        needed
            .iter()
            .map(|&image| inventory.nodes[inventory.images[image].node].file),
    );
    let is_for_another = |node: NodeId| {
        let name = wording::file_name(&inventory.nodes[node].label);
        let named = conventions::only_gpu(name);
        named.is_some_and(|named| !gpus.iter().any(|gpu| gpu.processor() == named.processor()))
    };

    let side_files = inventory.external_code.iter().flat_map(|code| &code.files);
    let images = inventory.images.values();
    let with_images = images.map(|image| inventory.nodes[image.node].file);
    let mut files = HashSet::from_iter(side_files.copied().chain(with_images));
    files.retain(|file| !used.contains(file) && is_for_another(inventory.files[*file].node));
    files
}
