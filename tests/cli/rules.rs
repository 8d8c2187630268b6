//! Each rule has inputs that fire it, and near twins that do not.

use crate::support::{column, findings, kcheck};

/// The finding, the arguments that give it, and those of its twin.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str)] = &[
    ("isa-mismatch:error", "amd/libhealthy.so --gpu gfx1101", "amd/libhealthy.so --gpu gfx1100"),
    ("isa-mismatch:error", "amd/libxnack-on.so --gpu gfx90a:xnack-", "amd/libxnack-both.so --gpu gfx90a:xnack-"),
    ("isa-mismatch:note", "amd/libxnack-on.so --gpu gfx90a", "amd/libxnack-both.so --gpu gfx90a"),
    ("isa-mismatch:error", "amd/libgeneric.so --gpu gfx1201", "amd/libgeneric.so --gpu gfx1101"),
    ("isa-mismatch:note", "amd/amdgcnspirv.hipfb --gpu gfx1201", "amd/amdgcnspirv.hipfb --gpu gfx90a"),
    ("isa-mismatch:error", "amd/libv3.so --gpu gfx90a:xnack-", "amd/libv3.so --gpu gfx90a:xnack+"),
    ("isa-mismatch:error", "amd/siblings --gpu gfx906", "amd/siblings --gpu gfx1030"),
    ("isa-mismatch:error", "amd/add.hipfb --gpu sm_90", "amd/add.hipfb nvidia/sm90.cubin --gpu sm_90"),
    ("isa-mismatch:error", "packages/uneven-1.0-py3-none-any.whl --gpu gfx1100", "packages/uneven-1.0-py3-none-any.whl --gpu gfx90a"),
    ("isa-mismatch:error", "intel/dg2.zebin --gpu pvc", "intel/dg2.zebin --gpu dg2"),
    ("isa-mismatch:note", "intel/dg2-ir.zebin --gpu pvc", "intel/dg2-ir.zebin --gpu dg2"),
    ("isa-mismatch:error", "intel/fat-tokens-ir.ar --gpu tgllp", "intel/fat-tokens-ir.ar --gpu dg1"),
    ("isa-mismatch:error", "intel/fat.ar --gpu pvc", "intel/fat.ar --gpu tgllp"),
    ("isa-mismatch:error", "nvidia/sm80.fatbin --gpu sm_90", "nvidia/sm80.fatbin --gpu sm_86"),
    ("isa-mismatch:error", "nvidia/sm87.fatbin --gpu sm_89", "nvidia/sm87.fatbin --gpu sm_87"),
    ("isa-mismatch:error", "nvidia/sm100a.fatbin --gpu sm_103", "nvidia/sm100f.fatbin --gpu sm_103"),
    ("isa-mismatch:note", "nvidia/sm80-ptx.fatbin --gpu sm_90", "nvidia/sm80-ptx.fatbin --gpu sm_80"),
    ("isa-mismatch:error", "nvidia/unlinked.cubin --gpu sm_90", "nvidia/sm90.cubin --gpu sm_90"),
    ("isa-mismatch:error", "nvidia/lto90.fatbin --gpu sm_90", "nvidia/rdc.o --gpu sm_90"),
    ("isa-mismatch:note", "nvidia/empty.fatbin nvidia/libhealthy.so --gpu sm_90", "nvidia/empty.fatbin nvidia/libhealthy.so --gpu sm_80"),
    ("isa-mismatch:error", "nvidia/empty.fatbin amd/add.hsaco --gpu sm_80", "nvidia/sm80.fatbin amd/add.hsaco --gpu sm_80"),
    ("isa-mismatch:error", "spirv/shader.spv nvidia/sm90.cubin --gpu gfx90a", "spirv/shader.spv --gpu gfx90a"),
    ("no-device-code:error", "nvidia/empty.fatbin", "spirv/export.spv"),
    ("runtime-too-old:error", "amd/add-v6.hsaco --runtime rocm-6.2,rocm-6.1", "amd/add-v6.hsaco --runtime rocm-6.2,cuda-6.1"),
    ("partial-coverage:warning", "amd/libpartial.so --gpu gfx1100", "amd/libpartial.so --gpu gfx90a"),
    ("partial-coverage:warning", "amd/libempty-gfx1100.so --gpu gfx1100", "amd/libempty-gfx1100.so --gpu gfx90a"),
    ("partial-coverage:error", "amd/libpartial.so --gpu gfx1100 --runtime rocm-6.0", "amd/libhealthy.so --gpu gfx1100 --runtime rocm-6.0"),
    ("partial-coverage:warning", "nvidia/libpartial.so --gpu sm_90", "nvidia/libpartial.so --gpu sm_80"),
    ("target-mislabelled:error", "amd/mislabelled.hipfb", "amd/add.hipfb"),
    ("duplicate-symbol:error", "amd/duplicate.hsaco", "amd/add.hsaco"),
    ("duplicate-symbol:error", "spirv/duplicate.spv", "spirv/two-stages.spv"),
    ("duplicate-symbol:warning", "amd/libtemplate-differs.so", "amd/libtemplate-moved.so"),
    ("duplicate-symbol:warning", "amd/libtemplate-arguments.so", "amd/libtemplate-moved.so"),
    ("duplicate-symbol:warning", "amd/libpartial.so", "amd/libpartial.so --gpu gfx90a"),
    ("duplicate-symbol:warning", "amd/libscale-c.so amd/libscale-d.so", "amd/libscale-c.so amd/libscale-e.so"),
    ("duplicate-symbol:warning", "nvidia/libscale-c.so nvidia/libscale-d.so", "nvidia/libscale-c.so nvidia/libscale-e.so"),
    ("duplicate-symbol:warning", "nvidia/libpartial.so", "nvidia/libtemplate-moved.so"),
    ("duplicate-symbol:warning", "amd/libdependencies-called.so", "amd/libdependencies-moved.so"),
    ("duplicate-symbol:warning", "amd/libdependencies-listed.so", "amd/libdependencies-moved.so"),
    ("duplicate-symbol:warning", "amd/libdependencies-shared.so", "amd/libdependencies-moved.so"),
    ("duplicate-symbol:warning", "amd/libcompany-factor.so", "amd/libcompany-rival.so"),
    ("duplicate-symbol:warning", "amd/libcompany-factor.so", "amd/libcompany-padded.so"),
    ("duplicate-symbol:warning", "nvidia/libliteral-differs.so", "nvidia/libtemplate-moved.so"),
    ("duplicate-symbol:note", "amd/libhealthy.so", "amd/libscale-c.so"),
    ("long-name:note", "spirv/name-253.spv", "spirv/name-252.spv"),
    ("long-name:warning", "spirv/name-65536.spv", "spirv/name-65535.spv"),
    ("long-name:error", "spirv/name-252.spv --max-name-length 251", "spirv/name-252.spv --max-name-length 252"),
    ("undefined-symbol:error", "amd/undefined.hsaco", "amd/undefined-unused.hsaco"),
    ("undefined-symbol:error", "amd/undefined.hsaco", "amd/module-22.bc"),
    ("undefined-symbol:error", "spirv/import.spv", "spirv/import.spv spirv/export.spv"),
    ("undefined-symbol:error", "spirv/import.spv", "spirv/builtin.spv"),
    ("undefined-symbol:error", "spirv/import.spv", "spirv/dead-import.spv"),
    ("undefined-symbol:error", "nvidia/undefined.ptx", "nvidia/resources.ptx nvidia/resources.cubin"),
    ("entry-point-mismatch:warning", "spirv/renamed.spv", "spirv/named.spv"),
    ("entry-point-mismatch:warning", "spirv/linkage-name.spv", "spirv/linkage-same.spv"),
    ("entry-point-mismatch:warning", "spirv/two-entries.spv", "spirv/ok.spv"),
    ("entry-point-mismatch:warning", "spirv/glcompute.spv", "spirv/shader.spv"),
    ("variable-registered-twice:warning", "amd/libinline-twice.so", "amd/libinline-once.so"),
    ("variable-registered-twice:error", "amd/libinline-twice.so --runtime rocm-6.2", "amd/libinline-once.so --runtime rocm-6.2"),
    ("variable-registered-twice:note", "amd/libinline-twice.so --runtime rocm-6.3", "amd/libinline-once.so --runtime rocm-6.3"),
    ("variable-registered-twice:warning", "amd/libweak-a.so amd/libweak-b.so", "amd/libweak-a.so"),
    ("missing-device-symbol:warning", "amd/libmissing-kernel.so --gpu gfx1100", "amd/libmissing-kernel.so --gpu gfx90a"),
    ("missing-device-symbol:warning", "amd/libmissing-kernel.so", "amd/libvariables.so"),
    ("missing-device-symbol:warning", "nvidia/libmissing-kernel.so --gpu sm_90", "nvidia/libmissing-kernel.so --gpu sm_80"),
    ("runtime-too-old:error", "amd/add-v5.hsaco --runtime rocm-5.2", "amd/add.hsaco --runtime rocm-5.2"),
    ("runtime-too-old:error", "amd/add-v6.hsaco --runtime rocm-6.1", "amd/add-v6.hsaco --runtime rocm-6.2"),
    ("runtime-too-old:error", "amd/libccob2.so --runtime rocm-6.1", "amd/libccob2.so --runtime rocm-6.2"),
    ("runtime-too-old:error", "amd/libccob3.so --runtime rocm-6.3", "amd/libccob3.so --runtime rocm-7.2"),
    ("runtime-too-old:note", "amd/libccob3.so --runtime rocm-7.0", "amd/libccob3.so --runtime rocm-7.2"),
    ("runtime-too-old:error", "amd/libgeneric.so --runtime rocm-6.3", "amd/libgeneric.so --runtime rocm-6.4"),
    ("runtime-too-old:error", "nvidia/version-9.4.ptx --runtime cuda-13.0", "nvidia/compute80.ptx --runtime cuda-13.0"),
    ("runtime-too-old:error", "nvidia/sm90-zstd.fatbin --runtime cuda-12.2", "nvidia/sm90-lz4.fatbin --runtime cuda-12.2"),
    ("runtime-too-old:error", "nvidia/sm80-ptx.fatbin --gpu sm_90 --runtime cuda-12.4", "nvidia/sm80-ptx.fatbin --gpu sm_80 --runtime cuda-12.4"),
    ("resource-limit:error", "amd/lds-over.hsaco --gpu gfx90a", "amd/lds-64k.hsaco --gpu gfx90a"),
    ("resource-limit:error", "packages/triton-3-shared --gpu gfx1100", "packages/triton-3 --gpu gfx1100"),
    ("missing-side-file:error", "packages/kpack --gpu gfx942", "packages/kpack --gpu gfx90a"),
    ("missing-side-file:error",
     "packages/kpack_host-1.0-py3-none-any.whl packages/kpack_gfx90a-1.0-py3-none-any.whl --gpu gfx1100",
     "packages/kpack_host-1.0-py3-none-any.whl packages/kpack_gfx1100-1.0-py3-none-any.whl --gpu gfx1100"),
    ("missing-side-file:error", "packages/tensile --gpu gfx942", "packages/tensile --gpu gfx90a"),
    ("missing-side-file:error", "packages/tensile-incomplete --gpu gfx1100", "packages/tensile-incomplete --gpu gfx90a"),
    ("stale-cache-entry:error", "packages/triton-2", "packages/triton-2-healthy"),
    ("stale-cache-entry:error", "packages/triton-3-stale", "packages/triton-3"),
    ("malformed:error", "amd/truncated.hipfb", "amd/add.hipfb"),
    ("malformed:error", "amd/no-metadata.hsaco", "amd/add.hsaco"),
    ("malformed:warning", "amd/stripped.hsaco", "amd/add.hsaco"),
    ("malformed:error", "spirv/truncated.spv", "spirv/unknown-opcode.spv"),
    ("unsupported:warning", "amd/unknown-payload.hipfb", "amd/future-gpu.hipfb"),
    ("no-device-code:error", "amd/host-only", "amd/host-only amd/no-pie"),
];

