//! Downloads that show progress, are checked, and land whole or not at all.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::Response;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use sha2::{Digest, Sha256};
use url::Url;

use super::model_error;
use super::network::Failure;
use crate::error::AtPath;
use crate::files::write_atomically;
use crate::lease::Lease;
use crate::{Error, Progress, Result};

/// How long to wait for each next part. A whole download may take as long as it needs.
const PATIENCE: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;

/// A file that the hub has begun to send.
pub(super) struct Download<'a> {
    response: Response,
    target: &'a Path,
    /// The hub states this for a large file.
    sha256: Option<String>,
    pub(super) commit: Option<String>,
}

impl<'a> Download<'a> {
    /// Returns `None` if there is no such file.
    pub(super) fn start(url: &str, token: Option<&str>, target: &'a Path) -> Result<Option<Self>> {
        let download = Self::follow(url, token, target)
            .map_err(|error| failed(target, root_cause(&*error)))?;
        let status = download.response.status();
        let kind = download.response.headers().get(CONTENT_TYPE);
        let is_page = kind.is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        let advice = match status {
            StatusCode::NOT_FOUND => return Ok(None),
            _ if status.is_success() && is_page => ", with a web page; a proxy may want a login",
            _ if status.is_success() => return Ok(Some(download)),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => match token {
                Some(_) => "; check the model's name, and HF_TOKEN",
                None => "; check the model's name, and set HF_TOKEN if it is private or gated",
            },
            _ => "",
        };
        Err(failed(target, format!("the hub said {status}{advice}")))
    }

    /// The hub states its facts in the redirect, and the file comes from another host.
    fn follow(url: &str, token: Option<&str>, target: &'a Path) -> Result<Self, Failure> {
        let client = waybook_protocol::http_client().redirect(Policy::none());
        let client = client.connect_timeout(CONNECT_TIMEOUT).timeout(PATIENCE).build()?;
        let (mut url, mut sha256, mut commit) = (Url::parse(url)?, None, None);
        let hub = url.origin();
        for _ in 0..MAX_REDIRECTS {
            // A mirror's own login takes the token's place.
            let token = token.filter(|_| url.origin() == hub && url.username().is_empty());
            let request = client.get(url.clone());
            let response =
                token.into_iter().fold(request, |it, token| it.bearer_auth(token)).send()?;
            let header = |name| response.headers().get(name).and_then(|it| it.to_str().ok());
            let hash = |name, digits| {
                let hash = header(name)?.trim_matches('"');
                (hash.len() == digits && hex::decode(hash).is_ok()).then(|| hash.to_owned())
            };
            sha256 = sha256.or(hash("x-linked-etag", 64));
            commit = commit.or(hash("x-repo-commit", 40));
            match header("location").filter(|_| response.status().is_redirection()) {
                Some(location) => url = url.join(location)?,
                None => return Ok(Self { response, target, sha256, commit }),
            }
        }
        Err("the hub redirects without end".into())
    }

    /// Without a `pinned` hash, the hub's own is checked.
    pub(super) fn finish(mut self, pinned: Option<&str>, progress: &dyn Progress) -> Result<()> {
        let target = self.target;
        let total = self.response.content_length().map(|bytes| bytes as usize);
        let task = format!("Downloading {}", target.file_name().unwrap_or_default().display());
        write_atomically(target, |file| {
            let (mut hash, mut buffer, mut done) = (Sha256::new(), vec![0; 1 << 16], 0);
            loop {
                progress.step(&task, done, total)?;
                match self
                    .response
                    .read(&mut buffer)
                    .map_err(|it| failed(target, root_cause(&it)))?
                {
                    0 => break,
                    length => {
                        hash.update(&buffer[..length]);
                        file.write_all(&buffer[..length]).at(target)?;
                        done += length;
                    }
                }
            }
            match pinned.or(self.sha256.as_deref()) {
                Some(expected) if expected != hex::encode(hash.finalize()) => {
                    Err(failed(target, "its SHA-256 is not the expected one".into()))
                }
                _ => Ok(()),
            }
        })
    }
}

fn failed(target: &Path, reason: String) -> Error {
    let name = target.file_name().unwrap_or_default().display();
    model_error(&format!("cannot download {name}"), reason)
}

/// One process at a time downloads into a folder.
pub(super) fn wait_to_download(folder: &Path, progress: &dyn Progress) -> Result<Lease> {
    Lease::take(&folder.join("download.lock"), "the download", progress)
}

pub(super) fn sha256_of(mut reader: impl Read) -> std::io::Result<String> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(hex::encode(hash.finalize())),
            length => hash.update(&buffer[..length]),
        }
    }
}

/// The outer messages only repeat the address, which may hold a mirror's password.
fn root_cause(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
