//! The crawl loop. It owns the frontier, hands out fetches, and takes in what the writer has appended.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use fingerpost_collection::{Note, Recorder};
use fingerpost_frontier::{Contact, Lane, Lease, Next, Task};
use fingerpost_model::{CrawlEnd, Fetch, Hop, Outcome, Place, Reason, ReasonCode, Standing};
use fingerpost_scope::{Refusal, Robots, Suspicion};
use jiff::Timestamp;
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    task::JoinSet,
};

use super::{
    Plan, Summary,
    conditional::{Conditions, StoredCopy},
    gate::{Gate, Passage},
    log::CrawlLog,
    pipeline::{Job, Pipeline},
    progress::Progress,
    retry::{self, RetryPolicy, Sequel},
    state::State,
};
use crate::{
    fetch::{Fetched, Fetcher},
    stop::Stop,
};

/// Back-pressure: no fetch starts while this much, or this many, wait to be written.
const MAX_UNWRITTEN_BYTES: u64 = 32 << 20;
const MAX_UNWRITTEN: usize = 512;
/// A spooled body takes little memory, so it counts for no more than this.
const MAX_WEIGHT: u64 = 8 << 20;
const TICK: Duration = Duration::from_millis(250);
/// How long a stop waits for what has been fetched to be written.
const DRAIN: Duration = Duration::from_secs(2);
/// Free space is looked at again after this many bytes, and at every tick.
const DISK_CHECK_BYTES: u64 = 1 << 20;

pub(super) enum Event {
    Fetched(Box<(Lease, Task, std::io::Result<Fetched>, Option<StoredCopy>)>),
    Appended(Box<(Note, Place, Receipt)>),
    Synced(Option<Place>),
    Failed(anyhow::Error),
    Closed(Result<Option<Place>>),
}

/// What travels with a capture through the pipeline and comes back to the loop.
#[derive(Default)]
pub(super) struct Receipt {
    pub(super) robots: Option<Robots>,
    pub(super) bytes: u64,
    /// The memory that it is reckoned to take.
    weight: u64,
    /// Whether it will count towards `--max-urls`.
    is_counted: bool,
    /// A seed's host waits until the seed is absorbed, since a redirect may change the scope.
    lease: Option<(Lease, Contact, Instant)>,
}

/// What is done, in this order, each time that the frontier runs dry.
#[derive(Clone, Copy)]
enum Phase {
    Unlinked,
    LastTries,
    Coherence,
}

