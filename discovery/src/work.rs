//! What a page, or an identifier's own metadata, shows of a scholarly work.

mod anchors;
mod citation;
mod contents;
mod full_text;
mod identity;
mod onward;
mod rules;
mod stated;
mod vocabulary;
mod zones;

use std::cmp::Reverse;

use fingerpost_document::{Document, Node, Reading};
use fingerpost_model::{Candidate, Confidence, FoundBy, Page, Role, is_fetchable};
use foldhash::HashSet;
use serde_json::Value;
use url::Url;

pub(crate) use self::citation::in_csl as csl_citation;
pub use self::rules::{RuleError, WorkRule};
use self::{identity::Identity, zones::Zones};
use crate::{Options, walls};

const MAX_CANDIDATES: usize = 500;

pub(crate) fn in_html(document: &Document, reading: &Reading, url: &Url, options: &Options) -> Page {
    let root = document.root();
    let linked_data = citation::linked_data(root);
    let citation = citation::in_html(root, linked_data.as_ref());
    let title = root.named("title").next().map(Node::text).filter(|title| !title.is_empty());
    let (zones, identity) = (Zones::of(root), Identity::of(document, url, &citation, title.as_deref()));

    let mut candidates = rules::find(&options.work_rules, document, url, Confidence::Stated);
    candidates.extend(stated::in_meta(document, citation.title.as_deref().unwrap_or_default()));
    candidates.extend(linked_data.iter().flat_map(|work| stated::in_linked_data(work, document.base())));
    let by_platform = rules::find(rules::built_in(), document, url, Confidence::Likely);
    candidates.extend(by_platform.into_iter().filter(|found| !identity.names_another_work(&found.url)));
    candidates.extend(anchors::ranked(document, &zones, &identity));
    candidates.extend(onward::embedded_pdfs(document, &zones, &identity));
    let candidates = rules::with_rewrites(candidates, &options.work_rules, url);

    let is_scholarly =
        citation::metas(root).any(|(name, _)| matches!(name.as_str(), "citation_title" | "eprints.title"));
    let is_for_sale = linked_data
        .as_ref()
        .is_some_and(|work| matches!(work["isAccessibleForFree"].to_string().trim_matches('"'), "false" | "False"));
    let restricted = walls::restriction(reading);
    let says_so = candidates.iter().any(|found| found.confidence == Confidence::Stated && found.url == *url);
    Page {
        full_text: full_text::evidence(root, &zones, is_scholarly || citation.doi.is_some(), says_so)
            .filter(|_| restricted.is_none() && !is_for_sale),
        candidates: best_first(candidates),
        onward: onward::ways_on(document, reading),
        words: reading.words().try_into().unwrap_or(u32::MAX),
        untagged: root.elements().count() <= ["html", "head", "body"].len(),
        is_scholarly,
        citation,
        title,
        restricted,
    }
}

/// Whether XML holds the body of an article. Publishers' interfaces answer outsiders with only its metadata.
pub(crate) fn in_xml(document: &Document) -> Page {
    let root = document.root();
    let is_body = |element: &Node<'_>| {
        matches!(element.name(), "body" | "Body" | "rawtext" | "sections")
            || element.name() == "article" && element.child("front").is_none()
    };
    let body = root.elements().filter(is_body).find(|body| !body.text().is_empty());
    Page { full_text: body.map(|body| format!("text in <{}>", body.name())), ..Page::default() }
}

/// What a CSL JSON record, or Crossref's form of one, says.
pub(crate) fn in_csl(json: &Value) -> Option<Page> {
    let record = json.get("message").filter(|message| message.is_object()).unwrap_or(json);
    ["DOI", "title", "link"].iter().find(|key| record.get(key).is_some())?;
    Some(Page { citation: citation::in_csl(record), candidates: best_first(stated::in_csl(record)), ..Page::default() })
}

/// Surest first, and otherwise in the order found. Each URL keeps its surest role.
fn best_first(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_key(|candidate| Reverse(candidate.confidence));
    let mut seen = HashSet::default();
    candidates.retain_mut(|candidate| {
        candidate.url.set_fragment(None);
        is_fetchable(&candidate.url) && seen.insert(candidate.url.clone())
    });
    candidates.sort_by_key(|candidate| candidate.role != Role::FullText);
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

fn candidate(url: Url, role: Role, confidence: Confidence, found_by: FoundBy, evidence: String) -> Candidate {
    let format = (role == Role::FullText).then_some(fingerpost_model::Format::Pdf);
    Candidate { url, role, format, confidence, found_by, evidence }
}
