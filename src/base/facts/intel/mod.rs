//! Intel's GPUs.
//!
//! Names, numbers and PCI ids were read in Intel's compute runtime of August 2026. Which code loads
//! on which GPU was observed on its release 26.27, in simulation mode.

mod abilities;
pub mod driver;

pub use self::abilities::Abilities;
use self::abilities::*;

/// A chip, or a family of chips.
pub struct Platform {
    /// Its names for ocloc's `-device`. The first is the one that kcheck prints.
    pub names: &'static [&'static str],
    /// Its `GFXCORE_FAMILY`.
    pub core: u32,
    /// Its `PRODUCT_FAMILY`.
    pub family: u32,
    /// The IP version of the stepping that was sold. `None` in a row that stands for every chip of
    /// its family. Such a row comes first.
    pub ip: Option<IpVersion>,
    /// The earlier steppings. Code for one of them loads on no other.
    pub steppings: &'static [Stepping],
    /// Further revisions, whose code the driver takes as code for `ip`.
    pub equal_revisions: &'static [u32],
    /// The other chips that load its code. This goes one way only.
    pub also_loads_on: &'static [&'static str],
    /// In an archive, its driver also opens the member that is named after this other family.
    pub opens_members_of: Option<&'static str>,
    /// PCI device ids, by their leading hexadecimal digits. The longest that matches counts.
    pub pci_ids: &'static [&'static str],
    /// The best-known names under which it is sold, to show beside it. `products` has them all.
    pub products: &'static [&'static str],
    pub abilities: &'static Abilities,
}

/// The number by which Intel's driver tells chips apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IpVersion {
    pub architecture: u32,
    pub release: u32,
    pub revision: u32,
}

/// One revision of a chip.
pub struct Stepping {
    pub name: &'static str,
    pub revision: u32,
}

const fn ip(architecture: u32, release: u32, revision: u32) -> IpVersion {
    IpVersion {
        architecture,
        release,
        revision,
    }
}

const fn stepping(name: &'static str, revision: u32) -> Stepping {
    Stepping { name, revision }
}

/// The families whose chips are on cards of their own.
pub const CARDS: &[&str] = &["dg1", "dg2", "pvc", "bmg", "cri"];

/// The names of core families, for binaries that state nothing more.
pub const CORES: &[(u32, &str)] = &[
    (12, "gen9"),
    (15, "gen11"),
    (18, "gen12lp"),
    (0xc07, "xe-hpg"),
    (0xc08, "xe-hpc"),
];

/// The values of the fields that a row leaves out.
const PLAIN: Platform = Platform {
    names: &[],
    core: 0,
    family: 0,
    ip: None,
    steppings: &[],
    equal_revisions: &[],
    also_loads_on: &[],
    opens_members_of: None,
    pci_ids: &[],
    products: &[],
    abilities: &XE2,
};

