//! The exit codes with which Windows ends a process.

use std::process::ExitStatus;

/// The codes of errors have these bits set.
const ERROR_SEVERITY: u32 = 0xC000_0000;
/// A program that returns a small negative number has them too.
const FIRST_SMALL_NEGATIVE: u32 = 0xFFFF_0000;

const MEANINGS: &[(u32, &str)] = &[
    (0xC000_0005, "access violation"),
    (0xC000_0006, "a page could not be read"),
    (0xC000_001D, "illegal instruction"),
    (0xC000_007B, "a DLL is damaged or for another CPU"),
    (0xC000_0094, "division by zero"),
    (0xC000_00FD, "stack overflow"),
    (0xC000_0135, "a DLL was not found"),
    (0xC000_0139, "a DLL lacks an entry point"),
    (0xC000_013A, "Ctrl-C"),
    (0xC000_0142, "a DLL did not initialise"),
    (0xC000_0374, "heap corruption"),
    (0xC000_0409, "abort or buffer overrun"),
    (0xC06D_007E, "a delay-loaded DLL was not found"),
    (0xC06D_007F, "a delay-loaded DLL lacks an entry point"),
    (0xE06D_7363, "uncaught C++ exception"),
    (0x8000_0003, "breakpoint"),
];

/// The name of what killed a process, if it did not end of its own accord.
pub fn crash_of(status: ExitStatus) -> Option<String> {
    exception_name(status.code()? as u32)
}

/// `None` for an exit code that a program would choose.
pub fn exception_name(code: u32) -> Option<String> {
    match MEANINGS.iter().find(|(known, _)| *known == code) {
        Some((_, meaning)) => Some(format!("{code:#010X}, {meaning}")),
        None => (ERROR_SEVERITY..FIRST_SMALL_NEGATIVE)
            .contains(&code)
            .then(|| format!("{code:#010X}")),
    }
}
