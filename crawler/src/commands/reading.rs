//! What the commands that read a collection share.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use fingerpost_collection::{Archive, Collection, CrawlInfo, Entry, Job, When};
use fingerpost_document::HashRule;
use fingerpost_model::{CrawlId, Hop};
use fingerpost_scope::SeedLine;
use url::Url;

use super::crawl::job_options;
use crate::{Usage, cli::Folder, output::quoted};

fn no_such_job(collection: &Collection, name: &str) -> anyhow::Error {
    anyhow!("{} has no job called {name}; `fingerpost status` lists its jobs", collection.root().display())
}

/// The jobs that `--job` leaves.
pub fn chosen_jobs(collection: &Collection, folder: &Folder) -> Result<Vec<Job>> {
    let mut jobs = collection.jobs()?;
    if let Some(name) = &folder.job {
        jobs.retain(|job| job.name == name.value);
        jobs.first().ok_or_else(|| no_such_job(collection, &name.value))?;
    }
    Ok(jobs)
}

pub fn hash_rules(collection: &Collection, job: &str) -> Result<Vec<HashRule>> {
    let job = collection.jobs()?.into_iter().find(|known| known.name == job);
    job.map_or(Ok(Vec::new()), |job| job_options(&job, collection)?.hash_rules())
}

/// A collection, narrowed to the job that `--job` names.
pub struct Shelf {
    pub archive: Archive,
    pub crawls: Vec<CrawlInfo>,
    pub ids: HashSet<CrawlId>,
    is_narrowed: bool,
}

impl Shelf {
    pub fn open(folder: &Folder) -> Result<Self> {
        let archive = Collection::open(&folder.dir)?.archive()?;
        let mut crawls = archive.crawls()?;
        if let Some(name) = &folder.job {
            crawls.retain(|crawl| crawl.job == name.value);
            if crawls.is_empty() {
                chosen_jobs(archive.collection(), folder)?;
            }
        }
        Ok(Self {
            ids: crawls.iter().map(|crawl| crawl.id.clone()).collect(),
            archive,
            crawls,
            is_narrowed: folder.job.is_some(),
        })
    }

    pub fn has(&self, entry: &Entry) -> bool {
        !self.is_narrowed || self.ids.contains(&entry.crawl)
    }

    pub fn job_of(&self, crawl: &CrawlId) -> Option<&str> {
        Some(&self.crawls.get(self.crawls.binary_search_by_key(&crawl, |known| &known.id).ok()?)?.job)
    }

    /// Refuses a crawl id that is not this collection's, which would otherwise pass for a time.
    pub fn check(&self, when: Option<&When>) -> Result<()> {
        match when {
            Some(When::Crawl(id)) if !self.archive.crawls()?.iter().any(|crawl| crawl.id == *id) => {
                bail!(
                    "{} has no crawl {id}; `fingerpost status` lists its crawls",
                    self.archive.collection().root().display()
                )
            }
            _ => Ok(()),
        }
    }

    /// The URL that was typed, and every attempt at it, oldest first. The other scheme will do if only it was tried.
    pub fn history(&self, typed: &str) -> Result<(Url, Vec<Entry>)> {
        let Ok(SeedLine::Url(url)) = typed.trim().parse() else {
            bail!(Usage(format!("{typed:?} is not a URL; write one such as https://example.org/page")))
        };
        let mut twin = url.clone();
        let _ = twin.set_scheme(if url.scheme() == "http" { "https" } else { "http" });
        for candidate in [&url, &twin] {
            let mut history = self.archive.history(candidate)?;
            history.retain(|entry| self.has(entry));
            if !history.is_empty() {
                return Ok((candidate.clone(), history));
            }
        }
        Ok((url, Vec::new()))
    }

    /// The responses held for a URL and an `Accept`, oldest first. Without an `Accept`, the plain ones if there are any.
    pub fn responses(&self, typed: &str, accept: Option<&str>) -> Result<Vec<Entry>> {
        let (url, mut history) = self.history(typed)?;
        history.retain(|entry| entry.fetch.response.is_some());
        let accept_of = |entry: &Entry| entry.fetch.request.target.accept.clone();
        let mut accepts: Vec<Option<String>> = history.iter().map(accept_of).collect();
        accepts.sort();
        accepts.dedup();
        let is_meant = |held: &&Option<String>| {
            held.as_deref().zip(accept).is_some_and(|(held, wanted)| held.split(';').next() == Some(wanted))
        };
        let exact = accepts.iter().find(|held| held.as_deref() == accept);
        let folder = self.archive.collection().root().to_string_lossy();
        let chosen = match (exact.or_else(|| accepts.iter().find(is_meant)), &accepts[..], accept) {
            (Some(chosen), ..) | (None, [chosen], None) => chosen,
            (None, [], _) => bail!(
                "{folder} holds no capture of {url}; `fingerpost why {} {}` says why",
                quoted(&folder),
                quoted(url.as_str())
            ),
            (None, _, Some(wanted))
                if history.iter().any(|entry| {
                    accept_of(entry).is_none()
                        && entry.fetch.response.as_ref().is_some_and(|r| r.media_type.as_deref() == Some(wanted))
                }) =>
            {
                &None
            }
            _ => bail!(
                "{url} is held as {}; choose with --accept",
                accepts.iter().map(|held| held.as_deref().unwrap_or("a plain page")).collect::<Vec<_>>().join(", ")
            ),
        };
        history.retain(|entry| accept_of(entry) == *chosen);
        Ok(history)
    }

    /// The capture that shows a URL as it was at `when`. A whole answer outranks a cut one or a server's error.
    pub fn as_at<'a>(&self, responses: &'a [Entry], when: Option<&When>) -> Result<&'a Entry> {
        self.check(when)?;
        let by_then = || responses.iter().filter(|entry| when.is_none_or(|when| when.admits(entry)));
        let is_for_robots = |entry: &Entry| {
            entry.fetch.request.route.path.purpose() == Some(Hop::Prerequisite) && entry.url().path() != "/robots.txt"
        };
        let best =
            by_then().rfind(|entry| entry.is_answered() && !is_for_robots(entry)).or_else(|| by_then().next_back());
        best.ok_or_else(|| {
            anyhow!(
                "the first capture is of {}, which is later than that",
                responses.first().map(|first| crate::output::seconds(first.fetch.time)).unwrap_or_default()
            )
        })
    }
}
