//! Takes out the findings that the config excuses.

mod matcher;

use std::collections::BTreeSet;

use foldhash::HashSet;

use self::matcher::Matcher;
use super::{Remainder, drop_symbols};
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target};
use crate::base::wording::count;
use crate::judge::config::{Config, Exception};
use crate::model::{Case, Effect, Finding, Level, NodeId, Skip, Subject, System};

pub struct Excepted<'a> {
    /// The findings of which nothing was left.
    pub accepted: Vec<Finding>,
    pub unused: Vec<Unused<'a>>,
}

/// An exception that matched no finding.
pub struct Unused<'a> {
    pub exception: &'a Exception,
    /// It has no path, or the inputs have a file at its path.
    pub is_path_present: bool,
}

/// The GPUs for which a part of a finding is excused.
#[derive(Clone, Default)]
struct Excuse<'a> {
    is_for_every_gpu: bool,
    gpus: BTreeSet<&'a Gpu>,
}

struct Judge<'a> {
    exceptions: &'a [Exception],
    matcher: Matcher<'a>,
    system: &'a System,
    /// The indexes of the exceptions that matched something.
    used: HashSet<usize>,
}

/// What a skip becomes when an exception accepts it.
const NOT_JUDGED: Case = Case::new("not-judged", Level::Note, Effect::NotChecked);

#[derive(Default)]
pub struct AcceptedSkips {
    pub findings: Vec<Finding>,
    /// The positions of the exceptions that accept them.
    pub used: HashSet<usize>,
}

/// Takes out the skips that an exception accepts.
pub fn accept_skips(config: &Config, subject: &Subject, skipped: &mut Vec<Skip>) -> AcceptedSkips {
    let mut accepted = Vec::<Finding>::new();
    if config.exceptions.is_empty() || !skipped.iter().any(|skip| skip.is_acceptable) {
        return AcceptedSkips::default();
    }

    let mut judge = Judge::new(config, subject, HashSet::default());
    skipped.retain(|skip| {
        let mut finding = Finding {
            rule: skip.rule,
            gpu: skip.undecided_gpu.clone(),
            affected: Vec::from_iter(skip.undecided_gpu.clone()),
            blocks_pass: true,
            ..Finding::new(&NOT_JUDGED, &skip.reason).at(skip.place)
        };
        let is_accepted = skip.is_acceptable && judge.excuse(&mut finding) == Remainder::Nothing;
        accepted.extend(is_accepted.then_some(finding));
        !is_accepted
    });
    AcceptedSkips {
        findings: accepted,
        used: judge.used,
    }
}

/// `used` has the positions of the exceptions that have matched something already.
pub fn apply<'a>(
    config: &'a Config,
    subject: &'a Subject,
    findings: &mut Vec<Finding>,
    used: HashSet<usize>,
) -> Excepted<'a> {
    let exceptions = &config.exceptions[..];
    if exceptions.is_empty() {
        return Excepted {
            accepted: Vec::new(),
            unused: Vec::new(),
        };
    }

    let mut judge = Judge::new(config, subject, used);
    let accepted = findings
        .extract_if(.., |finding| judge.excuse(finding) == Remainder::Nothing)
        .collect();

    let present = judge.matcher.with_present_paths();
    let mut unused = Vec::new();
    for (index, exception) in exceptions.iter().enumerate() {
        if !judge.used.contains(&index) {
            let is_path_present = exception.path.is_none() || present.contains(&index);
            unused.push(Unused {
                exception,
                is_path_present,
            });
        }
    }
    Excepted { accepted, unused }
}

impl<'a> Judge<'a> {
    fn new(config: &'a Config, subject: &'a Subject, used: HashSet<usize>) -> Self {
        Self {
            exceptions: &config.exceptions,
            matcher: Matcher::new(config, &subject.inventory),
            system: &subject.system,
            used,
        }
    }

    /// Takes the excused places, GPUs and names out of `finding`.
    fn excuse(&mut self, finding: &mut Finding) -> Remainder {
        let general = self.excuse_of(self.matcher.general(finding.rule), finding);
        let mut of_places = Vec::new();
        for &place in &finding.places {
            let candidates = self.matcher.for_place(place);
            of_places.push(general.union(&self.excuse_of(candidates, finding)));
        }
        let of_whole = excuse_of_whole(finding, &of_places).unwrap_or(general);

        let excused_names = self.excused_names(finding, &of_whole);
        let open_places = self.open_places(finding, &of_places);
        let are_all_places_excused = open_places.is_empty() && !finding.places.is_empty();
        if self.covers(&of_whole, finding) || are_all_places_excused {
            return Remainder::Nothing;
        }

        let dropped = finding.places.len() - open_places.len();
        if dropped > 0 {
            finding.places = open_places;
            finding.details.push(format!(
                "not listed: {} with an exception",
                count(dropped, "place")
            ));
        }
        self.spare_gpus(finding, &of_whole);
        drop_symbols(finding, "with an exception", |name| {
            excused_names.contains(&name)
        })
    }

