//! A progress bar on stderr.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use waybook_core::Progress;

use crate::reports::note;

/// Without a terminal, a task that lasts gets a plain line this often.
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);

static SHOWN: Mutex<Option<Shown>> = Mutex::new(None);

/// Shows one task at a time, until it is cleared.
pub(super) struct Bar;

pub(super) fn clear() {
    SHOWN.lock().take();
}

struct Shown {
    task: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress for Bar {
    fn report(&self, task: &str, done: u64, total: Option<u64>) {
        let mut shown = SHOWN.lock();
        shown.take_if(|shown| shown.task != task);
        let shown = shown.get_or_insert_with(|| Shown::new(task, total));
        shown.bar.update(|state| {
            state.set_pos(done);
            total.into_iter().for_each(|total| state.set_len(total));
        });
        if shown.bar.is_hidden() && shown.last_line.elapsed() >= PLAIN_LINE_EVERY {
            shown.last_line = Instant::now();
            let of_total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            match (done, total) {
                (0, None) => note(task),
                _ => note(format_args!("{task}: {done}{of_total}")),
            }
        }
    }
}

impl Shown {
    fn new(task: &str, total: Option<u64>) -> Self {
        let template = match total {
            Some(_) => "{msg} {wide_bar} {percent:>3}% {eta}",
            None => "{spinner} {msg} {elapsed}",
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::no_length().with_style(style).with_message(task.to_owned());
        if bar.is_hidden() && (task.starts_with("Downloading") || task.starts_with("Fetching")) {
            note(task);
        }
        Self { task: task.into(), bar, last_line: Instant::now() }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
