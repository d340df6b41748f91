//! The policy of a harvest: each source's walk asks for its pages, and its records join the works.

use anyhow::Result;
use fingerpost_frontier::{Frontier, Lane, Task};
use fingerpost_harvest::{Earlier, Memory, Purpose, Services, Source, Walk, work_seed};
use fingerpost_model::{
    Capture, Harvested, JobKind, Listed, Period, Protocol, Reason, ReasonCode, Record, Rel, Verdict, Work, WorkSeed,
};
use fingerpost_works::Identifier;
use url::Url;

use super::{
    Plan,
    recheck::Past,
    tally::Tally,
    works::{Backlogged, TakenUp, Works},
};

pub(super) struct Harvest {
    /// By the seeds' numbers. They are committed with the frontier.
    pub(super) walks: Vec<Walk>,
    /// In a recrawl, all the sources of the job. What others once listed no longer counts beside their records.
    job_sources: Vec<Source>,
    services: Services,
    resolver: Url,
}

/// The frontier's memory and the job's past. It keeps an error for later.
struct Remembered<'a> {
    frontier: &'a mut Frontier,
    past: &'a Past,
    outcome: Result<()>,
}

impl Remembered<'_> {
    fn was_known(&mut self, name: &str, is_added: bool) -> bool {
        self.frontier.remember(name, is_added).map_err(|error| self.outcome = Err(error.into())).unwrap_or(true)
    }
}

impl Memory for Remembered<'_> {
    fn add(&mut self, name: &str) -> bool {
        !self.was_known(name, true)
    }

    fn has(&mut self, name: &str) -> bool {
        self.was_known(name, false)
    }

    fn recall(&mut self, url: &str) -> Option<Record> {
        let id = url.parse::<Identifier>().ok()?.to_string();
        let work = self.past.last_verdict(&id).map_err(|error| self.outcome = Err(error)).ok()??;
        let listed = work.record.as_deref().filter(|_| !is_withdrawn(&work))?;
        listed.all().find(|known| known.protocol == Protocol::ResourceSync).map(|known| known.record.clone())
    }
}

fn ask(walk: &Walk, frontier: &mut Frontier) -> Result<()> {
    Ok(walk.request().map(|request| frontier.offer(Task::new(request), Lane::Urgent)).transpose().map(drop)?)
}

impl Harvest {
    pub(super) fn new(plan: &Plan, walks: Vec<Walk>) -> Self {
        let lines = plan.seeds.iter().filter(|_| plan.recrawl && plan.kind == JobKind::Harvest);
        let job_sources = lines.filter_map(|line| line.parse().ok()).collect();
        Self { walks, job_sources, services: plan.options.services(), resolver: plan.options.resolver() }
    }

    pub(super) fn seed(&mut self, plan: &Plan, past: &Past, frontier: &mut Frontier) -> Result<()> {
        for (number, line) in (0..).zip(plan.seeds.iter().filter(|_| plan.options.retry_failed != Some(true))) {
            let source: Source = line.parse().map_err(anyhow::Error::msg)?;
            let earlier = past.harvests(&source.to_string());
            let walk = Walk::new(source, number, &earlier, &self.services);
            ask(&walk, frontier)?;
            self.walks.push(walk);
        }
        Ok(())
    }

    /// A run begins, and asks again for the pages that the run before could not get.
    pub(super) fn revive(&mut self, frontier: &mut Frontier) -> Result<()> {
        self.walks
            .iter_mut()
            .try_for_each(|walk| if walk.revive(&self.services) { ask(walk, frontier) } else { Ok(()) })
    }

    pub(super) fn is_listing(&self) -> bool {
        self.walks.iter().any(|walk| walk.report().coverage == fingerpost_model::Coverage::Unfinished)
    }

    pub(super) fn reports(&self) -> Vec<Harvested> {
        self.walks.iter().map(|walk| walk.report().clone()).collect()
    }

    /// Takes in a page of a list.
    pub(super) fn absorb(
        &mut self,
        capture: &Capture,
        past: &Past,
        works: &mut Works,
        frontier: &mut Frontier,
        tally: &mut Tally,
    ) -> Result<()> {
        let (request, seed) = (&capture.fetch.request, capture.fetch.request.route.seed);
        let is_awaited = |walk: &&mut Walk| walk.request().is_some_and(|awaited| awaited.target == request.target);
        let Some(walk) = self.walks.get_mut(seed as usize).filter(is_awaited) else { return Ok(()) };
        let (had_chosen, mut memory) = (walk.report().list.is_some(), Remembered { frontier, past, outcome: Ok(()) });
        let found = walk.absorb(capture, &self.services, &mut memory);
        memory.outcome?;
        if let (false, Harvested { protocol: Some(protocol), list: Some(list), .. }) = (had_chosen, walk.report()) {
            tracing::info!("Chose the {protocol} list at {list}.");
        }
        ask(walk, frontier)?;
        let walk = &self.walks[seed as usize];
        for listed in found.into_iter().filter(|_| walk.source().purpose == Purpose::Ingest) {
            let id = work_seed(&listed, seed, &self.resolver).0;
            let earlier = past.last_verdict(&id)?;
            let Some(taken_up) = works.backlog.taken_up(&id, frontier)? else {
                if let Some(work) = self.work_of(listed, seed, walk, earlier) {
                    // A narrower source may have had it passed over.
                    works.put(work, frontier)?;
                    tally.works_known += 1;
                }
                continue;
            };
            if let Some(work) = self.amended(&taken_up, &listed, seed, earlier.as_ref()) {
                if let TakenUp::Judged(judged) = &taken_up {
                    tally.retract_work(judged, past.is_news_of_work(judged));
                }
                works.put(Backlogged::Open(work.into()), frontier)?;
            }
        }
        Ok(())
    }

