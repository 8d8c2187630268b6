//! For AArch64 and Windows, kcheck finds the registrations that a library makes when it is run.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::building::clangs;
use crate::support::{Folder, items, kcheck};

const SOURCES: &str = "$FIXTURES/../tests/runtimes/hosts";
const LEVELS: [&str; 5] = ["-O0", "-O1", "-O2", "-Os", "-Oz"];
/// Compilers write other code for many kernels: they outline calls, and need large frames.
const KERNELS: [usize; 2] = [2, 600];

/// How to build and run the library on one system. `$cc` compiles C, and `$v` is clang's version.
struct System {
    target: &'static str,
    /// Flags that change the host code.
    flags: &'static [&'static str],
    /// Builds the runtime and the program.
    prepare: &'static str,
    /// The ways to link `unit.o`.
    links: &'static [&'static str],
    library: &'static str,
    run: &'static str,
}

const ARM: System = System {
    target: "aarch64-linux-gnu -fPIC",
    flags: &["", "-Xarch_host -mbranch-protection=pac-ret -fvisibility=hidden"],
    prepare: "ld.lld-$v -shared runtime.o -o libamdhip64.so
        ld.lld-$v -shared runtime.o -o libunit.so
        ld.lld-$v -e start --dynamic-linker /lib/ld-linux-aarch64.so.1 -rpath . start.o -L. -lunit -o start",
    links: &[
        "ld.lld-$v -shared -s unit.o -L. -lamdhip64 -rpath . -o libunit.so",
        "ld.lld-$v -shared -s unit.o runtime.o -Bsymbolic -o libunit.so",
    ],
    library: "libunit.so",
    run: "$FIXTURES/../tests/cross/qemu ./start",
};

const WINDOWS: System = System {
    target: "x86_64-pc-windows-msvc",
    flags: &["", "-Xarch_host -march=x86-64-v3 -fno-omit-frame-pointer"],
    prepare: "$cc -fms-extensions $sources/entry.c
        x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,--export-all-symbols,--entry=0,--out-implib,hip.lib \
            runtime.o -lkernel32 -o amdhip64_7.dll
        x86_64-w64-mingw32-gcc -nostdlib -Wl,--entry=start start.o -lkernel32 -o start.exe",
    links: &[
        "lld-link-$v /dll /entry:entry /merge:.CRT=.rdata unit.o entry.o hip.lib /out:unit.dll",
        "lld-link-$v /dll /entry:entry /merge:.CRT=.rdata unit.o entry.o runtime.o \
            $(x86_64-w64-mingw32-gcc -print-file-name=libkernel32.a) /out:unit.dll",
        "x86_64-w64-mingw32-gcc -shared -s unit.o amdhip64_7.dll -o unit.dll",
    ],
    library: "unit.dll",
    run: "$FIXTURES/../tests/windows/wine start.exe",
};

#[test]
#[ignore = "needs the clangs that CLANGS lists, their lld, and qemu"]
fn arm_libraries_register_what_kcheck_finds() {
    compare(&ARM);
}

#[test]
#[ignore = "needs the clangs that CLANGS lists, their lld, MinGW and Wine"]
fn dlls_register_what_kcheck_finds() {
    compare(&WINDOWS);
}

fn compare(system: &System) {
    let clangs = clangs();
    let mut builds = Vec::new();
    for version in clangs.iter().map(|clang| &clang["clang-".len()..]) {
        for level in LEVELS {
            builds.push((version, format!("{level} -DKERNELS={}", KERNELS[1])));
            for flags in system.flags {
                builds.push((version, format!("{level} -DKERNELS={} {flags}", KERNELS[0])));
            }
        }
    }

    let faults = builds
        .par_iter()
        .map(|(version, flags)| faults(system, version, flags));
    let faults: String = faults.collect();
    println!("{} libraries", builds.len() * system.links.len());
    assert!(faults.is_empty(), "{faults}");
}

fn faults(system: &System, version: &str, flags: &str) -> String {
    let (folder, target) = (Folder::new(), system.target);
    let shell = |script: &str| {
        let cc = format!("clang-{version} --target={target} -O1 -ffreestanding -c");
        folder.shell(&format!(
            "v={version} cc='{cc}' sources={SOURCES}\n{script}"
        ))
    };
    shell(&format!(
        "$cc $sources/runtime.c $sources/start.c
        clang-$v -x hip -std=c++17 -w -nogpulib -nogpuinc --offload-arch=gfx90a --target={target} {flags} \
            -c $sources/unmatched.hip -o unit.o
        {}",
        system.prepare
    ));

    let mut faults = String::new();
    for link in system.links {
        let printed = shell(&format!("{link}\n{}", system.run));
        let (seen, found) = (registered(&printed), found_in(&folder, system.library));
        assert!(seen.contains("constant constant"), "{link}: {printed}");
        if seen != found {
            let differences = Vec::from_iter(seen.symmetric_difference(&found).take(3));
            faults += &format!("clang-{version} {flags}, {link}: {differences:?}\n");
        }
    }
    faults
}

/// What the runtime printed, as far as kcheck can show it.
fn registered(printed: &str) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for (kind, name) in printed.lines().filter_map(|line| line.split_once(' ')) {
        if name.contains("absent") {
            lines.insert(format!("missing {name}"));
        } else if kind == "constant" || kind == "global" {
            lines.insert(format!("{kind} {name}"));
        }
    }
    lines
}

fn found_in(folder: &Folder, library: &str) -> BTreeSet<String> {
    let document = kcheck("inspect --variables")
        .arg(library)
        .inside(folder)
        .json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();

    let mut lines = BTreeSet::new();
    for finding in items(&document["findings"]) {
        if finding["rule"] == "missing-device-symbol" {
            let names = items(&finding["symbols"]).iter();
            lines.extend(names.map(|name| format!("missing {}", text(name))));
        }
    }
    for variable in items(&document["variables"]) {
        lines.insert(format!(
            "{} {}",
            text(&variable["kind"]),
            text(&variable["name"])
        ));
    }
    for skip in items(&document["skipped"]) {
        if !skip["location"].is_null() {
            lines.insert(format!("a gap: {}", skip["reason"]));
        }
    }
    lines
}
