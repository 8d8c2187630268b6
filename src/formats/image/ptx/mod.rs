//! PTX, read only at the top level: the bodies of functions are skipped.

mod declaration;
mod shell;
mod tokens;

use std::iter::successors;

use foldhash::HashMap;

use self::declaration::{Declaration, Kind};
use self::tokens::Tokens;
use super::sink::NewVariable;
use super::{Format, Sink, total_size};
use crate::base::bytes::{HEAD_SIZE, Parsed, head_of, malformed, to_text};
use crate::base::facts::{Feature, Version, cuda, nvidia};
use crate::base::target::Target;
use crate::base::target::nvidia::{Form, Isa};
use crate::model::{Kernel, KernelDetail};

pub const FORMAT: Format = Format {
    name: "PTX",
    extension: "ptx",
    sniff,
    read,
};

/// The tokens of `.version 8.0 .target`, and the one that shows that the last of them is whole.
const OPENING_TOKENS: usize = 4;

fn sniff(data: &[u8]) -> bool {
    let head = head_of(data);
    if !may_start_ptx(head) {
        return false;
    }

    if may_follow_comments(head) {
        opens_as_ptx(data)
    } else {
        opens_as_ptx(head)
    }
}

/// Decoding binary data as text is slow, so the first few bytes rule most of it out.
fn may_start_ptx(head: &[u8]) -> bool {
    let start = to_text(&head[..head.len().min(16)]);
    let first = start.trim_start().chars().next();
    first.is_none_or(|first| first == '.' || first == '/')
}

/// PTX has to start with its version and its target, after any comments.
fn opens_as_ptx(data: &[u8]) -> bool {
    let text = to_text(data);
    let mut tokens = Tokens::of(text.as_bytes());
    tokens.next() == Some(b".version") && tokens.nth(1) == Some(b".target")
}

/// Whether comments fill the head of a file, so that only the rest can tell if it is PTX.
pub fn may_follow_comments(head: &[u8]) -> bool {
    if head.len() < HEAD_SIZE || !may_start_ptx(head) {
        return false;
    }
    let text = to_text(head);
    text.trim_start().starts_with('/')
        && Tokens::of(text.as_bytes()).take(OPENING_TOKENS).count() < OPENING_TOKENS
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let text = to_text(data);
    let mut tokens = Tokens::of(text.as_bytes());
    let version = next_operand(&mut tokens).and_then(Version::parse_release);
    let isa = next_operand(&mut tokens).and_then(Isa::parse);
    let (Some(version), Some(isa)) = (version, isa) else {
        return malformed("its .version or .target cannot be read");
    };

    let externs = read_declarations(tokens, sink)?;
    add_imports(&externs, text.as_bytes(), sink)?;
    sink.contents.version = version.to_string();
    sink.contents.features.push(Feature::Ptx(version));
    sink.contents.target = Some(Target::Nvidia(Isa {
        form: Form::Ptx,
        ..isa
    }));
    Ok(())
}

/// Moves past a directive, and returns its first operand.
fn next_operand<'a>(tokens: &mut Tokens<'a>) -> Option<&'a str> {
    str::from_utf8(tokens.nth(1)?).ok()
}

/// Adds what the module defines to `sink`, and returns the names that it declares `.extern`.
fn read_declarations<'a>(mut tokens: Tokens<'a>, sink: &mut Sink) -> Parsed<Vec<&'a [u8]>> {
    let mut externs = Vec::new();
    let mut statement = Vec::new();
    while let Some(token) = tokens.next() {
        let body = match token {
            b";" => None,
            b"{" => Some(tokens.skip_block()?),
            _ => {
                statement.push(token);
                continue;
            }
        };

        for declaration in successors(Declaration::parse(&statement), Declaration::next_variable) {
            if declaration.is_import() {
                externs.push(declaration.name);
            } else {
                add(&declaration, body, sink)?;
            }
        }
        statement.clear();
    }

    let starts_a_declaration = |token: &&[u8]| token == b".visible" || Kind::of(token).is_some();
    if statement.iter().any(starts_a_declaration) {
        return malformed("cut short: its last declaration is unfinished");
    }
    Ok(externs)
}

/// The driver needs an `.extern` to be defined only if something besides its declarations uses it.
fn add_imports(externs: &[&[u8]], text: &[u8], sink: &mut Sink) -> Parsed<()> {
    // Each name that nothing has used so far, with the number of its declarations still to come.
    let mut unused = HashMap::<&[u8], usize>::default();
    for name in externs.iter().filter(|name| !cuda::driver_defines(name)) {
        *unused.entry(name).or_default() += 1;
    }

    // An operand such as `table+4` is one token.
    let mut operands = Tokens::of(text).flat_map(|token| token.split(|byte| b"+-".contains(byte)));
    while !unused.is_empty()
        && let Some(operand) = operands.next()
    {
        match unused.get_mut(operand) {
            Some(0) => {
                unused.remove(operand);
            }
            Some(declarations) => *declarations -= 1,
            None => {}
        }
    }

    for name in externs {
        let is_needed = !cuda::driver_defines(name) && !unused.contains_key(name);
        sink.add_import(name, is_needed)?;
    }
    Ok(())
}

/// `body` is the code of a kernel or a function, or the initialiser of a variable.
fn add(declaration: &Declaration, body: Option<&[u8]>, sink: &mut Sink) -> Parsed<()> {
    let name = declaration.name;
    match (declaration.kind, body) {
        (Kind::SharedMemory, _) => Ok(()),
        (Kind::Kernel, Some(code)) => add_kernel(declaration, code, sink),
        (Kind::Function, Some(_)) if declaration.is_visible() => sink.add_export(name),
        (Kind::Kernel | Kind::Function, _) => Ok(()),
        (Kind::Variable(kind), _) => sink.add_variable(NewVariable {
            name,
            size: declaration.variable_size(),
            kind,
            is_visible: true,
        }),
    }
}

/// Labels are numbered through the module, so equal kernels differ as text and get no fingerprint.
fn add_kernel(declaration: &Declaration, code: &[u8], sink: &mut Sink) -> Parsed<()> {
    let arguments = declaration.arguments();
    let mut kernel = Kernel {
        argument_bytes: Some(total_size(&arguments)),
        wave_size: Some(nvidia::WARP_SIZE),
        ..sink.new_kernel(declaration.name, code)?
    };

    if sink.wanted.checks {
        kernel.only_fails = shell::fails(code);
        kernel.is_empty_shell = Some(kernel.only_fails || shell::is_empty_shell(code));
    }
    if sink.wanted.details {
        kernel.detail = Some(Box::new(KernelDetail {
            arguments: Some(arguments),
            workgroup_size: declaration.workgroup_size(),
            ..KernelDetail::default()
        }));
    }
    sink.add_kernel(kernel);
    Ok(())
}
