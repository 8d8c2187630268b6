//! Code that no release loads on a GPU, where the user has named none.

use foldhash::HashMap;

use super::{NO_RELEASE, dropped_code};
use crate::base::facts::Platform;
use crate::judge::rules::{Context, Results, refusals, runtime_too_old, unsupported_gpu};
use crate::model::api;
use crate::model::{Device, FileId, Finding, Group, Host, Level, Runtime};

pub fn check(context: &Context, results: &mut Results) {
    let mut hosts = HashMap::<FileId, Vec<&Host>>::default();
    for host in &context.inventory.hosts {
        hosts
            .entry(context.inventory.nodes[host.node].file)
            .or_default()
            .push(host);
    }
    for group in context.inventory.groups.values() {
        let own = Vec::from_iter(
            group
                .files
                .iter()
                .filter_map(|file| hosts.get(file))
                .flatten()
                .copied(),
        );
        for platform in Platform::ALL {
            results.extend(without_release(context, group, &own, platform));
        }
    }
}

/// With no runtime named, some release has to load the code. The soname that a library links, the
/// form of its code and the releases that know the GPU can rule out all of them together.
fn without_release<'a>(
    context: &Context<'a>,
    group: &Group,
    hosts: &[&'a Host],
    platform: Platform,
) -> Vec<Finding> {
    let mut devices = Vec::from_iter(context.devices_for(group.node));
    devices.retain(|device| {
        api::for_gpu(&device.gpu).platform == Some(platform)
            && context.runtime_of_gpu(group.node, &device.gpu).is_none()
            && Runtime::releases(platform)
                .any(|release| !unsupported_gpu::is_unknown(&device.gpu, release))
            && context.has_code_for(&group.bundles, &device.gpu)
    });

    // The newest release nearly always works, so it is tried first.
    let mut trials = Vec::new();
    for release in Runtime::releases(platform).rev() {
        if devices.is_empty() {
            return Vec::new();
        }
        let trial = Trial::of(context, group, hosts, release);
        devices.retain(|device| {
            trial.objection_to_code(device).is_some() || trial.objection_to_links(device).is_some()
        });
        trials.push(trial);
    }

    // Where a fault needs no runtime to be seen, another finding tells of it.
    let known = context.with_claims(group.node, |context| errors_in_code(context, group));
    devices.retain(|device| !known.iter().any(|finding| finding.affects(&device.gpu)));

    let finding = |device: &Device| {
        let mut finding = Finding::new(
            &NO_RELEASE,
            format!("no release of {platform} loads this code on {device}"),
        )
        .on(device)
        .at([group.node])
        .seen(api::for_platform(platform).symptoms.runtime_too_old)
        .fix(format!(
            "build it with a release of {platform} that supports the GPU"
        ));
        finding.details.extend(trials[0].objection_to_links(device));
        let mut linkable = trials
            .iter()
            .filter(|trial| trial.objection_to_links(device).is_none());
        finding.details.extend(
            linkable
                .next()
                .and_then(|trial| trial.objection_to_code(device)),
        );
        finding
    };
    devices.into_iter().map(finding).collect()
}

fn errors_in_code(context: &Context, group: &Group) -> Vec<Finding> {
    let mut findings = runtime_too_old::unmet_requirements(context, group);
    findings.extend(runtime_too_old::not_yet_loaded(context, group));
    findings.extend(dropped_code(context, group));
    findings.retain(|finding| finding.level == Level::Error);
    findings
}

/// What one release has against one group.
struct Trial<'a> {
    release: &'static Runtime,
    errors: Vec<Finding>,
    links: Vec<refusals::OtherSoname<'a>>,
}

impl<'a> Trial<'a> {
    fn of(
        context: &Context<'a>,
        group: &Group,
        hosts: &[&'a Host],
        release: &'static Runtime,
    ) -> Self {
        let context = context.assuming(release);
        let links = hosts
            .iter()
            .flat_map(|host| refusals::other_sonames(&context, host));
        Self {
            release,
            links: links.collect(),
            errors: errors_in_code(&context, group),
        }
    }

    fn objection_to_links(&self, device: &Device) -> Option<String> {
        let link = self
            .links
            .iter()
            .find(|link| link.devices.contains(&device))?;
        let releases = self.release.platform.describe(link.wanted);
        Some(format!("it links {}, which needs {releases}", link.soname))
    }

    fn objection_to_code(&self, device: &Device) -> Option<String> {
        if unsupported_gpu::is_unknown(&device.gpu, self.release) {
            return Some(format!("{} does not know {}", self.release, device.gpu));
        }
        let error = self
            .errors
            .iter()
            .find(|error| error.affects(&device.gpu))?;
        Some(error.message.clone())
    }
}
