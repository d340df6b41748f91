//! What the crawl loop does differently as one of several workers: it keeps in touch, and all end together.

use std::time::Instant;

use anyhow::Result;
use fingerpost_frontier::Stage;
use fingerpost_model::{Outcome, Part};

use super::Engine;

impl Engine<'_> {
    /// Commits when no write has led to a commit for a round. That renews the lease, and brings hosts and links.
    pub(super) fn keep_in_touch(&mut self, now: Instant) -> Result<()> {
        let Some(worker) = &self.worker else { return Ok(()) };
        if self.has_unsynced {
            self.state.frontier.keep_alive()?;
        } else if now >= self.state.committed + worker.round() {
            self.state.commit(None)?;
        }
        if self.stage() == Some(Stage::LastTries) && !self.is_last_try {
            self.start_last_tries();
        }
        Ok(())
    }

    /// The files that hold the crawl so far, for the record that ends this run.
    pub(super) fn shared_parts(&mut self) -> Result<Vec<Part>> {
        let Some(worker) = &mut self.worker else { return Ok(Vec::new()) };
        self.state.queued_in_all = Some(worker.database.status(&self.plan.crawl)?.queued);
        Ok(worker.database.parts(&self.plan.crawl)?)
    }

    fn stage(&mut self) -> Option<Stage> {
        self.state.frontier.sharing().map(|sharing| sharing.stage)
    }

    /// How the crawl has ended, if it has. This worker has nothing to do, but others may yet find it some.
    pub(super) fn shared_ending(&mut self) -> Result<Option<Outcome>> {
        let (has_ended, is_over_budget) = (self.stage() == Some(Stage::Ended), self.is_over_budget());
        let Some(worker) = self.worker.as_mut().filter(|_| has_ended || is_over_budget) else { return Ok(None) };
        let status = worker.database.status(&self.plan.crawl)?;
        let is_limited = is_over_budget || status.stage == Stage::Ended;
        Ok(if status.is_finished() { Some(Outcome::Finished) } else { is_limited.then_some(Outcome::Limited) })
    }
}
