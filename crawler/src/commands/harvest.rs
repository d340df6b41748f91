//! `harvest`: every work that a repository or a journal lists.

use std::io::Write;

use anyhow::{Context, Result};
use clap::Args;
use fingerpost_collection::{Archive, Collection, Note};
use fingerpost_harvest::{Purpose, Source, work_seed};
use fingerpost_model::{JobKind, Protocol};
use serde_json::json;

use super::{
    Manner,
    crawl::Start,
    seeds::{Seeds, read_input},
};
use crate::{
    Exit, Usage,
    crawl::Plan,
    output::{Format, Out},
};

const LISTS: &str = "Lists";

#[derive(Args)]
#[command(mut_arg("seeds", |seeds| seeds.help("URLs of lists or of home pages, or ISSNs").value_name("URL|ISSN")))]
#[command(mut_arg("output", |output| output.required_unless_present("describe")))]
pub struct Harvest {
    #[command(flatten)]
    start: Start,
    /// oai-pmh, resourcesync, sitemap, feed or crossref [default: by the reply]
    #[arg(long, help_heading = LISTS, value_name = "NAME")]
    protocol: Option<String>,
    /// Archive the lists and print their records, but ingest nothing
    #[arg(long, help_heading = LISTS)]
    list: bool,
    /// Print an OAI-PMH repository's identity, formats and sets, and keep nothing
    #[arg(long, help_heading = LISTS, conflicts_with = "list")]
    describe: bool,
    /// Only works published then, such as 2013..2024 or 2020-06..
    #[arg(long, help_heading = LISTS, value_name = "DATES")]
    published: Option<String>,
    /// Only records that changed at this date or time, or after it
    #[arg(long, help_heading = LISTS, value_name = "DATE")]
    modified_since: Option<String>,
    /// Only records that changed at this date or time, or before it
    #[arg(long, help_heading = LISTS, value_name = "DATE")]
    modified_until: Option<String>,
    /// Only this OAI-PMH set
    #[arg(long, help_heading = LISTS, value_name = "SPEC")]
    set: Vec<String>,
    /// The OAI-PMH format, such as mets, didl, marcxml or ore [default: oai_dc]
    #[arg(long, help_heading = LISTS, value_name = "PREFIX")]
    metadata_prefix: Option<String>,
    /// Only this OAI-PMH record
    #[arg(long, help_heading = LISTS, value_name = "ID")]
    identifier: Vec<String>,
}

impl Harvest {
    /// These options belong to the sources of this command and not to the job, so they go into the sources' lines.
    fn words(&self) -> Vec<(&'static str, &str)> {
        let single = [
            ("protocol", &self.protocol),
            ("published", &self.published),
            ("modified-since", &self.modified_since),
            ("modified-until", &self.modified_until),
            ("metadata-prefix", &self.metadata_prefix),
        ];
        let switches = [("list", self.list), ("describe", self.describe)].into_iter().filter(|(_, is_on)| *is_on);
        (single.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))))
            .chain(self.identifier.iter().map(|identifier| ("identifier", identifier.as_str())))
            .chain(switches.map(|(name, _)| (name, "")))
            .collect()
    }

    fn narrowed(&self, line: &str) -> Result<Vec<String>> {
        let Ok(source) = line.parse::<Source>() else { return Ok(vec![line.to_owned()]) };
        let sets = if self.set.is_empty() {
            vec![None]
        } else {
            self.set.iter().map(|set| Some(("set", set.as_str()))).collect()
        };
        let narrow = |set: Option<(&'static str, &str)>| {
            let mut source = source.clone();
            let mut words = self.words().into_iter().chain(set);
            words
                .try_for_each(|(name, value)| source.narrow(name, value))
                .map_err(|cause| Usage(format!("--{cause}")))?;
            Ok(source.to_string())
        };
        sets.into_iter().map(narrow).collect()
    }

    pub fn run(mut self, manner: Manner) -> Result<Exit> {
        let mut exit = Exit::Done;
        if !self.words().is_empty() || !self.set.is_empty() {
            let (mut lines, mut listed) = (std::mem::take(&mut self.start.seeds), Seeds::new(JobKind::Harvest));
            for path in std::mem::take(&mut self.start.input) {
                lines.extend(listed.add_list(&read_input(&path)?, &path));
            }
            for fault in listed.faults {
                tracing::warn!("{fault}");
                exit = Exit::NeedsAttention;
            }
            if lines.is_empty() {
                anyhow::bail!(Usage(
                    "the options under Lists are for the sources that come with them; give a URL or an ISSN".to_owned()
                ));
            }
            self.start.seeds = lines.iter().map(|line| self.narrowed(line)).collect::<Result<Vec<_>>>()?.concat();
        }
        let scratch = self.describe.then(tempfile::tempdir).transpose().context("cannot make a temporary folder")?;
        if let Some(scratch) = &scratch {
            self.start.output = Some(scratch.path().to_owned());
        }
        Ok(self.start.run(JobKind::Harvest, manner)?.max(exit))
    }
}

