//! Ways in which some releases of a runtime behave and others do not.

use super::{Evidence, Platform, Versions, rocm};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    /// A bundle with no code for the GPU breaks the library's other bundles, even if it is empty.
    NeedsEveryBundle,
    /// The process aborts when one variable is registered twice under one name.
    RefusesRepeatedVariable,
    /// A code object without `.symtab` crashes the loader.
    CrashesOnStrippedCode,
    /// A launch with no code for the GPU crashes, and prints nothing.
    CrashesWithoutCode,
    /// A GPU without code breaks the others wherever it is listed, and not only if it comes first.
    NeedsCodeForEveryGpu,
    /// A GPU without code does not break the others if the bundles are compressed.
    ReadsCompressedBundlesForEachGpu,
}

/// The releases that have a quirk.
pub struct QuirkRow {
    pub quirk: Quirk,
    pub platform: Platform,
    pub versions: Versions,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the manual shows it"))]
    pub evidence: Evidence,
}

impl Quirk {
    pub fn row(self) -> &'static QuirkRow {
        let row = rocm::QUIRKS.iter().find(|row| row.quirk == self);
        row.expect("every quirk has a row")
    }

    /// Names the releases that have it, as in `ROCm 6.0 and older`.
    pub fn releases(self) -> String {
        let row = self.row();
        row.platform.describe(row.versions)
    }
}
