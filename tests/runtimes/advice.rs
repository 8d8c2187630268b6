//! Each variable that kcheck advises is applied to the program that fails, which then has to work.

use std::process::{Command, Output};

use crate::building::{compile, compile_openmp};
use crate::simulated::amd_launcher;
use crate::support::{Folder, binary, fixture, output_of, root};

/// A folder in which shell scripts run, on simulated AMD GPUs if there are any.
struct Machine {
    folder: Folder,
    launcher: Vec<String>,
}

impl Machine {
    fn plain() -> Self {
        Self {
            folder: Folder::new(),
            launcher: Vec::new(),
        }
    }

    /// It has `launch LIBRARY`, which launches a fixture's kernel on the first GPU.
    fn amd(gpus: &str, hip: &str) -> Self {
        let folder = Folder::new();
        compile("launch", &folder);
        let function = format!(
            "launch() {{ ./launch libamdhip64.so.{} \"$1\" 0; }}",
            &hip[..1]
        );
        folder.write("functions", function);
        Self {
            folder,
            launcher: amd_launcher(gpus, hip),
        }
    }

    fn run(&self, script: &str) -> Output {
        let script = format!("[ ! -e functions ] || . ./functions\n{script}");
        let mut command = Command::new("env");
        command.args(&self.launcher).args(["sh", "-ec", &script]);
        command
            .current_dir(self.folder.path(""))
            .env("KCHECK", binary())
            .env("FIXTURES", fixture(""))
            .env("PROGRAMS", root().join("tests/runtimes/programs"))
            .env("TRITON_CACHE_DIR", self.folder.path("triton"))
            .env("AMD_COMGR_CACHE", "0");
        output_of(&mut command)
    }

    /// The last that the script says about `variable`, as a shell command.
    #[track_caller]
    fn advice(&self, script: &str, variable: &str) -> String {
        let text = String::from_utf8(self.run(script).stdout).unwrap();
        let words = Vec::from_iter(
            text.split_whitespace()
                .map(|word| word.trim_end_matches([',', ';', ':', '.'])),
        );
        for pair in words.windows(2).rev() {
            if pair[1].starts_with(&format!("{variable}=")) {
                return format!("export {}", pair[1]);
            } else if pair == ["unset", variable] {
                return pair.join(" ");
            }
        }
        panic!("no advice about {variable} in\n{text}");
    }

    /// After `setup`, `program` has to fail, and then to work once `advice` is followed.
    #[track_caller]
    fn is_cured(&self, setup: &str, advice: &str, program: &str) {
        let before = self.run(&format!("{setup}\n{program}"));
        assert!(!before.status.success(), "it works without {advice}");
        let after = self.run(&format!("{setup}\n{advice}\n{program}"));
        assert!(after.status.success(), "it fails with {advice}: {after:?}");
    }

    /// The same, with the advice that `kcheck QUESTION` gives after `setup`.
    #[track_caller]
    fn is_cured_by(&self, variable: &str, setup: &str, question: &str, program: &str) {
        let advice = self.advice(&format!("{setup}\n$KCHECK {question}"), variable);
        self.is_cured(setup, &advice, program);
    }
}

