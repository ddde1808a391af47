//! Minibatches that run concurrently without writing the same row.
//!
//! A row that only one minibatch references is updated in place. Each minibatch that references a
//! conflicting row updates a private copy, and the copies are merged at the end of the round.

use std::ops::Range;

use fearless_simd::dispatch;
use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::{minibatch::Minibatch, schedule::TrainingSchedule};
use super::{shared_rows::SharedRows, token_batch::TokenBatch};

const NO_OWNER: u8 = 0;
const CONFLICT: u8 = u8::MAX;
/// In rows.
const PREFETCH_DISTANCE: usize = 6;
/// Sizes the owner table so that few rows collide in it.
const OWNER_SLOTS_PER_MINIBATCH: usize = 8192;
const NO_COPY: u32 = u32::MAX;

#[derive(Default)]
pub struct Round {
    /// Each minibatch, with its range of `copies`.
    minibatches: Vec<(Minibatch, Range<usize>)>,
    copies: Vec<RowCopy>,
    /// The head of each conflicting row's linked list in `copies`.
    last_copies: Vec<u32>,
    /// The table row of `copies[0]`.
    first_copy_row: u32,
}

#[derive(Clone, Copy)]
struct RowCopy {
    original_row: u32,
    /// An earlier minibatch's copy of the same row, or `NO_COPY`.
    previous_copy: u32,
}

impl Round {
    pub const MAX_MINIBATCHES: usize = 64;

    /// Replaces the contents with one minibatch for each range of tokens.
    pub fn prepare(&mut self, schedule: &TrainingSchedule, slices: &[(&TokenBatch, Range<usize>)]) {
        self.first_copy_row = schedule.row_count as u32;
        self.minibatches.resize_with(slices.len(), Default::default);
        for ((minibatch, _), (batch, tokens)) in self.minibatches.iter_mut().zip(slices) {
            minibatch.prepare(schedule, batch, tokens.clone());
        }
        let owners = self.find_owners();
        let mut list_indices = HashMap::with_capacity(2 * self.last_copies.len());
        self.copies.clear();
        self.last_copies.clear();
        let mut minibatches = std::mem::take(&mut self.minibatches);
        let mut conflicts = Vec::new();
        for (minibatch, copies) in &mut minibatches {
            copies.start = self.copies.len();
            for rows in minibatch.rows_mut() {
                find_conflicts(rows, &owners, &mut conflicts);
                for &index in &conflicts {
                    rows[index] =
                        self.get_or_add_copy(rows[index], copies.start, &mut list_indices);
                }
            }
            copies.end = self.copies.len();
        }
        self.minibatches = minibatches;
    }

    /// Returns the table row of the copy for the minibatch whose copies start at `first_copy`.
    /// `list_indices` maps a row to its index in `last_copies`.
    #[inline]
    fn get_or_add_copy(
        &mut self,
        original_row: u32,
        first_copy: usize,
        list_indices: &mut HashMap<u32, usize>,
    ) -> u32 {
        let list_index = *list_indices.entry(original_row).or_insert_with(|| {
            self.last_copies.push(NO_COPY);
            self.last_copies.len() - 1
        });
        let last_copy = &mut self.last_copies[list_index];
        if *last_copy == NO_COPY || (*last_copy as usize) < first_copy {
            self.copies.push(RowCopy { original_row, previous_copy: *last_copy });
            *last_copy = self.copies.len() as u32 - 1;
        }
        self.first_copy_row + *last_copy
    }

    /// Maps the low bits of each row to the only minibatch that references it, or to `CONFLICT`.
    /// A collision only causes an unnecessary copy.
    fn find_owners(&mut self) -> Vec<u8> {
        let slot_count = (self.first_copy_row as usize)
            .min(self.minibatches.len() * OWNER_SLOTS_PER_MINIBATCH)
            .next_power_of_two();
        let mut owners = vec![NO_OWNER; slot_count];
        for ((minibatch, _), minibatch_id) in self.minibatches.iter_mut().zip(1..) {
            for &mut row in minibatch.rows_mut().into_iter().flatten() {
                let owner = &mut owners[row as usize & (slot_count - 1)];
                let is_exclusive = (*owner == NO_OWNER) | (*owner == minibatch_id);
                *owner = std::hint::select_unpredictable(is_exclusive, minibatch_id, CONFLICT);
            }
        }
        owners
    }

    pub fn train(&self, schedule: &TrainingSchedule, rows: SharedRows) {
        self.minibatches.par_iter().for_each(|(minibatch, copies)| {
            dispatch!(schedule.simd_level, simd => {
                for copy in copies.clone() {
                    let upcoming = (copy + PREFETCH_DISTANCE).min(copies.end - 1);
                    rows.prefetch_row(self.copies[upcoming].original_row);
                    let copy_row = self.first_copy_row + copy as u32;
                    rows.copy_row(simd, self.copies[copy].original_row, copy_row);
                }
            });
            minibatch.train(schedule, rows);
        });
        self.last_copies.par_chunks(128).for_each(|last_copies| {
            dispatch!(schedule.simd_level, simd => {
                let mut copy_rows = Vec::with_capacity(Self::MAX_MINIBATCHES);
                for (index, &last_copy) in last_copies.iter().enumerate() {
                    if let Some(&upcoming) = last_copies.get(index + PREFETCH_DISTANCE / 2) {
                        self.iter_copy_rows(upcoming).for_each(|row| rows.prefetch_row(row));
                        rows.prefetch_row(self.copies[upcoming as usize].original_row);
                    }
                    copy_rows.clear();
                    copy_rows.extend(self.iter_copy_rows(last_copy));
                    let original_row = self.copies[last_copy as usize].original_row;
                    rows.merge_copies(simd, original_row, &copy_rows);
                }
            });
        });
    }

    /// Yields the table rows of `last_copy` and of the earlier copies of the same row.
    #[inline(always)]
    fn iter_copy_rows(&self, last_copy: u32) -> impl Iterator<Item = u32> {
        let get_previous = |&copy: &u32| {
            Some(self.copies[copy as usize].previous_copy).filter(|&previous| previous != NO_COPY)
        };
        std::iter::successors(Some(last_copy), get_previous).map(|copy| self.first_copy_row + copy)
    }
}

/// Fills `indices` with those of the conflicting `rows`, without an unpredictable branch.
fn find_conflicts(rows: &[u32], owners: &[u8], indices: &mut Vec<usize>) {
    indices.resize(rows.len(), 0);
    let mut count = 0;
    for (index, &row) in rows.iter().enumerate() {
        indices[count] = index;
        count += usize::from(owners[row as usize & (owners.len() - 1)] == CONFLICT);
    }
    indices.truncate(count);
}
