//! Any file is read to its end, past any damage, with the HTTP messages in it.
#![no_main]

use std::io;

use fingerpost_warc_writer::{
    Reader,
    http::{Head, Payload},
};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut reader = Reader::new(io::Cursor::new(file));
    let payload = |_: &_, block: &mut dyn io::BufRead| match Head::read(block)? {
        Some(head) => io::copy(&mut Payload::new(block, head.framing())?, &mut io::sink()),
        None => Ok(0),
    };
    while let Some(record) = reader.read(payload).transpose() {
        if let Err(damage) = record {
            assert!(reader.skip_damage().unwrap() > damage.offset);
        }
    }
});
