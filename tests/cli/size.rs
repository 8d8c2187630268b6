//! `size`: where the bytes are, and the plan to save some.

use serde_json::Value;

use crate::support::{Folder, bytes_of, column, items, kcheck};

fn row<'a>(document: &'a Value, name: &str) -> &'a Value {
    let row = items(&document["rows"])
        .iter()
        .find(|row| row["name"] == name);
    row.unwrap_or_else(|| panic!("no {name} in {document}"))
}

#[test]
fn rows_add_up_to_the_file_in_every_view() {
    for path in [
        "amd/libhealthy.so",
        "amd/libccob3.so",
        "nvidia/sm80-ptx-lz4.fatbin",
        "intel/libsycl-zstd.so",
        "embedded/liball.so",
        "packages/demo-1.0-py3-none-any.whl",
        "packages/demo_1.0_amd64.deb",
    ] {
        for view in ["target", "file", "section", "family"] {
            let document = kcheck(&format!("size {path} --by {view}")).json();
            assert_eq!(document["total"]["stored"], bytes_of(path).len(), "{path}");
            for field in ["stored", "unpacked"] {
                let sizes = items(&document["rows"]).iter().map(|row| &row[field]);
                let sum: u64 = sizes.map(|size| size.as_u64().unwrap()).sum();
                assert_eq!(document["total"][field], sum, "{path} by {view}");
            }
        }
    }
}

#[test]
fn a_plain_code_object_is_all_its_targets() {
    let document = kcheck("size amd/add.hsaco").json();
    assert_eq!(
        row(&document, "gfx90a")["stored"],
        bytes_of("amd/add.hsaco").len()
    );
}

#[test]
fn the_instances_of_a_template_are_one_family() {
    let document = kcheck("size amd/libhealthy.so --by family").json();
    assert!(column(&document["rows"], "name").contains(&"scale"));
    assert_eq!(row(&document, "scale")["count"], 4);
}

#[test]
fn a_share_of_a_compressed_stream_is_called_an_estimate() {
    kcheck("size amd/libccob3.so")
        .run()
        .exits(0)
        .says(&["estimate"]);
    let exact = kcheck("size nvidia/sm80-ptx-lz4.fatbin").run();
    exact.exits(0).omits(&["estimate"]);
}

/// The two files compress very differently, so a share by unpacked size would be far off.
#[test]
fn an_estimate_is_near_what_compressing_without_that_code_saves() {
    let folder = Folder::new();
    folder.copy("amd/many.hsaco", "many.hsaco");
    folder.copy("kernels/occupancy.cubin", "occupancy.cubin");
    let packed_size = |files: &str, name: &str| -> f64 {
        let size = folder.shell(&format!("tar -czf {name} {files}; wc -c <{name}"));
        size.trim().parse().unwrap()
    };
    let both = packed_size("many.hsaco occupancy.cubin", "both.tar.gz");
    let saved = both - packed_size("many.hsaco", "one.tar.gz");

    let document = kcheck("size both.tar.gz").inside(&folder).json();
    let estimate = row(&document, "sm_90")["stored"].as_f64().unwrap();
    assert!(
        (estimate / saved - 1.0).abs() < 0.2,
        "{estimate} for {saved}"
    );
}

fn steps(document: &Value) -> Vec<&str> {
    column(&document["savings"], "kind")
}

#[test]
fn a_plan_for_a_package_adds_up_and_names_its_copies() {
    let folder = Folder::new();
    for name in ["libdemo.so", "libdemo.so.1"] {
        folder.copy("amd/libhealthy.so", format!("demo/{name}"));
    }
    folder.shell("tar -cf demo.tar demo");
    let size = |flags: &str| kcheck(&format!("size demo.tar {flags}")).inside(&folder);

    let document = size("").json();
    assert_eq!(steps(&document), ["identical-files", "compression"]);
    assert_eq!(
        document["savings"][0]["stored"],
        bytes_of("amd/libhealthy.so").len()
    );
    let mut left = document["total"]["stored"].as_u64().unwrap();
    for saving in items(&document["savings"]) {
        left -= saving["stored"].as_u64().unwrap();
        assert_eq!(saving["left"], left);
    }

    size("").run().says(&["The copies are libdemo.so"]);
    size("--limit 1MB").run().says(&["already"]);
    size("--limit 70KB").run().says(&["Step 1 reaches"]);
    size(&format!("--limit {left}"))
        .run()
        .says(&["The first 2 steps reach"]);
    size("--limit 1KB")
        .run()
        .says(&["over the limit", "--keep"]);
}

#[test]
fn compressed_code_is_not_compressed_again() {
    assert!(!steps(&kcheck("size amd/libccob3.so").json()).contains(&"compression"));
}

#[test]
fn the_side_files_of_other_gpus_count_and_go() {
    let document = kcheck("size packages/kpack --keep gfx1100").json();
    let archive = bytes_of("packages/kpack/.kpack/demo_gfx90a.kpack");
    assert_eq!(document["savings"][0]["stored"], archive.len());
}

#[test]
fn relocatable_code_beside_linked_code_is_a_step() {
    // One library has too little of it to be worth a line.
    let folder = Folder::new();
    for name in ["a.so", "b.so", "c.so"] {
        folder.copy("nvidia/librdc.so", name);
    }
    let document = kcheck("size a.so b.so c.so").inside(&folder).json();
    assert!(steps(&document).contains(&"relocatable-code"), "{document}");
}

#[test]
fn keep_is_suggested_only_to_those_who_have_not_given_it() {
    let line = "size amd/libhealthy.so --limit 1KB";
    kcheck(line).run().says(&["--keep estimates"]);
    kcheck(line).arg("--keep=gfx90a").run().omits(&["--keep"]);
}
