//! Reads one source, a page at a time: finds its list, goes through it, and says how much of it was read.

mod files;
mod paged;

use fingerpost_model::{
    Capture, Coverage, FoundBy, Harvested, Hop, Listed, Listing, Period, Protocol, Reason, ReasonCode, Request, Target,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use self::paged::Paging;
use crate::{Services, Source, ask, guess, source::Address};

const MAX_REDIRECTS: u8 = 10;
const MAX_PROBLEMS: usize = 20;

/// A set of names that may be too large for a walk to carry.
pub trait Memory {
    /// Adds `name`. Returns whether it is new.
    fn add(&mut self, name: &str) -> bool;
    /// Whether `name` was added.
    fn has(&mut self, name: &str) -> bool;
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Aim {
    /// The URL that the operator gave.
    Seed,
    /// A place where such a list may be.
    Guess(Protocol),
    /// A sitemap, a feed or a ResourceSync document that a list names.
    File {
        is_baseline: bool,
    },
    Formats,
    Sets,
    /// A page of `ListRecords`, or of Crossref's works.
    Records,
    /// A page of `ListIdentifiers`.
    Identifiers,
    /// `GetRecord`.
    Record,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Step {
    url: Url,
    aim: Aim,
    via: Option<Url>,
    redirects: u8,
}

impl Step {
    fn new(url: Url, aim: Aim) -> Self {
        Self { url, aim, via: None, redirects: 0 }
    }
}

/// The reading of one source. It is small, and can be saved and taken up again between any two pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Walk {
    source: Source,
    seed: u32,
    report: Harvested,
    /// The list of the last complete harvest, and when that began.
    before: Option<(Url, Timestamp)>,
    /// The last is being asked for.
    steps: Vec<Step>,
    /// What to ask for again if the crawl is resumed.
    failed: Vec<Step>,
    requests: u64,
    paging: Paging,
    /// A change list has every change since the last harvest.
    has_all_changes: bool,
}

/// What a page is taken in with.
struct Turn<'a> {
    step: Step,
    capture: &'a Capture,
    services: &'a Services,
    memory: &'a mut dyn Memory,
    found: Vec<Listed>,
}

impl Turn<'_> {
    /// The page, if it is a sound page of a list.
    fn page(&self) -> Result<&Listing, Reason> {
        let (capture, url) = (self.capture, self.capture.url());
        let status = capture.fetch.response.as_ref().map_or(0, |response| response.status);
        let bad = |message: &str| Err(Reason::at(url, ReasonCode::BadList, message));
        match (&capture.fetch.failure, capture.listing().filter(|page| page.protocol.is_some()), capture.wall()) {
            (Some(failure), ..) => Err(failure.clone()),
            // Some repositories send their errors under a status of 400 or 422.
            (_, Some(page), _) if !page.errors.is_empty() && status < 500 => Ok(page),
            (_, _, Some(wall)) if wall.code() == ReasonCode::BotChallenge => {
                Err(Reason::at(url, wall.code(), wall.sentence()))
            }
            _ if status != 200 => {
                Err(Reason::at(url, ReasonCode::Http(status), format!("The server answered with status {status}.")))
            }
            (_, Some(page), _) if page.is_cut => bad("The page of the list breaks off before its end."),
            (_, Some(page), _) => Ok(page),
            _ => match capture.payload.as_ref().and_then(|payload| payload.not_analysed.as_deref()) {
                Some(cause) => bad(&format!("The page of the list cannot be read: {cause}.")),
                None => bad("Something else came in place of a list."),
            },
        }
    }
}

fn refusal(url: &Url, page: &Listing) -> Reason {
    let errors: Vec<String> = page.errors.iter().map(|(code, message)| format!("{code} ({message})")).collect();
    Reason::at(
        url,
        ReasonCode::BadList,
        format!("The server refuses the request: {}.", errors.join(", ").replace(" ()", "")),
    )
}

impl Walk {
    /// Starts on seed number `seed`. Given the last complete harvest of it, only what has changed since is asked for.
    pub fn new(source: Source, seed: u32, before: Option<&Harvested>, services: &Services) -> Self {
        let before = before.and_then(|before| before.list.clone().zip(before.began));
        let report = Harvested { source: source.to_string(), ..Harvested::default() };
        let (steps, failed, requests, paging, has_all_changes) = Default::default();
        let mut walk = Self { source, seed, report, before, steps, failed, requests, paging, has_all_changes };
        walk.start(services);
        walk
    }

