//! Suits findings to code that is for Windows, where HIP runs on PAL and not on HSA.

use foldhash::HashSet;

use crate::base::conventions;
use crate::base::pe;
use crate::base::target::Vendor;
use crate::model::{FileId, Finding, Inventory, Level, PackageId, Remedy};

/// The variables of the HSA runtime start like this.
const HSA_PREFIX: &str = "HSA_";

/// The rules and cases that rest on what HIP's loader was seen to do on Linux.
const SEEN_ON_LINUX: &[(&str, &str)] = &[
    ("isa-mismatch", "broken-by-neighbour"),
    ("malformed", "stripped"),
    ("partial-coverage", "no-image"),
    ("runtime-mismatch", "dropped"),
    ("runtime-too-old", "not-yet"),
    ("runtime-too-old", "too-old"),
    ("target-mislabelled", "header"),
    ("unsupported-gpu", "unknown-to-runtime"),
    ("variable-registered-twice", "address"),
];

/// The files and packages that run only on Windows.
pub struct ForWindows {
    files: HashSet<FileId>,
    packages: HashSet<PackageId>,
}

impl ForWindows {
    /// A file that is no host goes with the hosts in its package, or else with a wheel's tag.
    pub fn of(inventory: &Inventory) -> Self {
        let mut files = HashSet::default();
        let mut others = HashSet::default();
        for node in inventory.nodes.values() {
            if node.format == pe::FORMAT {
                files.insert(node.file);
            }
        }
        for host in &inventory.hosts {
            if !files.contains(&inventory.nodes[host.node].file) {
                others.insert(inventory.package_of(host.node));
            }
        }

        let mut packages = HashSet::default();
        for (id, package) in inventory.packages.iter() {
            let has_dll = package.files.iter().any(|file| files.contains(file));
            if (has_dll || conventions::is_wheel_for_windows(&package.name))
                && !others.contains(&id)
            {
                packages.insert(id);
                files.extend(&package.files);
            }
        }
        Self { files, packages }
    }

    pub fn has_package(&self, package: PackageId) -> bool {
        self.packages.contains(&package)
    }

    /// Drops the advice that cannot work on Windows, and marks what was never seen there.
    pub fn suit(&self, inventory: &Inventory, finding: &mut Finding) {
        if !self.has_finding(inventory, finding) {
            return;
        }

        finding.fix.retain(|remedy| match remedy {
            Remedy::SetVariable(setting) | Remedy::Stopgap(setting) => {
                !setting.name.starts_with(HSA_PREFIX)
            }
            _ => true,
        });

        let is_amd = |vendor| vendor == Some(Vendor::Amd);
        let mut places = finding.places.iter();
        let is_about_hip = match &finding.gpu {
            Some(gpu) => is_amd(gpu.vendor()),
            None => places.any(|&place| {
                let mut images = inventory.file_images(inventory.nodes[place].file);
                images.any(|image| is_amd(image.vendor()))
            }),
        };
        let is_listed = SEEN_ON_LINUX.contains(&(finding.rule, finding.case.id));
        if is_listed && is_about_hip && finding.level > Level::Note {
            let caveat = "this is known of HIP on Linux; on Windows its loader may differ";
            finding.details.push(caveat.into());
        }
    }

    /// A finding with no place is about all the code.
    fn has_finding(&self, inventory: &Inventory, finding: &Finding) -> bool {
        let is_ours = |file| self.files.contains(&file);
        match &finding.places[..] {
            _ if self.files.is_empty() => false,
            [] => inventory.files_with_code().all(is_ours),
            places => places
                .iter()
                .all(|&place| is_ours(inventory.nodes[place].file)),
        }
    }
}
