//! `capture --frontier` and `join`: from a command to a place among the workers of a shared crawl.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use clap::Args;
use fingerpost_collection::{Collection, Job};
use fingerpost_frontier::{Database, SharedCrawl, SharedStatus, WorkerState};
use fingerpost_model::{CrawlId, JobKind};

use super::{
    Manner,
    crawl::{Given, Operator, check, id_after, plan_of},
    seeds::Seeds,
};
use crate::{
    Exit, Usage,
    crawl::{Membership, Plan, Summary, Worker, open_database},
    output::{Out, count, printable, size},
    settings::Options,
    stop::Stop,
};

/// The options in which workers may differ: they are about a machine, and not about what the crawl holds.
const OWN_OPTIONS: [&str; 15] = [
    "header",
    "cookies",
    "netrc",
    "cacert",
    "proxy",
    "connect-to",
    "connections",
    "max-rate",
    "max-bandwidth",
    "max-time",
    "min-free-space",
    "warc-size",
    "warc-prefix",
    "no-dedup",
    "metrics",
];
/// The options that may be changed for all workers while a crawl is unfinished.
const LIMITS: [&str; 5] = ["max-urls", "max-bytes", "max-host-urls", "max-host-bytes", "max-host-time"];
/// How long `join` waits for a `capture` that was started at the same moment.
const FIRST_WORKER: Duration = Duration::from_secs(5);

fn connect(url: &str, stop: &Stop) -> Result<Database> {
    let stop = stop.clone();
    open_database(url, Arc::new(move || stop.is_asked()))
}

/// Refuses what cannot be shared.
pub(super) fn check_sharing(options: &Options, kind: JobKind) -> Result<()> {
    let refusal = match &options.frontier {
        None if options.lease.is_some() => {
            "--lease is for a shared capture; add --frontier, or leave it out".to_owned()
        }
        Some(_) if kind != JobKind::Capture => format!(
            "--frontier is only for `capture`: `{kind}` is bound by politeness, and more machines would not make it faster; leave it out"
        ),
        Some(_) if options.works == Some(true) || options.coherence == Some(true) => {
            "--works and --coherence need the whole crawl on one machine; leave them or --frontier out".to_owned()
        }
        Some(_) if options.lease() < Duration::from_secs(1) => "--lease is too short; give at least 1s".to_owned(),
        Some(url) => return open_database(url, Arc::new(|| false)).map(drop),
        None => return Ok(()),
    };
    bail!(Usage(refusal))
}

/// Puts the crawl of `plan` in the database, or finds it there unfinished, and makes the folder one of its workers.
pub(super) fn begin(operator: &Operator, plan: Plan, url: &str) -> Result<Plan> {
    let mut database = connect(url, &operator.stop)?;
    let settings = toml::to_string(&Options { metrics: None, ..plan.options.without_secrets() }.to_table()?)?;
    let id = loop {
        let newest = database.newest()?;
        if let Some(id) = &newest
            && !database.status(id)?.is_finished()
        {
            let running = database.crawl(id)?;
            if (&running.job, &running.seeds) != (&plan.job, &plan.seeds) {
                bail!(
                    "{} has an unfinished crawl with other seeds, {id} of job {}; finish it with `join`, or `resume` and a higher limit, or give it up with DROP SCHEMA {} CASCADE",
                    database.address(),
                    running.job,
                    running.schema()
                );
            }
            let (ours, theirs) = (plan.options.without_secrets().to_table()?, running.settings.parse::<toml::Table>()?);
            refuse_changes(theirs.keys().filter(|key| !ours.contains_key(*key)))?;
            amend(&mut database, &running, ours)?;
            tracing::info!("Joining crawl {id}, which has the same seeds and is not finished.");
            break running.id;
        }
        let id = id_after(newest.as_ref()).max(plan.crawl.clone());
        let (job, seeds, settings, lease) =
            (plan.job.clone(), plan.seeds.clone(), settings.clone(), plan.options.lease());
        let crawl = SharedCrawl { id, job, seeds, settings, lease };
        if database.begin(&crawl, newest.as_ref())? {
            break crawl.id;
        }
    };
    Membership::enter(operator.custody.collection(), &id, &plan.job, database.address())?;
    tracing::info!("More machines can work on it with: fingerpost join {} -o DIR", database.address());
    Ok(Plan { crawl: id, ..plan })
}

/// A narrower scope would drop what others have queued, and a shorter delay would hurry some hosts.
fn refuse_changes<'a>(mut keys: impl Iterator<Item = &'a String>) -> Result<()> {
    match keys.find(|key| !OWN_OPTIONS.contains(&key.as_str()) && !LIMITS.contains(&key.as_str())) {
        Some(key) => {
            bail!(Usage(format!("--{key} cannot change in a shared crawl; keep it as the first `capture` had it")))
        }
        None => Ok(()),
    }
}

