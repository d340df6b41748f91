//! `ingest` and `capture`: from a command to the plan of a crawl.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use fingerpost_collection::{Archive, Collection, CrawlInfo, Custody, Job};
use fingerpost_harvest::{Purpose, Source};
use fingerpost_model::{CrawlId, CrawlStart, JobKind};
use fingerpost_scope::SeedLine;
use fingerpost_works::Identifier;
use jiff::{SignedDuration, Timestamp};

use super::{
    Manner, harvest,
    seeds::{ListCopy, Seeds, read_input},
    share,
};
use crate::{
    Exit, Usage,
    crawl::{self, Plan, Site, Summary},
    output::{Format, Out, count},
    settings::{Name, Options, read_file},
    stop::Stop,
};

/// The clauses of a scope that are shown before a crawl. `--dry-run` shows all.
const SCOPE_SHOWN: usize = 12;

/// Crawl options, from a file and from the command line.
#[derive(Args, Default)]
pub struct Given {
    /// Read options from a TOML file; its keys are the options' names
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the seeds as read and the scope, and fetch nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub options: Options,
}

impl Given {
    pub fn of(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// The options, and any seeds that the file has.
    pub fn read(&self) -> Result<(Options, Vec<String>)> {
        let typed = self.options.clone().with_paths_from(Path::new("."));
        let Some(path) = &self.config else { return Ok((typed, Vec::new())) };
        let text = read_file(path)?;
        let mut table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            anyhow!("line {line} of {} is not TOML: {}", path.display(), error.message())
        })?;
        let seeds = table
            .remove("seeds")
            .map(toml::Value::try_into)
            .transpose()
            .map_err(|_| anyhow!("in {}, `seeds` is not a list of strings", path.display()))?;
        let options = Options::from_table(table, path.parent().unwrap_or(Path::new(".")))
            .with_context(|| format!("in {}", path.display()))?;
        Ok((options.overlaid(&typed)?, seeds.unwrap_or_default()))
    }
}

pub fn job_options(job: &Job, collection: &Collection) -> Result<Options> {
    Options::from_table(job.settings.clone(), collection.root())
        .with_context(|| format!("in job {} of {}", job.name, collection.settings_path().display()))
}

/// The crawls that `resume` would finish. A later recrawl takes the place of any that it follows.
pub fn unfinished(crawls: &[CrawlInfo]) -> impl Iterator<Item = &CrawlInfo> {
    let is_overtaken =
        |crawl: &CrawlInfo| crawls.iter().any(|later| later.job == crawl.job && later.id > crawl.id && later.recrawl);
    crawls.iter().filter(move |crawl| !crawl.is_finished() && crawl.kind != JobKind::Import && !is_overtaken(crawl))
}

/// A new id that sorts after `last`, even if this clock is behind the one that made that.
pub(super) fn id_after(last: Option<&CrawlId>) -> CrawlId {
    let after_last = last.and_then(|last| last.time()?.checked_add(SignedDuration::from_millis(1)).ok());
    CrawlId::new(Timestamp::now().max(after_last.unwrap_or_default()), fastrand::u16(..))
}

/// The plan of the crawl that `start` opens, under `options`.
pub(super) fn plan_of(start: CrawlStart, options: Options) -> Plan {
    let CrawlStart { crawl, job, kind, recrawl, seeds, .. } = start;
    let mut read = Seeds::new(kind);
    seeds.iter().for_each(|seed| _ = read.add(seed, String::new));
    Plan { crawl, job, kind, recrawl, seeds, named: read.named, options }
}

/// The one writer of a collection, for the length of a command.
pub struct Operator {
    pub custody: Custody,
    pub stop: Stop,
    manner: Manner,
}

impl Operator {
    pub fn take_over(collection: &Collection, stop: &Stop, manner: Manner) -> Result<Self> {
        let custody = collection.take_custody()?;
        custody.recover()?.iter().for_each(|told| tracing::warn!("{told}"));
        Ok(Self { custody, stop: stop.clone(), manner })
    }

