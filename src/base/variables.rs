//! Environment variables as a value, so that it is plain whose they are.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

/// The environment variables of one process. The default is none at all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Variables(BTreeMap<OsString, OsString>);

impl Variables {
    pub fn of_this_process() -> Self {
        // Windows ignores the case of a name, and has `Path` for `PATH`.
        let usual = |name: OsString| {
            if cfg!(windows) {
                name.to_ascii_uppercase()
            } else {
                name
            }
        };
        std::env::vars_os()
            .map(|(name, value)| (usual(name), value))
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut OsString> {
        self.0.values_mut()
    }

    /// The value, if it is set and is valid text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }
}

impl FromIterator<(OsString, OsString)> for Variables {
    fn from_iter<T: IntoIterator<Item = (OsString, OsString)>>(pairs: T) -> Self {
        Self(BTreeMap::from_iter(pairs))
    }
}
