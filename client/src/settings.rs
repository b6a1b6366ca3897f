//! Where things are and how they are set: a flag beats a variable, which beats `config.toml`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use jiff::tz::TimeZone;
use serde::Deserialize;
use waybook_core::{ChatImport, ModelOptions, Options, Origin, Schedule};

use crate::hints::Hints;
use crate::variables::{expand_tilde, path_variable, variable};
use crate::{histories, project};

pub(crate) const CONFIG_FILE: &str = "config.toml";
const CONFIG_FORMAT: i64 = 1;
const BOOKS_FOLDER: &str = "books";
pub(crate) const DEFAULT_BOOK: &str = "default";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    book: Option<String>,
    cache: Option<PathBuf>,
    device: Option<String>,
    model: Option<String>,
    profile: Option<String>,
    token: Option<String>,
    user: Option<String>,
    log: Option<String>,
    #[serde(default)]
    schedule: Schedule,
    #[serde(default)]
    chats: ChatsConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChatsConfig {
    exclude: Vec<String>,
}

/// Which tools a server offers. Each profile includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Profile {
    /// Store, search, list, update, delete and the graph
    Core,
    /// Also health, stats, consolidation, clean-up, ingest and quality
    Extended,
    /// Also migration and time queries
    Admin,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) home: PathBuf,
    pub(crate) model: ModelOptions,
    pub(crate) token: Option<String>,
    pub(crate) log_filter: String,
    pub(crate) hints: Hints,
    /// The one to use where a caller names none.
    pub(crate) book: String,
    /// Whether a flag named that, and so for this command alone.
    pub(crate) is_book_flagged: bool,
    device: Option<String>,
    user: Option<String>,
    profile: Option<String>,
    schedule: Schedule,
}

impl Settings {
    pub(crate) fn load(book: Option<String>, home: Option<PathBuf>) -> Result<Self> {
        let folder = |name, configured: Option<PathBuf>, platform: Option<PathBuf>| {
            (path_variable(name).or(configured).or(platform.map(|base| base.join("waybook"))))
                .with_context(|| format!("there is no home folder; set {name}"))
        };
        let home = home.map_or_else(|| folder("WAYBOOK_HOME", None, dirs::data_local_dir()), Ok)?;
        let config = config_in(&home)?;

        let cache = config.cache.map(|cache| home.join(expand_tilde(cache)));
        let mut model = ModelOptions::new(folder("WAYBOOK_CACHE", cache, dirs::cache_dir())?);
        let name = variable("WAYBOOK_MODEL").or(config.model).unwrap_or(model.name);
        model.name = expand_tilde(name.into()).to_string_lossy().into();
        model.hub = variable("HF_ENDPOINT").unwrap_or(model.hub);
        model.hub_token = variable("HF_TOKEN").map(|token| token.trim().into());
        model.runtime = path_variable("ORT_DYLIB_PATH");

        let checked = |name: Option<String>| {
            name.as_deref().map(book_name).transpose().map_err(|problem| anyhow!(problem))
        };
        let is_book_flagged = book.is_some();
        let chosen_book = checked(book.or(variable("WAYBOOK_BOOK")))?;
        // A token must not go to another book's server, nor into its invite.
        let is_configured_book = chosen_book.as_ref().is_none_or(|chosen| {
            book_name(config.book.as_deref().unwrap_or(DEFAULT_BOOK)).is_ok_and(|it| it == *chosen)
        });
        Ok(Self {
            home,
            model,
            token: variable("WAYBOOK_TOKEN").or(config.token.filter(|_| is_configured_book)),
            log_filter: variable("WAYBOOK_LOG").or(config.log).unwrap_or_else(|| "warn".into()),
            book: checked(chosen_book.clone().or(config.book))?.unwrap_or(DEFAULT_BOOK.into()),
            is_book_flagged,
            hints: Hints { book: chosen_book },
            device: config.device,
            user: config.user,
            profile: variable("WAYBOOK_PROFILE").or(config.profile),
            schedule: config.schedule,
        })
    }

    /// What a process with a bare environment needs to find the same replica and model.
    pub(crate) fn locating_variables(&self) -> Result<Vec<(&'static str, PathBuf)>> {
        let model = Path::new(&self.model.name);
        let runtime = self.model.runtime.as_deref().unwrap_or(Path::new(""));
        let mut variables = Vec::new();
        for (name, other_cause, value) in [
            ("WAYBOOK_HOME", Some("XDG_DATA_HOME"), &*self.home),
            ("WAYBOOK_CACHE", Some("XDG_CACHE_HOME"), &self.model.cache),
            ("WAYBOOK_MODEL", None, model),
            ("ORT_DYLIB_PATH", None, runtime),
        ] {
            if path_variable(name).or_else(|| path_variable(other_cause?)).is_some() {
                let is_path = other_cause.is_some() || value.exists();
                variables
                    .push((name, if is_path { std::path::absolute(value)? } else { value.into() }));
            }
        }
        Ok(variables)
    }

