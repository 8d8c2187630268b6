//! JUnit XML, with one test case for each finding, and one for each rule that has none.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::text::finding_lines;
use crate::base::wording::printable;
use crate::judge::gate::Outcome;
use crate::judge::rules;
use crate::model::{Effect, Finding, Inventory, Level, Problem};

type Xml<'a> = Writer<&'a mut dyn Write>;

/// What a test case stands for. Its text is made only when it is written.
enum Test<'a> {
    Unreadable(&'a Problem),
    Finding(&'a Finding),
    SkippedRule { rule: &'a str, reason: &'a str },
    CleanRule(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Success,
    Skipped,
    Failure,
    Error,
}

#[derive(Default)]
struct TestText<'a> {
    class: &'a str,
    name: String,
    message: &'a str,
    body: String,
}

pub fn gate(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let tests = tests(outcome);
    let count = |status| tests.iter().filter(|test| test.status() == status).count();
    let totals = [
        ("name", "kcheck".to_owned()),
        ("tests", tests.len().to_string()),
        ("skipped", count(Status::Skipped).to_string()),
        ("failures", count(Status::Failure).to_string()),
        ("errors", count(Status::Error).to_string()),
    ];
    let totals = totals.each_ref().map(|(key, value)| (*key, value.as_str()));

    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attributes(totals)
        .write_inner_content(|xml| {
            xml.create_element("testsuite")
                .with_attributes(totals)
                .write_inner_content(|xml| write_tests(xml, &outcome.inventory, &tests))?;
            Ok(())
        })?;
    writeln!(xml.into_inner())
}

fn tests(outcome: &Outcome) -> Vec<Test<'_>> {
    let mut tests = Vec::from_iter(outcome.inventory.unreadable().map(Test::Unreadable));
    for rule in rules::ALL.iter().map(|rule| rule.id) {
        let mut is_clean = true;
        for finding in &outcome.findings {
            if finding.rule == rule {
                tests.push(Test::Finding(finding));
                is_clean = false;
            }
        }

        if let Some(skip) = outcome.skipped.iter().find(|skip| skip.rule == rule) {
            let reason = &skip.reason;
            tests.push(Test::SkippedRule { rule, reason });
        } else if is_clean && outcome.verdicts.has_gaps {
            let reason = "not all code was checked";
            tests.push(Test::SkippedRule { rule, reason });
        } else if is_clean {
            tests.push(Test::CleanRule(rule));
        }
    }
    tests
}

fn write_tests(xml: &mut Xml, inventory: &Inventory, tests: &[Test]) -> io::Result<()> {
    for test in tests {
        let text = test.text(inventory);
        let element = xml
            .create_element("testcase")
            .with_attribute(("name", &*printable(&text.name)))
            .with_attribute(("classname", &*format!("kcheck.{}", text.class)));
        if matches!(test, Test::CleanRule(_)) {
            element.write_empty()?;
        } else {
            element.write_inner_content(|xml| write_result(xml, test.status(), &text))?;
        }
    }
    Ok(())
}

fn write_result(xml: &mut Xml, status: Status, text: &TestText) -> io::Result<()> {
    let mut element = xml.create_element(match status {
        Status::Success => "system-out",
        Status::Skipped => "skipped",
        Status::Failure => "failure",
        Status::Error => "error",
    });
    if status != Status::Success {
        element = element
            .with_attribute(("message", &*printable(text.message)))
            .with_attribute(("type", text.class));
    }
    element.write_text_content(BytesText::new(&text.body))?;
    Ok(())
}

impl<'a> Test<'a> {
    fn status(&self) -> Status {
        match self {
            Self::Unreadable(_) => Status::Error,
            Self::Finding(finding) if finding.level == Level::Error => Status::Failure,
            Self::Finding(finding) if finding.case.effect == Effect::NotChecked => Status::Skipped,
            Self::SkippedRule { .. } => Status::Skipped,
            Self::Finding(_) | Self::CleanRule(_) => Status::Success,
        }
    }

    fn text(&self, inventory: &Inventory) -> TestText<'a> {
        match *self {
            Self::Unreadable(problem) => TestText {
                class: "unreadable",
                name: inventory.location(problem.node),
                message: problem.fault.cause(),
                ..TestText::default()
            },
            Self::Finding(finding) => finding_text(inventory, finding),
            Self::SkippedRule { rule, reason } => TestText {
                class: rule,
                name: rule.into(),
                message: reason,
                ..TestText::default()
            },
            Self::CleanRule(rule) => TestText {
                class: rule,
                name: rule.into(),
                ..TestText::default()
            },
        }
    }
}

fn finding_text<'a>(inventory: &Inventory, finding: &'a Finding) -> TestText<'a> {
    let mut name = finding.rule.to_owned();
    if let Some(&place) = finding.places.first() {
        name += &format!(" in {}", inventory.location(inventory.file_node(place)));
    }
    TestText {
        class: finding.rule,
        name: format!("{name}: {}", finding.message),
        message: &finding.message,
        body: format!(
            "{}: {}\n{}",
            finding.level.name(),
            printable(&finding.message),
            finding_lines(inventory, finding).join("\n")
        ),
    }
}
