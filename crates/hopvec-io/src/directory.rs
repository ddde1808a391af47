//! Creates the output directory of a split or a model.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hopvec_core::{Error, Result};

/// The directories that `create_all` created. Dropping this value removes those that are empty.
pub struct CreatedDirectories(Vec<PathBuf>);

impl CreatedDirectories {
    pub fn create_all(path: &Path) -> Result<Self> {
        let missing_directories = path
            .ancestors()
            .take_while(|ancestor| !ancestor.exists())
            .map(Path::to_owned)
            .collect();
        fs::create_dir_all(path).map_err(map_io_error("create", path))?;
        Ok(Self(missing_directories))
    }
}

impl Drop for CreatedDirectories {
    fn drop(&mut self) {
        self.0.iter().for_each(|directory| drop(fs::remove_dir(directory)));
    }
}

/// Returns a function that converts an I/O error on `path` to an [`Error::Io`].
pub fn map_io_error(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io { action, path: path.display().to_string(), source }
}
