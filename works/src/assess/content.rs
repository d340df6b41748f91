//! The work's content: what the heuristics add to what was declared, and which file is the full text.

use fingerpost_model::{
    Candidate, Confidence, Format, FoundBy, Hop, Kind, Reason, ReasonCode, Role, is_named_as_accessory,
};

use super::{
    check::{Promise, deliver, fault, is_document, strays},
    declared::{Declared, about_link},
    landing::Landing,
    walker::{Trail, Walker},
};

/// Guesses at one format of the full text. Stated files are all fetched.
const MAX_GUESSES: usize = 6;

#[derive(Default)]
pub(super) struct Content<'a> {
    pub(super) full_text: Option<Trail<'a>>,
    /// Whether a full text or an item is held.
    pub(super) is_held: bool,
    /// How sure the surest full-text candidate was.
    pub(super) was_offered: Option<Confidence>,
    pub(super) missing: Vec<Reason>,
    pub(super) notes: Vec<Reason>,
    /// Full texts that the heuristics delivered, in order of preference.
    found: Vec<Trail<'a>>,
    failures: Vec<(&'a Candidate, Reason)>,
    has_other_files: bool,
    lacks_stated_item: bool,
    /// Pages that were tried as the full text in HTML. They may offer the PDF where the landing page does not.
    text_pages: Vec<Trail<'a>>,
}

fn is_pdf(trail: &Trail<'_>) -> bool {
    trail.end().kind() == Some(Kind::Pdf)
}

fn same_file(one: &Trail<'_>, other: &Trail<'_>) -> bool {
    let digest = |trail: &Trail<'_>| trail.end().fetch.response.as_ref().map(|response| response.digest);
    one.url() == other.url() || digest(one) == digest(other)
}

impl<'a> Content<'a> {
    pub(super) fn gather(
        walker: &mut Walker<'a>,
        landing: Option<&Landing<'a>>,
        declared: &Declared<'a>,
        metadata: Option<&Trail<'a>>,
    ) -> Self {
        let mut content = Self::default();
        let top = landing.map(|landing| &landing.trail).filter(|trail| trail.problem().is_none());
        let was_waiting = !walker.wanted.is_empty();
        if let Some(trail) = top {
            content.take_page(walker, trail, top, declared);
        }
        for trail in std::mem::take(&mut content.text_pages).iter().filter(|_| !declared.items.iter().any(is_pdf)) {
            let offered = trail.end().page().into_iter().flat_map(|page| &page.candidates);
            let offered =
                offered.filter(|found| found.format == Some(Format::Pdf) && found.confidence >= Confidence::Likely);
            if !content.found.iter().any(is_pdf) {
                content.take_format(walker, trail, offered.collect(), top, declared);
            }
        }
        let has_pdf = content.found.iter().chain(&declared.items).any(is_pdf);
        let has_nothing = content.found.is_empty() && declared.items.is_empty();
        let is_last_resort =
            !has_pdf && !was_waiting && walker.wanted.is_empty() && (has_nothing || !content.failures.is_empty());
        if let Some(trail) = metadata.filter(|_| is_last_resort) {
            let failures = content.failures.len();
            content.take_page(walker, trail, top, declared);
            // These links are often for subscribers' text mining only, so their failing says little.
            content.notes.extend(content.failures.drain(failures..).map(|(_, reason)| reason));
        }
        content.choose_full_text(walker, declared);
        content.is_held = content.full_text.is_some() || content.has_other_files || !declared.items.is_empty();
        content.sort_failures();
        content
    }

