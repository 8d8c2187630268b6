//! Hides the passwords and tokens that a command line or an error message may hold.

/// What the name of an option or a variable with a secret ends in.
const NAMES: [&str; 6] = ["token", "key", "secret", "password", "passwd", "bearer"];
const HIDDEN: &str = "<hidden>";

/// Hides the value in `--api-key VALUE`, `HF_TOKEN=VALUE` and `https://user:VALUE@host`.
pub fn without_secrets(line: &str) -> String {
    let mut words = Vec::new();
    let mut is_value = false;
    for word in line.split(' ') {
        words.push(if is_value {
            HIDDEN.into()
        } else {
            hide_in_word(word)
        });
        is_value =
            names_a_secret(word) && (word.starts_with('-') || word.eq_ignore_ascii_case("bearer"));
    }
    words.join(" ")
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    NAMES.iter().any(|ending| name.ends_with(ending))
}

fn hide_in_word(word: &str) -> String {
    for (offset, _) in word.match_indices('=') {
        let name = &word[..offset];
        if names_a_secret(name) {
            return format!("{name}={HIDDEN}");
        }
    }
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((user, host)) = rest.split_once('@')
        && !user.contains('/')
    {
        return format!("{scheme}://{HIDDEN}@{host}");
    }
    word.into()
}
