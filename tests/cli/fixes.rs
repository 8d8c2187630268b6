//! A fix depends on who ships the code, and on what loads it.

use crate::support::{Folder, fixture, kcheck};

/// An installed Python package whose one library is a fixture.
fn installed(project: &str, version: &str, fixture: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(fixture, "site-packages/lib/libops.so");
    let info = format!("site-packages/{project}-{version}.dist-info");
    let metadata = format!("Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n");
    folder.write(format!("{info}/METADATA"), metadata);
    folder.write(format!("{info}/RECORD"), "lib/libops.so,,\n");
    folder
}

#[test]
fn a_framework_gets_the_command_that_installs_a_build_with_the_gpu() {
    let folder = installed("torch", "2.4.1+rocm6.1", "amd/libv4.so");
    let check = |gpu: &str| kcheck("check site-packages --gpu").arg(gpu).inside(&folder);
    let command = "pip install --force-reinstall torch torchvision --index-url \
        https://download.pytorch.org/whl/rocm7.2";
    assert_eq!(check("gfx1201").json()["findings"][0]["command"], command);
    check("gfx1201").env("COLUMNS", "60").run().says(&[command]);
    check("gfx1031").run().says(&["\"torch[device-gfx1031]\""]);
    check("gfx803").run().omits(&["pip install"]);
}

#[test]
fn no_command_is_made_up_for_another_package_or_for_the_build_that_is_installed() {
    for (project, version) in [("torchfoo", "1.0"), ("torch", "2.12.0+rocm7.2")] {
        let folder = installed(project, version, "amd/libv4.so");
        let check = kcheck("check site-packages --gpu gfx1201").inside(&folder);
        check
            .run()
            .says(&["install a build of"])
            .omits(&["pip install"]);
    }
}

#[test]
fn rocblas_is_not_said_to_have_a_package_for_each_gpu() {
    kcheck("check libraries/blas --gpu gfx1031")
        .run()
        .says(&["install a build of the library that has this GPU"])
        .omits(&["device package"]);
}

#[test]
fn a_gpu_is_hidden_from_openmp_with_the_variable_that_it_reads() {
    let folder = Folder::new();
    folder.shell("sed s/gfx1100/gfx90a/ $FIXTURES/rocminfo/gfx1100-gfx1036.txt >machine");
    let check = |file| {
        kcheck("check --system")
            .arg(folder.path("machine"))
            .arg(file)
            .run()
    };
    check("amd/libhealthy.so").says(&["HIP_VISIBLE_DEVICES=0"]);
    check("amd/libopenmp-19.so")
        .says(&["ROCR_VISIBLE_DEVICES=0"])
        .omits(&["HIP_VISIBLE"]);
}

#[test]
fn a_folder_in_a_suggested_variable_cannot_run_a_command() {
    let folder = Folder::new();
    folder.shell(
        r#"mkdir -p 'a$(id)/bin' 'a$(id)/lib' && cd 'a$(id)'
        echo 'int f(void) { return 0; }' | cc -shared -fPIC -x c - -o lib/libf.so
        echo 'int f(void); int main(void) { return f(); }' | cc -x c - -Llib -lf -o bin/app"#,
    );
    let document = kcheck("check a$(id)/bin/app --deps").inside(&folder).json();
    let fix = document["findings"][0]["fix"].as_str().unwrap();
    folder.shell(&format!(
        "if 'a$(id)/bin/app'; then exit 1; fi; {fix}; 'a$(id)/bin/app'"
    ));
}

#[test]
fn a_sycl_program_without_kernels_is_told_to_link_with_fsycl() {
    let folder = Folder::new();
    folder.shell(
        "echo 'int f(void) { return 0; }' | cc -shared -fPIC -x c - -o libsycl.so.8
        echo 'int f(void); int main(void) { return f(); }' |
            cc -x c - -L. -l:libsycl.so.8 -Wl,-rpath,'$ORIGIN' -o app",
    );
    let check = kcheck("check app --gpu dg2").inside(&folder);
    check.run().exits(1).says(&["-fsycl"]);
}

#[test]
fn a_conda_package_is_named_as_the_owner() {
    let folder = Folder::new();
    folder.copy("programs/vendor/libfft.so", "env/lib/libfft.so");
    folder.write(
        "env/conda-meta/fft-2.1-h0.json",
        r#"{"name": "fft", "version": "2.1", "files": ["lib/libfft.so"]}"#,
    );
    let run = kcheck("check env/lib --gpu gfx90a").inside(&folder).run();
    run.exits(1).says(&[
        "the conda package fft 2.1",
        "install a build of fft for gfx90a",
    ]);
}

#[test]
fn one_build_option_serves_all_the_gpus() {
    let check = kcheck("check --gpu dg2,pvc")
        .arg(fixture("intel/tgllp.zebin"))
        .run();
    check.exits(1).says(&["ocloc's -device dg2,pvc"]);
}

#[test]
fn the_fix_for_openmp_has_the_option_of_its_compiler() {
    for (input, option) in [
        (
            "stores/libopenmp-gcc.so --gpu gfx942",
            "-foffload-options=amdgcn-amdhsa=-march=gfx942",
        ),
        (
            "support/libopenmp-gcc.so --gpu sm_80,sm_70",
            "-foffload-options=nvptx-none=-march-map=sm_70",
        ),
        (
            "stores/libopenmp-bare.so --gpu gfx942",
            "--offload-arch=gfx942",
        ),
    ] {
        let check = kcheck(&format!("check {input}")).run();
        check.says(&[&format!("build with {option}\n")]);
    }
}