/// What a crawl is for, if not for its works.
pub fn purpose_of(plan: &Plan) -> Purpose {
    let mut purposes = sources(plan).map(|source| source.purpose).filter(|_| plan.options.retry_failed != Some(true));
    purposes.next().filter(|first| purposes.all(|other| other == *first)).unwrap_or_default()
}

fn sources(plan: &Plan) -> impl Iterator<Item = Source> {
    plan.seeds.iter().filter(|_| plan.kind == JobKind::Harvest).filter_map(|line| line.parse().ok())
}

/// Prints the records of a crawl, over all its runs.
pub fn print_records(archive: &Archive, plan: &Plan, format: Format) -> Result<()> {
    let (sources, resolver, mut out) = (sources(plan).collect::<Vec<_>>(), plan.options.resolver(), Out::new(format));
    let Some(crawl) = archive.crawls()?.into_iter().find(|crawl| crawl.id == plan.crawl) else { return Ok(()) };
    for listed in archive.listed(&crawl)? {
        let (seed, listed) = listed?;
        let (record, work) = (&listed.record, work_seed(&listed, seed, &resolver).1.filter(|_| !listed.record.deleted));
        if !sources.get(seed as usize).is_some_and(|source| source.wants(record))
            || work.is_none() && listed.protocol == Protocol::Crossref
        {
            continue;
        }
        let links = work.iter().flat_map(|work| &work.declared).filter(|link| link.rel == fingerpost_model::Rel::Item);
        let page = work.as_ref().map(|work| &work.start);
        let row = json!({
            "identifier": record.identifier,
            "deleted": record.deleted,
            "landing_page": page,
            "files": links.map(|link| &link.url).collect::<Vec<_>>(),
            "modified": record.modified,
            "title": record.citation.title,
            "date": record.citation.date,
        });
        if !out.record(&row, &[])? {
            let page = page.map_or(if record.deleted { "(deleted)" } else { "(no page)" }, url::Url::as_str);
            let parts = [
                Some(record.identifier.as_str()).filter(|identifier| *identifier != page),
                Some(page),
                record.citation.title.as_deref(),
            ];
            out.line(parts.into_iter().flatten().collect::<Vec<_>>().join("  "))?;
        }
    }
    Ok(out.flush()?)
}

/// Prints what each repository said of itself, its formats and its sets.
pub fn print_description(collection: &Collection, plan: &Plan, format: Format) -> Result<()> {
    let (mut out, mut heading) = (Out::new(format), "");
    let mut facts = Vec::new();
    collection.archive()?.replay(&plan.crawl, None, |note, _| -> Result<()> {
        if let Note::Capture { capture, .. } = note {
            let page = capture.listing().into_iter().flat_map(|page| &page.facts);
            facts.extend(page.map(|fact| (capture.fetch.request.route.seed, fact.clone())));
        }
        Ok(())
    })?;
    facts.sort_by_key(|(seed, _)| *seed);
    for (_, fact) in facts {
        let kinds =
            [("format", "Formats:", ["metadataPrefix", "metadataNamespace"]), ("set", "Sets:", ["setSpec", "setName"])];
        let kind = kinds.into_iter().find(|(_, _, [key, _])| fact.contains_key(*key));
        let mut row = json!({"kind": kind.map_or("identity", |(kind, ..)| kind)});
        fact.iter().for_each(|(name, value)| row[name] = value.as_str().into());
        if out.record(&row, &[])? {
            continue;
        }
        match kind {
            Some((_, title, [key, name])) => {
                if std::mem::replace(&mut heading, title) != title {
                    writeln!(out, "\n{title}")?;
                }
                out.line(format_args!("  {:<18} {}", fact[key], fact.get(name).map_or("", String::as_str)))?;
            }
            None => fact.iter().rev().try_for_each(|(name, value)| out.line(format_args!("{name:<20} {value}")))?,
        }
    }
    Ok(out.flush()?)
}
