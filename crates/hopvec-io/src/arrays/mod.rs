//! Archives of named arrays: NumPy .npz and MATLAB .mat.

mod mat;
mod npy;
mod npz;
mod npz_writer;
mod numbers;
mod sparse;

use hopvec_core::{Error, Names, Result, SparseMatrix};
use itertools::Itertools;

use crate::format::Format;
use crate::source::Source;
pub use npz::Npz;
pub use npz_writer::NpzWriter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MatrixRole {
    Graph,
    Features,
    Labels,
}

impl MatrixRole {
    /// Returns a description of the content, and the conventional matrix names in lowercase.
    fn conventions(self) -> (&'static str, &'static str) {
        match self {
            Self::Graph => (
                "edges",
                "network adj adj_matrix adjacency a w graph net edge_index edges edge_list",
            ),
            Self::Features => ("features", "attr attr_matrix attributes features feature x fea"),
            Self::Labels => ("labels", "labels label group groups y gnd class"),
        }
    }
}

pub enum Archive {
    Npz(Npz),
    Mat(Vec<(String, SparseMatrix)>),
}

impl Archive {
    pub fn open(source: Source, format: Format) -> Result<Self> {
        if format == Format::Npz {
            Npz::open(source).map(Self::Npz)
        } else {
            mat::read(&source.into_bytes()?).map(Self::Mat)
        }
    }

    /// Returns the name of the matrix for `role`: a conventional name, or else that of the only
    /// matrix.
    pub fn find_matrix_name(&self, role: MatrixRole) -> Result<String> {
        let names = match self {
            Self::Npz(archive) => archive.matrix_names(),
            Self::Mat(matrices) => matrices.iter().map(|(name, _)| name.clone()).collect(),
        };
        let (content, conventional) = role.conventions();
        let named = conventional.split(' ').find_map(|conventional| {
            names.iter().find(|name| name.eq_ignore_ascii_case(conventional))
        });
        let is_conventional = |name: &&String| {
            [MatrixRole::Graph, MatrixRole::Features, MatrixRole::Labels]
                .iter()
                .any(|role| role.conventions().1.split(' ').contains(&&*name.to_lowercase()))
        };
        let only = names.iter().exactly_one().ok().filter(|name| !is_conventional(name));
        named.or(only).cloned().ok_or_else(|| {
            let expected = conventional.split(' ').next().unwrap_or_default();
            Error::data(format!(
                "none of the matrices {names:?} has a recognized name for {content}; save the matrix as {expected:?}"
            ))
        })
    }

    pub fn read_matrix(&mut self, role: MatrixRole) -> Result<(String, SparseMatrix)> {
        let name = self.find_matrix_name(role)?;
        let matrix = match self {
            Self::Npz(archive) => archive.read_matrix(&name)?,
            Self::Mat(matrices) => {
                matrices
                    .swap_remove(
                        matrices.iter().position(|entry| entry.0 == name).unwrap_or_default(),
                    )
                    .1
            }
        };
        Ok((name, matrix))
    }

    pub fn read_optional_matrix(&mut self, name: &str) -> Result<Option<SparseMatrix>> {
        match self {
            Self::Npz(archive) => {
                archive.has_array(name).then(|| archive.read_matrix(name)).transpose()
            }
            Self::Mat(matrices) => {
                Ok(matrices.iter().find(|entry| entry.0 == name).map(|entry| entry.1.clone()))
            }
        }
    }

    pub fn read_node_names(&mut self) -> Result<Option<Names>> {
        const ARRAYS: [&str; 3] = ["node_names", "nodes", "IDs"];
        match (self.read_names(&ARRAYS)?, &*self) {
            (None, Self::Npz(archive))
                if let Some(array) = ARRAYS.iter().find(|array| archive.has_array(array)) =>
            {
                Err(Error::data(format!(
                    "the node names in {array:?} are pickled, or neither strings nor integers; save them with dtype=str"
                )))
            }
            (names, _) => Ok(names),
        }
    }

    /// Reads names from the first of `arrays` that exists and is not pickled.
    pub fn read_names(&mut self, arrays: &[&str]) -> Result<Option<Names>> {
        let Self::Npz(archive) = self else { return Ok(None) };
        arrays.iter().find_map(|array| archive.read_names(array).transpose()).transpose()
    }
}