/// Launches a kernel of the fixture, and takes the advice of `check` on it.
#[track_caller]
fn launch_is_cured_by(variable: &str, gpus: &str, setup: &str, library: &str) {
    let [question, program] =
        ["check", "launch"].map(|verb| format!("{verb} $FIXTURES/amd/{library}"));
    Machine::amd(gpus, "6.3.3").is_cured_by(variable, setup, &question, &program);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hiding_the_gpu_that_has_no_code() {
    launch_is_cured_by("HIP_VISIBLE_DEVICES", "gfx1030 gfx90a", "", "libv4.so");
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn turning_xnack_on() {
    launch_is_cured_by("HSA_XNACK", "gfx90a", "", "libxnack-on.so");
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn posing_as_a_chip_that_has_code_and_ceasing_to() {
    let variable = "HSA_OVERRIDE_GFX_VERSION";
    launch_is_cured_by(variable, "gfx1151", "", "libhealthy.so");
    launch_is_cured_by(
        variable,
        "gfx1100",
        "export HSA_OVERRIDE_GFX_VERSION=10.3.0",
        "libhealthy.so",
    );
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn removing_or_correcting_what_hides_every_gpu() {
    let machine = Machine::amd("gfx1100", "6.3.3");
    for (variable, value) in [
        ("HIP_VISIBLE_DEVICES", "7"),
        ("ROCR_VISIBLE_DEVICES", "7"),
        ("CUDA_VISIBLE_DEVICES", "7"),
        ("HSA_OVERRIDE_GFX_VERSION", "11.0"),
    ] {
        let setup = format!("export {variable}={value}");
        machine.is_cured_by(
            variable,
            &setup,
            "doctor",
            "launch $FIXTURES/amd/libhealthy.so",
        );
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn letting_hip_take_machine_code_again() {
    let library = "$FIXTURES/amd/libhealthy.so";
    Machine::amd("gfx1100", "7.2.4").is_cured_by(
        "HIP_FORCE_SPIRV_CODEOBJECT",
        "export HIP_FORCE_SPIRV_CODEOBJECT=1",
        &format!("check {library}"),
        &format!("launch {library}"),
    );
}

#[test]
#[ignore = "needs the HIP runtimes and clang 22"]
fn writing_the_older_form_of_a_compressed_bundle() {
    let build = "clang-22 -x hip -std=c++17 -O2 -w -nogpulib -nogpuinc --offload-arch=gfx90a \
        -mcode-object-version=5 --offload-compress -c -fPIC -DPART=a $FIXTURES/src/unit.hip
        cc -shared unit.o -o libunit.so";
    let machine = Machine::amd("gfx90a", "6.3.3");
    let check = format!("{build}\n$KCHECK check libunit.so");
    let advice = machine.advice(&check, "COMPRESSED_BUNDLE_FORMAT_VERSION");
    machine.is_cured("", &advice, &format!("{build}\nlaunch ./libunit.so"));
}

#[test]
#[ignore = "needs rocBLAS 7.2"]
fn letting_rocblas_use_its_own_folder() {
    let machine = Machine::amd("gfx1100", "7.2.4");
    compile("sgemm", &machine.folder);
    let roots = std::env::var("DEBIAN_ROOTS").unwrap();
    let library = format!("{roots}/hip-7.2/usr/lib/x86_64-linux-gnu/librocblas.so.5");

    let setup = "mkdir -p empty; export ROCBLAS_TENSILE_LIBPATH=$PWD/empty";
    let check = format!("check --quick {library}");
    machine.is_cured_by(
        "ROCBLAS_TENSILE_LIBPATH",
        setup,
        &check,
        &format!("./sgemm {library}"),
    );
}

/// This runtime passes over a GPU without code by itself, so the test is of what each variable hides.
#[test]
#[ignore = "needs the HIP runtimes and LLVM 19's OpenMP"]
fn hiding_a_gpu_from_openmp() {
    let machine = Machine::amd("gfx1030 gfx1100", "6.3.3");
    compile_openmp(&machine.folder);
    let advice = machine.advice("$KCHECK check offload", "ROCR_VISIBLE_DEVICES");
    let program = "OMP_TARGET_OFFLOAD=mandatory ./offload";
    machine.is_cured("export ROCR_VISIBLE_DEVICES=0", &advice, program);

    let with_hips = machine.run(&format!("HIP_VISIBLE_DEVICES=0 {program}"));
    assert!(with_hips.status.success(), "OpenMP obeys HIP's variable");
}

#[test]
#[ignore = "needs ptxas, and the releases of Triton in TRITONS"]
fn giving_triton_a_newer_ptxas() {
    let machine = Machine::plain();
    for (triton, capability, variable) in [
        ("3.5.0", 121, "TRITON_PTXAS_PATH"),
        ("3.6.0", 110, "TRITON_PTXAS_BLACKWELL_PATH"),
    ] {
        let program =
            format!("PYTHONPATH=$TRITONS/{triton} python3 $PROGRAMS/fill.py {capability}");
        let advice = machine.advice(&format!("{program} 2>&1 | $KCHECK explain -"), variable);
        machine.is_cured("", &advice.replace("FILE", "$(command -v ptxas)"), &program);
    }
}

#[test]
#[ignore = "needs the releases of Triton in TRITONS"]
fn naming_a_c_compiler_for_triton() {
    let machine = Machine::plain();
    // The folder has the compiler's own tools, and the compiler under a name that Triton does not try.
    let setup = r#"mkdir -p bin; ln -sf "$(command -v as)" "$(command -v ld)" bin; : >empty.c
        python=$(python3 -c 'import sys; print(sys.executable)') compiler=$(command -v cc); unset CC"#;
    let program = r#"PATH=$PWD/bin PYTHONPATH=$TRITONS/3.6.0 "$python" -c \
        'from triton.runtime.build import _build; _build("empty", "empty.c", ".", [], [], [], [])'"#;
    let advice = machine.advice(
        &format!("{setup}\n{program} 2>&1 | $KCHECK explain -"),
        "CC",
    );
    machine.is_cured(setup, &advice.replace("FILE", "$compiler"), program);
}

/// The extension is built with the flags that PyTorch makes of the variable.
#[test]
#[ignore = "needs nvcc, clang 19, and a Python with PyTorch in PYTORCH"]
fn adding_a_gpu_to_a_pytorch_extension() {
    let hip = "clang-19 -x hip -std=c++17 -w -nogpulib -nogpuinc -c -fPIC -DPART=a $FIXTURES/src/unit.hip";
    let cuda = "nvcc -c -Xcompiler -fPIC unit.cu";
    for (variable, old, gpu, vendor, compiler) in [
        ("PYTORCH_ROCM_ARCH", "gfx90a", "gfx1100", "rocm", hip),
        ("TORCH_CUDA_ARCH_LIST", "8.0", "sm_90", "cuda", cuda),
    ] {
        let machine = Machine::plain();
        machine
            .folder
            .write("unit.cu", "__global__ void fill(int *out) { *out = 1; }");
        machine
            .folder
            .shell("cc -shared -x c /dev/null -o libc10.so");
        let flags = format!(
            "from torch.utils import cpp_extension as e; print(*e._get_{vendor}_arch_flags())"
        );
        let program = format!(
            "{compiler} $($PYTORCH -c '{flags}')
            cc -shared unit.o -Wl,--no-as-needed -L. -lc10 -o extension.so
            $KCHECK check extension.so --no-detect --gpu {gpu}"
        );
        let setup = format!("export {variable}={old}");
        let advice = machine.advice(&format!("{setup}\n{program}"), variable);
        machine.is_cured(&setup, &advice, &program);
    }
}
