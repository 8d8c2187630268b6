//! AMD's GPUs. The names, numbers and limits are those of LLVM's AMDGPU back end.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Version, Versions};

const KIB: u32 = 1024;

/// A chip, or a generic target that stands for several.
pub struct Processor {
    pub name: &'static str,
    /// The low byte of a code object's `e_flags`.
    pub elf_machine: u8,
    /// The generic target that covers it.
    pub generic: Option<&'static str>,
    /// The groups of instructions that it has beyond those of its generic target.
    pub extra_instructions: &'static [&'static str],
    pub encoding: Encoding,
    pub has_xnack: bool,
    pub has_sramecc: bool,
    pub has_wave32: bool,
    /// It is part of a CPU, and so often present without being wanted.
    pub is_integrated: bool,
    /// The shared memory that one workgroup can have.
    pub lds_bytes: u32,
    /// The shared memory of one compute unit as clang counts occupancy, where that is less.
    pub unit_lds_bytes: Option<u32>,
    /// The scratch for each work-item that HIP allows a kernel with a dynamic stack.
    pub scratch_bytes: Option<u32>,
    pub simd: Simd,
    /// The releases of ROCm that know it.
    pub rocm: Versions,
    /// The best-known names under which it is sold, to show beside it. `products` has them all.
    pub products: &'static [&'static str],
}

/// What the waves on one SIMD share. The numbers are checked against the occupancy that clang 22
/// reports for each processor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Simd {
    pub max_waves: u32,
    /// The vector registers of one lane, with the accumulation registers where they share a file.
    /// A processor that has wave32 has half as many for wave64.
    pub vector_registers: u32,
    /// A wave gets its vector registers in multiples of this. It is halved in the same way.
    pub register_granule: u32,
    /// A kernel descriptor counts vector registers in units of this. It is halved in the same way.
    pub descriptor_granule: u32,
    /// The most scalar registers that allow `max_waves`, then one wave fewer, and so on.
    pub scalar_register_steps: &'static [u32],
    /// Two compute units of two SIMDs each can act as one workgroup processor.
    pub has_workgroup_processor: bool,
}

/// The SIMDs among which the waves of one workgroup are spread.
pub const SIMDS_PER_UNIT: u32 = 4;
/// The workgroups of more than one wave that a compute unit can hold.
pub const BARRIERS_PER_UNIT: u32 = 16;
pub const MAX_WORKGROUP_SIZE: u32 = 1024;

/// How a processor encodes its instructions, named after the first generation to do so.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    Gfx6,
    Gfx8,
    Gfx10,
    Gfx11,
}

impl Processor {
    /// A SIMD of 32 lanes runs a wave of 64 in two passes, each with registers of its own.
    pub fn passes_per_wave(&self, wave_size: u8) -> u32 {
        if self.has_wave32 && wave_size == 64 {
            2
        } else {
            1
        }
    }
}

pub fn by_name(name: &str) -> Option<&'static Processor> {
    static ROWS: LazyLock<HashMap<&str, &Processor>> =
        LazyLock::new(|| PROCESSORS.iter().map(|row| (row.name, row)).collect());
    ROWS.get(name).copied()
}

pub fn by_elf_machine(machine: u8) -> Option<&'static Processor> {
    PROCESSORS.iter().find(|row| row.elf_machine == machine)
}

const GFX6_SIMD: Simd = Simd {
    max_waves: 10,
    vector_registers: 256,
    register_granule: 4,
    descriptor_granule: 4,
    scalar_register_steps: &[48, 56, 64, 72, 80],
    has_workgroup_processor: false,
};
const GFX8_SIMD: Simd = Simd {
    scalar_register_steps: &[80, 88, 100],
    ..GFX6_SIMD
};
const CDNA2_SIMD: Simd = Simd {
    max_waves: 8,
    vector_registers: 512,
    register_granule: 8,
    descriptor_granule: 8,
    scalar_register_steps: &[100],
    has_workgroup_processor: false,
};
const RDNA1_SIMD: Simd = Simd {
    max_waves: 20,
    vector_registers: 1024,
    register_granule: 8,
    descriptor_granule: 8,
    scalar_register_steps: &[],
    has_workgroup_processor: true,
};
const RDNA2_SIMD: Simd = Simd {
    max_waves: 16,
    register_granule: 16,
    ..RDNA1_SIMD
};
const LARGE_RDNA_SIMD: Simd = Simd {
    vector_registers: 1536,
    register_granule: 24,
    ..RDNA2_SIMD
};
const GFX12_5_SIMD: Simd = Simd {
    descriptor_granule: 16,
    has_workgroup_processor: false,
    ..RDNA2_SIMD
};

