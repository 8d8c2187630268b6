//! Intel's GPUs, which binaries name by product family, core family or IP version.

use std::fmt;

use super::Fit;
use crate::base::facts::intel::{Abilities, CARDS, CORES, IpVersion, PLATFORMS, Platform};

/// The kernel that holds a module's variables and functions. It is none of the program's.
pub const PSEUDO_KERNEL: &str = "Intel_Symbol_Table_Void_Program";
pub const SYCL_PREFIX: &str = "intel_gpu_";
/// No older architecture has an IP version.
const FIRST_ARCHITECTURE: u32 = 8;

/// An Intel GPU, or what code was built for. A binary or a user may state any of the three parts.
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

fn by_name(name: &str) -> Option<&'static Platform> {
    PLATFORMS.iter().find(|row| row.names.contains(&name))
}

fn rows_of(family: u32) -> impl Iterator<Item = &'static Platform> {
    PLATFORMS.iter().filter(move |row| row.family == family)
}

/// Whether two IP versions differ in their revision at most.
fn is_same_chip(one: IpVersion, other: IpVersion) -> bool {
    one.architecture == other.architecture && one.release == other.release
}

impl Isa {
    pub fn of(row: &Platform) -> Self {
        Self {
            core: Some(row.core),
            family: Some(row.family),
            ip: row.ip,
        }
    }

    /// Reads the notes of a binary, where zero means not stated. As in the driver, the IP version
    /// decides if there is one.
    pub fn from_notes(core: u32, family: u32, ip_version: u32) -> Self {
        let ip = IpVersion {
            architecture: ip_version >> 22,
            release: ip_version >> 14 & 0xff,
            revision: ip_version & 0x3f,
        };
        if ip.architecture != 0 {
            return Self::from_ip(ip);
        }

        Self::from_family(family).unwrap_or(Self {
            core: (core != 0).then_some(core),
            family: (family != 0).then_some(family),
            ip: None,
        })
    }

    /// Stands for every chip of a known family.
    fn from_family(family: u32) -> Option<Self> {
        let mut rows = rows_of(family);
        let mut isa = Self::of(rows.next()?);
        if rows.next().is_some() {
            isa.ip = None;
        }
        Some(isa)
    }

    fn from_ip(ip: IpVersion) -> Self {
        let is_its_row = |row: &&Platform| row.ip.is_some_and(|own| is_same_chip(own, ip));
        let Some(row) = PLATFORMS.iter().find(is_its_row) else {
            return Self {
                ip: Some(ip),
                ..Self::default()
            };
        };

        let mut isa = Self::of(row);
        if !row.equal_revisions.contains(&ip.revision) {
            isa.ip = Some(ip);
        }
        isa
    }

    /// The GPU with this PCI device id. The row with the longest matching prefix counts.
    pub fn from_device_id(id: u32) -> Self {
        let id = format!("{id:04x}");
        for length in (1..=id.len()).rev() {
            let start = &id[..length];
            if let Some(row) = PLATFORMS.iter().find(|row| row.pci_ids.contains(&start)) {
                return Self::of(row);
            }
        }
        Self::default()
    }

