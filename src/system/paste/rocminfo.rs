//! rocminfo's output as people paste it. It is read by labels and their order, never by layout.

use std::collections::BTreeSet;

use crate::facts::{self, Platform, Version, Versions, rocm};
use crate::model::{Device, Runtime, System};
use crate::target::Gpu;
use crate::target::amd::Isa;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Name,
    MarketingName,
    Uuid,
    ChipId,
    Segment,
    Size,
    RuntimeVersion,
    ExtensionVersion,
    /// Only ends the value before it.
    Other,
}

/// Where one label ends another, the longer comes first.
const LABELS: &[(&str, Label)] = &[
    ("marketing name", Label::MarketingName),
    ("vendor name", Label::Other),
    ("name", Label::Name),
    ("chip id", Label::ChipId),
    ("segment", Label::Segment),
    ("size", Label::Size),
    ("runtime version", Label::RuntimeVersion),
    ("runtime ext version", Label::ExtensionVersion),
    ("uuid", Label::Uuid),
    ("device type", Label::Other),
];

/// What rocminfo says when it fails, and what that means.
const FAILURES: &[(&str, &str)] = &[
    ("is not loaded", "the amdgpu kernel module was not loaded"),
    ("is not live", "the amdgpu kernel module was not running"),
    (
        "permission denied",
        "its user could not open /dev/kfd, and may need to join the render group",
    ),
    ("hsa_status_error", "the HSA runtime did not start"),
    ("not found", "rocminfo was not installed"),
    ("device type", "it lists only CPUs and other agents"),
];

#[derive(Default)]
struct Agent {
    isa: Option<Isa>,
    /// Its ISA line, which has the features, was seen.
    is_complete: bool,
    /// False if the paste has only its ISA line.
    is_named: bool,
    marketing_name: Option<String>,
    uuid: Option<String>,
    chip: Option<u32>,
    shared_memory: Option<u32>,
}

/// Why a text that may be rocminfo's lists no GPU.
pub fn failure(text: &str) -> Option<&'static str> {
    let lower = text.to_ascii_lowercase();
    let known = FAILURES.iter().find(|(sign, _)| lower.contains(sign));
    known.map(|(_, cause)| *cause)
}

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let lower = text.to_ascii_lowercase();
    // What a person wrote above the paste may name GPUs too.
    let start = lower
        .find("hsa system attributes")
        .or_else(|| lower.find("hsa agents"))
        .unwrap_or(0);
    // So may what follows it, unless that is a second paste.
    let end = lower
        .rfind("*** done ***")
        .filter(|&end| end > start && !lower[end..].contains("hsa agents"));
    let paste = start..end.unwrap_or(text.len());
    let fields = fields(&text[paste.clone()], &lower[paste]);

    let mut agents = agents(&fields)?;
    let is_in_order = !drop_repeated_names(&mut agents);
    let gpus = agents
        .into_iter()
        .filter_map(|agent| device(agent, source))
        .enumerate();
    let devices: Vec<Device> = gpus
        .map(|(ordinal, device)| Device {
            ordinal: is_in_order.then_some(ordinal),
            ..device
        })
        .collect();
    if devices.is_empty() {
        return Ok(System::default());
    }
    Ok(System {
        devices,
        runtimes: runtime(&fields, source).into_iter().collect(),
        ..System::default()
    })
}

pub fn disguise(real: &Isa) -> String {
    format!(
        "the chip is a {}, relabelled by HSA_OVERRIDE_GFX_VERSION",
        real.processor
    )
}

fn fields<'a>(text: &'a str, lower: &str) -> Vec<(Label, &'a str)> {
    let label_before = |(colon, _): (usize, _)| {
        let before = lower[..colon].trim_end_matches(' ');
        let (name, label) = LABELS.iter().find(|(name, _)| before.ends_with(name))?;
        Some((*label, before.len() - name.len(), colon + 1))
    };
    let labels: Vec<_> = lower.match_indices(':').filter_map(label_before).collect();
    let ends = labels.iter().skip(1).map(|next| next.1).chain([text.len()]);
    let field = |(&(label, _, start), end): (&(Label, usize, usize), usize)| {
        // A mail program may have wrapped the line, but a marketing name is often just empty.
        let value = if label == Label::MarketingName {
            &text[start..end]
        } else {
            text[start..end].trim_start()
        };
        (label, value.lines().next().unwrap_or_default().trim())
    };
    labels.iter().zip(ends).map(field).collect()
}

