//! Indented JSON that is safe to print to a terminal or into the log of a CI job.

use std::io::{self, Write};

use serde_json::ser::{Formatter, PrettyFormatter};

use crate::base::wording::{is_obeyed, is_plain, opens_ci_command};

/// Writes as `\uXXXX` the characters that JSON allows in a string and that a reader of the raw text
/// would obey. A parser gets the same strings either way.
#[derive(Default)]
pub struct InertFormatter(PrettyFormatter<'static>);

/// Leaves these methods to the formatter that indents.
macro_rules! delegate {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: Write + ?Sized>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl Formatter for InertFormatter {
    delegate! {
        begin_array(), end_array(), begin_array_value(first), end_array_value(),
        begin_object(), end_object(), begin_object_key(first),
        begin_object_value(), end_object_value()
    }

    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        let mut written = 0;
        if !is_plain(fragment) {
            for (offset, c) in fragment.char_indices() {
                if is_obeyed(c) || opens_ci_command(fragment, offset) {
                    write!(out, "{}\\u{:04x}", &fragment[written..offset], u32::from(c))?;
                    written = offset + c.len_utf8();
                }
            }
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}
