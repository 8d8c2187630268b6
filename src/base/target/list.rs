//! Lists of GPUs, as `--gpu` and build systems write them.

use std::str::FromStr;

use super::{Gpu, amd, intel};
use crate::base::wording::list_all;

/// A list such as `gfx90a;gfx1100`, `8.0 8.6+PTX`, `89-real;90` or `MI300X,RX 7900 XTX`.
#[derive(Debug, Clone, Default)]
pub struct GpuList {
    pub gpus: Vec<Gpu>,
    /// What the user should know about how a name was taken.
    pub remarks: Vec<String>,
}

impl FromStr for GpuList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut list = Self::default();
        let items = text.split([',', ';']).map(str::trim);
        for item in items.filter(|item| !item.is_empty()) {
            if is_several(item) {
                for word in item.split_whitespace() {
                    list.add(word)?;
                }
            } else {
                list.add(item)?;
            }
        }

        if list.gpus.is_empty() {
            return Err("it names no GPU".into());
        }
        Ok(list)
    }
}

/// Whether spaces separate GPUs in `item`, and not the words of one product's name.
fn is_several(item: &str) -> bool {
    let is_gpu = |text: &str| Gpu::all_called(text).is_ok();
    let mut words = item.split_whitespace();

    // Without its space, `5.0 6.0` would be the product 5060.
    let has_only_numbers = !item.contains(char::is_alphabetic);
    words.next().is_some_and(is_gpu) && (has_only_numbers || !is_gpu(item))
}

impl GpuList {
    fn add(&mut self, name: &str) -> Result<(), String> {
        let gpus = Gpu::all_called(name)?;
        match &gpus[..] {
            [Gpu::Intel(isa)] => self.remarks.extend(override_remark(name, isa)),
            [_] => {}
            _ => self.remarks.push(format!(
                "'{name}' has been sold with different chips, so it stands for {}",
                list_all(&gpus)
            )),
        }
        self.gpus.extend(gpus);
        Ok(())
    }
}

/// Intel's IP versions and AMD's overrides are both three numbers.
fn override_remark(name: &str, taken: &intel::Isa) -> Option<String> {
    let posed = amd::Isa::from_override(name).filter(amd::Isa::is_known)?;
    Some(format!(
        "{name} is taken for Intel's {taken}; if it is a value of HSA_OVERRIDE_GFX_VERSION, name {posed}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        let list: GpuList = text.parse().unwrap();
        list.gpus.iter().map(Gpu::to_string).collect()
    }

    #[test]
    fn numbers_are_not_joined_into_a_product() {
        assert_eq!(names("5.0 6.0"), ["sm_50", "sm_60"]);
        assert_eq!(names("50 80"), ["sm_50", "sm_80"]);
        assert_eq!(names("5.0 6.0+PTX"), ["sm_50", "sm_60"]);
        assert_eq!(names("RTX 5060"), ["sm_120"]);
        assert_eq!(names("H100 PCIe"), ["sm_90"]);
    }
}
