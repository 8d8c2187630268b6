//! What `check` predicts is what a real launch, or a real call of rocBLAS, does.

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::building::compile;
use crate::simulated::{HIP_VERSIONS, amd_launcher};
use crate::support::{Folder, fixture, items, kcheck, output_of};

/// The status with which the programs say that they did not get as far as the call.
const NOT_STARTED: i32 = 125;

fn simulated(gpus: &str, hip: &str) -> Command {
    let mut command = Command::new("env");
    // The cache of comgr 7.0.2 can answer with another bundle's code.
    command
        .args(amd_launcher(gpus, hip))
        .env("AMD_COMGR_CACHE", "0");
    command
}

fn succeeds(mut command: Command) -> bool {
    let output = output_of(&mut command);
    assert_ne!(output.status.code(), Some(NOT_STARTED), "{output:?}");
    output.status.success()
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_launch_on_one_of_two_gpus() {
    let folder = Folder::new();
    let launch = compile("launch", &folder);

    let mut cases = 0;
    // Both libraries have code for gfx90a, and none for gfx1030. The second is compressed.
    for (gpus, covered) in [("gfx90a gfx1030", 0), ("gfx1030 gfx90a", 1)] {
        let rocminfo = simulated(gpus, "6.4.3").arg("rocminfo").output().unwrap();
        let paste = folder.write("rocminfo.txt", rocminfo.stdout);

        for hip in HIP_VERSIONS {
            for library in ["amd/libv4.so", "amd/libccob2.so"] {
                let check = kcheck(&format!("check {library} --runtime rocm-{hip} --system"));
                let document = check.arg(&paste).json();
                let verdicts = items(&document["packages"][0]["verdicts"]);
                let is_predicted = verdicts[covered]["verdict"] == "pass";

                let mut command = simulated(gpus, hip);
                command
                    .arg(&launch)
                    .arg(format!("libamdhip64.so.{}", &hip[..1]));
                command.arg(fixture(library)).arg(covered.to_string());
                let has_launched = succeeds(command);
                assert_eq!(is_predicted, has_launched, "{library} on {gpus}, HIP {hip}");
                cases += 1;
            }
        }
    }
    // The number that `docs/evidence.md` gives.
    assert_eq!(cases, 28);
}

/// Shell commands that damage a Tensile folder, in which each file is a link to the real one.
const DAMAGE: [&str; 8] = [
    "rm ./*",
    "rm TensileLibrary_lazy_gfx1100.dat",
    "cut TensileLibrary_lazy_gfx1100.dat",
    "rm *Type_SS_*gfx1100.dat",
    "cut *Type_SS_*gfx1100.dat",
    "rm *Type_SS_*gfx1100.co",
    "cut *Type_SS_*gfx1100.co",
    // The twin: files that only another GPU needs.
    "rm -f *gfx1030*",
];

/// Copies rocBLAS with the Tensile files of two GPUs, as links where the loader allows it.
fn copy_rocblas(folder: &Folder, libraries: &Path) {
    folder.shell(&format!(
        r#"ln "{0}"/librocblas.so.5.* librocblas.so.5 || cp "{0}"/librocblas.so.5.* librocblas.so.5
        real=$(dirname "$(find "{0}/rocblas" -name TensileLibrary_lazy_gfx1100.dat)")
        mkdir -p rocblas/library
        ln -s "$real"/*gfx1100* "$real"/*gfx1030* "$real"/*fallback.dat rocblas/library"#,
        libraries.display()
    ));
}

#[test]
#[ignore = "needs rocBLAS 7.2"]
fn a_call_of_rocblas_with_a_damaged_tensile_folder() {
    let roots = PathBuf::from(std::env::var("DEBIAN_ROOTS").unwrap());
    let libraries = roots.join("hip-7.2/usr/lib/x86_64-linux-gnu");

    DAMAGE.par_iter().for_each(|damage| {
        let folder = Folder::new();
        copy_rocblas(&folder, &libraries);
        let cut = r#"cut() { for file; do head -c 300 "$file" >part; mv part "$file"; done; }"#;
        folder.shell(&format!("{cut}; cd rocblas/library; {damage}"));

        let library = folder.path("librocblas.so.5");
        let check = kcheck("check --quick --gpu gfx1100 --runtime rocm-7.2.4");
        let check = check.arg(&library).run();
        let mut sgemm = simulated("gfx1100", "7.2.4");
        sgemm.arg(compile("sgemm", &folder)).arg(&library);
        let has_run = succeeds(sgemm);

        assert_eq!(check.status == 0, has_run, "{damage}: {check}");
        assert_eq!(has_run, damage.contains("gfx1030"), "{damage}");
    });
}
