//! sled, behind a batch of changes that reads can already see.

use std::{collections::BTreeMap, ops::Bound, path::Path};

/// sled's cache counts bytes on disk, and takes several times this in memory.
const CACHE: u64 = 16 << 20;

/// The frontier's store failed. It holds nothing that the archive cannot give again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it all")]
pub enum StoreError {
    #[error(transparent)]
    Sled(#[from] sled::Error),
    #[error("an entry cannot be read: {0}")]
    Entry(#[from] postcard::Error),
    #[error("an entry holds a broken URL: {0}")]
    Url(#[from] url::ParseError),
    #[error("a block of entries is missing")]
    MissingBlock,
    #[error("it is damaged, or it does not match the archive")]
    Unusable,
}

/// The first byte of each key.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Space {
    Host = b'h',
    Queue = b'q',
    Seen = b's',
    Active = b'a',
    Note = b'n',
}

pub(crate) fn key(space: Space, parts: &[&[u8]]) -> Vec<u8> {
    std::iter::once(space as u8).chain(parts.iter().copied().flatten().copied()).collect()
}

pub(crate) type Pair = (Vec<u8>, Vec<u8>);

pub(crate) struct Store {
    db: sled::Db,
    /// `None` removes the key.
    pending: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

impl Store {
    pub(crate) fn open(folder: &Path) -> Result<Self, StoreError> {
        Ok(Self { db: sled::Config::new().path(folder).cache_capacity(CACHE).open()?, pending: BTreeMap::new() })
    }

    pub(crate) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match self.pending.get(key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.db.get(key)?.map(|value| value.to_vec())),
        }
    }

    pub(crate) fn set(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.pending.insert(key, value);
    }

    /// The committed entries of a space.
    pub(crate) fn committed(&self, space: Space) -> impl Iterator<Item = Result<Pair, StoreError>> + use<> {
        self.db
            .scan_prefix([space as u8])
            .map(|entry| Ok(entry.map(|(key, value)| (key[1..].to_vec(), value.to_vec()))?))
    }

    /// The first entry whose key is greater than `after`.
    pub(crate) fn next_after(&self, after: &[u8]) -> Result<Option<Pair>, StoreError> {
        let range = (Bound::Excluded(after), Bound::Unbounded);
        let mut stored = self.db.range::<&[u8], _>(range);
        let stored =
            stored.find(|entry| !entry.as_ref().is_ok_and(|(key, _)| self.pending.contains_key(&**key))).transpose()?;
        let pending = self.pending.range::<[u8], _>(range).find_map(|(key, value)| Some((key.clone(), value.clone()?)));
        Ok(stored.map(|(key, value)| (key.to_vec(), value.to_vec())).into_iter().chain(pending).min())
    }

    /// Applies all pending changes or none. sled makes them durable within half a second; losing them only means
    /// that more of the archive is replayed.
    pub(crate) fn commit(&mut self) -> Result<(), StoreError> {
        let mut batch = sled::Batch::default();
        for (key, value) in std::mem::take(&mut self.pending) {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        Ok(self.db.apply_batch(batch)?)
    }
}
