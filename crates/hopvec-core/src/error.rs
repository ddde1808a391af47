use std::{fmt, io};

use bytesize::ByteSize;

use crate::options::Spelling;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed. Each message gives the cause, the location and the remedy.
///
/// The texts in the variants name options in the markup of [`Spelling`]. `Display` spells them as on
/// the command line.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range, or does not apply to the job.
    Option {
        option: &'static str,
        problem: String,
    },
    /// The call is invalid for any data.
    Usage(String),
    /// The content of a file is invalid.
    File {
        location: FileLocation,
        problem: String,
    },
    /// Data in memory is invalid.
    Data(String),
    UnknownNode {
        name: String,
        nearest: Vec<String>,
    },
    Io {
        action: &'static str,
        path: String,
        source: io::Error,
    },
    Memory {
        needed: u64,
        available: u64,
        hint: &'static str,
    },
    Diverged {
        learning_rate: f64,
    },
    /// The GPU is missing, has too little memory, or has failed.
    Device(String),
    Cancelled,
}

impl Error {
    /// `option` is in snake case.
    pub fn option(option: &'static str, problem: impl Into<String>) -> Self {
        Self::Option { option, problem: problem.into() }
    }

    pub fn data(problem: impl Into<String>) -> Self {
        Self::Data(problem.into())
    }

    /// Whether the process that reads an output, such as `head`, has closed it.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Prefixes a data error with the part of the data that is invalid. Other errors are unchanged.
    pub fn with_context(self, context: impl fmt::Display) -> Self {
        match self {
            Self::Data(problem) => Self::Data(format!("{context}: {problem}")),
            other => other,
        }
    }

    /// Adds the file and line to a data error. Other errors are unchanged.
    pub fn with_location(self, location: FileLocation) -> Self {
        match self {
            Self::Data(problem) => Self::File { location, problem },
            other => other,
        }
    }

    pub fn format_message(&self, spelling: Spelling) -> String {
        match self {
            // A path is not quoted, so it bypasses the markup.
            Self::File { location, problem } => format!("{location}: {}", spelling.apply(problem)),
            Self::Io { .. } => self.format_template(),
            _ => spelling.apply(&self.format_template()),
        }
    }

    /// The message with its options still in markup, for use inside another message.
    pub fn format_template(&self) -> String {
        match self {
            Self::Option { option, problem } => format!("`{option}` {problem}"),
            Self::Usage(problem) | Self::Data(problem) | Self::Device(problem) => problem.clone(),
            Self::File { location, problem } => format!("{location}: {problem}"),
            Self::UnknownNode { name, nearest } if nearest.is_empty() => {
                format!("there is no node {name:?}")
            }
            Self::UnknownNode { name, nearest } => {
                let nearest = Vec::from_iter(nearest.iter().map(|name| format!("{name:?}")));
                format!("there is no node {name:?}; the nearest names are {}", nearest.join(", "))
            }
            Self::Io { action, path, source } => format!("cannot {action} {path}: {source}"),
            Self::Memory { needed, available, hint } => {
                let [needed, available] = [*needed, *available].map(ByteSize);
                format!("this job needs {needed} of memory, and {available} is available; {hint}")
            }
            Self::Diverged { learning_rate } => {
                format!(
                    "training diverged at a learning rate of {learning_rate}; lower `learning_rate`"
                )
            }
            Self::Cancelled => "interrupted".into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_message(Spelling::CommandLine))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Io { source, .. } = self { Some(source) } else { None }
    }
}

/// A file, and a line number if the format has lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileLocation {
    pub file: String,
    pub line: Option<u64>,
}

impl fmt::Display for FileLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}
