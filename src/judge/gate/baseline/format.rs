//! A baseline as it is stored.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::base::sorted_set::SortedSet;
use crate::model::file_key::FileKey;
use crate::model::{Amount, Level};

pub const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    pub(super) version: u64,
    pub(super) findings: Vec<Entry>,
}

/// One accepted fault of one file.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// The file's path, with a star for each part that changes from build to build.
    pub file: String,
    /// What the stars stood for, which tells the file from its namesakes.
    #[serde(default, skip_serializing_if = "SortedSet::is_empty")]
    pub versions: SortedSet<String>,
    pub rule: String,
    pub case: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<String>,
    /// For a fault that is not about one GPU, the targets of the code that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<SortedSet<String>>,
    /// How many images or bundles have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub places: Option<usize>,
    pub level: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<String>,
    #[serde(default, skip_serializing_if = "SortedSet::is_empty")]
    pub symbols: SortedSet<String>,
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Self, String> {
        let not_a_baseline = |error: serde_json::Error| format!("it is not a baseline: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(not_a_baseline)?;
        if version == 0 {
            return Err("it is not a baseline: there is no version 0".into());
        }
        if version > VERSION {
            return Err(format!(
                "it is a baseline of version {version}, and this kcheck reads up to version \
                    {VERSION}; upgrade it"
            ));
        }

        let baseline: Self = serde_json::from_str(text).map_err(not_a_baseline)?;
        for entry in &baseline.findings {
            entry
                .validate()
                .map_err(|why| format!("its entry for {} is wrong: {why}", entry.file))?;
        }
        Ok(baseline)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("strings and lists always serialise") + "\n"
    }

    /// The number of faults. One whose symbols go to different lengths has several entries.
    pub fn entry_count(&self) -> usize {
        self.findings
            .iter()
            .map(Entry::fault)
            .collect::<HashSet<_>>()
            .len()
    }
}

/// What the entries of one fault have in common.
#[derive(PartialEq, Eq, Hash)]
pub struct FaultKey<'a> {
    file: &'a str,
    versions: &'a SortedSet<String>,
    kind: Kind<'a>,
}

/// What makes a fault the same one in another build of its file.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind<'a> {
    pub rule: &'a str,
    pub case: &'a str,
    pub gpu: Option<String>,
}

impl Entry {
    pub fn file_key(&self) -> FileKey {
        FileKey {
            pattern: self.file.clone(),
            versions: self.versions.clone(),
        }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind {
            rule: &self.rule,
            case: &self.case,
            gpu: self.gpu.clone(),
        }
    }

    pub fn fault(&self) -> FaultKey<'_> {
        FaultKey {
            file: &self.file,
            versions: &self.versions,
            kind: self.kind(),
        }
    }

    fn validate(&self) -> Result<(), String> {
        if Level::parse(&self.level).is_none() {
            return Err(format!("'{}' is not a level", self.level));
        }
        match &self.up_to {
            Some(amount) if Amount::parse(amount).is_none() => {
                Err(format!("'{amount}' is neither a number nor a version"))
            }
            _ => Ok(()),
        }
    }
}
