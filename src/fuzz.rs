//! Takes arbitrary bytes through the parsers, the rules and the reports, for fuzzers and property tests.

use std::io::{self, sink};

use tempfile::TempDir;

use crate::base::wording::file_name;
use crate::judge::gate::{self, Outcome, Policy, baseline::Baseline};
use crate::judge::{config, rules};
use crate::machine::system;
use crate::model::occupancy::Launch;
use crate::model::{Device, Filter, Inventory, Subject, System, Wanted};
use crate::queries::{diff, show, size};
use crate::report::listing::Listing;
use crate::report::{json_v1, junit, markdown, sarif, text};
use crate::scan::{self, Limits};

const GPUS: [&str; 3] = ["gfx90a", "sm_90", "dg2"];

/// As a file called `name`.
pub fn input(name: &str, data: &[u8]) {
    let (outcome, _folder) = judge(name, data, &GPUS);
    let look = text::TextOptions {
        width: Some(80),
        ..text::TextOptions::default()
    };
    report(&outcome, look).expect("a sink takes all");
    query(&outcome.inventory, look).expect("a sink takes all");
    Baseline::of(&outcome.inventory, &outcome.findings);
}

fn report(outcome: &Outcome, look: text::TextOptions) -> io::Result<()> {
    let listing = Listing {
        kernels: true,
        variables: true,
        tree: true,
        ..Listing::default()
    };
    text::inspect(&mut sink(), outcome, &listing, look)?;
    json_v1::write(&mut sink(), &json_v1::analysis(outcome, Some(&listing)))?;
    sarif::gate(&mut sink(), outcome)?;
    junit::gate(&mut sink(), outcome)?;
    markdown::gate(&mut sink(), outcome, true)
}

