//! Files of which a program opens only those that suit its GPU.

use crate::support::{Folder, bytes_of, kcheck};

#[test]
fn a_pass_that_rests_on_a_sibling_says_so() {
    let folder = Folder::new();
    folder.copy("nvidia/sm80.cubin", "add_sm80.cubin");
    folder.copy("nvidia/sm90.cubin", "add_sm90.cubin");
    let check = kcheck("check . --gpu sm_90 --strict").inside(&folder).run();
    check.exits(0).says(&[
        "add_sm80.cubin",
        "sibling file",
        "differ only in the name of a target",
    ]);
}

#[test]
fn a_folder_of_cubins_is_a_choice_only_if_no_gpu_has_every_kernel() {
    let status = |names: &[(&str, &str)]| {
        let folder = Folder::new();
        for (gpu, name) in names {
            folder.write(name, bytes_of(&format!("nvidia/{gpu}.cubin")));
        }
        kcheck("check . --gpu sm_80,sm_90")
            .inside(&folder)
            .run()
            .status
    };
    assert_eq!(
        status(&[
            ("sm80", "attendSm80Tile64.cubin"),
            ("sm90", "attendSm90Tile128.cubin")
        ]),
        0
    );
    assert_eq!(
        status(&[
            ("sm80", "addSm80.cubin"),
            ("sm90", "addSm90.cubin"),
            ("sm90", "mulSm90.cubin")
        ]),
        1
    );
    assert_eq!(
        status(&[("sm80", "attend64.cubin"), ("sm90", "attend128.cubin")]),
        1
    );
}

#[test]
fn a_folder_groups_its_files_only_if_it_is_one_of_several_for_one_gpu_each() {
    let folder = Folder::new();
    let check = |path| {
        kcheck("check --gpu gfx1100")
            .arg(path)
            .inside(&folder)
            .run()
    };
    folder.copy("amd/spill.hsaco", "build-gfx90a/other.hsaco");
    folder.copy("amd/add.hipfb", "build-gfx90a/add.hipfb");
    check("build-gfx90a").says(&["error[isa-mismatch]"]);
    folder.copy("amd/spill.hsaco", "kernels/gfx90a/tuned/other.hsaco");
    folder.copy(
        "amd/siblings/add-gfx1100.hsaco",
        "kernels/gfx1100/add.hsaco",
    );
    check("kernels").exits(0).omits(&["error[isa-mismatch]"]);
    folder.copy("amd/add.hsaco", "gfx90a-job/out/one.hsaco");
    folder.copy("amd/siblings/add-gfx1100.hsaco", "gfx90a-job/out/two.hsaco");
    // The two share a kernel's name, which does not make one stand in for the other.
    check("gfx90a-job").exits(1).says(&["one.hsaco"]);
}

#[test]
fn a_package_does_not_borrow_from_another_with_the_same_paths() {
    for (tree, lost) in [
        ("packages/kpack", ".kpack/*gfx1100*"),
        ("packages/tensile", "*gfx1100.co"),
        ("amd/siblings", "*gfx1100*"),
    ] {
        let folder = Folder::new();
        folder.shell(&format!(
            "cp -r $FIXTURES/{tree} tree; mkdir dist; tar cf dist/cp311.tar tree; tar cf dist/cp312.tar tree"
        ));
        kcheck("check dist --gpu gfx1100")
            .inside(&folder)
            .run()
            .exits(0);
        folder.shell(&format!("rm tree/{lost}; tar cf dist/cp312.tar tree"));
        kcheck("check dist --gpu gfx1100")
            .inside(&folder)
            .run()
            .exits(1)
            .says(&["cp312.tar"]);
    }
}

#[test]
fn builds_for_different_runtimes_are_never_loaded_together() {
    let folder = Folder::new();
    for (names, alarms) in [
        (["libdemo_rocm64.so", "libdemo_rocm70.so"], 0),
        (["libdemo1.so", "libdemo2.so"], 1),
    ] {
        let paths = [
            folder.copy("amd/libscale-c.so", names[0]),
            folder.copy("amd/libscale-d.so", names[1]),
        ];
        assert_eq!(
            kcheck("check").arg(&paths[0]).arg(&paths[1]).alarms().len(),
            alarms
        );
    }
}
