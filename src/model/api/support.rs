//! Whether a GPU and its driver have the features that code uses.

use super::{for_code_on, limits_for};
use crate::model::{Device, DeviceFeature, Image, Resource};

/// An API's answer about one feature on one GPU.
pub enum Support {
    Present,
    Absent(Lack),
    /// The text says why it is not known and, if there is a way, how to find out.
    Unknown(&'static str),
}

/// What follows from a missing feature.
pub struct Lack {
    /// What a user sees at run time. It follows the word "seen".
    pub seen: &'static str,
    pub detail: Option<String>,
    pub fix: String,
}

/// Whether `device` has `feature` under the API that loads `image` onto it.
pub fn support(image: &Image, device: &Device, feature: &DeviceFeature) -> Support {
    (for_code_on(&image.target, &device.gpu).support)(device, feature)
}

/// Whether the image's library knows that `device` cannot take it, and so never loads it there.
pub fn is_passed_over(image: &Image, device: &Device) -> bool {
    let Some(declared) = &image.declared else {
        return false;
    };

    let mut features: Vec<&DeviceFeature> = declared.features.iter().collect();
    let mut workgroup_size = declared.workgroup_size;
    if declared.is_incomplete {
        // The compiler declares what the kernels use, so that stands in for what was not read.
        features.extend(image.contents.uses.iter().map(|used| &used.feature));
        for demand in &image.contents.demands {
            if demand.resource == Resource::WorkgroupSize {
                workgroup_size = workgroup_size.max(demand.amount);
            }
        }
    }

    let limits = limits_for(image, device);
    if let (Some(size), Some(limit)) = (workgroup_size, limits.workgroup_size)
        && size > limit.into()
    {
        return true;
    }
    features.iter().any(|feature| lacks(image, device, feature))
}

/// False if `device` is known to lack a feature or a resource that `image` needs.
pub fn can_take(image: &Image, device: &Device) -> bool {
    let limits = limits_for(image, device);
    for demand in &image.contents.demands {
        if let (Some(need), Some(limit)) = (demand.amount, limits.of(demand.resource))
            && need > limit.into()
        {
            return false;
        }
    }

    let mut uses = image.contents.uses.iter();
    !uses.any(|used| lacks(image, device, &used.feature))
}

fn lacks(image: &Image, device: &Device, feature: &DeviceFeature) -> bool {
    matches!(support(image, device, feature), Support::Absent(_))
}
