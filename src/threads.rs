//! Doing two things at once.

/// Runs `other` on a second thread while `work` runs on this one.
pub(crate) fn beside<T, U: Send>(
    work: impl FnOnce() -> T,
    other: impl FnOnce() -> U + Send,
) -> (T, U) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (work(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
