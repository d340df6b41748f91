//! From a work's captures so far to its verdict, or to the URLs to try next.

mod check;
mod content;
mod declared;
mod landing;
mod walker;

use fingerpost_model::{
    Capture, Confidence, FoundBy, Hop, Kind, Reason, ReasonCode, Rel, Request, Role, Target, Verdict, Work, WorkSeed,
};

pub use self::{check::has_file_extension, landing::same_title};
use self::{
    content::Content,
    declared::Declared,
    walker::{Trail, Walker},
};
use crate::Identifier;

const CSL_JSON: &str = "application/vnd.citationstyles.csl+json";

/// The final captures that a crawl holds.
pub trait Captures {
    /// The capture of `target`, or of a target with the same [`Target::identity`].
    fn get(&self, target: &Target) -> Option<&Capture>;
}

/// Where a work stands.
#[derive(Clone, Debug)]
pub enum Assessment {
    /// These must be fetched before more can be said.
    Wants(Vec<Request>),
    /// Nothing more is wanted.
    Concluded(Box<Work>),
    /// It was not published in the period that its seed asks for.
    PassedOver,
}

/// Whether a page met in a site crawl is the landing page of a work: it has Signposting or citation metadata.
pub fn is_landing_page(capture: &Capture) -> bool {
    let is_whole = capture.fetch.whole_response().is_some_and(|response| response.is_success());
    let Some(page) = capture.page().filter(|_| is_whole && capture.kind() == Some(Kind::Html)) else { return false };
    let has = |rels: &[Rel]| capture.signposts().any(|link| link.anchor.is_none() && rels.contains(&link.rel));
    // A title alone is not enough: content management systems put `dc.title` on every page.
    let is_cited = page.citation.doi.is_some() || page.is_scholarly;
    let is_a_part = has(&[Rel::Collection, Rel::Describes]) && !has(&[Rel::Item, Rel::CiteAs]);
    !is_a_part
        && (is_cited
            || has(&[Rel::Item, Rel::CiteAs, Rel::Linkset, Rel::DescribedBy])
            || page.candidates.iter().any(|found| found.found_by == FoundBy::CitationMeta))
}

/// Walks the work from its seed as far as its captures reach.
pub fn assess(seed: &WorkSeed, captures: &dyn Captures) -> Assessment {
    let mut walker = Walker::new(seed, captures);
    let work = conclude(&mut walker, seed);
    match work.filter(|_| walker.wanted.is_empty()) {
        Some(work) => {
            let (resources, record) = (walker.into_resources(), seed.record.clone());
            Assessment::Concluded(Box::new(Work { resources, record, ..work }))
        }
        None if walker.wanted.is_empty() => Assessment::PassedOver,
        None => Assessment::Wants(walker.wanted),
    }
}

