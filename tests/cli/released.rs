//! What users stored with a release still opens, and what their programs read is still written.
//!
//! The files in `tests/released` never change. `baseline.rs` and `schema.rs` use the others.

use crate::support::{Folder, kcheck};

#[test]
fn every_key_of_a_version_1_config_takes_effect() {
    let folder = Folder::new();
    folder.write("kcheck.toml", include_str!("../released/config-1.toml"));
    folder.write("accepted.json", include_str!("../released/baseline-1.json"));
    folder.copy("amd/libpartial.so", "lib/libpartial.so");
    folder.copy("amd/libccob2.so", "lib/libccob2.so");
    folder.copy("amd/spill.hsaco", "lib/spill.hsaco");
    folder.copy("amd/libmissing-kernel.so", "lib/libdemo-1.0.so");

    kcheck("check lib").inside(&folder).run().exits(1).says(&[
        "gfx90a:xnack-",
        "the runtime is ROCm 6.1",
        "1 accepted by the baseline",
        "error[partial-coverage]",
        "1 name with an exception",
        "error[long-name]",
        "over its budget of 1.0 KiB",
        "44 bytes of scratch, and the budget is 8",
        "10 spilled registers, and the budget is 1",
    ]);
}
