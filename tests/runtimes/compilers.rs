//! Registrations are recovered from stripped binaries, however they were compiled and linked.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::building::clangs;
use crate::support::{Folder, column, items, kcheck};

const COMMON: &str = "-w -nogpulib --offload-arch=gfx90a";

#[test]
#[ignore = "needs the clangs that CLANGS lists, their lld, and libamdhip64"]
fn every_build_gives_the_same_registrations() {
    let mut builds = Vec::new();
    for clang in clangs() {
        for level in ["-O0", "-O1", "-O2", "-O3", "-Os"] {
            for calls in ["", "-fno-plt"] {
                for (code, kind) in [
                    ("-fPIC", "-shared"),
                    ("-fPIE", "-pie"),
                    ("-fno-pic", "-no-pie"),
                ] {
                    builds.extend(["", "-fgpu-rdc"].map(|rdc| {
                        (
                            format!("{clang} {COMMON} {level} {calls} {code} {rdc}"),
                            kind,
                        )
                    }));
                }
            }
        }
    }
    let faults: String = builds
        .par_iter()
        .map(|(clang, kind)| faults(clang, kind))
        .collect();
    println!("{} binaries", builds.len() * 4);
    assert!(faults.is_empty(), "{faults}");
}

fn faults(clang: &str, kind: &str) -> String {
    let (folder, is_rdc) = (Folder::new(), clang.ends_with("rdc"));
    let compile = format!(
        "{clang} -x hip -std=c++17 -nogpuinc -c $FIXTURES/../tests/runtimes/registrations.hip"
    );
    folder.shell(&format!(
        "{compile} -DPART=a -DFACTOR=2 -o a.o; {compile} -DPART=b -DFACTOR=3 -o b.o"
    ));
    let mut faults = String::new();
    for linker in ["bfd", "lld"] {
        for relocations in ["", "-Wl,-z,pack-relative-relocs"] {
            let link = format!("{clang} {kind} -s -fuse-ld={linker} {relocations}");
            folder.shell(&format!(
                "{link} --hip-link -no-hip-rt a.o b.o -lamdhip64 -o out"
            ));
            let found = summary(&kcheck("inspect out --variables").inside(&folder).json());
            let shared = if is_rdc {
                ("variable-registered-twice", "twice")
            } else {
                ("duplicate-symbol", "_Z6sharedIiEvPT_")
            };
            let expected = json!({
                "missing-device-symbol": ["constant_b", "kernel_b", "managed_b", "plain_b"],
                shared.0: [shared.1],
                "kinds": ["constant", "managed", "global"],
            });
            if found != expected {
                faults += &format!("{link}: {found}\n");
            }
        }
    }
    faults
}

fn summary(document: &Value) -> Value {
    let variables = &document["variables"];
    let kind = |name| {
        column(variables, "name")
            .iter()
            .position(|own| *own == name)
            .map(|index| &variables[index]["kind"])
    };
    let mut summary = json!({"kinds": (["constant_a", "managed_a", "plain_a"].map(kind))});
    for finding in items(&document["findings"])
        .iter()
        .filter(|finding| finding["level"] != "note")
    {
        summary[finding["rule"].as_str().unwrap()] = finding["symbols"].clone();
    }
    for skip in items(&document["skipped"])
        .iter()
        .filter(|skip| !skip["location"].is_null())
    {
        summary["skipped"] = skip["reason"].clone();
    }
    summary
}
