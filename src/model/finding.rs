//! What the rules have to say.

use super::{Device, NodeId};
use crate::names::NameId;
use crate::target::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// Symbol names stand only in `symbols`, so that they can be excepted, shortened and hidden.
#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    /// Before flags and the config changed it.
    pub own_level: Level,
    /// Tells apart the kinds of finding that one rule has. Stored in baselines.
    pub case: &'static str,
    /// How far it goes, as a number or a version. A baseline accepts no more than it has seen.
    pub amount: Option<String>,
    /// The same for each of its symbols.
    pub amounts: foldhash::HashMap<NameId, u32>,
    pub message: String,
    /// The first one is the finding's own; the rest share its fault.
    pub places: Vec<NodeId>,
    /// The fault lies in the places together, not in each of them.
    pub is_joint: bool,
    /// The one GPU that it is about.
    pub gpu: Option<Target>,
    /// The targets of the code that it is about. None means all.
    pub targets: Vec<Target>,
    /// GPUs that its code would suit, but that get other code.
    pub spared: Vec<Target>,
    pub symbols: Vec<NameId>,
    pub details: Vec<String>,
    /// What a runtime said, which may quote names.
    pub log: Vec<String>,
    /// What the user sees at run time.
    pub seen: Option<String>,
    pub fix: Option<String>,
}

/// A rule that could not be applied, wholly or to one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Skip {
    pub rule: &'static str,
    pub place: Option<NodeId>,
    pub reason: String,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

impl Finding {
    pub fn new(level: Level, case: &'static str, message: impl Into<String>) -> Self {
        Self {
            rule: "",
            level,
            own_level: level,
            case,
            amount: None,
            amounts: Default::default(),
            message: message.into(),
            places: Vec::new(),
            is_joint: false,
            gpu: None,
            targets: Vec::new(),
            spared: Vec::new(),
            symbols: Vec::new(),
            details: Vec::new(),
            log: Vec::new(),
            seen: None,
            fix: None,
        }
    }

    pub fn at(mut self, places: impl IntoIterator<Item = NodeId>) -> Self {
        self.places.extend(places);
        self
    }

    pub fn between(self, places: impl IntoIterator<Item = NodeId>) -> Self {
        Self {
            is_joint: true,
            ..self.at(places)
        }
    }

    pub fn on(mut self, device: &Device) -> Self {
        self.gpu = Some(device.target.clone());
        self
    }

    pub fn built_for<'a>(mut self, targets: impl IntoIterator<Item = &'a Target>) -> Self {
        let targets: std::collections::BTreeSet<&Target> = targets.into_iter().collect();
        self.targets = targets.into_iter().cloned().collect();
        self
    }

    pub fn naming(mut self, symbols: impl IntoIterator<Item = NameId>) -> Self {
        self.symbols.extend(symbols);
        self
    }

    pub fn amounting_to(mut self, amount: impl ToString) -> Self {
        self.amount = Some(amount.to_string());
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.details.push(detail.into());
        self
    }

    pub fn seen(mut self, symptom: impl Into<String>) -> Self {
        self.seen = Some(symptom.into());
        self
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn affects(&self, gpu: &Target) -> bool {
        match &self.gpu {
            Some(own) => own == gpu,
            None if self.spared.contains(gpu) => false,
            None => self.targets.is_empty() || self.targets.iter().any(|target| target.suits(gpu)),
        }
    }
}
