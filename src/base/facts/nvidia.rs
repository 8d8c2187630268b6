//! NVIDIA's GPUs, by compute capability. The limits are those of the CUDA programming guide.

const KIB: u32 = 1024;

/// The threads that run in step.
pub const WARP_SIZE: u8 = 32;

pub const MAX_BLOCK_SIZE: u32 = 1024;

/// A warp gets its registers in multiples of this.
pub const REGISTER_GRANULE: u32 = 256;

/// From this compute capability on, an instruction has 128 bits.
pub const FIRST_WITH_WIDE_INSTRUCTIONS: u16 = 70;

/// From this compute capability on, the shared memory that a cubin declares includes the driver's.
pub const FIRST_WITH_RESERVE_IN_CUBIN: u16 = 90;

/// The oldest `EIATTR_CUDA_API_VERSION` whose ptxas was seen to mark spills. That of 124 does not.
pub const FIRST_TOOLKIT_THAT_MARKS_SPILLS: u32 = 126;

pub struct Architecture {
    /// The compute capability, as in `sm_86`.
    pub sm: u16,
    /// The shared memory of one block, for a kernel that opts in to the most.
    pub shared_memory_bytes: u32,
    pub multiprocessor: Multiprocessor,
    /// It is a Tegra part, which shares cubins with no other GPU.
    pub is_embedded: bool,
    /// The best-known names under which it is sold, to show beside it. `products` has them all.
    pub products: &'static [&'static str],
}

/// What the blocks on one SM share. The numbers are those of `cuda_occupancy.h` and of
/// libcu++'s `arch_traits.h`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Multiprocessor {
    pub max_warps: u32,
    pub max_blocks: u32,
    pub registers: u32,
    /// The most registers that one block can have.
    pub block_registers: u32,
    /// The parts among which the registers are divided. A warp lives in one of them.
    pub partitions: u32,
    pub shared_memory: u32,
    /// A block gets its shared memory in multiples of this.
    pub shared_memory_granule: u32,
    /// The shared memory that the driver takes from each block.
    pub reserved_shared_memory: u32,
    /// `None` where barriers never limit the number of blocks.
    pub barriers: Option<u32>,
}

/// The number that a compute capability has today. CUDA 13.0 renamed one.
pub fn current_number(sm: u16) -> u16 {
    if sm == 101 { 110 } else { sm }
}

/// The compute capability of each Jetson's chip, by its name in the device tree.
pub const TEGRA_CHIPS: &[(&str, u16)] = &[
    ("tegra124", 32),
    ("tegra210", 53),
    ("tegra186", 62),
    ("tegra194", 72),
    ("tegra234", 87),
    ("tegra264", 110),
];

pub fn by_sm(sm: u16) -> Option<&'static Architecture> {
    ARCHITECTURES.iter().find(|row| row.sm == sm)
}

const KEPLER: Multiprocessor = Multiprocessor {
    max_warps: 64,
    max_blocks: 16,
    registers: 64 * KIB,
    block_registers: 64 * KIB,
    partitions: 4,
    shared_memory: 48 * KIB,
    shared_memory_granule: 256,
    reserved_shared_memory: 0,
    barriers: None,
};
const TEGRA_K1: Multiprocessor = Multiprocessor {
    block_registers: 32 * KIB,
    ..KEPLER
};
const GK210: Multiprocessor = Multiprocessor {
    registers: 128 * KIB,
    shared_memory: 112 * KIB,
    ..KEPLER
};
const MAXWELL: Multiprocessor = Multiprocessor {
    max_blocks: 32,
    shared_memory: 64 * KIB,
    ..KEPLER
};
const MAXWELL_TO_VOLTA: Multiprocessor = Multiprocessor {
    shared_memory: 96 * KIB,
    ..MAXWELL
};
const TEGRA_X: Multiprocessor = Multiprocessor {
    block_registers: 32 * KIB,
    ..MAXWELL
};
const GP100: Multiprocessor = Multiprocessor {
    partitions: 2,
    ..MAXWELL
};
const TURING: Multiprocessor = Multiprocessor {
    max_warps: 32,
    max_blocks: 16,
    ..MAXWELL
};
const GA100: Multiprocessor = Multiprocessor {
    shared_memory: 164 * KIB,
    shared_memory_granule: 128,
    reserved_shared_memory: KIB,
    ..MAXWELL
};
const AMPERE: Multiprocessor = Multiprocessor {
    max_warps: 48,
    max_blocks: 16,
    shared_memory: 100 * KIB,
    ..GA100
};
const ORIN: Multiprocessor = Multiprocessor {
    shared_memory: 164 * KIB,
    ..AMPERE
};
const ADA: Multiprocessor = Multiprocessor {
    max_blocks: 24,
    ..AMPERE
};
const HOPPER: Multiprocessor = Multiprocessor {
    shared_memory: 228 * KIB,
    barriers: Some(64),
    ..GA100
};
const GB300: Multiprocessor = Multiprocessor {
    barriers: Some(32),
    ..HOPPER
};
const GB20X: Multiprocessor = Multiprocessor {
    barriers: Some(24),
    ..ADA
};
const THOR: Multiprocessor = Multiprocessor {
    shared_memory: 228 * KIB,
    ..GB20X
};
const RUBIN: Multiprocessor = Multiprocessor {
    max_warps: 32,
    max_blocks: 16,
    shared_memory: 328 * KIB,
    barriers: Some(16),
    ..HOPPER
};

