//! A saved model: a directory with the manifest `model.json` and the tensor file that it
//! references.
//!
//! A save writes the tensors under a new name, and then replaces `model.json` atomically. After an
//! interruption, the directory contains either the old model or the new one.

mod graph_model;
mod lineage;
mod recommender;
mod tensors;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hopvec_core::{Error, FileLocation, Progress, Result, random::Seed};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::Output;
use crate::destination::parse_temporary_name;
use crate::directory::{CreatedDirectories, map_io_error};
pub use {graph_model::SavedModel, lineage::Lineage, recommender::SavedRecommender};

const FORMAT_NAME: &str = "hopvec model";
const FORMAT_VERSION: u64 = 2;
const MANIFEST_FILE: &str = "model.json";
const LOCK_FILE: &str = "lock";
const TENSOR_FILE_PREFIX: &str = "tensors-";
const TENSOR_FILE_SUFFIX: &str = ".safetensors";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelKind {
    #[default]
    Graph,
    Recommender,
}

/// What a model directory can hold.
pub trait Stored: Sized {
    const KIND: ModelKind;

    fn lineage(&self) -> &Lineage;

    /// Returns the manifest's `contents` and the tensor file.
    fn encode(&self) -> Result<(Value, Vec<u8>)>;

    fn decode(contents: &str, tensors: &[u8], lineage: Lineage) -> Result<Self>;

    /// Returns the manifest and the tensor file as bytes, for storage outside a directory.
    fn to_bytes(&self) -> Result<[Vec<u8>; 2]> {
        encode_files(self, "")
    }

    fn from_bytes(manifest: &[u8], tensors: &[u8]) -> Result<Self> {
        Manifest::parse(manifest)?.decode(tensors, None)
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: String,
    version: u64,
    /// Absent in version 1.
    #[serde(default)]
    kind: ModelKind,
    tensors: String,
    /// The CRC-32 of `contents` without whitespace, followed by the tensor file.
    checksum: u32,
    contents: Box<RawValue>,
    /// Absent in version 1.
    lineage: Option<Lineage>,
}

fn encode_files<T: Stored>(model: &T, tensor_file_name: &str) -> Result<[Vec<u8>; 2]> {
    let (contents, tensors) = model.encode()?;
    let contents = RawValue::from_string(format!("{contents:#}").replace('\n', "\n  "))
        .map_err(corrupt_model_error)?;
    let manifest = Manifest {
        format: FORMAT_NAME.into(),
        version: FORMAT_VERSION,
        kind: T::KIND,
        tensors: tensor_file_name.into(),
        checksum: compute_checksum(&contents, &tensors),
        contents,
        lineage: Some(model.lineage().clone()),
    };
    Ok([serde_json::to_vec_pretty(&manifest).map_err(corrupt_model_error)?, tensors])
}

impl Manifest {
    /// `source` is the directory that the files were read from.
    fn decode<T: Stored>(&self, tensors: &[u8], source: Option<PathBuf>) -> Result<T> {
        match self.kind {
            kind if kind == T::KIND => {}
            ModelKind::Graph => {
                return Err(Error::data(
                    "this model is not a recommender; fit one with \"recommend\"",
                ));
            }
            ModelKind::Recommender => {
                return Err(Error::data("this model is a recommender, which has no vectors"));
            }
        }
        if compute_checksum(&self.contents, tensors) != self.checksum {
            return Err(corrupt_model_error("checksum mismatch"));
        }
        let mut lineage = self.get_lineage();
        lineage.source = source;
        T::decode(self.contents.get(), tensors, lineage).map_err(corrupt_model_error)
    }

