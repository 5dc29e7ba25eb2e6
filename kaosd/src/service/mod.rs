//! Being a good service: telling systemd how the daemon is, and logging to its journal. Both do
//! the plain thing when there is no systemd.

mod logging;
pub mod recent;
mod titled;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub use logging::init_logging;
use sd_notify::NotifyState;

/// Speaks to the service manager that started this process, if one did.
#[derive(Debug, Clone, Default)]
pub struct Notifier {
    last_status: Arc<Mutex<String>>,
}

impl Notifier {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn ready(&self) {
        send(NotifyState::Ready);
    }

    /// The line that `systemctl status` shows. Repeating it costs nothing.
    pub fn status(&self, line: &str) {
        const LONGEST: usize = 500;
        // A line break would start another assignment, such as `MAINPID=`.
        let line: String = harmless(line).chars().take(LONGEST).collect();
        let mut last = self.last_status.lock().unwrap_or_else(PoisonError::into_inner);
        if *last != line {
            send(NotifyState::Status(&line));
            *last = line;
        }
    }

    pub fn stopping(&self) {
        send(NotifyState::Stopping);
    }

    /// How often to call [`Self::feed`]: a third of the watchdog's patience, if there is one.
    pub fn watchdog_interval(&self) -> Option<Duration> {
        sd_notify::watchdog_enabled().map(|patience| patience / 3)
    }

    pub fn feed(&self) {
        send(NotifyState::Watchdog);
    }
}

fn send(state: NotifyState) {
    if let Err(cause) = sd_notify::notify(&[state]) {
        tracing::debug!("systemd was not notified: {cause}");
    }
}

/// One line, with controls and the marks that reorder text spelt out.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_default()),
            c if c.is_control() => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown
}
