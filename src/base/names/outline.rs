//! The parts of a demangled C++ name, found by counting its brackets.

const ANONYMOUS: &str = "(anonymous namespace)";

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn depth_after(depth: usize, c: char) -> usize {
    match c {
        '<' | '(' | '{' => depth + 1,
        '>' | ')' | '}' => depth.saturating_sub(1),
        _ => depth,
    }
}

/// The name that all instances of a template share, such as `demo::gemm`.
pub fn family(demangled: &str) -> &str {
    for (offset, _) in demangled.match_indices(['<', '(']) {
        if offset > 0 && !demangled[offset..].starts_with(ANONYMOUS) {
            return &demangled[..offset];
        }
    }
    demangled
}

/// Splits `scale<float>(float*)` into `scale<float>` and `(float*)`.
pub fn split_parameters(name: &str) -> (&str, &str) {
    if !name.ends_with(')') {
        return (name, "");
    }

    let mut depth = 0;
    for (offset, bracket) in name.rmatch_indices(['(', ')']) {
        depth += if bracket == ")" { 1 } else { -1 };
        if depth == 0 {
            return name.split_at(offset);
        }
    }
    (name, "")
}

/// Drops anonymous namespaces, and the casts of numbers, as in `(unsigned int)128`.
pub fn without_noise(name: &str) -> String {
    let name = name.replace(&format!("{ANONYMOUS}::"), "");
    let mut kept = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_ascii_digit()
            && kept.ends_with(')')
            && let Some(cast) = kept.rfind('(')
        {
            kept.truncate(cast);
        }
        kept.push(c);
    }
    kept
}

/// Drops each `scope::` for which `is_unwanted` holds. It gets the scope and its depth in brackets.
pub fn without_scopes(name: &str, is_unwanted: impl Fn(&str, usize) -> bool) -> String {
    let mut kept = String::with_capacity(name.len());
    let mut depth = 0;
    for c in name.chars() {
        depth = depth_after(depth, c);
        kept.push(c);
        if let Some(before) = kept.strip_suffix("::") {
            let start = before.trim_end_matches(is_word_char).len();
            if start < before.len() && is_unwanted(&before[start..], depth) {
                kept.truncate(start);
            }
        }
    }
    kept
}

/// Replaces what is more than `max_depth` brackets deep with an ellipsis.
pub fn down_to_depth(name: &str, max_depth: usize) -> String {
    let mut kept = String::new();
    let mut depth = 0;
    for c in name.chars() {
        let next = depth_after(depth, c);
        if depth.min(next) <= max_depth {
            kept.push(c);
        } else if !kept.ends_with('…') {
            kept.push('…');
        }
        depth = next;
    }
    kept
}

/// The offsets of the commas between the arguments of the first template.
pub fn argument_ends(name: &str) -> Vec<usize> {
    let mut commas = Vec::new();
    let mut depth = 0;
    for (offset, c) in name.char_indices() {
        depth = depth_after(depth, c);
        match (c, depth) {
            (',', 1) => commas.push(offset),
            ('>' | ')', 0) => break,
            _ => {}
        }
    }
    commas
}
