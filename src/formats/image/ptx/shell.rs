//! Tells whether a kernel in PTX does any work.

use super::tokens::Tokens;

/// Printing a message and failing an assertion take less text than this.
const MAX_SHELL_SIZE: usize = 4096;

/// The prefixes of the instructions that set up a call or leave the kernel.
const IDLE_INSTRUCTIONS: [&str; 9] = [
    "add.", "bra.", "call.", "cvta.", "ld.param", "mov.", "ret.", "st.local", "st.param",
];
/// The functions that report a failure.
const MESSAGE_FUNCTIONS: [&[u8]; 2] = [b"vprintf", b"__assertfail"];

/// Whether the kernel does nothing but print a message or fail an assertion, if even that.
pub fn is_empty_shell(body: &[u8]) -> bool {
    if body.len() > MAX_SHELL_SIZE {
        return false;
    }

    let mut calls = 0;
    let mut messages = 0;
    for token in Tokens::of(body) {
        if does_work(token) {
            return false;
        }
        calls += usize::from(token == b"call" || token.starts_with(b"call."));
        messages += usize::from(MESSAGE_FUNCTIONS.contains(&token));
    }
    calls == messages
}

/// Whether the kernel traps or fails an assertion before its first branch. The compiler keeps the
/// code that follows, which never runs.
pub fn fails(body: &[u8]) -> bool {
    let is_failure = |token: &[u8]| token == b"trap" || token == b"__assertfail";
    let is_branch = |token: &[u8]| {
        token.starts_with(b"@") || token.starts_with(b"bra") || matches!(token, b"ret" | b"exit")
    };
    let mut tokens = Tokens::of(&body[..body.len().min(MAX_SHELL_SIZE)]);
    let first = tokens.find(|token| is_failure(token) || is_branch(token));
    first.is_some_and(is_failure)
}

/// An instruction that works on data has a type or a mode after a dot, which no name has.
fn does_work(token: &[u8]) -> bool {
    let is_instruction = token[0].is_ascii_lowercase() && token.contains(&b'.');
    let is_idle = |start: &&str| token.starts_with(start.as_bytes());
    is_instruction && !IDLE_INSTRUCTIONS.iter().any(is_idle)
}
