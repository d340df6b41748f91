//! Lines of a CDXJ index.

use std::fmt;

use jiff::Timestamp;

use crate::Span;

/// One capture in a CDXJ index, as pywb reads it. Lines sort bytewise.
#[derive(Clone, Debug)]
pub struct CdxjLine<'a> {
    /// The SURT key of the URL.
    pub key: &'a str,
    /// When it was captured.
    pub time: Timestamp,
    /// The URL.
    pub url: &'a str,
    /// The media type, or `warc/revisit`.
    pub mime: &'a str,
    /// The HTTP status.
    pub status: u16,
    /// The payload digest, with its label.
    pub digest: &'a str,
    /// The name of the WARC file.
    pub filename: &'a str,
    /// Where the record lies in it.
    pub span: Span,
}

impl fmt::Display for CdxjLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = serde_json::json!({
            "url": self.url,
            "mime": self.mime,
            "status": self.status.to_string(),
            "digest": self.digest,
            "length": self.span.length.to_string(),
            "offset": self.span.offset.to_string(),
            "filename": self.filename,
        });
        write!(f, "{} {} {fields}", self.key, self.time.strftime("%Y%m%d%H%M%S"))
    }
}
