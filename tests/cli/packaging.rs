//! The forms in which a release is published: rpm, container images, and a pipe.

use crate::support::{Folder, Kcheck, binary, column, kcheck};

/// `libv4.so` lacks gfx1100, and `libhealthy.so` has it.
const LOWEST_LAYER: &str = "mkdir -p 1/opt/old 2/opt/old
    cp $FIXTURES/amd/libv4.so 1/opt/old/libold.so
    cp $FIXTURES/amd/libhealthy.so 1/opt/libnew.so";

/// An image as `docker save` writes it, whose second layer is made by `script` in the folder `2`.
fn saved_image(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "manifest.json",
        r#"[{"RepoTags": ["demo:1"], "Layers": ["b.tar", "a.tar.gz"]}]"#,
    );
    folder.shell(&format!(
        "{LOWEST_LAYER}\n{script}
        tar -C 1 -cf b.tar opt; tar -C 2 -czf a.tar.gz opt
        tar -cf image.tar a.tar.gz b.tar manifest.json"
    ));
    folder
}

fn check_image(folder: &Folder) -> Kcheck {
    kcheck("check image.tar --gpu gfx1100").inside(folder)
}

#[test]
fn a_file_of_a_lower_layer_is_judged() {
    let image = saved_image("touch 2/opt/other");
    check_image(&image)
        .run()
        .exits(1)
        .says(&["isa-mismatch", "opt/old/libold.so"]);
}

#[test]
fn a_file_that_a_higher_layer_deletes_or_replaces_is_not_judged() {
    for script in [
        "touch 2/opt/old/.wh.libold.so",
        "touch 2/opt/old/.wh..wh..opq",
        "rmdir 2/opt/old; touch 2/opt/.wh.old",
        "ln -s ../libnew.so 2/opt/old/libold.so",
        "cp $FIXTURES/amd/host-only 2/opt/old/libold.so",
    ] {
        let document = check_image(&saved_image(script)).json();
        assert_eq!(document["totals"]["images"], 4, "{script}");
        assert_eq!(
            column(&document["verdicts"], "verdict"),
            ["pass"],
            "{script}"
        );
    }
}

#[test]
fn an_oci_archive_is_read_in_the_order_of_its_manifest() {
    let folder = Folder::new();
    let descriptor = |kind: &str, name: &str| {
        format!(r#"{{"mediaType": "application/vnd.oci.image.{kind}", "digest": "sha256:{name}"}}"#)
    };
    let layers = ["bb", "aa"].map(|name| descriptor("layer.v1.tar", name));
    let manifest = descriptor("manifest.v1+json", "cc");
    folder.write("oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
    folder.write("index.json", format!(r#"{{"manifests": [{manifest}]}}"#));
    folder.write(
        "blobs/sha256/cc",
        format!(r#"{{"layers": [{}]}}"#, layers.join(",")),
    );
    folder.shell(&format!(
        "{LOWEST_LAYER}
        touch 2/opt/old/.wh.libold.so
        tar -C 1 -cf blobs/sha256/bb opt; tar -C 2 -cf blobs/sha256/aa opt
        tar -cf image.tar blobs index.json oci-layout"
    ));
    check_image(&folder).run().exits(0).says(&["passed"]);

    folder.shell("rm blobs/sha256/aa; tar -cf image.tar blobs index.json oci-layout");
    check_image(&folder)
        .run()
        .exits(2)
        .says(&["lacks this layer"]);
}

#[test]
fn an_rpm_has_the_code_of_the_library_in_it() {
    let library = kcheck("inspect amd/libhealthy.so").json();
    for name in ["demo", "demo-xz"] {
        let package = kcheck(&format!("inspect packages/{name}-1.0-1.x86_64.rpm")).json();
        assert_eq!(package["totals"], library["totals"]);
    }
}

#[test]
fn a_cut_rpm_does_not_pass() {
    let folder = Folder::new();
    folder.shell("head -c -200 $FIXTURES/packages/demo-1.0-1.x86_64.rpm >demo.rpm");
    let check = kcheck("check demo.rpm --gpu gfx90a").inside(&folder);
    check
        .run()
        .says(&["malformed", "demo.rpm"])
        .omits(&["passed"]);
}

#[test]
fn a_package_can_come_through_a_pipe() {
    let printed = Folder::new().shell(&format!(
        "cat $FIXTURES/packages/tree.tar.gz | '{}' check - --gpu gfx90a",
        binary().display()
    ));
    assert!(
        printed.contains("passed: 1 note; 12 kernels in 4 images"),
        "{printed}"
    );
}

#[test]
fn a_layer_that_is_a_link_to_an_earlier_one_is_applied_again() {
    let folder = saved_image("touch 2/opt/old/.wh.libold.so");
    folder.write(
        "manifest.json",
        r#"[{"Layers": ["b.tar", "a.tar.gz", "again/layer.tar"]}]"#,
    );
    folder.shell(
        "mkdir again; ln -s ../b.tar again/layer.tar
        tar -cf image.tar a.tar.gz b.tar again manifest.json",
    );
    check_image(&folder)
        .run()
        .exits(1)
        .says(&["layer 3", "opt/old/libold.so"]);
}

#[test]
fn a_manifest_without_layers_hides_no_file() {
    let folder = Folder::new();
    folder.write("manifest.json", r#"[{"Layers": []}]"#);
    folder.copy("amd/libhealthy.so", "libdemo.so");
    folder.shell("tar -cf image.tar manifest.json libdemo.so");
    assert_eq!(check_image(&folder).json()["totals"]["images"], 4);
}

#[test]
fn members_that_are_read_while_a_tar_unpacks_give_what_a_plain_tar_gives() {
    let folder = Folder::new();
    // The stream is read in steps of 8 MiB, and this fills more than two.
    for number in 0..6 {
        folder.copy(
            "amd/libpartial.so",
            format!("tree/{number}/libdemo{number}.so"),
        );
        folder.write(format!("tree/{number}/filler"), vec![0; 3 << 20]);
    }
    folder.shell("tar -cf image.tar tree");
    let plain = check_image(&folder).json();

    folder.shell("gzip -1 image.tar; mv image.tar.gz image.tar");
    let packed = check_image(&folder).json();
    assert_eq!(packed["totals"]["images"], 18);
    assert_eq!(packed["findings"], plain["findings"]);
}
