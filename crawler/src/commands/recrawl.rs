//! `recrawl`: every job again, once or on a schedule.

use anyhow::{Result, anyhow, bail};
use clap::Args;
use croner::Cron;
use fingerpost_collection::{Collection, Job};
use fingerpost_model::Outcome;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};

use super::{
    Manner,
    crawl::{Given, Operator, dry_run, job_options, unfinished},
    reading::chosen_jobs,
    seeds::Seeds,
};
use crate::{
    Exit, Usage,
    cli::Folder,
    crawl::{Plan, Summary},
    fetch::Fetcher,
    output::seconds,
    settings::{HttpUrl, Options, Time},
    stop::Stop,
};

/// How soon a scheduled round that could not be made is tried again, at the latest.
const AFTER_FAILURE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Args)]
pub struct Recrawl {
    #[command(flatten)]
    pub folder: Folder,
    /// Ask servers whether each URL has changed, and trust a 304 [default: only for a work's files]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, value_name = "BOOL")]
    pub conditional: Option<bool>,
    /// Check pages that keep not changing less often, but at least in every eighth crawl
    #[arg(long)]
    pub adaptive: bool,
    /// Keep running, and recrawl this often
    #[arg(long, value_name = "DURATION", conflicts_with = "cron")]
    pub every: Option<Time>,
    /// Keep running, and recrawl at these local times, such as '0 3 * * 1'
    #[arg(long, value_name = "EXPR", value_parser = read_cron)]
    pub cron: Option<Cron>,
    /// Post each crawl's summary to this URL, as JSON
    #[arg(long, value_name = "URL")]
    pub notify: Option<HttpUrl>,
    #[command(flatten)]
    pub given: Given,
}

fn read_cron(text: &str) -> Result<Cron, String> {
    text.parse().map_err(|error| format!("{error}; write minute, hour, day, month and weekday, such as '0 3 * * 1'"))
}

pub fn dry_run_jobs(collection: &Collection, jobs: &[Job], given: &Options, manner: Manner) -> Result<Exit> {
    for job in jobs {
        dry_run(
            job.kind,
            &Seeds::of_job(job, collection)?.0.lines,
            &job_options(job, collection)?.overlaid(given)?,
            manner.format,
        )?;
    }
    Ok(Exit::Done)
}