    /// A version 1 model has no history, and is identified by its checksum.
    fn get_lineage(&self) -> Lineage {
        self.lineage.clone().unwrap_or_else(|| Lineage::from_root(self.checksum.into()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let json: Value = serde_json::from_slice(bytes).map_err(corrupt_model_error)?;
        match json["version"].as_u64() {
            _ if json["format"] != FORMAT_NAME => Err(Error::data("this is not a hopvec model")),
            Some(version) if version > FORMAT_VERSION => Err(Error::data(format!(
                "the model has format version {version}, and this hopvec reads up to {FORMAT_VERSION}; upgrade hopvec"
            ))),
            _ => serde_json::from_slice(bytes).map_err(corrupt_model_error),
        }
    }
}

fn compute_checksum(contents: &RawValue, tensors: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher
        .update(&Vec::from_iter(contents.get().bytes().filter(|byte| !byte.is_ascii_whitespace())));
    hasher.update(tensors);
    hasher.finalize()
}

fn corrupt_model_error(cause: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "the model is damaged ({cause}); restore it from a copy, or train it again"
    ))
}

/// A model directory, locked against saves by other processes until this value is dropped.
pub struct ModelDirectory {
    path: PathBuf,
    _lock: File,
    _created_directories: CreatedDirectories,
}

/// Removes the lock file if the directory has no model.
impl Drop for ModelDirectory {
    fn drop(&mut self) {
        if !self.path.join(MANIFEST_FILE).exists() {
            drop(fs::remove_file(self.path.join(LOCK_FILE)));
        }
    }
}

impl ModelDirectory {
    /// Creates `path` if necessary and locks it, so that an invalid path fails before any
    /// computation.
    pub fn create(path: &Path) -> Result<Self> {
        let _created_directories = CreatedDirectories::create_all(path)?;
        let manifest = path.join(MANIFEST_FILE);
        let is_foreign = |bytes: Vec<u8>| {
            serde_json::from_slice::<Value>(&bytes).is_ok_and(|json| json["format"] != FORMAT_NAME)
        };
        if fs::read(&manifest).is_ok_and(is_foreign) {
            return Err(Error::Usage(format!(
                "{} belongs to another program; choose another directory",
                manifest.display()
            )));
        }
        let lock = File::create(path.join(LOCK_FILE)).map_err(map_io_error("write in", path))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                Err(Error::data(format!("another job is writing {}; wait for it", path.display())))
            }
            // Some network file systems do not support locks.
            _ => Ok(Self { path: path.into(), _lock: lock, _created_directories }),
        }
    }

    /// Locks the directory of an existing model.
    pub fn open(path: &Path) -> Result<Self> {
        fs::metadata(path.join(MANIFEST_FILE))
            .map_err(map_io_error("read", &path.join(MANIFEST_FILE)))?;
        Self::create(path)
    }

    /// Returns the paths of the tensor files, the manifest and the lock file in `directory`.
    pub fn list_paths(directory: &Path) -> Vec<PathBuf> {
        Self::list_tensor_files(directory)
            .chain([MANIFEST_FILE, LOCK_FILE].map(|name| directory.join(name)))
            .collect()
    }

    fn list_tensor_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries
            .filter(|entry| {
                let name = entry.file_name().to_string_lossy().into_owned();
                is_tensor_file(parse_temporary_name(&name).unwrap_or(&name))
            })
            .map(|entry| entry.path())
    }

    /// Returns `None` if `path` has no readable manifest.
    pub fn read_kind(path: &Path) -> Option<ModelKind> {
        Some(Manifest::parse(&fs::read(path.join(MANIFEST_FILE)).ok()?).ok()?.kind)
    }

    pub fn read<T: Stored>(path: &Path, progress: &Progress) -> Result<T> {
        progress.begin("loading", None, "bytes");
        let read =
            |name: &str| fs::read(path.join(name)).map_err(map_io_error("read", &path.join(name)));
        let load = || {
            let manifest = Manifest::parse(&read(MANIFEST_FILE)?)?;
            if !is_tensor_file(&manifest.tensors) {
                return Err(corrupt_model_error("the manifest references no valid tensor file"));
            }
            let tensors = read(&manifest.tensors).map_err(corrupt_model_error)?;
            manifest.decode(&tensors, path.canonicalize().ok())
        };
        // Retries once, because a concurrent save may delete the tensor file between the two reads.
        load().or_else(|_| load()).map_err(|error| {
            error.with_location(FileLocation { file: path.display().to_string(), line: None })
        })
    }

    /// Writes `model` to disk without replacing the current model.
    pub fn prepare(&self, model: &impl Stored, progress: &Progress) -> Result<PendingSave> {
        progress.begin("saving", None, "bytes");
        let current = fs::read(self.path.join(MANIFEST_FILE))
            .ok()
            .and_then(|bytes| Manifest::parse(&bytes).ok());
        if current.is_some_and(|current| {
            model.lineage().is_superseded_by(&current.get_lineage(), &self.path)
        }) {
            return Err(Error::data(format!(
                "{} has an update that this copy of the model lacks; load it again and repeat your update, or save to another directory",
                self.path.display()
            )));
        }
        let name =
            format!("{}{:016x}{}", TENSOR_FILE_PREFIX, Seed::new(None).bits(), TENSOR_FILE_SUFFIX);
        let [manifest, tensors] = encode_files(model, &name)?;
        let stale_tensor_files = Self::list_tensor_files(&self.path).collect();
        let write = |name: &str, bytes: &[u8]| {
            let mut output = Output::create(Some(&self.path.join(name)))?;
            output.write(bytes).and(output.flush()).and(progress.check()).map(|()| output)
        };
        let manifest = Some(write(MANIFEST_FILE, &manifest)?);
        write(&name, &tensors)?.finish()?;
        Ok(PendingSave { manifest, tensors: self.path.join(name), stale_tensor_files })
    }
}

/// A fully written save that awaits [`commit`](Self::commit). Dropping it rolls the save back.
pub struct PendingSave {
    manifest: Option<Output>,
    tensors: PathBuf,
    stale_tensor_files: Vec<PathBuf>,
}

impl PendingSave {
    pub fn commit(mut self) -> Result<()> {
        self.manifest.take().map_or(Ok(()), Output::finish)?;
        // A stale tensor file is harmless, and the next save retries its removal.
        self.stale_tensor_files.iter().for_each(|path| drop(fs::remove_file(path)));
        Ok(())
    }
}

impl Drop for PendingSave {
    fn drop(&mut self) {
        if self.manifest.is_some() {
            drop(fs::remove_file(&self.tensors));
        }
    }
}

fn is_tensor_file(name: &str) -> bool {
    let digits = name
        .strip_prefix(TENSOR_FILE_PREFIX)
        .and_then(|rest| rest.strip_suffix(TENSOR_FILE_SUFFIX));
    digits.is_some_and(|digits| {
        digits.len() == 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
