//! kcheck against the vendors' own tools.

use crate::support::{Folder, fixture, items, kcheck};

#[test]
#[ignore = "needs clang-offload-bundler-22"]
fn extract_gives_the_bundlers_bytes() {
    for name in ["add", "add-ccob1", "add-ccob2", "add-ccob3", "add-zlib"] {
        let folder = Folder::new();
        let run = kcheck("extract -o . --target gfx1100")
            .arg(fixture(&format!("amd/{name}.hipfb")))
            .inside(&folder)
            .run();
        folder.shell(&format!(
            "clang-offload-bundler-22 --unbundle --type=o --targets=hipv4-amdgcn-amd-amdhsa--gfx1100 \
             --input=$FIXTURES/amd/{name}.hipfb --output=theirs; cmp theirs {}",
            run.exits(0).stdout
        ));
    }
}

#[test]
#[ignore = "needs cuobjdump"]
fn kernels_and_their_resources_are_cuobjdumps() {
    for name in [
        "libhealthy.so",
        "libpartial.so",
        "librdc.so",
        "rdc.o",
        "unit.o",
        "sm90-zstd.fatbin",
        "resources.cubin",
    ] {
        let listing = Folder::new().shell(&format!("cuobjdump -res-usage $FIXTURES/nvidia/{name}"));
        let words = |entry: &str| {
            entry
                .split_whitespace()
                .take(4)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let mut theirs: Vec<String> = listing.split(" Function ").skip(1).map(words).collect();

        let document = kcheck(&format!("inspect nvidia/{name} --kernels")).json();
        let describe = |kernel: &serde_json::Value| {
            let [name, registers, stack, shared] =
                ["mangled", "registers", "scratch", "shared_memory"].map(|key| &kernel[key]);
            format!(
                "{}: REG:{registers} STACK:{stack} SHARED:{shared}",
                name.as_str().unwrap()
            )
        };
        let mut ours: Vec<String> = items(&document["kernels"]).iter().map(describe).collect();
        ours.sort();
        theirs.sort();
        assert!(!ours.is_empty());
        assert_eq!(ours, theirs, "{name}");
    }
}
