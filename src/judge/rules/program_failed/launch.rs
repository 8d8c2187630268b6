//! Why a launch was refused: its block, its grid, its clusters or its shared memory.

use super::site::Site;
use crate::base::facts::errors::Family;
use crate::base::wording::number;
use crate::model::{Case, Effect, Finding, Level, api};

pub const LAUNCH: Case = Case::new("launch", Level::Error, Effect::SeenToFail).never_in_baseline();

/// The limits of every GPU that CUDA or HIP drives.
const MAX_BLOCK: u64 = 1024;
/// These are CUDA's alone.
const MAX_BLOCK_DEPTH: u64 = 64;
const MAX_GRID: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];
const OUT_OF_RESOURCES: i64 = 701;
const COOPERATIVE_LAUNCH_TOO_LARGE: i64 = 720;
const INVALID_CLUSTER_SIZE: i64 = 912;
/// Every GPU that has clusters runs those of this many blocks.
const MAX_PORTABLE_CLUSTER: u64 = 8;
/// None runs larger ones than this, even after an opt-in.
const MAX_CLUSTER: u64 = 16;

const AXES: [&str; 3] = ["x", "y", "z"];

pub fn explain(site: &Site) -> Option<Finding> {
    site.call.status()?;
    let checks = [
        empty_shape,
        large_block,
        large_axis,
        shared_memory,
        cooperative_grid,
        cluster,
    ];
    let (message, fix) = checks.iter().find_map(|check| check(site))?;
    Some(site.finding(&LAUNCH, message).fix(fix))
}

/// What is wrong, and the fix.
type Reason = Option<(String, String)>;

fn shape([x, y, z]: [u64; 3]) -> String {
    format!("{} x {} x {}", number(x), number(y), number(z))
}

fn empty_shape(site: &Site) -> Reason {
    let launch = &site.call.launch;
    let mut shapes = [("grid", launch.grid?), ("block", launch.block?)].into_iter();
    let (what, sizes) = shapes.find(|(_, sizes)| sizes.contains(&0))?;
    Some((
        format!("a {what} of {} is empty", shape(sizes)),
        "skip the launch when there is no work, and round the grid's size up".into(),
    ))
}

fn large_block(site: &Site) -> Reason {
    let call = site.call;
    let threads = call.launch.block?.into_iter().fold(1, u64::saturating_mul);
    let bound = site
        .kernel()
        .and_then(|kernel| kernel.detail().workgroup_size);
    let has_usual_limit = matches!(call.family, Some(Family::Cuda | Family::Hip));
    let most = call.launch.max_threads.or(bound.map(u64::from));
    let most = most
        .or(has_usual_limit.then_some(MAX_BLOCK))
        .filter(|&most| threads > most)?;

    let gpu = site.gpu_name();
    let block = format!("a block of {} threads", number(threads));
    let smaller = format!("launch it with at most {} threads in a block", number(most));
    Some(match call.launch.registers {
        _ if has_usual_limit && threads > MAX_BLOCK => (
            format!(
                "{block} is over the {} that {gpu} allows",
                number(MAX_BLOCK)
            ),
            smaller,
        ),
        Some(registers) if call.status() == Some(OUT_OF_RESOURCES) => (
            format!(
                "{block} needs more registers than {gpu} has, at {registers} for each thread; {most} \
                would fit"
            ),
            format!("{smaller}, or make it use fewer registers with __launch_bounds__({threads})"),
        ),
        _ if has_usual_limit => (
            format!("{block} is over the kernel's launch bound of {most}"),
            format!("{smaller}, or build it with __launch_bounds__({threads})"),
        ),
        _ => (
            format!(
                "{block} is over the {} that the kernel can have",
                number(most)
            ),
            smaller,
        ),
    })
}

