//! HTTP/1.x responses, read as leniently as browsers read them and without changing a byte.
//!
//! The fetcher uses this to find where a response ends, and readers to get its payload out of a record.
//! One parser serves both, so they cannot disagree.

mod body;
mod head;

pub use body::{BadChunk, Body, Payload};
pub use head::{Framing, Head, HeadError, MAX_HEAD};
