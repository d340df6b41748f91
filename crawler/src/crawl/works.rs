//! The policy of an ingest: a bounded window of open works, each asked again as its captures arrive.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use anyhow::Result;
use fingerpost_collection::Archive;
use fingerpost_frontier::{Frontier, Lane, Task};
use fingerpost_model::{
    Capture, Digest, Fetch, Hop, Listed, Place, Reason, ReasonCode, Request, Target, Verdict, Work, WorkSeed, host_key,
};
use fingerpost_works::{Assessment, Captures, Identifier, assess};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::Url;

/// Open works finish before others start, since signed URLs and cookies expire.
const WINDOW: usize = 1000;
/// While lists are being read, few works are open, so that no token expires behind their parts.
const WINDOW_WHILE_LISTING: usize = 20;
/// Shared files, such as a publisher's style sheet, stay at hand for the next work.
const MAX_RECENT: usize = 2000;
/// A work with more parts than this on the way is asked again only when the last has come.
const ASK_AGAIN_AT: usize = 8;

/// The first bytes of the names of this policy's notes in the frontier.
const BACKLOG: u8 = b'w';
const NUMBER_OF: u8 = b'i';
const PLACE_OF: u8 = b'p';
const VERDICT_ON: u8 = b'v';
const NEXT_NUMBER: &[u8] = b"next work";

fn backlog_name(number: u64) -> Vec<u8> {
    [BACKLOG].into_iter().chain(number.to_be_bytes()).collect()
}

/// It begins as `text` does: the works of a list are mostly neighbours, and then share a page of the store.
fn hashed_name(space: u8, text: &str) -> Vec<u8> {
    [space].into_iter().chain(text.bytes().take(64)).chain(Digest::of(text).0.into_iter().take(12)).collect()
}

/// A work that waits its turn.
#[derive(Serialize, Deserialize)]
pub(super) enum Backlogged {
    Open(Box<WorkSeed>),
    /// Nothing can be fetched for it, and its verdict only needs writing.
    Concluded(Box<Work>),
}

impl Backlogged {
    fn id(&self) -> &str {
        match self {
            Self::Open(seed) => &seed.id,
            Self::Concluded(work) => &work.id,
        }
    }

    pub(super) fn record(&self) -> Option<&Listed> {
        match self {
            Self::Open(seed) => seed.record.as_deref(),
            Self::Concluded(work) => work.record.as_deref(),
        }
    }
}

/// How far this crawl has come with a work that a list named.
pub(super) enum TakenUp {
    Due(Backlogged),
    Judged(Box<Work>),
}

/// What a verdict that has reached the archive is to the crawl.
#[derive(PartialEq, Eq)]
pub(super) enum Closing {
    Awaited,
    /// In a replay, a verdict may come before its work is known.
    Unforeseen,
    /// A further record of the work came meanwhile, so another verdict will follow.
    Overtaken,
}

/// What a turn of the works came to.
#[derive(Default)]
pub(super) struct Advance {
    pub(super) concluded: Vec<Work>,
    pub(super) passed_over: u64,
}

struct OpenWork {
    seed: WorkSeed,
    held: HashMap<String, Arc<Capture>>,
    /// The identities on their way, and how many of them are not embeds.
    awaited: HashSet<String>,
    awaited_parts: usize,
}

impl Captures for OpenWork {
    fn get(&self, target: &Target) -> Option<&Capture> {
        self.held.get(&*target.identity()).map(Arc::as_ref)
    }
}

pub(super) struct Works {
    archive: Arc<Archive>,
    resolver: Url,
    open: HashMap<u64, OpenWork>,
    /// Who awaits each identity, and whether as a part and not as an embed.
    waiters: HashMap<String, Vec<(u64, bool)>>,
    recent: HashMap<String, Arc<Capture>>,
    due: BTreeSet<u64>,
    /// The name of the last backlog note that was opened.
    cursor: Vec<u8>,
    backlog_is_empty: bool,
}

impl Works {
    pub(super) fn new(archive: Arc<Archive>, resolver: Url) -> Self {
        let (open, waiters, recent, due) = Default::default();
        Self { archive, resolver, open, waiters, recent, due, cursor: vec![BACKLOG], backlog_is_empty: false }
    }

    /// Puts the seeds of an ingest into the backlog, and returns how many works they are.
    pub(super) fn add_identifiers(&mut self, seeds: &[String], frontier: &mut Frontier) -> Result<u64> {
        // Lists come sorted by publisher. Taking each in turn keeps the window from filling with one slow host.
        let mut turns: HashMap<String, u32> = HashMap::new();
        let mut order: Vec<(u32, u32)> = Vec::new();
        for (number, identifier) in
            (0..).zip(seeds).filter_map(|(number, seed)| Some((number, seed.parse::<Identifier>().ok()?)))
        {
            let publisher = match &identifier {
                Identifier::Url(url) => host_key(url).to_owned(),
                other => other.to_string().split('/').next().unwrap_or_default().to_owned(),
            };
            let turn = turns.entry(publisher).or_default();
            order.push((*turn, number));
            *turn += 1;
        }
        order.sort_unstable();
        for (count, (_, number)) in (1..).zip(order) {
            let input = &seeds[number as usize];
            self.add(
                Backlogged::Open(input.parse::<Identifier>()?.to_seed(input, number, &self.resolver).into()),
                frontier,
            )?;
            if count % 5000 == 0 {
                frontier.commit(std::time::Instant::now())?;
            }
        }
        next_number(frontier)
    }