/// While anything is wanted, what this returns is not used; so each part asks for all that it can at once.
/// `None` with nothing wanted means that the work is passed over.
fn conclude<'a>(walker: &mut Walker<'a>, seed: &'a WorkSeed) -> Option<Work> {
    let mut work = Work::bare(seed.id.clone(), seed.input.clone(), Verdict::Failed);
    let landing = landing::find(walker, seed, &mut work.reasons)?;
    let date = landing.as_ref().and_then(|landing| landing.trail.end().page()?.citation.date.as_deref());
    if seed.published.zip(date).is_some_and(|(period, date)| period.admits(date) == Some(false)) {
        return None;
    }
    let is_known = work.reasons.iter().all(|reason| reason.code != ReasonCode::UnknownIdentifier);
    let metadata =
        (is_known && seed.resolved && seed.id.starts_with("doi:")).then(|| own_metadata(walker, seed)).flatten();
    let metadata_page = metadata.as_ref().and_then(|trail| trail.end().page());

    let mut declared = Declared::default();
    declared.gather(walker, seed, landing.as_ref());
    let content = Content::gather(walker, landing.as_ref(), &declared, metadata.as_ref());
    for page in landing.iter().map(|landing| &landing.trail).chain(content.pages()) {
        walker.embeds_of(page);
    }

    let page = landing.as_ref().and_then(|landing| landing.trail.end().page());
    let target_of = |rel| declared.about.iter().filter(move |link| link.rel == rel).map(|link| link.url.clone());
    work.landing_page = landing.as_ref().map(|landing| landing.trail.url().clone());
    work.cite_as = target_of(Rel::CiteAs).next();
    (work.author_ids, work.types) = (target_of(Rel::Author).collect(), target_of(Rel::Type).collect());
    work.citation.license = target_of(Rel::License).next().map(Into::into);
    for citation in page.iter().chain(&metadata_page).map(|page| &page.citation).chain([&seed.citation]) {
        work.citation.fill_from(citation);
    }
    work.citation.title = work.citation.title.take().or_else(|| page?.title.clone());
    work.citation.doi = seed.id.strip_prefix("doi:").map(Into::into).or(work.citation.doi.take());
    work.aliases = aliases(seed, &work, page.and_then(|page| page.citation.doi.as_deref()));
    work.full_text = content.full_text.as_ref().map(|trail| trail.url().clone());

    let doubt = landing.as_ref().and_then(|landing| landing::doubt(seed, &landing.trail, metadata_page));
    // Whatever was fetched from such a page is kept, but is not called this work's text, or another name for it.
    // Where only the identifier's own metadata named the file, the page is not in question.
    let doubt =
        doubt.filter(|_| content.full_text.as_ref().is_none_or(|trail| trail.found_by() != FoundBy::DoiMetadata));
    if doubt.is_some() {
        work.full_text = None;
        work.aliases.clone_from(&seed.aliases);
    }
    let mut missing: Vec<Reason> = declared.missing.iter().cloned().chain(content.missing).chain(doubt).collect();
    work.verdict = match (&landing, content.is_held) {
        (Some(_), true) if missing.is_empty() => Verdict::Complete,
        (_, true) => Verdict::Partial,
        (Some(_), false) => Verdict::NoContent,
        (None, false) => Verdict::Failed,
    };
    if let (Verdict::NoContent, Some(landing)) = (work.verdict, &landing) {
        let wall = page.and_then(|page| page.restricted).or(landing.trail.end().wall());
        let is_explained =
            !missing.is_empty() && (content.was_offered >= Some(Confidence::Likely) || declared.names_items);
        missing.extend(match wall {
            Some(wall) => Some(Reason::at(landing.trail.url(), wall.code(), wall.sentence())),
            None if is_explained => None,
            None => Some(nothing_found(&landing.trail)),
        });
    }
    work.reasons.extend(missing);
    work.reasons.dedup();
    work.notes = declared.notes.into_iter().chain(content.notes).collect();
    Some(work)
}

fn nothing_found(landing: &Trail<'_>) -> Reason {
    let message = match landing.end().payload.as_ref().and_then(|payload| payload.not_analysed.as_deref()) {
        Some(cause) => format!("The landing page could not be read: {cause}."),
        None => {
            "The landing page names no full text or item; if it has one, a rule in the job's settings can point to it."
                .to_owned()
        }
    };
    Reason::at(landing.url(), ReasonCode::NothingFound, message)
}

/// The DOI's CSL JSON, by content negotiation. Not every agency has it, and its absence spoils nothing.
fn own_metadata<'a>(walker: &mut Walker<'a>, seed: &WorkSeed) -> Option<Trail<'a>> {
    let mut request =
        Request::seed(seed.start.clone(), seed.seed).child(seed.start.clone(), Hop::Link, FoundBy::DoiMetadata);
    request.target.accept = Some(CSL_JSON.to_owned());
    let trail =
        walker.follow(request).filter(|trail| trail.problem().is_none() && trail.end().kind() == Some(Kind::Json))?;
    walker.keep(&trail, Role::Metadata, None);
    Some(trail)
}

fn aliases(seed: &WorkSeed, work: &Work, stated_doi: Option<&str>) -> Vec<String> {
    let cited = work.cite_as.as_ref().and_then(|url| url.as_str().parse::<Identifier>().ok()).map(|id| id.to_string());
    let mut aliases: Vec<String> =
        seed.aliases.iter().cloned().chain(cited).chain(stated_doi.map(|doi| format!("doi:{doi}"))).collect();
    aliases.sort();
    aliases.dedup();
    aliases.retain(|alias| *alias != seed.id);
    aliases
}
