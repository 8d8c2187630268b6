//! PTX, read only at the top level: function bodies are skipped.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memmem};

use super::{Format, Sink, is_supplied_by_cuda};
use crate::bytes::{Parsed, malformed, to_text};
use crate::facts::{Feature, Version};
use crate::model::{Argument, ArgumentKind, Kernel, KernelDetail, VariableKind};
use crate::target::Target;
use crate::target::nvidia::{Form, Isa};

pub const FORMAT: Format = Format {
    name: "PTX",
    extension: "ptx",
    sniff,
    read,
};

const SNIFFED_BYTES: usize = 4096;

/// PTX has to start with its version, after any comments.
fn sniff(head: &[u8]) -> bool {
    let head = to_text(&head[..head.len().min(SNIFFED_BYTES)]);
    let mut tokens = Tokens {
        text: head.as_bytes(),
        position: 0,
    };
    tokens.next() == Some(b".version") && tokens.nth(1) == Some(b".target")
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    // Only a byte-order mark is not ASCII here, and only then is decoding worth its time.
    let decoded = if data[0].is_ascii() {
        Cow::Borrowed("")
    } else {
        to_text(data)
    };
    let text = if data[0].is_ascii() {
        data
    } else {
        decoded.as_bytes()
    };
    let mut tokens = Tokens { text, position: 0 };
    let version = tokens
        .nth(1)
        .and_then(|token| Version::parse_release(&String::from_utf8_lossy(token)));
    let isa = tokens
        .nth(1)
        .and_then(|token| Isa::parse(&String::from_utf8_lossy(token)));
    let (Some(version), Some(isa)) = (version, isa) else {
        return malformed("its .version or .target cannot be read");
    };
    let mut statement = Vec::new();
    while let Some(token) = tokens.next() {
        match token {
            b";" => declare(&statement, None, sink)?,
            b"{" => declare(&statement, Some(tokens.skip_block()?), sink)?,
            _ => {
                statement.push(token);
                continue;
            }
        }
        statement.clear();
    }
    if statement.iter().any(|token| {
        matches!(
            *token,
            b".visible" | b".entry" | b".func" | b".global" | b".const"
        )
    }) {
        return malformed("cut short: its last declaration is unfinished");
    }
    sink.contents.version = version.to_string();
    sink.contents.features.push(Feature::Ptx(version));
    sink.contents.target = Some(Target::Nvidia(Isa {
        form: Form::Ptx,
        ..isa
    }));
    Ok(())
}

fn declare(statement: &[&[u8]], body_size: Option<usize>, sink: &mut Sink) -> Parsed<()> {
    let Some(kind) = statement.iter().position(|token| {
        matches!(
            *token,
            b".entry" | b".func" | b".global" | b".const" | b".shared"
        )
    }) else {
        return Ok(());
    };
    let (qualifiers, rest) = (&statement[..kind], &statement[kind + 1..]);
    let has = |qualifier: &[u8]| qualifiers.contains(&qualifier);
    let Some(name_index) = name_index(rest) else {
        return Ok(());
    };
    let name = rest[name_index];
    match (statement[kind], body_size) {
        (b".shared", _) => Ok(()),
        _ if has(b".extern") => sink.import(name, !is_supplied_by_cuda(name)),
        (b".entry", Some(size)) => kernel(name, &rest[name_index + 1..], size, sink),
        (b".func", Some(_)) if has(b".visible") => sink.export(name),
        (b".entry" | b".func", _) => Ok(()),
        (space, _) => {
            let kind = match space {
                _ if rest.contains(&&b".managed"[..]) => VariableKind::Managed,
                b".const" => VariableKind::Constant,
                _ => VariableKind::Global,
            };
            sink.variable(name, size_of(rest), kind, true)
        }
    }
}

/// The first identifier outside parentheses, which hold a function's result.
fn name_index(tokens: &[&[u8]]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(*token == b"(") - i32::from(*token == b")");
        depth == 0 && (token[0].is_ascii_alphabetic() || b"_$%".contains(&token[0]))
    })
}

