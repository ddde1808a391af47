//! Option structs: one declaration serves Rust, the command line, Python and the manual.

mod inheritance;
mod schema;
mod spelling;

use std::{fmt::Debug, ops::RangeInclusive};

use crate::{Error, Result};
pub use inheritance::{OptionValues, inherit, list_changed};
pub use schema::{OptionSchema, OptionValue, Options, ValueType};
pub use spelling::Spelling;

/// Declares an option struct with its help, defaults and ranges.
///
/// The struct gets `Default`, serde's traits, [`Options`] and, if the calling crate's `clap` feature
/// is on, command-line flags. Structs listed after `with` become fields whose options are flattened
/// into this struct's. The generated `check` tests each `#[range]`, then the included structs, then
/// the function named by `validate`, which holds the rules that involve several options.
#[macro_export]
macro_rules! options {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $(
                $(#[doc = $doc:literal])*
                $(#[arg($($arg:tt)*)])?
                $(#[range($range:expr)])?
                $field:ident: $type:ty $(= $default:expr)?,
            )*
        }
        $(with { $($group:ident: $group_type:ty,)* })?
        $(validate($validate:expr))?
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
        #[serde(default)]
        pub struct $name {
            $(
                $(#[doc = $doc])*
                #[cfg_attr(feature = "clap", arg(long $(, default_value_t = $default, allow_negative_numbers = true)? $(, $($arg)*)?))]
                pub $field: $type,
            )*
            $($(
                #[cfg_attr(feature = "clap", command(flatten))]
                #[serde(flatten)]
                pub $group: $group_type,
            )*)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: $crate::options!(@or Default::default() $(, $default)?),)*
                    $($($group: Default::default(),)*)?
                }
            }
        }

        impl $name {
            /// Fails if an option is out of range or conflicts with another.
            pub fn check(&self) -> $crate::Result<()> {
                $($(
                    for value in $crate::options::OptionValue::scalars(&self.$field) {
                        $crate::options::check_range(stringify!($field), *value, $range)?;
                    }
                )?)*
                $($(self.$group.check()?;)*)?
                $($validate(self)?;)?
                Ok(())
            }
        }

        impl $crate::options::Options for $name {
            fn schema() -> Vec<$crate::options::OptionSchema> {
                let fields = vec![$($crate::options::OptionSchema::new::<$type>(
                    stringify!($field),
                    concat!($($doc),*),
                    Self::default().$field,
                    $crate::options!(@or None $(, Some($range))?),
                )),*];
                [fields $($(, <$group_type as $crate::options::Options>::schema())*)?].concat()
            }
        }
    };
    (@or $fallback:expr) => { $fallback };
    (@or $fallback:expr, $value:expr) => { $value };
}

/// Declares an enum whose variants, in kebab case, are the values of an option.
#[macro_export]
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        #[serde(rename_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $crate::options::OptionValue for $name {
            type Scalar = Self;

            fn value_type() -> $crate::options::ValueType {
                $crate::options::ValueType::from_choices(&[$(Self::$variant),*])
            }

            fn scalars(&self) -> &[Self] {
                std::slice::from_ref(self)
            }
        }
    };
}

/// Rejects a value outside `range`, NaN included. `option` is in snake case.
pub fn check_range<T: PartialOrd + Debug>(
    option: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (min, max) = range.into_inner();
    Err(Error::option(option, format!("must be from {min:?} to {max:?}, not {value:?}")))
}
