//! A Fingerpost collection on disk: jobs, archive, catalogue, look-ups, changes and fixity.
//!
//! The WARC files are the truth; everything else in the folder can be derived from them again.
//! [`Collection::archive`] reads, at any time. [`Collection::take_custody`] makes this process the one writer.
//! `docs/format.md` describes the files and records, and `docs/architecture.md` the order of writes.

mod archive;
mod catalogue;
mod custody;
mod error;
mod folder;
mod holdings;
mod jobs;
mod ledger;
mod note;
mod scan;
mod verify;
mod write;

pub use archive::{Archive, CrawlInfo};
pub use catalogue::{Entry, WorkEntry};
pub use custody::Custody;
pub use error::Error;
pub use folder::{Collection, publish};
pub use holdings::{Attempt, Holding};
pub use jobs::Job;
pub use note::{Note, Original};
pub use verify::{Finding, Problem, Verified, verify_files};
pub use write::{ArchiveWriter, Exchange, Prepared, Recorder, WriterSettings};
