use std::fmt;

use crate::options::Spelling;

/// What a job decided, merged or dropped, in a few lines for the user.
///
/// The lines name options in the markup of [`Spelling`]. `Display` spells them as on the command line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report(Vec<String>);

impl Report {
    pub fn add_line(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    /// Adds `template` with `count` and `noun` in place of its `{}`, unless `count` is 0.
    pub fn add_count(&mut self, count: usize, noun: &str, template: &str) {
        if count > 0 {
            self.add_line(template.replacen("{}", &format_count(count, noun), 1));
        }
    }

    pub fn append(&mut self, other: Report) {
        self.0.extend(other.0);
    }

    pub fn format_lines(&self, spelling: Spelling) -> Vec<String> {
        self.0.iter().map(|line| escape_controls(&spelling.apply(line))).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_lines(Spelling::CommandLine).join("\n"))
    }
}

/// `1 node`, `2,708 nodes`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count), if count == 1 { "" } else { "s" })
}

/// `1,234,567`.
pub fn format_thousands(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", format_thousands(count / 1000), count % 1000),
    }
}

/// Escapes the control characters that a terminal would interpret, except tabs and line feeds.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && !"\t\n".contains(character) {
            true => escaped.extend(character.escape_debug()),
            false => escaped.push(character),
        }
    }
    escaped
}