    pub fn archive(&self) -> Result<Archive> {
        Ok(self.custody.collection().archive()?)
    }

    /// An id that sorts after every other.
    pub fn new_crawl(&self) -> Result<CrawlId> {
        Ok(id_after(self.archive()?.crawls()?.last().map(|last| &last.id)))
    }

    /// Saves `options` as the job's, once they have proved usable.
    pub fn save(&self, job: &Job, options: &Options) -> Result<()> {
        check(options, job.kind)?;
        Ok(self.custody.save_job(&Job { settings: options.without_secrets().to_table()?, ..job.clone() })?)
    }

    /// The plan that goes on with `crawl` under the job's present `options`. A recrawl's options were never the
    /// job's, so it goes on under its own, and those `given` now.
    pub fn continuation(&self, crawl: &CrawlInfo, options: &Options, given: &Options) -> Result<Plan> {
        share::take_given(self, &crawl.id, given)?;
        let start = self.archive()?.start_of(crawl)?;
        let then = Options::from_table(start.settings.parse()?, self.custody.collection().root())?;
        let options = if start.recrawl {
            then.overlaid(given)?
        } else {
            Options { retry_failed: then.retry_failed, ..options.clone() }
        };
        Ok(plan_of(start, options))
    }

    /// Runs a crawl and prints its summary.
    pub fn perform(&self, plan: &Plan) -> Result<Summary> {
        if plan.kind == JobKind::Capture {
            let clauses = Site::new(plan.kind, &plan.seeds, &plan.options).scope.in_words();
            tracing::info!("Scope of job {}:", plan.job);
            clauses.iter().take(SCOPE_SHOWN).for_each(|clause| tracing::info!("  {clause}"));
            if clauses.len() > SCOPE_SHOWN {
                tracing::info!("  and {} more; --dry-run shows all", clauses.len() - SCOPE_SHOWN);
            }
        }
        let summary = match share::worker_for(self, plan)? {
            Some((mut worker, plan)) => {
                crawl::run_shared(&self.custody, &plan, &mut worker, &self.stop, self.manner.is_quiet)?
            }
            None => crawl::run(&self.custody, plan, &self.stop, self.manner.is_quiet)?,
        };
        let (collection, format) = (self.custody.collection(), self.manner.format);
        let printed = match harvest::purpose_of(plan) {
            Purpose::Ingest if format == Format::Json => Out::new(format).json(&summary).map_err(Into::into),
            Purpose::Ingest => write!(Out::new(format), "{summary}").map_err(Into::into),
            Purpose::List => {
                let printed = harvest::print_records(&self.archive()?, plan, format);
                let _ =
                    (!self.manner.is_quiet || summary.needs_attention).then(|| write!(std::io::stderr(), "{summary}"));
                printed
            }
            Purpose::Describe => {
                let problem = summary.sources.iter().flat_map(|source| &source.problems).next();
                harvest::print_description(collection, plan, format).and_then(|()| match problem {
                    Some(problem) => {
                        bail!("{}: {}", problem.url.as_ref().map_or("", url::Url::as_str), problem.message)
                    }
                    None => Ok(()),
                })
            }
        };
        // The summary is in the collection too, and a closed pipe must not hide how the crawl ended.
        printed.or_else(|error| if error.is::<std::io::Error>() { Ok(()) } else { Err(error) })?;
        Ok(summary)
    }
}

/// Reads every file that the options name, so that a fault shows before anything is changed.
pub fn check(options: &Options, kind: JobKind) -> Result<()> {
    tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), || options.fetch(&[]))?;
    share::check_sharing(options, kind)?;
    options.discovery(kind).map(drop)
}