    fn start(&mut self, services: &Services) {
        match &self.source.address {
            Address::Url(url) => self.steps.push(Step::new(url.clone(), Aim::Seed)),
            Address::Issn(issn) => {
                self.choose(Protocol::Crossref, ask::crossref_works(services, issn));
                self.start_pass(Aim::Records, services);
            }
        }
    }

    /// Its source.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// How it stands.
    pub fn report(&self) -> &Harvested {
        &self.report
    }

    /// The request whose capture it waits for. `None` once it has ended.
    pub fn request(&self) -> Option<Request> {
        let step = self.steps.last()?;
        let mut request = Request::seed(step.url.clone(), self.seed);
        let is_service = match step.aim {
            Aim::Seed => self.source.protocol == Some(Protocol::OaiPmh),
            Aim::Guess(protocol) => protocol == Protocol::OaiPmh,
            aim => !matches!(aim, Aim::File { .. }),
        };
        let kind = if is_service { Target::SERVICE } else { Target::LIST };
        request.target.occasion = Some(format!("{kind}{} of source {}", self.requests, self.seed));
        request.route.path = request.route.path.then(Hop::Manifest);
        request.route.via.clone_from(&step.via);
        request.route.found_by = match step.aim {
            _ if step.redirects > 0 => FoundBy::Redirect,
            Aim::Seed => FoundBy::Seed,
            Aim::Guess(_) => FoundBy::Convention,
            _ => FoundBy::Record,
        };
        Some(request)
    }

    /// Takes in the capture of [`Self::request`], and returns the wanted records that were not met before.
    pub fn absorb(&mut self, capture: &Capture, services: &Services, memory: &mut dyn Memory) -> Vec<Listed> {
        let Some(step) = self.steps.pop() else { return Vec::new() };
        self.requests += 1;
        if let Some(target) = capture.fetch.redirect().filter(|_| step.redirects < MAX_REDIRECTS) {
            self.steps.push(Step { url: target.clone(), via: Some(step.url), redirects: step.redirects + 1, ..step });
            return Vec::new();
        }
        let mut turn = Turn { step, capture, services, memory, found: Vec::new() };
        match turn.step.aim {
            Aim::Seed | Aim::Guess(_) => self.look(&mut turn),
            Aim::File { .. } => self.take_file(&mut turn),
            Aim::Record => self.take_record(&mut turn),
            _ => self.take_page(&mut turn),
        }
        self.conclude(&turn);
        turn.found
    }

    /// Asks again for what could not be had. Returns whether there was any.
    pub fn revive(&mut self, services: &Services) -> bool {
        let is_broken = self.report.coverage == Coverage::BrokenOff;
        if is_broken {
            (self.steps, self.report.coverage) = (std::mem::take(&mut self.failed), Coverage::Unfinished);
            self.report.problems.retain(|_| self.report.unreadable > 0);
            self.paging.forgive();
            if self.steps.is_empty() {
                self.start(services);
            }
        }
        is_broken
    }

    /// Sees whether a page is the list, and if not, where else to look.
    fn look(&mut self, turn: &mut Turn<'_>) {
        let (capture, aim) = (turn.capture, turn.step.aim);
        let is_allowed = |protocol| {
            let is_a_sitemap = |protocol| matches!(protocol, Protocol::Sitemap | Protocol::ResourceSync);
            self.source.protocol.is_none_or(|asked| asked == protocol || is_a_sitemap(asked) && is_a_sitemap(protocol))
        };
        let page = capture.listing().filter(|page| page.protocol.is_some_and(is_allowed));
        let guesses: Vec<(Url, Protocol)> = match page.and_then(|page| Some((page, page.protocol?))) {
            Some((_, Protocol::OaiPmh)) if aim == Aim::Seed => {
                vec![(ask::oai(capture.url(), "Identify", []), Protocol::OaiPmh)]
            }
            Some((_, Protocol::OaiPmh)) => return self.start_oai(turn),
            // A sitemap that was only guessed at counts if it has Signposting: a plain one lists every page of a site.
            Some((page, Protocol::Sitemap))
                if aim != Aim::Seed && self.source.protocol.is_none() && !files::has_signposts(page) =>
            {
                return self.try_index(turn, page);
            }
            Some((_, Protocol::Crossref)) => Vec::new(),
            Some((_, protocol)) => return self.start_files(turn, protocol),
            None if aim == Aim::Seed => guess::places(capture),
            None if aim == Aim::Guess(Protocol::Sitemap) && capture.url().path().ends_with("/robots.txt") => capture
                .links()
                .filter(|(_, hop, _)| *hop == Hop::Manifest)
                .map(|(url, ..)| (url.clone(), Protocol::Sitemap))
                .collect(),
            None => Vec::new(),
        };
        // A list that is there but down must not be passed over for a lesser one.
        let is_down = capture
            .fetch
            .failure
            .as_ref()
            .is_some_and(|failure| !matches!(failure.code, ReasonCode::Robots | ReasonCode::Excluded))
            || capture.fetch.response.as_ref().is_some_and(|response| matches!(response.status, 429 | 500..));
        let was_the_list =
            self.before.as_ref().is_some_and(|(list, _)| *list == ask::without_oai_arguments(capture.url()));
        if let Some(problem) = turn
            .page()
            .err()
            .filter(|problem| aim == Aim::Seed && problem.code != ReasonCode::BadList || is_down && was_the_list)
        {
            self.note(problem);
            self.steps.retain(|_| !was_the_list);
        }
        let guesses = guesses
            .into_iter()
            .rev()
            .filter(|(_, protocol)| self.source.protocol.is_none_or(|asked| asked == *protocol));
        self.steps.extend(guesses.map(|(url, protocol)| Step::new(url, Aim::Guess(protocol))));
    }

