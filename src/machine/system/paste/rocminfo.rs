//! rocminfo's output as people paste it. It is read by labels and their order, never by layout.

use std::collections::BTreeSet;

use super::lines;
use crate::base::facts::{Platform, Version, Versions, rocm};
use crate::base::target::amd::Isa;
use crate::base::target::{Gpu, Vendor, product};
use crate::model::{Device, Runtime, System};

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
    ("rocminfo: command not found", NOT_INSTALLED),
    ("rocminfo: not found", NOT_INSTALLED),
    ("'rocminfo' not found", NOT_INSTALLED),
    ("not found: rocminfo", NOT_INSTALLED),
    ("marketing name", "it lists only CPUs and other agents"),
];

const NOT_INSTALLED: &str = "rocminfo was not installed";

/// A label, and the rest of its line.
struct Field<'a> {
    label: Label,
    value: &'a str,
}

/// Where a label is in the text.
struct LabelSpan {
    label: Label,
    start: usize,
    /// The offset after its colon.
    end: usize,
}

/// A CPU, a GPU or another device that rocminfo lists.
#[derive(Default)]
struct Agent {
    isa: Option<Isa>,
    /// The paste has its ISA line, which gives the features.
    has_isa_line: bool,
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
    let known = FAILURES.iter().find(|(words, _)| lower.contains(words));
    known.map(|(_, cause)| *cause)
}

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let fields = fields(without_surrounding_text(text));
    let mut agents = agents(&fields)?;
    let was_sorted = drop_repeated_names(&mut agents);

    let gpus = agents.into_iter().filter_map(|agent| device(agent, source));
    let mut devices: Vec<Device> = gpus.collect();
    if !was_sorted {
        devices = lines::numbered(devices);
    }
    if devices.is_empty() {
        return Ok(System::default());
    }
    Ok(System {
        devices,
        runtimes: runtime(&fields, source).into_iter().collect(),
        ..System::default()
    })
}

/// Says which chip poses as another.
pub fn describe_override(real: &Gpu) -> String {
    format!(
        "the chip is a {}, relabelled by HSA_OVERRIDE_GFX_VERSION",
        real.processor()
    )
}

/// What a person wrote above or below the paste may name GPUs too.
fn without_surrounding_text(text: &str) -> &str {
    let lower = text.to_ascii_lowercase();
    let start = lower
        .find("hsa system attributes")
        .or_else(|| lower.find("hsa agents"))
        .unwrap_or(0);
    match lower.rfind("*** done ***") {
        // What follows may be a second paste.
        Some(end) if end > start && !lower[end..].contains("hsa agents") => &text[start..end],
        _ => &text[start..],
    }
}

fn label_spans(text: &str) -> Vec<LabelSpan> {
    let lower = text.to_ascii_lowercase();
    let mut spans = Vec::new();
    for (colon, _) in lower.match_indices(':') {
        let before = lower[..colon].trim_end_matches(' ');
        if let Some(&(name, label)) = LABELS.iter().find(|(name, _)| before.ends_with(name)) {
            spans.push(LabelSpan {
                label,
                start: before.len() - name.len(),
                end: colon + 1,
            });
        }
    }
    spans
}

fn fields(text: &str) -> Vec<Field<'_>> {
    let spans = label_spans(text);
    let mut fields = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let end = spans.get(index + 1).map_or(text.len(), |next| next.start);
        let mut rest = &text[span.end..end];
        // A mail program may have wrapped the line, but a marketing name is often just empty.
        if span.label != Label::MarketingName {
            rest = rest.trim_start();
        }
        fields.push(Field {
            label: span.label,
            value: rest.lines().next().unwrap_or_default().trim(),
        });
    }
    fields
}