pub const ARCHITECTURES: &[Architecture] = &[
    Architecture {
        sm: 30,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: KEPLER,
        is_embedded: false,
        products: &["GTX 680", "GTX 770"],
    },
    Architecture {
        sm: 32,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: TEGRA_K1,
        is_embedded: true,
        products: &["Jetson TK1"],
    },
    Architecture {
        sm: 35,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: KEPLER,
        is_embedded: false,
        products: &["K20", "K40", "GTX 780"],
    },
    Architecture {
        sm: 37,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: GK210,
        is_embedded: false,
        products: &["K80"],
    },
    Architecture {
        sm: 50,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: MAXWELL,
        is_embedded: false,
        products: &["GTX 750", "GTX 750 Ti", "M10"],
    },
    Architecture {
        sm: 52,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: MAXWELL_TO_VOLTA,
        is_embedded: false,
        products: &[
            "M40",
            "M60",
            "GTX 950",
            "GTX 960",
            "GTX 970",
            "GTX 980",
            "GTX 980 Ti",
        ],
    },
    Architecture {
        sm: 53,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: TEGRA_X,
        is_embedded: true,
        products: &["Jetson Nano", "Jetson TX1"],
    },
    Architecture {
        sm: 60,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: GP100,
        is_embedded: false,
        products: &["P100", "GP100"],
    },
    Architecture {
        sm: 61,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: MAXWELL_TO_VOLTA,
        is_embedded: false,
        products: &[
            "P4",
            "P40",
            "GTX 1050",
            "GTX 1050 Ti",
            "GTX 1060",
            "GTX 1070",
            "GTX 1070 Ti",
            "GTX 1080",
            "GTX 1080 Ti",
            "Titan Xp",
        ],
    },
    Architecture {
        sm: 62,
        shared_memory_bytes: 48 * KIB,
        multiprocessor: TEGRA_X,
        is_embedded: true,
        products: &["Jetson TX2"],
    },
    Architecture {
        sm: 70,
        shared_memory_bytes: 96 * KIB,
        multiprocessor: MAXWELL_TO_VOLTA,
        is_embedded: false,
        products: &["V100", "V100S", "GV100", "Titan V"],
    },
    Architecture {
        sm: 72,
        shared_memory_bytes: 96 * KIB,
        multiprocessor: MAXWELL_TO_VOLTA,
        is_embedded: true,
        products: &["Jetson AGX Xavier", "Jetson Xavier NX"],
    },
    Architecture {
        sm: 75,
        shared_memory_bytes: 64 * KIB,
        multiprocessor: TURING,
        is_embedded: false,
        products: &[
            "T4",
            "GTX 1650",
            "GTX 1660",
            "GTX 1660 Ti",
            "RTX 2060",
            "RTX 2070",
            "RTX 2080",
            "RTX 2080 Ti",
            "Titan RTX",
        ],
    },
    Architecture {
        sm: 80,
        shared_memory_bytes: 163 * KIB,
        multiprocessor: GA100,
        is_embedded: false,
        products: &["A30", "A100", "A800"],
    },
    Architecture {
        sm: 86,
        shared_memory_bytes: 99 * KIB,
        multiprocessor: AMPERE,
        is_embedded: false,
        products: &[
            "A2",
            "A10",
            "A10G",
            "A16",
            "A40",
            "RTX 3050",
            "RTX 3060",
            "RTX 3060 Ti",
            "RTX 3070",
            "RTX 3070 Ti",
            "RTX 3080",
            "RTX 3080 Ti",
            "RTX 3090",
            "RTX 3090 Ti",
            "RTX A2000",
            "RTX A4000",
            "RTX A4500",
            "RTX A5000",
            "RTX A6000",
        ],
    },
    Architecture {
        sm: 87,
        shared_memory_bytes: 163 * KIB,
        multiprocessor: ORIN,
        is_embedded: true,
        products: &["Jetson AGX Orin", "Jetson Orin NX", "Jetson Orin Nano"],
    },
    Architecture {
        sm: 88,
        shared_memory_bytes: 99 * KIB,
        multiprocessor: AMPERE,
        is_embedded: false,
        products: &[],
    },
    Architecture {
        sm: 89,
        shared_memory_bytes: 99 * KIB,
        multiprocessor: ADA,
        is_embedded: false,
        products: &[
            "L4",
            "L20",
            "L40",
            "L40S",
            "RTX 4050",
            "RTX 4060",
            "RTX 4060 Ti",
            "RTX 4070",
            "RTX 4070 Ti",
            "RTX 4080",
            "RTX 4090",
            "RTX 4000 Ada",
            "RTX 6000 Ada",
        ],
    },
    Architecture {
        sm: 90,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: HOPPER,
        is_embedded: false,
        products: &["H20", "H100", "H200", "H800", "GH200"],
    },
    Architecture {
        sm: 100,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: HOPPER,
        is_embedded: false,
        products: &["B100", "B200", "GB200"],
    },
    Architecture {
        sm: 101,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: THOR,
        is_embedded: true,
        products: &[],
    },
    Architecture {
        sm: 103,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: GB300,
        is_embedded: false,
        products: &["B300", "GB300"],
    },
    Architecture {
        sm: 107,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: RUBIN,
        is_embedded: false,
        products: &[],
    },
    Architecture {
        sm: 110,
        shared_memory_bytes: 227 * KIB,
        multiprocessor: THOR,
        is_embedded: true,
        products: &["Jetson Thor"],
    },
    Architecture {
        sm: 120,
        shared_memory_bytes: 99 * KIB,
        multiprocessor: GB20X,
        is_embedded: false,
        products: &[
            "RTX 5050",
            "RTX 5060",
            "RTX 5060 Ti",
            "RTX 5070",
            "RTX 5070 Ti",
            "RTX 5080",
            "RTX 5090",
            "RTX PRO 6000",
        ],
    },
    Architecture {
        sm: 121,
        shared_memory_bytes: 99 * KIB,
        multiprocessor: GB20X,
        is_embedded: false,
        products: &["GB10", "DGX Spark"],
    },
];
