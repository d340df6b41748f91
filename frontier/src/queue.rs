//! One first-in, first-out queue, stored in blocks of packed tasks.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{
    StoreError, Task,
    store::{Space, Store, key},
};

/// One block for each lane of each busy host is in memory, so blocks are small.
const BLOCK_BYTES: usize = 4096;

/// Names a queue in the store.
#[derive(Clone, Copy)]
pub(crate) struct QueueId {
    pub(crate) host: u32,
    pub(crate) lane: u8,
}

impl QueueId {
    fn block(self, number: u32) -> Vec<u8> {
        key(Space::Queue, &[&self.host.to_be_bytes(), &[self.lane], &number.to_be_bytes()])
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Queue {
    /// The stored blocks are `first..end`, and `taken` bytes of the first have been handed out.
    first: u32,
    end: u32,
    taken: usize,
    #[serde(skip)]
    head: Vec<u8>,
    /// Tasks that came since the last commit.
    #[serde(skip)]
    fresh: VecDeque<Vec<u8>>,
}

impl Queue {
    pub(crate) fn is_empty(&self) -> bool {
        self.first == self.end && self.fresh.is_empty()
    }

    pub(crate) fn push(&mut self, task: &Task) -> Result<(), StoreError> {
        self.fresh.push_back(task.pack()?);
        Ok(())
    }

    pub(crate) fn pop(&mut self, id: QueueId, store: &mut Store) -> Result<Option<Task>, StoreError> {
        if self.first == self.end {
            return self.fresh.pop_front().map(|packed| Ok(Task::unpack(&packed)?.0)).transpose();
        }
        if self.head.is_empty() {
            self.head = store.get(&id.block(self.first))?.ok_or(StoreError::MissingBlock)?;
        }
        let (task, length) = Task::unpack(self.head.get(self.taken..).ok_or(StoreError::MissingBlock)?)?;
        self.taken += length;
        if self.taken == self.head.len() {
            store.set(id.block(self.first), None);
            (self.first, self.taken, self.head) = (self.first + 1, 0, Vec::new());
        }
        Ok(Some(task))
    }

    /// Moves the fresh tasks to the store.
    pub(crate) fn spill(&mut self, id: QueueId, store: &mut Store) {
        let mut fresh = std::mem::take(&mut self.fresh).into_iter().peekable();
        while let Some(mut block) = fresh.next() {
            while let Some(packed) = fresh.next_if(|packed| block.len() + packed.len() <= BLOCK_BYTES) {
                block.extend(packed);
            }
            store.set(id.block(self.end), Some(block));
            self.end += 1;
        }
    }
}
