//! `doctor`, on a Windows of its own whose registry lists a GPU.

use std::path::{Path, PathBuf};

use crate::support::{Folder, Kcheck, column};
use crate::{kcheck, on_drive, start, stub};

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const CONTROL_SET: &str = r"HKLM\SYSTEM\CurrentControlSet";

struct Machine {
    prefix: PathBuf,
    folder: Folder,
}

impl Machine {
    fn on_it(&self, command: Kcheck) -> Kcheck {
        command.env("WINEPREFIX", &self.prefix)
    }

    fn set(&self, key: &str, name: &str, kind: &str, value: &str) {
        let line = format!(r"reg add {CONTROL_SET}\{key} /f /v {name} /t REG_{kind} /d");
        let command = start("wine", &self.folder, &line).arg(value);
        self.on_it(command).run().exits(0);
    }

    /// Puts this in place of the machine's one GPU.
    fn plug_in(&self, id: &str, name: &str, provider: &str, version: &str) {
        let device = r"Enum\PCI\VEN_TEST\1";
        self.set(device, "ClassGUID", "SZ", DISPLAY_CLASS);
        self.set(
            device,
            "HardwareID",
            "MULTI_SZ",
            &format!(r"PCI\{id}\0PCI\{id}&CC_0300"),
        );
        self.set(device, "DeviceDesc", "SZ", name);

        let driver = format!(r"{DISPLAY_CLASS}\0042");
        self.set(device, "Driver", "SZ", &driver);
        self.set(
            &format!(r"Control\Class\{driver}"),
            "ProviderName",
            "SZ",
            provider,
        );
        self.set(
            &format!(r"Control\Class\{driver}"),
            "DriverVersion",
            "SZ",
            version,
        );
    }

    fn install(&self, dll: &str) {
        let name = Path::new(dll).file_name().unwrap();
        std::fs::copy(
            stub(dll),
            self.prefix.join("drive_c/windows/system32").join(name),
        )
        .unwrap();
    }

    /// `sdk` is the folder of stubs that is on `PATH`.
    fn doctor(&self, sdk: &str) -> Kcheck {
        let doctor = self.on_it(kcheck(&self.folder, "doctor"));
        doctor.env("WINEPATH", on_drive(&stub(sdk)))
    }
}

/// Making a Windows takes many seconds, so one serves for all the steps.
#[test]
#[ignore = "needs Wine"]
fn it_tells_of_gpus_drivers_and_each_copy_of_a_runtime() {
    let machine = Machine {
        prefix: Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine-with-gpu"),
        folder: Folder::new(),
    };
    let radeon = "VEN_1002&DEV_744C";

    machine.plug_in(
        radeon,
        "Microsoft Basic Display Adapter",
        "Microsoft",
        "10.0.26100.1",
    );
    let _ = std::fs::remove_file(
        machine
            .prefix
            .join("drive_c/windows/system32/amdhip64_7.dll"),
    );
    let no_driver = machine.doctor("none").run().exits(1);
    no_driver.says(&[
        "error[gpu-unavailable]",
        "744c",
        "install AMD's display driver",
    ]);

    machine.plug_in(
        radeon,
        "AMD Radeon RX 7900 XTX",
        "Advanced Micro Devices, Inc.",
        "32.0.21025.10016",
    );
    machine.install("7.1/amdhip64_7.dll");
    let same_release = machine.doctor("7.1").run().exits(0);
    let same_release = same_release.says(&[
        "gfx1100",
        "32.0.21025.10016",
        r"system32\amdhip64_7.dll hides",
    ]);
    same_release.omits(&["runtime-conflict"]);

    let hidden = machine.doctor("7.2").json();
    assert_eq!(column(&hidden["findings"], "case"), ["hidden-dll"]);
    assert_eq!(hidden["findings"][0]["level"], "warning");
    let message = "programs get HIP 7.1, whose DLL hides that of HIP 7.2";
    assert_eq!(hidden["findings"][0]["message"], message);

    let blind = machine.doctor("7.1").env("STUB_FAULT", "none-found").run();
    blind.exits(1).says(&["hipErrorNoDevice"]);

    machine.plug_in(
        "VEN_10DE&DEV_20B0",
        "NVIDIA A100-SXM4-40GB",
        "NVIDIA",
        "32.0.15.7216",
    );
    let devices = machine.on_it(kcheck(&machine.folder, "devices")).run();
    devices.says(&["sm_80", "display driver 572.16", "12.8"]);
    let hidden = machine
        .on_it(kcheck(&machine.folder, "devices"))
        .env("CUDA_VISIBLE_DEVICES", "1");
    hidden.run().omits(&["sm_80"]);
}
