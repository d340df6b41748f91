//! Logins and extra headers, and the hosts that each may go to.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use anyhow::{Result, bail};
use fingerpost_model::{host_key, pattern};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::settings::read_file;

/// Whether a header's value must be masked and never saved. Any header could be a key, so few are not.
pub fn is_secret_header(name: &str) -> bool {
    !pattern!(r"(?i)^(?:accept(?:-.*)?|user-agent|from|referer|dnt|cache-control|pragma|sec-(?:fetch|ch)-.*)$")
        .is_match(name.trim())
}

#[derive(Clone, Default)]
pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: String,
}

impl Login {
    pub(super) fn basic(&self) -> String {
        format!("Basic {}", data_encoding::BASE64.encode(format!("{}:{}", self.user, self.password).as_bytes()))
    }
}

pub(super) fn login_in(url: &Url) -> Option<Login> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = Login { user: decode(url.username()), password: decode(url.password().unwrap_or_default()) };
    (!login.user.is_empty() || !login.password.is_empty()).then_some(login)
}

#[derive(Default)]
pub struct Credentials {
    headers: Vec<(String, String)>,
    /// The seeds' hosts, and the ones among them that were only ever named with https.
    seed_hosts: HashSet<String>,
    secure_hosts: HashSet<String>,
    /// By host, or by host and port for a login in a seed.
    logins: HashMap<String, Login>,
    /// netrc's `default`, which goes only to the seeds' hosts.
    default_login: Option<Login>,
}

impl Credentials {
    pub fn load(headers: &[String], netrc: Option<&Path>, seeds: &[Url]) -> Result<Self> {
        let hosts = |scheme| {
            seeds
                .iter()
                .filter(|seed| seed.scheme() == scheme)
                .map(|seed| host_key(seed).to_owned())
                .collect::<HashSet<_>>()
        };
        let (plain, secure) = (hosts("http"), hosts("https"));
        let mut credentials = Self { seed_hosts: &plain | &secure, secure_hosts: &secure - &plain, ..Self::default() };
        for header in headers {
            let Some(path) = header.strip_prefix('@') else {
                credentials.add_header(header, "--header")?;
                continue;
            };
            for (number, line) in (1..).zip(read_file(Path::new(path))?.lines().map(str::trim)) {
                if !line.is_empty() && !line.starts_with('#') {
                    credentials.add_header(line, &format!("line {number} of {path}"))?;
                }
            }
        }
        if let Some(path) = netrc {
            credentials.add_netrc(&read_file(path)?, path)?;
        }
        credentials.logins.extend(seeds.iter().filter_map(|seed| Some((host_key(seed).to_owned(), login_in(seed)?))));
        Ok(credentials)
    }

    fn add_header(&mut self, line: &str, place: &str) -> Result<()> {
        let Some((_, [name, value])) = pattern!(r"^\s*([0-9A-Za-z!#$%&'*+.^_`|~-]+)\s*:\s*(\P{Cc}*?)\s*$")
            .captures(line)
            .map(|found| found.extract())
        else {
            bail!("{place} is not a header; write it as 'Name: value'");
        };
        if pattern!(r"(?i)^(?:host|content-length|transfer-encoding|range)$").is_match(name) {
            bail!("{place} sets {name}, which would spoil the capture; leave it out");
        }
        if value.is_empty() {
            tracing::warn!(
                "the value of the header {name} was not saved; give --header again, or keep it in a file and use --header @FILE"
            );
        } else {
            self.headers.push((name.to_owned(), value.to_owned()));
        }
        Ok(())
    }

    fn add_netrc(&mut self, text: &str, path: &Path) -> Result<()> {
        let text = pattern!(r"(?m)^[ \t]*#.*$|^[ \t]*macdef\s.*(?:\n.+)*").replace_all(text, "");
        let mut words =
            pattern!(r#""(?:[^"\\]|\\.)*"|\S+"#).find_iter(&text).map(|word| match word.as_str().strip_prefix('"') {
                Some(quoted) => {
                    pattern!(r"\\(.)").replace_all(quoted.strip_suffix('"').unwrap_or(quoted), "$1").into_owned()
                }
                None => word.as_str().to_owned(),
            });
        let mut entries: Vec<(Option<String>, Login)> = Vec::new();
        while let Some(word) = words.next() {
            match (word.as_str(), entries.last_mut()) {
                ("machine", _) => {
                    entries.push((Some(words.next().unwrap_or_default().to_lowercase()), Login::default()))
                }
                ("default", _) => entries.push((None, Login::default())),
                ("login" | "user", Some((_, login))) => login.user = words.next().unwrap_or_default(),
                ("password", Some((_, login))) => login.password = words.next().unwrap_or_default(),
                _ => {}
            }
        }
        if entries.is_empty() {
            bail!(
                "{} names no machine; write lines such as: machine example.org login NAME password SECRET",
                path.display()
            );
        }
        for (machine, login) in entries.into_iter().rev() {
            match machine {
                Some(machine) => _ = self.logins.insert(machine, login),
                None => self.default_login = Some(login),
            }
        }
        Ok(())
    }

    /// The headers for `url`. What was meant for an https seed is not sent in the clear.
    pub(super) fn for_url(&self, url: &Url) -> Vec<(String, String)> {
        let host = host_key(url);
        let is_seed_host = self.seed_hosts.contains(host);
        let login = self
            .logins
            .get(host)
            .or_else(|| self.logins.get(url.host_str()?))
            .or(self.default_login.as_ref().filter(|_| is_seed_host));
        let login = login.map(|login| ("Authorization".to_owned(), login.basic()));
        let mut headers: Vec<_> =
            login.into_iter().chain(self.headers.iter().filter(|_| is_seed_host).cloned()).collect();
        headers.retain(|(name, _)| {
            url.scheme() == "https" || !self.secure_hosts.contains(host) || !is_secret_header(name)
        });
        headers
    }
}
