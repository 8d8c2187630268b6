//! The five failures that kcheck was made for. `tests/runtimes` replays the last three on real runtimes.

use crate::support::{findings, kcheck};

#[test]
fn a_triton_cache_entry_points_at_a_deleted_code_object() {
    kcheck("explain returned NULL without setting an exception").run().says(&["stale-cache-entry"]);
    kcheck("check packages/triton-2").run().exits(1).says(&["triton_add_s", "amd_triton_kernel-gone", "delete"]);
    assert_eq!(findings(&kcheck("check packages/triton-3").json()), ["duplicate-symbol:note"]);
}

#[test]
fn a_device_library_call_is_left_unresolved() {
    kcheck("explain Unsupported call to __ockl_hsa_signal_cas").run().says(&["undefined-symbol"]);
    kcheck("check amd/undefined.hsaco").run().exits(1).says(&["__ockl_hsa_signal_cas", "device libraries"]);
    kcheck("inspect amd/module-19.bc").run().says(&["imports: __ockl_hsa_signal_cas"]);
}

#[test]
fn kernels_of_a_late_library_are_invalid() {
    kcheck("explain Invalid function passed to hipLaunchKernelGGL.").run().says(&["load-failed", "kcheck load"]);
    kcheck("explain load-failed").run().says(&["--host"]);
}

#[test]
fn an_inline_variable_is_registered_twice() {
    kcheck("explain Cannot register Static Global Var, error:13").run().says(&["variable-registered-twice"]);
    let run = kcheck("check amd/libinline-twice.so --runtime rocm-6.0").run();
    run.exits(1).says(&["shared_value", "Cannot register Static Global Var"]);
}

#[test]
fn a_kernel_with_a_259_byte_name_is_not_found() {
    kcheck("explain 0x78000011").run().says(&["kernel-dropped", "entry-point-mismatch"]);
    kcheck("check spirv/incident5.spv").run().exits(0).says(&["note[long-name]", "259"]);
    kcheck("check spirv/renamed.spv").run().says(&["0x78000011"]);
}
