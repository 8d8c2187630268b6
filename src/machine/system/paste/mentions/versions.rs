//! Finds the versions of runtimes and drivers.

use std::collections::BTreeMap;

use super::leading_number;
use crate::base::facts::{self, Platform, Version, cuda, rocm};
use crate::model::Runtime;

/// How a number tells a release.
#[derive(Clone, Copy)]
enum Form {
    /// `12.4`, `(7, 1)` or CUDA's `12040`.
    Release,
    /// `550.144.03`, or Windows's `32.0.15.6094`.
    NvidiaDriver,
    /// Only the first of those, which no other number looks like.
    LinuxDriver,
}

struct Label {
    platform: Platform,
    form: Form,
    /// What stands before the number.
    texts: &'static [&'static str],
    /// One of these has to be on the line too, since the label alone may mean something else.
    needs: &'static [&'static str],
    /// That may also be so many lines above it.
    reach: usize,
    /// It may be of another installation than the one that a program gets.
    is_inferred: bool,
}

const fn label(platform: Platform, form: Form, texts: &'static [&'static str]) -> Label {
    Label {
        platform,
        form,
        texts,
        needs: &[],
        reach: 0,
        is_inferred: false,
    }
}

/// For each platform, the most telling comes first.
#[rustfmt::skip]
const LABELS: &[Label] = &[
    label(Platform::Cuda, Form::Release, &[
        "cuda umd version", "cuda driver version / runtime version", "cuda driver version", "cuda driver",
        "cudadrivergetversion", "too old (found version", "driver supports cuda", "highest supported cuda version",
    ]),
    // Elsewhere than in nvidia-smi's output, it is the version of a toolkit.
    Label { needs: &["driver version"], reach: 1, ..label(Platform::Cuda, Form::Release, &["cuda version"]) },
    // For an AMD GPU, Ollama has the version of the kernel's driver there.
    Label { needs: &["library=cuda"], ..label(Platform::Cuda, Form::Release, &[" driver="]) },
    label(Platform::Cuda, Form::NvidiaDriver, &[
        "driver version", "driver_version", "driverversion", "kmd version", "nvidia-smi", "kernel module",
        "kernel module for x86_64", "kernel module for aarch64", "driverinfo", "driver", "nvidia", "libcuda.so.",
    ]),
    Label { needs: &["nvidia", "tesla"], reach: 1, ..label(Platform::Cuda, Form::LinuxDriver, &[" ", ","]) },
    label(Platform::Rocm, Form::Release, &[
        "hip runtime version", "+rocm", "libamdhip64.so.", "rocm version", "rocm used to build pytorch", "hip version",
        "torch.version.hip",
    ]),
    Label { is_inferred: true, ..label(Platform::Rocm, Form::Release, &["/opt/rocm-", "rocm"]) },
    Label { needs: &["intel(r)"], reach: 8, ..label(Platform::Intel, Form::Release, &["neo ", "driver version", "intel-opencl-icd"]) },
];

/// What may stand between a label and its number, and how much of it.
const MARKS: &[u8] = b" :=([\"'*`|v";
const MAX_GAP: usize = 80;
/// Intel's compute runtime is numbered by the year and the week.
const INTEL_YEARS: std::ops::Range<u32> = 19..30;
/// After one of these, a version is one that something asks for.
const DEMANDS: [&str; 6] = ["requir", "minimum", "at least", "upgrade", "update", ">="];

/// The first version that follows each label, by the label's place in the table.
#[derive(Default)]
pub struct Versions {
    found: BTreeMap<usize, facts::Versions>,
    /// For each label, the lines since one had a word that it needs.
    since_needed: [Option<usize>; LABELS.len()],
}

impl Versions {
    pub fn read(&mut self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        let line = line.to_ascii_lowercase();
        for (index, label) in LABELS.iter().enumerate() {
            if self.found.contains_key(&index) {
                continue;
            }
            let is_here = label.needs.iter().any(|word| line.contains(word));
            let is_near = self.since_needed[index].is_some_and(|lines| lines < label.reach);
            self.since_needed[index] = match self.since_needed[index] {
                _ if is_here => Some(0),
                lines => lines.map(|lines| lines + 1),
            };
            if (label.needs.is_empty() || is_here || is_near)
                && let Some(versions) = label.read(&line)
            {
                self.found.insert(index, versions);
            }
        }
    }

    pub fn runtimes(&self, source: &str) -> Vec<Runtime> {
        let runtimes = self.found.iter().map(|(&index, &versions)| Runtime {
            is_inferred: LABELS[index].is_inferred,
            ..Runtime::new(LABELS[index].platform, versions, source)
        });
        let mut runtimes = Vec::from_iter(runtimes);
        runtimes.dedup_by_key(|runtime| runtime.platform);
        runtimes
    }
}

impl Label {
    fn read(&self, line: &str) -> Option<facts::Versions> {
        for text in self.texts.iter().filter(|text| line.contains(**text)) {
            for (start, _) in line.match_indices(text) {
                let rest = &line[start + text.len()..];
                let gap = rest
                    .bytes()
                    .take(MAX_GAP)
                    .take_while(|byte| MARKS.contains(byte));
                let rest = &rest[gap.count()..];
                if let Some(versions) = self.versions(rest)
                    && !is_demanded(&line[..start], rest)
                {
                    return Some(versions);
                }
            }
        }
        None
    }

    fn versions(&self, text: &str) -> Option<facts::Versions> {
        let number = leading_number(text);
        match self.form {
            Form::NvidiaDriver => return driver(number),
            Form::LinuxDriver if number.split('.').count() == 3 => return driver(number),
            Form::LinuxDriver => return None,
            Form::Release => {}
        }

        let release = release(text)?;
        let majors = self.platform.releases();
        match self.platform {
            Platform::Intel if !INTEL_YEARS.contains(&release.major) => None,
            Platform::Intel => Some(facts::Versions::release_of(release)),
            _ if release.major < majors.first()?.major
                || release.major > majors.last()?.major + 1 =>
            {
                None
            }
            Platform::Rocm => Some(rocm::releases_with_hip(release)),
            Platform::Cuda => Some(facts::Versions::release_of(release)),
        }
    }
}

fn is_demanded(before: &str, rest: &str) -> bool {
    let sentence = before.rsplit(". ").next().unwrap_or(before);
    let after = &rest[leading_number(rest).len()..];
    DEMANDS.iter().any(|word| sentence.contains(word)) || after.starts_with(" or ")
}

fn release(text: &str) -> Option<Version> {
    let number = leading_number(text);
    if let Some(minor) = text[number.len()..].strip_prefix(", ")
        && number.len() <= 2
    {
        return Version::parse_release(&format!("{number}.{}", leading_number(minor)));
    }
    match number.parse::<u32>() {
        Ok(code) if number.len() == 5 => Some(facts::cuda::version_of_number(code)),
        _ => Version::parse_release(number),
    }
}

fn driver(number: &str) -> Option<facts::Versions> {
    match Vec::from_iter(number.split('.'))[..] {
        // Windows has the driver's own number in the last five digits.
        [_, _, series, build]
            if series.len() == 2 && series.starts_with('1') && build.len() == 4 =>
        {
            cuda::releases_of_driver(&format!("{}{}", &series[1..], &build[..2]))
        }
        [branch, _, ..] if branch.len() == 3 => cuda::releases_of_driver(number),
        _ => None,
    }
}
