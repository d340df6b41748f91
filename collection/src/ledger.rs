//! `manifest-sha256.txt`: every WARC file that was ever closed, with its digest. It only grows.

use std::{
    fs::{self, File},
    io::{self, BufReader},
    path::PathBuf,
};

use fingerpost_model::Digest;
use fingerpost_warc_writer::digest_of;

use crate::{
    Collection,
    error::{At, Result},
    publish,
};

pub(crate) const LEDGER: &str = "manifest-sha256.txt";

impl Collection {
    fn ledger_path(&self) -> PathBuf {
        self.root.join(LEDGER)
    }

    fn ledger_bytes(&self) -> Result<Vec<u8>> {
        match fs::read(self.ledger_path()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => bytes.at("read", &self.ledger_path()),
        }
    }

    /// Each line's file name and digest, or its number if it cannot be read.
    pub(crate) fn ledger(&self) -> Result<Vec<Result<(String, Digest), usize>>> {
        let read = |line: &str| {
            let (digest, path) = line.split_once(' ')?;
            Some((path.trim_start_matches([' ', '*']).strip_prefix("archive/")?.to_owned(), digest.parse().ok()?))
        };
        let bytes = self.ledger_bytes()?;
        let text = String::from_utf8_lossy(&bytes);
        Ok((1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty())
            .map(|(number, line)| read(line).ok_or(number))
            .collect())
    }

    pub(crate) fn enter_in_ledger(&self, warc: &str, digest: Digest) -> Result<()> {
        let before = self.ledger_bytes()?;
        publish(&self.ledger_path(), |file| {
            file.write_all(&before)?;
            let gap = if before.last().is_some_and(|byte| *byte != b'\n') { "\n" } else { "" };
            writeln!(file, "{gap}{}  archive/{warc}", digest.hex())
        })
    }

    pub(crate) fn file_digest(&self, warc: &str) -> Result<Digest> {
        let path = self.archive_folder().join(warc);
        let digest = File::open(&path).and_then(|file| digest_of(&mut BufReader::with_capacity(256 << 10, file)));
        Ok(digest.at("read", &path)?.0)
    }
}
