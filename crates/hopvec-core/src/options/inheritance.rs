//! Storing the options that a user gave, and applying them to a later call.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::Report;

/// The values of some options, by name.
pub type OptionValues = Map<String, Value>;

/// Returns the options that differ from their defaults.
pub fn list_changed<T: Serialize + Default>(options: &T) -> OptionValues {
    let (Value::Object(mut values), defaults) = (json!(options), json!(T::default())) else {
        return Map::new();
    };
    values.retain(|name, value| *value != defaults[name]);
    values
}

/// Returns `options` with the `stored` value of each option that is at its default, unless the result
/// would not satisfy `is_valid`.
pub fn inherit<T: Serialize + DeserializeOwned + Default + Clone>(
    options: &T,
    stored: &OptionValues,
    is_valid: impl Fn(&T) -> bool,
    report: &mut Report,
) -> T {
    let (mut options, defaults) = (options.clone(), json!(T::default()));
    for (name, value) in stored {
        let mut values = json!(options);
        if defaults.get(name).is_some_and(|default| values[name] == *default && value != default) {
            values[name] = value.clone();
            if let Some(valid) = serde_json::from_value(values).ok().filter(&is_valid) {
                report.add_line(format!("reused `{name}={value}` from the model"));
                options = valid;
            }
        }
    }
    options
}
