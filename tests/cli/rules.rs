//! What the rules say, beyond the pairs of inputs in `tests/cases`.

use crate::support::{Folder, bytes_of, column, findings, kcheck};

#[test]
fn a_finding_says_what_where_how_it_shows_and_the_fix() {
    let expected = "\
warning[partial-coverage]: 3 of 6 kernels have no code for gfx1100
  in    amd/libpartial.so > .hip_fatbin > bundle 2, built for gfx90a
        helper(int*), kernel_b(int*), scale<float>(float*)
  seen  as \"invalid device function\" at launch
  fix   build that source file with --offload-arch=gfx1100
";
    kcheck("check amd/libpartial.so --gpu gfx1100 --runtime rocm-6.3")
        .run()
        .exits(0)
        .says(&[expected]);
}

#[test]
fn a_mismatch_names_the_near_miss() {
    kcheck("check amd/libxnack-on.so --gpu gfx90a:xnack-")
        .run()
        .says(&["needs xnack on", "HSA_XNACK=1"]);
    kcheck("check amd/libhealthy.so --gpu gfx1101")
        .run()
        .says(&["HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
    let two_gpus = kcheck("check amd/libhealthy.so --rocminfo rocminfo/gfx1100-gfx1036.txt").run();
    two_gpus
        .exits(1)
        .says(&["integrated GPU", "HIP_VISIBLE_DEVICES=0"]);
    kcheck("check nvidia/sm100a.fatbin --gpu sm_103")
        .run()
        .says(&["so it runs on that one GPU only"]);
}

#[test]
fn copies_that_only_their_source_files_may_set_apart_are_not_judged() {
    let is_unchecked = |library: &str| {
        let document = kcheck(&format!("check {library}")).json();
        assert!(
            findings(&document)
                .iter()
                .all(|finding| finding.ends_with(":note")),
            "{library}"
        );
        column(&document["skipped"], "rule").contains(&"duplicate-symbol")
    };
    for library in [
        "amd/libcompany-rival.so",
        "nvidia/libcompany-calls.so",
        "nvidia/libcompany-indexes.so",
    ] {
        assert!(is_unchecked(library), "{library}");
    }
    for library in ["amd/libcompany-padded.so", "nvidia/libcompany-prints.so"] {
        assert!(!is_unchecked(library), "{library}");
    }
}

#[test]
fn arguments_that_the_runtime_adds_are_not_the_kernels_own() {
    kcheck("check amd/libtemplate-arguments.so")
        .run()
        .says(&["differ in arguments"]);
    kcheck("check amd/libtemplate-hidden.so")
        .run()
        .says(&["differ in code"])
        .omits(&["differ in arguments"]);
}

#[test]
fn constructors_are_found_in_a_section_of_plain_type() {
    let mut library = bytes_of("amd/libinline-twice.so");
    let headers = u64::from_le_bytes(library[40..48].try_into().unwrap()) as usize;
    let (init_array, plain) = (14u32.to_le_bytes(), 1u32.to_le_bytes());
    let header = library[headers..]
        .chunks_mut(64)
        .find(|header| header[4..8] == init_array)
        .unwrap();
    header[4..8].copy_from_slice(&plain);
    let folder = Folder::new();
    assert_eq!(
        kcheck("check")
            .arg(folder.write("lib.so", library))
            .alarms(),
        ["variable-registered-twice:warning"]
    );
}

#[test]
fn what_was_not_checked_is_shown() {
    let skipped = |line| column(&kcheck(line).json()["skipped"], "rule").join(" ");
    assert_eq!(
        skipped("check amd/libhealthy.so --gpu gfx90a --runtime rocm-6.2"),
        "load-failed kernel-dropped"
    );
    assert!(
        skipped("check amd/libhealthy.so")
            .starts_with("isa-mismatch runtime-too-old partial-coverage")
    );
    assert_eq!(
        skipped("check nvidia/libhealthy.so --gpu sm_90 --runtime cuda-13.0"),
        "load-failed kernel-dropped"
    );
    assert!(skipped("check amd/libtemplate-versions.so --gpu gfx90a").contains("duplicate-symbol"));
    assert!(skipped("check nvidia/compute80.ptx --gpu sm_90").contains("resource-limit"));
    for line in [
        "check amd/windows.obj",
        "check amd/unit.o",
        "check nvidia/librdc.so",
    ] {
        assert!(
            skipped(line)
                .contains("variable-registered-twice missing-device-symbol duplicate-symbol"),
            "{line}"
        );
    }
}

#[test]
fn deny_and_allow_change_the_verdict() {
    kcheck("check spirv/renamed.spv --deny warnings")
        .run()
        .exits(1);
    kcheck("check spirv/renamed.spv --deny warnings --allow entry-point-mismatch")
        .run()
        .exits(0);
    kcheck("check spirv/name-253.spv --deny warnings")
        .run()
        .exits(0);
    kcheck("check spirv/name-253.spv --deny long-name")
        .run()
        .exits(1);
    kcheck("check spirv/import.spv --allow undefined-symbol")
        .run()
        .exits(0)
        .says(&["undefined-symbol: turned off"]);
    kcheck("check spirv/ok.spv --allow long-names")
        .run()
        .exits(2)
        .says(&["did you mean 'long-name'"]);
}

#[test]
fn private_variables_of_linked_source_files_are_no_duplicates() {
    let check = kcheck("check support/private-tables.cubin --gpu sm_90");
    assert_eq!(check.alarms(), [""; 0]);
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
