//! Converts keyword arguments to option structs, which hold the defaults and the checks.

use std::path::PathBuf;

use hopvec::{Method, commands};
use hopvec_core::options::{Options, Spelling};
use hopvec_graph::EdgeOptions;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

pub type Keywords<'py> = Bound<'py, PyDict>;

/// The serde tag of [`Method`], which is not an option.
const METHOD_TAG: &str = "method";

pub fn parse_options<T: Default + Serialize + DeserializeOwned>(
    keywords: &Keywords,
) -> PyResult<T> {
    apply_keywords(T::default(), keywords)
}

pub fn parse_method(name: &str, keywords: &Keywords) -> PyResult<Method> {
    apply_keywords(find_method(name)?, keywords)
}

/// Returns the method with its default options.
pub fn find_method(name: &str) -> PyResult<Method> {
    Method::from_name(name).ok_or_else(|| {
        let names = Vec::from_iter(Method::all().iter().map(Method::name)).join(", ");
        PyValueError::new_err(format!("there is no method {name:?}; the methods are {names}"))
    })
}

/// Applies one keyword at a time, so that an error can name it.
fn apply_keywords<T: Serialize + DeserializeOwned>(
    mut options: T,
    keywords: &Keywords,
) -> PyResult<T> {
    for (key, argument) in keywords {
        let name = key.extract::<String>()?;
        let mut fields = json!(options);
        if name == METHOD_TAG || fields.get(&name).is_none() {
            return Err(describe_unknown_option(&name, &fields));
        }
        let value = to_json_value(&name, &argument)?;
        let mut deserialize_with = |value: Value| {
            fields[&name] = value;
            T::deserialize(&fields)
        };
        options = deserialize_with(value.clone()).or_else(|cause| {
            // An integer is also accepted as a column number, which is a string, and as a list of one.
            let alternatives = value.is_u64().then(|| [value.to_string().into(), json!([value])]);
            let mut results = alternatives.into_iter().flatten().map(deserialize_with);
            results
                .find_map(Result::ok)
                .ok_or_else(|| describe_invalid_value(&name, &value, &cause))
        })?;
    }
    Ok(options)
}

fn describe_unknown_option(name: &str, fields: &Value) -> PyErr {
    let hint = if EdgeOptions::schema().iter().any(|option| option.name == name) {
        format!("pass it to Graph(data, {name}=...)")
    } else {
        let keys = fields.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let names = Vec::from_iter(keys.filter(|&key| key != METHOD_TAG));
        format!("the options are {}", names.join(", "))
    };
    PyTypeError::new_err(format!("there is no option {name:?}; {hint}"))
}

fn describe_invalid_value(name: &str, value: &Value, cause: &serde_json::Error) -> PyErr {
    match value.as_i64() {
        Some(..0) => PyValueError::new_err(format!("{name} cannot be {value}")),
        _ if cause.to_string().starts_with("unknown variant") => {
            PyValueError::new_err(format!("{name}: {cause}"))
        }
        _ => PyTypeError::new_err(format!("{name}: {cause}")),
    }
}

fn to_json_value(name: &str, argument: &Bound<PyAny>) -> PyResult<Value> {
    if argument.is_none() {
        Ok(Value::Null)
    } else if let Ok(flag) = argument.extract::<bool>() {
        Ok(flag.into())
    } else if let Ok(integer) = argument.extract::<u64>() {
        Ok(integer.into())
    } else if let Ok(integer) = argument.extract::<i64>() {
        Ok(integer.into())
    } else if let Ok(text) = argument.extract::<PathBuf>() {
        Ok(text.to_string_lossy().into())
    } else if let Ok(float) = argument.extract::<f64>() {
        let value = float.is_finite().then(|| float.into());
        value.ok_or_else(|| PyValueError::new_err(format!("{name} must be finite, not {float}")))
    } else if let Ok(items) = argument.extract::<Vec<Bound<PyAny>>>() {
        items.iter().map(|item| to_json_value(name, item)).collect()
    } else {
        Err(PyTypeError::new_err(format!("{name} cannot be {}", argument.repr()?)))
    }
}

/// Returns [`commands::list_option_schemas`] as a JSON object. The help spells options as Python
/// keywords, or else as flags.
#[pyfunction]
#[pyo3(signature = (as_flags = false))]
pub fn list_option_schemas(as_flags: bool) -> String {
    let spelling = if as_flags { Spelling::CommandLine } else { Spelling::Python };
    let schemas = commands::list_option_schemas().into_iter().map(|(name, options)| {
        let options = options.iter().map(|option| {
            let mut fields = json!(option);
            fields["help"] = spelling.apply(option.help).into();
            fields
        });
        (name, Value::from_iter(options))
    });
    Value::from_iter(schemas).to_string()
}
