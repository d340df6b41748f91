//! `why`: how a URL was reached, or what kept it out. Refusals are not stored, but derived again from the links.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use fingerpost_collection::{CrawlInfo, Entry, Note};
use fingerpost_model::{CrawlId, FoundBy, Hop, Request, without_session};
use serde::Serialize;
use url::Url;

use super::reading::Shelf;
use crate::{
    cli::Folder,
    crawl::Site,
    output::{Format, Out, seconds},
    settings::Options,
};

const MAX_CHAIN: usize = 200;

#[derive(Args)]
pub struct Why {
    #[command(flatten)]
    folder: Folder,
    /// The URL
    url: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Fate {
    Captured,
    Failed,
    Queued,
    Refused,
    NotLinked,
}

#[derive(Serialize)]
struct Explanation {
    url: Url,
    fate: Fate,
    rule: Option<String>,
    message: String,
    crawl: Option<CrawlId>,
    /// From the seed to the URL.
    chain: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    url: Url,
    hop: Option<Hop>,
    found_by: FoundBy,
}

impl Why {
    pub fn run(&self, format: Format) -> Result<()> {
        let (shelf, mut out) = (Shelf::open(&self.folder)?, Out::new(format));
        let (url, history) = shelf.history(&self.url)?;
        let plain = history
            .iter()
            .max_by_key(|entry| (&entry.crawl, entry.fetch.request.target.accept.is_none(), entry.fetch.time));
        let explanation = match plain {
            Some(entry) => tried(&shelf, entry, &history)?,
            None => untried(&shelf, url)?,
        };
        if !out.record(&explanation, &[])? {
            out.line(&explanation.url)?;
            out.line(&explanation.message)?;
            for step in &explanation.chain {
                let how =
                    step.hop.map_or_else(|| step.found_by.to_string(), |hop| format!("{hop} ({})", step.found_by));
                out.line(format_args!("  {how:<24} {}", step.url))?;
            }
        }
        Ok(out.flush()?)
    }
}

fn chain(shelf: &Shelf, crawl: &CrawlId, request: &Request) -> Result<Vec<Step>> {
    let (mut steps, mut next) = (Vec::new(), Some(request.clone()));
    while let Some(Request { target, route }) = next.take().filter(|_| steps.len() < MAX_CHAIN) {
        steps.push(Step { url: target.url, hop: route.path.hops().next_back(), found_by: route.found_by });
        let parents = route.via.map(|via| shelf.archive.history(&via)).transpose()?.unwrap_or_default();
        // robots.txt starts a path of its own, but was asked for on the way to some URL.
        let is_nearer = |parent: &Entry| {
            route.path.as_str() == "P" || parent.fetch.request.route.path.as_str().len() < route.path.as_str().len()
        };
        let fit = |parent: &Entry| {
            (
                parent.crawl == *crawl,
                route.path.as_str().starts_with(parent.fetch.request.route.path.as_str()),
                parent.fetch.request.route.path.as_str().len(),
            )
        };
        next = parents.into_iter().filter(is_nearer).max_by_key(fit).map(|parent| parent.fetch.request);
    }
    steps.reverse();
    Ok(steps)
}

fn tried(shelf: &Shelf, entry: &Entry, history: &[Entry]) -> Result<Explanation> {
    let (fetch, time) = (&entry.fetch, seconds(entry.fetch.time));
    let (fate, mut message) = match (&fetch.failure, &fetch.response) {
        (None, Some(response)) => (Fate::Captured, format!("Captured at {time}, with status {}.", response.status)),
        (failure, _) => (
            Fate::Failed,
            format!("Not captured at {time}. {}", failure.as_ref().map_or("", |failure| &failure.message)),
        ),
    };
    if let Some(earlier) = history.iter().rfind(|earlier| earlier.is_answered()).filter(|_| fate == Fate::Failed) {
        message += &format!(" Its capture of {} is held.", seconds(earlier.fetch.time));
    }
    let (rule, chain) =
        (fetch.failure.as_ref().map(|failure| failure.code.to_string()), chain(shelf, &entry.crawl, &fetch.request)?);
    Ok(Explanation { url: entry.url().clone(), fate, rule, message, crawl: Some(entry.crawl.clone()), chain })
}

fn untried(shelf: &Shelf, url: Url) -> Result<Explanation> {
    let mut remark = "";
    for crawl in shelf.crawls.iter().rev() {
        let (explanation, site) = in_crawl(shelf, crawl, &url)?;
        if let Some(explanation) = explanation {
            return Ok(explanation);
        }
        if site.follows_links() && remark.is_empty() {
            remark = if site.scope.contains(&url) {
                " It is in scope, so name it as a seed."
            } else {
                " It is out of scope, too."
            };
        }
    }
    let message = format!("Not captured: nothing that was captured links to it.{remark}");
    Ok(Explanation { url, fate: Fate::NotLinked, rule: None, message, crawl: None, chain: Vec::new() })
}

/// Goes through a crawl's captures again, to see what became of each link to `url`.
fn in_crawl(shelf: &Shelf, crawl: &CrawlInfo, url: &Url) -> Result<(Option<Explanation>, Site)> {
    let start = shelf.archive.start_of(crawl)?;
    let mut site = Site::new(
        start.kind,
        &start.seeds,
        &Options::from_table(start.settings.parse()?, shelf.archive.collection().root())?,
    );
    let is_it = |other: &Url| {
        without_session(other).split_once(':').map(|(_, rest)| rest)
            == without_session(url).split_once(':').map(|(_, rest)| rest)
    };
    let waiting = if crawl.is_finished() {
        "It was in scope when found, and out of it once a seed's redirect had narrowed the scope."
    } else {
        "It is queued; `fingerpost resume` goes on with the crawl."
    };
    let unfinished = if crawl.is_finished() { Fate::Refused } else { Fate::Queued };
    let mut best =
        site.seed_requests().find(|seed| is_it(seed.url())).map(|seed| (unfinished, None, waiting.to_owned(), seed));
    shelf.archive.replay(&crawl.id, None, |note, _| -> Result<()> {
        let Note::Capture { capture, .. } = note else { return Ok(()) };
        site.learn(&capture);
        let request = &capture.fetch.request;
        let mut found = Vec::new();
        if is_it(capture.url()) {
            found.push((Fate::Captured, None, format!("It differs only by a session id from {}, which was fetched in its place.", capture.url()), request.clone()));
        }
        let link = capture.links().find(|(link, ..)| is_it(link)).map(|(link, hop, found_by)| request.child(link.clone(), hop, found_by));
        if link.is_some() || capture.fetch.redirect().is_some_and(is_it) {
            found.extend(site.children(&capture).filter(|(child, _)| is_it(child.url())).map(|(child, refusal)| match refusal {
                Some(refusal) => (Fate::Refused, Some(refusal.code().to_owned()), format!("Not captured: it is {refusal}. To take it in, {}.", refusal.remedy()), child),
                None => (unfinished, None, waiting.to_owned(), child),
            }));
        }
        let (rule, message) = match site.follows_links() {
            true => ("error-page", "Not captured: only a redirect or an error page links to it."),
            false => ("not-part-of-work", "Not captured: a page links to it, but it was not taken for a part of the work. A rule in the job's settings can name it."),
        };
        found.extend(link.filter(|_| found.is_empty()).map(|link| (Fate::Refused, Some(rule.to_owned()), message.to_owned(), link)));
        best = best.take().into_iter().chain(found).min_by_key(|(fate, ..)| *fate);
        Ok(())
    })?;
    let explain = |(fate, rule, message, request): (_, _, _, Request)| -> Result<_> {
        Ok(Explanation {
            url: url.clone(),
            fate,
            rule,
            message,
            crawl: Some(crawl.id.clone()),
            chain: chain(shelf, &crawl.id, &request)?,
        })
    };
    Ok((best.map(explain).transpose()?, site))
}
