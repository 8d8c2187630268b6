//! Which GPUs and runtimes a command assumes.

use std::path::PathBuf;

use clap::Args;
use miette::Result;

use super::inputs::read_text;
use super::output::{about, tell};
use super::pipeline::Machine;
use crate::base::facts::Platform;
use crate::base::target::{Gpu, GpuList};
use crate::base::wording::list_all;
use crate::judge::config::Config;
use crate::judge::rules::OpenChoices;
use crate::machine::system;
use crate::model::{Device, Runtime, System};

#[derive(Args)]
#[command(next_help_heading = "GPUs")]
pub struct Gpus {
    /// A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or 'RX 7900 XTX'; repeat it or give a list
    #[arg(long, value_name = "GPU")]
    gpu: Vec<GpuList>,
    /// Take the GPUs from what a tool has printed; - is standard input
    ///
    /// It reads the output of rocminfo, nvidia-smi, amd-smi, clinfo, vulkaninfo and PyTorch's
    /// collect_env, and the first lines of llama.cpp and Ollama.
    #[arg(long, value_name = "FILE", visible_alias = "rocminfo")]
    system: Option<PathBuf>,
    /// The oldest runtime to support, such as rocm-6.2, cuda-12.4 or driver-550
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    runtime: Vec<Runtime>,
    /// Do not look at this machine's GPUs
    #[arg(long)]
    no_detect: bool,
}

impl Gpus {
    /// The GPUs that `--gpu` names.
    pub fn named(&self) -> Vec<Gpu> {
        self.gpu.iter().flat_map(|list| list.gpus.clone()).collect()
    }

    /// What the user named. Flags take precedence over the config.
    pub fn machine(&self, config: &Config) -> Result<Machine> {
        let mut system = System::default();
        offer_oldest(&mut system, &self.runtime);
        if let Some(path) = &self.system {
            let pasted =
                system::paste::parse(&read_text(path)?).map_err(|cause| about(path, cause))?;
            tell(&what_was_taken(&pasted));
            system.devices = pasted.devices;
            offer_oldest(&mut system, &pasted.runtimes);
        }
        add_devices(&mut system, &self.named(), "--gpu");
        for remark in self.gpu.iter().flat_map(|list| &list.remarks) {
            tell(remark);
        }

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

/// Tells the user which GPUs and runtimes were found in a paste.
fn what_was_taken(pasted: &System) -> String {
    let devices = pasted.devices.iter();
    let mut sources: Vec<&str> = devices.map(|device| device.source.as_str()).collect();
    sources.dedup();

    let gpus = pasted.distinct_devices();
    let mut taken: Vec<String> = gpus.iter().map(ToString::to_string).collect();
    taken.extend(pasted.runtimes.iter().map(ToString::to_string));
    format!("from the {}: {}", list_all(sources), list_all(taken))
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
