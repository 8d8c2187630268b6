//! `kcheck.toml`.

use crate::support::{Folder, Kcheck, column, fixture, kcheck};

/// The folder has to outlive the run.
fn check(folder: &Folder, config: &str, input: &str) -> Kcheck {
    folder.write("kcheck.toml", config);
    kcheck("check").arg(fixture(input)).inside(folder)
}

fn alarms(config: &str, input: &str) -> Vec<String> {
    check(&Folder::new(), config, input).alarms()
}

#[test]
fn it_names_the_gpus_and_the_runtime_and_flags_go_first() {
    let config = "gpus = ['gfx906']\nruntime = 'rocm-6.1'";
    assert_eq!(alarms(config, "amd/libccob2.so"), ["isa-mismatch:error"]);
    assert_eq!(
        check(&Folder::new(), config, "amd/libccob2.so")
            .arg("--gpu=gfx90a")
            .alarms(),
        ["runtime-too-old:error"]
    );
    check(&Folder::new(), config, "amd/libccob2.so")
        .arg("--no-config")
        .run()
        .exits(0);
}

#[test]
fn it_is_found_from_a_folder_below() {
    let folder = Folder::new();
    folder.copy("amd/add.hsaco", "build/add.hsaco");
    let mut check = check(&folder, "gpus = ['gfx906']", "amd/add.hsaco");
    check.0.current_dir(folder.path("build"));
    check.run().exits(1);
}

#[test]
fn it_sets_levels() {
    assert_eq!(
        alarms("[rules]\nwarnings = 'error'", "spirv/renamed.spv"),
        ["entry-point-mismatch:error"]
    );
    assert_eq!(
        alarms("[rules]\nundefined-symbol = 'warning'", "spirv/import.spv"),
        ["undefined-symbol:warning"]
    );
    assert!(alarms("[rules]\nundefined-symbol = 'off'", "spirv/import.spv").is_empty());
}

#[test]
fn each_budget_fails_just_past_its_limit() {
    let size = std::fs::metadata(fixture("amd/spill.hsaco")).unwrap().len();
    for (budget, used) in [
        ("code-size", size),
        ("scratch", 44),
        ("spills", 10),
        ("name-length", 5),
    ] {
        let with = |limit| alarms(&format!("[budgets]\n{budget} = {limit}"), "amd/spill.hsaco");
        assert!(with(used).is_empty(), "{budget}");
        assert_eq!(
            with(used - 1),
            [if budget == "name-length" {
                "long-name:error"
            } else {
                "over-budget:error"
            }]
        );
    }
}

#[test]
fn an_exception_excuses_only_what_it_matches() {
    let with = |fields: &str| {
        alarms(
            &format!(
                "[[exceptions]]\nrule = 'undefined-symbol'\nreason = 'supplied later'\n{fields}"
            ),
            "spirv/import.spv",
        )
    };
    for fields in ["", "name = 'missing_fn'", "name = 'miss*'\npath = '*.spv'"] {
        assert!(with(fields).is_empty(), "{fields}");
    }
    assert_eq!(
        with("name = 'other_fn'"),
        ["undefined-symbol:error", "unused-exception:warning"]
    );

    // The first is for another job's files. The second names a folder above the given path.
    for fields in ["path = 'amd/*'", "path = 'fixtures/*'"] {
        assert_eq!(with(fields), ["undefined-symbol:error"], "{fields}");
    }
}

#[test]
fn an_exception_for_a_gpu_leaves_the_findings_of_others() {
    let config = "gpus = ['gfx1101', 'gfx1201']\n[[exceptions]]\nrule = 'isa-mismatch'\ngpu = 'gfx1201'\nreason = 'next release'";
    let document = check(&Folder::new(), config, "amd/libhealthy.so").json();
    assert_eq!(column(&document["verdicts"], "verdict"), ["fail", "pass"]);
    assert_eq!(column(&document["accepted"], "gpu"), ["gfx1201"]);
}

#[test]
fn an_exception_for_a_gpu_does_not_excuse_damage() {
    let config =
        "gpus = ['gfx90a']\n[[exceptions]]\nrule = 'malformed'\ngpu = 'gfx90a'\nreason = 'none'";
    assert!(alarms(config, "amd/truncated.hipfb").contains(&"malformed:error".into()));
}

#[test]
fn a_config_that_is_a_dangling_link_or_a_folder_is_an_error() {
    for make in ["ln -s gone kcheck.toml", "mkdir kcheck.toml"] {
        let folder = Folder::new();
        folder.copy("amd/libhealthy.so", "lib.so");
        folder.shell(make);
        kcheck("check lib.so")
            .inside(&folder)
            .run()
            .exits(2)
            .says(&["kcheck.toml"]);
    }
}

