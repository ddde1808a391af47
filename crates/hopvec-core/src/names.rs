//! Node names, and a hash index on them with batched, prefetched lookups.

use std::{fmt::Write, hash::BuildHasher, ops::Index, sync::OnceLock};

use foldhash::fast::RandomState;

use crate::memory::{allocate_buffer, prefetch};
use crate::{Error, Result};

/// A node's index in [`Names`], and its row in every matrix.
pub type NodeId = u32;

/// Distinct names with IDs from 0, stored verbatim.
#[derive(Debug, Clone, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    /// Built lazily, because many jobs perform no lookup.
    name_index: OnceLock<NameIndex>,
}

impl Names {
    /// The maximum number of names. `NodeId::MAX` is reserved as a sentinel.
    pub const MAX: usize = NodeId::MAX as usize;

    /// The names `first`, `first + 1` and so on.
    pub fn from_range(first: usize, count: usize) -> Self {
        let mut names = Self::default();
        for number in first..first + count {
            write!(names.text, "{number}").expect("writing to a String cannot fail");
            names.ends.push(names.text.len());
        }
        names
    }

    /// Returns `count` empty names, for nodes whose names are stored elsewhere. They cannot be
    /// looked up.
    pub fn placeholders(count: usize) -> Self {
        Self { ends: vec![0; count], ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len() as NodeId).map(|id| &self[id])
    }

    /// Returns the names of `ids`, which must be distinct, renumbered from 0.
    pub fn select(&self, ids: &[NodeId]) -> Self {
        let mut names = Self::default();
        ids.iter().for_each(|&id| names.push_joined("", &self[id]));
        names
    }

    pub fn get(&self, name: &str) -> Option<NodeId> {
        let build = || {
            let mut name_index = NameIndex::default();
            name_index.index_new_names(self);
            name_index
        };
        self.name_index.get_or_init(build).find(name, self)
    }

    /// Like [`get`](Self::get), with an error that suggests the nearest names.
    pub fn id(&self, name: &str) -> Result<NodeId> {
        self.get(name).ok_or_else(|| Error::UnknownNode {
            name: name.into(),
            nearest: self.find_nearest(name),
        })
    }

    fn find_nearest(&self, name: &str) -> Vec<String> {
        let fold_case = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
        let query = fold_case(name);
        let mut nearest: Vec<(f64, &str)> = Vec::new();
        for other in self.iter() {
            let similarity = strsim::jaro_winkler(&query, &fold_case(other));
            nearest.insert(
                nearest.partition_point(|entry| entry.0 >= similarity),
                (similarity, other),
            );
            nearest.truncate(3);
        }
        nearest.into_iter().map(|(_, name)| name.into()).collect()
    }

    #[inline]
    pub(crate) fn push_joined(&mut self, prefix: &str, name: &str) {
        self.name_index.take();
        if !prefix.is_empty() {
            self.text.push_str(prefix);
        }
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }

    /// Unlike indexing, this reads no bytes of the name to check UTF-8 boundaries.
    #[inline]
    fn get_bytes(&self, id: NodeId) -> &[u8] {
        &self.text.as_bytes()[self.byte_range(id)]
    }

    #[inline]
    fn byte_range(&self, id: NodeId) -> std::ops::Range<usize> {
        let id = id as usize;
        id.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[id]
    }
}

impl Index<NodeId> for Names {
    type Output = str;

    #[inline]
    fn index(&self, id: NodeId) -> &str {
        &self.text[self.byte_range(id)]
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.ends == other.ends
    }
}

pub(crate) const NO_ID: NodeId = NodeId::MAX;
/// The number of lookups whose cache misses overlap.
const LOOKUP_GROUP_SIZE: usize = 64;

/// Names to intern together. They may contain duplicates.
#[derive(Debug, Default)]
pub struct NameBatch {
    /// The inline key of a short name, or `HASH_TAG` plus an index into `long_names`.
    pub(crate) keys: Vec<u64>,
    long_names: Names,
}

impl NameBatch {
    /// Appends the concatenation of `prefix` and `name`.
    #[inline(always)]
    pub fn push(&mut self, prefix: &str, name: &str) {
        if prefix.is_empty() && name.len() <= MAX_INLINE_BYTES {
            self.keys.push(pack_inline_key(name.as_bytes()));
        } else {
            self.keys.push(HASH_TAG | self.long_names.len() as u64);
            self.long_names.push_joined(prefix, name);
        }
    }

    #[inline]
    pub(crate) fn get_long_name(&self, key: u64) -> Option<&str> {
        is_hashed(key).then(|| &self.long_names[key as NodeId])
    }
}

/// A hash table with linear probing. Unlike `HashMap`, it exposes slot addresses for prefetching.
#[derive(Debug, Clone)]
pub(crate) struct NameIndex {
    /// A key and an ID, which is `NO_ID` in an empty slot. The load factor is at most 0.5.
    slots: Vec<(u64, NodeId)>,
    len: usize,
    hasher: RandomState,
}

/// A name of up to this many bytes is its own key, which avoids two cache misses per lookup.
const MAX_INLINE_BYTES: usize = 8;
/// The top byte of a hashed key. It never occurs in UTF-8.
const HASH_TAG: u64 = 0xFE << 56;