pub const PLATFORMS: &[Platform] = &[
    Platform {
        names: &["skl"],
        core: 12,
        family: 18,
        ip: Some(ip(9, 0, 9)),
        pci_ids: &["19"],
        abilities: &GEN9,
        ..PLAIN
    },
    Platform {
        names: &["kbl"],
        core: 12,
        family: 19,
        ip: Some(ip(9, 1, 9)),
        pci_ids: &["59"],
        abilities: &GEN9,
        ..PLAIN
    },
    Platform {
        names: &["icllp"],
        core: 15,
        family: 26,
        ip: Some(ip(11, 0, 0)),
        pci_ids: &["8a", "ff05"],
        abilities: &GEN11,
        ..PLAIN
    },
    Platform {
        names: &["tgllp", "tgl"],
        core: 18,
        family: 29,
        ip: Some(ip(12, 0, 0)),
        pci_ids: &["9a", "ff20"],
        products: &["Iris Xe"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["rkl"],
        core: 18,
        family: 30,
        ip: Some(ip(12, 1, 0)),
        pci_ids: &["4c"],
        products: &["UHD 750", "UHD P750"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["adl-s", "adls", "rpl-s"],
        core: 18,
        family: 31,
        ip: Some(ip(12, 2, 0)),
        pci_ids: &["468", "469", "a78"],
        products: &["UHD 710", "UHD 770"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["adl-p", "adlp", "rpl-p"],
        core: 18,
        family: 32,
        ip: Some(ip(12, 3, 0)),
        pci_ids: &["46a", "46b", "46c", "462", "a72", "a7a"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["adl-n", "adln"],
        core: 18,
        family: 33,
        ip: Some(ip(12, 4, 0)),
        pci_ids: &["46d"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["dg1"],
        core: 18,
        family: 1210,
        ip: Some(ip(12, 10, 0)),
        pci_ids: &["490"],
        products: &["Iris Xe MAX"],
        abilities: &XE_LP,
        ..PLAIN
    },
    Platform {
        names: &["dg2", "acm", "xe-hpg"],
        core: 0xc07,
        family: 1270,
        pci_ids: &["56", "4f8"],
        abilities: &XE_HPG,
        ..PLAIN
    },
    Platform {
        names: &["acm-g10", "dg2-g10", "ats-m150", "dg2-g10-c0"],
        core: 0xc07,
        family: 1270,
        ip: Some(ip(12, 55, 8)),
        steppings: &[
            stepping("dg2-g10-a0", 0),
            stepping("dg2-g10-a1", 1),
            stepping("dg2-g10-b0", 4),
        ],
        also_loads_on: &["acm-g11", "acm-g12"],
        pci_ids: &[
            "4f80", "4f81", "4f82", "4f83", "4f84", "5690", "5691", "5692", "56a0", "56a1", "56a2",
            "56af", "56be", "56bf", "56c0", "56c2",
        ],
        products: &[
            "A580", "A750", "A770", "A550M", "A730M", "A770M", "A580E", "A750E", "Flex 170",
        ],
        abilities: &XE_HPG,
        ..PLAIN
    },
    Platform {
        names: &["acm-g11", "dg2-g11", "ats-m75", "dg2-g11-b1"],
        core: 0xc07,
        family: 1270,
        ip: Some(ip(12, 56, 5)),
        steppings: &[stepping("dg2-g11-a0", 0), stepping("dg2-g11-b0", 4)],
        pci_ids: &[
            "4f87", "4f88", "5693", "5694", "5695", "56a5", "56a6", "56b0", "56b1", "56ba", "56bb",
            "56bc", "56bd", "56c1",
        ],
        products: &[
            "A310", "A380", "A350M", "A370M", "A310E", "A350E", "A370E", "A380E", "Pro A30M",
            "Pro A40", "Pro A50", "Flex 140",
        ],
        abilities: &XE_HPG,
        ..PLAIN
    },
    Platform {
        names: &["acm-g12", "dg2-g12", "dg2-g12-a0"],
        core: 0xc07,
        family: 1270,
        ip: Some(ip(12, 57, 0)),
        pci_ids: &[
            "4f85", "4f86", "5696", "5697", "56a3", "56a4", "56b2", "56b3",
        ],
        products: &["A530M", "A570M", "Pro A60", "Pro A60M"],
        abilities: &XE_HPG,
        ..PLAIN
    },
    Platform {
        names: &["pvc", "pvc-xt-c0", "xe-hpc"],
        core: 0xc08,
        family: 1271,
        ip: Some(ip(12, 60, 7)),
        steppings: &[
            stepping("pvc-xl-a0", 0),
            stepping("pvc-xl-a0p", 1),
            stepping("pvc-sdv", 1),
            stepping("pvc-xt-a0", 3),
            stepping("pvc-xt-b0", 5),
            stepping("pvc-xt-b1", 6),
        ],
        pci_ids: &["0bd", "0b6"],
        products: &["Max 1100", "Max 1350", "Max 1450", "Max 1550"],
        abilities: &XE_HPC,
        ..PLAIN
    },
    Platform {
        names: &["pvc-vg", "pvc-xt-c0-vg", "xe-hpc-vg"],
        core: 0xc08,
        family: 1271,
        ip: Some(ip(12, 61, 7)),
        pci_ids: &["0bd4"],
        products: &["Max 1550VG"],
        abilities: &XE_HPC,
        ..PLAIN
    },
    Platform {
        names: &["mtl", "xe-lpg"],
        core: 0xc07,
        family: 1272,
        pci_ids: &["7d60"],
        abilities: &XE_LPG,
        ..PLAIN
    },
    Platform {
        names: &["mtl-u", "mtl-s", "mtl-m", "arl-s", "arl-u", "mtl-u-b0"],
        core: 0xc07,
        family: 1272,
        ip: Some(ip(12, 70, 4)),
        steppings: &[stepping("mtl-u-a0", 0)],
        also_loads_on: &["mtl-h"],
        pci_ids: &["7d40", "7d41", "7d45", "7d67"],
        abilities: &XE_LPG,
        ..PLAIN
    },
    Platform {
        names: &["mtl-h", "mtl-p", "mtl-h-b0"],
        core: 0xc07,
        family: 1272,
        ip: Some(ip(12, 71, 4)),
        steppings: &[stepping("mtl-h-a0", 0)],
        pci_ids: &["7d55", "7dd5"],
        abilities: &XE_LPG,
        ..PLAIN
    },
    Platform {
        names: &["arl-h", "arl-h-b0", "xe-lpgplus"],
        core: 0xc07,
        family: 1273,
        ip: Some(ip(12, 74, 4)),
        steppings: &[stepping("arl-h-a0", 0)],
        pci_ids: &["7d51", "7dd1"],
        products: &["130T", "140T"],
        abilities: &XE_LPG_PLUS,
        ..PLAIN
    },
    Platform {
        names: &["bmg", "xe2-hpg"],
        core: 0xc09,
        family: 1274,
        pci_ids: &["e2"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["bmg-g21", "bmg-g21-a0", "bmg-g21-a1", "bmg-g21-b0"],
        core: 0xc09,
        family: 1274,
        ip: Some(ip(20, 1, 0)),
        also_loads_on: &["bmg-g31", "lnl"],
        equal_revisions: &[1, 4],
        pci_ids: &["e20", "e21"],
        products: &["B570", "B580", "B50", "B60", "Pro B50", "Pro B60"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["bmg-g31", "bmg-g31-a0"],
        core: 0xc09,
        family: 1274,
        ip: Some(ip(20, 2, 0)),
        pci_ids: &["e22"],
        products: &["B65", "B70", "Pro B65", "Pro B70"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["lnl", "lnl-m", "lnl-b0", "xe2-lpg"],
        core: 0xc09,
        family: 1275,
        ip: Some(ip(20, 4, 4)),
        steppings: &[stepping("lnl-a0", 0), stepping("lnl-a1", 1)],
        opens_members_of: Some("bmg"),
        pci_ids: &["64"],
        products: &["130V", "140V"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["ptl-h", "ptl", "ptl-h-b0"],
        core: 0x1e00,
        family: 1300,
        ip: Some(ip(30, 0, 4)),
        steppings: &[stepping("ptl-h-a0", 0)],
        also_loads_on: &["ptl-u", "wcl", "nvl-s", "nvl-u"],
        pci_ids: &["b08", "b0a0", "b0b0"],
        products: &["B370", "B390"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["ptl-u", "ptl-u-a0"],
        core: 0x1e00,
        family: 1300,
        ip: Some(ip(30, 1, 0)),
        pci_ids: &["b090"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["wcl", "wcl-a1"],
        core: 0x1e00,
        family: 1300,
        ip: Some(ip(30, 3, 1)),
        steppings: &[stepping("wcl-a0", 0)],
        pci_ids: &["fd80", "fd81"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["nvl-s", "nvl-hx", "nvl-ul", "nvl-s-b0"],
        core: 0x1e00,
        family: 1340,
        ip: Some(ip(30, 4, 4)),
        steppings: &[stepping("nvl-s-a0", 0)],
        pci_ids: &["d740", "d743", "d744"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["nvl-u", "nvl-h", "nvl-u-b0"],
        core: 0x1e00,
        family: 1340,
        ip: Some(ip(30, 5, 4)),
        steppings: &[stepping("nvl-u-a0", 0), stepping("nvl-u-a1", 1)],
        pci_ids: &["d741", "d742", "d745"],
        abilities: &XE2,
        ..PLAIN
    },
    Platform {
        names: &["nvl-p", "nvl-p-b0"],
        core: 0x2300,
        family: 1360,
        ip: Some(ip(35, 10, 4)),
        steppings: &[stepping("nvl-p-a0", 0)],
        pci_ids: &["d74a", "d74b", "d75"],
        abilities: &XE3P_LPG,
        ..PLAIN
    },
    Platform {
        names: &["cri", "cri-a0"],
        core: 0x2300,
        family: 1380,
        ip: Some(ip(35, 11, 0)),
        pci_ids: &["674c", "674d", "674e", "674f", "6750"],
        abilities: &XE3P_XPC,
        ..PLAIN
    },
];
