//! The saved form of a recommender.

use std::sync::Arc;

use hopvec_core::{Error, Result, StateDict, options::OptionValues};
use hopvec_graph::{Histories, Interaction, Interactions};
use itertools::izip;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tensors::{TensorReader, TensorWriter, to_data_error};
use super::{Lineage, ModelKind, Stored};

pub struct SavedRecommender {
    pub options: Value,
    pub interactions: Arc<Interactions>,
    pub state: StateDict,
    /// Whether the program that created the model has integer IDs for the users, and for the items.
    pub has_integer_ids: [bool; 2],
    pub lineage: Lineage,
}

/// The field names are keys of `model.json`.
#[derive(Serialize, Deserialize)]
struct Contents {
    options: Value,
    read_options: OptionValues,
    has_times: bool,
    has_ratings: bool,
    integer_ids: [bool; 2],
}

impl Stored for SavedRecommender {
    const KIND: ModelKind = ModelKind::Recommender;

    fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    fn encode(&self) -> Result<(Value, Vec<u8>)> {
        let Interactions { users, items, histories, has_times, has_ratings, read_options } =
            &*self.interactions;
        let events = || histories.events().iter();
        let mut writer = TensorWriter::default();
        writer.add_names("users", users);
        writer.add_names("items", items);
        writer.add_offsets("events", histories.ends().iter().copied());
        writer.add_column("events.items", Dtype::U32, events().map(|event| event.item));
        writer.add_column("events.values", Dtype::F32, events().map(|event| event.value));
        writer.add_column("events.times", Dtype::I64, events().map(|event| event.time));
        writer.add_state(&self.state);
        let contents = Contents {
            options: self.options.clone(),
            read_options: read_options.clone(),
            has_times: *has_times,
            has_ratings: *has_ratings,
            integer_ids: self.has_integer_ids,
        };
        Ok((json!(contents), writer.finish()?))
    }

    fn decode(contents: &str, tensors: &[u8], lineage: Lineage) -> Result<Self> {
        let Contents { options, read_options, has_times, has_ratings, integer_ids } =
            serde_json::from_str(contents).map_err(to_data_error)?;
        let reader = TensorReader::new(tensors)?;
        let (users, items) =
            (Arc::new(reader.read_names("users")?), Arc::new(reader.read_names("items")?));
        let columns = izip!(
            reader.read_list("events.items")?,
            reader.read_list("events.values")?,
            reader.read_list("events.times")?
        );
        let events = columns.map(|(item, value, time)| Interaction { item, value, time }).collect();
        let histories = Histories::from_parts(reader.read_offsets("events")?, events, items.len())
            .filter(|histories| histories.user_count() == users.len())
            .ok_or_else(|| Error::data("the events do not match the users and items"))?;
        let interactions =
            Interactions { users, items, histories, has_times, has_ratings, read_options }.into();
        Ok(Self {
            options,
            interactions,
            state: reader.read_state()?,
            has_integer_ids: integer_ids,
            lineage,
        })
    }
}
