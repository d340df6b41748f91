//! An archival web crawler that preserves scholarly works and sites whole, in WARC