/// Makes the limits in `given` the crawl's.
fn amend(database: &mut Database, crawl: &SharedCrawl, given: toml::Table) -> Result<()> {
    let mut settings: toml::Table = crawl.settings.parse()?;
    refuse_changes(given.iter().filter(|(key, value)| settings.get(*key) != Some(value)).map(|(key, _)| key))?;
    settings.extend(given.into_iter().filter(|(key, _)| LIMITS.contains(&key.as_str())));
    Ok(database.amend(&crawl.id, &toml::to_string(&settings)?)?)
}

/// The folder's membership of the crawl `id`, and its database. `None` if that crawl is not shared.
fn reach(operator: &Operator, id: &CrawlId, options: &Options) -> Result<Option<(Membership, Database)>> {
    let Some(membership) = Membership::read(operator.custody.collection(), id)? else {
        if options.frontier.is_some() {
            bail!(Usage(
                "--frontier shares only a new `capture`, and this crawl runs on one machine; leave it out".into()
            ));
        }
        return Ok(None);
    };
    let database = connect(options.frontier.as_ref().unwrap_or(&membership.frontier), &operator.stop)?;
    Ok(Some((membership, database)))
}

/// Takes in the options that a command gives to go on with the crawl `id`, if that is shared.
pub(super) fn take_given(operator: &Operator, id: &CrawlId, given: &Options) -> Result<()> {
    let Some((_, mut database)) = reach(operator, id, given)? else { return Ok(()) };
    let crawl = database.crawl(id)?;
    amend(&mut database, &crawl, given.without_secrets().to_table()?)
}

/// The worker that the folder is in the crawl of `plan`, and that plan as all workers have it.
pub(super) fn worker_for(operator: &Operator, plan: &Plan) -> Result<Option<(Worker, Plan)>> {
    let Some((membership, mut database)) = reach(operator, &plan.crawl, &plan.options)? else { return Ok(None) };
    let (collection, crawl) = (operator.custody.collection(), database.crawl(&plan.crawl)?);
    let is_own = |(key, _): &(String, toml::Value)| OWN_OPTIONS.contains(&key.as_str());
    let shared = crawl.settings.parse::<toml::Table>()?.into_iter().filter(|setting| !is_own(setting));
    let settings = shared.chain(plan.options.to_table()?.into_iter().filter(is_own)).collect();
    let plan =
        Plan { seeds: crawl.seeds.clone(), options: Options::from_table(settings, collection.root())?, ..plan.clone() };
    // Another worker may have raised a limit, and a recrawl of the merged collection goes by the job.
    let jobs = collection.jobs()?;
    jobs.iter().filter(|job| job.name == plan.job).try_for_each(|job| operator.save(job, &plan.options))?;
    Ok(Some((Worker::new(database, crawl, membership.worker, collection), plan)))
}

#[derive(Args)]
pub struct Join {
    /// The database that `capture --frontier` was given
    #[arg(value_name = "POSTGRES_URL")]
    database: String,
    /// This worker's own folder; it is made if it is not there
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Have all that this worker fetched fetched again, since its folder is lost; `status` names the workers
    #[arg(long, value_name = "WORKER")]
    lost: Vec<String>,
    #[command(flatten)]
    given: Given,
}

impl Join {
    pub fn run(&self, manner: Manner) -> Result<Exit> {
        let ((given, _), stop) = (self.given.read()?, Stop::listen()?);
        if let Some(key) = given.to_table()?.keys().find(|key| !OWN_OPTIONS.contains(&key.as_str())) {
            bail!(Usage(format!(
                "--{key} is the same for all workers, and `capture --frontier` sets it; leave it out"
            )));
        }
        let mut database = connect(&self.database, &stop)?;
        let crawl = wait_for_crawl(&mut database, &stop)?;
        let shared = Options::from_table(crawl.settings.parse()?, &self.output)?;
        let options = Options { frontier: Some(self.database.clone()), ..shared.overlaid(&given)? };
        if self.given.dry_run {
            return super::crawl::dry_run(JobKind::Capture, &crawl.seeds, &options, manner.format).map(|()| Exit::Done);
        }
        check(&options, JobKind::Capture)?;
        self.check_lost(&database.status(&crawl.id)?)?;

        let operator = Operator::take_over(&Collection::open_or_create(&self.output)?, &stop, manner)?;
        let collection = operator.custody.collection();
        let job = job_of(&crawl, collection)?;
        let membership = Membership::enter(collection, &crawl.id, &crawl.job, database.address())?;
        operator.save(&job, &options)?;
        let mut seeds = Seeds::new(JobKind::Capture);
        crawl.seeds.iter().for_each(|seed| _ = seeds.add(seed, String::new));
        let SharedCrawl { id, job, seeds: lines, .. } = crawl.clone();
        let worker = Worker::new(database, crawl, membership.worker, collection);
        for lost in &self.lost {
            let mut frontier = worker.join(&options)?;
            tracing::info!("{} of worker {lost} will be fetched again.", count(frontier.fetch_again(lost)?, "URL"));
            frontier.leave()?;
        }
        let kind = JobKind::Capture;
        let plan = Plan { crawl: id, job, kind, recrawl: false, seeds: lines, named: seeds.named, options };
        Ok(operator.perform(&plan)?.exit())
    }

