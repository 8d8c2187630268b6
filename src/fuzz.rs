//! Takes arbitrary bytes through the parsers, the rules and the reports, for fuzzers and property tests.

use std::io::sink;

use crate::judge::gate::{self, Outcome, Policy, baseline::Baseline};
use crate::judge::{config, rules};
use crate::machine::system;
use crate::model::{Device, Needs, Subject, System};
use crate::report::listing::Listing;
use crate::report::{json_v1, text};
use crate::scan::{self, Limits};

/// As a file called `name`.
pub fn input(name: &str, data: &[u8]) {
    let outcome = judge(name, data, &["gfx90a", "sm_90", "dg2"]);
    let listing = Listing {
        kernels: true,
        variables: true,
        tree: true,
        ..Listing::default()
    };
    let look = text::TextOptions {
        width: Some(80),
        ..text::TextOptions::default()
    };
    text::inspect(&mut sink(), &outcome, &listing, look).expect("a sink takes all");
    json_v1::write(&mut sink(), &json_v1::analysis(&outcome, Some(&listing)))
        .expect("a sink takes all");
    Baseline::of(&outcome.inventory, &outcome.findings);
}

/// As each kind of text that a user supplies.
pub fn text(data: &[u8]) {
    let text = crate::base::bytes::to_text(data);
    let _ = system::paste::parse(&text);
    let _ = config::parse(config::FILE_NAME.as_ref(), &text, &rules::ids());
    let _ = Baseline::parse(&text);

    let diagnosis = crate::judge::diagnosis::diagnose(&text, None);
    diagnosis.next_step();
}

