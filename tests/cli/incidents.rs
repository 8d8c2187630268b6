//! Failures from public bug reports, each from the error that the user saw to its cause.

use crate::support::{findings, kcheck, scripted};

#[test]
fn a_triton_cache_entry_points_at_a_deleted_code_object() {
    kcheck("explain returned NULL without setting an exception")
        .run()
        .says(&["stale-cache-entry"]);
    kcheck("check packages/triton-2").run().exits(1).says(&[
        "triton_add_s",
        "amd_triton_kernel-gone",
        "delete",
    ]);
    assert_eq!(
        findings(&kcheck("check packages/triton-3").json()),
        ["duplicate-symbol:note"]
    );
}

#[test]
fn a_device_library_call_is_left_unresolved() {
    kcheck("explain Unsupported call to __ockl_hsa_signal_cas")
        .run()
        .says(&["undefined-symbol"]);
    kcheck("check amd/undefined.hsaco")
        .run()
        .exits(1)
        .says(&["__ockl_hsa_signal_cas", "device libraries"]);
    kcheck("inspect amd/module-19.bc")
        .run()
        .says(&["imports: __ockl_hsa_signal_cas"]);
}

#[test]
fn kernels_of_a_late_library_are_invalid() {
    kcheck("explain Invalid function passed to hipLaunchKernelGGL.")
        .run()
        .says(&["load-failed", "kcheck load"]);

    // The runtime forgets only what is registered after it starts, so the order has to be right.
    let load = "load --host amd/libv4.so --library $MOCKS/hip.so";
    let run = scripted(&format!("MOCK_FAULT=late {load}")).run().exits(1);
    run.says(&["hipErrorInvalidDeviceFunction", "kernel_a", "0 of 5"]);
    scripted(load).run().exits(0).says(&["5 of 5"]);
}

#[test]
fn an_inline_variable_is_registered_twice() {
    kcheck("explain Cannot register Static Global Var, error:13")
        .run()
        .says(&["variable-registered-twice"]);
    let run = kcheck("check amd/libinline-twice.so --runtime rocm-6.0").run();
    run.exits(1)
        .says(&["shared_value", "Cannot register Static Global Var"]);
}

#[test]
fn a_kernel_with_a_259_byte_name_is_not_found() {
    kcheck("explain 0x78000011")
        .run()
        .says(&["kernel-dropped", "entry-point-mismatch"]);

    // The length alone is harmless; the fault is a driver that leaves the kernel out.
    let load = "load spirv/incident5.spv --all --backend level-zero --library $MOCKS/level_zero.so";
    let run = scripted(&format!("MOCK_FAULT=drop {load}")).run().exits(1);
    run.says(&[
        "error[kernel-dropped]",
        "0x78000011",
        "triton__0d1d2d",
        "note[long-name]",
        "259",
    ]);
    scripted(load).run().exits(0).says(&["1 of 1"]);
}
