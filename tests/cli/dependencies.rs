//! The libraries that kcheck finds for a program are those that the dynamic linker finds.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::support::{Folder, column, fixture, kcheck};

/// Each folder has its own `libleaf.so`, with GPU code so that it shows among the files. `app` links
/// it through `mid/libmid.so`.
fn tree(app_flags: &str, mid_flags: &str) -> Folder {
    let folder = Folder::new();
    for name in ["a", "b", "env"] {
        folder.copy("amd/libhealthy.so", format!("{name}/libleaf.so"));
    }
    folder.copy("amd/libaarch64.so", "arm/libleaf.so");
    folder.shell(&format!(
        "mkdir mid links
        link='-Wl,--no-as-needed,--allow-shlib-undefined,-rpath-link,a'
        cc -shared -x c /dev/null -o mid/libmid.so $link -La -lleaf {mid_flags}
        echo 'int main(void) {{ return 0; }}' |
            cc -x c - -o app $link -Lmid -lmid '-Wl,-rpath,$ORIGIN/mid' {app_flags}
        ln -s ../app links/app"
    ));
    folder
}

#[test]
fn the_search_agrees_with_ldd() {
    let rpath = |path| format!("'-Wl,--disable-new-dtags,-rpath,{path}'");
    let runpath = |path| format!("'-Wl,--enable-new-dtags,-rpath,{path}'");
    let layouts = [
        // An RPATH is inherited and beats LD_LIBRARY_PATH. A RUNPATH is and does neither.
        (rpath("$ORIGIN/a"), String::new()),
        (runpath("$ORIGIN/a"), String::new()),
        (rpath("$ORIGIN/a"), runpath("${ORIGIN}/../b")),
        (rpath("$ORIGIN/a"), rpath("$ORIGIN/../arm:$ORIGIN/../b")),
        (runpath("$ORIGIN/a"), runpath("b")),
    ];

    for (app_flags, mid_flags) in layouts {
        let folder = tree(&app_flags, &mid_flags);
        for library_path in ["", "nowhere;env", "$ORIGIN/env"] {
            let listing = folder.shell(&format!("LD_LIBRARY_PATH='{library_path}' ldd ./app"));
            let line = listing
                .lines()
                .find(|line| line.contains("libleaf.so"))
                .unwrap();
            let real_path = |path: &str| folder.path(path).canonicalize().ok();
            let expected = line.split_whitespace().filter(|word| word.contains('/'));
            let expected: BTreeSet<PathBuf> = expected.filter_map(real_path).collect();

            let command = kcheck("check links/app --deps").inside(&folder);
            let document = command.env("LD_LIBRARY_PATH", library_path).json();
            let found = column(&document["files"], "location").into_iter();
            let found: BTreeSet<PathBuf> = found.filter_map(real_path).collect();
            assert_eq!(found, expected, "{app_flags} {mid_flags} {library_path}");

            let is_missing = column(&document["findings"], "rule").contains(&"missing-library");
            assert_eq!(is_missing, line.contains("not found"), "{line}");
        }
    }
}

#[test]
fn a_program_is_judged_by_the_runtime_that_it_links_unless_one_is_named() {
    let runtime = |flags: &str| {
        let document = kcheck(&format!("check programs/bin/sound --gpu gfx90a {flags}")).json();
        document["runtimes"][0]["oldest"].clone()
    };
    assert_eq!(runtime(""), "6.3");
    assert_eq!(runtime("--runtime rocm-6.1"), "6.1");
}

#[test]
fn the_kernels_of_a_runtime_are_not_judged() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "libown.so");
    folder.copy("programs/vendor/libfft.so", "libhsa-runtime64.so");
    folder.shell(
        "echo 'int main(void) { return 0; }' | cc -x c - -o app -L. '-Wl,-rpath,$ORIGIN' \
            -Wl,--no-as-needed,--allow-shlib-undefined -lown -lhsa-runtime64 2>/dev/null",
    );
    let document = kcheck("check app --gpu gfx90a").inside(&folder).json();
    assert_eq!(column(&document["files"], "location"), ["libown.so"]);
}

