//! Which of the judged GPUs suffer from a finding.

use foldhash::HashMap;

use super::Context;
use crate::base::bytes::trim;
use crate::base::target::Gpu;
use crate::model::{BundleId, Device, Finding, NodeId};

pub struct AffectedGpus<'c, 'a> {
    context: &'c Context<'a>,
    /// The bundle of each image.
    bundles: HashMap<NodeId, BundleId>,
    /// The images that a GPU may get from a bundle. A bundle can have thousands with a fault, and
    /// to choose again for each would take quadratic time.
    chosen: HashMap<(BundleId, &'a Gpu), Vec<NodeId>>,
}

impl<'c, 'a> AffectedGpus<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let mut bundles = HashMap::default();
        for (id, _) in context.inventory.bundles.iter() {
            let images = context.inventory.bundle_images(id);
            bundles.extend(images.map(|image| (image.node, id)));
        }
        Self {
            context,
            bundles,
            chosen: HashMap::default(),
        }
    }

    pub fn of(&mut self, finding: &Finding) -> Vec<Gpu> {
        if let Some(gpu) = &finding.gpu {
            return vec![gpu.clone()];
        }

        let mut affected = Vec::new();
        for Device { gpu, .. } in &self.context.devices {
            if self.suffers(gpu, finding) {
                affected.push(gpu.clone());
            }
        }
        trim(&mut affected);
        affected
    }

    fn suffers(&mut self, gpu: &'a Gpu, finding: &Finding) -> bool {
        let is_for_all = finding.targets.is_empty();
        let suits = is_for_all || finding.targets.iter().any(|target| target.suits(gpu));
        if finding.places.is_empty() {
            return suits;
        }

        let context = self.context;
        let places = finding.places.iter().copied();
        let mut judged = places.filter(|&place| context.terms_for(place).has_gpu(gpu));
        judged.any(|place| {
            // A fault in an image does not touch a GPU that gets another image of that bundle.
            is_for_all || self.is_chosen(place, gpu).unwrap_or(suits)
        })
    }

    /// `None` if `place` is no image, or the GPU gets nothing from its bundle.
    fn is_chosen(&mut self, place: NodeId, gpu: &'a Gpu) -> Option<bool> {
        let bundle = *self.bundles.get(&place)?;
        let chosen = self.chosen.entry((bundle, gpu)).or_insert_with(|| {
            let candidates = self.context.candidates(bundle, gpu);
            Vec::from_iter(candidates.iter().map(|candidate| candidate.entry.node))
        });
        (!chosen.is_empty()).then(|| chosen.contains(&place))
    }
}
