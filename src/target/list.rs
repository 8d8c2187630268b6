//! Lists of GPUs, as `--gpu` and build systems write them.

use std::str::FromStr;

use super::{Gpu, amd, intel};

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
            if let Err(error) = list.add(item) {
                if !is_several(item) {
                    return Err(error);
                }
                for word in item.split_whitespace() {
                    list.add(word)?;
                }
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
    let first = item.split_whitespace().next();
    first.is_some_and(|word| word.parse::<Gpu>().is_ok())
}

impl GpuList {
    fn add(&mut self, name: &str) -> Result<(), String> {
        let gpu = name.parse()?;
        if let Gpu::Intel(isa) = &gpu {
            self.remarks.extend(override_remark(name, isa));
        }
        self.gpus.push(gpu);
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