    /// Puts a page that a site crawl met into the backlog. Returns whether it is new.
    pub(super) fn add_page(&mut self, url: &Url, seed: u32, frontier: &mut Frontier) -> Result<bool> {
        self.add(
            Backlogged::Open(Identifier::Url(url.clone()).to_seed(url.as_str(), seed, &self.resolver).into()),
            frontier,
        )
    }

    /// Returns whether it is new.
    pub(super) fn add(&mut self, work: Backlogged, frontier: &mut Frontier) -> Result<bool> {
        let name = hashed_name(NUMBER_OF, work.id());
        if frontier.note(&name)?.is_some() {
            return Ok(false);
        }
        let number = next_number(frontier)?;
        frontier.set_note(NEXT_NUMBER, Some((number + 1).to_be_bytes().into()));
        frontier.set_note(&name, Some(number.to_be_bytes().into()));
        frontier.set_note(&backlog_name(number), Some(serde_json::to_vec(&work)?));
        self.backlog_is_empty = false;
        Ok(true)
    }

    /// Puts a work into the backlog again, in the place of what this crawl had taken it for.
    pub(super) fn amend(&mut self, work: Backlogged, frontier: &mut Frontier) -> Result<()> {
        let name = hashed_name(NUMBER_OF, work.id());
        if let Some(number) = frontier.note(&name)?.as_deref().map(read_number) {
            self.open.remove(&number);
            frontier.set_note(&backlog_name(number), None);
            frontier.set_note(&name, None);
        }
        self.add(work, frontier).map(drop)
    }

    pub(super) fn taken_up(&self, id: &str, frontier: &mut Frontier) -> Result<Option<TakenUp>> {
        let Some(number) = frontier.note(&hashed_name(NUMBER_OF, id))? else { return Ok(None) };
        if let Some(json) = frontier.note(&backlog_name(read_number(&number)))? {
            return Ok(Some(TakenUp::Due(read_note(&json)?)));
        }
        let Some(json) = frontier.note(&hashed_name(VERDICT_ON, id))? else { return Ok(None) };
        Ok(Some(TakenUp::Judged(self.archive.work_at(&read_note(&json)?)?.into())))
    }

    /// Takes in a verdict, whose note is at `place`.
    pub(super) fn absorb_verdict(&mut self, work: &Work, place: &Place, frontier: &mut Frontier) -> Result<Closing> {
        if let Some(judged) = work.record.as_deref() {
            if let Some(TakenUp::Due(due)) = self.taken_up(&work.id, frontier)?
                && due.record().is_some_and(|due| !due.others.is_empty() && due != judged)
            {
                return Ok(Closing::Overtaken);
            }
            frontier.set_note(&hashed_name(VERDICT_ON, &work.id), Some(serde_json::to_vec(place)?));
        }
        Ok(if self.close(&work.id, frontier)? { Closing::Awaited } else { Closing::Unforeseen })
    }

    /// Returns whether the work was known.
    fn close(&mut self, id: &str, frontier: &mut Frontier) -> Result<bool> {
        let (name, number) = (hashed_name(NUMBER_OF, id), frontier.note(&hashed_name(NUMBER_OF, id))?);
        match &number {
            Some(number) => frontier.set_note(&backlog_name(read_number(number)), None),
            None => frontier.set_note(&name, Some(u64::MAX.to_be_bytes().into())),
        }
        Ok(number.is_some())
    }

    /// Takes in a final capture, whose note is at `place`.
    pub(super) fn absorb(&mut self, capture: Capture, place: &Place, frontier: &mut Frontier) -> Result<()> {
        let identity = capture.fetch.request.target.identity().into_owned();
        frontier.set_note(&hashed_name(PLACE_OF, &identity), Some(serde_json::to_vec(place)?));
        let Some(waiters) = self.waiters.remove(&identity) else { return Ok(()) };
        let capture = slimmed(capture);
        for (number, is_part) in waiters {
            let Some(work) = self.open.get_mut(&number) else { continue };
            work.awaited.remove(&identity);
            work.awaited_parts -= usize::from(is_part);
            work.held.insert(identity.clone(), capture.clone());
            if work.awaited.is_empty() || is_part && work.awaited_parts <= ASK_AGAIN_AT {
                self.due.insert(number);
            }
        }
        Ok(())
    }

    pub(super) fn awaits(&self, target: &Target) -> bool {
        self.waiters.contains_key(&*target.identity())
    }

