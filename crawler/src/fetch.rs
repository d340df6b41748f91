//! One request and its reply, recorded as they went over the wire.

mod connect;
mod cookies;
mod credentials;
mod guard;
mod http1;
mod http2;
mod pace;
mod pool;
mod proxy;
mod reply;
mod request;
mod tls;

use std::{
    collections::HashSet,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use fingerpost_collection::Exchange;
use fingerpost_model::{ReasonCode, Request, Truncation};
use jiff::Timestamp;

pub use self::{
    connect::Detour,
    cookies::read_cookies,
    credentials::{Credentials, is_secret_header},
    proxy::{Proxies, Proxy},
    tls::{Authorities, tls_config},
};
use self::{
    cookies::{Jar, SuppliedCookie},
    pace::Pace,
    pool::Pool,
    reply::Reply,
    request::Outgoing,
};

/// The bodies being read may take this much memory together. Each moves to disk when it passes its share.
const MEMORY: usize = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    pub max_file_size: u64,
    pub max_stream_time: Option<Duration>,
    pub max_rate: Option<f64>,
    pub max_bandwidth: Option<u64>,
}

pub struct Settings {
    pub user_agent: String,
    pub credentials: Credentials,
    pub cookies: Vec<SuppliedCookie>,
    pub proxies: Proxies,
    pub detours: Vec<Detour>,
    /// The hosts that may be at private addresses. `None` allows all.
    pub named_hosts: Option<HashSet<String>>,
    pub tls: Arc<rustls::ClientConfig>,
    pub http2: bool,
    pub limits: Limits,
}

/// Why no whole reply came.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: ReasonCode,
    pub message: String,
    /// Whether trying again could help.
    pub may_pass: bool,
    /// Whether it looks like this machine's network, not the server.
    pub is_local: bool,
}

impl Failure {
    fn passing(code: ReasonCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), may_pass: true, is_local: false }
    }

    fn lasting(code: ReasonCode, message: impl Into<String>) -> Self {
        Self { may_pass: false, ..Self::passing(code, message) }
    }
}

/// What came of one attempt.
pub struct Fetched {
    pub time: Timestamp,
    pub took: Duration,
    /// `None` if not a byte came back.
    pub exchange: Option<Exchange>,
    pub truncated: Option<Truncation>,
    pub failure: Option<Failure>,
}

impl Fetched {
    pub fn head(&self) -> Option<&fingerpost_warc_writer::http::Head> {
        self.exchange.as_ref()?.head.as_ref()
    }
}

pub struct Fetcher {
    settings: Arc<Settings>,
    scratch: Arc<Path>,
    jar: Jar,
    pool: Pool,
    pace: Pace,
    http2: http2::Clients,
    reading: AtomicUsize,
}

impl Fetcher {
    /// Large bodies are spooled in `scratch`.
    pub fn new(settings: Settings, scratch: &Path) -> Self {
        let (jar, pace) = (Jar::new(&settings.cookies), Pace::new(&settings.limits));
        Self {
            settings: settings.into(),
            scratch: scratch.into(),
            jar,
            pool: Pool::new(),
            pace,
            http2: Default::default(),
            reading: 0.into(),
        }
    }

    /// The error is this machine's own, such as a full disk, and says nothing about the URL.
    pub async fn fetch(&self, request: &Request, validators: &[(&str, String)]) -> std::io::Result<Fetched> {
        self.pace.before_request().await;
        let (time, began) = (fingerpost_model::Fetch::now(), Instant::now());
        let outgoing = Outgoing::new(request, validators, &self.settings, &self.jar);
        let share = (MEMORY / (self.reading.fetch_add(1, Ordering::Relaxed) + 1)).clamp(128 << 10, 8 << 20);
        let mut reply = Reply::new(self, request.url(), share);
        let ended = match self.settings.http2 && request.url().scheme() == "https" {
            true => self.fetch_http2(&outgoing, &mut reply).await,
            false => self.fetch_http1(&outgoing, &mut reply).await,
        };
        self.reading.fetch_sub(1, Ordering::Relaxed);
        reply.finish(ended, time, began.elapsed())
    }

    /// Posts JSON to a URL that the operator gave.
    pub async fn post_json(settings: Settings, url: &url::Url, json: String) -> anyhow::Result<()> {
        let client = http2::client(&settings.into(), url)?;
        let sent = client.post(url.clone()).header("Content-Type", "application/json").body(json).send().await;
        sent.and_then(reqwest::Response::error_for_status).map(drop).map_err(|error| error.without_url().into())
    }
}
