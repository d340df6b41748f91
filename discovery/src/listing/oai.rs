//! The replies of OAI-PMH 2.0.

use std::collections::BTreeMap;

use fingerpost_document::Node;
use fingerpost_model::{Listing, Period, Record, pattern};
use url::Url;

use super::{cut, entry_start, formats, parse, records, text_of};

pub(super) fn read(text: &str, url: &Url) -> Listing {
    // MARCXML has a `record` of its own, and TEI a `header`, so only a header at the start of a record marks one.
    let (mut frame, mut entries) =
        cut(text, entry_start!(r"<(?:[\w.-]+:)?record(?:\s[^<>]*)?>\s*<(?:[\w.-]+:)?header\b"));
    if entries.is_empty() {
        (frame, entries) = cut(text, entry_start!(r"<(?:[\w.-]+:)?header\b"));
    }
    let mut listing = records(&entries, url, |entry| record(entry, url));
    let frame = parse(frame, url);
    let is_ours = |element: &Node<'_>| element.ancestors().count() <= 2;
    for element in frame.root().elements().filter(is_ours) {
        match element.name() {
            "responseDate" => listing.time = Period::of_date(&element.text()).and_then(|period| period.from),
            "error" => listing.errors.push((element.attribute("code").unwrap_or("error").to_owned(), element.text())),
            "Identify" | "metadataFormat" | "set" => listing.facts.push(facts(element)),
            _ => {}
        }
    }
    let is_an_answer =
        pattern!(r"<(?:[\w.-]+:)?(?:Identify|GetRecord|List(?:Records|Identifiers|Sets|MetadataFormats))\b");
    if listing.errors.is_empty() && entries.is_empty() && !is_an_answer.is_match(text) {
        listing.errors.push(("error".to_owned(), "the reply holds no answer".to_owned()));
    }
    if let Some(found) = pattern!(r"<(?:[\w.-]+:)?resumptionToken\b").find_iter(text).last() {
        let document = parse(&text[found.start()..], url);
        let token = document.root().elements().next();
        listing.token = token.map(|token| token.raw_text().trim().to_owned()).filter(|token| !token.is_empty());
        listing.total = token.and_then(|token| token.attribute("completeListSize")?.trim().parse().ok());
    }
    listing
}

fn facts(element: Node<'_>) -> BTreeMap<String, String> {
    let mut facts = BTreeMap::<String, String>::new();
    for child in element.children().filter(|child| !child.name().is_empty() && child.elements().next().is_none()) {
        let value = facts.entry(child.name().to_owned()).or_default();
        value.extend([if value.is_empty() { "" } else { ", " }, &child.text()]);
    }
    facts
}

fn record(entry: Node<'_>, base: &Url) -> Option<Record> {
    let header = if entry.name() == "header" { entry } else { entry.child("header")? };
    let mut record = Record {
        identifier: text_of(header, "identifier")?,
        deleted: header.has_token("status", "deleted"),
        modified: text_of(header, "datestamp"),
        ..Record::default()
    };
    if let Some(metadata) = entry.named("metadata").next() {
        formats::read(metadata, base, &mut record);
    }
    Some(record)
}
