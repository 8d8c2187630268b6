//! Keeps the man pages, completions, rule pages and JSON schema in step with the code.
//!
//! `KCHECK_UPDATE=1 cargo test` rewrites them.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::judge::rules;
use crate::report::json_v1;

fn keep_fresh(path: &str, content: &[u8]) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("KCHECK_UPDATE").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    assert!(
        std::fs::read(file).unwrap_or_default() == content,
        "{path} is stale; run KCHECK_UPDATE=1 cargo test"
    );
}

#[test]
fn man_pages_are_fresh() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    for command in [&root].into_iter().chain(root.get_subcommands()) {
        let manual = clap_mangen::Man::new(command.clone()).source("kcheck");
        let mut page = Vec::new();
        manual.render(&mut page).unwrap();
        keep_fresh(&format!("man/{}", manual.get_filename()), &page);
    }
}

#[test]
fn completions_are_fresh() {
    for (shell, name) in [
        (Shell::Bash, "kcheck.bash"),
        (Shell::Zsh, "_kcheck"),
        (Shell::Fish, "kcheck.fish"),
    ] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "kcheck", &mut script);
        keep_fresh(&format!("completions/{name}"), &script);
    }
}

#[test]
fn rule_pages_are_fresh() {
    let mut page = String::from(
        "# Rules\n\nAn **error** will fail. A **warning** can fail, or run the wrong code. A **note** is \
         worth knowing.\n\
         `kcheck explain RULE` prints these pages, which are made from `src/judge/rules`.\n\n\
         | Rule | Fires when |\n|---|---|\n",
    );
    for rule in rules::ALL {
        page += &format!("| [`{0}`](#{0}) | {1} |\n", rule.id, rule.summary);
    }

    let wrapping = textwrap::Options::new(120)
        .subsequent_indent("  ")
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for rule in rules::ALL {
        page += &format!("\n## {}\n\n{}.\n\n", rule.id, rule.summary);
        for (title, text) in rule.sections() {
            page += &textwrap::fill(&format!("- **{title}:** {text}"), &wrapping);
            page.push('\n');
        }
    }
    keep_fresh("docs/rules.md", page.as_bytes());
}

#[test]
fn the_page_of_facts_is_fresh() {
    keep_fresh(
        "docs/runtimes.md",
        crate::base::facts::page::markdown().as_bytes(),
    );
}

#[test]
fn the_schema_is_fresh() {
    let mut schema = Vec::new();
    json_v1::write(&mut schema, &json_v1::schema()).unwrap();
    keep_fresh("docs/schema.json", &schema);
}