    /// The HTML pages among the content, whose embeds belong to it.
    pub(super) fn pages(&self) -> impl Iterator<Item = &Trail<'a>> {
        self.found.iter().chain(&self.full_text).filter(|trail| trail.end().kind() == Some(Kind::Html))
    }

    fn take_page(
        &mut self,
        walker: &mut Walker<'a>,
        from: &Trail<'a>,
        landing: Option<&Trail<'a>>,
        declared: &Declared<'a>,
    ) {
        let end = from.end();
        let Some(page) = end.page() else { return self.take_file(walker, from) };
        for format in [Format::Pdf, Format::Epub, Format::Xml, Format::Html] {
            if let Some(evidence) = page.full_text.as_deref().filter(|_| format == Format::Html) {
                walker.keep(from, Role::FullText, Some(evidence));
                self.found.push(from.clone());
                break;
            }
            let offered =
                page.candidates.iter().filter(|found| found.role == Role::FullText && found.format == Some(format));
            self.take_format(walker, from, offered.collect(), landing, declared);
        }
        for found in page
            .candidates
            .iter()
            .filter(|found| found.role != Role::FullText && !declared.item_urls.contains(&found.url))
        {
            let hop = if found.role == Role::Figure { Hop::Embed } else { Hop::Link };
            match deliver(walker, from.on_to(&found.url, hop, found.found_by), Promise::File, landing) {
                Some(Ok(trail)) => {
                    walker.keep(&trail, found.role, Some(&found.evidence));
                    self.has_other_files |= found.role == Role::Item;
                }
                Some(Err(failed)) => self.reject(walker, found, *failed),
                None => {}
            }
        }
    }

    /// The identifier leads straight to a file.
    fn take_file(&mut self, walker: &mut Walker<'a>, trail: &Trail<'a>) {
        let kind = trail.end().kind().unwrap_or(Kind::Empty);
        if !is_document(kind) && !matches!(kind, Kind::CutPdf | Kind::Gzip) {
            return;
        }
        match fault(trail, Promise::File, None) {
            Some(reason) => self.missing.push(reason),
            None if matches!(kind, Kind::Pdf | Kind::Epub) => {
                walker.keep(trail, Role::FullText, Some("the identifier leads straight to it"));
                self.found.push(trail.clone());
            }
            None => self.has_other_files = true,
        }
    }

    /// Tries the candidates for one format, best first, until one checks out.
    fn take_format(
        &mut self,
        walker: &mut Walker<'a>,
        from: &Trail<'a>,
        offered: Vec<&'a Candidate>,
        landing: Option<&Trail<'a>>,
        declared: &Declared<'a>,
    ) {
        let best = offered.iter().map(|found| found.confidence).max();
        // A mere possibility is tried only where nothing better is on offer: beside a barred PDF it is some other file.
        let is_long_shot_due = best == Some(Confidence::Possible)
            && self.was_offered.is_none()
            && !declared.names_items
            && from.end().page().is_some_and(|page| page.full_text.is_none() && page.restricted.is_none());
        self.was_offered = self.was_offered.max(best);
        let (mut has_one, mut guesses, files) =
            (false, 0, offered.iter().filter(|found| found.found_by == FoundBy::CitationMeta).count());
        for found in offered.into_iter().filter(|found| found.confidence > Confidence::Possible || is_long_shot_due) {
            guesses += usize::from(found.confidence < Confidence::Stated);
            let is_further_file = found.confidence == Confidence::Stated
                && found.format == Some(Format::Pdf)
                && found.found_by == FoundBy::CitationMeta;
            if has_one && !is_further_file || guesses > MAX_GUESSES || found.url == *from.url() {
                continue;
            }
            let promise = Promise::FullText(found.format.unwrap_or(Format::Pdf));
            if declared.item_urls.contains(&found.url) {
                let item = declared
                    .items
                    .iter()
                    .find(|item| *item.first_url() == found.url && fault(item, promise, landing).is_none());
                self.found.extend(item.filter(|_| !has_one).cloned());
                has_one |= item.is_some();
                self.lacks_stated_item |= !has_one && is_further_file;
                continue;
            }
            let Some(delivery) = deliver(walker, from.on_to(&found.url, Hop::Link, found.found_by), promise, landing)
            else {
                return;
            };
            // An operator's rule does not say in which format the full text is.
            let is_by_rule = found.found_by == FoundBy::Rule && found.confidence == Confidence::Stated;
            let fits_otherwise = |trail: &Trail<'_>| {
                [Format::Html, Format::Xml, Format::Epub]
                    .iter()
                    .any(|format| fault(trail, Promise::FullText(*format), landing).is_none())
            };
            match delivery
                .or_else(|failed| if is_by_rule && fits_otherwise(&failed.0) { Ok(failed.0) } else { Err(failed) })
            {
                Ok(trail) if has_one => walker.keep(&trail, Role::Item, Some(&found.evidence)),
                Ok(trail)
                    if found.format == Some(Format::Xml)
                        && trail.end().page().is_none_or(|page| page.full_text.is_none()) =>
                {
                    walker.keep(&trail, Role::Description, Some("XML without the body of the work"));
                }
                Ok(trail) => {
                    walker.keep(&trail, Role::FullText, Some(&found.evidence));
                    self.text_pages.extend((found.format == Some(Format::Html)).then(|| trail.clone()));
                    self.found.push(trail);
                    has_one = true;
                }
                // Repositories call a record's file its PDF whatever it is.
                Err(failed)
                    if is_further_file
                        && failed.1.code == ReasonCode::WrongType
                        && failed.0.end().kind().is_some_and(is_document) =>
                {
                    walker.keep(&failed.0, Role::Item, Some(&found.evidence));
                    self.has_other_files = true;
                }
                Err(failed) => {
                    let is_barred =
                        matches!(failed.1.code, ReasonCode::LoginWall | ReasonCode::Paywall | ReasonCode::Http(403));
                    let is_a_page_of_ours = failed.1.code == ReasonCode::WrongType && !strays(&failed.0, landing);
                    self.text_pages
                        .extend((found.format == Some(Format::Html) && is_a_page_of_ours).then(|| failed.0.clone()));
                    // Where a record names several files, each is a part of it, and not another way to one.
                    if is_further_file && (has_one || is_barred && files > 1) {
                        self.missing.push(about_link(&found.url, failed.1.clone()));
                    }
                    self.reject(walker, found, *failed);
                }
            }
        }
    }

    fn reject(&mut self, walker: &mut Walker<'a>, found: &'a Candidate, (trail, reason): (Trail<'a>, Reason)) {
        walker.keep(&trail, Role::Rejected, Some(&found.evidence));
        self.failures.push((found, about_link(&found.url, reason)));
    }

    fn choose_full_text(&mut self, walker: &mut Walker<'a>, declared: &Declared<'a>) {
        // If the file that the page calls its PDF is an item that is not held, no other item is the full text.
        let items =
            || declared.items.iter().filter(|item| !self.lacks_stated_item && !is_named_as_accessory(item.first_url()));
        let found_pdf = self.found.iter().find(|trail| is_pdf(trail));
        let agreed = found_pdf.and_then(|found| declared.items.iter().find(|item| same_file(item, found)));
        let is_text = |item: &&Trail<'_>| match item.end().kind() {
            Some(Kind::Html) => item.end().page().is_some_and(|page| page.full_text.is_some()),
            kind => kind == Some(Kind::Epub),
        };
        let pdf = agreed.or_else(|| items().find(|item| is_pdf(item))).or(found_pdf);
        self.full_text = pdf.or(self.found.first()).or_else(|| items().find(is_text)).cloned();
        if let Some(chosen) = &self.full_text {
            walker.recast(chosen, Role::Item, Role::FullText);
        }
        if let Some(found) = found_pdf.filter(|_| agreed.is_none() && declared.has_signposts) {
            let message = "The page's own links lead to this PDF, but its Signposting does not name it as an item.";
            self.notes.push(Reason::at(found.url(), ReasonCode::SignpostsDisagree, message));
        }
    }

    /// A failed candidate spoils the verdict only if it was the PDF, and no PDF took its place; or a stated item.
    fn sort_failures(&mut self) {
        let has_pdf = self.full_text.as_ref().is_some_and(is_pdf);
        for (found, reason) in std::mem::take(&mut self.failures) {
            let is_sure = found.confidence >= Confidence::Likely;
            let spoils = match found.role {
                Role::FullText => !self.is_held || is_sure && !has_pdf && found.format == Some(Format::Pdf),
                _ => found.confidence == Confidence::Stated,
            };
            if self.missing.contains(&reason) {
                continue;
            }
            if spoils { &mut self.missing } else { &mut self.notes }.push(reason);
        }
    }
}
