use hopvec_core::{Error, Result, options};

use super::Delimiter;
use crate::text::find_encoding;

options! {
    /// The layout of a text table. Unset options are detected from its first rows.
    pub struct TableOptions {
        /// The field delimiter: one character, "::", "tab" or "space"
        #[arg(value_name = "CHAR")]
        delimiter: Option<String>,
        /// The first row is a header
        header: bool,
        /// The first row is data, even if it resembles a header
        no_header: bool,
        /// The encoding of text that is not UTF-8, such as windows-1252 or gbk
        #[arg(value_name = "NAME")]
        encoding: Option<String>,
        /// The sheet of an .xlsx workbook that has several
        #[arg(value_name = "NAME")]
        sheet: Option<String>,
    }
    validate(Self::validate)
}

impl TableOptions {
    fn validate(&self) -> Result<()> {
        if self.header && self.no_header {
            return Err(Error::option("header", "contradicts `no_header`; give one of them"));
        }
        self.encoding.as_deref().map(find_encoding).transpose()?;
        self.parse_delimiter().map(drop)
    }

    pub(super) fn has_header(&self) -> Option<bool> {
        (self.header || self.no_header).then_some(self.header)
    }

    pub(super) fn parse_delimiter(&self) -> Result<Option<Delimiter>> {
        let Some(name) = &self.delimiter else { return Ok(None) };
        Ok(Some(match name.to_lowercase().as_bytes() {
            b"tab" | b"\\t" => Delimiter::Byte(b'\t'),
            b"space" | b"spaces" | b" " => Delimiter::Spaces,
            b"::" => Delimiter::DoubleColon,
            b"comma" => Delimiter::Byte(b','),
            b"semicolon" => Delimiter::Byte(b';'),
            b"pipe" => Delimiter::Byte(b'|'),
            &[byte] if name.len() == 1 && !b"\"\r\n".contains(&byte) => {
                Delimiter::Byte(name.as_bytes()[0])
            }
            _ => {
                let problem = format!(
                    "must be one ASCII character, \"::\", \"tab\" or \"space\", not {name:?}"
                );
                return Err(Error::option("delimiter", problem));
            }
        }))
    }
}