// Each of these holds what the chips of one generation share.

const GFX6: Processor = Processor {
    name: "",
    elf_machine: 0,
    generic: None,
    extra_instructions: &[],
    encoding: Encoding::Gfx6,
    has_xnack: false,
    has_sramecc: false,
    has_wave32: false,
    is_integrated: false,
    lds_bytes: 32 * KIB,
    unit_lds_bytes: None,
    scratch_bytes: None,
    simd: GFX6_SIMD,
    rocm: Versions::ALL,
    products: &[],
};
const GFX7: Processor = Processor {
    lds_bytes: 64 * KIB,
    ..GFX6
};
const GFX8: Processor = Processor {
    encoding: Encoding::Gfx8,
    scratch_bytes: Some(131_004),
    simd: GFX8_SIMD,
    ..GFX7
};
const GFX9: Processor = Processor {
    generic: Some("gfx9-generic"),
    has_xnack: true,
    ..GFX8
};
const CDNA: Processor = Processor {
    generic: None,
    has_sramecc: true,
    simd: CDNA2_SIMD,
    ..GFX9
};
const GFX10_1: Processor = Processor {
    generic: Some("gfx10-1-generic"),
    encoding: Encoding::Gfx10,
    has_wave32: true,
    scratch_bytes: Some(262_072),
    simd: RDNA1_SIMD,
    ..GFX9
};
const GFX10_3: Processor = Processor {
    generic: Some("gfx10-3-generic"),
    has_xnack: false,
    simd: RDNA2_SIMD,
    ..GFX10_1
};
const GFX11: Processor = Processor {
    generic: Some("gfx11-generic"),
    encoding: Encoding::Gfx11,
    ..GFX10_3
};
const GFX11_5: Processor = Processor {
    extra_instructions: &["scalar-float"],
    is_integrated: true,
    ..GFX11
};
const GFX11_7: Processor = Processor {
    generic: Some("gfx11-7-generic"),
    is_integrated: true,
    ..GFX11
};
const GFX12: Processor = Processor {
    generic: Some("gfx12-generic"),
    scratch_bytes: Some(2_097_080),
    simd: LARGE_RDNA_SIMD,
    ..GFX11
};
const GFX12_5: Processor = Processor {
    generic: Some("gfx12-5-generic"),
    has_sramecc: true,
    lds_bytes: 320 * KIB,
    simd: GFX12_5_SIMD,
    ..GFX12
};
const GFX13: Processor = Processor {
    generic: Some("gfx13-generic"),
    encoding: Encoding::Gfx10,
    lds_bytes: 192 * KIB,
    unit_lds_bytes: Some(64 * KIB),
    ..GFX12
};

const fn since(major: u32, minor: u32) -> Versions {
    Versions::since(Version::new(major, minor, 0))
}

/// The chips that LLVM has, and for which TheRock built nothing as late as ROCm 7.14.
const UNRELEASED: Versions = since(7, 15);

/// The chips that came before gfx942, and that were never sold.
const EARLY_CDNA3: Processor = Processor {
    rocm: Versions::between(Version::new(5, 7, 0), Version::last_of(6, 3)),
    ..CDNA
};

/// A row with nothing but what its generation has.
const fn processor(name: &'static str, elf_machine: u8, generation: Processor) -> Processor {
    Processor {
        name,
        elf_machine,
        ..generation
    }
}