    /// Opens works while there is room, offers what they want, and returns those that have come to a verdict.
    pub(super) fn advance(&mut self, frontier: &mut Frontier, is_listing: bool) -> Result<Advance> {
        let (mut advance, window) = (Advance::default(), if is_listing { WINDOW_WHILE_LISTING } else { WINDOW });
        while advance.concluded.len() < WINDOW {
            let Some(number) = self.due.pop_first() else {
                match (self.open.len() < window).then(|| self.next_in_backlog(frontier)).transpose()?.flatten() {
                    Some((number, Backlogged::Open(seed))) => self.open(number, *seed)?,
                    Some((_, Backlogged::Concluded(work))) => advance.concluded.push(*work),
                    None => break,
                }
                continue;
            };
            let Some(mut work) = self.open.remove(&number) else { continue };
            match assess(&work.seed, &work) {
                Assessment::Concluded(verdict) => advance.concluded.push(*verdict),
                Assessment::PassedOver => advance.passed_over += u64::from(self.close(&work.seed.id, frontier)?),
                Assessment::Wants(requests) => {
                    requests.into_iter().try_for_each(|request| self.want(number, &mut work, request, frontier))?;
                    self.open.insert(number, work);
                }
            }
        }
        Ok(advance)
    }

    fn next_in_backlog(&mut self, frontier: &mut Frontier) -> Result<Option<(u64, Backlogged)>> {
        let next = if self.backlog_is_empty { None } else { frontier.note_after(&self.cursor)? };
        let Some((name, json)) = next.filter(|(name, _)| name.first() == Some(&BACKLOG)) else {
            self.backlog_is_empty = true;
            return Ok(None);
        };
        self.cursor = name;
        Ok(Some((read_number(&self.cursor[1..]), read_note(&json)?)))
    }

    fn open(&mut self, number: u64, mut seed: WorkSeed) -> Result<()> {
        let earlier = self.archive.verdicts_on(&seed.id)?.into_iter().filter(|entry| entry.landing_page.is_some());
        if let Some(known) = earlier.max_by_key(|entry| (entry.verdict <= Verdict::Partial, entry.time)) {
            (seed.known_landing_page, seed.known_title) =
                (known.landing_page, known.title.filter(|_| known.verdict <= Verdict::Partial));
        }
        self.open.insert(number, OpenWork { seed, held: HashMap::new(), awaited: HashSet::new(), awaited_parts: 0 });
        self.due.insert(number);
        Ok(())
    }

    fn want(&mut self, number: u64, work: &mut OpenWork, request: Request, frontier: &mut Frontier) -> Result<()> {
        let identity = request.target.identity().into_owned();
        if work.awaited.contains(&identity) {
            return Ok(());
        }
        let purpose = request.route.path.purpose();
        match frontier.is_finished(&request.target)? {
            Some(true) => {
                work.held.insert(identity.clone(), self.load(identity, request, frontier)?);
                self.due.insert(number);
                return Ok(());
            }
            Some(false) => {}
            None => {
                let is_under_way = request.route.via.as_ref().is_some_and(|via| via.host() == request.url().host());
                let lane = match purpose {
                    Some(Hop::Embed) => Lane::Embed,
                    None if !is_under_way => Lane::Page,
                    _ => Lane::Urgent,
                };
                frontier.offer(Task::new(request), lane)?;
            }
        }
        let is_part = purpose != Some(Hop::Embed);
        work.awaited_parts += usize::from(is_part);
        work.awaited.insert(identity.clone());
        self.waiters.entry(identity).or_default().push((number, is_part));
        Ok(())
    }

    /// A capture that this crawl made earlier, from the archive.
    fn load(&mut self, identity: String, request: Request, frontier: &mut Frontier) -> Result<Arc<Capture>> {
        if let Some(capture) = self.recent.get(&identity) {
            return Ok(capture.clone());
        }
        let place = frontier
            .note(&hashed_name(PLACE_OF, &identity))?
            .and_then(|json| serde_json::from_slice::<Place>(&json).ok());
        let capture = match place {
            Some(place) => slimmed(self.archive.capture_at(&place)?),
            None => {
                let failure = Reason::at(request.url(), ReasonCode::Excluded, "The crawl's settings left it out.");
                Arc::new(Fetch::not_made(request, failure).into())
            }
        };
        if self.recent.len() >= MAX_RECENT {
            self.recent.clear();
        }
        self.recent.insert(identity, capture.clone());
        Ok(capture)
    }
}

fn read_note<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(json).map_err(|_| fingerpost_frontier::StoreError::Unusable)?)
}

fn read_number(bytes: &[u8]) -> u64 {
    bytes.try_into().map_or(0, u64::from_be_bytes)
}

fn next_number(frontier: &mut Frontier) -> Result<u64> {
    Ok(frontier.note(NEXT_NUMBER)?.map_or(0, |bytes| read_number(&bytes)))
}

/// A capture without what no verdict depends on. A landing page's other links are most of its size.
fn slimmed(mut capture: Capture) -> Arc<Capture> {
    if let Some(payload) = &mut capture.payload {
        payload.findings.links.retain(|group| group.hop != Hop::Link);
        payload.stamp = None;
    }
    capture.into()
}
