//! A folder's part in a crawl that several machines share.

use std::{fs, task::Poll, time::Duration};

use anyhow::{Context, Result};
use fingerpost_collection::{Collection, publish};
use fingerpost_frontier::{Address, Database, Frontier, IsStopped, SharedCrawl, Tenure, Trust};
use fingerpost_model::CrawlId;
use serde::{Deserialize, Serialize};

use crate::{
    Usage,
    fetch::{Authorities, tls_config},
    settings::Options,
};

/// What a folder keeps of a shared crawl, so that it can go on with it.
#[derive(Serialize, Deserialize)]
pub struct Membership {
    /// The name that its WARC files carry.
    pub worker: String,
    pub job: String,
    /// The database, without the password.
    pub frontier: String,
}

impl Membership {
    /// The newest shared crawl of `job` that the folder has entered.
    pub fn newest(collection: &Collection, job: &str) -> Option<CrawlId> {
        let folders = fs::read_dir(collection.root().join("crawls")).into_iter().flatten().flatten();
        let crawls = folders.filter_map(|folder| CrawlId::parse(folder.file_name().to_str()?));
        crawls
            .filter(|crawl| Self::read(collection, crawl).is_ok_and(|own| own.is_some_and(|own| own.job == job)))
            .max()
    }

    pub fn read(collection: &Collection, crawl: &CrawlId) -> Result<Option<Self>> {
        let path = collection.worker_file(crawl);
        let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(&path)?)?);
        let advice = || format!("cannot read {}; use `fingerpost join` with another folder", path.display());
        path.exists().then(read).transpose().with_context(advice)
    }

    /// Makes the folder a worker of `crawl`, under the name that it had before if it was one.
    pub fn enter(collection: &Collection, crawl: &CrawlId, job: &str, address: &Address) -> Result<Self> {
        let worker =
            Self::read(collection, crawl)?.map_or_else(|| format!("w{:08x}", fastrand::u32(..)), |known| known.worker);
        let membership = Self { worker, job: job.to_owned(), frontier: address.to_string() };
        publish(&collection.worker_file(crawl), |file| Ok(serde_json::to_writer_pretty(file, &membership)?))?;
        Ok(membership)
    }
}

pub fn open_database(url: &str, is_stopped: IsStopped) -> Result<Database> {
    let address = Address::parse(url).map_err(|cause| Usage(format!("the database's URL cannot be used: {cause}")))?;
    let tls = match address.trust() {
        Trust::Any => tls_config(None, Authorities::Any),
        Trust::System => tls_config(None, Authorities::System),
        Trust::File(path) => tls_config(Some(path), Authorities::None),
    };
    Ok(Database::new(address, tls?, is_stopped)?)
}

/// One process of a shared crawl.
pub struct Worker {
    pub database: Database,
    pub crawl: SharedCrawl,
    pub name: String,
    place: String,
}

impl Worker {
    pub fn new(database: Database, crawl: SharedCrawl, name: String, collection: &Collection) -> Self {
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").or_else(|_| std::env::var("HOSTNAME"));
        let folder = std::path::absolute(collection.root()).unwrap_or_else(|_| collection.root().to_owned());
        let place = format!("{}:{}", machine.as_deref().map_or("", str::trim), folder.display());
        Self { database, crawl, name, place }
    }

    /// Opens a new session. It holds nothing of any earlier one.
    pub fn join(&self, options: &Options) -> Result<Frontier> {
        let names = [self.name.as_str(), &self.place];
        Ok(Frontier::join(&self.database, &self.crawl, names, options.politeness(), options.host_budget())?)
    }

    /// The time between commits. What a worker fetched since its last is fetched again if it dies.
    pub(super) fn round(&self) -> Duration {
        (self.crawl.lease / 100).clamp(Duration::from_millis(50), Duration::from_millis(500))
    }
}

/// Runs `fetch` only while the lease does, so that a process that wakes from a freeze sends nothing that it had ready.
pub(super) async fn while_leased<T>(tenure: Option<Tenure>, fetch: impl Future<Output = T>) -> T {
    let mut fetch = std::pin::pin!(fetch);
    loop {
        let step = std::future::poll_fn(|context| match tenure.as_ref().is_none_or(|tenure| tenure.is_running()) {
            true => fetch.as_mut().poll(context).map(Some),
            false => Poll::Ready(None),
        });
        match step.await {
            Some(fetched) => return fetched,
            None => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}
