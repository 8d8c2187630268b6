//! What `show` advises and `diff` lists holds for a real compiler and disassembler.

use crate::support::{Folder, items, kcheck};

const HEAVY: &str = r#"
extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, BOUND))) void heavy(volatile float *data) {
    float values[150];
    data += __builtin_amdgcn_workitem_id_x();
#pragma unroll
    for (int index = 0; index < 150; index++) values[index] = data[index * 7];
#pragma unroll
    for (int index = 0; index < 150; index++) data[index * 3] = values[149 - index] * values[index];
}"#;

#[test]
#[ignore = "needs clang 22"]
fn the_advised_launch_bound_ends_the_spills() {
    let folder = Folder::new();
    folder.write("heavy.hip", HEAVY);
    for gpu in ["gfx906", "gfx90a"] {
        let build = |bound: &str| {
            folder.shell(&format!(
                "clang-22 -O2 -nogpulib -nogpuinc --cuda-device-only --offload-arch={gpu} \
                -DBOUND={bound} heavy.hip -o heavy.hipfb"
            ));
            kcheck("show heavy.hipfb heavy").inside(&folder).json()["kernels"][0].clone()
        };

        let spilling = build("1024");
        assert_ne!(spilling["spills"], 0);
        let advice = items(&spilling["advice"])[0].as_str().unwrap();
        let bound = advice.split(['(', ')']).nth(1).unwrap();
        assert_eq!(build(bound)["spills"], 0, "{gpu}: {advice}");
    }
}

#[test]
#[ignore = "needs llvm-objdump"]
fn diff_lists_the_instructions_that_changed() {
    kcheck("diff amd/libold.so amd/libnew.so --name fill --disassemble")
        .run()
        .exits(0)
        .says(&[
            "\n-v_mov_b32_e32 v1, s2\n",
            "\n+s_lshl_b64 ",
            "\n s_endpgm\n",
        ])
        .omits(&["s_nop"]);
}

#[test]
#[ignore = "needs llvm-objdump"]
fn a_listing_names_its_source_lines() {
    kcheck("show kernels/occupancy.hipfb transpose --target gfx90a --disassemble")
        .run()
        .exits(0)
        .says(&["\n; ././../src/occupancy.hip:16\n"]);
}
