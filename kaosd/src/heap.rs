//! Keeping an idle daemon small.

/// Reading or listing a large project takes megabytes for a moment, which glibc would keep for good.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    #[allow(unsafe_code)]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
