//! Takes in the bytes of a reply as they arrive, finds its end, and holds it to the limits.

use std::{
    io::{self, Write},
    net::IpAddr,
    time::{Duration, Instant},
};

use fingerpost_collection::Exchange;
use fingerpost_model::{ReasonCode, Truncation};
use fingerpost_warc_writer::{
    Spool,
    http::{Body, Framing, Head, MAX_HEAD},
};
use jiff::Timestamp;
use url::Url;

use super::{Failure, Fetched, Fetcher, request::Outgoing};

/// A reply may take this many timeouts, and a second more for each `MIN_RATE` bytes. Slower is a trickle.
const GRACE_TIMEOUTS: u32 = 4;
const MIN_RATE: u64 = 500;

/// Why reading stopped before the reply's end.
pub(super) enum Stop {
    Failed(Failure),
    Cut(Truncation, Failure),
    /// This machine could not keep the bytes.
    Spool(io::Error),
}

pub(super) struct Reply<'a> {
    fetcher: &'a Fetcher,
    url: &'a Url,
    pub(super) address: Option<IpAddr>,
    pub(super) tls: Option<(&'static str, &'static str)>,
    pub(super) rebuilt_from: Option<&'static str>,
    request: Option<(Vec<u8>, bool)>,
    /// Bytes that are not yet a whole head.
    opening: Vec<u8>,
    interim: Vec<u8>,
    head: Option<(Head, Body)>,
    is_masked: bool,
    spool: Spool,
    payload: u64,
    has_surplus: bool,
    /// When the request was sent, moved on by the time spent waiting under `--max-bandwidth`.
    began: Instant,
}

impl<'a> Reply<'a> {
    pub(super) fn new(fetcher: &'a Fetcher, url: &'a Url, memory: usize) -> Self {
        let spool = Spool::new(memory, fetcher.scratch.clone());
        let (address, tls, rebuilt_from, request, opening, interim, head, is_masked, payload, has_surplus) =
            Default::default();
        Self {
            fetcher,
            url,
            address,
            tls,
            rebuilt_from,
            request,
            opening,
            interim,
            head,
            is_masked,
            spool,
            payload,
            has_surplus,
            began: Instant::now(),
        }
    }

    pub(super) fn answers(&mut self, outgoing: &Outgoing<'_>) {
        (self.request, self.began) = (Some((outgoing.to_bytes(true), outgoing.has_secrets())), Instant::now());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.head.is_none() && self.interim.is_empty() && self.opening.trim_ascii().is_empty()
    }

    pub(super) fn is_done(&self) -> bool {
        self.head.as_ref().is_some_and(|(_, body)| body.is_done())
    }

    pub(super) fn leaves_connection_usable(&self) -> bool {
        self.is_done() && !self.has_surplus && self.head.as_ref().is_some_and(|(head, _)| head.keeps_alive())
    }

    fn stop(&self, truncation: Truncation, code: ReasonCode, what: &str) -> Stop {
        match self.head {
            Some(_) => Stop::Cut(
                truncation,
                Failure::passing(ReasonCode::Truncated, format!("{what} after {} bytes of the body.", self.payload)),
            ),
            None => Stop::Failed(Failure::passing(code, format!("{what} before it had replied."))),
        }
    }

    pub(super) fn timed_out(&self) -> Stop {
        self.stop(Truncation::Time, ReasonCode::Timeout, "The server fell silent")
    }

    pub(super) fn broke_off(&self) -> Stop {
        self.stop(Truncation::Disconnect, ReasonCode::Disconnected, "The server hung up")
    }

    /// The connection has ended in good order.
    pub(super) fn closed(&self) -> Result<(), Stop> {
        match &self.head {
            Some((head, _)) if head.framing() == Framing::Conflicting => Err(self.unsure_of_length()),
            Some((_, body)) if body.may_end() => Ok(()),
            _ => Err(self.broke_off()),
        }
    }

    fn unsure_of_length(&self) -> Stop {
        Stop::Cut(
            Truncation::Unspecified,
            Failure::lasting(ReasonCode::Truncated, "The reply states two lengths, so its body may not be whole."),
        )
    }

    pub(super) async fn feed(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        if self.head.is_some() {
            self.feed_body(bytes)?;
        } else {
            self.feed_head(bytes)?;
        }
        self.began += self.fetcher.pace.after_read(bytes.len()).await;
        let (limits, elapsed) = (&self.fetcher.settings.limits, self.began.elapsed());
        let is_stream = self.head.as_ref().is_some_and(|(head, _)| !matches!(head.framing(), Framing::Length(_)));
        if self.is_done() {
            Ok(())
        } else if elapsed > limits.timeout * GRACE_TIMEOUTS + Duration::from_secs(self.payload / MIN_RATE) {
            Err(self.stop(Truncation::Time, ReasonCode::Timeout, "The server slowed to a trickle"))
        } else if limits.max_stream_time.is_some_and(|limit| elapsed > limit) && is_stream {
            Err(Stop::Cut(
                Truncation::Time,
                Failure::lasting(ReasonCode::Truncated, "The body had not ended at --max-stream-time."),
            ))
        } else {
            Ok(())
        }
    }

