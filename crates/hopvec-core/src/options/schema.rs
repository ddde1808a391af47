//! Descriptions of options, from which Python's types and the manual's tables are generated.

use std::{ops::RangeInclusive, path::PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// A struct declared with [`options!`](crate::options!).
pub trait Options: Default + Serialize + DeserializeOwned {
    /// The struct's own options, followed by those of the structs that it includes.
    fn schema() -> Vec<OptionSchema>;
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OptionSchema {
    /// In snake case.
    pub name: &'static str,
    /// Refers to other options in the markup of [`Spelling`](super::Spelling).
    pub help: &'static str,
    pub value_type: ValueType,
    pub default: Value,
    /// The inclusive minimum and maximum of the value, or of each item of a list.
    pub range: Option<[Value; 2]>,
}

impl OptionSchema {
    pub fn new<T: OptionValue>(
        name: &'static str,
        help: &'static str,
        default: T,
        range: Option<RangeInclusive<T::Scalar>>,
    ) -> Self {
        let range = range.map(|range| [json!(range.start()), json!(range.end())]);
        Self {
            name,
            help: help.trim(),
            value_type: T::value_type(),
            default: json!(default),
            range,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueType {
    Bool,
    Int,
    Float,
    Str,
    Path,
    Choice(Vec<Value>),
    Optional(Box<ValueType>),
    List(Box<ValueType>),
}

impl ValueType {
    pub fn from_choices(choices: &[impl Serialize]) -> Self {
        Self::Choice(choices.iter().map(|choice| json!(choice)).collect())
    }
}

/// A type that an option can have.
pub trait OptionValue: Serialize {
    type Scalar: Serialize;

    fn value_type() -> ValueType;

    /// The values that the option's range applies to.
    fn scalars(&self) -> &[Self::Scalar];
}

macro_rules! scalar_values {
    ($($type:ty => $variant:ident),*) => {$(
        impl OptionValue for $type {
            type Scalar = Self;

            fn value_type() -> ValueType {
                ValueType::$variant
            }

            fn scalars(&self) -> &[Self] {
                std::slice::from_ref(self)
            }
        }
    )*};
}

scalar_values!(bool => Bool, usize => Int, u64 => Int, f64 => Float, String => Str, PathBuf => Path);

macro_rules! container_values {
    ($($container:ident => $variant:ident),*) => {$(
        impl<T: OptionValue> OptionValue for $container<T> {
            type Scalar = T;

            fn value_type() -> ValueType {
                ValueType::$variant(T::value_type().into())
            }

            fn scalars(&self) -> &[T] {
                self.as_slice()
            }
        }
    )*};
}

container_values!(Option => Optional, Vec => List);
