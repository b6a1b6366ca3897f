//! Downloads that show progress, are checked, and land whole or not at all.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::StatusCode;
use sha2::{Digest, Sha256};

use super::model_error;
use crate::error::AtPath;
use crate::files::write_atomically;
use crate::lease::Lease;
use crate::{Progress, Result};

/// How long to wait for each next part. A whole download may take as long as it needs.
const PATIENCE: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns false if there is no such file. Without `sha256`, the hub's own hash of it is checked.
pub(super) fn download(
    url: &str,
    target: &Path,
    sha256: Option<&str>,
    progress: &dyn Progress,
) -> Result<bool> {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let failed = |reason: String| model_error(&format!("cannot download {name}"), reason);
    let client = waybook_protocol::http_client().connect_timeout(CONNECT_TIMEOUT).timeout(PATIENCE);
    let send = |client: reqwest::blocking::Client| client.get(url).send();
    let mut response = client.build().and_then(send).map_err(|error| failed(root_cause(&error)))?;
    match response.status() {
        StatusCode::NOT_FOUND => return Ok(false),
        status if !status.is_success() => return Err(failed(format!("the hub said {status}"))),
        _ => {}
    }
    let expected = sha256.map(str::to_owned).or_else(|| advertised_sha256(&response));
    let total = response.content_length().map(|bytes| bytes as usize);
    let task = format!("Downloading {name}");

    write_atomically(target, |file| {
        let (mut hash, mut buffer, mut done) = (Sha256::new(), vec![0; 1 << 16], 0);
        loop {
            progress.step(&task, done, total)?;
            match response.read(&mut buffer).map_err(|error| failed(root_cause(&error)))? {
                0 => break,
                length => {
                    hash.update(&buffer[..length]);
                    file.write_all(&buffer[..length]).at(target)?;
                    done += length;
                }
            }
        }
        match expected {
            Some(expected) if expected != hex::encode(hash.finalize()) => {
                Err(failed("its SHA-256 is not the expected one".into()))
            }
            _ => Ok(true),
        }
    })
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

/// Hugging Face gives a large file's SHA-256 as its linked entity tag.
fn advertised_sha256(response: &reqwest::blocking::Response) -> Option<String> {
    let tag = response.headers().get("x-linked-etag")?.to_str().ok()?.trim_matches('"');
    (tag.len() == 64).then(|| tag.to_owned())
}

/// The outer messages only repeat the address, which may hold a mirror's password.
fn root_cause(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
