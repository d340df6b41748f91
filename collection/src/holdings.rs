//! One row for each work, over all its names and crawls.

use std::collections::{HashMap, HashSet};

use fingerpost_model::{CrawlId, FoundBy, Reason, ReasonCode, Resource, Role, Verdict, Work};
use jiff::Timestamp;
use serde::Serialize;
use url::Url;

use crate::{Archive, WorkEntry, error::Result};

/// One crawl's result for a work, in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Attempt {
    /// The crawl.
    pub crawl: CrawlId,
    /// When it gave its verdict.
    pub time: Timestamp,
    /// The verdict.
    pub verdict: Verdict,
    /// The URL of the full text that it got.
    pub full_text: Option<Url>,
}

/// What the collection holds of one work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Holding {
    /// The newest verdict, or the complete one before it if the newest found nothing that that lacks.
    #[serde(flatten)]
    pub work: Work,
    /// The crawl that gave that verdict.
    pub crawl: Option<CrawlId>,
    /// When it did.
    pub time: Option<Timestamp>,
    /// The newest attempt, where it is not the one shown. Its reasons are among the work's.
    pub latest_attempt: Option<Attempt>,
    /// The last complete copy, where it is not the one shown.
    pub last_complete: Option<Attempt>,
}

impl From<Work> for Holding {
    fn from(work: Work) -> Self {
        Self { work, crawl: None, time: None, latest_attempt: None, last_complete: None }
    }
}

/// All the names of one work, by which its row can be read.
pub struct WorkNames {
    /// Not empty. The first names the row, unless `id` does.
    names: Vec<Latest>,
    id: Option<String>,
}

impl WorkNames {
    /// The identifiers under which it has verdicts.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|latest| latest.newest.id.as_str())
    }
}

/// The newest verdict under one name, and the newest complete one before it.
struct Latest {
    newest: WorkEntry,
    complete: Option<Box<WorkEntry>>,
}

fn without_scheme(name: &str) -> &str {
    name.split_once("://").map_or(name, |(_, rest)| rest)
}

fn is_doi(id: &str) -> bool {
    id.starts_with("doi:")
}

/// The repository that an OAI identifier belongs to.
fn repository(id: &str) -> Option<&str> {
    id.strip_prefix("oai:")?.split(':').next()
}

/// Why `attempt` lacks files that its record declares, for those that none of `copies` holds either.
fn still_lacking<'a>(attempt: Work, copies: impl Iterator<Item = &'a Work> + Clone) -> Vec<Reason> {
    let is_lacking = |reason: &Reason| {
        let Some(url) = &reason.url else { return false };
        let tried = || attempt.resources.iter().filter(|tried| tried.url == *url);
        let is_mismatch = matches!(reason.code, ReasonCode::ChecksumMismatch | ReasonCode::SizeMismatch);
        // The very bytes that failed the record's check do not make up for it.
        let makes_up = |held: &Resource| {
            held.url == *url
                && held.role != Role::Rejected
                && !(is_mismatch && tried().any(|tried| tried.digest == held.digest))
        };
        let is_declared = is_mismatch || tried().any(|tried| tried.found_by == FoundBy::Record);
        let has_failed_too = |copy: &Work| copy.reasons.iter().chain(&copy.notes).any(|own| own.url == reason.url);
        is_declared && !copies.clone().any(|copy| !has_failed_too(copy) && copy.resources.iter().any(makes_up))
    };
    attempt.reasons.iter().filter(|reason| attempt.record.is_some() && is_lacking(reason)).cloned().collect()
}

