//! How a running crawl shows itself: a line on the terminal, and a file that `status` reads.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use fingerpost_frontier::HostStatus;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{metrics, state::State, tally::Tally};
use crate::output::{count, printable, size};

const FILE: &str = "status.json";
const MAX_HOSTS: usize = 50;
const WRITE_EVERY: Duration = Duration::from_millis(450);
/// Without a terminal, progress is a line in the log this often.
const LOG_EVERY: Duration = Duration::from_secs(60);

/// A running crawl at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveStatus {
    pub time: Timestamp,
    pub urls: u64,
    pub queued: u64,
    pub bytes: u64,
    pub urls_a_second: f64,
    pub bytes_a_second: u64,
    pub works_done: u64,
    pub works_known: u64,
    pub seconds_left: Option<u64>,
    pub waits_for_network: bool,
    /// The hosts with the longest queues.
    pub hosts: Vec<HostStatus>,
}

impl LiveStatus {
    pub fn read(crawl_folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(crawl_folder.join(FILE)).ok()?).ok()
    }

    pub fn line(&self) -> String {
        let mut line = format!(
            "{}, {} queued, {}, {:.1}/s, {}/s",
            count(self.urls, "URL"),
            self.queued,
            size(self.bytes),
            self.urls_a_second,
            size(self.bytes_a_second)
        );
        if self.works_known > 0 {
            line += &format!(", {} of {}", self.works_done, count(self.works_known, "work"));
        }
        match self.seconds_left {
            _ if self.waits_for_network => line + ", waiting for the network",
            Some(seconds) => format!(
                "{line}, {} {} left",
                if self.works_known > 0 { "about" } else { "at least" },
                HumanDuration(Duration::from_secs(seconds))
            ),
            None => line,
        }
    }
}

pub(super) struct Progress {
    job: String,
    path: PathBuf,
    bar: ProgressBar,
    began: Instant,
    /// The URLs, bytes and works of earlier runs, which say nothing of this one's pace.
    before: (u64, u64, u64),
    written: Option<Instant>,
    logged: Instant,
}

impl Progress {
    pub(super) fn new(job: &str, crawl_folder: &Path, tally: &Tally, is_quiet: bool) -> Self {
        let bar = ProgressBar::with_draw_target(
            None,
            if is_quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() },
        );
        bar.set_style(
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        let (began, before) = (Instant::now(), (tally.urls, tally.bytes, tally.works_done()));
        Self { job: job.to_owned(), path: crawl_folder.join(FILE), bar, began, before, written: None, logged: began }
    }

    pub(super) fn show(&mut self, state: &State, waits_for_network: bool, now: Instant) {
        self.bar.tick();
        if self.written.is_some_and(|written| now - written < WRITE_EVERY) {
            return;
        }
        self.written = Some(now);
        let status = self.status(state, waits_for_network, now);
        metrics::publish(&self.job, &status, &state.tally, true);
        self.bar.set_message(status.line());
        if self.bar.is_hidden() && now - self.logged >= LOG_EVERY {
            self.logged = now;
            tracing::info!("{}", status.line());
        }
        // It is only a view, rewritten in a moment; a crawl does not stop for it, or wait for it to be durable.
        let partial = self.path.with_extension("partial");
        let _ = fs::write(&partial, serde_json::to_vec(&status).unwrap_or_default())
            .and_then(|()| fs::rename(&partial, &self.path));
    }

    fn status(&self, state: &State, waits_for_network: bool, now: Instant) -> LiveStatus {
        let (tally, queued, seconds) =
            (&state.tally, state.frontier.pending(), (now - self.began).as_secs_f64().max(0.25));
        let (urls, works) = (tally.urls - self.before.0, tally.works_done().saturating_sub(self.before.2));
        let (done, left) = if state.site.follows_links() {
            (urls, queued)
        } else {
            (works, tally.works_known.saturating_sub(tally.works_done()))
        };
        LiveStatus {
            time: Timestamp::now(),
            urls: tally.urls,
            queued,
            bytes: tally.bytes,
            urls_a_second: (urls as f64 / seconds * 10.0).round() / 10.0,
            bytes_a_second: ((tally.bytes - self.before.1) as f64 / seconds) as u64,
            works_done: tally.works_done(),
            works_known: tally.works_known,
            seconds_left: (done > 0).then(|| (left as f64 * seconds / done as f64) as u64),
            waits_for_network,
            hosts: state.frontier.busiest_hosts(MAX_HOSTS, |queued, _| queued, now),
        }
    }

    pub(super) fn warn(&self, warning: &str) {
        self.bar.suspend(|| tracing::warn!("{}", printable(warning)));
    }

    pub(super) fn finish(&self, state: &State) {
        metrics::publish(&self.job, &self.status(state, false, Instant::now()), &state.tally, false);
        self.bar.finish_and_clear();
        let _ = fs::remove_file(&self.path);
    }
}
