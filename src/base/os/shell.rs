//! How words and variables are written in the shells that users have.

/// PowerShell takes each of these for a single quote.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(any(windows, test)), expect(dead_code))]
#[expect(clippy::enum_variant_names, reason = "PowerShell is a name")]
pub enum Shell {
    Posix,
    PowerShell,
    Cmd,
}

impl Shell {
    /// `word` as it has to be typed to arrive as one argument.
    pub fn word(self, word: &str) -> String {
        match self {
            Self::Posix => {
                let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
                quoted.expect("only a NUL is ever refused").into()
            }
            _ if is_plain(word) => word.into(),
            Self::PowerShell => in_single_quotes(word),
            Self::Cmd => in_double_quotes(word),
        }
    }

    /// What gives an environment variable a value that kcheck has chosen, such as a list of GPUs.
    pub fn assignment(self, name: &str, value: &str) -> String {
        match self {
            Self::Posix if value.contains([';', ' ']) => format!("{name}={}", self.word(value)),
            Self::Posix => format!("{name}={value}"),
            Self::PowerShell => format!("$env:{name}={}", in_single_quotes(value)),
            Self::Cmd => format!("set \"{name}={value}\""),
        }
    }

    /// The command that removes an environment variable.
    pub fn unset(self, name: &str) -> String {
        match self {
            Self::Posix => format!("unset {name}"),
            Self::PowerShell => format!("Remove-Item Env:{name}"),
            Self::Cmd => self.assignment(name, ""),
        }
    }
}

/// PowerShell splits a word such as `-DNAME.so` at its dot.
fn is_plain(word: &str) -> bool {
    let is_split = word.starts_with('-') && word.contains(['.', ':']);
    let is_plain = |c: char| c.is_alphanumeric() || r"-_./\:+".contains(c);
    !word.is_empty() && !is_split && word.chars().all(is_plain)
}

fn in_single_quotes(word: &str) -> String {
    let mut quoted = String::from('\'');
    for character in word.chars() {
        if SINGLE_QUOTES.contains(&character) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

/// cmd.exe expands `%NAME%` even between quotes, so the sign is escaped outside them.
fn in_double_quotes(word: &str) -> String {
    let mut quoted = String::from('"');
    let mut backslashes = 0;
    for character in word.chars() {
        // To the program, backslashes before a quote are escapes.
        let doubling = "\\".repeat(backslashes);
        match character {
            '"' => quoted += &format!("{doubling}\"\""),
            '%' => quoted += &format!("{doubling}\"^%\""),
            _ => quoted.push(character),
        }
        backslashes = if character == '\\' {
            backslashes + 1
        } else {
            0
        };
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_stays_one_word_in_the_shells_of_windows() {
        for (word, powershell, cmd) in [
            (r"C:\bin\a.dll", r"C:\bin\a.dll", r"C:\bin\a.dll"),
            (r"C:\My Files\", r"'C:\My Files\'", r#""C:\My Files\\""#),
            ("it's $(x) & y", "'it''s $(x) & y'", r#""it's $(x) & y""#),
            ("a’;b", "'a’’;b'", r#""a’;b""#),
            ("%PATH%", "'%PATH%'", r#"""^%"PATH"^%"""#),
            (r#"a"&b"#, r#"'a"&b'"#, r#""a""&b""#),
        ] {
            assert_eq!(Shell::PowerShell.word(word), powershell);
            assert_eq!(Shell::Cmd.word(word), cmd);
        }
    }

    #[test]
    fn each_shell_sets_a_variable_in_its_own_way() {
        let set = |shell: Shell| shell.assignment("LIST", "8.0;9.0");
        assert_eq!(set(Shell::Posix), "LIST='8.0;9.0'");
        assert_eq!(set(Shell::PowerShell), "$env:LIST='8.0;9.0'");
        assert_eq!(set(Shell::Cmd), r#"set "LIST=8.0;9.0""#);
    }
}
