//! `--block-size` and `--dynamic-shared`.

use clap::Args;

use crate::base::wording::parse_size;
use crate::model::occupancy::Launch;

#[derive(Args)]
#[command(next_help_heading = "Occupancy")]
pub struct LaunchFlags {
    /// The threads in a block [default: the kernel's launch bound, or else the size with the best
    /// occupancy]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    block_size: Option<u32>,
    /// The shared memory (LDS) that each block is given at launch
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    dynamic_shared: Option<u64>,
}

impl LaunchFlags {
    pub fn launch(&self) -> Launch {
        Launch::new(self.block_size, self.dynamic_shared)
    }

    pub fn is_given(&self) -> bool {
        self.block_size.is_some() || self.dynamic_shared.is_some()
    }
}
