//! Option names in messages, as each front end spells them.

/// How the caller writes an option.
///
/// Library messages put options in backticks: `` `num_walks` ``, `` `exact=true` `` or
/// `` `format=csv` ``. They put the user's text in double quotes, where nothing is replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// `--num-walks`, `--exact`, `--format csv`
    CommandLine,
    /// `num_walks`, `exact=True`, `format="csv"`
    Python,
}

impl Spelling {
    /// Replaces each option in `template`.
    pub fn apply(self, template: &str) -> String {
        let mut message = String::new();
        let mut rest = template;
        while let Some(start) = rest.find(['`', '"']) {
            message += &rest[..start];
            let token;
            (token, rest) = split_delimited(&rest[start..]);
            // Backticks inside a word belong to a file name.
            let is_word_start = message.is_empty() || message.ends_with([' ', '(', '\n']);
            let option = self.format_option(token).filter(|_| is_word_start);
            message += option.as_deref().unwrap_or(token);
        }
        message + rest
    }

    /// `None` unless `token` is a snake-case name in backticks, with or without a value.
    fn format_option(self, token: &str) -> Option<String> {
        let option = token.strip_prefix('`')?.strip_suffix('`')?;
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
            return None;
        }
        Some(match (self, value) {
            (Self::CommandLine, "" | "true") => format!("--{}", name.replace('_', "-")),
            (Self::CommandLine, _) => format!("--{} {value}", name.replace('_', "-")),
            (Self::Python, "") => name.into(),
            (Self::Python, "true") => format!("{name}=True"),
            (Self::Python, _) if value.starts_with('"') || value.parse::<f64>().is_ok() => {
                option.into()
            }
            (Self::Python, _) => format!("{name}={value:?}"),
        })
    }
}

/// Splits `text` after the unescaped match of its first character, or after that character if there
/// is no match.
fn split_delimited(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let mut end = 1;
    while end < bytes.len() && bytes[end] != bytes[0] {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    text.split_at(if end < bytes.len() { end + 1 } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_take_the_spelling_of_the_caller() {
        let template = "lower `num_walks`, or pass `exact=true`, `format=csv` or `weight=3`";
        assert_eq!(
            Spelling::CommandLine.apply(template),
            "lower --num-walks, or pass --exact, --format csv or --weight 3"
        );
        assert_eq!(
            Spelling::Python.apply(template),
            r#"lower num_walks, or pass exact=True, format="csv" or weight=3"#
        );
    }

    #[test]
    fn quoted_text_and_other_code_are_unchanged() {
        for text in [
            r#"node "a\"`top`é" is unknown"#,
            "run `hopvec split`",
            "a`top`.tsv",
            "a ` or é\\",
            "``\"",
        ] {
            assert_eq!(Spelling::CommandLine.apply(text), text);
        }
    }
}
