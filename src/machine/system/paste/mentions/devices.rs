//! Joins the sightings of GPUs into the devices of one machine.

use super::sightings::{Sighting, Standing};
use super::{Mentions, Unplaced};
use crate::base::target::{Gpu, Vendor};
use crate::model::Device;
use crate::model::api::hip::overrides::{self, Flaw};

/// The labels whose numbers are those by which HIP's variables select a GPU.
const HIP_LABELS: [&str; 3] = ["device", "rocm", "hip"];

pub fn join(mut all: Vec<Sighting>, source: &str) -> Mentions {
    drop_capabilities_of_amd(&mut all);
    join_slots(&mut all);
    place_names(&mut all);
    restore_features(&mut all);

    // A CPU that has no GPU says nothing.
    all.retain(|it| it.standing != Standing::Hinted || !it.gpus.is_empty());
    let surest = all.iter().map(|it| it.standing).max();
    let (own, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| Some(it.standing) == surest);

    let mut mentions = Mentions {
        are_listed: surest == Some(Standing::Listed),
        ..Mentions::default()
    };
    let mut vendors = Vec::new();
    for sighting in &own {
        if !vendors.contains(&sighting.vendor) {
            vendors.push(sighting.vendor);
            add_vendor(&mut mentions, sighting.vendor, &own, source);
        }
    }

    for sighting in own.iter().chain(&others) {
        let Some(device) = device_of(sighting, source) else {
            continue;
        };
        let mut is_known = false;
        for known in mentions.devices.iter_mut().chain(&mut mentions.asides) {
            if known.gpu.matches(&device.gpu) {
                is_known = true;
                known.name = known.name.take().or(device.name.clone());
            }
        }
        if !is_known && sighting.standing == Standing::Spoken {
            mentions.asides.push(device);
        }
    }
    mentions
}

/// HIP calls a gfx1100 "compute capability 11.0".
fn drop_capabilities_of_amd(all: &mut Vec<Sighting>) {
    let names = |vendor| {
        let mut sure = all.iter().filter(|it| it.standing != Standing::Hinted);
        sure.any(|it| it.vendor == vendor && !it.is_only_a_capability)
    };
    if names(Vendor::Amd) && !names(Vendor::Nvidia) {
        all.retain(|it| !it.is_only_a_capability);
    }
}

/// Gives a name the target that a later line states for the same slot.
fn join_slots(all: &mut Vec<Sighting>) {
    for sighting in std::mem::take(all) {
        let is_only_a_target = sighting.slot.is_some() && sighting.name.is_none();
        let is_its_name = |it: &&mut Sighting| {
            is_only_a_target
                && it.slot == sighting.slot
                && it.vendor == sighting.vendor
                && !it.is_stated
        };
        match all.iter_mut().find(is_its_name) {
            Some(named) => {
                *named = Sighting {
                    name: named.name.take(),
                    ..sighting
                }
            }
            None => all.push(sighting),
        }
    }
}

/// Tells from the other lines which GPU a name stands for.
fn place_names(all: &mut [Sighting]) {
    let placed = Vec::from_iter(all.iter().filter(|it| it.gpus.len() == 1).cloned());
    let is_unnamed = |target: &&Sighting| {
        let mut named = placed.iter().filter(|it| it.name.is_some());
        !named.any(|it| it.gpus[0].matches(&target.gpus[0]))
    };
    let mut stated = Vec::from_iter(placed.iter().filter(|it| it.is_stated));
    stated.sort_by_key(|it| it.gpus[0].clone());
    stated.dedup_by_key(|it| it.gpus[0].processor());
    let unnamed = Vec::from_iter(stated.iter().copied().filter(is_unnamed));

    for sighting in all.iter_mut().filter(|it| !it.is_stated) {
        let may_be =
            |other: &&Sighting| sighting.gpus.iter().any(|gpu| gpu.matches(&other.gpus[0]));
        let is_in_its_slot = |other: &&Sighting| {
            let is_same = other.slot.is_some() && other.slot == sighting.slot;
            other.vendor == sighting.vendor && (is_same || other.name == sighting.name)
        };
        // Under an override, the runtime gives a GPU its own name and another chip's target.
        let may_pose_as = |other: &&&Sighting| match &sighting.gpus[..] {
            [] => other.vendor == sighting.vendor && sighting.standing != Standing::Hinted,
            [real] if other.vendor == Vendor::Amd && sighting.vendor == Vendor::Amd => {
                overrides::flaw(real, &other.gpus[0]) != Some(Flaw::OtherFamily)
            }
            _ => false,
        };

        let known = stated.iter().copied().find(may_be);
        let known = known.or_else(|| unnamed.iter().find(may_pose_as).copied());
        let is_open = sighting.gpus.len() != 1;
        let known = known.or_else(|| {
            placed
                .iter()
                .filter(|_| is_open)
                .find(|it| may_be(it) || is_in_its_slot(it))
        });
        if let Some(known) = known {
            sighting.gpus.clone_from(&known.gpus);
        }
    }
}