fn judge(name: &str, data: &[u8], gpus: &[&str]) -> Outcome {
    let limits = Limits {
        unpacked: Some(64 << 20),
        ..Limits::default()
    };
    let options = scan::Options {
        needs: Needs {
            details: true,
            checks: true,
        },
        limits,
        ..scan::Options::default()
    };
    let devices = gpus
        .iter()
        .map(|gpu| Device::new(gpu.parse().expect("it is a GPU"), ""))
        .collect();
    let system = System {
        devices,
        ..System::default()
    };
    gate::judge(
        Subject {
            inventory: scan::scan_bytes(name, data, &options),
            system,
            ..Subject::default()
        },
        &Policy::default(),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{RngSeed, TestRunner};

    use super::*;
    use crate::model::api;
    use crate::model::{Image, Level, Stage, Totals};

    fn fixtures() -> impl Iterator<Item = (String, Vec<u8>)> {
        let folders = [
            "amd", "spirv", "intel", "nvidia", "embedded", "hosts", "packages", "rocminfo",
            "crashes",
        ]
        .into_iter();
        let entries = folders.flat_map(|folder| {
            walkdir::WalkDir::new(format!("fixtures/{folder}")).sort_by_file_name()
        });
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files.map(|file| {
            (
                file.path().display().to_string(),
                std::fs::read(file.path()).unwrap(),
            )
        })
    }

    fn check<S: Strategy>(
        name: &str,
        cases: u32,
        strategy: S,
        test: impl Fn(S::Value) -> Result<(), TestCaseError>,
    ) {
        let rng_seed = RngSeed::Fixed(name.bytes().map(u64::from).sum());
        let config = ProptestConfig {
            cases,
            rng_seed,
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        TestRunner::new(config)
            .run(&strategy, test)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
    }

    #[test]
    fn no_altered_fixture_panics() {
        let byte = prop_oneof![Just(0u8), Just(0xff), Just(0x80), any::<u8>()];
        let edits = prop::collection::vec((any::<Index>(), byte), 0..12);
        for (name, data) in fixtures() {
            check(&name, 24, &edits, |edits| {
                let mut altered = data.clone();
                edits
                    .into_iter()
                    .for_each(|(place, byte)| altered[place.index(data.len())] = byte);
                if name.ends_with(".txt") {
                    text(&altered)
                } else {
                    input(&name, &altered)
                }
                Ok(())
            });
        }
    }

    #[test]
    fn what_once_crashed_does_not() {
        let crashes: Vec<_> = fixtures()
            .filter(|(name, _)| name.contains("crashes"))
            .collect();
        assert!(!crashes.is_empty());
        crashes.iter().for_each(|(name, data)| input(name, data));
    }

    /// Whether the fixture is machine code for HIP or CUDA, alone or in a library or a package.
    fn has_only_checkable_code(outcome: &Outcome) -> bool {
        let inventory = &outcome.inventory;
        let is_checkable = |image: &Image| {
            api::platform_of(&image.target).is_some()
                && image.target.is_machine_code()
                && image.contents.stage == Stage::Loadable
                && !inventory.is_data(image.node)
        };
        !inventory.images.is_empty() && inventory.images.values().all(is_checkable)
    }

    fn kernel_count(outcome: &Outcome) -> usize {
        Totals::of(outcome.inventory.images.values()).kernels
    }

    /// Whether nothing in the outcome would stop a release that had the findings of `before`.
    fn goes_unnoticed(after: &Outcome, before: &Outcome) -> bool {
        let alarms =
            |outcome: &Outcome| outcome.count(Level::Error) + outcome.count(Level::Warning);
        after.inventory.problems.is_empty()
            && alarms(after) <= alarms(before)
            && !after.inventory.images.is_empty()
    }

    #[test]
    fn no_zeroed_fixture_passes_with_kernels_lost() {
        let size = prop_oneof![Just(512), Just(4096), Just(usize::MAX)];
        for (name, data) in fixtures() {
            let whole = judge(&name, &data, &[]);
            if !has_only_checkable_code(&whole) {
                continue;
            }
            check(&name, 16, (any::<Index>(), &size), |(place, size)| {
                let start = place.index(data.len()) / 512 * 512;
                let mut zeroed = data.clone();
                zeroed[start..start.saturating_add(size).min(data.len())].fill(0);

                let after = judge(&name, &zeroed, &[]);
                let has_lost_kernels = kernel_count(&after) < kernel_count(&whole);
                prop_assert!(
                    !has_lost_kernels || !goes_unnoticed(&after, &whole),
                    "{size} zeros at {start}"
                );
                Ok(())
            });
        }
    }

    #[test]
    fn no_cut_fixture_passes_as_healthy() {
        let is_healthy = |outcome: &Outcome| {
            outcome.count(Level::Error) == 0
                && outcome.inventory.problems.is_empty()
                && !outcome.inventory.images.is_empty()
        };
        let symbols = |outcome: &Outcome| {
            outcome
                .inventory
                .images
                .values()
                .flat_map(|image| image.symbol_names())
                .count()
        };
        for (name, data) in fixtures().filter(|(name, _)| !name.contains("crashes")) {
            let whole = judge(&name, &data, &[]);
            check(&name, 32, any::<Index>(), |end| {
                let (kept, lost) = data.split_at(end.index(data.len()));
                let cut = judge(&name, kept, &[]);
                // PTX and SPIR-V have no end marker, so a cut that leaves nothing unfinished cannot show.
                let is_between_declarations = name.ends_with(".ptx")
                    && kept.iter().filter(|byte| b"{}".contains(byte)).count() % 2 == 0
                    || name.ends_with(".spv")
                        && cut
                            .inventory
                            .images
                            .values()
                            .all(|image| image.is_empty() && image.contents.exports.is_empty());
                let is_padding = lost.iter().all(|byte| b"\0\n".contains(byte))
                    && symbols(&cut) == symbols(&whole);
                // No header accounts for the bytes after the last segment of these.
                let is_unused = name.contains("no-sections") && symbols(&cut) == symbols(&whole);
                prop_assert!(
                    !is_healthy(&cut) || is_unused || is_padding || is_between_declarations,
                    "cut to {}",
                    kept.len()
                );
                Ok(())
            });
        }
    }
}
