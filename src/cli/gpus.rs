//! Which GPUs and runtimes a command assumes.

use std::path::{Path, PathBuf};

use clap::Args;
use miette::Result;

use super::inputs::read_text;
use super::output::{about, tell};
use super::pipeline::Machine;
use crate::base::facts::Platform;
use crate::base::target::{Gpu, GpuList};
use crate::base::wording::{list, list_all};
use crate::judge::config::Config;
use crate::judge::rules::OpenChoices;
use crate::machine::system::paste::{self, mentions::Unplaced};
use crate::model::{Device, Runtime, System};

/// The most GPUs that one message names.
const MAX_NAMED: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "GPUs")]
pub struct Gpus {
    /// A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or 'RX 7900 XTX'; repeat it or give a list
    #[arg(long, value_name = "GPU")]
    gpu: Vec<GpuList>,
    /// Take the GPUs from any text that names them; - is standard input
    ///
    /// It may be a log, a bug report, or the output of a tool such as rocminfo, nvidia-smi, clinfo,
    /// vulkaninfo or lspci.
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
            let pasted = self.read_paste(path)?;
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

    /// Tells the user what was taken from the paste, and what was not.
    fn read_paste(&self, path: &Path) -> Result<System> {
        let paste = paste::parse(&read_text(path)?).map_err(|cause| about(path, cause))?;
        let devices = &paste.system.devices;
        // A vendor's runtime sees all of that vendor's GPUs, so no verdict holds while one is unknown.
        let is_needed = |unplaced: &Unplaced| {
            let mut vendors = devices.iter().map(|device| device.gpu.vendor());
            devices.is_empty() || vendors.any(|vendor| vendor == Some(unplaced.vendor))
        };
        if self.gpu.is_empty() && paste.unplaced.iter().any(is_needed) {
            let causes = Vec::from_iter(
                paste
                    .unplaced
                    .iter()
                    .take(MAX_NAMED)
                    .map(ToString::to_string),
            );
            let cause = format!("{}; name its target with --gpu", causes.join("; "));
            return Err(about(path, cause));
        }

        if !devices.is_empty() {
            tell(&what_was_taken(&paste.system));
        }
        for unplaced in paste.unplaced.iter().take(MAX_NAMED) {
            tell(&format!(
                "{unplaced}, so it is judged only if --gpu names its target"
            ));
        }
        if !paste.asides.is_empty() {
            let others = list(&paste.asides, MAX_NAMED);
            tell(&format!(
                "the text also speaks of {others}, which it does not list as the machine's"
            ));
        }
        Ok(paste.system)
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
