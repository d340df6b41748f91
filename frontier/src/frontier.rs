//! The scheduler.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    path::Path,
    time::{Duration, Instant},
};

use fingerpost_model::{Target, host_key};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    Contact, HostBudget, Lane, Politeness, StoreError, Task,
    host::Host,
    queue::QueueId,
    seen::Mark,
    store::{Space, Store, key},
    task::{Fingerprint, fingerprint},
};

/// The most seen targets indexed in memory, at about 20 bytes each. Past it, idle hosts' indexes are dropped.
const MAX_LOADED: usize = 4_000_000;

/// The right to one connection to a host. It must come back through [`Frontier::release`].
#[derive(Debug)]
#[must_use]
pub struct Lease(u32);

/// What to do now.
#[derive(Debug)]
pub enum Next {
    /// Fetch this. The task must come back through `finish`, `retry`, `hold` or `requeue`.
    Fetch(Lease, Box<Task>),
    /// Nothing, until then or until something comes back.
    Wait(Instant),
    /// Nothing, until something comes back or is offered.
    Idle,
}

/// Why a host is not being fetched from, or that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Waiting {
    /// It is being fetched from.
    Fetching,
    /// Its robots.txt is not known yet.
    Robots,
    /// It is resting, by the delay rules.
    Delay,
    /// It is resting, as its robots.txt asks.
    CrawlDelay,
    /// It is resting, because it said 429 or 503.
    Overloaded,
    /// What is left waits for another attempt.
    Retry,
    /// Its budget is used up.
    Budget,
    /// It is ready, and waits for a free connection.
    Turn,
    /// Nothing is left.
    Done,
}

/// The state of one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostStatus {
    /// Its name.
    pub host: String,
    /// URLs not yet finished.
    pub queued: u64,
    /// URLs fetched.
    pub fetched: u64,
    /// Payload bytes fetched.
    pub bytes: u64,
    /// What it waits for.
    pub waiting: Waiting,
    /// The seconds of rest that it has left.
    pub rest: f64,
}

/// The queues and the seen set of one crawl.
pub struct Frontier {
    store: Store,
    politeness: Politeness,
    budget: HostBudget,
    hosts: Vec<Host>,
    ids: HashMap<String, u32>,
    dirty: Vec<u32>,
    /// Hosts that may have work, by when they will have rested. `None` is "now".
    schedule: BinaryHeap<Reverse<(Option<Instant>, u64, u32)>>,
    retries: BTreeMap<(Instant, u64), Task>,
    /// Breaks ties first come, first served.
    turn: u64,
    /// Tasks taken from their queues and not finished, and whether the store has them as such.
    active: HashMap<Fingerprint, (Vec<u8>, bool)>,
    pending: u64,
    deferred_is_open: bool,
    commits: u64,
}

impl Frontier {
    /// Opens the store in `folder`, or makes it. What was being fetched when it was last committed is due first.
    pub fn open(folder: &Path, politeness: Politeness, budget: HostBudget) -> Result<Self, StoreError> {
        let store = Store::open(folder)?;
        let (hosts, ids, dirty, schedule, retries, active) = Default::default();
        let (turn, pending, deferred_is_open, commits) = Default::default();
        let mut frontier = Self {
            store,
            politeness,
            budget,
            hosts,
            ids,
            dirty,
            schedule,
            retries,
            turn,
            active,
            pending,
            deferred_is_open,
            commits,
        };
        for entry in frontier.store.committed(Space::Host) {
            let host: Host = postcard::from_bytes(&entry?.1)?;
            frontier.pending += host.pending;
            frontier.ids.insert(host.name.clone(), frontier.hosts.len() as u32);
            frontier.hosts.push(host);
        }
        for entry in frontier.store.committed(Space::Active) {
            let (task, packed) = entry.and_then(|(_, packed)| Ok((Task::unpack(&packed)?.0, packed)))?;
            frontier.active.insert(fingerprint(&task.request.target), (packed, true));
            let id = frontier.id(task.request.url());
            frontier.hosts[id as usize].live.returned.push_back(task);
        }
        (0..frontier.hosts.len() as u32).for_each(|id| frontier.wake(id));
        Ok(frontier)
    }

