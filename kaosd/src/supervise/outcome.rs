//! How a job ended.

use std::fmt;
use std::time::Duration;

use nix::sys::signal::Signal;
use proto::t;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    /// Without the time spent frozen or suspended.
    pub duration: Duration,
    pub cpu: Option<Duration>,
    /// In bytes.
    pub peak_memory: Option<u64>,
    /// The bytes that were free in the state directory at the end. By the time that a daemon asks, a full
    /// disk may have been cleared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub free_disk: Option<u64>,
}

impl Outcome {
    /// Of a job that nobody measured.
    pub fn unmeasured(ending: Ending, duration: Duration) -> Self {
        Self { ending, duration, cpu: None, peak_memory: None, free_disk: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The sandbox reports a death by signal as a shell does: 128 plus the signal's number.
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// Neither output nor CPU work for too long.
    Stalled,
    CpuLimit,
    OutOfMemory,
    ProcessLimit,
    /// It printed its last line and then hung.
    Lingered,
    Stopped,
    NotStarted(String),
    /// The shim was killed, or the host went down.
    Lost,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::Exited(code) => t!("supervise-exited", code = *code),
            Self::Signalled(number) => {
                let name = Signal::try_from(*number).map(|signal| signal.to_string());
                t!("supervise-signalled", signal = name.unwrap_or_else(|_| number.to_string()))
            }
            Self::TimedOut => t!("supervise-timed-out"),
            Self::Stalled => t!("supervise-stalled"),
            Self::CpuLimit => t!("supervise-cpu-limit"),
            Self::OutOfMemory => t!("supervise-out-of-memory"),
            Self::ProcessLimit => t!("supervise-process-limit"),
            Self::Lingered => t!("supervise-lingered"),
            Self::Stopped => t!("supervise-stopped"),
            Self::NotStarted(cause) => t!("supervise-not-started", cause = cause.as_str()),
            Self::Lost => t!("supervise-lost"),
        })
    }
}
