//! `extract`: the images come out unchanged, and only into their folder.

use crate::support::{Folder, Run, bytes_of, fixture, kcheck};

fn extract(folder: &Folder, input: impl AsRef<std::path::Path>, flags: &str) -> Run {
    kcheck(&format!("extract -o out {flags}"))
        .arg(fixture("").join(input))
        .inside(folder)
        .run()
}

#[test]
fn an_image_comes_out_as_the_compiler_wrote_it() {
    let folder = Folder::new();
    let run = extract(&folder, "amd/future-gpu.hipfb", "--target gfx90a").exits(0);
    assert_eq!(run.stdout, "out/future-gpu-001-gfx90a.hsaco\n");
    assert_eq!(
        std::fs::read(folder.path(run.stdout.trim())).unwrap(),
        bytes_of("amd/add.hsaco")
    );
}

#[test]
fn compression_and_packaging_make_no_difference() {
    let contents = |input| {
        let folder = Folder::new();
        let run = extract(&folder, input, "").exits(0);
        Vec::from_iter(
            run.stdout
                .lines()
                .map(|path| std::fs::read(folder.path(path)).unwrap()),
        )
    };
    assert!(contents("amd/add.hipfb") == contents("amd/add-zlib.hipfb"));
    assert!(contents("amd/libhealthy.so") == contents("packages/nested.tar.gz"));
    assert!(contents("nvidia/sm80-ptx.fatbin")[0] == bytes_of("nvidia/sm80.cubin"));
}

#[test]
fn a_name_selects_the_images_that_hold_it() {
    assert_eq!(
        extract(&Folder::new(), "amd/libccob3.so", "--name kernel_b")
            .stdout
            .lines()
            .count(),
        2
    );
    extract(&Folder::new(), "amd/libccob3.so", "--name absent")
        .exits(2)
        .says(&["no kernel or variable matches --name"]);
}

#[test]
fn nothing_is_overwritten_unasked_and_no_link_is_followed() {
    let folder = Folder::new();
    folder.shell("mkdir out; echo precious >other; ln -s ../other out/add-001-gfx90a.hsaco");
    extract(&folder, "amd/add.hsaco", "")
        .exits(2)
        .says(&["--force"]);
    extract(&folder, "amd/add.hsaco", "--force").exits(0);
    assert_eq!(folder.read("other"), "precious\n");
}

#[test]
fn a_member_cannot_name_a_place_outside_the_folder() {
    let folder = Folder::new();
    folder.shell("tar -cPf package --transform 's,.*,../../-x y;z.hsaco,' $FIXTURES/amd/add.hsaco");
    assert_eq!(
        extract(&folder, folder.path("package"), "").exits(0).stdout,
        "out/x_y_z-001-gfx90a.hsaco\n"
    );
}

#[test]
fn force_does_not_replace_an_input() {
    let folder = Folder::new();
    folder.copy("amd/add.hsaco", "add.hsaco");
    let extract = |rest: &str| {
        kcheck(&format!("extract -o . add.hsaco {rest}"))
            .inside(&folder)
            .run()
    };
    let written = extract("").exits(0).stdout;

    let again = extract(&format!("{} --force", written.trim()));
    again.exits(2).says(&["it is an input of this command"]);
    assert!(folder.path(written.trim()).exists());
}
