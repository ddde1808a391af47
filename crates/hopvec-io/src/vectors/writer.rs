use std::path::Path;

use hopvec_core::{Embedding, Names, NodeId, Progress, Result};

use crate::table::push_vector;
use crate::{Column, Output, TableWriter, arrays::NpzWriter};

#[derive(Clone, Copy, PartialEq, Eq)]
enum VectorFormat {
    Word2VecText,
    Word2VecBinary,
    Npz,
    Table,
}

/// Writes an embedding in the format that the path's suffix selects.
pub struct VectorWriter {
    output: Output,
    format: VectorFormat,
}

impl VectorWriter {
    /// Opens `path`, or standard output in word2vec text format if `path` is `None`.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        let format = match output.suffix() {
            "" | "txt" => VectorFormat::Word2VecText,
            suffix if super::word2vec::WORD2VEC_SUFFIXES.contains(&suffix) => {
                VectorFormat::Word2VecText
            }
            "bin" => VectorFormat::Word2VecBinary,
            "npz" => VectorFormat::Npz,
            "csv" | "tsv" | "parquet" => VectorFormat::Table,
            _ => {
                return Err(output.unsupported_content_error(
                    "vectors; use .emb, .txt, .bin, .npz, .parquet, .csv or .tsv",
                ));
            }
        };
        Ok(Self { output, format })
    }

    /// Rejects `names` that the format cannot represent. Call it before training, to fail early.
    pub fn check_names(&self, names: &Names) -> Result<()> {
        let is_word2vec =
            matches!(self.format, VectorFormat::Word2VecText | VectorFormat::Word2VecBinary);
        let is_invalid = |name: &&str| {
            name.is_empty() || name.contains(|character: char| character.is_ascii_whitespace())
        };
        if let Some(name) = names.iter().find(|name| name.contains('\0')) {
            return Err(self.output.unsupported_content_error(&format!(
                "the name {name:?}, which has a null character"
            )));
        }
        match names.iter().find(is_invalid).filter(|_| is_word2vec) {
            Some(name) => Err(self.output.unsupported_content_error(&format!(
                "the name {name:?}, since word2vec files end a name at a space; use .npz, .parquet, .csv or .tsv"
            ))),
            None => Ok(()),
        }
    }

    pub fn write(self, embedding: &Embedding, progress: &Progress) -> Result<()> {
        let names = &**embedding.names();
        let vectors = embedding.vectors();
        self.check_names(names)?;
        let Self { mut output, format } = self;
        progress.begin("writing", names.len() as u64, "vectors");
        match format {
            VectorFormat::Table => {
                let nodes: Vec<_> = (0..names.len() as NodeId).collect();
                let mut table = TableWriter::new(output);
                table.write(
                    &[("node", Column::Names(names, &nodes)), ("x", Column::Vectors(vectors))],
                    progress,
                )?;
                return table.finish();
            }
            VectorFormat::Npz => output.write_with(|stream| {
                let mut archive = NpzWriter::new(stream);
                archive.write_names("nodes", names)?;
                archive.write_matrix("vectors", vectors, progress)?;
                archive.finish()
            })?,
            VectorFormat::Word2VecText | VectorFormat::Word2VecBinary => {
                output.write(format!("{} {}\n", names.len(), embedding.dimensions()).as_bytes())?;
                output.write_rows(
                    names.len(),
                    embedding.dimensions(),
                    progress,
                    |node, buffer| {
                        let vector = vectors.row(node as NodeId);
                        buffer.extend_from_slice(names[node as NodeId].as_bytes());
                        buffer.push(b' ');
                        if format == VectorFormat::Word2VecText {
                            push_vector(buffer, vector, b' ');
                        } else {
                            buffer.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
                        }
                        buffer.push(b'\n');
                    },
                )?;
            }
        }
        output.finish()
    }
}