    fn feed_head(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let bad = |cause: &dyn std::fmt::Display| {
            Stop::Failed(Failure::passing(ReasonCode::BadReply, format!("The reply is not HTTP: {cause}.")))
        };
        // Mostly the first read holds the whole head, and nothing need be copied.
        let joined = (!self.opening.is_empty()).then(|| {
            self.opening.extend_from_slice(bytes);
            std::mem::take(&mut self.opening)
        });
        let mut rest = joined.as_deref().unwrap_or(bytes);
        let ended = loop {
            let head = match Head::parse(rest) {
                Ok(Some(head)) => head,
                Ok(None) => break Ok(()),
                Err(cause) => break Err(bad(&cause)),
            };
            rest = &rest[head.bytes().len()..];
            if head.is_interim() {
                self.interim.extend_from_slice(head.bytes());
                if self.interim.len() > MAX_HEAD {
                    break Err(bad(&"its 1xx responses do not end"));
                }
                continue;
            }
            head.all("set-cookie").for_each(|cookie| self.fetcher.jar.store(self.url, cookie));
            let head = self.masked(head);
            if let Framing::Length(length) = head.framing() {
                self.spool.reserve(length.saturating_add(head.bytes().len() as u64));
            }
            self.spool.write_all(head.bytes()).map_err(Stop::Spool)?;
            let body = Body::new(head.framing());
            self.head = Some((head, body));
            return self.feed_body(rest);
        };
        self.opening = rest.to_vec();
        ended
    }

    /// `head` with stars over the value of each cookie that the operator supplied and the server sends back.
    fn masked(&mut self, head: Head) -> Head {
        let cookies = head.all("set-cookie").filter_map(|cookie| cookie.split(';').next()?.split_once('='));
        let mut bytes = None::<Vec<u8>>;
        for (name, value) in cookies.filter(|(name, _)| self.fetcher.jar.is_secret(self.url, name.trim())) {
            let (bytes, pair) = (bytes.get_or_insert_with(|| head.bytes().to_vec()), format!("{name}={value}"));
            if let Some(at) = bytes.windows(pair.len()).position(|window| window == pair.as_bytes()) {
                bytes[at + name.len() + 1..at + pair.len()].fill(b'*');
            }
        }
        self.is_masked = bytes.is_some();
        bytes.and_then(|bytes| Head::parse(&bytes).ok().flatten()).unwrap_or(head)
    }

    fn feed_body(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let Some((head, body)) = &mut self.head else { return Ok(()) };
        let room =
            self.fetcher.settings.limits.max_file_size.saturating_sub(self.spool.len() - head.bytes().len() as u64);
        let fitting = &bytes[..room.min(bytes.len() as u64) as usize];
        let used = body.feed(fitting, |payload| self.payload += payload.len() as u64);
        self.spool.write_all(&fitting[..used.unwrap_or(fitting.len())]).map_err(Stop::Spool)?;
        self.has_surplus = used != Ok(bytes.len());
        match used {
            Err(_) => Err(self.stop(Truncation::Unspecified, ReasonCode::BadReply, "The chunk framing broke")),
            Ok(_) if self.has_surplus && !body.is_done() => Err(Stop::Cut(
                Truncation::Length,
                Failure::lasting(ReasonCode::Truncated, "The body is larger than --max-file-size."),
            )),
            Ok(_) => Ok(()),
        }
    }

    pub(super) fn finish(self, ended: Result<(), Stop>, time: Timestamp, took: Duration) -> io::Result<Fetched> {
        let (truncated, failure) = match ended {
            Ok(()) => (None, None),
            Err(Stop::Failed(failure)) => (None, Some(failure)),
            Err(Stop::Cut(truncation, failure)) => (Some(truncation), Some(failure)),
            Err(Stop::Spool(cause)) => return Err(cause),
        };
        let is_empty = self.is_empty();
        let exchange = self.request.filter(|_| !is_empty).map(|(request, request_is_masked)| Exchange {
            request,
            request_is_masked,
            reply_is_masked: self.is_masked,
            interim: self.interim,
            reply: if self.head.is_some() { self.spool } else { self.opening.into() },
            head: self.head.map(|(head, _)| head),
            address: self.address,
            tls: self.tls,
            rebuilt_from: self.rebuilt_from,
        });
        Ok(Fetched { time, took, exchange, truncated, failure })
    }
}
