//! Command lines, as shells read them.

/// A command's words, with their quotes.
pub(super) fn words(command: &str) -> Vec<String> {
    let (mut open_quote, mut is_escaped) = (None, false);
    let ends_word = |c: char| {
        match (std::mem::take(&mut is_escaped), c, open_quote) {
            (false, ' ', None) => return true,
            (false, '\\', None | Some('"')) => is_escaped = true,
            (false, '"' | '\'', None) => open_quote = Some(c),
            (false, _, Some(quote)) if quote == c => open_quote = None,
            _ => {}
        }
        false
    };
    command.split(ends_word).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// For a POSIX shell. A backslash that needs no escape gets none, so Windows paths stay as they are.
pub(crate) fn quoted(text: &str) -> String {
    let is_special = |c: char| "\"$`".contains(c);
    let mut quoted = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let escapes_next = characters.peek().is_none_or(|&next| next == '\\' || is_special(next));
        if is_special(c) || (c == '\\' && escapes_next) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted + "\""
}

/// A path that POSIX shells, PowerShell and cmd read alike. PowerShell takes a word that starts with
/// a quote for a string and not a command, so only the names that need quotes get them.
pub(super) fn portable(path: &str) -> String {
    let spell = |name: &str| match name {
        _ if name.chars().all(|c| c.is_alphanumeric() || "-_.:+".contains(c)) => name.into(),
        // No spelling of these suits all three, and cmd is the one to lose.
        _ if name.contains(['$', '`', '"']) && !name.contains('\'') => format!("'{name}'"),
        _ => quoted(name),
    };
    let is_separator = |c| c == '/' || (cfg!(windows) && c == '\\');
    Vec::from_iter(path.split(is_separator).map(spell)).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_path_back_unchanged() {
        let windows = r"C:\Users\Zoë van Dijk\waybook.exe";
        assert_eq!(quoted(windows), format!("\"{windows}\""));
        assert_eq!(portable("C:/Zoë van Dijk/$bin/waybook"), "C:/\"Zoë van Dijk\"/'$bin'/waybook");
        for path in [windows, r"\\server\$share\", "/a \"b\" `c` $HOME 'd'", "/a (b)/$c/it's"] {
            for word in [quoted(path), portable(path)] {
                assert_eq!(words(&format!("A=1 {word} hook")), ["A=1", &word, "hook"]);
                let script = format!("printf %s {word}");
                let output =
                    std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
                assert_eq!(String::from_utf8_lossy(&output.stdout), path);
            }
        }
    }
}
