//! Tells an entry in a table of contents, however short, from a page's own link to its file.

use fingerpost_document::{Document, Node};
use url::Url;

use super::{
    identity::{Identity, extends},
    vocabulary as words,
};
use crate::pattern;

const MAX_ENTRY_DEPTH: usize = 5;
const MAX_ENTRY_NODES: usize = 80;
const MIN_TITLE_LETTERS: usize = 6;

/// Whether `link`, to `file`, stands beside the linked title of another work that the file belongs to.
pub(super) fn is_for_a_listed_work(document: &Document, link: Node<'_>, file: &Url, identity: &Identity) -> bool {
    let is_small = |outer: &Node<'_>| outer.end() - outer.position() <= MAX_ENTRY_NODES;
    link.ancestors().take(MAX_ENTRY_DEPTH).take_while(is_small).any(|entry| {
        entry.named("a").any(|title| {
            other_work(document, title, identity).is_some_and(|page| {
                extends(file, &page) || is_an_entry(entry) && is_a_heading(title) && !identity.is_in(file)
            })
        })
    })
}

/// Where `link` leads, if it reads as a title and is to a page that is neither this work's nor above it.
fn other_work(document: &Document, link: Node<'_>, identity: &Identity) -> Option<Url> {
    let label = link.text().to_lowercase();
    let is_a_way_to_read = || {
        words::is_generic(&label)
            || words::says_pdf(&label)
            || words::says_download(&label)
            || words::says_full_text(&label)
            || pattern!(r"^(?:read|view|show|open|see|lire|voir|leer|ver|ler)\b|\b(?:html|abstract|lesen)$")
                .is_match(&label)
    };
    let is_long_enough = label.chars().filter(|c| c.is_alphabetic()).count() >= MIN_TITLE_LETTERS;
    let is_a_title = is_long_enough && !identity.is_titled(&label) && !is_a_way_to_read();
    let page = super::onward::resolve(document, link.attribute("href").filter(|_| is_a_title)?)?;
    let is_a_file = words::url_says_pdf(&page) || words::url_says_download(&page) || words::is_other_file(&page);
    (!is_a_file && page.path().len() > 1 && !identity.is_at_or_under(&page)).then_some(page)
}

fn is_an_entry(element: Node<'_>) -> bool {
    let is_named_so = |class| pattern!(r"(?i-u)(?:article|paper|toc|issue)[_-]?(?:summary|item|entry)").is_match(class);
    (matches!(element.name(), "li" | "tr" | "article") || element.attribute("class").is_some_and(is_named_so))
        && element.named("h1").next().is_none()
}

fn is_a_heading(link: Node<'_>) -> bool {
    let is_heading = |element: Node<'_>| matches!(element.name(), "h2" | "h3" | "h4" | "h5" | "h6");
    link.ancestors().take(2).chain(link.elements()).any(is_heading)
}