#[test]
fn an_exception_for_one_name_leaves_the_others() {
    let config = "gpus = ['gfx1100']\n[[exceptions]]\nrule = 'partial-coverage'\nname = 'kernel_b'\nreason = 'CDNA only'";
    check(&Folder::new(), config, "amd/libpartial.so")
        .run()
        .says(&[
            "helper(int*), scale<float>(float*)\n",
            "1 name with an exception",
        ]);
}

#[test]
fn an_exception_for_one_file_leaves_the_others() {
    let folder = Folder::new();
    folder.write(
        "kcheck.toml",
        "[[exceptions]]\nrule = 'stale-cache-entry'\npath = 'triton-2/**'\nreason = 'old'",
    );
    let check = |paths: &[&str]| {
        paths
            .iter()
            .fold(kcheck("check"), |check, path| check.arg(fixture(path)))
            .inside(&folder)
            .run()
    };
    check(&["packages/triton-2"]).exits(0);
    check(&["packages/triton-2", "packages/triton-3-stale"])
        .exits(1)
        .says(&["triton-3-stale"])
        .omits(&["triton-2"]);
}

#[test]
fn an_exception_is_not_unused_because_its_gpu_was_left_out() {
    let config = "gpus = ['gfx90a', 'gfx1100']\n[[exceptions]]\nrule = 'missing-device-symbol'\nreason = 'CDNA only'";
    assert!(
        check(&Folder::new(), config, "amd/libmissing-kernel.so")
            .arg("--gpu=gfx90a")
            .alarms()
            .is_empty()
    );
}

#[test]
fn a_mistake_is_pointed_at() {
    for (config, words) in [
        ("\ngpu = ['gfx90a']", "unknown field `gpu`"),
        ("[rules]\nlong-names = 'off'", "did you mean 'long-name'"),
        ("[rules]\nlong-name = 'loud'", "not a level"),
        ("\ngpus = ['gfx9OO']", "not a GPU"),
        ("\n[[exceptions]]\nrule = 'long-name'", "reason"),
        ("\nexclude = ['/']", "the pattern is empty"),
        ("\nversion = 2", "upgrade"),
    ] {
        check(&Folder::new(), config, "amd/add.hsaco")
            .run()
            .exits(2)
            .says(&["kcheck.toml:2:", words]);
    }
}

#[test]
fn it_reads_the_same_as_windows_saves_it() {
    assert_eq!(
        alarms("\u{feff}\r\ngpus = ['GFX906']\r\n", "amd/add.hsaco"),
        ["isa-mismatch:error"]
    );
}

#[test]
fn a_name_budget_holds_when_the_rule_is_off() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "lib.so");
    folder.write(
        "kcheck.toml",
        "[rules]\nlong-name = 'off'\n[budgets]\nname-length = 5",
    );
    kcheck("check lib.so")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["error[long-name]"]);
    kcheck("check lib.so --allow long-name")
        .inside(&folder)
        .run()
        .exits(0);
}

#[test]
fn a_finding_on_two_gpus_needs_an_exception_for_each() {
    let folder = Folder::new();
    folder.copy("amd/libccob3.so", "lib.so");
    let exception =
        |gpu| format!("[[exceptions]]\nrule = 'runtime-too-old'\ngpu = '{gpu}'\nreason = 'test'\n");
    let check = || {
        kcheck("check lib.so --gpu gfx90a,gfx1100 --runtime rocm-6.2")
            .inside(&folder)
            .run()
    };
    folder.write("kcheck.toml", exception("gfx1100"));
    check().exits(1).omits(&["unused-exception"]);
    folder.write("kcheck.toml", exception("gfx1100") + &exception("gfx90a"));
    check().exits(0);
}

#[test]
fn a_misspelt_table_is_not_ignored() {
    let check = |table: &str| {
        let folder = Folder::new();
        folder.write(".git", "");
        folder.write("pyproject.toml", format!("[{table}]\nstrict = true\n"));
        folder.copy("amd/add.hsaco", "add.hsaco");
        kcheck("check add.hsaco").inside(&folder).run()
    };
    for table in [
        "tool.kchek",
        "tool.KCheck",
        "tools.kcheck",
        "tool.kcheck_gpu",
        "kcheck",
    ] {
        check(table).exits(2).says(&["[tool.kcheck]", table]);
    }
    check("tool.kcheck").exits(1);
    check("tool.check").exits(0);
}