    /// Reads `dg2`, `dg2-g10-a0`, `12.55.8` or SYCL's `intel_gpu_pvc`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(name) = text.strip_prefix(SYCL_PREFIX) {
            return Self::parse_plain(name).or_else(|| Self::parse_ip(&name.replace('_', ".")));
        }
        Self::parse_plain(text)
    }

    fn parse_plain(text: &str) -> Option<Self> {
        let name = text.replace('_', "-");
        if let Some(row) = by_name(&name) {
            return Some(Self::of(row));
        }
        Self::parse_stepping(&name).or_else(|| Self::parse_ip(text))
    }

    fn parse_stepping(name: &str) -> Option<Self> {
        for row in PLATFORMS {
            if let Some(stepping) = row.steppings.iter().find(|stepping| stepping.name == name) {
                return Some(Self::from_ip(IpVersion {
                    revision: stepping.revision,
                    ..row.ip?
                }));
            }
        }
        None
    }

    fn parse_ip(text: &str) -> Option<Self> {
        let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        match numbers.ok()?[..] {
            [architecture, release, revision] if architecture >= FIRST_ARCHITECTURE => {
                Some(Self::from_ip(IpVersion {
                    architecture,
                    release,
                    revision,
                }))
            }
            _ => None,
        }
    }

    /// Reads what follows `64.` in the name of a member of ocloc's archives: an IP version with or
    /// without its revision, or a family with or without a stepping.
    pub fn of_member(name: &str) -> Self {
        let first_part = name.split('.').next().unwrap_or_default();
        let isa = match by_name(first_part) {
            Some(row) => Self::from_family(row.family),
            None => Self::parse_ip(name).or_else(|| Self::parse_ip(&format!("{name}.0"))),
        };
        isa.unwrap_or_default()
    }

    pub fn is_known(&self) -> bool {
        *self != Self::default()
    }

    /// Whether it is a card of its own, and no part of a CPU.
    pub fn is_a_card(&self) -> bool {
        let mut families = CARDS.iter().filter_map(|name| Some(by_name(name)?.family));
        families.any(|family| Some(family) == self.family)
    }

    pub fn is_only_a_core(&self) -> bool {
        self.family.is_none() && self.ip.is_none()
    }

    /// The row of its chip or, if it names no chip, the first of its family.
    fn row(&self) -> Option<&'static Platform> {
        let mut rows = rows_of(self.family?);
        match self.ip {
            Some(ip) => rows.find(|row| row.ip.is_some_and(|own| is_same_chip(own, ip))),
            None => rows.next(),
        }
    }

    pub fn abilities(&self) -> Option<&'static Abilities> {
        Some(self.row()?.abilities)
    }

    /// Each chip that this GPU could be.
    pub fn possibilities(&self) -> Vec<Self> {
        match (self.family, self.ip) {
            (Some(family), None) if self.row().is_some() => {
                let chips = rows_of(family).filter(|row| row.ip.is_some());
                chips.map(Self::of).collect()
            }
            _ => vec![*self],
        }
    }

    /// Whether both can stand for one GPU. This compares the most exact part that both state.
    pub fn matches(&self, other: &Self) -> bool {
        if self.ip.is_some() && other.ip.is_some() {
            self.ip == other.ip
        } else if self.family.is_some() && other.family.is_some() {
            self.family == other.family
        } else {
            self.core == other.core || !self.is_known() || !other.is_known()
        }
    }

    /// How code that was built for this suits `gpu`.
    pub fn fit(&self, gpu: &Self) -> Option<Fit> {
        if self.matches(gpu) {
            Some(Fit::Native(0))
        } else if self.compatible_chips().any(|chip| chip.matches(gpu)) {
            Some(Fit::Native(1))
        } else {
            None
        }
    }

    /// The other chips that load code that was built for this.
    fn compatible_chips(&self) -> impl Iterator<Item = Self> {
        let row = self.row().filter(|row| row.ip == self.ip);
        let names = row.map_or(&[][..], |row| row.also_loads_on);
        names.iter().filter_map(|name| by_name(name)).map(Self::of)
    }

    /// Whether the driver of `gpu` opens a member of an archive that is named after this. It goes
    /// by the name alone, and so can miss code that it would load from a file of its own.
    pub fn names_member_for(&self, gpu: &Self) -> bool {
        if let (Some(member), Some(gpu)) = (self.ip, gpu.ip) {
            return is_same_chip(member, gpu);
        }

        let other_family = gpu.row().and_then(|row| by_name(row.opens_members_of?));
        self.matches(gpu) || other_family.is_some_and(|row| Self::of(row) == *self)
    }

    /// Its name for ocloc's `-device`, if it has one.
    pub fn name(&self) -> Option<&'static str> {
        let row = self.row()?;
        let Some(ip) = self.ip.filter(|&ip| Some(ip) != row.ip) else {
            return Some(row.names[0]);
        };

        let mut steppings = row.steppings.iter();
        let stepping = steppings.find(|stepping| stepping.revision == ip.revision)?;
        Some(stepping.name)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = self.name() {
            return out.write_str(name);
        }
        if let Some(ip) = self.ip {
            return write!(
                out,
                "intel-{}.{}.{}",
                ip.architecture, ip.release, ip.revision
            );
        }
        if let Some(family) = self.family {
            return write!(out, "intel-family-{family}");
        }

        let core = CORES.iter().find(|(core, _)| Some(*core) == self.core);
        out.write_str(core.map_or("intel", |(_, name)| name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn isa(name: &str) -> Isa {
        Isa::parse(name).unwrap()
    }

    #[test]
    fn compatibility_goes_one_way_and_not_between_steppings() {
        let loads = |code, gpu| isa(code).fit(&isa(gpu)).is_some();
        assert!(loads("acm-g10", "acm-g11") && !loads("acm-g11", "acm-g10"));
        assert!(loads("bmg-g21", "lnl-m") && !loads("lnl-m", "bmg"));
        assert!(loads("mtl-u", "mtl-h") && !loads("mtl-u", "arl-h"));
        assert!(loads("20.1.4", "bmg-g31"));
        assert!(!loads("dg2-g10-a0", "acm-g10") && !loads("dg2-g10-a0", "acm-g11"));
    }

    #[test]
    fn the_name_of_a_member_decides_whether_it_is_opened() {
        let opens = |member, gpu| Isa::of_member(member).names_member_for(&isa(gpu));
        assert!(opens("dg2", "acm-g11") && !opens("12.55.8", "acm-g11"));
        assert!(opens("bmg", "lnl") && !opens("20.1.0", "lnl"));
        assert!(opens("ptl", "wcl") && !opens("ptl", "nvl-s"));
        assert!(opens("12.55", "acm-g10") && opens("tgllp.0", "tgllp"));
    }

    #[test]
    fn the_longest_pci_id_counts() {
        for (id, name) in [
            (0x56a5, "acm-g11"),
            (0x56ff, "dg2"),
            (0x0bd4, "pvc-vg"),
            (1, "intel"),
        ] {
            assert_eq!(Isa::from_device_id(id).to_string(), name);
        }
    }

    #[test]
    fn rows_refer_only_to_rows() {
        for row in PLATFORMS {
            for name in row.also_loads_on.iter().chain(&row.opens_members_of) {
                assert!(by_name(name).is_some(), "{name}");
            }
            for stepping in row.steppings {
                assert_eq!(isa(stepping.name).ip.unwrap().revision, stepping.revision);
            }
        }
    }
}
