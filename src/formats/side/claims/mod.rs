//! The metadata in which a package names the GPUs or the runtime that it is for.

mod dependencies;
mod wheel;

use serde::Deserialize;

pub use self::wheel::runtimes_in_name;
use super::{Manifest, SideFile};
use crate::base::bytes::{Parsed, contains, to_text};
use crate::base::names::Interner;
use crate::base::target::Target;
use crate::model::Claims;

pub const DEBIAN_CONTROL: SideFile = SideFile {
    name: "Debian control file",
    matches: |name, head| name == "control" && contains(head, b"Package:"),
    read: read_control,
};

pub const WHEEL_METADATA: SideFile = SideFile {
    name: "Python metadata",
    matches: |name, head| name == "METADATA" && contains(head, b"Metadata-Version:"),
    read: read_metadata,
};

pub const CONDA_INDEX: SideFile = SideFile {
    name: "conda index",
    matches: |name, head| name == "index.json" && contains(head, b"\"depends\""),
    read: read_index,
};

fn read_index(data: &[u8], _names: &Interner) -> Parsed<Option<Manifest>> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Index {
        depends: Vec<String>,
        constrains: Vec<String>,
    }

    // Many other programs have a file of this name.
    let index: Index = serde_json::from_slice(data).unwrap_or_default();
    let entries = index.depends.iter().chain(&index.constrains);
    let mut claims = Claims::default();
    dependencies::claim(entries.map(String::as_str), "its dependencies", &mut claims);
    Ok(manifest_of(claims))
}

fn read_control(data: &[u8], _names: &Interner) -> Parsed<Option<Manifest>> {
    let mut claims = Claims::default();
    let fields = Headers::parse(data);
    let entries = fields.all("Depends").flat_map(|list| list.split(','));
    dependencies::claim(entries, "its Depends field", &mut claims);
    for list in fields.all(Claims::TARGETS_FIELD) {
        let list = list.to_ascii_lowercase();
        let words = list.split([' ', '\t', ',', ';']);
        let labels = words.filter(|word| !word.is_empty());
        claims.targets.extend(labels.map(Target::amd));
    }
    Ok(manifest_of(claims))
}

fn read_metadata(data: &[u8], _names: &Interner) -> Parsed<Option<Manifest>> {
    let fields = Headers::parse(data);
    let project = fields.all("Name").next().unwrap_or_default();
    let version = fields.all("Version").next().unwrap_or_default();

    let mut runtimes = runtimes_in_name(project, version);
    runtimes.extend(wheel::required_runtimes(fields.all("Requires-Dist")));
    Ok(manifest_of(Claims {
        runtimes,
        ..Claims::default()
    }))
}

fn manifest_of(claims: Claims) -> Option<Manifest> {
    (!claims.is_empty()).then_some(Manifest::Claims(claims))
}

/// The `Name: value` lines before the first blank line, which both formats take from mail headers.
pub struct Headers(Vec<String>);

impl Headers {
    pub fn parse(data: &[u8]) -> Self {
        let mut fields: Vec<String> = Vec::new();
        for line in to_text(data).lines().take_while(|line| !line.is_empty()) {
            match fields.last_mut() {
                Some(field) if line.starts_with([' ', '\t']) => field.push_str(line),
                _ => fields.push(line.into()),
            }
        }
        Self(fields)
    }

    /// The values of the fields called `name`, in any letter case.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |field| {
            let (key, value) = field.split_once(':')?;
            key.eq_ignore_ascii_case(name).then_some(value.trim())
        })
    }
}
