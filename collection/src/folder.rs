//! The layout of a collection's folder.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use fingerpost_model::CrawlId;
use fingerpost_warc_writer::{OPEN_SUFFIX, Reader, sync_folder};

use crate::{
    Error,
    error::{At, Result},
};

/// What file managers and file systems put into folders that are otherwise empty.
const LITTER: [&str; 5] = [".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", "fingerpost.toml.partial"];
const PARTIAL_SUFFIX: &str = ".partial";

/// A collection: one folder with jobs, WARC files, and what is derived from those.
#[derive(Clone, Debug)]
pub struct Collection {
    pub(crate) root: PathBuf,
}

impl Collection {
    /// Opens the collection in `root`, changing nothing.
    pub fn open(root: &Path) -> Result<Self> {
        let collection = Self { root: root.to_owned() };
        if !collection.settings_path().is_file() {
            return Err(Error::NotACollection(collection.root));
        }
        collection.read_settings()?;
        Ok(collection)
    }

    /// The collection in `root`, or `None` if one could be made there. Changes nothing.
    pub fn open_if_any(root: &Path) -> Result<Option<Self>> {
        match (Self::open(root), fs::read_dir(root)) {
            (Err(Error::NotACollection(_)), Err(cause)) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            (Err(Error::NotACollection(root)), Err(_)) if root.is_file() => Err(Error::Occupied(root)),
            (Err(Error::NotACollection(root)), entries) => {
                let is_litter = |entry: fs::DirEntry| LITTER.iter().any(|name| entry.file_name() == *name);
                let is_empty = entries.at("read", &root)?.flatten().all(is_litter);
                if is_empty { Ok(None) } else { Err(Error::Occupied(root)) }
            }
            (opened, _) => opened.map(Some),
        }
    }

    /// Opens the collection in `root`, or makes one if the folder is new or empty.
    pub fn open_or_create(root: &Path) -> Result<Self> {
        if let Some(collection) = Self::open_if_any(root)? {
            return Ok(collection);
        }
        fs::create_dir_all(root).at("create", root)?;
        let collection = Self { root: root.to_owned() };
        publish(&collection.settings_path(), |file| file.write_all(crate::jobs::NEW_SETTINGS.as_bytes()))?;
        Ok(collection)
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `fingerpost.toml`.
    pub fn settings_path(&self) -> PathBuf {
        self.root.join("fingerpost.toml")
    }

    /// The folder of the WARC files.
    pub fn archive_folder(&self) -> PathBuf {
        self.root.join("archive")
    }

    /// The folder of one crawl's log and summary.
    pub fn crawl_folder(&self, crawl: &CrawlId) -> PathBuf {
        self.root.join("crawls").join(crawl.as_str())
    }

    /// The file that is there if this is the folder of one worker of a shared crawl.
    pub fn worker_file(&self, crawl: &CrawlId) -> PathBuf {
        self.crawl_folder(crawl).join("worker.json")
    }

    /// The folder that only the writer uses, and that can be deleted whenever there is none.
    pub fn state_folder(&self) -> PathBuf {
        self.root.join("state")
    }

    pub(crate) fn catalogue_folder(&self) -> PathBuf {
        self.root.join("catalogue")
    }

    pub(crate) fn index_path(&self, warc: &str) -> PathBuf {
        self.root.join("indexes").join(format!("{}.cdxj", warc.trim_end_matches(".gz").trim_end_matches(".warc")))
    }

    /// The closed name of each WARC file, in order, and whether it is still open.
    pub(crate) fn warc_files(&self) -> Result<Vec<(String, bool)>> {
        let files = file_names(&self.archive_folder())?.into_iter().map(|name| match name.strip_suffix(OPEN_SUFFIX) {
            Some(closed) => (closed.to_owned(), true),
            None => (name, false),
        });
        Ok(files.filter(|(name, _)| is_warc_name(name)).collect())
    }

    /// Reads a WARC file under whichever name it has: its writer may close it at any moment.
    pub(crate) fn reader(&self, warc: &str, offset: u64) -> Result<Reader> {
        let closed = self.archive_folder().join(warc);
        let open = self.archive_folder().join(format!("{warc}{OPEN_SUFFIX}"));
        Reader::open(&open, offset).or_else(|_| Reader::open(&closed, offset)).at("read", &closed)
    }

    pub(crate) fn damaged(&self, warc: &str, offset: u64, cause: impl ToString) -> Error {
        Error::Damaged { path: self.archive_folder().join(warc), offset, cause: cause.to_string() }
    }
}

pub(crate) fn is_warc_name(name: &str) -> bool {
    [".warc", ".arc"].iter().any(|extension| name.trim_end_matches(".gz").ends_with(extension))
        && !name.starts_with('.')
}

/// The names in a folder, sorted. A folder that is not there has none.
pub(crate) fn file_names(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).at("read", folder)?,
    };
    let mut names: Vec<String> = entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

/// Replaces the file at `path` all at once: write, fsync, rename, fsync the folder.
pub fn publish(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut partial = path.as_os_str().to_owned();
    partial.push(PARTIAL_SUFFIX);
    let attempt = || {
        fs::create_dir_all(folder)?;
        let mut file = BufWriter::with_capacity(64 << 10, File::create(&partial)?);
        write(&mut file)?;
        file.into_inner()?.sync_all()?;
        fs::rename(&partial, path)?;
        sync_folder(folder)
    };
    attempt().inspect_err(|_| drop(fs::remove_file(&partial))).at("write", path)
}
