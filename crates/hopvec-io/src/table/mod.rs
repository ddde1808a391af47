//! The table reader and writer that all tabular formats share.

mod column;
pub mod datetime;
mod frame;
mod name_column;
mod numbers;
mod options;
mod profile;
mod reader;
mod row;
mod scan;
mod text;
pub mod vocabulary;
mod workbook;
mod writer;

pub use column::Column;
pub use frame::{Batches, Frame, FrameRows};
pub use name_column::{NameColumn, NameRows, check_total_row};
pub use numbers::{MISSING_MARKERS, is_missing, is_number, resembles_missing, split_list};
pub use options::TableOptions;
pub use profile::{CellType, ColumnProfile};
pub use reader::{Layout, Table};
pub use row::{CategoryReader, Row};
pub use scan::{RowShape, locate_error};
pub use text::{Delimiter, push_name, push_quoted, split_words};
pub use workbook::is_workbook;
pub use writer::{TableWriter, push_float, push_vector};
