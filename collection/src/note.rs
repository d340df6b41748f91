//! Fingerpost's own `metadata` records: versioned JSON, from which all that is derived can be derived again.

use std::io::{self, BufRead};

use fingerpost_model::{Capture, CrawlEnd, CrawlStart, Work};
use fingerpost_warc_writer::{Header, RecordType, new_record_id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

/// Marks a record as a note, and gives the version of its JSON.
const VERSION_FIELD: &str = "Fingerpost-Note";
const VERSION: &str = "1";

/// The capture whose record holds a revisit's payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Original {
    /// Its URL.
    pub url: Url,
    /// When it was captured.
    pub time: Timestamp,
}

/// A record in another file of the archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredIn {
    /// The file's name.
    pub file: std::sync::Arc<str>,
    /// The record's offset.
    pub offset: u64,
    /// Its length as stored.
    pub length: u64,
}

/// What one of Fingerpost's metadata records says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Note {
    /// A run of a crawl begins.
    CrawlStart(Box<CrawlStart>),
    /// A run of a crawl ends.
    CrawlEnd(CrawlEnd),
    /// The records of one capture end.
    Capture {
        /// The capture. If `inherits` is set, it is stored without the analysis of its payload.
        #[serde(flatten)]
        capture: Box<Capture>,
        /// For a revisit, where its payload is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        original: Option<Original>,
        /// The time of the earlier capture of this URL whose analysis is this one's too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        inherits: Option<Timestamp>,
        /// For an imported capture, its record in another tool's file.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stored_in: Option<StoredIn>,
    },
    /// A crawl gives its verdict on a work.
    Work(Box<Work>),
}

impl Note {
    /// The header of a note about `target`.
    pub(crate) fn header(target: &str, time: Timestamp) -> Header {
        let header = Header::new(RecordType::Metadata, &new_record_id(), time).with("WARC-Target-URI", target);
        header.with(VERSION_FIELD, VERSION).with("Content-Type", "application/json")
    }

    pub(crate) fn to_json(&self) -> io::Result<Vec<u8>> {
        let mut json = Vec::with_capacity(4096);
        serde_json::to_writer(&mut json, self)?;
        Ok(json)
    }

    /// The note in a record, if the record is one.
    pub(crate) fn read(header: &Header, block: &mut dyn BufRead) -> io::Result<Option<Self>> {
        if header.get(VERSION_FIELD) != Some(VERSION) {
            return Ok(None);
        }
        let mut json = Vec::new();
        block.read_to_end(&mut json)?;
        Ok(Some(serde_json::from_slice(&json)?))
    }
}
