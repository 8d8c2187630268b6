//! Occupancy and spills, against what the vendors' compilers and NVIDIA's calculator say.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, items, kcheck, on_this_machine};

const SOURCES: &str = "$FIXTURES/../tests/runtimes";

/// One chip of each generation and of each size of register file, with the modes that it has.
const AMD_BUILDS: &[&str] = &[
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx906",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1010 -mwavefrontsize64",
    "gfx1030",
    "gfx1030 -mcumode",
    "gfx1100",
    "gfx1100 -mwavefrontsize64 -mcumode",
    "gfx1101",
    "gfx1102",
    "gfx1150",
    "gfx1151",
    "gfx1201",
    "gfx1250",
    "gfx11-generic",
    "gfx12-generic",
];

/// A field of each kernel, by the kernel's name.
fn ours(folder: &Folder, arguments: &str, field: &str) -> BTreeMap<String, Value> {
    let document = kcheck(&format!("inspect --kernels {arguments}"))
        .inside(folder)
        .json();

    let mut values = BTreeMap::new();
    for kernel in items(&document["kernels"]) {
        let name = kernel["mangled"].as_str().unwrap();
        values.insert(name.into(), kernel.pointer(field).cloned().into());
    }
    assert!(!values.is_empty());
    values
}

/// Reads a compiler's log, in which each kernel's name follows `start`.
fn theirs(log: &str, start: &str, value_in: fn(&str) -> u64) -> BTreeMap<String, Value> {
    let mut values = BTreeMap::new();
    for entry in log.split(start).skip(1) {
        let name = entry.split_whitespace().next().unwrap();
        values.insert(name.into(), value_in(entry).into());
    }
    values
}

fn differences(
    build: &str,
    ours: &BTreeMap<String, Value>,
    theirs: &BTreeMap<String, Value>,
) -> String {
    assert!(ours.keys().eq(theirs.keys()), "{build}");

    let mut lines = String::new();
    for (name, value) in ours {
        if *value != theirs[name] {
            lines += &format!("{build} {name}: {value}, and they say {}\n", theirs[name]);
        }
    }
    lines
}

fn clangs_occupancy(entry: &str) -> u64 {
    let (_, rest) = entry.split_once("Occupancy [waves/SIMD]:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

fn compare_with_clang(build: &&str) -> String {
    let folder = Folder::new();
    let log = folder.shell(&format!(
        "clang-22 -O1 -w -nogpulib -target amdgcn-amd-amdhsa -mcpu={build} \
         -Rpass-analysis=kernel-resource-usage {SOURCES}/occupancy.cl -o code 2>&1"
    ));
    let theirs = theirs(&log, "Function Name:", clangs_occupancy);
    differences(build, &ours(&folder, "code", "/occupancy/waves"), &theirs)
}

#[test]
#[ignore = "needs clang-22 and its lld"]
fn amd_occupancy_is_clangs() {
    let differences: String = AMD_BUILDS.par_iter().map(compare_with_clang).collect();
    assert!(differences.is_empty(), "{differences}");
}

/// Builds `code` in `folder`, and returns what ptxas says of it.
fn assemble(folder: &Folder, sm: &str) -> String {
    folder.shell(&format!(
        "ptxas -v -arch=sm_{sm} $FIXTURES/kernels/occupancy.ptx -o code 2>&1"
    ))
}

fn spilled_registers(entry: &str) -> u64 {
    let (before, _) = entry.split_once("bytes spill stores").unwrap();
    let bytes: u64 = before.split_whitespace().last().unwrap().parse().unwrap();
    bytes / 4
}

/// The warps on one SM that `cuda_occupancy.h` computes from what ptxas says of each kernel.
fn calculate(
    folder: &Folder,
    log: &str,
    sm: &str,
    block_sizes: &BTreeMap<String, Value>,
    dynamic_shared: u32,
) -> BTreeMap<String, Value> {
    let mut values = BTreeMap::new();
    for entry in log.split("Function properties for").skip(1) {
        let words: Vec<&str> = entry.split([' ', ',', '\n']).collect();
        let before = |word, distance| {
            let position = words.iter().position(|own| *own == word);
            position.map_or("0", |position| words[position - distance])
        };

        let block_size = &block_sizes[words[1]];
        let warps = folder.shell(&format!(
            "./calculator {sm} {} {} {} {block_size} {dynamic_shared}",
            before("registers", 1),
            before("smem", 2),
            before("barriers", 1)
        ));
        values.insert(words[1].into(), warps.parse().unwrap());
    }
    values
}

#[test]
#[ignore = "needs ptxas, a C++ compiler, and CUDA's headers in CUDA_HEADERS"]
fn nvidia_occupancy_is_the_calculators_and_spills_are_those_of_ptxas() {
    let folder = Folder::new();
    folder.shell(&format!(
        "c++ -std=c++17 -w -fno-exceptions -I$CUDA_HEADERS -I$CUDA_HEADERS/cccl \
         {SOURCES}/calculator.cpp -o calculator"
    ));

    let mut lines = String::new();
    for sm in "75 80 86 87 88 89 90 100 103 107 110 120 121".split(' ') {
        let log = assemble(&folder, sm);
        let spills = theirs(&log, "Function properties for", spilled_registers);
        lines += &differences(sm, &ours(&folder, "code", "/spills"), &spills);

        for (block_size, shared) in [(32, 0), (48, 3000), (160, 0), (256, 20_000), (1024, 90_000)] {
            let flags = format!("code --block-size {block_size} --dynamic-shared {shared}");
            let block_sizes = ours(&folder, &flags, "/occupancy/block_size");
            let theirs = calculate(&folder, &log, sm, &block_sizes, shared);
            let ours = ours(&folder, &flags, "/occupancy/waves");
            lines += &differences(&format!("{sm} {flags}"), &ours, &theirs);
        }
    }
    assert!(lines.is_empty(), "{lines}");
}

#[test]
#[ignore = "needs an NVIDIA GPU and ptxas"]
fn occupancy_is_the_drivers_on_this_nvidia_gpu() {
    let folder = Folder::new();
    let machine = on_this_machine("devices").json();
    let gpu = machine["devices"][0]["target"].as_str().unwrap();
    assemble(&folder, gpu.trim_start_matches("sm_"));
    let driver = on_this_machine("load --device 0")
        .arg(folder.path("code"))
        .json();
    let library = driver["load"]["backends"][0]["library"].as_str().unwrap();
    folder.shell(&format!(
        "cc {SOURCES}/programs/occupancy.c {library} -o driver"
    ));

    for (block_size, shared) in [(32, 0), (48, 3000), (160, 0), (256, 15_000), (1024, 9000)] {
        let flags = format!("code --block-size {block_size} --dynamic-shared {shared}");
        let block_sizes = ours(&folder, &flags, "/occupancy/block_size");
        let queries = block_sizes
            .iter()
            .map(|(name, size)| format!(" {name} {size} {shared}"));
        let printed = folder.shell(&format!("./driver code{}", String::from_iter(queries)));

        let ours = ours(&folder, &flags, "/occupancy/waves");
        let warps = Vec::from_iter(ours.values().map(Value::to_string));
        assert_eq!(warps, Vec::from_iter(printed.lines()), "{flags}: {ours:?}");
    }
}
