//! Results in the form of `--json`, which Python's dicts share. Only the two front ends use this.

use hopvec_tasks::compare::{Comparison, MethodResult};
use serde_json::{Map, Value, json};

/// Serializes `result` without null fields. A score over repeats becomes its mean, and its standard
/// deviation under `<key>_std`.
pub fn flatten_scores(result: &impl serde::Serialize) -> Value {
    flatten_value(json!(result))
}

/// The test scores, and any validation scores under `validation`.
pub fn flatten_summary_scores(summary: &crate::TrainingSummary) -> Value {
    let mut scores = flatten_scores(&summary.scores);
    if let Some(val_scores) = &summary.val_scores {
        scores["validation"] = flatten_scores(val_scores);
    }
    scores
}

/// Returns one row for each method, with null for a missing value.
pub fn tabulate_comparison(comparison: &Comparison) -> Vec<Value> {
    let build_row = |result: &MethodResult| {
        let mut row = json!({"method": result.name});
        for (index, metric) in comparison.measures.into_iter().enumerate() {
            row[metric] = json!(result.scores.map(|scores| scores[index].mean));
            row[format!("{metric}_std")] = json!(result.scores.map(|scores| scores[index].std));
        }
        let has_two_classes =
            comparison.contestants.iter().any(|result| result.binary_scores.is_some());
        for (index, metric) in
            ["roc_auc", "average_precision"].into_iter().enumerate().filter(|_| has_two_classes)
        {
            row[metric] = json!(result.binary_scores.map(|scores| scores[index].mean));
        }
        row["seconds"] = json!(result.seconds);
        row["note"] = json!(result.note);
        row
    };
    comparison.contestants.iter().map(build_row).collect()
}

fn flatten_value(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(flatten_value).collect(),
        Value::Object(fields) => {
            let mut flat = Map::new();
            for (key, field) in fields.into_iter().filter(|(_, field)| !field.is_null()) {
                match (field.get("mean").cloned(), field.get("std").cloned()) {
                    (Some(mean), Some(std)) => {
                        flat.extend([(key.clone(), mean), (key + "_std", std)])
                    }
                    _ => flat.extend([(key, flatten_value(field))]),
                }
            }
            flat.into()
        }
        other => other,
    }
}
