//! A lock that must be renewed, so that a process which was stopped loses it.
//!
//! A file lock shows at once that its holder has ended. Beside it lies a file that names the holder,
//! who keeps touching it. Once that has stopped, the lock's file is replaced. So two may hold a
//! lease for a moment, when one wakes: it is only for work that is then done twice, or that checks.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use crate::files::{FileLock, open_private};
use crate::{Error, Progress, Result};

const RENEW_EVERY: Duration = Duration::from_secs(2);
const STOPPED_AFTER: Duration = Duration::from_secs(5);
const EXPIRES_AFTER: Duration = Duration::from_secs(10);
/// Between taking the lock and signing, a new holder looks like the one before.
const TIME_TO_SIGN: Duration = Duration::from_millis(200);
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// For a holder that is at work.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Lease {
    signature: Signature,
    _renewing: Sender<()>,
    _lock: FileLock,
}

#[derive(Default)]
pub(crate) struct Holder {
    pub(crate) process: Option<u32>,
    pub(crate) is_stopped: bool,
}

#[derive(Clone)]
struct Signature {
    path: PathBuf,
    text: String,
}

impl Lease {
    pub(crate) fn try_take(path: &Path) -> Result<Option<Self>> {
        let mut lock = FileLock::try_acquire(path)?;
        if lock.is_none() && silence(path) > EXPIRES_AFTER {
            std::thread::sleep(TIME_TO_SIGN);
            if silence(path) > EXPIRES_AFTER && std::fs::remove_file(path).is_ok() {
                lock = FileLock::try_acquire(path)?;
            }
        }
        lock.map(|lock| Self::sign(path, lock)).transpose()
    }

    /// Waits for its holder. `what` names the work in an error.
    pub(crate) fn take(path: &Path, what: &'static str, progress: &dyn Progress) -> Result<Self> {
        let started = Instant::now();
        loop {
            if let Some(lease) = Self::try_take(path)? {
                return Ok(lease);
            }
            if started.elapsed() > PATIENCE {
                return Err(Error::Busy { what, process: signed_by(path) });
            }
            let holder =
                signed_by(path).map_or("another process".into(), |id| format!("process {id}"));
            progress.step(&format!("Waiting for {holder}"), 0, None)?;
            std::thread::sleep(LOOK_EVERY);
        }
    }

    pub(crate) fn holder(path: &Path) -> Option<Holder> {
        let is_held = path.exists() && FileLock::try_acquire(path).is_ok_and(|it| it.is_none());
        is_held
            .then(|| Holder { process: signed_by(path), is_stopped: silence(path) > STOPPED_AFTER })
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.signature.is_replaced()
    }

    fn sign(path: &Path, lock: FileLock) -> Result<Self> {
        let text = format!("{:<10} {:016x}", std::process::id(), rand::random::<u64>());
        let signature = Signature { path: signature_file(path), text };
        let mut file = open_private(&signature.path)?;
        // On a full disk it goes unnamed, rather than keep an erasure from being pushed.
        let _ = file.write_all(signature.text.as_bytes());
        let ((renewing, ended), own) = (channel(), signature.clone());
        std::thread::spawn(move || {
            while ended.recv_timeout(RENEW_EVERY) == Err(RecvTimeoutError::Timeout)
                && !own.is_replaced()
            {
                let _ = File::set_modified(&file, SystemTime::now());
            }
        });
        Ok(Self { signature, _renewing: renewing, _lock: lock })
    }
}

impl Signature {
    fn is_replaced(&self) -> bool {
        std::fs::read_to_string(&self.path).is_ok_and(|text| !text.is_empty() && text != self.text)
    }
}

fn signature_file(lock: &Path) -> PathBuf {
    lock.with_extension("holder")
}

fn signed_by(lock: &Path) -> Option<u32> {
    std::fs::read_to_string(signature_file(lock)).ok()?.split(' ').next()?.parse().ok()
}

/// How long ago it was renewed, or how far the clock has been set back since.
fn silence(lock: &Path) -> Duration {
    let renewed = signature_file(lock).metadata().and_then(|file| file.modified());
    renewed.map_or(Duration::MAX, |at| at.elapsed().unwrap_or_else(|ahead| ahead.duration()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_is_exclusive_until_it_is_dropped_or_no_longer_renewed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("work.lock");
        drop(Lease::try_take(&path).unwrap().unwrap());
        assert!(Lease::holder(&path).is_none());

        let mut first = Lease::try_take(&path).unwrap().unwrap();
        assert!(Lease::try_take(&path).unwrap().is_none());
        let holder = || Lease::holder(&path).map(|it| (it.process, it.is_stopped));
        assert_eq!(holder(), Some((Some(std::process::id()), false)));

        first._renewing = channel().0;
        let long_ago = SystemTime::now() - 2 * EXPIRES_AFTER;
        open_private(&signature_file(&path)).unwrap().set_modified(long_ago).unwrap();
        assert_eq!(holder(), Some((Some(std::process::id()), true)));
        let second = Lease::try_take(&path).unwrap().unwrap();
        assert!(first.is_lost() && !second.is_lost());
    }
}
