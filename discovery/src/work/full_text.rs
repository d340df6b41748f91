//! Whether a page is itself the full text. An abstract, however long, is not.

use fingerpost_document::Node;

use super::zones::{self, Zone, Zones};
use crate::pattern;

/// A run of text this long is prose, not a label or a list entry.
const PROSE_RUN: usize = 10;
/// Enough prose for a page with the sections of an article, or that the publisher calls the full text.
const SHORT_ARTICLE: usize = 700;
/// A structured abstract has the sections of an article too, but no references.
const LONGEST_ABSTRACT: usize = 1100;
/// Enough prose by itself, for a page that shows that it is scholarly.
const LONG_ARTICLE: usize = 2000;

/// The evidence in words, if there is enough. The page `is_cited` if it has citation metadata, and
/// `is_stated` if that calls it the full text.
pub(super) fn evidence(root: Node<'_>, zones: &Zones, is_cited: bool, is_stated: bool) -> Option<String> {
    let body = root.named("body").next()?;
    let texts = || body.descendants().filter_map(|node| Some((node, node.as_text()?)));
    let is_prose = |node: Node<'_>| {
        zones.at(node) == Zone::Body
            && !node
                .ancestors()
                .take(3)
                .any(|outer| matches!(outer.name(), "a" | "option" | "dialog") || outer.attribute("hidden").is_some())
    };
    let prose: usize =
        texts().filter(|(node, _)| is_prose(*node)).map(|(_, text)| words(text)).filter(|run| *run >= PROSE_RUN).sum();

    let headings: Vec<(Node<'_>, String)> =
        body.elements().filter(|e| zones::level(*e).is_some()).map(|h| (h, h.text().to_lowercase())).collect();
    if headings.iter().any(|(_, heading)| {
        pattern!(r"^(?:section snippets|(?:article|chapter) preview|first page preview|excerpt)").is_match(heading)
    }) {
        return None;
    }
    let section = pattern!(
        r"^[\divx. ]*(?:introduc|background|(?:materials? and )?method|result|finding|discuss|conclu|einleitung|ergebnis|diskussion|fazit",
        r"|méthod|résultat|métod|discusi|введение|результаты|заключение)",
    );
    let sections =
        headings.iter().filter(|(node, heading)| zones.at(*node) == Zone::Body && section.is_match(heading)).count();
    let has_references = texts().any(|(_, text)| text.len() < 60 && zones::by_heading(text) == Some(Zone::References));
    let is_scholarly = has_references || is_cited;
    let beside = match () {
        () if prose >= SHORT_ARTICLE && sections >= 3 && (has_references || prose >= LONGEST_ABSTRACT) => {
            format!("in {sections} sections of an article")
        }
        () if prose >= SHORT_ARTICLE && is_stated => "and its metadata calls it the full text".to_owned(),
        () if prose >= LONG_ARTICLE && is_scholarly => "with references or citation metadata".to_owned(),
        () => return None,
    };
    Some(format!("{prose} words of prose outside the abstract and references, {beside}"))
}

/// Chinese and Japanese have no spaces; two characters count as a word there.
fn words(text: &str) -> usize {
    text.split_whitespace().count() + text.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count() / 2
}
