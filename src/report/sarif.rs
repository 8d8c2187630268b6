//! SARIF 2.1.0.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::text::finding_lines;
use super::{VERSION, summary};
use crate::gate::Outcome;
use crate::gate::baseline::Key;
use crate::model::{Finding, Inventory, NodeId, file_key};
use crate::rules::{self, Rule};
use crate::wording::printable;

pub fn gate(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let unreadable = inventory.unreadable().map(|problem| (problem.node, problem.fault.cause())).map(|(node, cause)| {
        json!({"level": "error", "message": message(&printable(cause)), "locations": [location(inventory, node)]})
    });
    let (rules, files) = (
        Vec::from_iter(rules::ALL.iter().map(descriptor)),
        file_key::all(inventory),
    );
    let skips = summary::skips(outcome, true)
        .into_iter()
        .map(|skip| json!({"level": "note", "message": message(&format!("not checked: {}", printable(&skip)))}));
    let document = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "kcheck", "version": VERSION, "rules": rules}},
            "invocations": [{
                "executionSuccessful": inventory.unreadable().next().is_none(),
                "toolExecutionNotifications": Vec::from_iter(unreadable.chain(skips)),
            }],
            "results": Vec::from_iter(outcome.findings.iter().map(|finding| result(inventory, &files, finding))),
        }],
    });
    super::json_v1::write(out, &document)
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

fn result(
    inventory: &Inventory,
    files: &la_arena::ArenaMap<crate::model::FileId, file_key::FileKey>,
    finding: &Finding,
) -> Value {
    // GitHub refuses a result with no location, so one about all inputs is put on the first.
    let place = finding
        .places
        .first()
        .copied()
        .or(inventory.nodes.iter().next().map(|(id, _)| id));
    let lines = [
        vec![printable(&finding.message).into()],
        finding_lines(inventory, finding),
    ]
    .concat();
    let everything = json!({"physicalLocation": {"artifactLocation": {"uri": "."}}});
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rules::ALL.iter().position(|rule| rule.id == finding.rule),
        "level": finding.level.name(),
        "message": message(&lines.join("\n")),
        "locations": [place.map_or(everything, |place| location(inventory, place))],
        "partialFingerprints": {"kcheck/v1": Key::of(inventory, files, finding).fingerprint()},
    })
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn location(inventory: &Inventory, node: NodeId) -> Value {
    let path = inventory.lineage(node)[0]
        .origin
        .clone()
        .unwrap_or_default()
        .path;
    let escape = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    let uri: String = path
        .strip_prefix(".")
        .unwrap_or(&path)
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(escape)
        .collect();
    let uri = if path.is_absolute() {
        format!("file://{uri}")
    } else {
        uri
    };
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri}},
        "logicalLocations": [{"fullyQualifiedName": inventory.location(node)}],
    })
}