pub(super) struct Engine<'a> {
    plan: &'a Plan,
    state: State,
    gate: Gate,
    retry: RetryPolicy,
    fetcher: Arc<Fetcher>,
    conditions: Option<Arc<Conditions>>,
    pipeline: Pipeline,
    events: UnboundedSender<Event>,
    tasks: JoinSet<()>,
    log: CrawlLog,
    progress: Progress,
    phases: VecDeque<Phase>,
    is_last_try: bool,
    fetching: usize,
    /// URLs being fetched or written that will count towards `--max-urls`.
    uncounted: u64,
    uncounted_bytes: u64,
    unwritten: usize,
    unwritten_bytes: u64,
    disk_checked_at: u64,
    lacks_room: bool,
    began: Instant,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        state: State,
        fetcher: Fetcher,
        pipeline: Pipeline,
        recorder: Arc<Recorder>,
        events: UnboundedSender<Event>,
        is_quiet: bool,
    ) -> Result<Self> {
        let (options, archive) = (&plan.options, state.past.archive.clone());
        let folder = archive.collection().crawl_folder(&plan.crawl);
        let coherence = (options.coherence == Some(true)).then_some(Phase::Coherence);
        Ok(Self {
            gate: Gate::new(options.robots.unwrap_or_default(), state.site.follows_links(), &options.resolver()),
            retry: RetryPolicy::new(options.retries()),
            fetcher: fetcher.into(),
            conditions: Conditions::new(plan, archive, recorder).map(Arc::new),
            tasks: JoinSet::new(),
            log: CrawlLog::open(&folder)?,
            progress: Progress::new(&plan.job, &folder, &state.tally, is_quiet),
            phases: [Phase::Unlinked, Phase::LastTries].into_iter().chain(coherence).collect(),
            is_last_try: false,
            fetching: 0,
            uncounted: 0,
            uncounted_bytes: 0,
            unwritten: 0,
            unwritten_bytes: 0,
            disk_checked_at: 0,
            lacks_room: false,
            began: Instant::now(),
            plan,
            state,
            pipeline,
            events,
        })
    }

    pub(super) async fn run(mut self, mut inbox: UnboundedReceiver<Event>, stop: Stop) -> Result<Summary> {
        let ended = self.crawl(&mut inbox, stop).await;
        self.tasks.abort_all();
        let outcome = match ended {
            Ok(outcome) => outcome,
            Err(Ended::WriterGone(error)) => return Err(error),
            Err(Ended::Error(error)) => {
                // The file is still closed in good order. What was not absorbed, the next run replays.
                self.pipeline.close(None);
                while inbox.recv().await.is_some_and(|event| !matches!(event, Event::Closed(_))) {}
                return Err(error);
            }
        };
        let deadline = tokio::time::Instant::now() + DRAIN;
        let mut is_closing = false;
        loop {
            if !is_closing && (self.unwritten == 0 || tokio::time::Instant::now() >= deadline) {
                self.pipeline.close(Some(Note::CrawlEnd(CrawlEnd {
                    crawl: self.plan.crawl.clone(),
                    time: Timestamp::now(),
                    outcome,
                    sources: self.state.harvest.reports(),
                })));
                is_closing = true;
            }
            match tokio::time::timeout(TICK, inbox.recv()).await.ok().flatten() {
                Some(Event::Closed(place)) => break self.state.commit(place?)?,
                Some(event @ (Event::Appended(_) | Event::Synced(_))) => {
                    self.handle(event).map_err(Ended::into_error)?
                }
                _ => {}
            }
        }
        self.log.flush()?;
        self.progress.finish(&self.state);
        Summary::new(self.plan, &self.state, outcome, self.began.elapsed())
    }

    async fn crawl(&mut self, inbox: &mut UnboundedReceiver<Event>, mut stop: Stop) -> Result<Outcome, Ended> {
        let budget = self.plan.options.budget();
        let mut tick = Instant::now();
        let sleep = tokio::time::sleep(Duration::ZERO);
        tokio::pin!(sleep);
        loop {
            let now = Instant::now();
            if stop.is_asked() {
                return Ok(Outcome::Interrupted);
            }
            let taken = self.state.tally.bytes + self.uncounted_bytes;
            if now >= tick || taken > self.disk_checked_at + DISK_CHECK_BYTES {
                self.disk_checked_at = taken;
                self.lacks_room |= self.would_fill_disk(self.uncounted_bytes);
            }
            if self.lacks_room {
                return Ok(Outcome::LowDisk);
            }
            if now >= tick {
                tick = now + TICK;
                self.progress.show(&self.state, self.retry.is_offline(), now);
                if budget.time.is_some_and(|time| now - self.began >= time) {
                    return Ok(Outcome::Limited);
                }
            }
            let next = self.dispatch(now)?;
            if next.is_none() && self.fetching == 0 && self.unwritten == 0 {
                if self.is_over_budget() || !self.start_phase()? {
                    let has_more = self.state.frontier.pending() > 0 || self.is_over_budget() && self.start_phase()?;
                    return Ok(match self.state.harvest.reports().iter().all(|source| source.coverage.is_complete()) {
                        _ if has_more => Outcome::Limited,
                        true => Outcome::Finished,
                        false => Outcome::BrokenOff,
                    });
                }
                continue;
            }
            sleep.as_mut().reset(next.map_or(tick, |next| next.min(tick)).into());
            tokio::select! {
                biased;
                Some(event) = inbox.recv() => self.handle(event)?,
                () = &mut sleep => {}
                () = stop.asked() => {}
            }
            for _ in 0..64 {
                let Ok(event) = inbox.try_recv() else { break };
                self.handle(event)?;
            }
        }
    }

    fn would_fill_disk(&self, more: u64) -> bool {
        let usual = |total: u64| (total / 20).clamp(4_000_000, 1_000_000_000);
        fs4::statvfs(self.state.past.archive.collection().root()).is_ok_and(|disk| {
            let reserve = self.plan.options.budget().min_free_space.unwrap_or_else(|| usual(disk.total_space()));
            disk.total_space() > 0 && disk.available_space() < reserve.saturating_add(more)
        })
    }

    fn is_over_budget(&self) -> bool {
        let (budget, tally) = (self.plan.options.budget(), &self.state.tally);
        budget.urls.is_some_and(|urls| tally.urls + self.uncounted >= urls)
            || budget.bytes.is_some_and(|bytes| tally.bytes + self.uncounted_bytes >= bytes)
    }

    /// Goes on to the next phase that has something to fetch. Returns whether there is one.
    fn start_phase(&mut self) -> Result<bool> {
        while let Some(phase) = self.phases.pop_front() {
            let state = &mut self.state;
            let has_work = match phase {
                Phase::Unlinked => state.take_up_the_past(self.plan.kind)?,
                Phase::LastTries => {
                    self.gate.forgive();
                    self.is_last_try = true;
                    state.frontier.open_deferred() && state.frontier.pending() > 0
                }
                Phase::Coherence => super::coherence::offer(self.plan, state)?,
            };
            if has_work {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts every fetch that is due. Returns when the next one is, if any is.
    fn dispatch(&mut self, now: Instant) -> Result<Option<Instant>> {
        for work in if self.unwritten < MAX_UNWRITTEN { self.state.advance_works()? } else { Vec::new() } {
            self.unwritten += 1;
            self.pipeline.note(Note::Work(work.into()));
        }
        let connections = self.plan.options.connections();
        while self.fetching < connections
            && self.unwritten < MAX_UNWRITTEN
            && self.unwritten_bytes < MAX_UNWRITTEN_BYTES
            && !self.is_over_budget()
        {
            match self.state.frontier.next(now)? {
                Next::Fetch(lease, task) => match self.screen(*task, now)? {
                    Some(task) => self.fetch(lease, task),
                    None => self.state.frontier.release(lease, Contact::None, now),
                },
                Next::Wait(until) => return Ok(Some(until)),
                Next::Idle => break,
            }
        }
        Ok(None)
    }

    /// Returns `task` if it is to be fetched now. Scope, traps and robots.txt may have changed since it was queued.
    fn screen(&mut self, task: Task, now: Instant) -> Result<Option<Task>> {
        if task.is_errand {
            return Ok(Some(task));
        }
        let (request, State { site, frontier, works, .. }) = (&task.request, &mut self.state);
        let is_for_a_work = works.as_ref().is_some_and(|works| !site.follows_links() || works.awaits(&request.target));
        let reason = match (site.scope.refusal(request), site.suspicion(request)) {
            (Some(refusal @ (Refusal::Excluded(_) | Refusal::Rejected(_))), _) => {
                Reason::at(request.url(), ReasonCode::Excluded, format!("It is {refusal}."))
            }
            (Some(_), _) if works.is_none() => {
                return Ok(frontier.finish(&request.target, task.rank, None).map(|()| None)?);
            }
            (_, Suspicion::Cut(pattern)) if !is_for_a_work => Reason::at(
                request.url(),
                ReasonCode::Trap,
                format!("URLs like {pattern} keep yielding the same content; name one as a seed to take it."),
            ),
            _ => match self.gate.admit(&task, frontier, now) {
                Passage::Open => return Ok(Some(task)),
                Passage::Held => return Ok(None),
                Passage::HostAbsent(reason)
                    if reason.code != ReasonCode::PrivateAddress && self.gets_a_last_try(&task) =>
                {
                    return self.defer(task).map(|()| None);
                }
                Passage::Barred(reason) | Passage::HostAbsent(reason) => reason,
            },
        };
        let fetch = Fetch::not_made(task.request, reason);
        self.record(Job { fetch, exchange: None, truncated: None, copy: None, receipt: Receipt::default() });
        Ok(None)
    }

    /// A work needs its verdict while its cookies last, so only a site's URLs wait for the end of the crawl.
    fn gets_a_last_try(&self, task: &Task) -> bool {
        let is_awaited = self.state.works.as_ref().is_some_and(|works| works.awaits(&task.request.target));
        self.state.site.follows_links() && !self.is_last_try && !task.is_errand && !is_awaited
    }

    fn defer(&mut self, task: Task) -> Result<()> {
        let retries = task.retries.max(self.plan.options.retries().most);
        Ok(self.state.frontier.requeue(&Task { retries, ..task }, Lane::Deferred)?)
    }

    fn fetch(&mut self, lease: Lease, task: Task) {
        self.fetching += 1;
        self.uncounted += u64::from(!task.is_errand);
        let (fetcher, events, conditions) =
            (self.fetcher.clone(), self.events.clone(), self.conditions.clone().filter(|_| !task.is_errand));
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(async move {
            let copy =
                conditions.and_then(|conditions| tokio::task::block_in_place(|| conditions.copy_for(&task.request)));
            let fetched = fetcher.fetch(&task.request, copy.as_ref().map_or(&[], |copy| &copy.validators)).await;
            let _ = events.send(Event::Fetched(Box::new((lease, task, fetched, copy))));
        });
    }

    fn record(&mut self, mut job: Job) {
        let length = job.exchange.as_ref().map_or(0, |exchange| exchange.reply.len());
        // A spooled body is copied twice more: into its record, and with that into the archive.
        if length > MAX_WEIGHT && self.would_fill_disk(length * 2) {
            self.lacks_room = true;
            return;
        }
        // The links of a page may take several times its size.
        let is_page = job
            .exchange
            .as_ref()
            .and_then(|exchange| exchange.head.as_ref()?.get("content-type"))
            .is_some_and(|media_type| media_type.contains("ml"));
        job.receipt.weight = (length * if is_page { 3 } else { 1 }).min(MAX_WEIGHT);
        job.receipt.bytes = length;
        self.uncounted_bytes += length;
        self.unwritten += 1;
        self.unwritten_bytes += job.receipt.weight;
        self.uncounted += u64::from(job.receipt.is_counted);
        self.pipeline.record(job);
    }

    fn handle(&mut self, event: Event) -> Result<(), Ended> {
        match event {
            Event::Fetched(event) => {
                let (lease, task, fetched, copy) = *event;
                let folder = self.state.past.archive.collection().state_folder();
                let fetched = fetched.with_context(|| {
                    format!("cannot spool a download in {}; make room, then run `fingerpost resume`", folder.display())
                })?;
                self.fetched(lease, task, fetched, copy)?;
            }
            Event::Appended(event) => self.appended(event.0, &event.1, event.2)?,
            Event::Synced(place) => self.log.flush().and_then(|()| self.state.commit(place))?,
            Event::Failed(error) => return Err(error.into()),
            Event::Closed(result) => {
                return Err(Ended::WriterGone(
                    result.err().unwrap_or_else(|| anyhow::anyhow!("the writer stopped early")),
                ));
            }
        }
        Ok(())
    }

    /// Frees the host, decides on another attempt, and sends what came back on to the archive.
    fn fetched(&mut self, lease: Lease, task: Task, fetched: Fetched, copy: Option<StoredCopy>) -> Result<()> {
        let now = Instant::now();
        self.fetching -= 1;
        self.uncounted -= u64::from(!task.is_errand);
        if !task.is_errand {
            self.gate.observe(task.request.url(), fetched.failure.as_ref().filter(|_| fetched.exchange.is_none()));
        }
        let (contact, sequel) = (retry::contact(&fetched), self.retry.sequel(&task, &fetched, now));
        for robots in self.retry.witnesses.drain(..) {
            self.state.frontier.errand(Task::new(super::gate::errand(&task.request, robots)));
        }
        let standing = match sequel {
            Sequel::Retry(wait) | Sequel::AwaitNetwork(wait) => {
                let retries = task.retries + u32::from(matches!(sequel, Sequel::Retry(_)));
                self.state.frontier.retry(Task { retries, ..task.clone() }, now + wait);
                Standing::Retrying
            }
            Sequel::Exhausted if self.gets_a_last_try(&task) => {
                self.defer(Task { retries: task.retries + 1, ..task.clone() })?;
                Standing::Deferred
            }
            Sequel::Exhausted | Sequel::None => Standing::Final,
        };
        let mut receipt = Receipt { is_counted: standing == Standing::Final && !task.is_errand, ..Receipt::default() };
        if standing == Standing::Final && self.state.site.follows_links() && task.request.route.path.purpose().is_none()
        {
            receipt.lease = Some((lease, contact, now));
        } else {
            self.state.frontier.release(lease, contact, now);
        }
        let Fetched { time, took, exchange, truncated, failure } = fetched;
        if exchange.is_some() || standing == Standing::Final {
            let failure = failure.map(|failure| Reason::at(task.request.url(), failure.code, failure.message));
            let (millis, retries) = (took.as_millis() as u64, task.retries.min(self.plan.options.retries().most + 1));
            let fetch = Fetch { request: task.request, time, millis, retries, standing, response: None, failure };
            self.record(Job { fetch, exchange, truncated, copy, receipt });
        }
        Ok(())
    }

    fn appended(&mut self, note: Note, place: &Place, receipt: Receipt) -> Result<()> {
        self.unwritten -= 1;
        self.unwritten_bytes -= receipt.weight;
        self.uncounted_bytes -= receipt.bytes;
        self.uncounted -= u64::from(receipt.is_counted);
        if let Note::Capture { capture, original, .. } = &note {
            let fetch = &capture.fetch;
            self.log.write(fetch, original.is_some(), self.plan.seeds.get(fetch.request.route.seed as usize))?;
            if fetch.standing == Standing::Final && fetch.request.route.path.purpose() == Some(Hop::Prerequisite) {
                self.gate.answer(fetch, receipt.robots, &mut self.state.frontier, Instant::now());
            }
        }
        self.state.absorb(note, place)?;
        self.state.tally.warnings.drain(..).for_each(|warning| self.progress.warn(&warning));
        if let Some((lease, contact, at)) = receipt.lease {
            self.state.frontier.release(lease, contact, at);
        }
        Ok(())
    }
}

/// Why the loop ended without an outcome.
enum Ended {
    Error(anyhow::Error),
    /// The writer failed. Its file stays open, for the next run to mend.
    WriterGone(anyhow::Error),
}

impl Ended {
    fn into_error(self) -> anyhow::Error {
        let (Self::Error(error) | Self::WriterGone(error)) = self;
        error
    }
}

impl From<anyhow::Error> for Ended {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}
