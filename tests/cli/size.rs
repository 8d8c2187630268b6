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
