//! Libraries whose kernels are in a Tensile folder, or are compiled as they run.

use crate::support::{Folder, kcheck};

const ROCBLAS_FOLDER: &str = "tree/rocblas/5/library";

/// A copy of a fixture as `tree`, and as `tree.tar`, after `damage` has run in `library_folder`.
fn damaged(fixture: &str, library_folder: &str, damage: &str) -> Folder {
    let folder = Folder::new();
    folder.shell(&format!(
        "cp -r $FIXTURES/libraries/{fixture} tree; (cd {library_folder}; {damage}); tar cf tree.tar tree"
    ));
    folder
}

#[test]
fn each_damage_to_a_tensile_folder_fails() {
    let own = "TensileLibrary_Type_SS_gfx90a";
    let fallback = "TensileLibrary_Type_SS_fallback";
    for (damage, rule) in [
        ("rm *".into(), "missing-side-file"),
        ("rm *lazy*".into(), "missing-side-file"),
        ("truncate -s 50 *lazy*".into(), "malformed"),
        (format!("rm {own}.dat"), "missing-side-file"),
        (format!("rm {fallback}.dat"), "missing-side-file"),
        (format!("truncate -s 50 {fallback}.dat"), "malformed"),
        (
            format!("truncate -s 30 {fallback}.dat; truncate -s 200 {fallback}.dat"),
            "malformed",
        ),
        (format!("mv {own}.co {own}.hsaco"), "missing-side-file"),
        (format!("truncate -s 900 {own}.co"), "malformed"),
        (format!("rm {fallback}_gfx90a*"), "missing-side-file"),
        ("rm Kernels.so-000*".into(), "missing-side-file"),
    ] {
        let folder = damaged("blas", ROCBLAS_FOLDER, &damage);
        for input in ["tree", "tree.tar", "tree/librocblas.so.5"] {
            let check = kcheck("check --gpu gfx90a").arg(input).inside(&folder);
            assert_eq!(
                check.alarms(),
                [format!("{rule}:error")],
                "{damage} in {input}"
            );
        }
    }
}

#[test]
fn a_code_object_for_one_xnack_setting_serves_only_that() {
    let folder = damaged("blas", ROCBLAS_FOLDER, "rm *xnack+*");
    for (gpu, status) in [("gfx90a", 0), ("gfx90a:xnack-", 0), ("gfx90a:xnack+", 1)] {
        let check = kcheck("check tree --gpu").arg(gpu).inside(&folder);
        check.run().exits(status);
    }
}

#[test]
fn a_finding_is_placed_at_the_folder_and_names_the_absent_file() {
    let folder = damaged("blas", ROCBLAS_FOLDER, "rm *.co");
    let check = kcheck("check tree --gpu gfx90a").inside(&folder);
    check.run().says(&[
        "in    tree/rocblas/5/library/TensileLibrary*",
        "TensileLibrary_Type_SS_gfx90a.co",
    ]);
}

#[test]
fn hipblaslt_needs_its_mapping_and_does_not_look_below_its_folder() {
    for (damage, status) in [
        ("true", 0),
        ("rm *Mapping.dat", 1),
        ("mkdir gfx90a; mv *.* gfx90a", 1),
    ] {
        let folder = damaged("blaslt", "tree/hipblaslt/library", damage);
        let check = kcheck("check tree --gpu gfx90a").inside(&folder);
        check.run().exits(status);
    }

    let folder = damaged("blas", ROCBLAS_FOLDER, "mkdir gfx90a; mv *.* gfx90a");
    let check = kcheck("check tree/librocblas.so.5 --gpu gfx90a").inside(&folder);
    check.run().exits(0);
}

#[test]
fn a_variable_names_the_tensile_folder_only_for_this_machine() {
    for (flag, status) in [("--deps", 0), ("", 1)] {
        kcheck(&format!("check libraries/blas-alone --gpu gfx90a {flag}"))
            .env(
                "ROCBLAS_TENSILE_LIBPATH",
                "libraries/blas/rocblas/5/library",
            )
            .run()
            .exits(status);
    }
}

#[test]
fn the_python_path_tells_a_files_owner_only_for_this_machine() {
    let folder = Folder::new();
    folder.shell("cp -r $FIXTURES/programs/site-packages env");
    for (flag, has_owner) in [("--deps", true), ("", false)] {
        let run = kcheck(&format!("check env/imgops/_C.so --gpu gfx1101 {flag}"))
            .env("PYTHONPATH", "env")
            .inside(&folder)
            .run();
        assert_eq!(run.stdout.contains("imgops-rocm 0.4"), has_owner, "{run}");
    }
}

#[test]
fn a_released_baseline_of_a_tensile_folder_still_matches() {
    let folder = damaged("blas", ROCBLAS_FOLDER, "mkdir gfx90a; mv *.* gfx90a");
    folder.write(
        "baseline.json",
        r#"{"version": 1, "findings": [{"file": "rocblas/5/library/gfx90a/TensileLibrary*",
            "rule": "missing-side-file", "case": "no-store", "gpu": "gfx942", "level": "error"}]}"#,
    );
    let check = kcheck("check tree --gpu gfx942 --baseline baseline.json").inside(&folder);
    check.run().exits(0).says(&["accepted"]);
}

#[test]
fn a_library_that_compiles_its_kernels_is_unknown() {
    for inputs in [
        "libraries/libcompiles.so",
        "libraries/librocfft.so.0",
        "libraries/librocfft.so.0 amd/libhealthy.so",
    ] {
        let check = || kcheck(&format!("check {inputs} --gpu gfx1100"));
        assert_eq!(check().verdicts(), "unknown", "{inputs}");
        check()
            .run()
            .exits(0)
            .says(&["compiles kernels at run time"]);
    }
}

#[test]
fn a_package_that_ships_kernels_may_also_link_a_compiler() {
    let folder = Folder::new();
    folder.copy("libraries/libcompiles.so", "tree/libcompiles.so");
    folder.copy("amd/libhealthy.so", "tree/libhealthy.so");
    let check = kcheck("check tree --gpu gfx1100 --runtime rocm-6.4 --strict");
    check.inside(&folder).run().exits(0);
}

#[test]
fn a_library_that_is_known_to_choose_its_kernels_raises_no_alarm() {
    let alarms =
        |name: &str, gpu: &str| kcheck(&format!("check libraries/{name} --gpu {gpu}")).alarms();
    assert!(alarms("libcublas.so.13", "sm_90").is_empty());
    assert_eq!(
        alarms("libmyblas.so.13", "sm_90"),
        ["isa-mismatch:warning", "partial-coverage:warning"]
    );
    assert!(alarms("libcublas.so.13", "sm_75").contains(&"isa-mismatch:error".into()));
}

#[test]
fn a_library_that_opens_a_compiler_by_name_is_not_a_build_for_cpus() {
    let check = kcheck("check support/libopens.so --gpu sm_90 --runtime cuda-12.0").run();
    check
        .exits(0)
        .says(&["compiles kernels at run time", "incomplete"]);
}
