//! What would let a kernel run better, as far as its numbers prove it.

use super::{Launch, Limit, Occupancy, amd, of};
use crate::base::target::Target;
use crate::model::Kernel;

/// The threads in a block that a kernel without a launch bound allows.
const UNBOUNDED_BLOCK: u32 = 1024;
const SMALLER_BLOCKS: [u32; 4] = [512, 256, 128, 64];
/// The most vector registers that an instruction can name on both AMD and NVIDIA.
const MAX_REGISTERS: u32 = 255;

#[derive(Clone, Copy, PartialEq)]
pub enum Advice {
    /// The launch asks for another number of threads than the kernel allows.
    WrongBlockSize {
        asked: u32,
        bound: u32,
        is_fixed: bool,
    },
    /// Not even one block fits.
    NoRoom(Limit),
    FewerRegisters {
        most: u32,
        gives: Occupancy,
    },
    LessSharedMemory {
        less_by: u32,
        gives: Occupancy,
    },
    /// With this bound, a thread may have the registers that it has and those that it spills.
    LaunchBound {
        threads: u32,
        registers: u32,
    },
}

impl Advice {
    pub fn all(target: &Target, kernel: &Kernel, launch: Launch) -> Vec<Self> {
        let now = of(target, kernel, launch);
        let mut all = Vec::from_iter(Self::why_no_launch(kernel, launch, now));
        if matches!(all[..], [Self::WrongBlockSize { .. }]) {
            return all;
        }
        let Some(now) = now else {
            return all;
        };

        all.extend(match now.limit {
            // With fewer registers, a kernel that spills would spill more.
            Some(Limit::Registers) if kernel.detail().spills > Some(0) => None,
            Some(Limit::Registers) => fewer_registers(target, kernel, launch, now),
            Some(Limit::SharedMemory) => less_shared_memory(target, kernel, launch, now),
            _ => None,
        });
        all.extend(launch_bound(target, kernel));
        all
    }

    /// `None` if the launch can work, as far as the kernel's numbers tell. `now` is its occupancy
    /// under that launch.
    pub fn why_no_launch(kernel: &Kernel, launch: Launch, now: Option<Occupancy>) -> Option<Self> {
        if let Some(wrong) = Self::wrong_block_size(kernel, launch) {
            return Some(wrong);
        }
        let without_room = now.filter(|now| now.waves == 0)?;
        without_room.limit.map(Self::NoRoom)
    }

    /// `None` if the kernel can be launched with the block size that was given.
    pub fn wrong_block_size(kernel: &Kernel, launch: Launch) -> Option<Self> {
        let (asked, bound) = (launch.block_size?, kernel.detail().workgroup_size?);
        let is_fixed = kernel.detail().has_fixed_workgroup_size;
        (asked > bound || is_fixed && asked != bound).then_some(Self::WrongBlockSize {
            asked,
            bound,
            is_fixed,
        })
    }
}

fn with_registers(kernel: &Kernel, registers: u32) -> Kernel {
    let mut kernel = kernel.clone();
    if let (Some(detail), Some(resources)) = (&mut kernel.detail, &mut kernel.resources) {
        detail.registers = Some(registers);
        resources.allocated_registers = (registers as u16).try_into().ok();
    }
    kernel
}

fn fewer_registers(
    target: &Target,
    kernel: &Kernel,
    launch: Launch,
    now: Occupancy,
) -> Option<Advice> {
    let used = kernel.detail().registers?.min(2 * (MAX_REGISTERS + 1));
    (1..used).rev().find_map(|most| {
        let gives = of(target, &with_registers(kernel, most), launch)?;
        // A kernel that was told to set more registers aside gains nothing by using fewer.
        let is_better = gives.waves > now.waves;
        let is_the_limit = of(target, &with_registers(kernel, used), launch)? == now;
        (is_better && is_the_limit).then_some(Advice::FewerRegisters { most, gives })
    })
}

fn less_shared_memory(
    target: &Target,
    kernel: &Kernel,
    launch: Launch,
    now: Occupancy,
) -> Option<Advice> {
    // clang sets aside as many registers as the shared memory leaves room for, so those go too.
    let kernel = &with_registers(kernel, kernel.detail().registers?.max(1));
    let mut resources = kernel.resources?;
    let dynamic = launch.dynamic_shared_memory_of(kernel);
    let fixed = resources.shared_memory;
    let mut with_less = |less_by: u32| {
        resources.dynamic_shared_memory = Some(dynamic.saturating_sub(less_by));
        resources.shared_memory = fixed.saturating_sub(less_by.saturating_sub(dynamic));
        let kernel = Kernel {
            resources: Some(resources),
            ..kernel.clone()
        };
        of(target, &kernel, launch).filter(|gives| gives.waves > now.waves)
    };

    // Occupancy never falls as the memory shrinks, so halving finds the least that helps.
    let (mut too_little, mut less_by) = (0, fixed.saturating_add(dynamic));
    let mut gives = with_less(less_by)?;
    while too_little + 1 < less_by {
        let middle = too_little.midpoint(less_by);
        match with_less(middle) {
            Some(better) => (less_by, gives) = (middle, better),
            None => too_little = middle,
        }
    }
    Some(Advice::LessSharedMemory { less_by, gives })
}

/// A compiler gives a thread no more registers than let the largest block fit.
fn launch_bound(target: &Target, kernel: &Kernel) -> Option<Advice> {
    let detail = kernel.detail();
    let used = detail.registers?;
    let registers = used.saturating_add(detail.spills.filter(|&spills| spills > 0)?);
    let fits = |registers, threads| {
        let kernel = with_registers(kernel, registers);
        match target {
            Target::Amd(isa) => amd::has_registers_for(isa.facts()?, &kernel, threads),
            _ => {
                let occupancy = of(target, &kernel, Launch::new(Some(threads), None))?;
                Some(occupancy.waves > 0)
            }
        }
    };

    // Without a bound, only AMD's compiler plans for the largest block.
    let is_amd = matches!(target, Target::Amd(_));
    let bound = detail
        .workgroup_size
        .or(is_amd.then_some(UNBOUNDED_BLOCK))?;
    let is_the_cause = !fits(used + 1, bound)?;
    if registers > MAX_REGISTERS || detail.has_fixed_workgroup_size || !is_the_cause {
        return None;
    }
    let mut smaller = SMALLER_BLOCKS
        .into_iter()
        .filter(|&threads| threads < bound);
    let threads = smaller.find(|&threads| fits(registers, threads) == Some(true))?;
    Some(Advice::LaunchBound { threads, registers })
}
