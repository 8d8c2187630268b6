//! Hides the passwords and tokens that a command line or an error message may hold.

/// What the name of an option, a variable or a field with a secret ends in.
const NAMES: [&str; 6] = ["token", "key", "secret", "password", "passwd", "bearer"];
const HIDDEN: &str = "<hidden>";
const QUOTES: [char; 2] = ['\'', '"'];

/// Hides the value in `--api-key VALUE`, `HF_TOKEN=VALUE`, `password: VALUE` and
/// `https://user:VALUE@host`.
pub fn without_secrets(line: &str) -> String {
    let mut shown = Vec::new();
    let mut words = line.split(' ');
    let mut is_value = false;
    while let Some(word) = words.next() {
        if word.is_empty() {
            shown.push(String::new());
            continue;
        }

        let replacement = if is_value {
            Some(HIDDEN.into())
        } else {
            hide_in_word(word)
        };
        // A quoted secret goes on to the word that closes the quote.
        if replacement.is_some()
            && let Some(quote) = open_quote(word)
        {
            words.find(|word| word.contains(quote));
        }
        shown.push(replacement.unwrap_or_else(|| word.into()));
        is_value = announces_a_secret(word);
    }
    shown.join(" ")
}

fn names_a_secret(name: &str) -> bool {
    let name = name.trim_end_matches(QUOTES).to_ascii_lowercase();
    NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Whether the next word is a secret.
fn announces_a_secret(word: &str) -> bool {
    match word.strip_suffix(':') {
        Some(name) => names_a_secret(name),
        None => {
            word.starts_with('-') && names_a_secret(word) || word.eq_ignore_ascii_case("bearer")
        }
    }
}

fn open_quote(word: &str) -> Option<char> {
    let is_open = |quote: &char| word.matches(*quote).count() % 2 == 1;
    QUOTES.into_iter().find(is_open)
}

/// `None` if the word holds no secret.
fn hide_in_word(word: &str) -> Option<String> {
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((user, host)) = rest.split_once('@')
        && !user.contains('/')
        && hide_after_name(scheme).is_none()
    {
        let host = hide_after_name(host).unwrap_or_else(|| host.into());
        return Some(format!("{scheme}://{HIDDEN}@{host}"));
    }
    hide_after_name(word)
}

fn hide_after_name(word: &str) -> Option<String> {
    for (offset, separator) in word.match_indices(['=', ':']) {
        let name = &word[..offset];
        let value = &word[offset + separator.len()..];
        // Two colons are a part of a C++ name.
        if names_a_secret(name) && !value.is_empty() && !word[offset..].starts_with("::") {
            return Some(format!("{name}{separator}{HIDDEN}"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_go_and_the_rest_stays() {
        for (line, expected) in [
            ("serve --api-key abc -v", "serve --api-key <hidden> -v"),
            ("serve --api-key 'a b c' -v", "serve --api-key <hidden> -v"),
            ("env 'HF_TOKEN=a b' run", "env 'HF_TOKEN=<hidden> run"),
            ("password:  abc", "password:  <hidden>"),
            (
                r#"{"api_key": "abc", "n": 1}"#,
                r#"{"api_key": <hidden> "n": 1}"#,
            ),
            (r#"{"api_key":"abc"}"#, r#"{"api_key":<hidden>"#),
            ("https://token:abc@host/a", "https://<hidden>@host/a"),
            ("KeyError: cache_key::find", "KeyError: cache_key::find"),
        ] {
            assert_eq!(without_secrets(line), expected);
        }
    }
}
