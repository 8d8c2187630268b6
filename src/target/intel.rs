//! Intel's GPUs, which binaries name by product family, core family or IP version.

use std::fmt;

use crate::facts::intel::{CORES, IpVersion, PLATFORMS, Platform};

/// The kernel that holds a module's variables and functions. It is none of the program's.
pub const PSEUDO_KERNEL: &str = "Intel_Symbol_Table_Void_Program";
/// No older architecture has an IP version.
const FIRST_ARCHITECTURE: u32 = 8;

/// A binary or a user may state any of the three parts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Isa {
    core: Option<u32>,
    family: Option<u32>,
    ip: Option<IpVersion>,
}

pub fn platform_names() -> String {
    let names: Vec<&str> = PLATFORMS.iter().map(|row| row.names[0]).collect();
    names.join(", ")
}

impl Isa {
    pub fn of(row: &Platform) -> Self {
        Self {
            core: Some(row.core),
            family: Some(row.family),
            ip: row.ip,
        }
    }

    /// From the notes of a binary, where zero means not stated. As in the driver, the IP version
    /// decides if there is one.
    pub fn from_notes(core: u32, family: u32, ip_version: u32) -> Self {
        let ip = IpVersion {
            architecture: ip_version >> 22,
            release: ip_version >> 14 & 0xff,
        };
        if ip.architecture != 0 {
            return Self::from_ip(ip);
        }

        match PLATFORMS.iter().find(|row| row.family == family) {
            Some(row) => Self::of(row),
            None => Self {
                core: (core != 0).then_some(core),
                family: (family != 0).then_some(family),
                ip: None,
            },
        }
    }

    fn from_ip(ip: IpVersion) -> Self {
        match PLATFORMS.iter().find(|row| row.ip == Some(ip)) {
            Some(row) => Self::of(row),
            None => Self {
                ip: Some(ip),
                ..Self::default()
            },
        }
    }

    pub fn from_device_id(id: u32) -> Self {
        let id = format!("{id:04x}");
        let has_id = |row: &&Platform| row.pci_ids.iter().any(|start| id.starts_with(start));
        PLATFORMS
            .iter()
            .find(has_id)
            .map(Self::of)
            .unwrap_or_default()
    }

    /// Reads `dg2` or `12.55.8`.
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.replace('_', "-");
        if let Some(row) = PLATFORMS
            .iter()
            .find(|row| row.names.contains(&name.as_str()))
        {
            return Some(Self::of(row));
        }

        let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        match numbers.ok()?[..] {
            [architecture, release, _revision] if architecture >= FIRST_ARCHITECTURE => {
                Some(Self::from_ip(IpVersion {
                    architecture,
                    release,
                }))
            }
            _ => None,
        }
    }

    pub fn is_known(&self) -> bool {
        *self != Self::default()
    }

    pub fn is_only_a_core(&self) -> bool {
        self.family.is_none() && self.ip.is_none()
    }

    /// Compares the most exact part that both state.
    pub fn suits(&self, gpu: &Self) -> bool {
        if self.ip.is_some() && gpu.ip.is_some() {
            self.ip == gpu.ip
        } else if self.family.is_some() && gpu.family.is_some() {
            self.family == gpu.family
        } else {
            self.core == gpu.core || !self.is_known() || !gpu.is_known()
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(row) = PLATFORMS.iter().find(|row| Self::of(row) == *self) {
            return out.write_str(row.names[0]);
        }
        if let Some(ip) = self.ip {
            return write!(out, "intel-{}.{}", ip.architecture, ip.release);
        }
        if let Some(family) = self.family {
            return write!(out, "intel-family-{family}");
        }

        let core = CORES.iter().find(|(core, _)| Some(*core) == self.core);
        out.write_str(core.map_or("intel", |(_, name)| name))
    }
}
