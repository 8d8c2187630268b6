//! Writes the page of the manual that lists what is known of runtimes.

use super::{Quirk, Refusal, Versions, amd, cuda, rocm};

pub fn markdown() -> String {
    let mut page = String::from(
        "# Runtimes\n\n\
         What kcheck knows of the releases of each runtime. This page is made from `src/base/facts`.\n\n\
         All that it says of ROCm was seen on Linux, or read in the sources for Linux. On Windows, HIP runs on PAL and\n\
         not on HSA, and its loader was not tested. A finding about a file for Windows says when it rests on such a fact.\n\n\
         ## What a release loads\n\n\
         | Form of the code | Fails before | Known to load from | How it is known |\n\
         |---|---|---|---|\n",
    );
    for row in rocm::REQUIREMENTS.iter().chain(cuda::REQUIREMENTS) {
        let works = row
            .known_to_work
            .map_or("no release".into(), |version| version.to_string());
        page += &format!(
            "| {} | {} {} | {works} | {} |\n",
            row.feature, row.platform, row.oldest, row.evidence
        );
    }

    page += "\n## What some releases refuse\n\n\
             | Form of the code | Refused by | How it is known |\n\
             |---|---|---|\n";
    for row in Refusal::all() {
        page += &format!("| {row} | {} | {} |\n", row.releases(), row.evidence);
    }

    page += "\n## GPUs that only some releases know\n\n\
             These were read in the list of GPUs of each release's HSA runtime.\n\n\
             | GPU | ROCm |\n\
             |---|---|\n";
    for row in amd::PROCESSORS
        .iter()
        .filter(|row| row.rocm != Versions::ALL)
    {
        page += &format!("| {} | {} |\n", row.name, row.rocm);
    }

    page += "\nThese were read in the lists of GPUs that come with NVIDIA's drivers.\n\n\
             | GPU | Drivers |\n\
             |---|---|\n";
    for row in cuda::BRANCHES {
        page += &format!("| sm_{} | {row} |\n", row.sm);
    }

    page += "\n## How some releases behave\n\n\
             | Behaviour | Releases | How it is known |\n\
             |---|---|---|\n";
    for row in rocm::QUIRKS {
        page += &format!(
            "| {} | {} | {} |\n",
            description(row.quirk),
            row.quirk.releases(),
            row.evidence
        );
    }
    page
}

fn description(quirk: Quirk) -> &'static str {
    match quirk {
        Quirk::NeedsEveryBundle => "A bundle with no code for the GPU breaks the other bundles",
        Quirk::RefusesRepeatedVariable => "A variable that is registered twice aborts the program",
        Quirk::CrashesWithoutCode => "A launch with no code for the GPU crashes with no message",
        Quirk::NeedsCodeForEveryGpu => {
            "Any GPU without code breaks the others (in later releases, only the first GPU does)"
        }
        Quirk::ReadsCompressedBundlesForEachGpu => {
            "A GPU without code does not break the others if the bundles are compressed"
        }
        Quirk::CrashesOnStrippedCode => "A stripped code object crashes the loader",
    }
}