/// These need a config or a runtime: see `config.rs`, `hang.rs` and `tests/runtimes`.
const TESTED_ELSEWHERE: [&str; 4] = ["over-budget", "load-failed", "kernel-dropped", "unused-exception"];

#[test]
fn each_case_fires_and_its_twin_does_not() {
    for (finding, faulty, twin) in CASES {
        let run = kcheck(&format!("check {faulty} --format json")).run();
        assert!(findings(&run.json()).contains(&finding.to_string()), "no {finding} from {run}");
        run.exits(finding.ends_with(":error").into());

        let run = kcheck(&format!("check {twin} --format json")).run().exits(0);
        let is_quiet = |found: &String| found != finding && found.ends_with(":note");
        assert!(findings(&run.json()).iter().all(is_quiet), "{run}");
    }
}

#[test]
fn no_rule_lacks_a_case() {
    for rule in column(&kcheck("explain").json()["rules"], "rule") {
        assert!(TESTED_ELSEWHERE.contains(&rule) || CASES.iter().any(|case| case.0.starts_with(rule)), "{rule}");
    }
}

#[test]
fn a_finding_says_what_where_how_it_shows_and_the_fix() {
    let expected = "\
warning[partial-coverage]: 3 of 6 kernels have no code for gfx1100
  in    amd/libpartial.so > .hip_fatbin > bundle 2, built for gfx90a
        helper(int*), kernel_b(int*), scale<float>(float*)
  seen  as \"invalid device function\" at launch
  fix   build that source file with --offload-arch=gfx1100
";
    kcheck("check amd/libpartial.so --gpu gfx1100").run().exits(0).says(&[expected]);
}