#[test]
fn an_older_runtime_that_the_search_finds_is_no_mismatch() {
    let folder = Folder::new();
    folder.shell("cp -a $FIXTURES/programs/bin $FIXTURES/programs/lib .");
    let check = kcheck("check bin/two-hips --deps --gpu gfx90a").inside(&folder);
    let check = check.env("LD_LIBRARY_PATH", fixture("programs/old-runtime"));
    assert_eq!(check.alarms(), ["runtime-conflict:warning"]);
}

#[test]
fn a_runtime_library_that_will_not_be_found_is_not_also_too_old() {
    let folder = Folder::new();
    folder.copy("programs/lib/libblas.so", "libblas.so");
    let check = kcheck("check libblas.so --deps --gpu gfx90a --runtime rocm-5.7");
    assert_eq!(check.inside(&folder).alarms(), ["missing-library:error"]);
}

#[test]
fn a_program_is_followed_whatever_it_is_called() {
    let folder = tree("'-Wl,-rpath,$ORIGIN/../mid'", "'-Wl,-rpath,$ORIGIN/../a'");
    folder.shell("mkdir top; mv app top/app.x86_64");
    let check = kcheck("check top --deps --gpu gfx942").inside(&folder);
    check.run().exits(1).says(&["isa-mismatch", "a/libleaf.so"]);
}

#[test]
fn a_build_for_a_newer_processor_comes_first() {
    let folder = tree("", "'-Wl,-rpath,$ORIGIN/../a'");
    folder.copy("amd/libv4.so", "a/glibc-hwcaps/x86-64-v2/libleaf.so");
    let is_taken = folder.shell("ldd ./app").contains("x86-64-v2");
    let run = kcheck("check app --gpu gfx1100").inside(&folder).run();
    assert_eq!(
        run.stdout.contains("x86-64-v2/libleaf.so"),
        is_taken,
        "{run}"
    );
}

#[test]
fn a_program_needs_its_dynamic_linker() {
    let folder = tree(
        "-Wl,--dynamic-linker=/nix/ld.so",
        "'-Wl,-rpath,$ORIGIN/../a'",
    );
    let check = kcheck("check app --deps --gpu gfx90a").inside(&folder);
    check.run().exits(1).says(&["will not find /nix/ld.so"]);
}

#[test]
fn an_archive_links_as_the_same_folder_does() {
    let folder = Folder::new();
    folder.shell("cp -R $FIXTURES/programs .; rm -r programs/vendor; tar -cf all.tar programs");
    let [unpacked, packed] = ["programs", "all.tar"].map(|path| {
        let check = kcheck(&format!("check {path} --deps --gpu gfx1100")).inside(&folder);
        BTreeSet::from_iter(check.alarms())
    });
    assert!(packed.contains("missing-library:error"));
    assert_eq!(packed, unpacked);
}

#[test]
fn of_a_long_chain_of_libraries_the_start_and_the_end_are_shown() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "lib15.so");
    folder.shell(
        "for n in $(seq 14 -1 1); do
            cc -shared -nostdlib -o lib$n.so -L. -Wl,--no-as-needed,-rpath,'$ORIGIN' -l$((n + 1))
        done",
    );
    kcheck("check lib1.so --deps --gpu gfx906")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["loaded as lib1.so > … > lib4.so > lib5.so >"]);
}

#[test]
fn libraries_that_link_the_same_name_may_get_different_files() {
    let folder = Folder::new();
    for name in ["one", "two"] {
        folder.copy("amd/libhealthy.so", format!("{name}/libleaf{name}.so"));
        folder.shell(&format!(
            "cd {name}; mkdir plug-ins
            link() {{ cc -shared -nostdlib -L. -Wl,--no-as-needed \"$@\"; }}
            link -o libmiddle.so -Wl,-rpath,'$ORIGIN' -lleaf{name}
            link -o plug-ins/libtop.so -Wl,-rpath,'$ORIGIN/..' -lmiddle"
        ));
    }
    kcheck("check one/plug-ins/libtop.so two/plug-ins/libtop.so --gpu gfx90a")
        .inside(&folder)
        .run()
        .says(&["libleafone.so", "libleaftwo.so"]);
}