/// Gives a GPU without features those of the one full ID of its processor.
fn restore_features(all: &mut [Sighting]) {
    let gpus = all.iter().flat_map(|it| &it.gpus);
    let mut full = Vec::from_iter(
        gpus.filter(|gpu| gpu.to_string() != gpu.processor())
            .cloned(),
    );
    full.sort();
    full.dedup();
    for gpu in all.iter_mut().flat_map(|it| &mut it.gpus) {
        let name = gpu.to_string();
        if let [id] = Vec::from_iter(full.iter().filter(|id| id.processor() == name))[..] {
            *gpu = id.clone();
        }
    }
}

/// The longest numbered list gives the GPUs in order. Any other GPU counts once.
fn add_vendor(mentions: &mut Mentions, vendor: Vendor, all: &[Sighting], source: &str) {
    let all = Vec::from_iter(all.iter().filter(|it| it.vendor == vendor));
    let mut labels = Vec::from_iter(all.iter().filter_map(|it| Some(it.slot.as_ref()?.label)));
    labels.sort_by_key(|label| (HIP_LABELS.contains(label), *label));
    labels.dedup();
    let lists = labels.iter().map(|label| list_under(label, &all));
    let list = lists.max_by_key(Vec::len).unwrap_or_default();

    let is_in_hips_order = list.iter().enumerate().all(|(index, it)| {
        let slot = it.slot.as_ref();
        slot.is_some_and(|slot| HIP_LABELS.contains(&slot.label) && slot.id == index.to_string())
    });
    let start = mentions.devices.len();
    for (index, sighting) in list.iter().enumerate() {
        mentions
            .devices
            .extend(device_of(sighting, source).map(|device| Device {
                ordinal: is_in_hips_order.then_some(index),
                ..device
            }));
    }

    for sighting in all {
        let known = &mentions.devices[start..];
        match device_of(sighting, source) {
            Some(device) if known.iter().any(|it| it.gpu.matches(&device.gpu)) => {}
            Some(device) => mentions.devices.push(device),
            None => {
                let unplaced = Unplaced {
                    name: sighting.name.clone().unwrap_or_default(),
                    vendor,
                    candidates: sighting.gpus.clone(),
                };
                if !mentions.unplaced.contains(&unplaced) {
                    mentions.unplaced.push(unplaced);
                }
            }
        }
    }
}

/// The first sighting of each slot that has this label.
fn list_under<'a>(label: &str, all: &[&'a Sighting]) -> Vec<&'a Sighting> {
    let mut seen = foldhash::HashSet::default();
    let is_new = |it: &&Sighting| {
        let slot = it.slot.as_ref();
        slot.is_some_and(|slot| slot.label == label && seen.insert(slot.clone()))
    };
    all.iter().copied().filter(is_new).collect()
}

fn device_of(sighting: &Sighting, source: &str) -> Option<Device> {
    let [gpu]: &[Gpu; 1] = sighting.gpus[..].try_into().ok()?;
    Some(Device {
        name: sighting.name.clone(),
        ..Device::new(gpu.clone(), source)
    })
}
