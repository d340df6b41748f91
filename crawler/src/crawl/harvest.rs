//! The policy of a harvest: each source's walk asks for its pages, and its records join the works.

use anyhow::Result;
use fingerpost_frontier::{Frontier, Lane, Task};
use fingerpost_harvest::{Memory, Purpose, Services, Source, Walk, work_seed};
use fingerpost_model::{Capture, Harvested, Listed, Period, Protocol, Reason, ReasonCode, Record, Rel, Verdict, Work};
use fingerpost_works::Identifier;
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
        let is_held_as_listed = !is_withdrawn(&work);
        work.record
            .filter(|known| is_held_as_listed && known.protocol == Protocol::ResourceSync)
            .map(|known| known.record)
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
        let (had_chosen, mut memory) = (walk.report().list.is_some(), Remembered { frontier, past, outcome: Ok(()) });
        let found = walk.absorb(capture, &self.services, &mut memory);
        memory.outcome?;
        if let (false, Harvested { protocol: Some(protocol), list: Some(list), .. }) = (had_chosen, walk.report()) {
            tracing::info!("Chose the {protocol} list at {list}.");
        }
        ask(walk, frontier)?;
        // The first record of a work counts, and a feed says the least, so its records wait for the other lists.
        let wanted = found.into_iter().filter(|_| walk.source().purpose == Purpose::Ingest);
        let (from_feed, from_others): (Vec<_>, Vec<_>) = wanted.partition(|listed| listed.protocol == Protocol::Feed);
        walk.put_off.extend(from_feed);
        let mut due: Vec<(u32, Listed)> = from_others.into_iter().map(|listed| (seed, listed)).collect();
        if !self.is_listing() {
            for (seed, walk) in (0..).zip(&mut self.walks) {
                due.extend(walk.put_off.drain(..).map(|listed| (seed, listed)));
            }
        }
        let mut added = 0;
        for (seed, listed) in due {
            if let Some(work) = self.work_of(listed, seed, &self.walks[seed as usize], past)? {
                added += u64::from(works.add(work, frontier)?);
            }
        }
        Ok(added)
    }

    /// What a record asks to be done. `None` if that is nothing.
    fn work_of(&self, listed: Listed, seed: u32, walk: &Walk, past: &Past) -> Result<Option<Backlogged>> {
        let (id, mut work) = work_seed(&listed, seed, &self.resolver);
        let earlier = past.last_verdict(&id)?;
        let known = earlier.as_ref().and_then(|work| work.record.as_deref());
        let is_old = is_unchanged_since(&listed, walk.known_until());
        let listed = match known.and_then(|known| with_feed_entry(known, &listed)) {
            Some(fuller) => {
                work = work_seed(&fuller, seed, &self.resolver).1;
                fuller
            }
            None => listed,
        };
        let record = &listed.record;
        let is_as_listed_before = known.is_some_and(|known| known.record == *record);
        let was_withdrawn = earlier.as_ref().is_some_and(is_withdrawn);
        if record.deleted {
            let when = record.modified.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
            let message = format!("The repository withdrew it{when}; what is held of it stays.");
            let reason = Reason::at(&listed.list, ReasonCode::Withdrawn, message);
            let withdraw = |work: Work| Work { reasons: [reason].into_iter().chain(work.reasons).collect(), ..work };
            return Ok(earlier.filter(|_| !was_withdrawn).map(|work| Backlogged::Concluded(withdraw(work).into())));
        }
        // A file cannot be asked for only what changed, and some repositories pay no heed when they are.
        if is_old && is_as_listed_before && !was_withdrawn {
            return Ok(None);
        }
        Ok(Some(match work {
            Some(work) => Backlogged::Open(work.into()),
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

/// If `entry` is a feed's and a fuller list has declared parts of its work, that list's record with what the entry adds.
fn with_feed_entry(known: &Listed, entry: &Listed) -> Option<Listed> {
    let is_fuller =
        entry.protocol == Protocol::Feed && known.protocol != Protocol::Feed && !known.record.links.is_empty();
    let mut fuller = is_fuller.then(|| known.clone())?;
    let is_new = |url: &Url| known.record.links.iter().all(|link| link.url != *url);
    fuller.record.links.extend(entry.record.links.iter().filter(|link| is_new(&link.url)).cloned());
    Some(fuller)
}

fn is_withdrawn(work: &Work) -> bool {
    work.reasons.iter().any(|reason| reason.code == ReasonCode::Withdrawn)
}
