//! `resume`: goes on with what is unfinished, and tries again what failed.

use anyhow::Result;
use clap::Args;
use fingerpost_collection::{Collection, Job};
use fingerpost_model::{JobKind, Verdict};
use fingerpost_works::same_title;

use super::{
    Manner,
    crawl::{Given, Operator, job_options, unfinished},
    reading::chosen_jobs,
    seeds::Seeds,
};
use crate::{
    Exit,
    cli::Folder,
    crawl::{Membership, Plan},
    settings::Options,
    stop::Stop,
};

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    folder: Folder,
    /// Then try again the works that are not complete and the URLs that failed
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    given: Given,
}

impl Resume {
    pub fn run(&self, manner: Manner) -> Result<Exit> {
        let ((given, _), collection) = (self.given.read()?, Collection::open(&self.folder.dir)?);
        let jobs = chosen_jobs(&collection, &self.folder)?;
        if self.given.dry_run {
            return super::recrawl::dry_run_jobs(&collection, &jobs, &given, manner);
        }
        let operator = Operator::take_over(&collection, &Stop::listen()?, manner)?;
        let mut exits = Vec::new();
        for job in jobs {
            let options = job_options(&job, &collection)?.overlaid(&given)?;
            let mut crawls = operator.archive()?.crawls()?;
            crawls.retain(|crawl| crawl.job == job.name);
            let mut plans = unfinished(&crawls)
                .map(|crawl| operator.continuation(crawl, &options, &given))
                .collect::<Result<Vec<_>>>()?;
            operator.save(&job, &options)?;
            // A crawl that was killed before its first record left only its job, and perhaps its membership.
            let entered =
                Membership::newest(&collection, &job.name).filter(|id| crawls.iter().all(|crawl| crawl.id < *id));
            if crawls.is_empty() || entered.is_some() {
                let (Seeds { lines: seeds, named, .. }, _) = Seeds::of_job(&job, &collection)?;
                plans.push(Plan {
                    crawl: entered.map_or_else(|| operator.new_crawl(), Ok)?,
                    job: job.name.clone(),
                    kind: job.kind,
                    recrawl: false,
                    seeds,
                    named,
                    options: options.clone(),
                });
            }
            let was_retrying = plans.iter().any(|plan| plan.options.retry_failed == Some(true));
            let retry = (self.retry_failed && !was_retrying).then_some(None);
            let first = exits.len();
            for plan in plans.into_iter().map(Some).chain(retry) {
                let is_retry = plan.is_none();
                let Some(plan) = plan.map_or_else(|| retry_plan(&operator, &job, &options), |plan| Ok(Some(plan)))?
                else {
                    continue;
                };
                let summary = operator.perform(&plan)?;
                if is_retry {
                    exits.truncate(first);
                }
                exits.push(summary.exit());
                if summary.exit() >= Exit::Failed {
                    return Ok(summary.exit());
                }
            }
        }
        if exits.is_empty() {
            tracing::info!(
                "Nothing is {}. `fingerpost recrawl` runs the jobs again.",
                if self.retry_failed { "unfinished, and nothing failed" } else { "unfinished" }
            );
        }
        Ok(exits.into_iter().max().unwrap_or(Exit::Done))
    }
}

/// A new crawl of what a job has failed to get. `None` if that is nothing.
fn retry_plan(operator: &Operator, job: &Job, options: &Options) -> Result<Option<Plan>> {
    let (archive, (mut seeds, _)) = (operator.archive()?, Seeds::of_job(job, operator.custody.collection())?);
    if job.kind == JobKind::Ingest {
        let crawls =
            archive.crawls()?.into_iter().filter(|crawl| crawl.job == job.name).map(|crawl| crawl.id).collect();
        seeds.lines.clear();
        for holding in archive.holdings(&crawls, same_title)? {
            let work = holding?.work;
            seeds.lines.extend((work.verdict != Verdict::Complete).then_some(work.input));
        }
    }
    let (options, Seeds { lines: seeds, named, .. }) = (Options { retry_failed: Some(true), ..options.clone() }, seeds);
    let crawl = operator.new_crawl()?;
    Ok((!seeds.is_empty()).then(|| Plan {
        crawl,
        job: job.name.clone(),
        kind: job.kind,
        recrawl: false,
        seeds,
        named,
        options,
    }))
}