pub fn dry_run(kind: JobKind, seeds: &[String], options: &Options, format: Format) -> Result<()> {
    let mut out = Out::new(format);
    for seed in seeds {
        let (name, url) = match (kind, seed.parse(), seed.parse::<Identifier>()) {
            (JobKind::Capture, Ok(SeedLine::Url(url)), _) => (url.to_string(), url),
            (JobKind::Ingest, _, Ok(identifier)) => {
                (identifier.to_string(), identifier.to_seed(seed, 0, &options.resolver()).start)
            }
            (JobKind::Harvest, ..) => match seed.parse::<Source>() {
                Ok(source) => {
                    (source.to_string(), source.url().cloned().unwrap_or_else(|| options.services().crossref))
                }
                Err(_) => continue,
            },
            _ => continue,
        };
        if !out.record(&serde_json::json!({"seed": name, "input": seed, "url": url}), &[])? {
            out.line(if name == url.as_str() { name } else { format!("{name}  {url}") })?;
        }
    }
    if kind == JobKind::Capture {
        let clauses = Site::new(kind, seeds, options).scope.in_words();
        if !out.record(&serde_json::json!({"scope": clauses}), &[])? {
            out.line("Scope:")?;
            clauses.iter().try_for_each(|clause| out.line(format_args!("  {clause}")))?;
        }
    }
    Ok(out.flush()?)
}

#[derive(Args)]
pub struct Start {
    /// Identifiers to ingest, or URLs to capture
    #[arg(value_name = "SEED")]
    pub seeds: Vec<String>,
    /// Read seeds from a file, or from standard input for -
    #[arg(short, long, value_name = "FILE")]
    pub input: Vec<PathBuf>,
    /// The collection's folder; it is made if it is not there
    #[arg(short, long, value_name = "DIR", required_unless_present = "dry_run")]
    pub output: Option<PathBuf>,
    /// The job that the seeds and options are added to [default: the command's name]
    #[arg(long, value_name = "NAME")]
    pub job: Option<Name>,
    #[command(flatten)]
    pub given: Given,
}

impl Start {
    pub fn run(&self, kind: JobKind, manner: Manner) -> Result<Exit> {
        self.run_until(kind, manner, &Stop::listen()?)
    }

    pub fn run_until(&self, kind: JobKind, manner: Manner, stop: &Stop) -> Result<Exit> {
        let (given, config_seeds) = self.given.read()?;
        let existing = self.output.as_deref().map(Collection::open_if_any).transpose()?.flatten();
        let name = self.job.as_ref().map_or_else(|| kind.to_string(), |name| name.value.clone());
        let known =
            existing.as_ref().map(Collection::jobs).transpose()?.into_iter().flatten().find(|job| job.name == name);
        let mut job = known.unwrap_or_else(|| Job {
            name,
            kind,
            seeds: Vec::new(),
            lists: Vec::new(),
            settings: toml::Table::new(),
        });
        if job.kind != kind {
            bail!(Usage(format!("job {} was made by `{}`; name another with --job", job.name, job.kind)));
        }
        let options = existing
            .as_ref()
            .map_or_else(|| Ok(Options::default()), |collection| job_options(&job, collection))?
            .overlaid(&given)?;
        check(&options, kind)?;
        let (seeds, copies) = self.read_seeds(&config_seeds, &mut job, existing.as_ref())?;
        let exit = if seeds.faults.is_empty() { Exit::Done } else { Exit::NeedsAttention };
        let Some(folder) = self.output.as_deref().filter(|_| !self.given.dry_run) else {
            return dry_run(kind, &seeds.lines, &options, manner.format).map(|()| exit);
        };

        let operator = Operator::take_over(&Collection::open_or_create(folder)?, stop, manner)?;
        let archive = operator.archive()?;
        let crawls = archive.crawls()?;
        let is_this_command = |crawl: &&CrawlInfo| {
            crawl.job == job.name
                && options.frontier.is_none()
                && !crawl.recrawl
                && archive.start_of(crawl).is_ok_and(|start| start.seeds == seeds.lines)
        };
        let plan = match unfinished(&crawls).filter(is_this_command).last() {
            Some(crawl) => {
                tracing::info!("Resuming crawl {}, which has the same seeds and is not finished.", crawl.id);
                Plan { named: seeds.named, ..operator.continuation(crawl, &options, &given)? }
            }
            None => Plan {
                crawl: operator.new_crawl()?,
                job: job.name.clone(),
                kind,
                recrawl: false,
                seeds: seeds.lines,
                named: seeds.named,
                options: options.clone(),
            },
        };
        let plan = match plan.options.frontier.clone() {
            Some(url) => share::begin(&operator, plan, &url)?,
            None => plan,
        };
        // Only now, so that a command that is refused leaves the job as it was.
        copies.iter().try_for_each(|copy| copy.save(operator.custody.collection()))?;
        operator.save(&job, &options)?;
        let summary = operator.perform(&plan)?;
        if !seeds.faults.is_empty() {
            tracing::warn!("{} of the input could not be read; see above", count(seeds.faults.len() as u64, "line"));
        }
        Ok(exit.max(summary.exit()))
    }