    fn check_lost(&self, status: &SharedStatus) -> Result<()> {
        for lost in &self.lost {
            match status.workers.iter().find(|known| known.worker == *lost).map(|known| known.state) {
                None => bail!(Usage(format!(
                    "the crawl has no worker {lost:?}; `fingerpost status POSTGRES_URL` names them"
                ))),
                Some(WorkerState::Working) => {
                    bail!("worker {lost} is still working; stop it, or wait until its lease runs out")
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}

fn no_crawl(database: &Database) -> anyhow::Error {
    anyhow::anyhow!("{} has no crawl; start one with `fingerpost capture --frontier`", database.address())
}

fn wait_for_crawl(database: &mut Database, stop: &Stop) -> Result<SharedCrawl> {
    let began = Instant::now();
    loop {
        match database.newest()? {
            Some(id) => return Ok(database.crawl(&id)?),
            None if began.elapsed() < FIRST_WORKER && !stop.is_asked() => std::thread::sleep(FIRST_WORKER / 50),
            None => return Err(no_crawl(database)),
        }
    }
}

/// The folder's job of the crawl's name, with the crawl's seeds.
fn job_of(crawl: &SharedCrawl, collection: &Collection) -> Result<Job> {
    let (name, kind, seeds) = (crawl.job.clone(), JobKind::Capture, crawl.seeds.clone());
    match collection.jobs()?.into_iter().find(|job| job.name == name) {
        None => Ok(Job { name, kind, seeds, lists: Vec::new(), settings: toml::Table::new() }),
        Some(mut job) if job.kind == kind => {
            let known: std::collections::HashSet<String> =
                Seeds::of_job(&job, collection)?.0.lines.into_iter().collect();
            job.seeds.extend(seeds.into_iter().filter(|seed| !known.contains(seed)));
            Ok(job)
        }
        Some(job) => {
            bail!("job {name} of {} was made by `{}`; give -o another folder", collection.root().display(), job.kind)
        }
    }
}

/// How a crawl stands in the database at `url`: the one called `id`, or else the newest.
pub(super) fn look(url: &str, id: Option<&CrawlId>) -> Result<(SharedCrawl, SharedStatus)> {
    let began = Instant::now();
    let mut database = open_database(url, Arc::new(move || began.elapsed() > FIRST_WORKER * 4))?;
    let Some(id) = id.cloned().map_or_else(|| database.newest(), |id| Ok(Some(id)))? else {
        return Err(no_crawl(&database));
    };
    Ok((database.crawl(&id)?, database.status(&id)?))
}

pub(super) fn show_workers(status: &SharedStatus, out: &mut Out) -> Result<()> {
    for worker in &status.workers {
        let now = match worker.state {
            WorkerState::Working => format!("has {} with work", count(worker.hosts, "host")),
            _ => format!("last heard from {:.0} s ago", worker.silent_for),
        };
        out.line(format_args!(
            "    worker {}  {:<7}  {}  {}, {}; {now}",
            printable(&worker.worker),
            worker.state,
            printable(&worker.place),
            count(worker.urls, "URL"),
            size(worker.bytes)
        ))?;
    }
    Ok(())
}

/// Says which workers' files a merged crawl still lacks, and sums up each that has them all.
pub(super) fn after_import(operator: &Operator, has_new_files: bool) -> Result<Vec<String>> {
    let (archive, mut lacking) = (operator.archive()?, Vec::new());
    for crawl in archive.crawls()?.iter().filter(|crawl| !crawl.parts.is_empty()) {
        let absent = archive.absent_workers(crawl);
        let is_summed_up =
            Summary::read(archive.collection(), &crawl.id).is_some_and(|summary| summary.worker.is_none());
        if absent.is_empty() && (has_new_files || !is_summed_up) {
            let start = archive.start_of(crawl)?;
            let options = Options::from_table(start.settings.parse()?, archive.collection().root())?;
            crate::crawl::sum_up(&operator.custody, &plan_of(start, options), crawl)?;
        } else if !absent.is_empty() {
            tracing::warn!(
                "crawl {} is not whole yet: import the folder of worker {} too, or see `fingerpost join --lost`",
                crawl.id,
                absent.join(" and ")
            );
        }
        lacking.extend(absent);
    }
    Ok(lacking)
}
