//! SARIF 2.1.0.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json_v1::{self, Stream};
use super::text::finding_lines;
use super::{VERSION, summary};
use crate::base::names::stable;
use crate::base::wording::printable;
use crate::judge::gate::Outcome;
use crate::judge::rules::{self, Rule};
use crate::model::file_key::{self, FileKey, FileKeys};
use crate::model::{Finding, Inventory, NodeId};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const FINGERPRINT_DIGITS: usize = 16;

/// For each pattern, the versions that all its files have.
type CommonVersions<'a> = HashMap<&'a str, BTreeSet<&'a String>>;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    results: Stream<'a, Value>,
}

pub fn gate(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let files = file_key::all(inventory);
    let common_versions = common_versions(&files);
    let mut occurrences = HashMap::<String, usize>::default();
    let results = outcome.findings.iter().map(|finding| {
        let file = file_key::of_finding(&files, inventory, finding);
        let fingerprint = fingerprint(finding, file, &common_versions);
        let occurrence = occurrences.entry(fingerprint.clone()).or_default();
        *occurrence += 1;
        result(inventory, finding, &fingerprint, *occurrence)
    });

    let rules = Vec::from_iter(rules::ALL.iter().map(descriptor));
    let run = Run {
        tool: json!({"driver": {"name": "kcheck", "version": VERSION, "rules": rules}}),
        invocations: [invocation(outcome)],
        results: Stream::new(results),
    };
    let document = Document {
        schema: SCHEMA,
        version: "2.1.0",
        runs: [run],
    };
    json_v1::write(out, &document)
}

fn common_versions(files: &FileKeys) -> CommonVersions<'_> {
    let mut common = CommonVersions::default();
    for FileKey { pattern, versions } in files.values() {
        let so_far = common
            .entry(pattern)
            .or_insert_with(|| versions.iter().collect());
        so_far.retain(|version| versions.contains(version));
    }
    common
}

/// A code-scanning service follows a finding from run to run by this. It stores the value, so the
/// parts and their order must never change.
fn fingerprint(finding: &Finding, file: &FileKey, common: &CommonVersions) -> String {
    let mut parts = vec![
        file.pattern.clone(),
        finding.rule.into(),
        finding.case.id.into(),
    ];
    parts.extend(finding.gpu.as_ref().map(ToString::to_string));
    if let Some(common) = common.get(&*file.pattern) {
        let own = file.versions.iter().filter(|it| !common.contains(it));
        parts.extend(own.cloned());
    }
    stable::digest(parts.join("\n").as_bytes(), FINGERPRINT_DIGITS)
}

/// Tells of what was not read or not checked.
fn invocation(outcome: &Outcome) -> Value {
    let inventory = &outcome.inventory;
    let mut notifications = Vec::new();
    for problem in inventory.unreadable() {
        notifications.push(json!({
            "level": "error",
            "message": message(&printable(problem.fault.cause())),
            "locations": [location(inventory, problem.node)],
        }));
    }
    for skip in summary::skips(outcome, true) {
        let text = format!("not checked: {}", printable(&skip));
        notifications.push(json!({"level": "note", "message": message(&text)}));
    }
    json!({
        "executionSuccessful": inventory.unreadable().next().is_none(),
        "toolExecutionNotifications": notifications,
    })
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.cause},
        "help": {"text": format!("{}\n\n{}", rule.symptom, rule.fix)},
        "defaultConfiguration": {"level": rule.level.name()},
    })
}

fn result(inventory: &Inventory, finding: &Finding, fingerprint: &str, occurrence: usize) -> Value {
    // GitHub refuses a result with no location, so one about all inputs is put on the first.
    let first_input = inventory.nodes.iter().next().map(|(id, _)| id);
    let place = finding.places.first().copied().or(first_input);

    let mut lines = finding_lines(inventory, finding);
    lines.insert(0, printable(&finding.message).into());

    let current_folder = json!({"physicalLocation": physical_location(".")});
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rules::ALL.iter().position(|rule| rule.id == finding.rule),
        "level": finding.level.name(),
        "message": message(&lines.join("\n")),
        "locations": [place.map_or(current_folder, |place| location(inventory, place))],
        "partialFingerprints": {
            "kcheck/v1": fingerprint,
            // GitHub follows an alert from run to run by this one alone.
            "primaryLocationLineHash": format!("{fingerprint}:{occurrence}"),
        },
    })
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn location(inventory: &Inventory, node: NodeId) -> Value {
    let file_on_disk = inventory.outermost(node);
    let path = file_on_disk.origin.clone().unwrap_or_default().path;
    let relative = path.strip_prefix(".").unwrap_or(&path);
    let mut uri = percent_encode(relative.as_os_str().as_encoded_bytes(), ESCAPED).to_string();
    if path.is_absolute() {
        uri.insert_str(0, "file://");
    }

    json!({
        "physicalLocation": physical_location(&uri),
        "logicalLocations": [{"fullyQualifiedName": inventory.location(node)}],
    })
}

/// A binary has no lines, but GitHub requires one.
fn physical_location(uri: &str) -> Value {
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": 1}})
}
