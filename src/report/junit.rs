//! JUnit XML, with one test case for each finding, and one for each rule that has none.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text::finding_lines;
use crate::gate::Outcome;
use crate::model::{Effect, Level};
use crate::rules;
use crate::wording::printable;

pub fn gate(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let mut suite = TestSuite::new("kcheck");
    let mut add =
        |class: &str, name: &str, mut status: TestCaseStatus, message: &str, text: String| {
            // XML cannot hold these two at all.
            let clean = |text: &str| text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            let is_success = matches!(status, TestCaseStatus::Success { .. });
            status
                .set_message(clean(&printable(message)))
                .set_type(class)
                .set_description(clean(&text));
            let mut case = TestCase::new(clean(&printable(name)), status);
            case.set_classname(format!("kcheck.{class}"));
            if is_success && !text.is_empty() {
                case.set_system_out(clean(&text));
            }
            suite.add_test_case(case);
        };
    for problem in inventory.unreadable() {
        let (node, cause) = (problem.node, problem.fault.cause());
        add(
            "unreadable",
            &inventory.location(node),
            TestCaseStatus::non_success(NonSuccessKind::Error),
            cause,
            String::new(),
        );
    }
    for rule in rules::ALL {
        let mut is_clean = true;
        for finding in outcome
            .findings
            .iter()
            .filter(|finding| finding.rule == rule.id)
        {
            is_clean = false;
            let status = match (finding.level, finding.case.effect) {
                (Level::Error, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
                (_, Effect::NotChecked) => TestCaseStatus::skipped(),
                _ => TestCaseStatus::success(),
            };
            let file = finding
                .places
                .first()
                .map(|&place| format!(" in {}", inventory.location(inventory.file_node(place))));
            let text = format!(
                "{}: {}\n{}",
                finding.level.name(),
                printable(&finding.message),
                finding_lines(inventory, finding).join("\n")
            );
            add(
                rule.id,
                &format!(
                    "{}{}: {}",
                    rule.id,
                    file.unwrap_or_default(),
                    finding.message
                ),
                status,
                &finding.message,
                text,
            );
        }
        match outcome.skipped.iter().find(|skip| skip.rule == rule.id) {
            Some(skip) => add(
                rule.id,
                rule.id,
                TestCaseStatus::skipped(),
                &skip.reason,
                String::new(),
            ),
            None if is_clean && outcome.verdicts.has_gaps => add(
                rule.id,
                rule.id,
                TestCaseStatus::skipped(),
                "not all code was checked",
                String::new(),
            ),
            None if is_clean => add(
                rule.id,
                rule.id,
                TestCaseStatus::success(),
                "",
                String::new(),
            ),
            None => {}
        }
    }
    let mut report = Report::new("kcheck");
    out.write_all(
        report
            .add_test_suite(suite)
            .to_string()
            .map_err(io::Error::other)?
            .as_bytes(),
    )
}
