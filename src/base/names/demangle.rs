//! C++, SYCL and Rust names as their authors wrote them.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::stable;

const MAX_DEPTH: u32 = 512;
/// Back-references let a short name stand for an exponentially long text.
const MAX_LENGTH: usize = 128 << 10;

/// `None` if the name is not mangled, or cannot be demangled within the limits.
pub fn demangle(name: &str) -> Option<String> {
    let name = stable::without_suffix(name);
    let is_rust = name.starts_with("_R") || stable::rust_hash_start(name).is_some();
    if is_rust && let Ok(symbol) = rustc_demangle::try_demangle(name) {
        let mut text = BoundedText::default();
        write!(text, "{symbol:#}").ok()?;
        return Some(text.0);
    }

    // Without this test, a C kernel named `f` would read as the type `float`.
    if !name.starts_with("_Z") {
        return None;
    }
    let text = demangle_cpp(name)?;

    // SYCL names a kernel after a type.
    match text.strip_prefix("typeinfo name for ") {
        Some(type_name) => Some(type_name.into()),
        None => Some(text),
    }
}

fn demangle_cpp(name: &str) -> Option<String> {
    let parsing = ParseOptions::default().recursion_limit(MAX_DEPTH);
    let symbol = Symbol::new_with_options(name.as_bytes(), &parsing).ok()?;

    let printing = DemangleOptions::new()
        .no_return_type()
        .recursion_limit(MAX_DEPTH);
    let mut text = BoundedText::default();
    symbol.structured_demangle(&mut text, &printing).ok()?;
    Some(text.0)
}

/// A text to which writing fails once it is longer than `MAX_LENGTH`.
#[derive(Default)]
struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_LENGTH {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_is_recognised() {
        for (name, text) in [
            ("_Z5scaleIfEvPT_", "scale<float>(float*)"),
            ("_ZL6helperPi.intern.1a2b3c4d5e6f7a8b", "helper(int*)"),
            ("_ZTS10vector_add", "vector_add"),
            ("_ZN4demo3add17h0123456789abcdefE", "demo::add"),
            ("_RNvCs1234_4demo3add", "demo::add"),
        ] {
            assert_eq!(demangle(name).as_deref(), Some(text));
        }
        assert_eq!(demangle("f"), None);
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let doublings: String = digits
            .chars()
            .map(|step| format!("S_IS{step}_S{step}_E"))
            .collect();
        assert_eq!(demangle(&format!("_Z1f1pIiiE{doublings}")), None);
    }
}
