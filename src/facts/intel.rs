//! Intel's GPUs. The numbers are those of Intel's compute runtime.

pub struct Platform {
    /// As ocloc's `-device` takes them. The first is the one that kcheck prints.
    pub names: &'static [&'static str],
    /// Its `GFXCORE_FAMILY`.
    pub core: u32,
    /// Its `PRODUCT_FAMILY`.
    pub family: u32,
    /// `None` in a row that stands for every chip of its family. Such a row comes first.
    pub ip: Option<IpVersion>,
    /// PCI device ids, by their leading hexadecimal digits.
    pub pci_ids: &'static [&'static str],
    /// The names under which it is sold, without the brand.
    pub products: &'static [&'static str],
}

/// An IP version without its revision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IpVersion {
    pub architecture: u32,
    pub release: u32,
}

const fn ip(architecture: u32, release: u32) -> Option<IpVersion> {
    Some(IpVersion {
        architecture,
        release,
    })
}

/// The names of core families, for binaries that state nothing more.
pub const CORES: &[(u32, &str)] = &[
    (12, "gen9"),
    (15, "gen11"),
    (18, "gen12lp"),
    (0xc07, "xe-hpg"),
    (0xc08, "xe-hpc"),
];

pub const PLATFORMS: &[Platform] = &[
    Platform {
        names: &["skl"],
        core: 12,
        family: 18,
        ip: ip(9, 0),
        pci_ids: &["19"],
        products: &[],
    },
    Platform {
        names: &["kbl"],
        core: 12,
        family: 19,
        ip: ip(9, 1),
        pci_ids: &["59"],
        products: &[],
    },
    Platform {
        names: &["icllp"],
        core: 15,
        family: 26,
        ip: ip(11, 0),
        pci_ids: &["8a"],
        products: &[],
    },
    Platform {
        names: &["tgllp", "tgl"],
        core: 18,
        family: 29,
        ip: ip(12, 0),
        pci_ids: &["9a", "ff20"],
        products: &["Iris Xe"],
    },
    Platform {
        names: &["rkl"],
        core: 18,
        family: 30,
        ip: ip(12, 1),
        pci_ids: &["4c"],
        products: &[],
    },
    Platform {
        names: &["adl-s", "adls", "rpl-s"],
        core: 18,
        family: 31,
        ip: ip(12, 2),
        pci_ids: &["468", "469", "a78"],
        products: &["UHD 770"],
    },
    Platform {
        names: &["adl-p", "adlp", "rpl-p"],
        core: 18,
        family: 32,
        ip: ip(12, 3),
        pci_ids: &["46a", "46b", "46c", "462", "a72", "a7a"],
        products: &[],
    },
    Platform {
        names: &["dg1"],
        core: 18,
        family: 1210,
        ip: ip(12, 10),
        pci_ids: &["490"],
        products: &["Iris Xe MAX"],
    },
    Platform {
        names: &["dg2", "acm"],
        core: 0xc07,
        family: 1270,
        ip: None,
        pci_ids: &["56", "4f8"],
        products: &[],
    },
    Platform {
        names: &["acm-g10", "dg2-g10", "ats-m150"],
        core: 0xc07,
        family: 1270,
        ip: ip(12, 55),
        pci_ids: &[],
        products: &["A580", "A750", "A770", "Flex 170"],
    },
    Platform {
        names: &["acm-g11", "dg2-g11", "ats-m75"],
        core: 0xc07,
        family: 1270,
        ip: ip(12, 56),
        pci_ids: &[],
        products: &["A310", "A380", "Flex 140"],
    },
    Platform {
        names: &["acm-g12", "dg2-g12"],
        core: 0xc07,
        family: 1270,
        ip: ip(12, 57),
        pci_ids: &[],
        products: &[],
    },
    Platform {
        names: &["pvc"],
        core: 0xc08,
        family: 1271,
        ip: ip(12, 60),
        pci_ids: &["0bd", "0b6"],
        products: &["Max 1100", "Max 1550"],
    },
    Platform {
        names: &["mtl"],
        core: 0xc07,
        family: 1272,
        ip: None,
        pci_ids: &["7d40", "7d45", "7d55", "7d60", "7dd5"],
        products: &[],
    },
    Platform {
        names: &["mtl-u"],
        core: 0xc07,
        family: 1272,
        ip: ip(12, 70),
        pci_ids: &[],
        products: &[],
    },
    Platform {
        names: &["mtl-h"],
        core: 0xc07,
        family: 1272,
        ip: ip(12, 71),
        pci_ids: &[],
        products: &[],
    },
    Platform {
        names: &["arl-h"],
        core: 0xc07,
        family: 1273,
        ip: ip(12, 74),
        pci_ids: &["7d51", "7dd1"],
        products: &["130T", "140T"],
    },
    Platform {
        names: &["bmg"],
        core: 0xc09,
        family: 1274,
        ip: None,
        pci_ids: &["e2"],
        products: &[],
    },
    Platform {
        names: &["bmg-g21"],
        core: 0xc09,
        family: 1274,
        ip: ip(20, 1),
        pci_ids: &[],
        products: &["B570", "B580", "B50", "B60"],
    },
    Platform {
        names: &["bmg-g31"],
        core: 0xc09,
        family: 1274,
        ip: ip(20, 2),
        pci_ids: &[],
        products: &[],
    },
    Platform {
        names: &["lnl"],
        core: 0xc09,
        family: 1275,
        ip: ip(20, 4),
        pci_ids: &["64"],
        products: &["130V", "140V"],
    },
    Platform {
        names: &["ptl-h", "ptl"],
        core: 0x1e00,
        family: 1300,
        ip: ip(30, 0),
        pci_ids: &["b08"],
        products: &[],
    },
];
