//! Why some bytes could not be read.

use std::fmt::Display;

pub type Parsed<T> = Result<T, Fault>;

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    /// kcheck's own words, which never quote the name of a symbol.
    pub cause: String,
    /// What a library's parser said. It may quote the input, and so the names of symbols.
    pub parser_message: Option<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FaultKind {
    /// The bytes are cut short or inconsistent.
    Malformed,
    /// The file has the name of a library or code object, and nothing of its content.
    Lost,
    /// The bytes may be sound, but they are of a kind that kcheck does not read.
    Unsupported,
    /// The bytes are not to blame: an I/O error or a limit stopped the job.
    Unreadable,
}

impl Fault {
    pub fn new(kind: FaultKind, cause: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            parser_message: None,
        }
    }

    pub fn malformed(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Malformed, cause)
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Unsupported, cause)
    }

    pub fn unreadable(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Unreadable, cause)
    }

    /// The fault for a library's error.
    pub fn of_parser(what: &str, error: impl Display) -> Self {
        Self {
            parser_message: Some(error.to_string().into()),
            ..Self::malformed(format!("cannot read {what}"))
        }
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }
}

pub fn malformed<T>(cause: impl Into<String>) -> Parsed<T> {
    Err(Fault::malformed(cause))
}

pub fn unsupported<T>(cause: impl Into<String>) -> Parsed<T> {
    Err(Fault::unsupported(cause))
}

/// Turns a library's error into a fault that says what was being read.
pub trait Reading<T> {
    fn reading(self, what: &str) -> Parsed<T>;
}

impl<T, E: Display> Reading<T> for Result<T, E> {
    fn reading(self, what: &str) -> Parsed<T> {
        self.map_err(|error| Fault::of_parser(what, error))
    }
}
