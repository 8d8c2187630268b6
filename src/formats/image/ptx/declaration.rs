//! A statement at the top level of PTX that declares a kernel, a function or a variable.

use std::sync::Arc;

use crate::model::{Argument, ArgumentKind, VariableKind};

type Token<'a> = &'a [u8];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Kernel,
    Function,
    Variable(VariableKind),
    SharedMemory,
}

/// A statement, split into its parts. It borrows the list of tokens for `'a`, and the text that
/// they are in for `'text`.
#[derive(Clone, Copy)]
pub struct Declaration<'a, 'text> {
    pub kind: Kind,
    pub name: Token<'text>,
    /// The tokens before the one that tells the kind, such as `.visible`.
    linkage: &'a [Token<'a>],
    /// The tokens between that one and the name, such as a variable's type.
    before_name: &'a [Token<'a>],
    after_name: &'a [Token<'text>],
}

impl Kind {
    pub fn of(token: Token) -> Option<Self> {
        match token {
            b".entry" => Some(Self::Kernel),
            b".func" => Some(Self::Function),
            b".global" => Some(Self::Variable(VariableKind::Global)),
            b".const" => Some(Self::Variable(VariableKind::Constant)),
            b".shared" => Some(Self::SharedMemory),
            _ => None,
        }
    }
}

impl<'a, 'text> Declaration<'a, 'text> {
    /// `None` if the statement declares nothing.
    pub fn parse(statement: &'a [Token<'text>]) -> Option<Self> {
        let mut tokens = statement.iter();
        let keyword = tokens.position(|token| Kind::of(token).is_some())?;
        let rest = &statement[keyword + 1..];
        let name = name_index(rest)?;

        let mut kind = Kind::of(statement[keyword])?;
        if matches!(kind, Kind::Variable(_)) && has(rest, ".managed") {
            kind = Kind::Variable(VariableKind::Managed);
        }
        Some(Self {
            kind,
            name: rest[name],
            linkage: &statement[..keyword],
            before_name: &rest[..name],
            after_name: &rest[name + 1..],
        })
    }

    /// Shared memory is declared `.extern` if a launch sets its size.
    pub fn is_import(&self) -> bool {
        self.kind != Kind::SharedMemory && has(self.linkage, ".extern")
    }

    pub fn is_visible(&self) -> bool {
        has(self.linkage, ".visible")
    }

    pub fn variable_size(&self) -> Option<u64> {
        let element = element_size(self.before_name)?;
        let own = self.next_name_index().unwrap_or(self.after_name.len());
        Some(element.saturating_mul(element_count(&self.after_name[..own])))
    }

    /// The next variable of a statement such as `.global .u32 a, b`.
    pub fn next_variable(&self) -> Option<Self> {
        if !matches!(self.kind, Kind::Variable(_)) {
            return None;
        }
        let index = self.next_name_index()?;
        Some(Self {
            name: self.after_name[index],
            after_name: &self.after_name[index + 1..],
            ..*self
        })
    }

    /// An initialiser holds names too, so none after an `=` counts.
    fn next_name_index(&self) -> Option<usize> {
        let index = name_index(self.after_name)?;
        (!has(&self.after_name[..index], "=")).then_some(index)
    }

    /// The parameters of a kernel.
    pub fn arguments(&self) -> Arc<[Argument]> {
        let mut parts = self.after_name.split(|token| token == b")");
        let list = parts.next().unwrap_or_default();

        let mut arguments = Vec::new();
        for parameter in list.split(|token| token == b".param").skip(1) {
            let element = element_size(parameter).unwrap_or(0);
            arguments.push(Argument {
                size: element.saturating_mul(element_count(parameter)) as u32,
                kind: ArgumentKind::Unknown,
                offset: None,
            });
        }
        arguments.into()
    }

    /// The threads in a block, if the kernel limits or fixes their number.
    pub fn workgroup_size(&self) -> Option<u32> {
        let is_bound = |token: &Token| matches!(*token, b".maxntid" | b".reqntid");
        let directive = self.after_name.iter().position(is_bound)?;

        let operands = self.after_name[directive + 1..].iter();
        let dimensions = operands.map_while(|token| integer(token));
        Some(dimensions.fold(1, u64::saturating_mul) as u32)
    }
}

fn has(tokens: &[Token], wanted: &str) -> bool {
    tokens.contains(&wanted.as_bytes())
}

/// Finds the first identifier outside parentheses, which hold a function's result.
fn name_index(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0isize;
    for (index, token) in tokens.iter().enumerate() {
        match token[0] {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%' if depth == 0 => return Some(index),
            _ => {}
        }
    }
    None
}

/// The bytes of the first type among `tokens`, such as `.b8`, `.f16x2` or `.v4 .f32`.
fn element_size(tokens: &[Token]) -> Option<u64> {
    let mut lanes = 1;
    for token in tokens {
        // A vector's two directives may be written as one word.
        for directive in token.split(|&byte| byte == b'.').skip(1) {
            if let Some(count) = directive.strip_prefix(b"v").and_then(integer) {
                lanes = count;
            } else if let Some(bits) = type_bits(directive) {
                return Some((bits / 8).saturating_mul(lanes));
            }
        }
    }
    None
}

fn type_bits(name: &[u8]) -> Option<u64> {
    match name {
        b"f16x2" => Some(32),
        [b'b' | b's' | b'u' | b'f', bits @ ..] => integer(bits),
        _ => None,
    }
}

/// The product of the lengths in brackets, as in `table[4][16]`.
fn element_count(tokens: &[Token]) -> u64 {
    let bracketed = tokens.windows(2).filter(|pair| pair[0] == b"[");
    let lengths = bracketed.filter_map(|pair| integer(pair[1]));
    lengths.fold(1, u64::saturating_mul)
}

fn integer(token: Token) -> Option<u64> {
    let text = str::from_utf8(token).ok()?;
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
