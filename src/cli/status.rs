//! The exit statuses, and what each command's help says of them.

use clap::Command;

use crate::judge::gate::Verdict;
use crate::model::Inventory;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

impl Status {
    pub fn of_verdict(verdict: Verdict) -> Self {
        if verdict == Verdict::Fail {
            Self::Findings
        } else {
            Self::Clean
        }
    }

    /// `Trouble` if an input could not be read.
    pub fn of_reading(inventory: &Inventory) -> Self {
        if inventory.unreadable().next().is_some() {
            Self::Trouble
        } else {
            Self::Clean
        }
    }
}

const NO_ERROR: &str = "No error was found";
const ERROR_OR_STRICT: &str = "An error was found or, with --strict, the verdict is unknown";
const WHATEVER_IS_FOUND: &str = "The inputs were read, whatever was found in them";
const NEVER: &str = "";

/// When each command exits with 0, 1 and 2.
#[rustfmt::skip]
const MEANINGS: &[(&str, [&str; 3])] = &[
    ("run", ["The program succeeded, and no error was found",
        "The program failed, or an error was found; the program's own status is not passed on",
        "Bad usage, a program that cannot be started, or an output that cannot be written"]),
    ("doctor", [NO_ERROR, ERROR_OR_STRICT, "Bad usage"]),
    ("inspect", [WHATEVER_IS_FOUND, NEVER, "Bad usage, or an input that cannot be read"]),
    ("check", [NO_ERROR, ERROR_OR_STRICT,
        "Bad usage, an input that cannot be read, or only device code that kcheck cannot read"]),
    ("load", [NO_ERROR, ERROR_OR_STRICT,
        "Bad usage, an input that cannot be read, or no runtime, GPU or code to try"]),
    ("report", ["The report was written, whatever it says", NEVER, "Bad usage, or an input that cannot be read"]),
    ("matrix", [WHATEVER_IS_FOUND, NEVER, "Bad usage, an input that cannot be read, or no device code"]),
    ("init", ["The record was written, even if today's files fail 'check'", NEVER,
        "Bad usage, an input that cannot be read, no code for a GPU, or a config that is in the way"]),
    ("show", ["The kernel was shown", NEVER,
        "Bad usage, unreadable or damaged input, not exactly one such kernel, or no disassembler"]),
    ("size", ["The sizes were shown, even if they are over --limit", NEVER,
        "Bad usage, unreadable or damaged input, or no device code"]),
    ("diff", ["The builds were compared, and --fail-on names none of the changes",
        "There is a change that --fail-on names",
        "Bad usage, unreadable or damaged input, no code to compare, or no disassembler"]),
    ("extract", ["The images were written", NEVER,
        "Bad usage, unreadable or damaged input, no such image, or a file that is in the way"]),
    ("devices", ["The GPUs were listed, even if there is none", NEVER, "Bad usage, or a --system text that names no GPU"]),
    ("explain", ["The rule or the error is known", NEVER, "Bad usage, or a text with no error that kcheck knows"]),
];

/// Ends a command's help with its exit statuses.
pub fn describe(command: Command) -> Command {
    let row = MEANINGS.iter().find(|row| row.0 == command.get_name());
    let (_, meanings) = row.expect("each command has a row");

    let examples = command.get_after_help().cloned().unwrap_or_default();
    let mut help = format!("{examples}\n\nExit status:");
    for (status, meaning) in meanings.iter().enumerate() {
        if *meaning != NEVER {
            help += &format!("\n  {status}  {meaning}");
        }
    }
    command.after_help(help)
}