impl Archive {
    /// Every work that the crawls in `crawls` tried, in the order of their identifiers.
    /// `same_title` keeps apart works that only share a parent's identifier, as chapters may.
    pub fn holdings(
        &self,
        crawls: &HashSet<CrawlId>,
        same_title: fn(&str, &str) -> bool,
    ) -> Result<impl Iterator<Item = Result<Holding>> + use<'_>> {
        Ok(self.work_names(crawls, same_title)?.into_iter().map(|names| self.holding(&names)))
    }

    /// As [`Self::holdings`], without reading the rows.
    pub fn work_names(&self, crawls: &HashSet<CrawlId>, same_title: fn(&str, &str) -> bool) -> Result<Vec<WorkNames>> {
        let mut names: Vec<Latest> = Vec::new();
        for entry in self.verdicts().filter(|entry| entry.as_ref().map_or(true, |entry| crawls.contains(&entry.crawl)))
        {
            let newest = entry?;
            let before = names.pop_if(|latest| latest.newest.id == newest.id);
            let complete = before.and_then(|before| {
                if before.newest.verdict == Verdict::Complete { Some(before.newest.into()) } else { before.complete }
            });
            names.push(Latest { newest, complete });
        }
        // DOIs go first, so that they name the rows. Two DOIs are always two works.
        names.sort_by_key(|latest| !is_doi(&latest.newest.id));
        let (mut rows, mut row_of) = (Vec::<Vec<usize>>::new(), HashMap::<&str, usize>::new());
        for (position, latest) in names.iter().enumerate() {
            let entry =
                latest.complete.as_deref().filter(|_| latest.newest.landing_page.is_none()).unwrap_or(&latest.newest);
            let keys = || {
                entry
                    .aliases
                    .iter()
                    .chain([&entry.id])
                    .map(String::as_str)
                    .chain(entry.landing_page.as_ref().map(Url::as_str))
                    .map(without_scheme)
            };
            // Two records of one repository are two works, though they may give one DOI or page.
            let is_a_sibling = |other: &usize| {
                repository(&entry.id).is_some_and(|own| repository(&names[*other].newest.id) == Some(own))
            };
            let agrees = |row: &usize| {
                !rows[*row].iter().any(is_a_sibling)
                    && names[rows[*row][0]]
                        .newest
                        .title
                        .as_deref()
                        .zip(entry.title.as_deref())
                        .is_none_or(|(one, other)| same_title(one, other))
            };
            let row = keys()
                .filter_map(|key| row_of.get(key).copied())
                .find(agrees)
                .filter(|_| !is_doi(&entry.id))
                .unwrap_or(rows.len());
            rows.resize_with(rows.len().max(row + 1), Vec::new);
            rows[row].push(position);
            keys().for_each(|key| _ = row_of.entry(key).or_insert(row));
        }
        // A record's work goes by its DOI, if it has just one and no other row has that.
        let mut claims = HashMap::<String, usize>::new();
        let dois = |row: &[usize]| {
            let all = row
                .iter()
                .flat_map(|position| names[*position].newest.aliases.iter().chain([&names[*position].newest.id]));
            all.filter(|name| is_doi(name)).cloned().collect::<HashSet<_>>()
        };
        if names.iter().any(|latest| repository(&latest.newest.id).is_some()) {
            rows.iter().flat_map(|row| dois(row)).for_each(|doi| *claims.entry(doi).or_default() += 1);
        }
        let own_doi = |row: &[usize]| {
            let mut dois = dois(row).into_iter();
            let is_a_record = row.iter().any(|position| repository(&names[*position].newest.id).is_some());
            dois.next().filter(|doi| is_a_record && dois.next().is_none() && claims.get(doi) == Some(&1))
        };
        let rows: Vec<_> = rows.into_iter().map(|row| (own_doi(&row), row)).collect();
        let mut names: Vec<Option<Latest>> = names.into_iter().map(Some).collect();
        let mut take = |row: Vec<usize>| row.into_iter().filter_map(|position| names[position].take()).collect();
        Ok(rows.into_iter().map(|(id, row)| WorkNames { names: take(row), id }).collect())
    }

    /// The row of one work.
    pub fn holding(&self, WorkNames { names, id }: &WorkNames) -> Result<Holding> {
        let best =
            names.iter().min_by_key(|latest| (latest.newest.verdict, latest.complete.is_none())).unwrap_or(&names[0]);
        let shown = |entry: &WorkEntry, work| Holding {
            crawl: Some(entry.crawl.clone()),
            time: Some(entry.time),
            ..Holding::from(work)
        };
        let brief = |entry: &WorkEntry, work: &Work| Attempt {
            crawl: entry.crawl.clone(),
            time: entry.time,
            verdict: work.verdict,
            full_text: work.full_text.clone(),
        };
        let newest = self.work(&best.newest)?;
        let earlier = names.iter().filter_map(|latest| latest.complete.as_deref()).max_by_key(|entry| entry.time);
        let mut holding = match earlier.filter(|_| newest.verdict != Verdict::Complete) {
            None => shown(&best.newest, newest),
            Some(entry) => {
                let complete = self.work(entry)?;
                let was_held =
                    |url: &Url| complete.resources.iter().any(|held| held.url == *url && held.role != Role::Rejected);
                // A rule may have shown since that what was taken for the full text is something else.
                let is_recast = |held: &Resource| {
                    complete.full_text.as_ref() == Some(&held.url)
                        && matches!(held.role, Role::Supplement | Role::Figure | Role::Description)
                };
                if newest.resources.iter().any(is_recast) {
                    shown(&best.newest, newest)
                } else if newest.verdict == Verdict::Partial
                    && !newest.reasons.iter().all(|reason| reason.url.as_ref().is_some_and(was_held))
                {
                    Holding { last_complete: Some(brief(entry, &complete)), ..shown(&best.newest, newest) }
                } else {
                    let latest_attempt = Some(brief(&best.newest, &newest));
                    Holding { latest_attempt, ..shown(entry, Work { reasons: newest.reasons, ..complete }) }
                }
            }
        };
        let work = &mut holding.work;
        // One source's verdict knows nothing of the files that another source's record declares.
        for other in
            names.iter().filter(|other| other.newest.id != work.id && other.newest.verdict != Verdict::Complete)
        {
            if work.verdict <= Verdict::Partial {
                let once_complete = other.complete.as_deref().map(|entry| self.work(entry)).transpose()?;
                let lacking = still_lacking(self.work(&other.newest)?, [&*work].into_iter().chain(&once_complete));
                for reason in lacking {
                    work.verdict = Verdict::Partial;
                    if !work.reasons.contains(&reason) {
                        work.reasons.push(reason);
                    }
                }
            }
        }
        work.aliases
            .extend(names.iter().flat_map(|latest| latest.newest.aliases.iter().chain([&latest.newest.id])).cloned());
        work.id = id.clone().unwrap_or_else(|| names[0].newest.id.clone());
        work.aliases.sort();
        work.aliases.dedup();
        work.aliases.retain(|alias| *alias != work.id);
        Ok(holding)
    }
}
