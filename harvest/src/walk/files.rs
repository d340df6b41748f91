//! Lists that are files and name further files: sitemaps, ResourceSync documents and feeds.

use fingerpost_model::{Listing, Period, Protocol, Reason, ReasonCode};

use super::{Aim, Step, Turn, Walk, refusal};

/// Files of an index that are looked at for Signposting.
const MAX_SAMPLES: usize = 3;
/// An index of indexes that has no end.
const MAX_FILES: u64 = 1_000_000;

pub(super) fn has_signposts(page: &Listing) -> bool {
    page.records.iter().any(|record| !record.links.is_empty())
}

impl Walk {
    /// Looks into the first files of a sitemap index that was guessed at.
    pub(super) fn try_index(&mut self, turn: &Turn<'_>, page: &Listing) {
        let via = Some(turn.capture.url().clone());
        let samples = page.lists.iter().take(if turn.step.is_sample() { 0 } else { MAX_SAMPLES }).rev();
        self.steps.extend(
            samples.map(|list| Step { via: via.clone(), ..Step::new(list.url.clone(), Aim::Guess(Protocol::Sitemap)) }),
        );
    }

    pub(super) fn start_files(&mut self, turn: &mut Turn<'_>, protocol: Protocol) {
        let index = turn.step.via.clone().filter(|_| turn.step.is_sample());
        let list = index.clone().unwrap_or_else(|| turn.capture.url().clone());
        turn.memory.add(&self.key("file", list.as_str()));
        self.choose(protocol, list);
        turn.step.aim = Aim::File { is_baseline: false };
        match index {
            Some(index) => self.steps.push(Step::new(index, turn.step.aim)),
            None => self.take_file(turn),
        }
    }

    pub(super) fn take_file(&mut self, turn: &mut Turn<'_>) {
        let (capture, began) = (turn.capture, self.report.began);
        let fresh = self.take_records(turn);
        let page = match turn.page().map(|_| capture.listing()) {
            Ok(Some(page)) if page.errors.is_empty() && self.requests < MAX_FILES => page,
            Ok(Some(page)) if !page.errors.is_empty() => {
                return self.fail(turn.step.clone(), refusal(capture.url(), page));
            }
            Ok(_) => {
                return self.fail(
                    turn.step.clone(),
                    Reason::at(capture.url(), ReasonCode::Limit, "The list has more than a million files."),
                );
            }
            Err(problem) => return self.fail(turn.step.clone(), problem),
        };
        // Each file is as old as it says, and the next harvest must go back to the oldest that names works.
        self.report.began = if page.lists.is_empty() || !page.records.is_empty() {
            [began, page.time].into_iter().flatten().min()
        } else {
            began
        };
        self.has_all_changes |= page.changes_from.zip(self.report.since).is_some_and(|(from, since)| from <= since);
        let is_stale_feed = self.report.protocol == Some(Protocol::Feed) && fresh == 0;
        self.has_all_changes &= page.lists.iter().all(|list| !list.is_baseline);
        for list in page.lists.iter().rev().filter(|_| !is_stale_feed) {
            let modified = list.modified.as_deref().and_then(Period::of_date);
            let may_have_changes =
                modified.is_none_or(|modified| Period { until: None, ..self.modified() }.overlaps(modified));
            if may_have_changes && turn.memory.add(&self.key("file", list.url.as_str())) {
                let aim = Aim::File { is_baseline: list.is_baseline };
                self.steps.push(Step { via: Some(capture.url().clone()), ..Step::new(list.url.clone(), aim) });
            }
        }
    }
}

impl Step {
    /// Whether it is a file of a sitemap index that was guessed at.
    fn is_sample(&self) -> bool {
        self.aim == Aim::Guess(Protocol::Sitemap) && self.via.is_some() && self.redirects == 0
    }
}
