//! Errors and reports, with options spelled as Python keywords.

use std::io;

use hopvec_core::{Error, Report, escape_controls, options::Spelling};
use pyo3::PyErr;
use pyo3::exceptions::{
    PyKeyError, PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError,
};

/// Converts `error` to the built-in exception for its kind.
pub fn to_exception(error: Error) -> PyErr {
    let message = escape_controls(&error.format_message(Spelling::Python));
    match error {
        Error::Io { source, .. } => io::Error::new(source.kind(), message).into(),
        Error::UnknownNode { .. } => PyKeyError::new_err(message),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        Error::Device(_) => PyRuntimeError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

pub fn format_report(report: &Report, line_separator: &str) -> String {
    report.format_lines(Spelling::Python).join(line_separator)
}

/// Respells `--num-walks` as `num_walks`, and `--p 1` as `p=1`, in text that is already formatted.
pub fn respell_flags(text: &str) -> String {
    let mut words = text.split(' ').peekable();
    let keywords = std::iter::from_fn(|| {
        let word = words.next()?;
        let Some(flag) = word.strip_prefix("--") else { return Some(word.into()) };
        let keyword = flag.replace('-', "_");
        let value = words.next_if(|next| next.starts_with(|first: char| first.is_ascii_digit()));
        Some(value.map_or(keyword.clone(), |value| format!("{keyword}={value}")))
    });
    Vec::from_iter(keywords).join(" ")
}
