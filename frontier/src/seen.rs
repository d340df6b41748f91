//! The targets of one host that the crawl knows: a log of blocks in the store, indexed in memory while in use.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    StoreError,
    store::{Space, Store, key},
    task::Fingerprint,
};

const ENTRY: usize = size_of::<Fingerprint>() + 1;

/// Whether a target is done, and the lowest rank that it was offered with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark(u8);

impl Mark {
    pub(crate) const MAX_RANK: u8 = 127;

    pub(crate) fn new(rank: u8, done: bool) -> Self {
        Self(rank << 1 | u8::from(done))
    }

    pub(crate) fn rank(self) -> u8 {
        self.0 >> 1
    }

    pub(crate) fn is_done(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    blocks: u32,
    #[serde(skip)]
    index: Option<HashMap<Fingerprint, Mark>>,
    #[serde(skip)]
    fresh: Vec<u8>,
}

fn block_key(host: u32, number: u32) -> Vec<u8> {
    key(Space::Seen, &[&host.to_be_bytes(), &number.to_be_bytes()])
}

impl Seen {
    pub(crate) fn get(&mut self, host: u32, store: &Store, target: &Fingerprint) -> Result<Option<Mark>, StoreError> {
        if self.index.is_none() {
            let mut index = HashMap::default();
            for number in 0..self.blocks {
                let block = store.get(&block_key(host, number))?.ok_or(StoreError::MissingBlock)?;
                index.extend(block.as_chunks::<ENTRY>().0.iter().map(|[target @ .., mark]| (*target, Mark(*mark))));
            }
            self.index = Some(index);
        }
        Ok(self.index.as_ref().and_then(|index| index.get(target).copied()))
    }

    /// Follows a [`Self::get`] since the last commit, so the index is loaded.
    pub(crate) fn set(&mut self, target: Fingerprint, mark: Mark) {
        self.index.get_or_insert_default().insert(target, mark);
        self.fresh.extend(target.into_iter().chain([mark.0]));
    }

    pub(crate) fn spill(&mut self, host: u32, store: &mut Store) {
        for block in std::mem::take(&mut self.fresh).chunks(ENTRY * 1024) {
            store.set(block_key(host, self.blocks), Some(block.to_vec()));
            self.blocks += 1;
        }
    }

    /// The number of targets indexed in memory.
    pub(crate) fn loaded(&self) -> usize {
        self.index.as_ref().map_or(0, HashMap::len)
    }

    /// Drops the index. Only right after a commit.
    pub(crate) fn unload(&mut self) {
        self.index = None;
    }
}
