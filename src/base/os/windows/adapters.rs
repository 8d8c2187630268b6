//! What Windows says of its display adapters and of itself.

use std::ptr::{null, null_mut};

use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    CM_Get_DevNode_Status, CR_SUCCESS, DIGCF_ALLCLASSES, DIGCF_PRESENT, DN_HAS_PROBLEM, HDEVINFO,
    SETUP_DI_REGISTRY_PROPERTY, SP_DEVINFO_DATA, SPDRP_COMPATIBLEIDS, SPDRP_DEVICEDESC,
    SPDRP_DRIVER, SPDRP_HARDWAREID, SetupDiDestroyDeviceInfoList, SetupDiEnumDeviceInfo,
    SetupDiGetClassDevsW, SetupDiGetDeviceRegistryPropertyW,
};

use super::wide;

const DRIVERS_KEY: &str = r"SYSTEM\CurrentControlSet\Control\Class";
const VERSION_KEY: &str = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion";
/// Windows 11 still calls itself Windows 10 in the registry.
const FIRST_BUILD_OF_11: u32 = 22_000;
const MAX_PROPERTY_LENGTH: usize = 2048;

/// A device on the PCI bus, as the Device Manager shows it.
pub struct PciDevice {
    /// Such as `PCI\VEN_1002&DEV_744C&CC_0300`, the most exact first.
    pub ids: Vec<String>,
    pub name: String,
    pub driver: Option<Driver>,
    /// The Device Manager's error code, such as 43.
    pub problem: Option<u32>,
}

pub struct Driver {
    pub provider: String,
    pub version: String,
}

/// A GPU without a driver is in no class, so this lists those of every class.
pub fn pci_devices() -> Vec<PciDevice> {
    let (bus, flags) = (wide("PCI"), DIGCF_ALLCLASSES | DIGCF_PRESENT);
    let mut entry = SP_DEVINFO_DATA {
        cbSize: size_of::<SP_DEVINFO_DATA>() as u32,
        ..Default::default()
    };

    let mut devices = Vec::new();
    // SAFETY: the entry states its size, and the calls fail for a list that could not be made.
    unsafe {
        let list = SetupDiGetClassDevsW(null(), bus.as_ptr(), null_mut(), flags);
        while SetupDiEnumDeviceInfo(list, devices.len() as u32, &mut entry) != 0 {
            devices.push(describe(list, &entry));
        }
        SetupDiDestroyDeviceInfoList(list);
    }
    devices
}

fn describe(list: HDEVINFO, entry: &SP_DEVINFO_DATA) -> PciDevice {
    let texts = |name| property(list, entry, name);
    let (mut status, mut problem) = (0, 0);
    // SAFETY: each pointer has room for its answer.
    let result = unsafe { CM_Get_DevNode_Status(&mut status, &mut problem, entry.DevInst, 0) };

    PciDevice {
        ids: [texts(SPDRP_HARDWAREID), texts(SPDRP_COMPATIBLEIDS)].concat(),
        name: texts(SPDRP_DEVICEDESC).concat(),
        driver: texts(SPDRP_DRIVER).first().and_then(|key| driver_at(key)),
        problem: (result == CR_SUCCESS && status & DN_HAS_PROBLEM != 0).then_some(problem),
    }
}

/// The texts of a property, of which some have several. It is empty if the device lacks it.
fn property(
    list: HDEVINFO,
    entry: &SP_DEVINFO_DATA,
    name: SETUP_DI_REGISTRY_PROPERTY,
) -> Vec<String> {
    let mut units = [0_u16; MAX_PROPERTY_LENGTH];
    let (buffer, size) = (units.as_mut_ptr().cast(), size_of_val(&units) as u32);
    // SAFETY: the entry is of that list, and the buffer has that size.
    unsafe {
        SetupDiGetDeviceRegistryPropertyW(list, entry, name, null_mut(), buffer, size, null_mut())
    };

    let texts = units
        .split(|&unit| unit == 0)
        .take_while(|text| !text.is_empty());
    texts.map(String::from_utf16_lossy).collect()
}

fn driver_at(key: &str) -> Option<Driver> {
    let key = LOCAL_MACHINE.open(format!(r"{DRIVERS_KEY}\{key}")).ok()?;
    Some(Driver {
        provider: key.get_string("ProviderName").unwrap_or_default(),
        version: key.get_string("DriverVersion").ok()?,
    })
}

/// Such as `Windows 11 Pro, build 26100`.
pub fn system_name() -> Option<String> {
    let key: Key = LOCAL_MACHINE.open(VERSION_KEY).ok()?;
    let mut name = key.get_string("ProductName").ok()?;
    let build: u32 = key.get_string("CurrentBuildNumber").ok()?.parse().ok()?;
    if build >= FIRST_BUILD_OF_11 {
        name = name.replace("Windows 10", "Windows 11");
    }
    Some(format!("{name}, build {build}"))
}
