//! The rating or weight of an event.

use hopvec_core::{Error, Result};

use crate::table::Row;

/// The weights of event types, by a word that they contain. Any other type has the weight 1.
const EVENT_TYPE_WEIGHTS: [(&[&str], f32); 3] = [
    (
        &[
            "remove",
            "dislike",
            "unlike",
            "unfav",
            "skip",
            "return",
            "refund",
            "cancel",
            "impression",
        ],
        0.0,
    ),
    (&["purchase", "buy", "bought", "order", "transaction", "checkout"], 7.0),
    (&["cart", "basket", "like", "fav", "wish", "save", "share"], 3.0),
];
const MAX_MAGNITUDE: f64 = 1e30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueColumn {
    Rating(usize),
    Weight(usize),
    EventType(usize),
}

impl ValueColumn {
    /// Returns what the column holds, and its index.
    pub(crate) fn describe(self) -> (&'static str, usize) {
        match self {
            Self::Rating(column) => ("ratings", column),
            Self::Weight(column) => ("weights", column),
            Self::EventType(column) => ("event types", column),
        }
    }

    /// Returns NaN for a missing value. A negative weight, such as that of a return, becomes 0.
    #[inline]
    pub(super) fn read(self, row: &Row) -> Result<f32> {
        let number = match self {
            Self::Rating(column) | Self::Weight(column) => row.optional_number(column)?,
            Self::EventType(column) => {
                let name = row.cell(column).to_lowercase();
                let is_match = |words: &[&str]| words.iter().any(|word| name.contains(word));
                return Ok(EVENT_TYPE_WEIGHTS
                    .iter()
                    .find(|entry| is_match(entry.0))
                    .map_or(1.0, |entry| entry.1));
            }
        };
        match self {
            _ if number.abs() > MAX_MAGNITUDE => Err(Error::data(format!(
                "the rating or weight {number:e} is beyond {MAX_MAGNITUDE:e}; correct or remove the row"
            ))),
            Self::Weight(_) if number < 0.0 => Ok(0.0),
            _ => Ok(number as f32),
        }
    }
}
