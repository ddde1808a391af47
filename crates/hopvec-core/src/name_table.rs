//! String interning: assigns node IDs to names, singly or in parallel batches.

use rayon::prelude::*;

use crate::names::{NO_ID, NameIndex};
use crate::{Error, NameBatch, Names, NodeId, Result};

/// Assigns IDs to names in order of first appearance.
#[derive(Debug, Default)]
pub struct NameTable {
    names: Names,
    index: NameIndex,
}

impl NameTable {
    #[inline]
    pub fn intern(&mut self, name: &str) -> Result<NodeId> {
        self.index.index_new_names(&self.names);
        if let Some(id) = self.index.find(name, &self.names) {
            return Ok(id);
        }
        if self.names.len() == Names::MAX {
            return Err(Error::data("the number of names exceeds the limit of 4,294,967,295"));
        }
        self.names.push_joined("", name);
        Ok(self.names.len() as NodeId - 1)
    }

    /// Returns the IDs that [`intern`](Self::intern) would assign, batch by batch. Existing names
    /// are looked up in parallel; new names are inserted sequentially.
    pub fn intern_all(&mut self, batches: &[&NameBatch]) -> Result<Vec<Vec<NodeId>>> {
        self.index.index_new_names(&self.names);
        let find_all = |batch: &&NameBatch| self.index.find_all(batch, &self.names);
        let mut batch_ids: Vec<Vec<NodeId>> = batches.par_iter().map(find_all).collect();
        for (ids, batch) in batch_ids.iter_mut().zip(batches) {
            for (&key, id) in batch.keys.iter().zip(ids).filter(|(_, id)| **id == NO_ID) {
                let bytes = key.to_le_bytes();
                let unpack_inline_name =
                    || bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                *id = self.intern(batch.get_long_name(key).unwrap_or_else(unpack_inline_name))?;
            }
        }
        Ok(batch_ids)
    }

    /// Like [`intern`](Self::intern), but fails on a duplicate.
    pub fn insert_new(&mut self, name: &str) -> Result<NodeId> {
        let next_id = self.len();
        match self.intern(name)? {
            id if id as usize == next_id => Ok(id),
            _ => Err(Error::data(format!("{name:?} is listed twice; remove the duplicate"))),
        }
    }

    pub fn get_name(&self, id: NodeId) -> &str {
        &self.names[id]
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn finish(self) -> Names {
        self.names
    }
}

impl Names {
    /// Assigns IDs in order, and fails on a duplicate.
    pub fn from_unique<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut table = NameTable::default();
        for name in names {
            table.insert_new(name.as_ref())?;
        }
        Ok(table.finish())
    }
}

impl From<Names> for NameTable {
    fn from(names: Names) -> Self {
        Self { names, index: NameIndex::default() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #[test]
        fn ids_are_assigned_in_order_of_first_appearance(groups in vec(vec("[a\0é]{0,10}", 0..90), 0..4)) {
            let mut table = NameTable::default();
            let mut seen = Vec::new();
            for group in &groups {
                let mut batch = NameBatch::default();
                group.iter().for_each(|name| batch.push("", name));
                for (name, id) in group.iter().zip(table.intern_all(&[&batch]).unwrap().concat()) {
                    if !seen.contains(name) {
                        seen.push(name.clone());
                    }
                    prop_assert_eq!(&seen[id as usize], name);
                }
            }
            let names = table.finish();
            prop_assert!(names.iter().eq(&seen));
            prop_assert!(seen.iter().map(|name| names.get(name)).eq((0..seen.len() as u32).map(Some)));
        }
    }
}
