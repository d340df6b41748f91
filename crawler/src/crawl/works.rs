//! The policy of an ingest: a bounded window of open works, each asked again as its captures arrive.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use anyhow::Result;
use fingerpost_collection::Archive;
use fingerpost_frontier::{Frontier, Lane, Task};
use fingerpost_model::{
    Capture, Digest, Fetch, Hop, Place, Reason, ReasonCode, Request, Target, Verdict, Work, WorkSeed, host_key,
};
use fingerpost_works::{Assessment, Captures, Identifier, assess};
use url::Url;

/// Open works finish before others start, since signed URLs and cookies expire.
const WINDOW: usize = 1000;
/// Shared files, such as a publisher's style sheet, stay at hand for the next work.
const MAX_RECENT: usize = 2000;
/// A work with more parts than this on the way is asked again only when the last has come.
const ASK_AGAIN_AT: usize = 8;

/// The first bytes of the names of this policy's notes in the frontier.
const BACKLOG: u8 = b'w';
const NUMBER_OF: u8 = b'i';
const PLACE_OF: u8 = b'p';
const NEXT_NUMBER: &[u8] = b"next work";

fn backlog_name(number: u64) -> Vec<u8> {
    [BACKLOG].into_iter().chain(number.to_be_bytes()).collect()
}

fn hashed_name(space: u8, text: &str) -> Vec<u8> {
    [space].into_iter().chain(Digest::of(text).0.into_iter().take(16)).collect()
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
            self.add(input.parse::<Identifier>()?.to_seed(input, number, &self.resolver), frontier)?;
            if count % 5000 == 0 {
                frontier.commit()?;
            }
        }
        next_number(frontier)
    }

    /// Puts a page that a site crawl met into the backlog. Returns whether it is new.
    pub(super) fn add_page(&mut self, url: &Url, seed: u32, frontier: &mut Frontier) -> Result<bool> {
        self.add(Identifier::Url(url.clone()).to_seed(url.as_str(), seed, &self.resolver), frontier)
    }

    fn add(&mut self, seed: WorkSeed, frontier: &mut Frontier) -> Result<bool> {
        let name = hashed_name(NUMBER_OF, &seed.id);
        if frontier.note(&name)?.is_some() {
            return Ok(false);
        }
        let number = next_number(frontier)?;
        frontier.set_note(NEXT_NUMBER, Some((number + 1).to_be_bytes().into()));
        frontier.set_note(&name, Some(number.to_be_bytes().into()));
        frontier.set_note(&backlog_name(number), Some(serde_json::to_vec(&seed)?));
        self.backlog_is_empty = false;
        Ok(true)
    }

    /// The verdict on a work is in the archive.
    pub(super) fn close(&mut self, id: &str, frontier: &mut Frontier) -> Result<()> {
        if let Some(number) = frontier.note(&hashed_name(NUMBER_OF, id))? {
            frontier.set_note(&backlog_name(read_number(&number)), None);
        }
        Ok(())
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
    pub(super) fn advance(&mut self, frontier: &mut Frontier) -> Result<Vec<Work>> {
        let mut concluded = Vec::new();
        while concluded.len() < WINDOW {
            let Some(number) =
                self.due.pop_first().map_or_else(|| self.open_next(frontier), |number| Ok(Some(number)))?
            else {
                break;
            };
            let Some(mut work) = self.open.remove(&number) else { continue };
            match assess(&work.seed, &work) {
                Assessment::Concluded(verdict) => concluded.push(*verdict),
                Assessment::Wants(requests) => {
                    requests.into_iter().try_for_each(|request| self.want(number, &mut work, request, frontier))?;
                    self.open.insert(number, work);
                }
            }
        }
        Ok(concluded)
    }

    fn open_next(&mut self, frontier: &Frontier) -> Result<Option<u64>> {
        if self.open.len() >= WINDOW || self.backlog_is_empty {
            return Ok(None);
        }
        let Some((name, json)) = frontier.note_after(&self.cursor)?.filter(|(name, _)| name.first() == Some(&BACKLOG))
        else {
            self.backlog_is_empty = true;
            return Ok(None);
        };
        let mut seed: WorkSeed =
            serde_json::from_slice(&json).map_err(|_| fingerpost_frontier::StoreError::Unusable)?;
        let earlier = self.archive.verdicts_on(&seed.id)?.into_iter().filter(|entry| entry.landing_page.is_some());
        if let Some(known) = earlier.max_by_key(|entry| (entry.verdict <= Verdict::Partial, entry.time)) {
            (seed.known_landing_page, seed.known_title) =
                (known.landing_page, known.title.filter(|_| known.verdict <= Verdict::Partial));
        }
        let number = read_number(&name[1..]);
        self.open.insert(number, OpenWork { seed, held: HashMap::new(), awaited: HashSet::new(), awaited_parts: 0 });
        self.cursor = name;
        Ok(Some(number))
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
    fn load(&mut self, identity: String, request: Request, frontier: &Frontier) -> Result<Arc<Capture>> {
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

fn read_number(bytes: &[u8]) -> u64 {
    bytes.try_into().map_or(0, u64::from_be_bytes)
}

fn next_number(frontier: &Frontier) -> Result<u64> {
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
