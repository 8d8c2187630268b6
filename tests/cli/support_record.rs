//! `init` records what a release supports, and `check` holds the next one to it.

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, Kcheck, files_in, fixture, items, kcheck};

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

fn command(folder: &Folder, line: &str) -> Kcheck {
    kcheck(line).inside(folder)
}

/// The cases of `support-lost` when `new` follows `old`.
fn losses(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
    let folder = project(old);
    command(&folder, "init dist").run().exits(0);
    command(&folder, "check dist").run().exits(0);

    release(&folder, new);
    let run = command(&folder, "check dist --format=json").run();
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
    command(&folder, "init dist")
        .run()
        .exits(0)
        .says(&["exceptions"]);
    command(&folder, "check dist")
        .run()
        .exits(0)
        .says(&["accepted:"]);

    release(&folder, &modules("nvidia/sm100f.fatbin"));
    command(&folder, "check dist")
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
    command(&folder, "init dist").run().exits(0);
    let check = command(&folder, "check dist/demo-1.0-py3-none-any.whl").run();
    check.exits(0).says(&["not among the inputs: extras"]);
}

#[test]
fn an_update_keeps_comments_and_exceptions() {
    let folder = project(&[("amd/libhealthy.so", "libdemo.so")]);
    command(&folder, "init dist").run().exits(0);
    let edited = folder
        .read("kcheck.toml")
        .replace("gfx90a =", "# Our cluster has these.\ngfx90a =");
    let exception = "\n# Agreed in review.\n[[exceptions]]\nrule = \"long-name\"\npath = \"other.so\"\nreason = \"harmless\"\n";
    folder.write("kcheck.toml", edited + exception);

    release(&folder, &[("amd/libv4.so", "libdemo.so")]);
    command(&folder, "check dist").run().exits(1);
    command(&folder, "init dist --update").run().exits(0);
    command(&folder, "check dist").run().exits(0);

    let updated = folder.read("kcheck.toml");
    assert!(
        updated.contains("# Our cluster has these.\ngfx90a ="),
        "{updated}"
    );
    assert!(
        updated.contains(exception) && !updated.contains("gfx1100"),
        "{updated}"
    );
    command(&folder, "init dist --update").run().exits(0);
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
    command(&folder, "init dist --update").run().exits(0);

    let updated = folder.read("pyproject.toml");
    assert!(
        updated.starts_with(before) && updated.contains("[tool.ruff]\nfix = true\n"),
        "{updated}"
    );
    assert!(
        updated.contains("[[tool.kcheck.support]]") && !updated.contains("gfx1100"),
        "{updated}"
    );
    command(&folder, "check dist").run().exits(0);
}

#[test]
fn a_library_that_compiles_at_run_time_is_accepted_by_an_exception() {
    let folder = project(&[
        ("amd/libhealthy.so", "libdemo.so"),
        ("libraries/librocfft.so.0", "librocfft.so.0"),
    ]);
    command(&folder, "check dist --gpu gfx90a --strict")
        .run()
        .exits(1);
    command(&folder, "init dist").run().exits(0);
    assert!(folder.read("kcheck.toml").contains("strict = true"));
    command(&folder, "check dist")
        .run()
        .exits(0)
        .says(&["accepted:"]);
}

#[test]
fn a_library_that_opens_a_compiler_by_name_is_not_a_build_for_cpus() {
    let check = kcheck("check support/libopens.so --gpu sm_90 --runtime cuda-12.0").run();
    check
        .exits(0)
        .says(&["compiles kernels at run time", "incomplete"]);
}