pub const PROCESSORS: &[Processor] = &[
    processor("gfx600", 0x20, GFX6),
    processor("gfx601", 0x21, GFX6),
    processor("gfx602", 0x3a, GFX6),
    processor("gfx700", 0x22, GFX7),
    processor("gfx701", 0x23, GFX7),
    processor("gfx702", 0x24, GFX7),
    processor("gfx703", 0x25, GFX7),
    processor("gfx704", 0x26, GFX7),
    processor("gfx705", 0x3b, GFX7),
    Processor {
        name: "gfx801",
        elf_machine: 0x28,
        has_xnack: true,
        is_integrated: true,
        ..GFX8
    },
    processor("gfx802", 0x29, GFX8),
    Processor {
        name: "gfx803",
        elf_machine: 0x2a,
        products: &[
            "RX 470", "RX 480", "RX 550", "RX 560", "RX 570", "RX 580", "RX 590", "R9 Fury",
            "R9 Nano", "MI6", "MI8",
        ],
        ..GFX8
    },
    processor("gfx805", 0x3c, GFX8),
    Processor {
        name: "gfx810",
        elf_machine: 0x2b,
        has_xnack: true,
        is_integrated: true,
        ..GFX8
    },
    Processor {
        name: "gfx900",
        elf_machine: 0x2c,
        extra_instructions: &["mad-mix"],
        products: &[
            "RX Vega 56",
            "RX Vega 64",
            "Vega Frontier Edition",
            "WX 9100",
            "MI25",
        ],
        ..GFX9
    },
    Processor {
        name: "gfx902",
        elf_machine: 0x2d,
        extra_instructions: &["mad-mix"],
        is_integrated: true,
        ..GFX9
    },
    Processor {
        name: "gfx904",
        elf_machine: 0x2e,
        extra_instructions: &["fma-mix"],
        ..GFX9
    },
    Processor {
        name: "gfx906",
        elf_machine: 0x2f,
        extra_instructions: &["fma-mix", "dot"],
        has_sramecc: true,
        products: &["MI50", "MI60", "VII"],
        ..GFX9
    },
    Processor {
        name: "gfx908",
        elf_machine: 0x30,
        simd: GFX8_SIMD,
        products: &["MI100"],
        ..CDNA
    },
    Processor {
        name: "gfx909",
        elf_machine: 0x31,
        extra_instructions: &["mad-mix"],
        is_integrated: true,
        ..GFX9
    },
    Processor {
        name: "gfx90a",
        elf_machine: 0x3f,
        rocm: since(4, 3),
        products: &["MI210", "MI250", "MI250X"],
        ..CDNA
    },
    Processor {
        name: "gfx90c",
        elf_machine: 0x32,
        rocm: since(4, 3),
        extra_instructions: &["mad-mix"],
        is_integrated: true,
        ..GFX9
    },
    processor("gfx940", 0x40, EARLY_CDNA3),
    processor("gfx941", 0x4b, EARLY_CDNA3),
    Processor {
        name: "gfx942",
        elf_machine: 0x4c,
        rocm: since(5, 7),
        generic: Some("gfx9-4-generic"),
        extra_instructions: &["fp8-fnuz"],
        products: &["MI300A", "MI300X", "MI308X", "MI325X"],
        ..CDNA
    },
    Processor {
        name: "gfx950",
        elf_machine: 0x4f,
        rocm: since(7, 0),
        generic: Some("gfx9-4-generic"),
        extra_instructions: &["fp8-ocp"],
        lds_bytes: 160 * KIB,
        products: &["MI350X", "MI355X"],
        ..CDNA
    },
    Processor {
        name: "gfx1010",
        elf_machine: 0x33,
        products: &["RX 5600", "RX 5600 XT", "RX 5700", "RX 5700 XT", "W5700"],
        ..GFX10_1
    },
    Processor {
        name: "gfx1011",
        elf_machine: 0x34,
        extra_instructions: &["dot"],
        products: &["V520"],
        ..GFX10_1
    },
    Processor {
        name: "gfx1012",
        elf_machine: 0x35,
        extra_instructions: &["dot"],
        products: &["RX 5500", "RX 5500 XT", "W5500"],
        ..GFX10_1
    },
    Processor {
        name: "gfx1013",
        elf_machine: 0x42,
        rocm: since(5, 0),
        extra_instructions: &["ray-tracing"],
        products: &["BC-250"],
        ..GFX10_1
    },
    Processor {
        name: "gfx1030",
        elf_machine: 0x36,
        products: &[
            "RX 6800",
            "RX 6800 XT",
            "RX 6900 XT",
            "RX 6950 XT",
            "W6800",
            "V620",
        ],
        ..GFX10_3
    },
    Processor {
        name: "gfx1031",
        elf_machine: 0x37,
        products: &[
            "RX 6700",
            "RX 6700 XT",
            "RX 6750 XT",
            "RX 6700M",
            "RX 6800M",
        ],
        ..GFX10_3
    },
    Processor {
        name: "gfx1032",
        elf_machine: 0x38,
        products: &[
            "RX 6600",
            "RX 6600 XT",
            "RX 6650 XT",
            "RX 6600M",
            "RX 6700S",
            "RX 6800S",
            "W6600",
        ],
        ..GFX10_3
    },
    Processor {
        name: "gfx1033",
        elf_machine: 0x39,
        rocm: since(4, 2),
        is_integrated: true,
        products: &["Steam Deck"],
        ..GFX10_3
    },
    Processor {
        name: "gfx1034",
        elf_machine: 0x3e,
        rocm: since(4, 5),
        products: &["RX 6400", "RX 6500 XT", "W6400"],
        ..GFX10_3
    },
    Processor {
        name: "gfx1035",
        elf_machine: 0x3d,
        rocm: since(4, 5),
        is_integrated: true,
        products: &["660M", "680M"],
        ..GFX10_3
    },
    Processor {
        name: "gfx1036",
        elf_machine: 0x45,
        rocm: since(5, 3),
        is_integrated: true,
        ..GFX10_3
    },
    Processor {
        name: "gfx1100",
        elf_machine: 0x41,
        rocm: since(5, 3),
        simd: LARGE_RDNA_SIMD,
        products: &[
            "RX 7900 GRE",
            "RX 7900 XT",
            "RX 7900 XTX",
            "RX 7900M",
            "W7800",
            "W7900",
        ],
        ..GFX11
    },
    Processor {
        name: "gfx1101",
        elf_machine: 0x46,
        rocm: since(5, 5),
        simd: LARGE_RDNA_SIMD,
        products: &["RX 7700 XT", "RX 7800 XT", "W7700", "V710"],
        ..GFX11
    },
    Processor {
        name: "gfx1102",
        elf_machine: 0x47,
        rocm: since(5, 3),
        products: &[
            "RX 7600",
            "RX 7600 XT",
            "RX 7600S",
            "RX 7600M XT",
            "RX 7700S",
            "W7500",
            "W7600",
        ],
        ..GFX11
    },
    Processor {
        name: "gfx1103",
        elf_machine: 0x44,
        rocm: since(5, 3),
        is_integrated: true,
        products: &["740M", "760M", "780M"],
        ..GFX11
    },
    Processor {
        name: "gfx1150",
        elf_machine: 0x43,
        rocm: since(6, 1),
        products: &["880M", "890M"],
        ..GFX11_5
    },
    Processor {
        name: "gfx1151",
        elf_machine: 0x4a,
        rocm: since(6, 1),
        simd: LARGE_RDNA_SIMD,
        products: &["8040S", "8050S", "8060S", "Strix Halo"],
        ..GFX11_5
    },
    Processor {
        name: "gfx1152",
        elf_machine: 0x55,
        rocm: since(6, 4),
        products: &["840M", "860M"],
        ..GFX11_5
    },
    Processor {
        name: "gfx1153",
        elf_machine: 0x58,
        rocm: since(6, 4),
        products: &["820M"],
        ..GFX11_5
    },
    Processor {
        name: "gfx1154",
        elf_machine: 0x57,
        rocm: UNRELEASED,
        ..GFX11_5
    },
    Processor {
        name: "gfx1170",
        elf_machine: 0x5d,
        rocm: UNRELEASED,
        ..GFX11_7
    },
    Processor {
        name: "gfx1171",
        elf_machine: 0x5e,
        rocm: UNRELEASED,
        ..GFX11_7
    },
    Processor {
        name: "gfx1172",
        elf_machine: 0x5c,
        rocm: UNRELEASED,
        ..GFX11_7
    },
    Processor {
        name: "gfx1200",
        elf_machine: 0x48,
        rocm: since(6, 2),
        products: &["RX 9060", "RX 9060 XT"],
        ..GFX12
    },
    Processor {
        name: "gfx1201",
        elf_machine: 0x4e,
        rocm: since(6, 2),
        products: &["RX 9070", "RX 9070 GRE", "RX 9070 XT", "R9700"],
        ..GFX12
    },
    Processor {
        name: "gfx1250",
        elf_machine: 0x49,
        rocm: since(7, 14),
        products: &["MI450", "MI455X"],
        ..GFX12_5
    },
    Processor {
        name: "gfx1251",
        elf_machine: 0x5a,
        rocm: UNRELEASED,
        ..GFX12_5
    },
    processor("gfx1250-strict", 0xeb, GFX12_5),
    Processor {
        name: "gfx1310",
        elf_machine: 0x50,
        rocm: UNRELEASED,
        ..GFX13
    },
    processor("gfx9-generic", 0x51, GFX9),
    processor("gfx9-4-generic", 0x5f, CDNA),
    processor("gfx10-1-generic", 0x52, GFX10_1),
    processor("gfx10-3-generic", 0x53, GFX10_3),
    processor("gfx11-generic", 0x54, GFX11),
    processor("gfx11-7-generic", 0x62, GFX11_7),
    processor("gfx12-generic", 0x59, GFX12),
    Processor {
        has_sramecc: false,
        ..processor("gfx12-5-generic", 0x5b, GFX12_5)
    },
    processor("gfx13-generic", 0x63, GFX13),
];