    /// The work as a further record has it, unless that says nothing new.
    fn amended(&self, taken_up: &TakenUp, listed: &Listed, seed: u32, earlier: Option<&Work>) -> Option<WorkSeed> {
        let known = match taken_up {
            TakenUp::Due(Backlogged::Open(work)) => work.record.as_deref(),
            TakenUp::Due(Backlogged::Concluded(work)) | TakenUp::Judged(work) => {
                work.record.as_deref().filter(|_| !is_withdrawn(work))
            }
        };
        let known = known.filter(|_| !listed.record.deleted)?;
        let earlier = Earlier(earlier.and_then(|work| work.record.as_deref()));
        work_seed(&earlier.with_further(listed, known)?, seed, &self.resolver).1
    }

    /// What the first record of a work in this crawl asks to be done. `None` if that is nothing.
    fn work_of(&self, listed: Listed, seed: u32, walk: &Walk, earlier: Option<Work>) -> Option<Backlogged> {
        let (record, was_withdrawn) = (&listed.record, earlier.as_ref().is_some_and(is_withdrawn));
        if record.deleted {
            let when = record.modified.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
            let message = format!("The repository withdrew it{when}; what is held of it stays.");
            let reason = Reason::at(&listed.list, ReasonCode::Withdrawn, message);
            let withdraw = |work: Work| Work { reasons: [reason].into_iter().chain(work.reasons).collect(), ..work };
            return earlier.filter(|_| !was_withdrawn).map(|work| Backlogged::Concluded(withdraw(work).into()));
        }
        let known = Earlier(earlier.as_ref().and_then(|work| work.record.as_deref()).filter(|_| !was_withdrawn));
        // A file cannot be asked for only what changed, and some repositories pay no heed when they are.
        if is_unchanged_since(&listed, walk.known_until()) && known.covers(&listed) {
            return None;
        }
        let listed = known.with_first(listed, &self.job_sources);
        let ((id, work), record) = (work_seed(&listed, seed, &self.resolver), &listed.record);
        Some(match work {
            Some(work) => Backlogged::Open(work.into()),
            None => {
                let message = "Its record names no page or file; another --metadata-prefix may.";
                let (reasons, citation) =
                    (vec![Reason::at(&listed.list, ReasonCode::NothingFound, message)], (*record.citation).clone());
                let work = Work { reasons, citation, ..Work::bare(id, record.identifier.clone(), Verdict::Failed) };
                Backlogged::Concluded(Work { record: Some(listed.into()), ..work }.into())
            }
        })
    }

    /// Adds the job's works that are not complete, and that no list has named anew. Returns how many they are.
    pub(super) fn add_incomplete(&self, past: &Past, works: &mut Works, frontier: &mut Frontier) -> Result<u64> {
        let is_read = |walk: &Walk| walk.report().coverage.is_complete();
        let has_read_all = !self.job_sources.is_empty() && !self.walks.is_empty() && self.walks.iter().all(is_read);
        let mut added = 0;
        past.each_incomplete_work(|work| {
            let known = work.record.as_deref().filter(|_| !is_withdrawn(&work));
            // Where a list has not been read, or not to its end, nothing shows that an entry has left it.
            let listed = if has_read_all { Earlier(known).still_counting(&self.job_sources) } else { known.cloned() };
            let seed = listed.and_then(|listed| work_seed(&listed, 0, &self.resolver).1);
            if let Some(seed) = seed {
                added +=
                    u64::from(works.backlog.add(Backlogged::Open(WorkSeed { id: work.id, ..seed }.into()), frontier)?);
            }
            Ok(())
        })?;
        Ok(added)
    }
}

/// Whether a record shows that its work has not changed since then, given that the record itself has not.
fn is_unchanged_since(Listed { protocol, record, .. }: &Listed, since: Option<jiff::Timestamp>) -> bool {
    let mut files = record.links.iter().filter(|link| matches!(link.rel, Rel::Item | Rel::DescribedBy));
    since.is_some()
        && match record.modified.as_deref().and_then(Period::of_date) {
            Some(modified) => !Period { from: since, until: None }.overlaps(modified),
            None if *protocol == Protocol::ResourceSync => files.all(|file| !file.checksums.is_empty()),
            None => *protocol == Protocol::Feed,
        }
}

fn is_withdrawn(work: &Work) -> bool {
    work.reasons.iter().any(|reason| reason.code == ReasonCode::Withdrawn)
}
