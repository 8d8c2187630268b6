//! Which GPUs and runtimes a command assumes.

use std::path::PathBuf;

use clap::Args;
use miette::Result;

use super::inputs::read_text;
use super::output::about;
use super::pipeline::Machine;
use crate::config::Config;
use crate::facts::Platform;
use crate::gate::OpenChoices;
use crate::model::{Device, Runtime, System};
use crate::system;
use crate::target::Gpu;

#[derive(Args)]
#[command(next_help_heading = "GPUs")]
pub struct Gpus {
    /// A GPU to judge by, such as gfx90a:xnack-, sm_90 or dg2; repeat it or use commas
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    pub gpu: Vec<Gpu>,
    /// Take the GPUs from saved output of rocminfo or a similar tool; - is standard input
    #[arg(long, value_name = "FILE", alias = "rocminfo")]
    system: Option<PathBuf>,
    /// The oldest runtime to support, such as rocm-6.2 or cuda-12.4
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    runtime: Vec<Runtime>,
    /// Do not look at this machine's GPUs
    #[arg(long)]
    no_detect: bool,
}

impl Gpus {
    /// What the user named. Flags take precedence over the config.
    pub fn machine(&self, config: &Config) -> Result<Machine> {
        let mut system = System::default();
        offer_oldest(&mut system, &self.runtime);
        if let Some(path) = &self.system {
            let pasted =
                system::paste::parse(&read_text(path)?).map_err(|cause| about(path, cause))?;
            system.devices = pasted.devices;
            offer_oldest(&mut system, &pasted.runtimes);
        }
        add_devices(&mut system, &self.gpu, "--gpu");

        Ok(Machine {
            may_detect: !self.no_detect,
            ..Machine::of_config(system, config)
        })
    }
}

impl Machine {
    /// Fills in from the config what the command line has not `named`.
    pub fn of_config(mut named: System, config: &Config) -> Self {
        let mut platforms = Platform::ALL.to_vec();
        platforms.retain(|&platform| named.runtime(platform).is_none());
        let open_choices = OpenChoices {
            gpus: named.devices.is_empty(),
            platforms,
        };

        offer_oldest(&mut named, &config.runtimes);
        if open_choices.gpus {
            add_devices(&mut named, &config.gpus, &config.file_name);
        }
        Self {
            named,
            may_detect: false,
            local: None,
            open_choices,
        }
    }
}

fn add_devices(system: &mut System, gpus: &[Gpu], source: &str) {
    for gpu in gpus {
        system.devices.push(Device::new(gpu.clone(), source));
    }
}

/// Of several versions of one runtime, the oldest is the one to support.
fn offer_oldest(system: &mut System, runtimes: &[Runtime]) {
    let mut runtimes = runtimes.to_vec();
    runtimes.sort_by_key(|runtime| runtime.versions);
    for runtime in runtimes {
        system.offer(runtime);
    }
}