#[test]
fn a_mismatch_names_the_near_miss() {
    kcheck("check amd/libxnack-on.so --gpu gfx90a:xnack-").run().says(&["needs xnack on", "HSA_XNACK=1"]);
    kcheck("check amd/libhealthy.so --gpu gfx1101").run().says(&["HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
    let two_gpus = kcheck("check amd/libhealthy.so --rocminfo rocminfo/gfx1100-gfx1036.txt").run();
    two_gpus.exits(1).says(&["integrated GPU", "HIP_VISIBLE_DEVICES=0"]);
    kcheck("check nvidia/sm100a.fatbin --gpu sm_103").run().says(&["the a of sm_100a"]);
}

#[test]
fn builds_for_different_runtimes_are_never_loaded_together() {
    let folder = crate::support::Folder::new();
    for (names, alarms) in [(["libdemo_rocm64.so", "libdemo_rocm70.so"], 0), (["libdemo1.so", "libdemo2.so"], 1)] {
        let paths = [folder.copy("amd/libscale-c.so", names[0]), folder.copy("amd/libscale-d.so", names[1])];
        assert_eq!(kcheck("check").arg(&paths[0]).arg(&paths[1]).alarms().len(), alarms);
    }
}

#[test]
fn copies_that_only_their_source_files_may_set_apart_are_not_judged() {
    let is_unchecked = |library: &str| {
        let document = kcheck(&format!("check {library}")).json();
        assert!(findings(&document).iter().all(|finding| finding.ends_with(":note")), "{library}");
        column(&document["skipped"], "rule").contains(&"duplicate-symbol")
    };
    for library in ["amd/libcompany-rival.so", "nvidia/libcompany-calls.so", "nvidia/libcompany-indexes.so"] {
        assert!(is_unchecked(library), "{library}");
    }
    for library in ["amd/libcompany-padded.so", "nvidia/libcompany-prints.so"] {
        assert!(!is_unchecked(library), "{library}");
    }
}

#[test]
fn arguments_that_the_runtime_adds_are_not_the_kernels_own() {
    kcheck("check amd/libtemplate-arguments.so").run().says(&["differ in arguments"]);
    kcheck("check amd/libtemplate-hidden.so").run().says(&["differ in code"]).omits(&["differ in arguments"]);
}

#[test]
fn constructors_are_found_in_a_section_of_plain_type() {
    let mut library = crate::support::bytes_of("amd/libinline-twice.so");
    let headers = u64::from_le_bytes(library[40..48].try_into().unwrap()) as usize;
    let (init_array, plain) = (14u32.to_le_bytes(), 1u32.to_le_bytes());
    let header = library[headers..].chunks_mut(64).find(|header| header[4..8] == init_array).unwrap();
    header[4..8].copy_from_slice(&plain);
    let folder = crate::support::Folder::new();
    assert_eq!(kcheck("check").arg(folder.write("lib.so", library)).alarms(), ["variable-registered-twice:warning"]);
}

#[test]
fn each_gpu_has_its_own_verdict() {
    let document = kcheck("check amd/libhealthy.so --gpu gfx90a,gfx906").json();
    assert_eq!(column(&document["verdicts"], "verdict"), ["pass", "fail"]);
}

#[test]
fn a_gpu_whose_code_was_not_read_gets_no_pass() {
    let document = kcheck("check amd/unknown-payload.hipfb --gpu gfx90a,gfx1100").json();
    assert_eq!(column(&document["verdicts"], "verdict"), ["pass", "unknown"]);
}

#[test]
fn a_fault_in_the_fallback_spares_a_gpu_with_its_own_code() {
    let document = kcheck("check amd/libnative-generic.so --gpu gfx1100,gfx1101 --runtime rocm-6.3").json();
    assert_eq!(column(&document["verdicts"], "verdict"), ["pass", "fail"]);
}

#[test]
fn what_was_not_checked_is_shown() {
    let skipped = |line| column(&kcheck(line).json()["skipped"], "rule").join(" ");
    assert_eq!(skipped("check amd/libhealthy.so --gpu gfx90a --runtime rocm-6.2"), "load-failed kernel-dropped");
    assert!(skipped("check amd/libhealthy.so").starts_with("isa-mismatch runtime-too-old partial-coverage"));
    assert_eq!(skipped("check nvidia/libhealthy.so --gpu sm_90 --runtime cuda-13.0"), "load-failed kernel-dropped");
    assert!(skipped("check amd/libtemplate-versions.so --gpu gfx90a").contains("duplicate-symbol"));
    assert!(skipped("check spirv/ok.spv --gpu dg2").contains("resource-limit"));
    for line in ["check amd/libaarch64.so", "check amd/windows.dll", "check amd/unit.o"] {
        assert!(skipped(line).contains("variable-registered-twice missing-device-symbol duplicate-symbol"), "{line}");
    }
}

#[test]
fn deny_and_allow_change_the_verdict() {
    kcheck("check spirv/renamed.spv --deny warnings").run().exits(1);
    kcheck("check spirv/renamed.spv --deny warnings --allow entry-point-mismatch").run().exits(0);
    kcheck("check spirv/name-253.spv --deny warnings").run().exits(0);
    kcheck("check spirv/name-253.spv --deny long-name").run().exits(1);
    kcheck("check spirv/import.spv --allow undefined-symbol").run().exits(0).says(&["undefined-symbol: turned off"]);
    kcheck("check spirv/ok.spv --allow long-names").run().exits(2).says(&["did you mean 'long-name'"]);
}