    fn choose(&mut self, protocol: Protocol, list: Url) {
        self.steps.clear();
        self.report.problems.clear();
        self.report.since = self.before.as_ref().filter(|(known, _)| *known == list).map(|(_, began)| *began);
        (self.report.protocol, self.report.list) = (Some(protocol), Some(list));
    }

    /// The changes that are asked for.
    fn modified(&self) -> Period {
        let period = self.source.modified();
        Period { from: period.from.max(self.report.since), ..period }
    }

    fn key(&self, kind: &str, name: &str) -> String {
        format!("{} {kind} {name}", self.seed)
    }

    /// Takes the records of a page that are new, even if it is not whole. Returns how many those are.
    fn take_records(&mut self, turn: &mut Turn<'_>) -> usize {
        let (Some(page), Some(protocol)) = (turn.capture.listing(), self.report.protocol) else { return 0 };
        self.report.began = self.report.began.or(page.time);
        let fresh: Vec<_> = page
            .whole_records()
            .iter()
            .filter(|record| turn.memory.add(&self.key("record", &record.identifier)))
            .collect();
        for record in &fresh {
            let is_wanted = self.source.wants(record) && (protocol != Protocol::Crossref || !record.names.is_empty());
            self.report.records += 1;
            self.report.deleted += u64::from(record.deleted);
            self.report.passed_over += u64::from(!is_wanted);
            turn.found.extend(is_wanted.then(|| Listed {
                list: turn.capture.url().clone(),
                protocol,
                record: (*record).clone(),
            }));
        }
        if page.unreadable > 0 && !page.is_cut && (!fresh.is_empty() || page.records.is_empty()) {
            self.report.unreadable += page.unreadable;
            let message =
                format!("{} of the entries on this page cannot be read; tell the repository.", page.unreadable);
            self.note(Reason::at(turn.capture.url(), ReasonCode::BadList, message));
        }
        fresh.len()
    }

    fn note(&mut self, problem: Reason) {
        self.report.problems.extend((self.report.problems.len() < MAX_PROBLEMS).then_some(problem));
    }

    fn fail(&mut self, step: Step, problem: Reason) {
        self.note(problem);
        self.failed.push(Step { redirects: 0, ..step });
    }

    fn conclude(&mut self, turn: &Turn<'_>) {
        self.steps.pop_if(|step| self.has_all_changes && step.aim == Aim::File { is_baseline: true });
        if !self.steps.is_empty() {
            return;
        }
        if self.report.protocol.is_none() && self.report.problems.is_empty() {
            let message = match self.source.protocol {
                Some(protocol) => format!("No {protocol} list is here or at the usual places; give the list's own URL."),
                None => "No OAI-PMH, ResourceSync, Signmap or feed is here or at the usual places; give the URL of a list or a plain sitemap, or use `fingerpost capture --works`.".to_owned(),
            };
            self.note(Reason::at(self.source.url().unwrap_or(turn.capture.url()), ReasonCode::NoList, message));
        }
        self.report.coverage = match self.report.protocol {
            None => Coverage::BrokenOff,
            _ if !self.failed.is_empty() => Coverage::BrokenOff,
            Some(Protocol::Feed) => Coverage::Recent,
            _ if self.report.unreadable > 0 => Coverage::Gaps,
            _ => Coverage::Whole,
        };
    }
}