fn agents(fields: &[Field]) -> Result<Vec<Agent>, String> {
    let mut agents = Vec::new();
    let mut agent = Agent::default();
    let mut is_group_segment = false;
    for &Field { label, value } in fields {
        let lower = value.to_ascii_lowercase();
        match label {
            Label::Name if lower.contains("-generic") => {}
            Label::Name if lower.starts_with("amdgcn") => {
                let isa = isa(&lower)
                    .ok_or_else(|| format!("the ISA name '{value}' is cut short or damaged"))?;
                // In a paste without the agents' names, each ISA line is a GPU of its own.
                if agent.isa.is_none() || (agent.has_isa_line && !agent.is_named) {
                    agents.push(agent);
                    agent = Agent::default();
                }
                if !agent.has_isa_line {
                    agent.isa = Some(isa);
                    agent.has_isa_line = true;
                }
            }
            Label::Name => {
                agents.push(agent);
                agent = Agent {
                    is_named: true,
                    ..Agent::default()
                };
                if lower.starts_with("gfx") {
                    agent.isa = isa(&lower);
                }
            }
            Label::MarketingName => {
                agent.marketing_name = (!value.is_empty()).then(|| value.into())
            }
            Label::Uuid => agent.uuid = Some(value.into()),
            Label::ChipId => agent.chip = leading_number(value),
            Label::Segment => is_group_segment = lower.starts_with("group"),
            Label::Size if is_group_segment => {
                agent.shared_memory = leading_number(value).and_then(|kib| kib.checked_mul(1024));
                is_group_segment = false;
            }
            _ => {}
        }
    }
    agents.push(agent);
    Ok(agents)
}

/// The first number of a value such as `64(0x40) KB`.
fn leading_number(value: &str) -> Option<u32> {
    let digits = value.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// A paste that went through `sort` has each GPU twice: as a name, and as an ISA line far from it.
/// Drops the names, and returns whether there were any.
fn drop_repeated_names(agents: &mut Vec<Agent>) -> bool {
    let processor = |agent: &Agent| agent.isa.as_ref().map(|isa| isa.processor.clone());
    let unnamed: BTreeSet<_> = agents
        .iter()
        .filter(|agent| !agent.is_named)
        .filter_map(processor)
        .collect();
    let is_repeat = |agent: &mut Agent| {
        !agent.has_isa_line && processor(agent).is_some_and(|it| unnamed.contains(&it))
    };
    agents.extract_if(.., is_repeat).count() > 0
}

/// Forums turn the dashes before the processor into other characters, so they are not looked at.
fn isa(value: &str) -> Option<Isa> {
    let id = value[value.find("gfx")?..]
        .split(|c: char| !(c.is_ascii_alphanumeric() || ":+-".contains(c)))
        .next()?;
    // Old runtimes wrote `gfx906+sram-ecc`.
    let processor = id.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    Isa::parse_gpu(processor).ok()?;

    let features = id.split(':').skip(1);
    let mut parts = vec![processor];
    parts.extend(features.filter(|feature| feature.ends_with(['+', '-'])));
    Some(Isa::from_label(&parts.join(":")))
}

fn device(agent: Agent, source: &str) -> Option<Device> {
    let isa = agent.isa?;
    let chip = agent
        .chip
        .and_then(|id| product::by_pci_id(Vendor::Amd, id));
    let real = chip.filter(|chip| chip.processor() != *isa.processor);
    Some(Device {
        name: agent.marketing_name,
        uuid: agent.uuid,
        shared_memory: agent.shared_memory.filter(|&size| size != 0),
        gfx_override: real.as_ref().map(describe_override),
        real_chip: real,
        ..Device::new(Gpu::Amd(isa), source)
    })
}

/// The releases of ROCm that could have printed these fields. Many builds report runtime 1.1
/// whatever their age, and 6.2 and 6.3 report the same.
fn runtime(fields: &[Field], source: &str) -> Option<Runtime> {
    let runtime_minor = minor_version(fields, Label::RuntimeVersion).unwrap_or(0);
    let extension_minor = minor_version(fields, Label::ExtensionVersion).unwrap_or(0);
    let mut names = fields.iter().filter(|field| field.label == Label::Name);
    let lists_generic = names.any(|name| lines::has(name.value, "-generic"));

    let row = rocm::HSA_RUNTIMES
        .iter()
        .find(|row| runtime_minor >= row.runtime_minor || extension_minor >= row.extension_minor);
    let versions = match row {
        Some(row) => row.releases,
        None if lists_generic => Versions::since(rocm::FIRST_TO_LIST_GENERICS),
        None => return None,
    };
    Some(Runtime {
        is_inferred: true,
        ..Runtime::new(Platform::Rocm, versions, source)
    })
}

/// The second number of a version that starts with 1, as all of HSA's do.
fn minor_version(fields: &[Field], label: Label) -> Option<u32> {
    let field = fields.iter().find(|field| field.label == label)?;
    let version = Version::parse_release(field.value)?;
    (version.major == 1).then_some(version.minor)
}