fn agents(fields: &[(Label, &str)]) -> Result<Vec<Agent>, String> {
    let (mut agents, mut agent) = (Vec::new(), Agent::default());
    let mut is_group_segment = false;
    for &(label, value) in fields {
        let value_lower = value.to_ascii_lowercase();
        let number = value
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|digits| digits.parse::<u32>().ok());
        match label {
            Label::Name if value_lower.contains("-generic") => {}
            Label::Name if value_lower.starts_with("amdgcn") => {
                let isa = isa(&value_lower)
                    .ok_or_else(|| format!("the ISA name '{value}' is cut short or damaged"))?;
                if agent.isa.is_none() || agent.is_complete && !agent.is_named {
                    agents.push(std::mem::take(&mut agent));
                }
                if !agent.is_complete {
                    (agent.isa, agent.is_complete) = (Some(isa), true);
                }
            }
            Label::Name => {
                let isa = value_lower
                    .starts_with("gfx")
                    .then(|| isa(&value_lower))
                    .flatten();
                agents.push(std::mem::replace(
                    &mut agent,
                    Agent {
                        isa,
                        is_named: true,
                        ..Agent::default()
                    },
                ));
            }
            Label::MarketingName => {
                agent.marketing_name = Some(value.into()).filter(|_| !value.is_empty())
            }
            Label::Uuid => agent.uuid = Some(value.into()),
            Label::ChipId => agent.chip = number,
            Label::Segment => is_group_segment = value_lower.starts_with("group"),
            Label::Size if std::mem::take(&mut is_group_segment) => {
                agent.shared_memory = number.and_then(|kib| kib.checked_mul(1024))
            }
            _ => {}
        }
    }
    agents.push(agent);
    Ok(agents)
}

/// `sort` parts each GPU's name from its ISA line. Returns whether that has happened.
fn drop_repeated_names(agents: &mut Vec<Agent>) -> bool {
    let processor = |agent: &Agent| agent.isa.as_ref().map(|isa| isa.processor.clone());
    let unnamed: BTreeSet<_> = agents
        .iter()
        .filter(|agent| !agent.is_named)
        .filter_map(processor)
        .collect();
    let is_repeat = |agent: &mut Agent| {
        !agent.is_complete && processor(agent).is_some_and(|it| unnamed.contains(&it))
    };
    agents.extract_if(.., is_repeat).count() > 0
}

/// Forums turn the dashes before the processor into other characters, so they are not looked at.
fn isa(value: &str) -> Option<Isa> {
    let id = value[value.find("gfx")?..]
        .split(|c: char| !(c.is_ascii_alphanumeric() || ":+-".contains(c)))
        .next()?;
    // Old runtimes wrote `gfx906+sram-ecc`.
    let (processor, _) = id.split_at(
        id.find(|c: char| !c.is_ascii_alphanumeric())
            .unwrap_or(id.len()),
    );
    let signed = |feature: &&str| feature.ends_with(['+', '-']);
    let label = [processor]
        .into_iter()
        .chain(id.split(':').skip(1).filter(signed))
        .collect::<Vec<_>>()
        .join(":");
    Isa::parse_gpu(processor)
        .ok()
        .map(|_| Isa::from_label(&label))
}

fn device(agent: Agent, source: &str) -> Option<Device> {
    let isa = agent.isa?;
    let real = agent
        .chip
        .and_then(facts::amd::by_pci_id)
        .filter(|chip| chip.name != &*isa.processor);
    Some(Device {
        name: agent.marketing_name,
        uuid: agent.uuid,
        shared_memory: agent.shared_memory.filter(|&size| size != 0),
        real_chip: real.map(|chip| Gpu::Amd(Isa::from_label(chip.name))),
        gfx_override: real.map(|chip| disguise(&Isa::from_label(chip.name))),
        ..Device::new(Gpu::Amd(isa), source)
    })
}

/// Many builds report runtime 1.1 whatever their age, and 6.2 and 6.3 report the same.
fn runtime(fields: &[(Label, &str)], source: &str) -> Option<Runtime> {
    let minor = |wanted| {
        let version = fields
            .iter()
            .find(|field| field.0 == wanted)
            .and_then(|field| Version::parse_release(field.1));
        version
            .filter(|version| version.major == 1)
            .map_or(0, |version| version.minor)
    };
    let lists_generic = fields
        .iter()
        .any(|field| field.0 == Label::Name && field.1.to_ascii_lowercase().contains("-generic"));
    let runtime_minor = minor(Label::RuntimeVersion);
    let extension_minor = minor(Label::ExtensionVersion);

    let row = rocm::HSA_RUNTIMES
        .iter()
        .find(|row| runtime_minor >= row.runtime_minor || extension_minor >= row.extension_minor);
    let versions = match row {
        Some(row) => row.releases,
        None if lists_generic => Versions::since(rocm::FIRST_TO_LIST_GENERICS),
        None => return None,
    };
    Some(Runtime {
        platform: Platform::Rocm,
        versions,
        source: source.into(),
        is_inferred: true,
    })
}
