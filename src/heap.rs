//! The process's own memory.

/// Gives back the megabytes that loading has freed, which glibc would keep.
pub(crate) fn trimming<T>(load: impl FnOnce() -> T) -> T {
    let loaded = load();
    trim();
    loaded
}

pub(crate) fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        #[expect(unsafe_code, reason = "the standard library has no such call")]
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
