//! Which GPUs a command assumes.

use crate::support::{Folder, bytes_of, fixture, kcheck, text_of, utf16};

fn paste() -> String {
    text_of("rocminfo/gfx1100-gfx1036.txt")
}

fn devices(paste: impl AsRef<[u8]>) -> String {
    kcheck("devices --rocminfo")
        .arg(Folder::new().write("paste", paste))
        .gpus()
}

#[test]
fn features_come_from_the_isa_line() {
    assert_eq!(
        devices(bytes_of("rocminfo/gfx90a.txt")),
        "gfx90a:sramecc+:xnack-"
    );
}

#[test]
fn a_paste_reads_the_same_however_it_was_saved() {
    let each_line = |change: fn(&str) -> String| paste().lines().map(change).collect::<String>();
    for text in [
        paste(),
        paste().replace('\n', "\r\n"),
        paste().replace('\n', "\r"),
        paste().replace('\n', " "),
        paste().replace(' ', "\u{a0}"),
        paste().to_uppercase(),
        each_line(|line| format!("{}\n\n", line.trim())),
        each_line(|line| format!("> {line}\n")),
        format!(
            "It works on my other card, Name: gfx906.\n```\n$ rocminfo\n{}```\n",
            paste()
        ),
        paste() + "$ clinfo\n  Name: gfx1100\n  Name: gfx1036\n",
    ] {
        assert_eq!(devices(&text), "gfx1100 gfx1036", "{text}");
    }
    assert_eq!(devices(utf16(&paste())), "gfx1100 gfx1036");
}

#[test]
fn a_grep_of_the_paste_is_enough() {
    assert_eq!(
        devices(Vec::from_iter(paste().lines().filter(|line| line.contains("gfx"))).join("\n")),
        "gfx1100 gfx1036"
    );
}

#[test]
fn a_sorted_grep_gives_each_gpu_once_and_no_number_to_hide() {
    let text = paste();
    let lines: std::collections::BTreeSet<&str> =
        text.lines().filter(|line| line.contains("gfx")).collect();
    let sorted = Vec::from_iter(lines).join("\n");
    assert_eq!(devices(&sorted), "gfx1036 gfx1100");
    kcheck("check amd/libhealthy.so --rocminfo")
        .arg(Folder::new().write("paste", sorted))
        .run()
        .exits(1)
        .omits(&["HIP_VISIBLE_DEVICES"]);
}

#[test]
fn a_generic_isa_is_no_second_gpu() {
    let isa = "amdgcn-amd-amdhsa--gfx1100";
    assert_eq!(
        devices(paste().replace(
            isa,
            &format!("{isa}\nISA 2\nName: amdgcn-amd-amdhsa--gfx11-generic")
        )),
        "gfx1100 gfx1036"
    );
}

#[test]
fn a_paste_comes_from_standard_input_too() {
    let mut check = kcheck("check amd/libv4.so --rocminfo -");
    check
        .0
        .stdin(std::fs::File::open(fixture("rocminfo/gfx90a.txt")).unwrap());
    check.run().exits(0).says(&["gfx90a:sramecc+:xnack-"]);
}

#[test]
fn a_paste_without_a_gpu_says_why() {
    let folder = Folder::new();
    for (text, cause) in [
        (
            "ROCk module is NOT loaded, possibly no GPU devices",
            "kernel module",
        ),
        ("", "no name or target"),
    ] {
        kcheck("check amd/add.hipfb --rocminfo")
            .arg(folder.write("paste", text))
            .run()
            .exits(2)
            .says(&["paste", cause]);
    }
}

#[test]
fn an_override_shows_in_the_chip_id() {
    let folder = Folder::new();
    let path = folder.write(
        "paste",
        paste().replacen("65520(0xfff0)", "29824(0x7480)", 1),
    );
    kcheck("check amd/libv4.so --rocminfo")
        .arg(path)
        .run()
        .says(&["the chip is a gfx1102", "HSA_OVERRIDE_GFX_VERSION"]);
}

#[test]
fn a_paste_proves_only_a_range_of_versions() {
    kcheck("devices --rocminfo rocminfo/gfx90a.txt")
        .run()
        .says(&["runtime: not known"]);
    let folder = Folder::new();
    let text = text_of("rocminfo/gfx90a.txt").replacen(" 1.1\n", " 1.14\n", 1);
    let path = folder.write("paste", text);
    kcheck("devices --rocminfo")
        .arg(&path)
        .run()
        .says(&["ROCm 6.2 to 6.3"]);
    assert_eq!(
        kcheck("check amd/libinline-twice.so --rocminfo")
            .arg(&path)
            .alarms(),
        ["variable-registered-twice:warning"]
    );
}

#[test]
fn a_mistyped_gpu_or_runtime_is_refused() {
    kcheck("check amd/add.hipfb --gpu gfx11OO")
        .run()
        .exits(2)
        .says(&["gfx11OO"]);
    kcheck("check amd/add.hipfb --runtime 6.2")
        .run()
        .exits(2)
        .says(&["rocm-6.2"]);
}