/// As `diff`, `size` and `show` do.
fn query(inventory: &Inventory, look: text::TextOptions) -> io::Result<()> {
    let nothing = Inventory::default();
    let support = Default::default();
    for sides in [[&nothing, inventory], [inventory, inventory]] {
        let builds = sides
            .map(|side| diff::Build::new(side, &support, Filter::default(), Filter::default()));
        text::changes(
            &mut sink(),
            &diff::compare(&builds, Launch::default()),
            None,
            look,
        )?;
    }
    let goal = size::Goal {
        kept: &[],
        limit: Some(0),
    };
    if let Ok(breakdown) = size::Breakdown::of(inventory, size::Grouping::Section, goal) {
        text::sizes(&mut sink(), &breakdown, look)?;
    }

    let images = Vec::from_iter(inventory.images.values());
    if let Some(name) = images.iter().find_map(|image| image.kernel_names().next()) {
        let mut profile = show::Profile::new(&images, name, None);
        let _ = profile.read_code(inventory, false);
        text::shown(&mut sink(), inventory, &profile, Launch::default(), look)?;
    }
    Ok(())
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

/// As the records in the log of `run`, which the program can write over. Returns the result's text.
///
/// The files that they name are not scanned, since those could be any of this machine's.
#[cfg(not(windows))]
pub fn records(data: &[u8]) -> String {
    let observation = crate::machine::observe::replay(data);
    let mut execution = observation.execution;
    let mut inventory = Inventory::default();
    scan::join_calls(&mut inventory, &mut execution);

    let subject = Subject {
        question: crate::model::Question::Program(Box::new(execution)),
        inventory,
        system: observation.system.unwrap_or_default(),
        load: None,
    };
    let outcome = gate::judge(subject, &Policy::default());
    json_v1::write(&mut sink(), &json_v1::analysis(&outcome, None)).expect("a sink takes all");
    let mut result = Vec::new();
    text::program(&mut result, &outcome, Default::default()).expect("a vector takes all");
    String::from_utf8_lossy(&result).into()
}

/// Also returns the folder that holds the file, from which some commands read it again.
fn judge(name: &str, data: &[u8], gpus: &[&str]) -> (Outcome, TempDir) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join(
        Some(file_name(name))
            .filter(|name| !name.is_empty())
            .unwrap_or("input"),
    );
    std::fs::write(&path, data).expect("it has room");

    let limits = Limits {
        unpacked: Some(64 << 20),
        ..Limits::default()
    };
    let options = scan::Options {
        wanted: Wanted {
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
    let outcome = gate::judge(
        Subject {
            inventory: scan::scan(&[path], &options, &()),
            system,
            ..Subject::default()
        },
        &Policy::default(),
    );
    (outcome, folder)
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
            "crashes", "vulkan", "formats", "needs", "kernels", "stores",
        ]
        .into_iter();
        let entries = folders.flat_map(|folder| {
            walkdir::WalkDir::new(format!("fixtures/{folder}")).sort_by_file_name()
        });
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let files = files.map(|file| {
            (
                file.path().display().to_string(),
                std::fs::read(file.path()).unwrap(),
            )
        });
        files.chain(releases())
    }

    /// Packages with no compression to show damage, in which one library may go unmissed.
    fn releases() -> [(String, Vec<u8>); 3] {
        let library = |name| std::fs::read(format!("fixtures/amd/{name}")).unwrap();
        let libraries = ["libv4.so", "libpartial.so"].map(|name| (name.to_owned(), library(name)));

        let mut wheel = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default();
        for (name, data) in &libraries {
            let stored = options.compression_method(zip::CompressionMethod::STORE);
            wheel.start_file(name, stored).unwrap();
            io::Write::write_all(&mut wheel, data).unwrap();
        }

        let mut blobs = Vec::from_iter(libraries.chunks(1).map(tar).map(|layer| {
            let digest = <sha2::Sha256 as sha2::Digest>::digest(&layer);
            let digits = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
            (format!("blobs/sha256/{digits}"), layer)
        }));
        let manifest = serde_json::json!([{"Layers": [blobs[0].0, blobs[1].0]}]);
        blobs.push(("manifest.json".into(), manifest.to_string().into()));
        [
            ("release.tar".into(), tar(&libraries)),
            ("release.zip".into(), wheel.finish().unwrap().into_inner()),
            ("image.tar".into(), tar(&blobs)),
        ]
    }

    fn tar(members: &[(String, Vec<u8>)]) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, data) in members {
            let mut header = tar::Header::new_gnu();
            header.set_size(data.len() as u64);
            archive.append_data(&mut header, name, &data[..]).unwrap();
        }
        archive.into_inner().unwrap()
    }

    fn judge(name: &str, data: &[u8]) -> Outcome {
        super::judge(name, data, &[]).0
    }

    /// `KCHECK_THOROUGH=1` goes on to four times as many cases.
    fn check<S: Strategy>(
        name: &str,
        cases: u32,
        strategy: S,
        test: impl Fn(S::Value) -> Result<(), TestCaseError>,
    ) {
        let rng_seed = RngSeed::Fixed(name.bytes().map(u64::from).sum());
        let is_thorough = std::env::var_os("KCHECK_THOROUGH").is_some();
        let config = ProptestConfig {
            cases: if is_thorough { 4 * cases } else { cases },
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
            let altered = |edits: Vec<(Index, u8)>| {
                let mut altered = data.clone();
                for (place, byte) in edits {
                    altered[place.index(data.len())] = byte;
                }
                altered
            };
            check(&name, 6, &edits, |edits| {
                if name.ends_with(".txt") {
                    text(&altered(edits));
                } else {
                    super::judge(&name, &altered(edits), &GPUS);
                }
                Ok(())
            });
            // The reports take far longer than the parsers and the rules.
            check(&name, 1, &edits, |edits| {
                input(&name, &altered(edits));
                Ok(())
            });
        }
    }

    #[test]
    #[cfg(not(windows))]
    fn no_altered_record_panics() {
        let mut log = Vec::new();
        for fields in [
            "call api=cuda step=load function=cuModuleLoad",
            "result call=131136 status=209",
        ] {
            let record = fields.replace(' ', "\0") + "\0";
            log.extend([record.len() as u32 + 8, 1].map(u32::to_ne_bytes).concat());
            log.extend(record.bytes());
        }
        let result = records(&log);
        assert!(result.contains("cuModuleLoad returned 209"), "{result}");

        check("records", 25, any::<(Index, u8)>(), |(place, byte)| {
            let mut altered = log.clone();
            altered[place.index(log.len())] = byte;
            records(&altered);
            Ok(())
        });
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
            let whole = judge(&name, &data);
            if !has_only_checkable_code(&whole) {
                continue;
            }
            let cases = if name.starts_with("fixtures") { 4 } else { 50 };
            check(&name, cases, (any::<Index>(), &size), |(place, size)| {
                let start = place.index(data.len()) / 512 * 512;
                let mut zeroed = data.clone();
                zeroed[start..start.saturating_add(size).min(data.len())].fill(0);

                let after = judge(&name, &zeroed);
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
            let whole = judge(&name, &data);
            check(&name, 8, any::<Index>(), |end| {
                let (kept, lost) = data.split_at(end.index(data.len()));
                let cut = judge(&name, kept);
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
