//! The variables that hide GPUs from a program, and put the others in order.

use crate::base::os;
use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::model::{Device, Obstacle, ObstacleKind};

/// One layer of a runtime, with its own way of reading a list of GPUs.
pub struct Filter {
    vendor: Vendor,
    /// The first of these that is set counts.
    variables: &'static [&'static str],
    /// The number that an entry stands for.
    number: fn(&str) -> Option<usize>,
    /// What a GPU's second mention does to the list.
    repeat: Repeat,
}

#[derive(PartialEq)]
enum Repeat {
    IsIgnored,
    EndsIt,
    EmptiesIt,
}

pub const HSA: Filter = Filter {
    vendor: Vendor::Amd,
    variables: &["ROCR_VISIBLE_DEVICES"],
    number: |entry| match entry.trim().strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => entry.trim().parse().ok(),
    },
    repeat: Repeat::EndsIt,
};

/// HIP takes a number only as it would print it.
pub const HIP: Filter = Filter {
    vendor: Vendor::Amd,
    variables: &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    number: |entry| {
        entry
            .parse()
            .ok()
            .filter(|it: &usize| it.to_string() == entry)
    },
    repeat: Repeat::IsIgnored,
};

/// CUDA reads the digits that an entry starts with.
pub const CUDA: Filter = Filter {
    vendor: Vendor::Nvidia,
    variables: &["CUDA_VISIBLE_DEVICES"],
    number: |entry| {
        let entry = entry.trim_start().trim_start_matches('+');
        entry
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    },
    repeat: Repeat::EmptiesIt,
};

impl Filter {
    /// Leaves the GPUs that a program sees. Returns an obstacle if that is none.
    pub fn apply(&self, devices: &mut Vec<Device>, variables: &Variables) -> Option<Obstacle> {
        let setting = |name: &&'static str| Some((*name, variables.get(name)?.to_string_lossy()));
        let (name, list) = self.variables.iter().find_map(setting)?;

        let all = std::mem::take(devices);
        let indexes = self.indexes(&list, &all);
        devices.extend(indexes.into_iter().map(|index| all[index].clone()));
        if !devices.is_empty() || all.is_empty() {
            return None;
        }

        let vendor = self.vendor;
        let message = match all.len() - 1 {
            0 => format!("{name}={list} hides the only {vendor} GPU, whose number is 0"),
            last => format!(
                "{name}={list} hides every {vendor} GPU; they are numbered from 0 to {last}"
            ),
        };
        let fix = os::shell().unset(name);
        Some(Obstacle::new(ObstacleKind::Hidden, vendor, message, fix))
    }

    fn indexes(&self, list: &str, all: &[Device]) -> Vec<usize> {
        let mut indexes = Vec::new();
        // The list ends at its first bad entry.
        for index in list.split(',').map_while(|entry| self.index_of(entry, all)) {
            match self.repeat {
                _ if !indexes.contains(&index) => indexes.push(index),
                Repeat::IsIgnored => {}
                Repeat::EndsIt => break,
                Repeat::EmptiesIt => return Vec::new(),
            }
        }
        indexes
    }

    /// Finds the device that an entry names, by its number or by the start of its UUID.
    fn index_of(&self, entry: &str, devices: &[Device]) -> Option<usize> {
        if let Some(index) = (self.number)(entry) {
            return (index < devices.len()).then_some(index);
        }

        let entry = entry.trim().to_ascii_uppercase();
        // A slice of a GPU does not say which GPU it is a part of.
        if self.vendor == Vendor::Nvidia && entry.starts_with("MIG-") {
            return (!devices.is_empty()).then_some(0);
        }
        if !entry.starts_with("GPU-") {
            return None;
        }
        // A GPU whose UUID is not known may be the one that is meant.
        let uuids = || devices.iter().map(|device| device.uuid.as_deref());
        let is_it =
            |uuid: Option<&str>| uuid.is_some_and(|it| it.to_ascii_uppercase().starts_with(&entry));
        uuids()
            .position(is_it)
            .or_else(|| uuids().position(|uuid| uuid.is_none()))
    }
}
