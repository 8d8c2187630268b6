//! Asks each copy of HIP's DLL for its version, which neither its name nor its folder tells.

use super::prober::{LibraryFile, Prober};
use crate::base::facts::{Version, dlls};
use crate::base::wording::file_name;
use crate::machine::load::backends;
use crate::model::{InstalledRuntime, api};

pub fn ask_versions(installed: &mut [InstalledRuntime]) {
    let hip = backends::by_name(api::hip::API.name).expect("HIP has a back end");
    for copy in installed.iter_mut().filter(|it| it.api == hip.api.name) {
        if dlls::is_dll(file_name(&copy.path.to_string_lossy())) {
            let file = LibraryFile {
                name: copy.api,
                library: copy.path.clone(),
                is_pythons: false,
            };
            let mut prober = Prober::begin(hip, file);
            prober.start();
            copy.version = prober.version().and_then(Version::parse_release);
        }
    }
}