fn kernel(name: &[u8], signature: &[&[u8]], body_size: usize, sink: &mut Sink) -> Parsed<()> {
    let parameters = signature
        .split(|token| *token == b")")
        .next()
        .unwrap_or_default();
    let sizes = parameters
        .split(|token| *token == b".param")
        .skip(1)
        .map(|parameter| size_of(parameter).unwrap_or(0) as u32);
    let argument_bytes = sizes.clone().fold(0, u32::saturating_add);
    // Labels are numbered through the module, so equal kernels differ as text: no fingerprint.
    let mut kernel = Kernel {
        code_size: std::num::NonZeroU32::new(body_size as u32),
        argument_bytes: Some(argument_bytes),
        wave_size: Some(32),
        ..Kernel::named(sink.name(name)?)
    };

    if sink.needs.details {
        let bounds = signature
            .iter()
            .position(|token| matches!(*token, b".maxntid" | b".reqntid"));
        let workgroup_size = bounds.map(|at| {
            signature[at + 1..]
                .iter()
                .map_while(|token| integer(token))
                .fold(1, u64::saturating_mul) as u32
        });
        let arguments = Some(
            sizes
                .map(|size| Argument {
                    size,
                    kind: ArgumentKind::Unknown,
                })
                .collect(),
        );
        kernel.detail = Some(Box::new(KernelDetail {
            arguments,
            workgroup_size,
            ..KernelDetail::default()
        }));
    }
    sink.contents.kernels.push(kernel);
    Ok(())
}

/// The bytes of a declaration such as `.align 4 .b8 table[16]`.
fn size_of(declaration: &[&[u8]]) -> Option<u64> {
    let bits = declaration.iter().find_map(|token| match token {
        [b'.', b'b' | b's' | b'u' | b'f', bits @ ..] => integer(bits),
        _ => None,
    })?;
    let lengths = declaration
        .windows(2)
        .filter(|pair| pair[0] == b"[")
        .filter_map(|pair| integer(pair[1]));
    Some(lengths.fold(bits / 8, u64::saturating_mul))
}

fn integer(token: &[u8]) -> Option<u64> {
    str::from_utf8(token).ok()?.parse().ok()
}

struct Tokens<'a> {
    text: &'a [u8],
    position: usize,
}

impl Tokens<'_> {
    /// Moves past the comment at the position, or past its one character if it is none.
    fn skip_comment(&mut self) {
        let rest = &self.text[self.position..];
        self.position += match rest.get(1) {
            Some(b'/') => memchr(b'\n', rest).unwrap_or(rest.len()),
            Some(b'*') => memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4),
            _ => 1,
        };
    }

    /// Moves past the brace that closes the one just read, and says how far that was.
    fn skip_block(&mut self) -> Parsed<usize> {
        let (start, mut depth) = (self.position, 1usize);
        while depth > 0 {
            let Some(distance) = memchr3(b'{', b'}', b'/', &self.text[self.position..]) else {
                return malformed("cut short: a brace is never closed");
            };
            self.position += distance;
            match self.text[self.position] {
                b'/' => self.skip_comment(),
                brace => {
                    depth = if brace == b'{' { depth + 1 } else { depth - 1 };
                    self.position += 1;
                }
            }
        }
        Ok(self.position - start)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        const PUNCTUATION: &[u8] = b";{}()[]=";
        static ENDS_WORD: [bool; 256] = {
            let (mut table, mut byte) = ([false; 256], 0);
            while byte < 128 {
                table[byte] = matches!(
                    byte as u8,
                    0..=b' '
                        | b','
                        | b'/'
                        | b'"'
                        | b';'
                        | b'{'
                        | b'}'
                        | b'('
                        | b')'
                        | b'['
                        | b']'
                        | b'='
                );
                byte += 1;
            }
            table
        };
        loop {
            let rest = &self.text[self.position..];
            let length = match *rest.first()? {
                b'/' => {
                    self.skip_comment();
                    continue;
                }
                ..=b' ' | b',' => {
                    self.position += 1;
                    continue;
                }
                b'"' => memchr(b'"', &rest[1..]).map_or(rest.len(), |end| end + 2),
                byte if PUNCTUATION.contains(&byte) => 1,
                _ => rest
                    .iter()
                    .position(|&byte| ENDS_WORD[usize::from(byte)])
                    .unwrap_or(rest.len()),
            };
            self.position += length;
            return Some(&rest[..length]);
        }
    }
}
