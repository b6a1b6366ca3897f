//! Tries every part of an installation by using it, and names a remedy for each that fails.

mod clients;
mod replica;

use serde::Serialize;
use waybook_core::{Error, ModelOptions, Progress, Replica};

use crate::hints::Hints;
use crate::reports::{set_aside, wait_report};
use crate::settings::Settings;

/// From this share of memories in other languages on, the multilingual model is worth its cost.
const FOREIGN_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Ok,
    /// It is not in use, or depends on something that failed.
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub(crate) struct Check {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) seen: String,
    pub(crate) remedy: Option<String>,
}

impl Check {
    fn new(name: impl ToString, status: Status, seen: impl ToString) -> Self {
        Self { name: name.to_string(), status, seen: seen.to_string(), remedy: None }
    }

    fn failed(name: &str, error: &Error) -> Self {
        let fallback = || "mend what this names, and run `waybook doctor` again".into();
        let remedy = Hints::default().remedy(error).unwrap_or_else(fallback);
        Self::new(name, Status::Failed, error).remedy(remedy)
    }

    fn remedy(self, remedy: impl ToString) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }
}

pub(crate) struct Doctor<'a> {
    pub(crate) settings: &'a Settings,
    /// Whether to rebuild what is derived, and to replace what was downloaded.
    pub(crate) fixes: bool,
    pub(crate) progress: &'a dyn Progress,
}

impl Doctor<'_> {
    pub(crate) fn examine(&self) -> Vec<Check> {
        let (mut checks, sound) = self.replica(&self.settings.book);
        let [model, runtime] = self.model(&self.settings.model);
        let has_model = model.status == Status::Ok;
        checks.extend([model, runtime]);
        // A damaged replica is left alone, and a client's server would open it too.
        if let Some(replica) = &sound {
            checks.extend([self.sync(replica), self.search(replica, has_model)]);
            checks.extend(self.language(replica));
            let waits = replica.health().map(|it| it.waits).unwrap_or_default();
            checks.extend(
                waits.iter().map(|it| Check::new("processes", Status::Warning, wait_report(it))),
            );
        }
        for remedy in checks.iter_mut().filter_map(|check| check.remedy.as_mut()) {
            *remedy = self.settings.hints.in_book(remedy);
        }
        let shared = self.settings.shared_books().into_iter();
        checks.extend(shared.filter(|it| *it != self.settings.book).map(|it| self.shared_book(it)));
        checks.extend(sound.iter().flat_map(|_| clients::check_all()));
        checks
    }

    /// The first of its checks that has a remedy, or else that of its sync.
    fn shared_book(&self, name: String) -> Check {
        let (checks, sound) = self.replica(&name);
        let fault = checks.into_iter().find(|check| check.remedy.is_some());
        let check = fault.or_else(|| Some(self.sync(&sound?)));
        let Check { status, seen, remedy, .. } =
            check.unwrap_or_else(|| Check::new("", Status::Skipped, "it is gone"));
        let remedy = remedy.map(|it| Hints { book: Some(name.clone()) }.in_book(&it));
        Check { name: format!("book {name}"), status, seen, remedy }
    }

    fn model(&self, model: &ModelOptions) -> [Check; 2] {
        let repaired =
            if self.fixes { model.repair(self.progress) } else { model.pull(self.progress) };
        let trial = match repaired.and_then(|()| model.try_out()) {
            Ok(trial) => trial,
            Err(error) => {
                let remedy = match model.runtime {
                    Some(_) => "check ORT_DYLIB_PATH, then run `waybook model pull`",
                    None => "check the network and WAYBOOK_MODEL, then run `waybook model pull`",
                };
                let failed = Check::new("model", Status::Failed, error).remedy(remedy);
                return [failed, Check::new("runtime", Status::Skipped, "no model ran")];
            }
        };
        let seen = format!("{} gives vectors of {} dimensions", model.name, trial.dimensions);
        let runtime = match trial.builtin_because {
            None => Check::new("runtime", Status::Ok, "ONNX Runtime"),
            Some(reason) => {
                let seen = format!("the slower built-in engine ({reason})");
                Check::new("runtime", Status::Warning, seen)
                    .remedy("for more speed, install pip and run `waybook model pull`")
            }
        };
        [Check::new("model", Status::Ok, seen), runtime]
    }

    /// It has something to say only where the default model does not suit the book.
    fn language(&self, replica: &Replica) -> Option<Check> {
        let is_default = self.settings.model.known().first()?.is_chosen;
        let share = replica.share_not_in_english().ok()?;
        (is_default && share >= FOREIGN_SHARE).then(|| {
            let percent = 100.0 * share;
            let seen =
                format!("about {percent:.0}% of the book is not in English, the model's language");
            Check::new("language", Status::Warning, seen)
                .remedy("to find that by meaning too, run `waybook model use multilingual`")
        })
    }

    fn sync(&self, replica: &Replica) -> Check {
        let round = replica.sync(self.progress).and_then(|it| Ok((it, replica.sync_status()?)));
        match round {
            Err(Error::NoRemote) => Check::new("sync", Status::Skipped, "not set up"),
            Err(error) => Check::failed("sync", &error),
            Ok((report, status)) => match set_aside(&status, &Hints::default()) {
                Some((seen, remedy)) => Check::new("sync", Status::Warning, seen).remedy(remedy),
                None => {
                    let (remote, pulled, pushed) = (status.remote, report.pulled, report.pushed);
                    let remote = remote.unwrap_or_default();
                    let seen = format!("{remote}: pulled {pulled}, pushed {pushed}");
                    Check::new("sync", Status::Ok, seen)
                }
            },
        }
    }
}
