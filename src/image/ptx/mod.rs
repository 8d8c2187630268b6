//! PTX, read only at the top level: the bodies of functions are skipped.

mod declaration;
mod tokens;

use self::declaration::{Declaration, Kind};
use self::tokens::Tokens;
use super::sink::NewVariable;
use super::{Format, Sink, total_size};
use crate::bytes::{Parsed, head_of, malformed, to_text};
use crate::facts::{Feature, Version, cuda, nvidia};
use crate::model::{Kernel, KernelDetail};
use crate::target::Target;
use crate::target::nvidia::{Form, Isa};

pub const FORMAT: Format = Format {
    name: "PTX",
    extension: "ptx",
    sniff,
    read,
};

/// PTX has to start with its version and its target, after any comments.
fn sniff(head: &[u8]) -> bool {
    let head = to_text(head_of(head));
    let mut tokens = Tokens::of(head.as_bytes());
    tokens.next() == Some(b".version") && tokens.nth(1) == Some(b".target")
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let text = to_text(data);
    let mut tokens = Tokens::of(text.as_bytes());
    let version = next_operand(&mut tokens).and_then(Version::parse_release);
    let isa = next_operand(&mut tokens).and_then(Isa::parse);
    let (Some(version), Some(isa)) = (version, isa) else {
        return malformed("its .version or .target cannot be read");
    };

    read_declarations(tokens, sink)?;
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

fn read_declarations(mut tokens: Tokens, sink: &mut Sink) -> Parsed<()> {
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

        if let Some(declaration) = Declaration::parse(&statement) {
            add(&declaration, body, sink)?;
        }
        statement.clear();
    }

    let starts_a_declaration = |token: &&[u8]| token == b".visible" || Kind::of(token).is_some();
    if statement.iter().any(starts_a_declaration) {
        return malformed("cut short: its last declaration is unfinished");
    }
    Ok(())
}

/// `body` is the code of a kernel or a function, or the initialiser of a variable.
fn add(declaration: &Declaration, body: Option<&[u8]>, sink: &mut Sink) -> Parsed<()> {
    let name = declaration.name;
    match (declaration.kind, body) {
        (Kind::SharedMemory, _) => Ok(()),
        _ if declaration.is_extern() => sink.add_import(name, !cuda::driver_defines(name)),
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

    if sink.needs.details {
        kernel.detail = Some(Box::new(KernelDetail {
            arguments: Some(arguments),
            workgroup_size: declaration.workgroup_size(),
            ..KernelDetail::default()
        }));
    }
    sink.add_kernel(kernel);
    Ok(())
}