    /// The seeds of this crawl. They are added to `job`.
    fn read_seeds(
        &self,
        config_seeds: &[String],
        job: &mut Job,
        existing: Option<&Collection>,
    ) -> Result<(Seeds, Vec<ListCopy>)> {
        let (mut seeds, mut copies) = (Seeds::new(job.kind), Vec::new());
        let mut loose: Vec<String> =
            self.seeds.iter().chain(config_seeds).filter_map(|seed| seeds.add(seed, String::new)).collect();
        for path in &self.input {
            let listed = seeds.add_list(&read_input(path)?, path);
            // A pipe cannot be read again, so its seeds are kept in the job.
            if path.is_file() && !path.starts_with("/dev") {
                copies.push(ListCopy { list: std::path::absolute(path)?, seeds: listed });
            } else {
                loose.extend(listed);
            }
        }
        match existing {
            Some(collection) if self.seeds.is_empty() && self.input.is_empty() && config_seeds.is_empty() => {
                (seeds, copies) = Seeds::of_job(job, collection)?
            }
            // What the job must never fetch holds for its new seeds too.
            Some(collection) if job.kind == JobKind::Capture => {
                let earlier = Seeds::of_job(job, collection).map(|(earlier, _)| earlier.lines).unwrap_or_default();
                earlier.iter().filter(|line| line.starts_with('-')).for_each(|line| _ = seeds.add(line, String::new));
            }
            _ => {}
        }
        if seeds.starts == 0 {
            let what = match job.kind {
                JobKind::Capture => "URL",
                JobKind::Harvest => "URL or an ISSN",
                _ => "DOI or other identifier",
            };
            match (seeds.faults.first(), self.input.first()) {
                (Some(fault), None) => bail!(Usage(format!("{fault}; correct it and try again"))),
                (Some(fault), Some(_)) => {
                    bail!("{fault}, and no other line has a {what}; check that this is the right file")
                }
                (None, Some(path)) => {
                    bail!("{} has no {what} in it; check that this is the right file", path.display())
                }
                (None, None) => bail!(Usage(format!(
                    "there is nothing to {}; give a {what}, or a list of them with -i FILE",
                    job.kind
                ))),
            }
        }
        seeds.faults.iter().for_each(|fault| tracing::warn!("{fault}"));
        let mut known: std::collections::HashSet<String> = job.seeds.iter().cloned().collect();
        job.seeds.extend(loose.into_iter().filter(|seed| known.insert(seed.clone())));
        // A source that is ingested need not be listed as well.
        job.seeds.retain(|seed| {
            job.kind != JobKind::Harvest || !seed.strip_suffix(" list").is_some_and(|source| known.contains(source))
        });
        let lists: Vec<PathBuf> =
            copies.iter().map(|copy| copy.list.clone()).filter(|list| !job.lists.contains(list)).collect();
        job.lists.extend(lists);
        Ok((seeds, copies))
    }
}
