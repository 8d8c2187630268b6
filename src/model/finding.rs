//! What the rules have to say.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::HashMap;

use super::{Device, NodeId, Remedy};
use crate::base::facts::Version;
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// One kind of finding that a rule has.
#[derive(Debug, PartialEq)]
pub struct Case {
    /// Baselines store it, so it must never change.
    pub id: &'static str,
    /// The level of a finding, unless its rule finds a reason for another.
    pub level: Level,
    pub effect: Effect,
    /// False if accepting it once would let later faults through as well.
    pub can_baseline: bool,
    /// The message for several of its findings at once, in which [`GPU_LIST`] stands for their GPUs.
    /// Without one, only findings that read the same are shown as one.
    pub headline: Option<&'static str>,
    /// A case that can cause this one. Where both are found, people are shown that one alone.
    pub follows_from: Option<&'static Case>,
}

/// What stands for the GPUs in a case's headline.
pub const GPU_LIST: &str = "{gpus}";

/// What a case means for the program.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    /// The code may not load or launch.
    Fails,
    /// The code loads, but it may be slow, large or the wrong code.
    Loads,
    /// A real runtime was seen to fail.
    SeenToFail,
    /// Nobody knows, since the code was not read.
    NotChecked,
    /// The code breaks a limit that the user set, in a rule whose other cases are advice. Turning
    /// that rule off in the config leaves the limit in force.
    BreaksUserLimit,
}

/// Symbol names stand only in `symbols`, so that they can be excepted, shortened and hidden.
#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static str,
    pub case: &'static Case,
    pub level: Level,
    /// The level before flags and the config changed it.
    pub own_level: Level,
    pub message: String,

    /// Where the fault is.
    pub places: Vec<NodeId>,
    /// The fault lies in the places together, not in each of them.
    pub is_joint: bool,
    /// The one GPU that it is about.
    pub gpu: Option<Gpu>,
    /// The targets of the code that it is about. An empty list means all.
    pub targets: Vec<Target>,
    /// The judged GPUs that suffer from it. Unless its rule knows better, they follow from `gpu`,
    /// `targets` and `places`.
    pub affected: Vec<Gpu>,
    /// Its GPU can use little of the package, so the verdict is `unknown` until someone accepts that.
    pub blocks_pass: bool,
    pub symbols: Vec<NameId>,

    /// How far the fault goes. A baseline accepts no more than it has seen.
    pub amount: Option<Amount>,
    /// How far it goes for each symbol, where they differ.
    pub symbol_amounts: HashMap<NameId, u32>,

    pub details: Vec<String>,
    /// What a runtime said, which may quote names.
    pub log: Vec<String>,
    /// What the user sees at run time.
    pub seen: Option<String>,
    /// The index of the first of a program's failed calls that it explains.
    pub call: Option<usize>,
    /// The ways out, the best first.
    pub fix: Vec<Remedy>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Amount {
    Count(u64),
    Version(Version),
}

/// A rule that could not be applied, wholly or to one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Skip {
    pub rule: &'static str,
    pub place: Option<NodeId>,
    pub reason: String,
    /// The user can get the rule applied, and the reason says how or why they should.
    pub is_actionable: bool,
    /// A GPU that cannot pass for want of this check.
    pub undecided_gpu: Option<Gpu>,
    /// No check could ever decide it, so an exception may accept it.
    pub is_acceptable: bool,
}

impl Skip {
    /// A limit of kcheck, about which a user can do nothing.
    pub fn new(place: Option<NodeId>, reason: impl Into<String>) -> Self {
        Self {
            rule: "",
            place,
            reason: reason.into(),
            is_actionable: false,
            undecided_gpu: None,
            is_acceptable: false,
        }
    }
}

impl Level {
    /// The gravest first.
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

impl Case {
    pub const fn new(id: &'static str, level: Level, effect: Effect) -> Self {
        Self {
            id,
            level,
            effect,
            can_baseline: true,
            headline: None,
            follows_from: None,
        }
    }

    pub const fn with_headline(self, headline: &'static str) -> Self {
        Self {
            headline: Some(headline),
            ..self
        }
    }

    pub const fn following_from(self, cause: &'static Case) -> Self {
        Self {
            follows_from: Some(cause),
            ..self
        }
    }

    pub const fn never_in_baseline(self) -> Self {
        Self {
            can_baseline: false,
            ..self
        }
    }
}

impl Finding {
    /// The rule's id is filled in when the rule has run.
    pub fn new(case: &'static Case, message: impl Into<String>) -> Self {
        Self {
            rule: "",
            case,
            level: case.level,
            own_level: case.level,
            message: message.into(),
            places: Vec::new(),
            is_joint: false,
            gpu: None,
            targets: Vec::new(),
            affected: Vec::new(),
            blocks_pass: false,
            symbols: Vec::new(),
            amount: None,
            symbol_amounts: HashMap::default(),
            details: Vec::new(),
            log: Vec::new(),
            seen: None,
            call: None,
            fix: Vec::new(),
        }
    }

    pub fn with_level(self, level: Level) -> Self {
        Self {
            level,
            own_level: level,
            ..self
        }
    }

    /// Each of `places` has the fault.
    pub fn at(mut self, places: impl IntoIterator<Item = NodeId>) -> Self {
        self.places.extend(places);
        self
    }

    /// `places` have the fault together.
    pub fn between(mut self, places: impl IntoIterator<Item = NodeId>) -> Self {
        self.is_joint = true;
        self.at(places)
    }

    pub fn on(mut self, device: &Device) -> Self {
        self.gpu = Some(device.gpu.clone());
        self
    }

    pub fn built_for<'a>(mut self, targets: impl IntoIterator<Item = &'a Target>) -> Self {
        let targets: BTreeSet<&Target> = targets.into_iter().collect();
        self.targets = targets.into_iter().cloned().collect();
        self
    }

    /// Each of `images` has the fault.
    pub fn in_images(self, images: &[&super::Image]) -> Self {
        self.at(images.iter().map(|image| image.node))
            .built_for(images.iter().map(|image| &image.target))
    }

    pub fn naming(mut self, symbols: impl IntoIterator<Item = NameId>) -> Self {
        self.symbols.extend(symbols);
        self
    }

    pub fn amounting_to(mut self, amount: Amount) -> Self {
        self.amount = Some(amount);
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

    pub fn fix(mut self, remedy: impl Into<Remedy>) -> Self {
        // Most have just one, and a scan may have a finding for each of its files.
        self.fix.reserve_exact(1);
        self.fix.push(remedy.into());
        self
    }

    /// It touches only these GPUs. With none, that follows from its code.
    pub fn affecting<'a>(mut self, devices: impl IntoIterator<Item = &'a Device>) -> Self {
        for device in devices {
            if !self.affects(&device.gpu) {
                self.affected.push(device.gpu.clone());
            }
        }
        self
    }

    pub fn affects(&self, gpu: &Gpu) -> bool {
        self.affected.contains(gpu)
    }

    /// Whether `other` adds nothing to this finding.
    pub fn tells_all_of(&self, other: &Self) -> bool {
        self.case == other.case
            && self.level >= other.level
            && self.gpu == other.gpu
            && self.amount == other.amount
            && self.places == other.places
            && self.symbols == other.symbols
    }
}

impl Amount {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(count) = text.parse() {
            return Some(Self::Count(count));
        }
        let versions = crate::base::facts::Versions::parse(text)?;
        versions.newest.map(Self::Version)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(out),
            Self::Version(version) => version.fmt(out),
        }
    }
}
