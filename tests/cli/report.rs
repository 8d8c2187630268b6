//! The bug report.

use std::io::Read;

use crate::support::{Folder, bytes_of, kcheck};

fn members(folder: &Folder) -> Vec<(String, String)> {
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(folder.path("report.zip")).unwrap()).unwrap();
    let indexes = 0..zip.len();
    let read = |index| {
        let (mut member, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        (
            String::from_utf8_lossy(member.name_raw()).into(),
            String::from_utf8_lossy(&bytes).into(),
        )
    };
    indexes.map(read).collect()
}

#[test]
fn the_verdict_comes_first_and_the_facts_follow() {
    let checksum = Folder::new().shell("sha256sum $FIXTURES/amd/libxnack-on.so");
    let run = kcheck("report amd/libxnack-on.so --rocminfo rocminfo/gfx90a.txt")
        .env("HSA_XNACK", "0")
        .run()
        .exits(0);
    assert!(run.stdout.starts_with("## kcheck: failed"));
    run.says(&[
        env!("CARGO_PKG_VERSION"),
        "kernel ",
        "HSA_XNACK=0",
        &checksum[..64],
        "clang version 19",
        "isa-mismatch",
    ]);
}

#[test]
fn it_names_no_person_and_no_machine() {
    let folder = Folder::new();
    let library = folder.copy("amd/libpartial.so", "home/quokka/work/libdemo.so");
    let pointer = folder.write(
        "home/quokka/cache/0f/add.hsaco_path",
        "/home/quokka/tmp/gone.hsaco",
    );
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let search_path = format!(
        "/home/quokka/lib:/scratch/quokka2/lib:/Quokkas/lib:/net/{}/lib",
        host.trim()
    );
    let run = kcheck("report --rocminfo rocminfo/gfx1100-gfx1036.txt --zip")
        .arg(folder.path("report.zip"))
        .arg(library)
        .arg(pointer)
        .env("HOME", folder.path("home/quokka"))
        .env("USER", "quokka")
        .env("LD_LIBRARY_PATH", search_path)
        .env("ROCR_VISIBLE_DEVICES", "GPU-0123456789abcdef")
        .env("HSA_SECRET_TOKEN", "hunter2")
        .run()
        .says(&["libdemo.so", "gone.hsaco", "LD_LIBRARY_PATH"]);
    let above_home = folder.path("");
    let secrets = [
        "uokka",
        &format!("/{}/", host.trim()),
        "0123456789abcdef",
        "GPU-0000",
        "hunter2",
        above_home.to_str().unwrap(),
    ];
    for text in members(&folder)
        .into_iter()
        .map(|member| member.1)
        .chain([run.stdout])
    {
        secrets
            .iter()
            .for_each(|secret| assert!(!text.contains(secret), "{secret} in {text}"));
    }
}

#[test]
fn hidden_names_are_the_same_hashes_in_every_run() {
    for format in ["markdown", "json"] {
        let report = || {
            kcheck("report amd/libpartial.so packages/triton-3-stale --gpu gfx1100 --hide-names --format")
                .arg(format)
                .run()
        };
        assert_eq!(
            report()
                .says(&["sym_"])
                .omits(&["kernel_b", "helper", "scale", "triton_add"])
                .stdout,
            report().stdout
        );
    }
}

#[test]
fn the_zip_has_images_only_when_asked() {
    let folder = Folder::new();
    let names = |flags: &str| {
        kcheck(&format!(
            "report amd/undefined.hsaco amd/add.hipfb {flags} --zip"
        ))
        .arg(folder.path("report.zip"))
        .run()
        .exits(0);
        Vec::from_iter(members(&folder).into_iter().map(|member| member.0))
    };
    assert_eq!(names(""), ["report.md", "report.json"]);
    assert_eq!(
        names("--with-images"),
        [
            "report.md",
            "report.json",
            "images/undefined-001-gfx90a.hsaco"
        ]
    );
}

#[test]
fn it_fits_a_github_comment_whatever_the_input() {
    let folder = Folder::new();
    // The paths alone would fill two comments.
    for (index, input) in [
        "amd/undefined.hsaco",
        "spirv/name-65536.spv",
        "amd/truncated.hipfb",
    ]
    .iter()
    .cycle()
    .take(300)
    .enumerate()
    {
        folder.write(
            format!("{0}{index}/{0}", "long".repeat(60)),
            bytes_of(input),
        );
    }
    let run = kcheck("report . --gpu gfx906")
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["error[malformed]"]);
    assert!(run.stdout.len() <= 65_536);
}

#[test]
fn a_hidden_name_does_not_show_in_a_path() {
    let folder = Folder::new();
    folder.copy("amd/libpartial.so", "all/kernel_b/kernel_b_gfx90a.so");
    kcheck("report all --hide-names")
        .inside(&folder)
        .run()
        .says(&["_gfx90a.so"])
        .omits(&["kernel_b"]);
}

#[test]
fn a_name_that_is_also_a_word_goes_from_the_values_alone() {
    let folder = Folder::new();
    folder.copy("amd/libpartial.so", "build");
    folder.copy("amd/libhealthy.so", "kernel");
    for (user, format) in [
        ("build", "markdown"),
        ("build", "json"),
        ("kernel", "markdown"),
    ] {
        let run = kcheck(&format!("report {user} --gpu gfx1101 --format {format}"))
            .inside(&folder)
            .env("USER", user)
            .env("HSA_XNACK", user)
            .run();
        run.says(&["USER", "build with", "kernels"]).omits(&[
            &format!("{user} >"),
            &format!("={user}"),
            &format!("`{user}`"),
        ]);
    }
}

#[test]
fn the_package_that_owns_a_file_does_not_name_its_author() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "env/lib/libdemo.so");
    folder.write(
        "env/conda-meta/tools.json",
        r#"{"name": "quokka-tools", "version": "1", "files": ["lib/libdemo.so"]}"#,
    );
    kcheck("report env/lib/libdemo.so --gpu gfx1101")
        .inside(&folder)
        .env("USER", "quokka")
        .run()
        .says(&["the conda package USER-tools"])
        .omits(&["quokka"]);
}

#[test]
fn a_path_that_a_rule_needs_whole_goes_from_the_finished_report() {
    let folder = Folder::new();
    folder.shell(
        "echo 'int main(void) { return 0; }' >main.c
        cc -shared main.c -Wl,-soname,/srv/quokka/libgone.so -o libgone.so
        cc main.c -Wl,--no-as-needed ./libgone.so -o app",
    );
    for format in ["markdown", "json"] {
        kcheck(&format!("report app --deps --gpu gfx90a --format {format}"))
            .inside(&folder)
            .env("USER", "quokka")
            .run()
            .says(&["/srv/USER/libgone.so"])
            .omits(&["quokka"]);
    }
}

#[test]
fn a_parser_does_not_give_away_a_hidden_name() {
    let folder = Folder::new();
    let mut object = bytes_of("amd/add-v2.hsaco");
    let field = b"Size:            8";
    let start = memchr::memmem::find(&object, field).unwrap();
    object[start..][..field.len()].copy_from_slice(b"Size:     *secret8");
    folder.write("k.hsaco", object);

    let report = |flags| {
        kcheck(&format!("report k.hsaco {flags}"))
            .inside(&folder)
            .run()
    };
    report("").says(&["cannot read the kernel metadata", "  log   "]);
    report("--hide-names")
        .says(&["cannot read the kernel metadata"])
        .omits(&["  log   ", "secret", "add@kd"]);
}
