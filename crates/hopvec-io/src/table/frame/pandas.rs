//! The index of a pandas frame, which Arrow stores as the last columns or only in the metadata.

use arrow_schema::Schema;
use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct PandasMetadata {
    pub index_columns: Vec<PandasIndex>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum PandasIndex {
    /// The name of the column that stores the index.
    Stored(String),
    Range {
        name: Option<String>,
        start: i64,
        step: i64,
    },
}

impl PandasMetadata {
    pub fn from_schema(schema: &Schema) -> Self {
        let json = schema.metadata().get("pandas");
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}
