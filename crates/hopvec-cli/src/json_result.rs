//! The result of a command that `--json` includes, because no output file was named.

use std::{fs, io, path::PathBuf};

use hopvec::{Error, Result};
use serde_json::{json, value::RawValue};
use tempfile::TempDir;

#[derive(Clone, Copy)]
pub enum ResultKind {
    /// It becomes a list of objects under `rows`.
    Table,
    /// It becomes a string under `output`.
    Text,
}

/// The writers need a path, so the result passes through a temporary file.
pub struct JsonResult {
    kind: ResultKind,
    directory: TempDir,
}

impl JsonResult {
    pub fn new(kind: ResultKind) -> Result<Self> {
        Ok(Self { kind, directory: TempDir::new().map_err(convert_error)? })
    }

    pub fn path(&self) -> PathBuf {
        self.directory.path().join(match self.kind {
            ResultKind::Table => "result.jsonl",
            ResultKind::Text => "result",
        })
    }

    /// Returns the key and the value. Rows stay text, which takes far less memory than parsed values.
    pub fn read(&self) -> Result<(&'static str, Box<RawValue>)> {
        let text = fs::read_to_string(self.path()).map_err(convert_error)?;
        let (key, value) = match self.kind {
            ResultKind::Table => ("rows", format!("[{}]", text.trim_end().replace('\n', ","))),
            ResultKind::Text => ("output", json!(text).to_string()),
        };
        Ok((key, RawValue::from_string(value).map_err(|error| convert_error(error.into()))?))
    }
}

fn convert_error(source: io::Error) -> Error {
    Error::Io { action: "write in", path: std::env::temp_dir().display().to_string(), source }
}
