//! What the dynamic linker's folders are called for each processor.

use object::elf;

/// The names that `uname` and Debian's folders have for the processors.
const NAMES: [(elf::Machine, &str); 6] = [
    (elf::EM_X86_64, "x86_64"),
    (elf::EM_AARCH64, "aarch64"),
    (elf::EM_PPC64, "powerpc64le"),
    (elf::EM_RISCV, "riscv64"),
    (elf::EM_LOONGARCH, "loongarch64"),
    (elf::EM_S390, "s390x"),
];

/// The folder, in any that is searched, whose subfolders hold builds for newer processors.
pub const HWCAPS: &str = "glibc-hwcaps";
/// Those subfolders, the newest first.
const X86_LEVELS: [&str; 3] = ["x86-64-v4", "x86-64-v3", "x86-64-v2"];

pub fn name_of(machine: u16) -> &'static str {
    let row = NAMES.iter().find(|(known, _)| known.0 == machine);
    row.map_or("unknown", |(_, name)| name)
}

/// The subfolders of [`HWCAPS`] that are searched, the best first. Another machine's processor is
/// taken to be a new one.
pub fn levels(cpu: &str, is_this_machine: bool) -> &'static [&'static str] {
    match cpu {
        "x86_64" if is_this_machine => &X86_LEVELS[lacking_levels()..],
        "x86_64" => &X86_LEVELS,
        "powerpc64le" => &["power10", "power9"],
        _ => &[],
    }
}

/// How many of [`X86_LEVELS`] are too new for this machine.
fn lacking_levels() -> usize {
    #[cfg(target_arch = "x86_64")]
    let reached = [
        is_x86_feature_detected!("avx512vl"),
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("sse4.2"),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let reached = [true];
    reached
        .iter()
        .take_while(|&&is_reached| !is_reached)
        .count()
}