fn is_hashed(key: u64) -> bool {
    key >> 56 == HASH_TAG >> 56
}

/// Packs `name` into a key, padded with 0xFF. That byte never occurs in UTF-8, so names of
/// different lengths have different keys.
#[inline(always)]
fn pack_inline_key(name: &[u8]) -> u64 {
    let Some((&first, &last)) = name.first_chunk().zip(name.last_chunk()) else {
        return name.iter().rfold(u64::MAX, |key, &byte| key << 8 | u64::from(byte));
    };
    let [first, last] = [first, last].map(|bytes| u64::from(u32::from_le_bytes(bytes)));
    first | (last | u64::MAX << 32) << (8 * (name.len() - 4))
}

impl Default for NameIndex {
    fn default() -> Self {
        Self { slots: vec![(0, NO_ID); 2], len: 0, hasher: RandomState::default() }
    }
}

impl NameIndex {
    /// Indexes the names appended to `names` since the last call.
    #[inline]
    pub fn index_new_names(&mut self, names: &Names) {
        if 2 * names.len() > self.slots.len() {
            let slot_count = (2 * names.len()).next_power_of_two();
            let mut new_slots = allocate_buffer(slot_count);
            new_slots.resize(slot_count, (0, NO_ID));
            let old_slots = std::mem::replace(&mut self.slots, new_slots).into_iter();
            old_slots.filter(|slot| slot.1 != NO_ID).for_each(|(key, id)| self.insert(key, id));
        }
        for id in self.len as NodeId..names.len() as NodeId {
            self.insert(self.compute_key(&names[id]), id);
        }
        self.len = names.len();
    }

    #[inline]
    pub fn find(&self, name: &str, names: &Names) -> Option<NodeId> {
        let is_match = |id| name.len() <= MAX_INLINE_BYTES || &names[id] == name;
        Some(self.slots[self.probe(self.compute_key(name), is_match)].1).filter(|&id| id != NO_ID)
    }

    /// Returns the ID of each name in `batch`, or `NO_ID`. Each pass prefetches the next pass's
    /// data.
    pub fn find_all(&self, batch: &NameBatch, names: &Names) -> Vec<NodeId> {
        let mut all_ids = vec![NO_ID; batch.keys.len()];
        for (ids, batch_keys) in
            all_ids.chunks_mut(LOOKUP_GROUP_SIZE).zip(batch.keys.chunks(LOOKUP_GROUP_SIZE))
        {
            let mut keys = [0; LOOKUP_GROUP_SIZE];
            for (key, &batch_key) in keys.iter_mut().zip(batch_keys) {
                *key =
                    batch.get_long_name(batch_key).map_or(batch_key, |name| self.compute_key(name));
                prefetch(&self.slots[self.compute_initial_slot(*key)]);
            }
            for (id, &key) in ids.iter_mut().zip(&keys) {
                *id = self.slots[self.probe(key, |_| true)].1;
            }
            if batch.long_names.is_empty() {
                continue;
            }
            let needs_verification =
                |(lane, id): &(usize, &mut NodeId)| is_hashed(keys[*lane]) && **id != NO_ID;
            let unverified: Vec<_> =
                ids.iter_mut().enumerate().filter(needs_verification).collect();
            unverified.iter().for_each(|(_, id)| prefetch(&names.ends[**id as usize]));
            for bytes in unverified.iter().map(|(_, id)| names.get_bytes(**id).as_ptr_range()) {
                prefetch(bytes.start);
                prefetch(bytes.end);
            }
            for (lane, id) in unverified {
                if names.get_bytes(*id) != batch.long_names.get_bytes(batch_keys[lane] as NodeId) {
                    *id = NO_ID;
                }
            }
        }
        all_ids
    }

    #[inline]
    fn compute_key(&self, name: &str) -> u64 {
        match name.len() {
            0..=MAX_INLINE_BYTES => pack_inline_key(name.as_bytes()),
            _ => HASH_TAG | self.hasher.hash_one(name) >> 8,
        }
    }

    #[inline]
    fn compute_initial_slot(&self, key: u64) -> usize {
        (self.hasher.hash_one(key).wrapping_mul(0x9E37_79B9_7F4A_7C15)
            >> self.slots.len().leading_zeros()
            >> 1) as usize
    }

    /// Returns the index of the first slot that is empty, or that has `key` and an ID satisfying
    /// `is_match`.
    #[inline]
    fn probe(&self, key: u64, is_match: impl Fn(NodeId) -> bool) -> usize {
        let mut slot = self.compute_initial_slot(key);
        while let (slot_key, id) = self.slots[slot]
            && id != NO_ID
            && !(slot_key == key && is_match(id))
        {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    fn insert(&mut self, key: u64, id: NodeId) {
        let empty_slot = self.probe(key, |_| false);
        self.slots[empty_slot] = (key, id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_is_reported_with_the_nearest() {
        let names = Names::from_unique(["EGFR", "TP53", "MYC", "BRCA1"]).unwrap();
        let message = names.id("tp53").unwrap_err().to_string();
        assert!(message.starts_with(r#"there is no node "tp53"; the nearest names are "TP53""#));
    }
}