    /// What those of `candidates` that are for this finding excuse. They count as used.
    fn excuse_of(&mut self, candidates: Vec<usize>, finding: &Finding) -> Excuse<'a> {
        let mut excuse = Excuse::default();
        for index in candidates {
            let exception = &self.exceptions[index];
            if exception.rule != finding.rule || !is_for_its_gpu(exception, finding) {
                continue;
            }

            self.used.insert(index);
            match &exception.gpu {
                Some(gpu) => excuse.gpus.extend([gpu]),
                None => excuse.is_for_every_gpu = true,
            }
        }
        excuse
    }

    fn open_places(&self, finding: &Finding, excuses: &[Excuse]) -> Vec<NodeId> {
        let places = finding.places.iter().zip(excuses);
        places
            .filter(|(_, excuse)| !self.covers(excuse, finding))
            .map(|(&place, _)| place)
            .collect()
    }

    fn excused_names(&mut self, finding: &Finding, of_whole: &Excuse<'a>) -> HashSet<NameId> {
        let mut excused = HashSet::default();
        for &name in &finding.symbols {
            let candidates = self.matcher.for_name(name, finding);
            if !candidates.is_empty() {
                let excuse = of_whole.union(&self.excuse_of(candidates, finding));
                if self.covers(&excuse, finding) {
                    excused.insert(name);
                }
            }
        }
        excused
    }

    /// Whether the finding is limited to the excused GPUs.
    fn covers(&self, excuse: &Excuse, finding: &Finding) -> bool {
        if excuse.is_for_every_gpu {
            return true;
        }
        if excuse.gpus.is_empty() {
            return false;
        }

        let is_covered = |target| self.covers_target(excuse, finding, target);
        finding.gpu.is_some() || finding.targets.iter().all(is_covered)
    }

    /// Code for a family of GPUs is excused only if every judged GPU that gets it is.
    fn covers_target(&self, excuse: &Excuse, finding: &Finding, target: &Target) -> bool {
        let gpus = self.system.devices.iter().map(|device| &device.gpu);
        let mut affected = gpus.filter(|gpu| target.suits(gpu) && finding.affects(gpu));
        excuse.gpus.iter().any(|gpu| target.suits(gpu)) && affected.all(|gpu| excuse.has(gpu))
    }

    /// What is left of the finding is no longer about the excused GPUs.
    fn spare_gpus(&self, finding: &mut Finding, excuse: &Excuse) {
        let mut targets = finding.targets.clone();
        targets.retain(|target| !self.covers_target(excuse, finding, target));
        finding.targets = targets;

        finding.affected.retain(|gpu| !excuse.has(gpu));
    }
}

/// The excuse for a finding as a whole, from those of its places. `None` if it has no place.
fn excuse_of_whole<'a>(finding: &Finding, of_places: &[Excuse<'a>]) -> Option<Excuse<'a>> {
    let (first, rest) = of_places.split_first()?;
    let mut whole = first.clone();
    for excuse in rest {
        // A fault that lies in its places together goes with any one of them.
        whole = if finding.is_joint {
            whole.union(excuse)
        } else {
            whole.intersection(excuse)
        };
    }
    Some(whole)
}

/// A finding about no particular GPU or target, such as damage, is not any one GPU's to excuse.
fn is_for_its_gpu(exception: &Exception, finding: &Finding) -> bool {
    match (&exception.gpu, &finding.gpu) {
        (None, _) => true,
        (Some(gpu), Some(own)) => gpu.matches(own),
        (Some(gpu), None) => finding.targets.iter().any(|target| target.suits(gpu)),
    }
}

impl Excuse<'_> {
    fn has(&self, gpu: &Gpu) -> bool {
        self.gpus.iter().any(|excused| excused.matches(gpu))
    }

    fn union(&self, other: &Self) -> Self {
        Self {
            is_for_every_gpu: self.is_for_every_gpu || other.is_for_every_gpu,
            gpus: &self.gpus | &other.gpus,
        }
    }

    fn intersection(&self, other: &Self) -> Self {
        match (self.is_for_every_gpu, other.is_for_every_gpu) {
            (true, _) => other.clone(),
            (false, true) => self.clone(),
            (false, false) => Self {
                is_for_every_gpu: false,
                gpus: &self.gpus & &other.gpus,
            },
        }
    }
}
