//! The options of reading a log.

use hopvec_core::{Error, Result, choices, options};

options! {
    /// The column roles and time format of a log. Unset options are detected from the file.
    pub struct LogOptions {
        /// The column of the users: a name, or a number from 1
        #[arg(value_name = "COLUMN")]
        user: Option<String>,
        /// The column of the items
        #[arg(value_name = "COLUMN")]
        item: Option<String>,
        /// The column of the times, or "none" to use the row order
        #[arg(value_name = "COLUMN")]
        time: Option<String>,
        /// The unit of numeric times: s, ms, us, ns or days
        #[arg(value_enum)]
        time_unit: Option<TimeUnit>,
        /// In a date such as 01/02/2024, the day comes first
        day_first: bool,
        /// In a date such as 01/02/2024, the month comes first
        month_first: bool,
    }
}

options! {
    /// The column roles of a log for a recommender. Unset options are detected from the file.
    pub struct InteractionOptions {
        /// The column of the ratings, of which a low one is a dislike, or "none"
        #[arg(value_name = "COLUMN")]
        rating: Option<String>,
        /// The column of counts or of event types, such as view and purchase, or "none"
        #[arg(value_name = "COLUMN")]
        weight: Option<String>,
    }
    with {
        log: LogOptions,
    }
    validate(Self::validate)
}

impl InteractionOptions {
    fn validate(&self) -> Result<()> {
        match [&self.rating, &self.weight].map(get_column_choice) {
            [Some(_), Some(_)] => Err(Error::option("rating", "cannot be used with `weight`")),
            _ => Ok(()),
        }
    }
}

impl AsRef<LogOptions> for InteractionOptions {
    fn as_ref(&self) -> &LogOptions {
        &self.log
    }
}

impl AsRef<Self> for LogOptions {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Returns the column that `option` names, unless it is "none".
pub(crate) fn get_column_choice(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|choice| !choice.eq_ignore_ascii_case("none"))
}

choices! {
    pub enum TimeUnit {
        S,
        Ms,
        Us,
        Ns,
        /// Spreadsheet serial dates
        Days,
    }
}
