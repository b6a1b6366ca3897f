//! What makes an append or a page valid, wherever the log is kept.

use std::collections::HashSet;

use crate::{LogError, MAX_BODY_BYTES, MAX_PAGE_BYTES, MAX_PAGE_ENTRIES, Mark, NewEntry, Page};

/// Checks an append against the limits, and returns the first head that it could leave.
pub(crate) fn head_after(head: Option<Mark>, entries: &[NewEntry]) -> Result<Mark, LogError> {
    let refuse = |rule: String| Err(LogError::Refused(rule));
    let Some(last) = entries.last().filter(|_| entries.len() <= MAX_PAGE_ENTRIES) else {
        return refuse(format!("an append holds 1 to {MAX_PAGE_ENTRIES} entries"));
    };
    if entries.iter().any(|entry| entry.body.len() > MAX_BODY_BYTES) {
        return refuse(format!("an entry holds at most {MAX_BODY_BYTES} bytes"));
    }
    if entries.iter().map(|entry| entry.body.len()).sum::<usize>() > MAX_PAGE_BYTES {
        return refuse(format!("an append holds at most {MAX_PAGE_BYTES} bytes"));
    }
    let mut records = HashSet::new();
    if !entries.iter().all(|entry| records.insert(entry.record)) {
        return refuse("an append holds each record once".into());
    }
    Ok(Mark { position: position(head).saturating_add(entries.len() as u64), id: last.id })
}

/// Refuses a page that would send a reader backwards, or past the head.
pub(crate) fn checked_page(page: Page, after: u64) -> Result<Page, LogError> {
    let wanted = |at| after < at && at <= position(page.head);
    let in_range = page.entries.iter().all(|entry| wanted(entry.position));
    let in_order = page.entries.is_sorted_by(|one, next| one.position < next.position);
    if in_range && in_order {
        Ok(page)
    } else {
        Err(LogError::Failed("it sent entries out of order".into()))
    }
}

/// The position of a head, which is 0 for an empty log.
pub(crate) fn position(head: Option<Mark>) -> u64 {
    head.map_or(0, |mark| mark.position)
}
