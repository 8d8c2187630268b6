//! `init` records what a release supports, and `check` holds the next one to it.

use crate::support::{Folder, items, kcheck};

/// A project whose `dist` has these fixtures, under these names.
fn project(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write(".git", "");
    release(&folder, files);
    folder
}

fn release(folder: &Folder, files: &[(&str, &str)]) {
    folder.shell("rm -rf dist");
    for (source, name) in files {
        folder.copy(source, format!("dist/{name}"));
    }
}

/// The cases of `support-lost` when `new` follows `old`.
fn losses(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
    let folder = project(old);
    kcheck("init dist").inside(&folder).run().exits(0);
    kcheck("check dist").inside(&folder).run().exits(0);

    release(&folder, new);
    let run = kcheck("check dist --format=json").inside(&folder).run();
    let document = run.json();
    let lost = items(&document["findings"])
        .iter()
        .filter(|finding| finding["rule"] == "support-lost");
    let mut cases =
        Vec::from_iter(lost.map(|finding| finding["case"].as_str().unwrap().to_owned()));
    cases.sort();
    cases.dedup();
    run.exits(i32::from(!cases.is_empty()));
    cases
}

#[test]
fn each_kind_of_loss_fails_and_the_way_back_passes() {
    for (better, worse, expected) in [
        (
            "amd/libhealthy.so",
            "amd/libccob3.so",
            &["newer-runtime"][..],
        ),
        (
            "amd/libhealthy.so",
            "amd/libmissing-kernel.so",
            &["new-warning"],
        ),
        (
            "amd/libhealthy.so",
            "amd/libpartial.so",
            &["fewer-kernels", "new-warning", "newer-runtime"],
        ),
        (
            "amd/libxnack-both.so",
            "amd/libxnack-on.so",
            &["newer-runtime", "setting"],
        ),
        (
            "nvidia/sm80-ptx.fatbin",
            "nvidia/compute80.ptx",
            &["worse-code"],
        ),
    ] {
        let (old, new) = ([(better, "libdemo.so.1.0")], [(worse, "libdemo.so.1.1")]);
        assert_eq!(losses(&old, &new), expected, "{worse}");
        assert_eq!(losses(&new, &old), [""; 0], "{better}");
    }
}

#[test]
fn a_lost_gpu_is_one_error() {
    let check = kcheck("check amd/libv4.so --config ../tests/configs/record-healthy.toml");
    assert_eq!(check.alarms(), ["isa-mismatch:error"]);
}

#[test]
fn a_file_that_lost_its_code_fails_and_a_new_file_passes() {
    let one = [("amd/libhealthy.so", "_a.so"), ("amd/host-only", "_b.so")];
    let two = [
        ("amd/libhealthy.so", "_a.so"),
        ("amd/libhealthy.so", "_b.so"),
    ];
    assert_eq!(losses(&two, &one), ["file"]);
    assert_eq!(losses(&one, &two), [""; 0]);
}

#[test]
fn a_file_keeps_its_name_when_its_tag_or_hash_changes() {
    let named = |module, library| {
        [
            ("amd/libhealthy.so", module),
            ("amd/libhealthy.so", library),
        ]
    };
    let old = named(
        "_C.cpython-311-x86_64-linux-gnu.so",
        "libjpeg.36e11081.so.12",
    );
    assert_eq!(
        losses(&old, &named("_C.so", "libjpeg.4a0b5c81.so.13")),
        [""; 0]
    );
    assert_eq!(losses(&old, &named("_C.abi3.so", "libpng.so.13")), ["file"]);
}

#[test]
fn a_package_with_a_module_for_each_gpu_is_held_to_each_module() {
    let modules = |second| {
        [
            ("nvidia/sm90a.fatbin", "hopper/_C.so"),
            (second, "ampere/_C.so"),
        ]
    };
    let folder = project(&modules("nvidia/sm80.fatbin"));
    kcheck("init dist")
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["exceptions"]);
    kcheck("check dist")
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["accepted:"]);

    release(&folder, &modules("nvidia/sm100f.fatbin"));
    kcheck("check dist")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["no code for sm_80", "ampere/_C.so"]);
}

#[test]
fn a_package_is_missed_only_in_its_folder() {
    let wheel = "packages/demo-1.0-py3-none-any.whl";
    let both = [
        (wheel, "demo-1.0-py3-none-any.whl"),
        (wheel, "extras-1.0-py3-none-any.whl"),
    ];
    let one = [(wheel, "demo-1.1-py3-none-any.whl")];
    assert_eq!(losses(&both, &one), ["package"]);
    assert_eq!(losses(&one, &both), [""; 0]);

    let folder = project(&both);
    kcheck("init dist").inside(&folder).run().exits(0);
    let check = kcheck("check dist/demo-1.0-py3-none-any.whl")
        .inside(&folder)
        .run();
    check.exits(0).says(&["not among the inputs: extras"]);
}

