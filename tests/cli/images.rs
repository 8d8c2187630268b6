//! A container image or a root file system is judged by what is in it, and not by this machine.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Folder, Kcheck, kcheck};

/// A system with HIP 6.3 in a folder that only a link and the image's variables lead to. Its
/// library links HIP, and its program that library.
const SYSTEM: &str = "mkdir -p 1/etc 1/usr/lib 1/usr/bin 1/opt/rocm-6.3/lib 1/lib64 2
    echo ID=demo >1/etc/os-release
    ln -s /opt/rocm-6.3 1/opt/rocm
    cp -P $FIXTURES/programs/lib/libamdhip64* 1/opt/rocm-6.3/lib
    cp $FIXTURES/programs/lib/libblas.so 1/usr/lib
    cp $FIXTURES/programs/bin/sound 1/usr/bin
    cp $FIXTURES/programs/lib/libcudart.so.12 1/usr/lib/libc.so.6
    cp 1/usr/lib/libc.so.6 1/lib64/ld-linux-x86-64.so.2";

/// Writes the folder `image` in OCI's layout and the archive `image.tar`, from the files `layers`.
fn write_image(folder: &Folder, layers: &[&str]) {
    let blob = |kind: &str, bytes: Vec<u8>| {
        let digest = Sha256::digest(&bytes);
        let digits = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
        folder.write(format!("image/blobs/sha256/{digits}"), bytes);
        json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": format!("sha256:{digits}")})
    };
    let layer = |name: &&str| blob("layer.v1.tar", std::fs::read(folder.path(name)).unwrap());
    let config = json!({"config": {"Env": ["LD_LIBRARY_PATH=/opt/rocm/lib"]}});
    let manifest = json!({
        "config": blob("config.v1+json", config.to_string().into()),
        "layers": Vec::from_iter(layers.iter().map(layer)),
    });
    let index = json!({"manifests": [blob("manifest.v1+json", manifest.to_string().into())]});
    folder.write("image/index.json", index.to_string());
    folder.write("image/oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
    folder.shell("tar -C image -cf image.tar .");
}

/// An image of [`SYSTEM`], with a second layer that `script` makes in the folder `2`.
fn image(script: &str) -> Folder {
    let folder = Folder::new();
    folder.shell(&format!(
        "{SYSTEM}\n{script}
        tar -C 1 --sort=name -czf 1.tgz .; tar -C 2 -cf 2.tar ."
    ));
    write_image(&folder, &["1.tgz", "2.tar"]);
    folder
}

/// The same check of the archive and of the folder.
fn checks(folder: &Folder, flags: &str) -> [Kcheck; 2] {
    ["image.tar", "image"].map(|path| kcheck(&format!("check {path} {flags}")).inside(folder))
}

#[test]
fn code_is_judged_by_the_runtime_in_the_image_unless_one_is_named() {
    let folder = image("cp $FIXTURES/amd/libccob3.so 2/libnew.so");
    for check in checks(&folder, "--gpu gfx90a") {
        check.run().exits(1).says(&["runtime-too-old", "ROCm 6.3"]);
    }
    for check in checks(&folder, "--gpu gfx90a --runtime rocm-6.4") {
        check.run().exits(0);
    }

    folder.shell("cp 2/libnew.so 1/usr/lib; tar -cf root.tar 1");
    for root in ["1", "root.tar"] {
        let check = kcheck(&format!("check {root} --gpu gfx90a")).inside(&folder);
        assert_eq!(check.alarms(), ["runtime-too-old:error"], "{root}");
    }
}

#[test]
fn libraries_are_searched_for_in_the_image_alone() {
    for check in checks(&image(""), "--gpu gfx90a --deps --strict") {
        check.run().exits(0).says(&["passed"]);
    }

    // This machine has a C library, which does not help.
    let pruned = image("mkdir -p 2/usr/lib; touch 2/usr/lib/.wh.libc.so.6");
    for check in checks(&pruned, "--gpu gfx90a --deps") {
        check.run().exits(1).says(&["will not find libc.so.6"]);
    }
}

#[test]
fn a_root_folder_does_not_lead_to_this_machine() {
    let folder = image("ln -s $FIXTURES/amd/libv4.so 1/usr/lib/libout.so");
    let check = |flags: &str| kcheck(&format!("check 1 --gpu gfx1100 {flags}")).inside(&folder);
    check("").run().exits(0).omits(&["libout.so"]);

    let near_miss = "export LD_LIBRARY_PATH=/opt/rocm-6.3/lib$";
    let run = check("--deps").env("LD_LIBRARY_PATH", folder.path("1/opt/rocm-6.3/lib"));
    run.run().exits(1).says(&["libamdhip64.so.6", near_miss]);
}

#[test]
fn a_file_outlives_the_deletion_of_its_first_name() {
    let linked = "mkdir 1/cache; cp $FIXTURES/amd/libv4.so 1/cache/a.so; touch 2/.wh.cache";
    for check in checks(
        &image(&format!("{linked}; ln 1/cache/a.so 1/usr/b.so")),
        "--gpu gfx1100",
    ) {
        check.run().exits(1).says(&["usr/b.so"]).omits(&["cache"]);
    }
    for check in checks(&image(linked), "--gpu gfx1100") {
        check.run().exits(0);
    }
}

#[test]
fn a_blob_that_does_not_match_its_digest_is_damage() {
    let folder = image("echo text >2/note");
    let blobs = folder.shell("ls image/blobs/sha256");
    for blob in blobs.lines() {
        folder.shell(&format!(
            "blob=image/blobs/sha256/{blob}; mv $blob whole; truncate -r whole $blob
            tar -C image -cf image.tar ."
        ));
        for check in checks(&folder, "--gpu gfx90a") {
            check.run().says(&["error[malformed]", "digest"]);
        }
        folder.shell(&format!("mv whole image/blobs/sha256/{blob}"));
    }
    assert_eq!(blobs.lines().count(), 4);
}

#[test]
fn a_layer_may_be_empty_or_end_with_its_last_file() {
    let folder = Folder::new();
    folder.shell(
        "cp $FIXTURES/amd/add.hsaco .; head -c 1024 /dev/zero >empty
        tar -c add.hsaco | head -c $((512 + $(wc -c <add.hsaco))) >open-ended",
    );
    write_image(&folder, &["empty", "open-ended"]);
    for check in checks(&folder, "--gpu gfx90a --strict") {
        check.run().exits(0);
    }
}

#[test]
fn the_code_in_an_image_folder_can_be_read_again() {
    let folder = image("");
    let [archive, unpacked] = ["image.tar", "image"].map(|path| {
        kcheck(&format!("extract {path} -o {path}.out"))
            .inside(&folder)
            .run()
            .exits(0);
        kcheck(&format!("size {path}"))
            .inside(&folder)
            .run()
            .exits(0)
            .says(&["gfx1100"]);
        folder.shell(&format!(
            "find {path}.out -name '*.hsaco' | sort | xargs cat | cksum"
        ))
    });
    assert_eq!(archive, unpacked);
}
