//! JSON values as tab-separated text.

use serde_json::{Map, Value};

/// One row for each key.
pub fn format_statistics(statistics: &Map<String, Value>) -> String {
    let format_row = |(key, value): (&String, &Value)| match value {
        Value::String(text) if !text.contains(['\t', '\n', '\r']) => format!("{key}\t{text}\n"),
        _ => format!("{key}\t{value}\n"),
    };
    "measure\tvalue\n".to_owned() + &String::from_iter(statistics.iter().map(format_row))
}

/// One column for each of `keys`.
pub fn format_rows(keys: &[&str], rows: &[Value]) -> String {
    let format_row = |row: &Value| {
        Vec::from_iter(keys.iter().map(|key| format_cell(&row[key]))).join("\t") + "\n"
    };
    keys.join("\t") + "\n" + &String::from_iter(rows.iter().map(format_row))
}

fn format_cell(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => text.clone(),
        (_, Some(score)) if value.is_f64() => format!("{score:.4}"),
        _ => value.to_string(),
    }
}