impl Recrawl {
    pub fn run(&self, manner: Manner) -> Result<Exit> {
        let ((given, _), collection) = (self.given.read()?, Collection::open(&self.folder.dir)?);
        let jobs = chosen_jobs(&collection, &self.folder)?;
        if jobs.is_empty() {
            bail!(
                "{} has no jobs to run again; start one with `fingerpost capture` or `ingest`",
                collection.root().display()
            );
        }
        if self.every.as_ref().is_some_and(|every| every.value.is_zero()) {
            bail!(Usage("--every needs a duration longer than 0, such as 7d".to_owned()));
        }
        if self.given.dry_run {
            return dry_run_jobs(&collection, &jobs, &given, manner);
        }
        let stop = Stop::listen()?;
        if self.every.is_none() && self.cron.is_none() {
            return self.round(&collection, &given, &stop, manner);
        }
        // The archive remembers the last round, so after any downtime exactly one is overdue.
        let mut crawls = collection.archive()?.crawls()?;
        crawls.retain(|crawl| jobs.iter().any(|job| job.name == crawl.job) && (crawl.recrawl || self.cron.is_some()));
        let last = crawls
            .last()
            .filter(|last| matches!(last.ended, Some((_, Outcome::Finished | Outcome::Limited | Outcome::BrokenOff))));
        let mut due = last.map_or(Ok(Timestamp::now()), |last| self.next_after(last.started))?;
        loop {
            tracing::info!("The next recrawl is at {}.", seconds(due.max(Timestamp::now())));
            if !stop.sleep_until(due) {
                return Ok(Exit::Done);
            }
            due = self.next_after(Timestamp::now())?;
            match self.round(&collection, &given, &stop, manner) {
                Ok(Exit::Interrupted) => return Ok(Exit::Interrupted),
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!("this round could not be made: {error:#}");
                    due = due.min(Timestamp::now() + AFTER_FAILURE);
                }
            }
        }
    }

    fn next_after(&self, time: Timestamp) -> Result<Timestamp> {
        let by_cron = |cron: &Cron| {
            cron.find_next_occurrence(&time.to_zoned_datetime(TimeZone::system()), false).map(|next| next.timestamp())
        };
        match (&self.cron, &self.every) {
            (Some(cron), _) => {
                by_cron(cron).map_err(|error| anyhow!(Usage(format!("--cron names no time that will come: {error}"))))
            }
            (None, every) => Ok(time.checked_add(every.as_ref().map(|every| every.value).unwrap_or_default())?),
        }
    }

    /// Recrawls each job. The collection is locked only meanwhile, so other commands can write between rounds.
    pub fn round(&self, collection: &Collection, given: &Options, stop: &Stop, manner: Manner) -> Result<Exit> {
        let (operator, mut exit) = (Operator::take_over(collection, stop, manner)?, Exit::Done);
        for job in chosen_jobs(collection, &self.folder)? {
            // One job with a lost file or a bad setting does not cost the others their turn.
            let plan = match self.plan(&operator, &job, given) {
                Ok(plan) => plan,
                Err(error) => {
                    tracing::warn!("job {} is not recrawled: {error:#}", job.name);
                    exit = exit.max(Exit::Failed);
                    continue;
                }
            };
            let summary = operator.perform(&plan)?;
            exit = exit.max(summary.exit());
            if let Err(error) = self.notify.iter().try_for_each(|url| notify(&url.value, &summary, &plan.options)) {
                tracing::warn!("the summary could not be posted to the --notify URL: {error:#}");
                exit = exit.max(Exit::NeedsAttention);
            }
            if summary.exit() >= Exit::Failed {
                break;
            }
        }
        Ok(exit)
    }

    fn plan(&self, operator: &Operator, job: &Job, given: &Options) -> Result<Plan> {
        let collection = operator.custody.collection();
        let mut options = job_options(job, collection)?.overlaid(given)?;
        super::crawl::check(&options, job.kind)?;
        let crawls = operator.archive()?.crawls()?;
        // A recrawl that a budget or a broken list cut is not taken up again: the next one starts with what it left.
        let was_stopped = |crawl: &&fingerpost_collection::CrawlInfo| {
            crawl.job == job.name
                && crawl.recrawl
                && !matches!(crawl.ended, Some((_, Outcome::Limited | Outcome::BrokenOff)))
        };
        if let Some(crawl) = unfinished(&crawls).find(was_stopped) {
            tracing::info!("Resuming recrawl {}, which is not finished.", crawl.id);
            return operator.continuation(crawl, &options, given);
        }
        options.conditional = self.conditional.or(options.conditional);
        options.adaptive = self.adaptive.then_some(true).or(options.adaptive);
        let (seeds, copies) = Seeds::of_job(job, collection)?;
        seeds.faults.iter().for_each(|fault| tracing::warn!("{fault}"));
        if seeds.starts == 0 {
            bail!("it has no seeds; check its lists and its entry in {}", collection.settings_path().display());
        }
        copies.iter().try_for_each(|copy| copy.save(collection))?;
        Ok(Plan {
            crawl: operator.new_crawl()?,
            job: job.name.clone(),
            kind: job.kind,
            recrawl: true,
            seeds: seeds.lines,
            named: seeds.named,
            options,
        })
    }
}

fn notify(url: &url::Url, summary: &Summary, options: &Options) -> Result<()> {
    let post = Fetcher::post_json(options.fetch(std::slice::from_ref(url))?, url, serde_json::to_string(summary)?);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(post)
}
