//! `--exclude`, and the config's `exclude`.

use crate::support::{Folder, kcheck};

/// Only the library in `dist/tests` lacks gfx1100.
fn project() -> Folder {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "dist/libgood.so");
    folder.copy("amd/libv4.so", "dist/tests/libold.so");
    folder
}

#[test]
fn an_exclusion_holds_on_disk_and_in_packages() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "tests/dist/libgood.so");
    folder.copy("amd/libv4.so", "tests/dist/tests/data/libold.so");
    folder.shell("cd tests; tar -czf dist.tar.gz dist");

    for input in ["tests/dist", "tests/dist.tar.gz"] {
        let check = |pattern| {
            kcheck(&format!("check {input} --gpu gfx1100 --exclude {pattern}")).inside(&folder)
        };
        for pattern in ["tests", "tests/data/", "libo*.so", "dist/**/libold.so"] {
            assert_eq!(check(pattern).verdicts(), "pass", "{pattern}");
        }
        for pattern in ["test", "dist/*old.so"] {
            check(pattern).run().exits(1);
        }
    }

    let all = kcheck("check tests/dist --gpu gfx1100 --exclude dist").inside(&folder);
    all.run().exits(1).says(&["no-device-code"]);
}

#[test]
fn the_configs_exclusions_hold_for_the_gate_the_matrix_and_the_record() {
    let folder = project();
    folder.write("kcheck.toml", "exclude = ['tests']\n");
    let run = |line| kcheck(line).inside(&folder).run();

    run("check dist --gpu gfx1100 --no-config").exits(1);
    run("check dist --gpu gfx1100").exits(0);
    run("matrix dist").says(&["gfx90a, gfx1100  native"]);
    run("init dist --update").exits(0);
    let config = folder.read("kcheck.toml");
    assert!(config.starts_with("exclude = ['tests']\n"), "{config}");
    assert!(
        config.contains("gfx1100 =") && !config.contains("libold"),
        "{config}"
    );

    // The flag adds to them.
    folder.copy("amd/libv4.so", "dist/libextra.so");
    run("check dist").exits(1);
    run("check dist --exclude libextra.so").exits(0);
}

#[test]
fn init_keeps_its_exclusions_for_the_gate() {
    let folder = project();
    let run = |line| kcheck(line).inside(&folder).run();

    run("init dist --exclude tests/ --exclude tests").exits(0);
    run("check dist").exits(0);

    folder.copy("amd/libv4.so", "dist/libextra.so");
    run("check dist").exits(1);
    run("init dist --update --exclude tests --exclude libextra.so").exits(0);
    run("check dist").exits(0);
    let config = folder.read("kcheck.toml");
    let expected = "\nexclude = [\"tests\", \"libextra.so\"]\n";
    assert!(config.contains(expected), "{config}");
}

#[test]
fn a_config_does_not_hide_a_path_that_is_named() {
    let folder = project();
    folder.write("kcheck.toml", "exclude = ['tests']\ngpus = ['gfx1100']\n");
    let run = |line| kcheck(line).inside(&folder).run();

    run("check dist").exits(0);
    run("check dist dist/tests").exits(1).says(&["libold.so"]);
    run("check dist absent/tests").exits(2);
    run("check dist dist/tests --exclude tests").exits(0);
}

#[test]
fn the_folders_above_a_project_match_no_pattern() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "build/repo/dist/libgood.so");
    folder.copy("amd/libv4.so", "build/repo/dist/build/libold.so");
    let config = "exclude = ['build/**/*.so']\ngpus = ['gfx1100']\n";
    folder.write("build/repo/kcheck.toml", config);

    let old = folder.path("build/repo/dist/build");
    for (place, line) in [
        ("build/repo", "check dist".to_owned()),
        ("build/repo/dist", "check .".to_owned()),
        (
            "build/repo",
            format!(
                "check dist --no-config --gpu gfx1100 --exclude {}",
                old.display()
            ),
        ),
    ] {
        let mut check = kcheck(&line);
        check.0.current_dir(folder.path(place));
        assert_eq!(check.verdicts(), "pass", "{line}");
    }
}
