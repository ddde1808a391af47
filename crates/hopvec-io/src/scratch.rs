//! Binary files of plain-old-data values that the tasks of one job exchange.
//!
//! A file is created atomically and never replaced, so tasks are idempotent. Files are not synced
//! to disk, which would cost more than the computation; a CRC-32 detects corruption after a crash.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use hopvec_core::{Error, FileLocation, Result};
use tempfile::NamedTempFile;

use crate::directory::map_io_error;

const BUFFER_BYTES: usize = 1 << 18;
const CHECKSUM_BYTES: u64 = size_of::<u32>() as u64;

pub fn store_list<T: Pod>(path: PathBuf, values: &[T]) -> Result<()> {
    let mut file = ScratchWriter::create(path)?;
    file.write_list(values).and_then(|()| file.finish())
}

pub fn load_list<T: Pod>(path: PathBuf) -> Result<Vec<T>> {
    let mut file = ScratchReader::open(path)?;
    file.read_list().and_then(|values| file.finish().map(|()| values))
}

pub struct ScratchWriter {
    path: PathBuf,
    file: BufWriter<NamedTempFile>,
    checksum: crc32fast::Hasher,
}

impl ScratchWriter {
    pub fn create(path: PathBuf) -> Result<Self> {
        // Uses the default permissions instead of tempfile's 0600, so that tasks running as other
        // users can read the file.
        let open = |temporary_path: &Path| File::create_new(temporary_path);
        let file = tempfile::Builder::new()
            .make_in(path.with_file_name(""), open)
            .map_err(map_io_error("write", &path))?;
        Ok(Self {
            path,
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            checksum: Default::default(),
        })
    }

    pub fn write<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        self.checksum.update(bytemuck::cast_slice(values));
        self.file.write_all(bytemuck::cast_slice(values)).map_err(map_io_error("write", &self.path))
    }

    /// Writes `values` with a length prefix, for [`ScratchReader::read_list`].
    pub fn write_list<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        self.write(&[values.len() as u64]).and_then(|()| self.write(values))
    }

    /// Appends the checksum and commits the file. An existing file from another attempt of the task
    /// is kept.
    pub fn finish(mut self) -> Result<()> {
        self.write(&[self.checksum.clone().finalize()])?;
        let file = self.file.into_inner().map_err(io::Error::from);
        match file.and_then(|file| Ok(file.persist_noclobber(&self.path)?)) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                Err(map_io_error("write", &self.path)(cause))
            }
            _ => Ok(()),
        }
    }
}

/// Reads a scratch file. The values are unverified until [`finish`](Self::finish) checks the
/// CRC-32.
pub struct ScratchReader {
    path: PathBuf,
    file: BufReader<File>,
    checksum: crc32fast::Hasher,
    remaining_bytes: u64,
}

impl ScratchReader {
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).map_err(map_io_error("read", &path))?;
        let remaining_bytes = file
            .metadata()
            .map_err(map_io_error("read", &path))?
            .len()
            .saturating_sub(CHECKSUM_BYTES);
        Ok(Self {
            path,
            file: BufReader::with_capacity(BUFFER_BYTES, file),
            checksum: Default::default(),
            remaining_bytes,
        })
    }

    /// Returns the number of unread values of type `T`.
    pub fn remaining_count<T>(&self) -> u64 {
        self.remaining_bytes / size_of::<T>() as u64
    }

    pub fn corrupt_file_error(&self) -> Error {
        let location = FileLocation { file: self.path.display().to_string(), line: None };
        Error::data("the file is damaged; delete the job directory and rerun the job")
            .with_location(location)
    }

    pub fn read_exact<T: Pod>(&mut self, values: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        self.remaining_bytes = self
            .remaining_bytes
            .checked_sub(bytes.len() as u64)
            .ok_or_else(|| self.corrupt_file_error())?;
        self.file.read_exact(bytes).map_err(map_io_error("read", &self.path))?;
        self.checksum.update(bytes);
        Ok(())
    }

    pub fn read_list<T: Pod>(&mut self) -> Result<Vec<T>> {
        let mut length = [0_u64];
        self.read_exact(&mut length)?;
        if length[0] > self.remaining_count::<T>() {
            return Err(self.corrupt_file_error());
        }
        let mut values = bytemuck::zeroed_vec(length[0] as usize);
        self.read_exact(&mut values).map(|()| values)
    }

    pub fn finish(mut self) -> Result<()> {
        let mut stored_checksum = Vec::new();
        (&mut self.file)
            .take(CHECKSUM_BYTES + 1)
            .read_to_end(&mut stored_checksum)
            .map_err(map_io_error("read", &self.path))?;
        if stored_checksum == self.checksum.clone().finalize().to_ne_bytes() {
            Ok(())
        } else {
            Err(self.corrupt_file_error())
        }
    }
}