fn large_axis(site: &Site) -> Reason {
    let launch = &site.call.launch;
    let (grid, block) = (launch.grid?, launch.block?);
    if site.call.family != Some(Family::Cuda) {
        return None;
    }
    if block[2] > MAX_BLOCK_DEPTH {
        return Some((
            format!(
                "a block of {} is over the {MAX_BLOCK_DEPTH} allowed along z",
                shape(block)
            ),
            "put the block's long side along x or y".into(),
        ));
    }

    let axis = (0..AXES.len()).find(|&axis| grid[axis] > MAX_GRID[axis])?;
    let (most, name) = (number(MAX_GRID[axis]), AXES[axis]);
    Some((
        format!(
            "a grid of {} is over the {most} blocks allowed along {name}",
            shape(grid)
        ),
        "put the grid's long side along x, or split the work into several launches".into(),
    ))
}

fn shared_memory(site: &Site) -> Reason {
    let launch = &site.call.launch;
    let dynamic = launch.dynamic_shared_memory?;
    let declared = site.kernel().and_then(|kernel| kernel.resources);
    let declared = declared.map(|resources| u64::from(resources.shared_memory));
    let fixed = launch.static_shared_memory.or(declared).unwrap_or(0);
    let known_limit = site
        .devices
        .first()
        .and_then(|device| api::limits(device).shared_memory);
    let limit = launch.gpu_shared_memory.or(known_limit.map(u64::from))?;

    let asked = format!("{} bytes of dynamic shared memory", number(dynamic));
    if fixed + dynamic > limit {
        let beside = match fixed {
            0 => String::new(),
            _ => format!(", beside the kernel's own {},", number(fixed)),
        };
        let left = number(limit.saturating_sub(fixed));
        return Some((
            format!(
                "{asked}{beside} are over the {} that {} has",
                number(limit),
                site.gpu_name()
            ),
            format!("ask for at most {left} bytes: use smaller tiles, or fewer pipeline stages"),
        ));
    }

    let allowed = launch
        .max_dynamic_shared_memory
        .filter(|&allowed| dynamic > allowed)?;
    Some((
        format!(
            "{asked} need an opt-in, since the kernel may have only {}",
            number(allowed)
        ),
        format!(
            "before the launch, call cudaFuncSetAttribute(kernel, \
            cudaFuncAttributeMaxDynamicSharedMemorySize, {dynamic})"
        ),
    ))
}

fn cooperative_grid(site: &Site) -> Reason {
    let grid = site.call.launch.grid?;
    (site.call.status() == Some(COOPERATIVE_LAUNCH_TOO_LARGE)).then(|| {
        (
            format!(
                "the {} blocks of a cooperative launch do not all fit at once",
                shape(grid)
            ),
            "launch no more blocks than the occupancy allows on all multiprocessors together"
                .into(),
        )
    })
}

fn cluster(site: &Site) -> Reason {
    if site.call.status() != Some(INVALID_CLUSTER_SIZE) {
        return None;
    }
    let launch = &site.call.launch;
    let (grid, sizes) = (launch.grid?, launch.cluster.or(launch.required_cluster)?);
    let blocks = sizes.into_iter().fold(1, u64::saturating_mul);
    let cluster = format!("a cluster of {} blocks", shape(sizes));

    if let Some(required) = launch.required_cluster.filter(|&it| it != sizes) {
        return Some((
            format!("{cluster} is not the kernel's own {}", shape(required)),
            "launch it without a cluster size, or take __cluster_dims__ off the kernel".into(),
        ));
    }
    if (0..AXES.len()).any(|axis| !grid[axis].is_multiple_of(sizes[axis])) {
        return Some((
            format!("{cluster} does not divide a grid of {}", shape(grid)),
            "round each side of the grid up to a multiple of the cluster's".into(),
        ));
    }

    let smaller = format!("use at most {MAX_PORTABLE_CLUSTER} blocks in a cluster");
    if blocks <= MAX_PORTABLE_CLUSTER {
        None
    } else if blocks > MAX_CLUSTER || launch.allows_large_clusters {
        let gpu = site.gpu_name();
        Some((format!("{cluster} is too large for {gpu}"), smaller))
    } else {
        Some((
            format!("{cluster} needs an opt-in"),
            format!(
                "{smaller}, or call cudaFuncSetAttribute(kernel, \
                cudaFuncAttributeNonPortableClusterSizeAllowed, 1)"
            ),
        ))
    }
}
