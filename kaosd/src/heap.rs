//! Keeping an idle daemon small. Reading or listing a large project takes megabytes for a moment,
//! which glibc would keep for good.
#![allow(unsafe_code)]

/// [`give_back`] cannot shrink the heaps that threads get by default. Call it before any starts.
pub fn share_between_threads() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and only sets a number.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
}

pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
