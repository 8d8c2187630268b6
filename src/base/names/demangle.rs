//! C++, SYCL, OpenMP and Rust names as their authors wrote them.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::stable;

const MAX_DEPTH: u32 = 512;
/// Back-references let a short name stand for an exponentially long text.
const MAX_LENGTH: usize = 128 << 10;

/// `None` if the name is not mangled, or cannot be demangled within the limits.
pub fn demangle(name: &str) -> Option<String> {
    let name = stable::without_suffix(name);
    if let Some(ids_and_region) = name.strip_prefix(stable::OPENMP_PREFIX) {
        return openmp_region(ids_and_region);
    }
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

/// clang names a target region after the device and inode of its source file, its function and its
/// line. Further regions on one line are numbered after that.
fn openmp_region(ids_and_region: &str) -> Option<String> {
    let (function, place) = ids_and_region.splitn(3, '_').nth(2)?.rsplit_once("_l")?;
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let place = match place.split_once('_') {
        None if is_number(place) => place.to_owned(),
        Some((line, index)) if is_number(line) && is_number(index) => format!("{line}.{index}"),
        _ => return None,
    };

    let is_mangled = function.starts_with("_Z");
    let demangled = is_mangled.then(|| demangle_cpp(function)).flatten();
    let function = demangled.as_deref().unwrap_or(function);
    Some(format!("{function} [omp target, line {place}]"))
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
            (
                "__omp_offloading_fe00_514411_add_l13",
                "add [omp target, line 13]",
            ),
            (
                "__omp_offloading_1_2__Z5scaleIfEvPT__l7_1",
                "scale<float>(float*) [omp target, line 7.1]",
            ),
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
