//! What is known around one failed call.

use crate::base::facts::errors::{self, Family};
use crate::base::target::Vendor;
use crate::judge::rules::Context;
use crate::model::{BundleId, Case, Device, FailedCall, Finding, Image, Kernel, NodeId};

/// A failed call, with what is known of its code and its GPU.
pub struct Site<'a, 'b> {
    pub context: &'b Context<'a>,
    pub call: &'b FailedCall,
    /// The bundle or else the file, if it was read.
    pub node: Option<NodeId>,
    pub bundles: Vec<BundleId>,
    /// The GPUs that the call may have been for.
    pub devices: Vec<&'a Device>,
}

impl<'a, 'b> Site<'a, 'b> {
    pub fn of(context: &'b Context<'a>, call: &'b FailedCall) -> Self {
        let inventory = context.inventory;
        let node = call.node();
        let mut bundles = node.map_or(Vec::new(), |node| inventory.file_of(node).bundles.clone());
        bundles.retain(|&bundle| {
            node.is_some_and(|node| inventory.contains(node, inventory.bundles[bundle].node))
        });

        let vendor = match call.family {
            Some(Family::Cuda) => Some(Vendor::Nvidia),
            Some(Family::Hip) => Some(Vendor::Amd),
            Some(Family::LevelZero) => Some(Vendor::Intel),
            _ => None,
        };
        let mut devices = context.devices.clone();
        devices.retain(|device| match &call.gpu {
            Some(gpu) => device.gpu == *gpu,
            None => vendor.is_none_or(|vendor| device.gpu.vendor() == Some(vendor)),
        });
        Self {
            context,
            call,
            node,
            bundles,
            devices,
        }
    }

    /// The rules and topics that can be behind the call's status, the likeliest first.
    pub fn suspects(&self) -> &'static [String] {
        let code = self.call.family.zip(self.call.status());
        let row = code.and_then(|(family, status)| errors::by_code(family, status));
        row.map_or(&[], |(_, error)| &error.causes)
    }

    /// The images that its GPUs get or, if no GPU is known, all.
    pub fn images(&self) -> Vec<&'a Image> {
        let context = self.context;
        if self.devices.is_empty() {
            return context.inventory.images_of(&self.bundles).collect();
        }
        let mut images = Vec::new();
        for &bundle in &self.bundles {
            let choices = self
                .devices
                .iter()
                .filter_map(|it| context.choose(bundle, &it.gpu));
            images.extend(choices.map(|choice| choice.entry));
        }
        images
    }

    pub fn kernel(&self) -> Option<&'a Kernel> {
        let symbol = self.call.symbol.as_ref()?;
        let names = &self.context.inventory.names;
        let mut kernels = self
            .images()
            .into_iter()
            .flat_map(|image| &image.contents.kernels);
        kernels.find(|kernel| names.bytes(kernel.name) == symbol.as_bytes())
    }

    /// The GPU's name, for a sentence.
    pub fn gpu_name(&self) -> String {
        match self.devices[..] {
            [device] => device.gpu.processor(),
            _ => "the GPU".into(),
        }
    }

    /// A finding about this code on this GPU, for the rule that declares `case`.
    pub fn finding(&self, case: &'static Case, message: impl Into<String>) -> Finding {
        let mut finding = Finding::new(case, message).at(self.node);
        if let [device] = self.devices[..] {
            finding = finding.on(device);
        }
        if let (None, Some(code)) = (self.node, &self.call.code)
            && !code.is_in_memory()
        {
            finding
                .details
                .push(format!("the file is {}", code.path.display()));
        }
        finding
    }
}
