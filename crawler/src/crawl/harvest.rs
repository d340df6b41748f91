//! The policy of a harvest: each source's walk asks for its pages, and its records join the works.

use anyhow::Result;
use fingerpost_frontier::{Frontier, Lane, StoreError, Task};
use fingerpost_harvest::{Memory, Purpose, Services, Source, Walk, work_seed};
use fingerpost_model::{Capture, Harvested, Listed, Period, Protocol, Reason, ReasonCode, Verdict, Work};
use url::Url;

use super::{
    Plan,
    recheck::Past,
    works::{Backlogged, Works},
};

pub(super) struct Harvest {
    /// By the seeds' numbers. They are committed with the frontier.
    pub(super) walks: Vec<Walk>,
    services: Services,
    resolver: Url,
}

/// The frontier's memory, which keeps its first error for later.
struct Remembered<'a>(&'a mut Frontier, Result<(), StoreError>);

impl Remembered<'_> {
    fn was_known(&mut self, name: &str, is_added: bool) -> bool {
        self.0.remember(name, is_added).map_err(|error| self.1 = Err(error)).unwrap_or(true)
    }
}

impl Memory for Remembered<'_> {
    fn add(&mut self, name: &str) -> bool {
        !self.was_known(name, true)
    }

    fn has(&mut self, name: &str) -> bool {
        self.was_known(name, false)
    }
}

fn ask(walk: &Walk, frontier: &mut Frontier) -> Result<()> {
    Ok(walk.request().map(|request| frontier.offer(Task::new(request), Lane::Urgent)).transpose().map(drop)?)
}

impl Harvest {
    pub(super) fn new(plan: &Plan, walks: Vec<Walk>) -> Self {
        Self { walks, services: plan.options.services(), resolver: plan.options.resolver() }
    }

    pub(super) fn seed(&mut self, plan: &Plan, past: &Past, frontier: &mut Frontier) -> Result<()> {
        for (number, line) in (0..).zip(plan.seeds.iter().filter(|_| plan.options.retry_failed != Some(true))) {
            let source: Source = line.parse().map_err(anyhow::Error::msg)?;
            let before = past.last_harvest(&source.to_string()).filter(|_| plan.recrawl);
            let walk = Walk::new(source, number, before, &self.services);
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

    /// Takes in a page of a list. Returns the number of works that it adds.
    pub(super) fn absorb(
        &mut self,
        capture: &Capture,
        past: &Past,
        works: &mut Works,
        frontier: &mut Frontier,
    ) -> Result<u64> {
        let (request, seed) = (&capture.fetch.request, capture.fetch.request.route.seed);
        let is_awaited = |walk: &&mut Walk| walk.request().is_some_and(|awaited| awaited.target == request.target);
        let Some(walk) = self.walks.get_mut(seed as usize).filter(is_awaited) else { return Ok(0) };
        let (had_chosen, mut memory) = (walk.report().list.is_some(), Remembered(frontier, Ok(())));
        let found = walk.absorb(capture, &self.services, &mut memory);
        memory.1?;
        if let (false, Harvested { protocol: Some(protocol), list: Some(list), .. }) = (had_chosen, walk.report()) {
            tracing::info!("Chose the {protocol} list at {list}.");
        }
        ask(walk, frontier)?;
        let (mut added, walk) = (0, &self.walks[seed as usize]);
        for listed in found.into_iter().filter(|_| walk.source().purpose == Purpose::Ingest) {
            if let Some(work) = self.work_of(listed, seed, walk, past)? {
                added += u64::from(works.add(work, frontier)?);
            }
        }
        Ok(added)
    }

    /// What a record asks to be done. `None` if that is nothing.
    fn work_of(&self, listed: Listed, seed: u32, walk: &Walk, past: &Past) -> Result<Option<Backlogged>> {
        let (id, work) = work_seed(&listed, seed, &self.resolver);
        let (record, earlier) = (&listed.record, past.last_verdict(&id)?);
        let was_withdrawn = earlier.as_ref().is_some_and(is_withdrawn);
        if record.deleted {
            let when = record.modified.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
            let message = format!("The repository withdrew it{when}; what is held of it stays.");
            let reason = Reason::at(&listed.list, ReasonCode::Withdrawn, message);
            let withdraw = |work: Work| Work { reasons: [reason].into_iter().chain(work.reasons).collect(), ..work };
            return Ok(earlier.filter(|_| !was_withdrawn).map(|work| Backlogged::Concluded(withdraw(work).into())));
        }
        // A file cannot be asked for only what changed, and some repositories pay no heed when they are.
        let changes = Period { from: walk.report().since, until: None };
        let modified = record.modified.as_deref().and_then(Period::of_date);
        let is_as_listed_before =
            earlier.as_ref().and_then(|work| work.record.as_ref()).is_some_and(|known| known.record == *record);
        let is_old = modified.map_or(listed.protocol == Protocol::Feed, |modified| !changes.overlaps(modified));
        if changes.from.is_some() && is_old && is_as_listed_before && !was_withdrawn {
            return Ok(None);
        }
        Ok(Some(match work {
            Some(mut work) => {
                work.published = walk
                    .source()
                    .published()
                    .filter(|period| record.citation.date.as_deref().and_then(|date| period.admits(date)).is_none());
                Backlogged::Open(work.into())
            }
            None => {
                let message = "Its record names no page or file; another --metadata-prefix may.";
                let (reasons, citation) =
                    (vec![Reason::at(&listed.list, ReasonCode::NothingFound, message)], (*record.citation).clone());
                let work = Work { reasons, citation, ..Work::bare(id, record.identifier.clone(), Verdict::Failed) };
                Backlogged::Concluded(Work { record: Some(listed.into()), ..work }.into())
            }
        }))
    }

    /// Adds the job's works that are not complete, and that no list has named anew. Returns how many they are.
    pub(super) fn add_incomplete(&self, past: &Past, works: &mut Works, frontier: &mut Frontier) -> Result<u64> {
        let mut added = 0;
        past.each_incomplete_work(|work| {
            let seed = work
                .record
                .as_ref()
                .filter(|_| !is_withdrawn(&work))
                .and_then(|listed| work_seed(listed, 0, &self.resolver).1);
            if let Some(seed) = seed {
                added += u64::from(
                    works.add(Backlogged::Open(fingerpost_model::WorkSeed { id: work.id, ..seed }.into()), frontier)?,
                );
            }
            Ok(())
        })?;
        Ok(added)
    }
}

fn is_withdrawn(work: &Work) -> bool {
    work.reasons.iter().any(|reason| reason.code == ReasonCode::Withdrawn)
}