    fn id(&mut self, url: &Url) -> u32 {
        let name = host_key(url);
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.hosts.len() as u32;
            self.ids.insert(name.to_owned(), id);
            self.hosts.push(Host { name: name.to_owned(), ..Host::default() });
            self.change(id);
            id
        })
    }

    /// The host, which the next commit will store.
    fn change(&mut self, id: u32) -> &mut Host {
        let host = &mut self.hosts[id as usize];
        if !std::mem::replace(&mut host.live.is_dirty, true) {
            self.dirty.push(id);
        }
        host
    }

    fn wake(&mut self, id: u32) {
        let host = &mut self.hosts[id as usize];
        if !host.live.is_scheduled && host.has_free_connection(&self.politeness) && host.has_work(self.deferred_is_open)
        {
            host.live.is_scheduled = true;
            self.turn += 1;
            self.schedule.push(Reverse((host.live.rested_at, self.turn, id)));
        }
    }

    fn mark(&mut self, id: u32, target: &Fingerprint) -> Result<Option<Mark>, StoreError> {
        let host = &mut self.hosts[id as usize];
        host.live.used = self.commits;
        host.seen.get(id, &self.store, target)
    }

    /// `None` if `target` was never offered; otherwise whether it is finished.
    pub fn is_finished(&mut self, target: &Target) -> Result<Option<bool>, StoreError> {
        let Some(id) = self.ids.get(host_key(&target.url)) else { return Ok(None) };
        Ok(self.mark(*id, &fingerprint(target))?.map(Mark::is_done))
    }

    /// Queues `task`, unless its target is known already. Returns whether it did.
    pub fn offer(&mut self, mut task: Task, lane: Lane) -> Result<bool, StoreError> {
        task.rank = task.rank.min(Mark::MAX_RANK);
        let (id, target) = (self.id(task.request.url()), fingerprint(&task.request.target));
        let known = self.mark(id, &target)?;
        if known.is_some_and(|mark| mark.rank() <= task.rank) {
            return Ok(false);
        }
        let is_new = u64::from(known.is_none_or(Mark::is_done));
        self.pending += is_new;
        let host = self.change(id);
        host.pending += is_new;
        host.seen.set(target, Mark::new(task.rank, false));
        host.lanes[lane as usize].push(&task)?;
        self.wake(id);
        Ok(true)
    }

    /// Fetches `task` ahead of everything else on its host, even while the host is held.
    pub fn errand(&mut self, task: Task) {
        let id = self.id(task.request.url());
        self.hosts[id as usize].live.errands.push_back(Task { is_errand: true, ..task });
        self.wake(id);
    }

    /// The next thing to do at time `now`.
    pub fn next(&mut self, now: Instant) -> Result<Next, StoreError> {
        while let Some(due) = self.retries.first_entry().filter(|due| due.key().0 <= now) {
            let task = due.remove();
            if task.is_errand { self.errand(task) } else { self.give_back(task) }
        }
        while let Some(&Reverse((_, _, id))) = self.schedule.peek().filter(|first| first.0.0 <= Some(now)) {
            self.schedule.pop();
            let host = &mut self.hosts[id as usize];
            host.live.is_scheduled = false;
            if host.live.rested_at > Some(now) {
                self.wake(id);
            } else if host.has_free_connection(&self.politeness)
                && let Some(task) = self.take(id, now)?
            {
                let live = &mut self.hosts[id as usize].live;
                live.busy += 1;
                live.first_fetch.get_or_insert(now);
                live.rested_at = Some(now);
                self.wake(id);
                return Ok(Next::Fetch(Lease(id), Box::new(task)));
            }
        }
        let wake_ups = self
            .schedule
            .peek()
            .and_then(|first| first.0.0)
            .into_iter()
            .chain(self.retries.keys().next().map(|due| due.0));
        Ok(wake_ups.min().map_or(Next::Idle, Next::Wait))
    }

    fn take(&mut self, id: u32, now: Instant) -> Result<Option<Task>, StoreError> {
        loop {
            let host = &mut self.hosts[id as usize];
            if !host.live.errands.is_empty() || host.live.holds > 0 || host.is_over(&self.budget, now) {
                return Ok(host.live.errands.pop_front());
            }
            let task = match (host.live.returned.pop_front(), host.first_lane(self.deferred_is_open)) {
                (Some(task), _) => Some(task),
                (None, Some(lane)) => host.lanes[lane].pop(QueueId { host: id, lane: lane as u8 }, &mut self.store)?,
                (None, None) => None,
            };
            let Some(task) = task else { return Ok(None) };
            self.change(id);
            let target = fingerprint(&task.request.target);
            // Replay may have finished it while it was queued, and a shorter route may have overtaken it.
            if self.mark(id, &target)? == Some(Mark::new(task.rank, false)) {
                let is_stored = self.active.get(&target).is_some_and(|(_, is_stored)| *is_stored);
                self.active.insert(target, (task.pack()?, is_stored));
                self.hosts[id as usize].live.underway += 1;
                return Ok(Some(task));
            }
        }
    }

    /// Frees the connection, and starts the host's rest.
    pub fn release(&mut self, lease: Lease, contact: Contact, now: Instant) {
        let live = &mut self.hosts[lease.0 as usize].live;
        live.busy -= 1;
        if let Some(rest) = live.politeness.as_deref().unwrap_or(&self.politeness).rest(contact, &mut live.slowed) {
            live.last_contact = Some(now);
            live.rested_at = live.rested_at.max(now.checked_add(rest.max(live.crawl_delay)));
        }
        self.wake(lease.0);
    }

    /// Ends the task's time out of the queues, and returns its host.
    fn come_back(&mut self, url: &Url) -> u32 {
        let id = self.id(url);
        let live = &mut self.hosts[id as usize].live;
        live.underway = live.underway.saturating_sub(1);
        id
    }

    fn give_back(&mut self, task: Task) {
        let id = self.come_back(task.request.url());
        self.hosts[id as usize].live.returned.push_back(task);
        self.wake(id);
    }

    fn deactivate(&mut self, target: &Fingerprint) {
        if let Some((_, true)) = self.active.remove(target) {
            self.store.set(key(Space::Active, &[target]), None);
        }
    }

    /// Marks `target` done. `bytes` is the size of what was fetched, if anything was.
    pub fn finish(&mut self, target: &Target, rank: u8, bytes: Option<u64>) -> Result<(), StoreError> {
        let (id, target, rank) = (self.come_back(&target.url), fingerprint(target), rank.min(Mark::MAX_RANK));
        let known = self.mark(id, &target)?;
        if known.is_none_or(|mark| !mark.is_done() && mark.rank() >= rank) {
            self.deactivate(&target);
            self.pending -= u64::from(known.is_some());
            let host = self.change(id);
            host.pending -= u64::from(known.is_some());
            host.seen.set(target, Mark::new(rank, true));
            host.fetched += u64::from(bytes.is_some());
            host.bytes += bytes.unwrap_or(0);
        }
        self.wake(id);
        Ok(())
    }

    /// Hands `task` out again at time `at`. Meanwhile its host goes on.
    pub fn retry(&mut self, task: Task, at: Instant) {
        self.turn += 1;
        self.retries.insert((at, self.turn), task);
    }

    /// Puts `task` at the back of `lane`.
    pub fn requeue(&mut self, task: &Task, lane: Lane) -> Result<(), StoreError> {
        let id = self.come_back(task.request.url());
        self.deactivate(&fingerprint(&task.request.target));
        self.change(id).lanes[lane as usize].push(task)?;
        self.wake(id);
        Ok(())
    }

    /// Starts to serve [`Lane::Deferred`]. Returns whether that is news.
    pub fn open_deferred(&mut self) -> bool {
        let was_open = std::mem::replace(&mut self.deferred_is_open, true);
        (0..self.hosts.len() as u32).for_each(|id| self.wake(id));
        !was_open
    }

    /// Takes `task` back, and serves only errands on its host until [`Self::unhold`].
    pub fn hold(&mut self, task: Task) {
        let id = self.id(task.request.url());
        self.hosts[id as usize].live.holds += 1;
        self.give_back(task);
    }

    /// Ends one [`Self::hold`] on the host of `url`, which from now on rests for at least `crawl_delay`.
    pub fn unhold(&mut self, url: &Url, crawl_delay: Option<Duration>) {
        let id = self.id(url);
        let live = &mut self.hosts[id as usize].live;
        live.holds = live.holds.saturating_sub(1);
        live.crawl_delay = live.crawl_delay.max(crawl_delay.unwrap_or_default());
        live.rested_at = live.rested_at.max(live.last_contact.map(|contact| contact + live.crawl_delay));
        self.wake(id);
    }

    /// Gives the host of `url` delay rules of its own.
    pub fn set_politeness(&mut self, url: &Url, politeness: Politeness) {
        let id = self.id(url);
        self.hosts[id as usize].live.politeness = Some(Box::new(politeness));
    }

    /// The number of targets offered and not finished.
    pub fn pending(&self) -> u64 {
        self.pending
    }

    /// The number of hosts that something has been fetched from.
    pub fn host_count(&self) -> usize {
        self.hosts.iter().filter(|host| host.fetched > 0).count()
    }

    /// The state of the `count` hosts that `measure`, given their queued and fetched URLs, puts highest above zero.
    pub fn busiest_hosts(&self, count: usize, measure: fn(u64, u64) -> u64, now: Instant) -> Vec<HostStatus> {
        let rank = |host: &&Host| Reverse(measure(host.pending, host.fetched));
        let mut hosts: Vec<&Host> = self.hosts.iter().filter(|host| rank(host).0 > 0).collect();
        if hosts.len() > count {
            hosts.select_nth_unstable_by_key(count, rank);
            hosts.truncate(count);
        }
        hosts.sort_by_key(rank);
        let statuses = hosts.into_iter().map(|host| {
            let (live, rest) = (&host.live, host.live.rested_at.map_or(Duration::ZERO, |at| at.duration_since(now)));
            let waiting = match () {
                () if live.busy > 0 => Waiting::Fetching,
                () if host.pending == 0 => Waiting::Done,
                () if host.is_over(&self.budget, now) => Waiting::Budget,
                () if !rest.is_zero() && !live.slowed.is_zero() => Waiting::Overloaded,
                () if live.holds > 0 => Waiting::Robots,
                () if !host.has_work(self.deferred_is_open) => Waiting::Retry,
                () if rest.is_zero() => Waiting::Turn,
                () if live.crawl_delay.is_zero() => Waiting::Delay,
                () => Waiting::CrawlDelay,
            };
            let (queued, fetched, bytes) = (host.pending, host.fetched, host.bytes);
            HostStatus { host: host.name.clone(), queued, fetched, bytes, waiting, rest: rest.as_secs_f64() }
        });
        statuses.collect()
    }

    /// A value that the owner keeps beside the queues, so that one commit covers both.
    pub fn note(&self, name: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.get(&key(Space::Note, &[name]))
    }

    /// Sets or removes a note.
    pub fn set_note(&mut self, name: &[u8], value: Option<Vec<u8>>) {
        self.store.set(key(Space::Note, &[name]), value);
    }

    /// The name and value of the first note whose name sorts after `name`.
    pub fn note_after(&self, name: &[u8]) -> Result<Option<crate::store::Pair>, StoreError> {
        let next = self.store.next_after(&key(Space::Note, &[name]))?;
        Ok(next.and_then(|(key, value)| Some((key.strip_prefix(&[Space::Note as u8])?.to_vec(), value))))
    }

    /// Stores everything since the last commit, all or nothing. Call it only when the archive has made durable
    /// every record that led to a call since then.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        for id in std::mem::take(&mut self.dirty) {
            let host = &mut self.hosts[id as usize];
            for (lane, queue) in host.lanes.iter_mut().enumerate() {
                queue.spill(QueueId { host: id, lane: lane as u8 }, &mut self.store);
            }
            host.seen.spill(id, &mut self.store);
            host.live.is_dirty = false;
            self.store.set(key(Space::Host, &[&id.to_be_bytes()]), Some(postcard::to_stdvec(host)?));
        }
        for (target, (packed, is_stored)) in self.active.iter_mut().filter(|(_, (_, is_stored))| !is_stored) {
            self.store.set(key(Space::Active, &[target]), Some(packed.clone()));
            *is_stored = true;
        }
        self.store.commit()?;
        self.unload_idle_hosts();
        self.commits += 1;
        Ok(())
    }

    fn unload_idle_hosts(&mut self) {
        let mut loaded: usize = self.hosts.iter().map(|host| host.seen.loaded()).sum();
        if loaded > MAX_LOADED {
            let in_use = |host: &Host| host.live.used == self.commits && host.seen.loaded() > 1024;
            let mut idle: Vec<_> = self.hosts.iter_mut().filter(|host| !in_use(host)).collect();
            idle.sort_by_key(|host| host.live.used);
            for host in idle {
                if loaded > MAX_LOADED / 4 * 3 {
                    loaded -= host.seen.loaded();
                    host.seen.unload();
                }
            }
        }
    }
}
