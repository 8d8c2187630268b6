//! Intel GPUs, which binaries name by product family, core family or IP version.

use std::fmt;

/// Holds a module's variables and functions, and is no kernel of the program's.
pub const PSEUDO_KERNEL: &str = "Intel_Symbol_Table_Void_Program";

/// Zero means not stated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    core: u32,
    family: u32,
    /// The IP version without its revision: architecture, release.
    ip: (u32, u32),
}

struct Product {
    names: &'static [&'static str],
    isa: Isa,
    /// PCI device ids, by their leading hexadecimal digits.
    devices: &'static [&'static str],
}

const fn product(
    names: &'static [&'static str],
    core: u32,
    family: u32,
    ip: (u32, u32),
    devices: &'static [&'static str],
) -> Product {
    Product {
        names,
        isa: Isa { core, family, ip },
        devices,
    }
}

/// A row without an IP version stands for every chip of its family, and comes first.
#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    product(&["skl"], 12, 18, (9, 0), &["19"]),
    product(&["kbl"], 12, 19, (9, 1), &["59"]),
    product(&["icllp"], 15, 26, (11, 0), &["8a"]),
    product(&["tgllp", "tgl"], 18, 29, (12, 0), &["9a", "ff20"]),
    product(&["rkl"], 18, 30, (12, 1), &["4c"]),
    product(&["adl-s", "adls", "rpl-s"], 18, 31, (12, 2), &["468", "469", "a78"]),
    product(&["adl-p", "adlp", "rpl-p"], 18, 32, (12, 3), &["46a", "46b", "46c", "462", "a72", "a7a"]),
    product(&["dg1"], 18, 1210, (12, 10), &["490"]),
    product(&["dg2", "acm"], 0xc07, 1270, (0, 0), &["56", "4f8"]),
    product(&["acm-g10", "dg2-g10", "ats-m150"], 0xc07, 1270, (12, 55), &[]),
    product(&["acm-g11", "dg2-g11", "ats-m75"], 0xc07, 1270, (12, 56), &[]),
    product(&["acm-g12", "dg2-g12"], 0xc07, 1270, (12, 57), &[]),
    product(&["pvc"], 0xc08, 1271, (12, 60), &["0bd", "0b6"]),
    product(&["mtl"], 0xc07, 1272, (0, 0), &["7d40", "7d45", "7d55", "7d60", "7dd5"]),
    product(&["mtl-u"], 0xc07, 1272, (12, 70), &[]),
    product(&["mtl-h"], 0xc07, 1272, (12, 71), &[]),
    product(&["arl-h"], 0xc07, 1273, (12, 74), &["7d51", "7dd1"]),
    product(&["bmg"], 0xc09, 1274, (0, 0), &["e2"]),
    product(&["bmg-g21"], 0xc09, 1274, (20, 1), &[]),
    product(&["bmg-g31"], 0xc09, 1274, (20, 2), &[]),
    product(&["lnl"], 0xc09, 1275, (20, 4), &["64"]),
    product(&["ptl-h", "ptl"], 0x1e00, 1300, (30, 0), &["b08"]),
];

const CORES: &[(u32, &str)] = &[
    (12, "gen9"),
    (15, "gen11"),
    (18, "gen12lp"),
    (0xc07, "xe-hpg"),
    (0xc08, "xe-hpc"),
];

fn find(test: impl Fn(&Product) -> bool) -> Option<&'static Product> {
    PRODUCTS.iter().find(|product| test(product))
}

pub fn product_names() -> String {
    PRODUCTS
        .iter()
        .map(|product| product.names[0])
        .collect::<Vec<_>>()
        .join(", ")
}

impl Isa {
    /// From the notes of a binary. As in the driver, the IP version decides where there is one.
    pub fn from_notes(core: u32, family: u32, ip_version: u32) -> Self {
        match (ip_version >> 22, ip_version >> 14 & 0xff) {
            (0, _) => find(|product| product.isa.family == family).map_or(
                Self {
                    core,
                    family,
                    ip: (0, 0),
                },
                |product| product.isa,
            ),
            ip => Self::from_ip(ip),
        }
    }

    fn from_ip(ip: (u32, u32)) -> Self {
        find(|product| product.isa.ip == ip).map_or(
            Self {
                ip,
                ..Self::default()
            },
            |product| product.isa,
        )
    }

    pub fn from_device_id(id: u32) -> Self {
        let id = format!("{id:04x}");
        find(|product| product.devices.iter().any(|start| id.starts_with(start)))
            .map(|product| product.isa)
            .unwrap_or_default()
    }

    /// Reads `dg2` or `12.55.8`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(product) =
            find(|product| product.names.contains(&text.replace('_', "-").as_str()))
        {
            return Some(product.isa);
        }
        match text
            .split('.')
            .map(str::parse)
            .collect::<Result<Vec<u32>, _>>()
            .ok()?[..]
        {
            [architecture, release, _revision] if architecture >= 8 => {
                Some(Self::from_ip((architecture, release)))
            }
            _ => None,
        }
    }

    pub fn is_known(&self) -> bool {
        *self != Self::default()
    }

    pub fn is_only_a_core(&self) -> bool {
        *self
            == Self {
                core: self.core,
                ..Self::default()
            }
    }

    pub fn suits(&self, gpu: &Self) -> bool {
        if self.ip.0 != 0 && gpu.ip.0 != 0 {
            self.ip == gpu.ip
        } else if self.family != 0 && gpu.family != 0 {
            self.family == gpu.family
        } else {
            self.core == gpu.core || !self.is_known() || !gpu.is_known()
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let core = CORES.iter().find(|core| core.0 == self.core);
        match (find(|product| product.isa == *self), core) {
            (Some(product), _) => out.write_str(product.names[0]),
            _ if self.ip.0 != 0 => write!(out, "intel-{}.{}", self.ip.0, self.ip.1),
            _ if self.family != 0 => write!(out, "intel-family-{}", self.family),
            (_, Some((_, name))) => out.write_str(name),
            _ => out.write_str("intel"),
        }
    }
}