#[test]
fn an_update_keeps_comments_and_exceptions() {
    let folder = project(&[("amd/libhealthy.so", "libdemo.so")]);
    kcheck("init dist").inside(&folder).run().exits(0);
    let edited = folder
        .read("kcheck.toml")
        .replace("gfx90a =", "# Our cluster has these.\ngfx90a =");
    let exception = "\n# Agreed in review.\n[[exceptions]]\nrule = \"long-name\"\npath = \"other.so\"\nreason = \"harmless\"\n";
    folder.write("kcheck.toml", edited + exception);

    release(&folder, &[("amd/libv4.so", "libdemo.so")]);
    kcheck("check dist").inside(&folder).run().exits(1);
    kcheck("init dist --update").inside(&folder).run().exits(0);
    kcheck("check dist").inside(&folder).run().exits(0);

    let updated = folder.read("kcheck.toml");
    assert!(
        updated.contains("# Our cluster has these.\ngfx90a ="),
        "{updated}"
    );
    assert!(
        updated.contains(exception) && !updated.contains("gfx1100"),
        "{updated}"
    );
    kcheck("init dist --update").inside(&folder).run().exits(0);
    assert_eq!(folder.read("kcheck.toml"), updated);
}

#[test]
fn an_update_gives_an_older_config_a_record_of_its_own_gpus() {
    let folder = project(&[("amd/libhealthy.so", "libdemo.so")]);
    let before = "[project]\nname = \"demo\"\n\n[tool.kcheck]\ngpus = [\"gfx90a\"]  # ours\n";
    folder.write(
        "pyproject.toml",
        format!("{before}\n[tool.ruff]\nfix = true\n"),
    );
    kcheck("init dist --update").inside(&folder).run().exits(0);

    let updated = folder.read("pyproject.toml");
    assert!(
        updated.starts_with(before) && updated.contains("[tool.ruff]\nfix = true\n"),
        "{updated}"
    );
    assert!(
        updated.contains("[[tool.kcheck.support]]") && !updated.contains("gfx1100"),
        "{updated}"
    );
    kcheck("check dist").inside(&folder).run().exits(0);
}

#[test]
fn a_library_that_compiles_at_run_time_is_accepted_by_an_exception() {
    let folder = project(&[
        ("amd/libhealthy.so", "libdemo.so"),
        ("libraries/librocfft.so.0", "librocfft.so.0"),
    ]);
    kcheck("check dist --gpu gfx90a --strict")
        .inside(&folder)
        .run()
        .exits(1);
    kcheck("init dist").inside(&folder).run().exits(0);
    assert!(folder.read("kcheck.toml").contains("strict = true"));
    kcheck("check dist")
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["accepted:"]);
}

#[test]
fn new_kernels_for_one_gpus_own_instructions_are_no_loss_to_the_others() {
    let library = |source| [(source, "libdemo.so")];
    let (one, two) = ("support/libspecific1.so", "support/libspecific2.so");
    assert_eq!(losses(&library(one), &library(two)), [""; 0]);

    let (half, fifth) = ("amd/libpartial.so", "support/liblittle.so");
    assert!(losses(&library(half), &library(fifth)).contains(&"fewer-kernels".into()));
}

#[test]
fn a_package_of_shaders_is_held_to_its_files() {
    let one = [("vulkan/libvariants.so", "a.so"), ("amd/host-only", "b.so")];
    let two = [
        ("vulkan/libvariants.so", "a.so"),
        ("vulkan/libvariants.so", "b.so"),
    ];
    assert_eq!(losses(&two, &one), ["file"]);
    assert_eq!(losses(&one, &two), [""; 0]);
}

#[test]
fn a_recorded_runtime_that_is_older_than_its_gpu_is_no_loss() {
    let folder = project(&[("nvidia/sm100.cubin", "k.cubin")]);
    let record = "[[support]]\ngpus.sm_107 = { code = 'compatible', runtime = 'cuda-13.0' }";
    folder.write("kcheck.toml", record);
    kcheck("check dist").inside(&folder).run().exits(0);
}

#[test]
fn kernels_that_are_plain_data_are_held_to_their_runtime() {
    let old = [("support/libdata-7.4.so", "libdemo.so")];
    let new = [("support/libdata-7.8.so", "libdemo.so")];
    assert_eq!(losses(&old, &new), ["newer-runtime"]);
    assert_eq!(losses(&new, &old), [""; 0]);
}

#[test]
fn a_loss_on_several_gpus_says_what_each_has_lost() {
    let folder = project(&[("amd/libccob3.so", "libdemo.so")]);
    let check = |oldest_on_gfx1100: &str| {
        let record = format!(
            "[[support]]
            gpus.gfx90a = {{ code = 'native', runtime = 'rocm-6.2' }}
            gpus.gfx1100 = {{ code = 'native', runtime = 'rocm-{oldest_on_gfx1100}' }}"
        );
        folder.write("kcheck.toml", record);
        kcheck("check dist").inside(&folder).run().exits(1)
    };
    check("6.0").says(&[
        "a newer runtime is needed on gfx90a, gfx1100",
        "for gfx90a: it worked from ROCm 6.2",
        "for gfx1100: it worked from ROCm 6.0",
    ]);
    check("6.2").says(&["  it worked from ROCm 6.2"]);
}
