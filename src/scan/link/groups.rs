//! Decides which files are judged together. No other code does.

use la_arena::ArenaMap;

use crate::model::{FileId, Group, GroupReason, Inventory};

/// Files that belong together, in the opinion of the code that knows their kind.
pub struct Proposal {
    pub files: Vec<FileId>,
    pub reason: GroupReason,
}

/// A file joins the first proposal that has it, so the surest ones have to come first.
pub fn build(inventory: &mut Inventory, proposals: Vec<Proposal>) {
    let mut proposal_of = ArenaMap::new();
    for (index, proposal) in proposals.iter().enumerate() {
        for &file in &proposal.files {
            proposal_of.entry(file).or_insert(index);
        }
    }

    // Going through the files keeps the groups, and the files in each, in the order of the inputs.
    let mut group_of_proposal = vec![None; proposals.len()];
    for file in Vec::from_iter(inventory.files_with_code()) {
        let proposal = proposal_of.get(file).copied();
        let earlier_group = proposal.and_then(|index| group_of_proposal[index]);
        let id = earlier_group.unwrap_or_else(|| {
            inventory.groups.alloc(Group {
                reason: GroupReason::Alone,
                files: Vec::new(),
                bundles: Vec::new(),
                data: Vec::new(),
                node: inventory.files[file].node,
            })
        });

        let group = &mut inventory.groups[id];
        group.files.push(file);
        for &bundle in &inventory.files[file].bundles {
            if inventory.nodes[inventory.bundles[bundle].node].is_data {
                group.data.push(bundle);
            } else {
                group.bundles.push(bundle);
            }
        }
        inventory.files[file].group = Some(id);

        if let Some(index) = proposal {
            group_of_proposal[index] = Some(id);
            if group.files.len() > 1 {
                group.reason = proposals[index].reason;
            }
        }
    }
}
