//! Where a frontier keeps what it knows.

mod embedded;

use std::collections::BTreeMap;

pub(crate) use self::embedded::Embedded;
use crate::log::Segment;

/// The frontier's store failed. It holds nothing that the archive cannot give again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it all")]
pub enum StoreError {
    #[error(transparent)]
    Sled(#[from] sled::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("an entry cannot be read: {0}")]
    Entry(#[from] postcard::Error),
    #[error("an entry holds a broken URL: {0}")]
    Url(#[from] url::ParseError),
    #[error("a block of entries is missing or damaged")]
    MissingBlock,
    #[error("it is damaged, or it does not match the archive")]
    Unusable,
}

pub(crate) type Pair = (Vec<u8>, Vec<u8>);

/// All that changed since the last commit.
pub(crate) struct Batch {
    pub(crate) segment: Segment,
    pub(crate) hosts: Vec<HostRecord>,
    /// `None` removes the note.
    pub(crate) notes: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

/// A host as it is stored: its counts, and where in the log its queues and its seen set are.
pub(crate) struct HostRecord {
    pub(crate) id: u32,
    pub(crate) packed: Vec<u8>,
}

/// A log of bytes, a record for each host, and the owner's notes. Reads see only what is committed.
pub(crate) trait Store {
    /// The address that the next segment gets.
    fn log_end(&self) -> u64;

    fn read(&mut self, address: u64, length: usize) -> Result<Vec<u8>, StoreError>;

    fn note(&self, name: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// The first note whose name sorts after `name`.
    fn note_after(&self, name: &[u8]) -> Result<Option<Pair>, StoreError>;

    /// Applies all of `batch` or none of it.
    fn commit(&mut self, batch: Batch) -> Result<(), StoreError>;
}