#[test]
fn a_gpu_that_gets_little_or_none_of_the_code_does_not_pass() {
    for (input, gpu, verdict) in [
        ("support/liblittle.so", "gfx1100", "unknown"),
        ("amd/libpartial.so", "gfx1100", "pass"),
        ("support/libprobe.so", "sm_61", "unknown"),
        ("support/libprobe.so", "sm_80", "pass"),
    ] {
        let document = kcheck(&format!(
            "check {input} --gpu {gpu} --runtime rocm-6.4,cuda-12.0"
        ))
        .json();
        assert_eq!(
            document["verdicts"][0]["verdict"], verdict,
            "{input} on {gpu}"
        );
    }
}

#[test]
fn private_variables_of_linked_source_files_are_no_duplicates() {
    let check = kcheck("check support/private-tables.cubin --gpu sm_90");
    assert_eq!(check.alarms(), [""; 0]);
}

fn cell(document: &Value, gpu: &str) -> Value {
    let mut cells = items(&document["packages"][0]["verdicts"]).iter();
    cells
        .find(|cell| cell["gpu"] == gpu)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn each_gpu_has_its_own_range_of_runtimes() {
    let kepler = kcheck("matrix support/kepler-7.4.ptx").json();
    assert_eq!(cell(&kepler, "sm_37")["runtime"]["newest"], "11.4");
    assert_eq!(cell(&kepler, "sm_80")["runtime"]["oldest"], "11.4");
    assert_eq!(cell(&kepler, "sm_120")["runtime"]["oldest"], "12.8");
    assert_eq!(
        cell(&kcheck("matrix nvidia/sm80.fatbin").json(), "sm_87")["runtime"]["oldest"],
        "13.2"
    );
}

#[test]
fn no_floor_is_older_than_its_gpu() {
    let folder = Folder::new();
    folder.shell("sed 's/^.version 7.4/.version 7.0/' $FIXTURES/support/kepler-7.4.ptx >k.ptx");
    let ptx = kcheck("matrix k.ptx").inside(&folder).json();
    assert_eq!(cell(&ptx, "sm_80")["runtime"]["oldest"], "11.0");
    assert_eq!(cell(&ptx, "sm_87")["runtime"]["oldest"], "11.4");
    let cubin = kcheck("matrix nvidia/sm100.cubin").json();
    assert_eq!(cell(&cubin, "sm_107")["runtime"]["oldest"], "13.4");

    let folder = project(&[("nvidia/sm100.cubin", "k.cubin")]);
    let record = "[[support]]\ngpus.sm_107 = { code = 'compatible', runtime = 'cuda-13.0' }";
    folder.write("kcheck.toml", record);
    command(&folder, "check dist").run().exits(0);
}

#[test]
fn kernels_that_are_plain_data_have_a_floor() {
    for (input, floor, verdict_on_k80) in [
        ("7.4", "11.4", "pass"),
        ("7.8", "11.8", "unknown"),
        ("both", "11.4", "pass"),
    ] {
        let matrix = kcheck(&format!("matrix support/libdata-{input}.so")).json();
        assert_eq!(cell(&matrix, "sm_80")["runtime"]["oldest"], floor);
        assert_eq!(cell(&matrix, "sm_80")["rules"], Value::Array(Vec::new()));
        assert_eq!(cell(&matrix, "sm_37")["verdict"], verdict_on_k80);
    }

    let old = [("support/libdata-7.4.so", "libdemo.so")];
    let new = [("support/libdata-7.8.so", "libdemo.so")];
    assert_eq!(losses(&old, &new), ["newer-runtime"]);
    assert_eq!(losses(&new, &old), [""; 0]);
}

#[test]
fn ptx_with_no_symbols_sets_no_floor() {
    let matrix = kcheck("matrix support/libhost-unit.so").json();
    assert_eq!(cell(&matrix, "sm_80")["runtime"]["oldest"], "13.0");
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
fn a_function_that_ptxas_defines_is_not_undefined() {
    assert_eq!(
        kcheck("check support/builtin.ptx --gpu sm_100").alarms(),
        [""; 0]
    );
}

#[test]
fn an_unlinked_cubin_hides_the_ptx_beside_it() {
    let check = |gpu| {
        kcheck(&format!(
            "check support/unlinked.fatbin --gpu {gpu} --runtime cuda-13.0"
        ))
    };
    assert_eq!(check("sm_90").alarms(), ["isa-mismatch:error"]);
    check("sm_90").run().says(&["link the device code first"]);
    assert_eq!(check("sm_120").alarms(), ["runtime-too-old:error"]);
}

#[test]
fn the_fix_for_openmp_has_the_option_of_its_compiler() {
    for (input, option) in [
        (
            "stores/libopenmp-gcc.so --gpu gfx942",
            "-foffload-options=amdgcn-amdhsa=-march=gfx942",
        ),
        (
            "support/libopenmp-gcc.so --gpu sm_80,sm_70",
            "-foffload-options=nvptx-none=-march-map=sm_70",
        ),
        (
            "stores/libopenmp-bare.so --gpu gfx942",
            "--offload-arch=gfx942",
        ),
    ] {
        let check = kcheck(&format!("check {input}")).run();
        check.says(&[&format!("build with {option}\n")]);
    }
}

#[test]
fn probes_and_helpers_are_not_support() {
    let document = kcheck("matrix support/libprobe.so").json();
    assert_eq!(cell(&document, "sm_61"), Value::Null);
    assert_eq!(cell(&document, "sm_80")["runtime"]["oldest"], "11.0");
}

#[test]
fn the_matrix_gives_a_share_unless_an_exception_covers_the_rest() {
    kcheck("matrix amd/libpartial.so")
        .run()
        .says(&["50% of kernels"]);

    let folder = Folder::new();
    let config = folder.write(
        "kcheck.toml",
        "[[exceptions]]\nrule = \"partial-coverage\"\nreason = \"chosen at run time\"",
    );
    let matrix = kcheck("matrix amd/libpartial.so --config")
        .arg(config)
        .run();
    matrix.says(&["gfx1100  native"]).omits(&["of kernels"]);
}

#[test]
fn diff_tells_of_a_floor_that_rose_on_some_gpus() {
    let diff = kcheck("diff support/kepler-7.4.ptx support/kepler-7.8.ptx --fail-on runtime").run();
    diff.exits(1)
        .says(&["no CUDA on sm_35, sm_37", "CUDA 11.8", "on sm_50"])
        .omits(&["sm_120"]);
}

#[test]
fn the_matrix_agrees_with_check_in_every_cell() {
    let mut inputs = [
        files_in("fixtures/amd"),
        files_in("fixtures/nvidia"),
        files_in("fixtures/support"),
    ]
    .concat();
    inputs.retain(|path| {
        path.extension()
            .is_some_and(|ending| ending == "so" || ending == "fatbin" || ending == "ptx")
    });
    inputs.push(fixture("libraries/toolkits"));

    inputs.par_iter().for_each(|input| {
        let matrix = kcheck("matrix --format=json").arg(input).run();
        if matrix.status != 0 {
            return;
        }
        let matrix = matrix.json();
        let mut cells = items(&matrix["packages"][0]["verdicts"]).to_vec();
        cells.sort_by_key(|cell| cell["runtime"].to_string());

        for alike in cells.chunk_by(|one, other| one["runtime"] == other["runtime"]) {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            let gpus = Vec::from_iter(alike.iter().map(|cell| text(&cell["gpu"]))).join(",");
            let flag = match &alike[0]["runtime"] {
                Value::Null => String::new(),
                range => format!(
                    "--runtime {}-{}",
                    text(&range["platform"]),
                    text(&range["oldest"])
                ),
            };
            let check = kcheck(&format!("check --gpu {gpus} {flag}"))
                .arg(input)
                .json();
            for own in alike {
                let checked = cell(&check, &text(&own["gpu"]));
                assert_eq!(
                    own["verdict"],
                    checked["verdict"],
                    "{} {own}",
                    input.display()
                );
            }
        }
    });
}
