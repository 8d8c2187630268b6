//! Which GPUs and runtimes a command assumes.

use std::path::PathBuf;

use clap::Args;
use miette::Result;

use super::inputs::read_text;
use super::output::about;
use crate::config::{self, Config};
use crate::model::{Device, Runtime, System};
use crate::system;
use crate::target::{Target, Vendor};

#[derive(Args)]
#[command(next_help_heading = "GPUs")]
pub struct Gpus {
    /// A GPU to judge by, such as gfx90a:xnack-, sm_90 or dg2; repeat it or use commas
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    pub gpu: Vec<Target>,
    /// Take the GPUs from saved rocminfo output; - is standard input
    #[arg(long, value_name = "FILE")]
    rocminfo: Option<PathBuf>,
    /// The oldest runtime to support, such as rocm-6.2 or cuda-12.4
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    runtime: Vec<Runtime>,
    /// Do not look at this machine's GPUs
    #[arg(long)]
    no_detect: bool,
}

fn offer_oldest(system: &mut System, runtimes: &[Runtime]) {
    let mut runtimes = runtimes.to_vec();
    runtimes.sort_by_key(|runtime| runtime.oldest);
    runtimes
        .into_iter()
        .for_each(|runtime| system.offer(runtime));
}

impl Gpus {
    /// What the user named. Flags go before the config.
    pub fn named(&self, config: &Config) -> Result<System> {
        let mut system = System::default();
        offer_oldest(&mut system, &self.runtime);
        if let Some(path) = &self.rocminfo {
            let pasted = system::rocminfo::parse(&read_text(path)?, "--rocminfo")
                .map_err(|cause| about(path, cause))?;
            system.devices = pasted.devices;
            pasted
                .runtimes
                .into_iter()
                .for_each(|runtime| system.offer(runtime));
        }
        system
            .devices
            .extend(self.gpu.iter().map(|gpu| Device::new(gpu.clone(), "--gpu")));
        if system.devices.is_empty() {
            system.devices.extend(
                config
                    .gpus
                    .iter()
                    .map(|gpu| Device::new(gpu.clone(), config::FILE_NAME)),
            );
        }
        offer_oldest(&mut system, &config.runtimes);
        Ok(system)
    }

    /// Falls back on this machine's GPUs of `vendors`, if none was named.
    pub fn or_local(&self, mut system: System, vendors: &[Vendor]) -> System {
        if system.devices.is_empty() && !self.no_detect {
            let local = system::detect(vendors);
            system.devices = local.devices;
            local
                .runtimes
                .into_iter()
                .for_each(|runtime| system.offer(runtime));
        }
        system
    }
}