    /// Those that exist on this device.
    pub(crate) fn books(&self) -> Vec<String> {
        let folders = self.home.join(BOOKS_FOLDER).read_dir().into_iter().flatten().flatten();
        let mut named = Vec::from_iter(folders.filter_map(|it| it.file_name().into_string().ok()));
        named.retain(|name| book_name(name).is_ok() && name != DEFAULT_BOOK);
        named.sort();
        let names = [DEFAULT_BOOK.into()].into_iter().chain(named);
        names.filter(|name| Options::new(self.folder_of(name)).has_replica()).collect()
    }

    /// The default one always does, though its files are made at first use.
    pub(crate) fn has_book(&self, name: &str) -> bool {
        name == DEFAULT_BOOK || Options::new(self.folder_of(name)).has_replica()
    }

    /// Says that there is no such book, and names those that exist.
    pub(crate) fn lack_of(&self, book: &str) -> String {
        let existing = Some(self.books().join(", ")).filter(|it| !it.is_empty());
        format!(
            "there is no book {book}; this device has: {}",
            existing.as_deref().unwrap_or("none")
        )
    }

    pub(crate) fn is_shared(&self, book: &str) -> bool {
        Options::new(self.folder_of(book)).is_shared() && self.has_book(book)
    }

    pub(crate) fn shared_books(&self) -> Vec<String> {
        self.books().into_iter().filter(|name| self.is_shared(name)).collect()
    }

    pub(crate) fn folder_of(&self, book: &str) -> PathBuf {
        if book == DEFAULT_BOOK {
            self.home.clone()
        } else {
            self.home.join(BOOKS_FOLDER).join(book)
        }
    }

    /// All but the model, which books share.
    pub(crate) fn options_of(&self, book: &str) -> Options {
        let mut options = Options::new(self.folder_of(book)).with_zone(TimeZone::system());
        options.token = self.token.clone().filter(|_| book == self.book);
        let home = self.home.clone();
        let followed = move || {
            chat_import(&home, Vec::new()).map_err(|error| tracing::warn!("{error:#}")).ok()
        };
        options.with_schedule(self.schedule).with_chats(Arc::new(followed))
    }

    /// This device and its user. An empty name in `config.toml` leaves that part out.
    pub(crate) fn origin(&self) -> Origin {
        let mut origin = Origin::default();
        origin.device = self.device.clone().or_else(|| whoami::hostname().ok());
        origin.user = self.user.clone().or_else(|| whoami::username().ok());
        origin
    }

    pub(crate) fn profile(&self, flag: Option<Profile>) -> Result<Profile> {
        match (flag, &self.profile) {
            (Some(profile), _) => Ok(profile),
            (None, Some(name)) => Profile::from_str(name, true)
                .map_err(|_| anyhow!("the profile {name:?} is none of core, extended and admin")),
            (None, None) => Ok(Profile::Extended),
        }
    }
}

/// Without paths, it takes every client's history. It excludes what `config.toml` says by now.
pub(crate) fn chat_import(home: &Path, paths: Vec<PathBuf>) -> Result<ChatImport> {
    let excluded = config_in(home)?.chats.exclude.into_iter();
    let excluded = excluded.map(|it| expand_tilde(it.into()).to_string_lossy().into());
    let import = ChatImport::new(if paths.is_empty() { histories::paths() } else { paths });
    Ok(import.with_excluded(Vec::from_iter(excluded)).with_project_of(project::of_chat))
}

/// A book's name becomes a folder's, so it is plain, and means the same whatever the file system.
pub(crate) fn book_name(name: &str) -> Result<String, String> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain && (1..=64).contains(&name.len()) {
        Ok(name.to_lowercase())
    } else {
        Err(format!("the book {name:?} must be named with 1 to 64 letters, digits, - and _"))
    }
}

/// Reads UTF-8, or whatever a byte order mark announces.
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!has_errors, "the text is not UTF-8; save it as that");
    Ok(text.into_owned())
}

fn config_in(home: &Path) -> Result<Config> {
    let path = home.join(CONFIG_FILE);
    read_config(&path).with_context(|| path.display().to_string())
}

fn read_config(path: &Path) -> Result<Config> {
    let text = match std::fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Config::default());
        }
        bytes => decode(&bytes?)?,
    };
    // The parser's own display quotes the line, which may hold the token.
    let describe = |error: toml::de::Error| match error.span() {
        Some(span) => {
            anyhow!("line {}: {}", text[..span.start].split('\n').count(), error.message())
        }
        None => anyhow!("{}", error.message()),
    };
    let mut table: toml::Table = text.parse().map_err(describe)?;
    match table.remove("version").map_or(Some(CONFIG_FORMAT), |version| version.as_integer()) {
        Some(..=CONFIG_FORMAT) => table.try_into().map_err(describe),
        Some(found) => bail!("it has format {found}, which is newer than this release"),
        None => bail!("its version is not a number"),
    }
}
