//! Which published build of a framework suits a GPU, a driver and a system.

use std::fmt;

use crate::base::facts::projects::{Build, DATE, Host, Project};
use crate::base::facts::{Version, Versions, cuda};
use crate::base::target::{Gpu, Target, nvidia};

/// A build to install.
#[derive(Debug, Clone, PartialEq)]
pub struct Advised {
    pub project: &'static Project,
    pub build: &'static Build,
    /// The driver that it needs, unless the user's is known to do.
    pub needs_driver: Option<u32>,
    pub command: String,
    gpu: String,
}

pub fn targets(build: &Build) -> Vec<Target> {
    let target = |name| nvidia::Isa::parse(name).map_or_else(|| Target::amd(name), Target::Nvidia);
    build.targets.split_whitespace().map(target).collect()
}

/// The first build with code for `gpu` that works with `driver` or, if none does, that has the code.
pub fn best(
    project: &'static Project,
    gpu: &Gpu,
    driver: Option<Versions>,
    host: Host,
) -> Option<Advised> {
    let mut fitting = Vec::new();
    for build in project.builds {
        let has_code = targets(build).iter().any(|target| target.suits(gpu));
        if has_code && build.command.is_some() && build.hosts.contains(&host) {
            fitting.push(build);
        }
    }

    let works = |build: &Build| {
        let versions = build.cuda.zip(driver);
        versions.is_some_and(|(major, driver)| driver.oldest.major >= major)
    };
    let build = *fitting
        .iter()
        .find(|build| works(build))
        .or(fitting.first())?;
    let needed = build.cuda.filter(|_| !works(build));
    Some(Advised {
        project,
        build,
        needs_driver: needed.and_then(|major| cuda::driver_of(Version::new(major, 0, 0))),
        command: build.command?.replace("{gpu}", &gpu.processor()),
        gpu: gpu.processor(),
    })
}

/// Follows the word "install".
impl fmt::Display for Advised {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, tag, gpu) = (self.project.name, self.build.tag, &self.gpu);
        write!(
            out,
            "the {tag} build of {name}, which has code for {gpu} as of {DATE}"
        )?;
        match self.needs_driver {
            Some(driver) => write!(out, " and needs driver {driver} or later"),
            None => Ok(()),
        }
    }
}
