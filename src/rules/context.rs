//! What the rules look at, and the questions that several of them ask.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::Results;
use crate::config::Budgets;
use crate::model::{
    BundleId, Device, Family, Finding, Host, Image, Inventory, Kernel, LoadResults, Platform,
    System, Version,
};
use crate::names::NameId;
use crate::target::{Target, Vendor};

pub struct Context<'a> {
    pub inventory: &'a Inventory,
    pub(super) system: &'a System,
    /// One for each target.
    pub(super) devices: Vec<&'a Device>,
    pub(super) families: Vec<Family>,
    pub(super) budgets: Budgets,
    pub(super) load: Option<&'a LoadResults>,
    /// By node, built on first use. A variable maps to `None`.
    symbols: Vec<OnceLock<HashMap<NameId, Option<&'a Kernel>>>>,
}

impl<'a> Context<'a> {
    pub fn new(
        inventory: &'a Inventory,
        system: &'a System,
        budgets: Budgets,
        load: Option<&'a LoadResults>,
    ) -> Self {
        let symbols = inventory.nodes.iter().map(|_| OnceLock::new()).collect();
        Self {
            inventory,
            system,
            devices: system.distinct_devices(),
            families: inventory.families(),
            budgets,
            load,
            symbols,
        }
    }

    pub(super) fn symbols(&self, image: &'a Image) -> &HashMap<NameId, Option<&'a Kernel>> {
        self.symbols[image.node].get_or_init(|| {
            let variables = image
                .contents
                .variables
                .iter()
                .map(|variable| (variable.name, None));
            variables
                .chain(
                    image
                        .contents
                        .kernels
                        .iter()
                        .map(|kernel| (kernel.name, Some(kernel))),
                )
                .collect()
        })
    }

    pub(super) fn concerns(&self, bundle: BundleId, device: &Device) -> bool {
        self.inventory
            .bundle_images(bundle)
            .any(|image| image.target.concerns(&device.target))
    }

    /// The known GPUs of the vendor that `bundle` is for.
    pub(super) fn devices_for(&self, bundle: BundleId) -> Vec<&'a Device> {
        self.devices
            .iter()
            .copied()
            .filter(|device| self.concerns(bundle, device))
            .collect()
    }

    /// The image that each known GPU gets or, if none is known, every image.
    pub(super) fn images_in_use(&self, bundle: BundleId) -> Vec<(&'a Image, Option<&'a Device>)> {
        let devices = self.devices_for(bundle);
        if devices.is_empty() {
            return self
                .inventory
                .bundle_images(bundle)
                .map(|image| (image, None))
                .collect();
        }
        devices
            .into_iter()
            .filter_map(|device| {
                Some((
                    self.inventory.choose(bundle, &device.target)?.0,
                    Some(device),
                ))
            })
            .collect()
    }

    /// A fault in some images does not touch a GPU that gets another image of the same bundle.
    pub(super) fn mark_spared(&self, findings: &mut [Finding]) {
        let inventory = self.inventory;
        for device in &self.devices {
            let mut passed_over = HashSet::default();
            for bundle in 0..inventory.bundles.len() {
                if let Some((chosen, _)) = inventory.choose(bundle, &device.target) {
                    let nodes = inventory.bundle_images(bundle).map(|image| image.node);
                    passed_over.extend(nodes.filter(|&node| node != chosen.node));
                }
            }
            for finding in findings
                .iter_mut()
                .filter(|finding| !finding.targets.is_empty())
            {
                if finding
                    .places
                    .iter()
                    .all(|place| passed_over.contains(place))
                {
                    finding.spared.push(device.target.clone());
                }
            }
        }
    }

    /// Records a skip for each vendor that has code in the inputs and no known GPU.
    pub(super) fn skip_without_gpu(&self, results: &mut Results) {
        let has_gpu = |vendor: &Vendor| {
            self.devices
                .iter()
                .any(|device| device.target.vendor() == Some(*vendor))
        };
        if self.devices.is_empty() {
            return results.skip(None, "no GPU is known; name one with --gpu or --rocminfo");
        }
        for vendor in self
            .inventory
            .vendors()
            .into_iter()
            .filter(|vendor| !has_gpu(vendor))
        {
            results.skip(
                None,
                format!("no {vendor} GPU is known; name one with --gpu"),
            );
        }
    }

    /// Records a skip for each host whose registrations may be incomplete.
    pub(super) fn hosts(&self, results: &mut Results) -> &'a [Host] {
        for host in &self.inventory.hosts {
            host.gap
                .iter()
                .for_each(|gap| results.skip(Some(self.inventory.file_node(host.node)), gap));
        }
        &self.inventory.hosts
    }

    /// Up to ROCm 6.0, a bundle with nothing for the GPU breaks the others, even if it is empty.
    pub(super) fn needs_every_bundle(&self, device: &Device) -> bool {
        device.target.vendor() == Some(Vendor::Amd)
            && self.is_rocm_older_than(Version(6, 1)) == Some(true)
    }

    pub(super) fn is_rocm_older_than(&self, version: Version) -> Option<bool> {
        self.system.runtime(Platform::Rocm)?.is_older_than(version)
    }
}

/// What a program says when it has no code for `gpu`.
pub fn no_code_symptom(gpu: &Target) -> &'static str {
    match gpu.vendor() {
        Some(Vendor::Amd) => "as \"invalid device function\" at launch",
        Some(Vendor::Nvidia) => {
            "as \"no kernel image is available for execution on the device\" at launch"
        }
        _ => "as error 0x7800000f (invalid native binary) when the module is created",
    }
}
