//! When a job has run out of time. Every time here is on the job's own [`Clock`].

use std::time::{Duration, Instant};

use super::pulse::Sign;
use crate::supervise::Ending;
use crate::supervise::plan::Timing;

/// An idle program still ticks. Work is more than one part in this many of the stall time.
const IDLE_SHARE: u32 = 50;
/// A job that used more than one part in this many of the last interval is working right now.
const BUSY_SHARE: u32 = 10;

/// Stands still while the job is frozen and, like `Instant`, while the host is suspended.
pub struct Clock {
    counted: Duration,
    running_since: Option<Instant>,
}

impl Clock {
    pub fn start() -> Self {
        Self { counted: Duration::ZERO, running_since: Some(Instant::now()) }
    }

    pub fn now(&self) -> Duration {
        self.counted + self.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn is_frozen(&self) -> bool {
        self.running_since.is_none()
    }

    pub fn set_frozen(&mut self, frozen: bool) {
        self.counted = self.now();
        self.running_since = (!frozen).then(Instant::now);
    }
}

#[derive(Clone, Copy, Default)]
struct Reading {
    time: Duration,
    cpu: Duration,
}

pub struct Deadlines {
    timing: Timing,
    sampled: Reading,
    /// At the last sign of life.
    alive: Reading,
    /// When the job printed what should be its last line.
    finished: Option<Duration>,
}

impl Deadlines {
    pub fn new(timing: Timing) -> Self {
        Self { timing, sampled: Reading::default(), alive: Reading::default(), finished: None }
    }

    fn linger(&self) -> Duration {
        self.timing.grace.saturating_mul(2)
    }

    pub fn saw(&mut self, sign: Sign, now: Duration) {
        self.alive = Reading { time: now, cpu: self.sampled.cpu };
        self.finished = (sign == Sign::LastLine).then_some(now);
    }

    /// When to call [`Self::judge`] next.
    pub fn next_sample(&self) -> Duration {
        let spans = [self.timing.stall, self.timing.cpu_time, Some(self.linger())];
        let shortest = spans.into_iter().flatten().min().unwrap_or(Duration::MAX);
        let interval = (shortest / 4).clamp(Duration::from_millis(50), Duration::from_secs(1));
        (self.sampled.time + interval).min(self.timing.timeout)
    }

    /// `cpu` is all that the tree has used so far.
    pub fn judge(&mut self, now: Duration, cpu: Duration) -> Option<Ending> {
        let before = std::mem::replace(&mut self.sampled, Reading { time: now, cpu });
        if self.finished.is_some_and(|then| now.saturating_sub(then) >= self.linger()) {
            return Some(Ending::Lingered);
        }
        if now >= self.timing.timeout {
            return Some(Ending::TimedOut);
        }
        if self.timing.cpu_time.is_some_and(|most| cpu >= most) {
            return Some(Ending::CpuLimit);
        }
        let stall = self.timing.stall?;
        if cpu.saturating_sub(self.alive.cpu) > stall / IDLE_SHARE {
            self.alive = self.sampled;
        }
        let busy = cpu.saturating_sub(before.cpu) > now.saturating_sub(before.time) / BUSY_SHARE;
        (now.saturating_sub(self.alive.time) >= stall && !busy).then_some(Ending::Stalled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMING: Timing = Timing {
        timeout: Duration::from_secs(1800),
        stall: Some(Duration::from_secs(600)),
        cpu_time: None,
        grace: Duration::from_secs(5),
    };

    /// Plays a job second by second. `second` gives its output and its CPU milliseconds in each.
    fn end_of(timing: Timing, second: impl Fn(u64) -> (Option<Sign>, u64)) -> (u64, Ending) {
        let (mut deadlines, mut cpu) = (Deadlines::new(timing), Duration::ZERO);
        loop {
            let now = deadlines.next_sample();
            let (sign, millis) = second(now.as_secs());
            sign.into_iter().for_each(|sign| deadlines.saw(sign, now));
            cpu += Duration::from_millis(millis);
            if let Some(ending) = deadlines.judge(now, cpu) {
                return (now.as_secs(), ending);
            }
        }
    }

    #[test]
    fn silence_with_only_idle_ticking_is_a_stall() {
        assert_eq!(end_of(TIMING, |_| (None, 10)), (600, Ending::Stalled));
        let talks_at_first = |second| ((second <= 100).then_some(Sign::Life), 0);
        assert_eq!(end_of(TIMING, talks_at_first), (700, Ending::Stalled));
    }

    #[test]
    fn quiet_work_is_no_stall_even_when_starved_or_begun_late() {
        assert_eq!(end_of(TIMING, |_| (None, 50)), (1800, Ending::TimedOut));
        let begins_late = |second| (None, if second > 598 { 1000 } else { 0 });
        assert_eq!(end_of(TIMING, begins_late), (1800, Ending::TimedOut));
    }

    #[test]
    fn a_terminal_never_stalls() {
        assert_eq!(end_of(Timing { stall: None, ..TIMING }, |_| (None, 0)).1, Ending::TimedOut);
    }

    #[test]
    fn cpu_time_counts_all_processors() {
        let timing = Timing { cpu_time: Some(Duration::from_secs(60)), ..TIMING };
        assert_eq!(end_of(timing, |_| (None, 2000)), (30, Ending::CpuLimit));
    }

    #[test]
    fn hanging_after_the_last_line_ends_it_unless_more_follows() {
        let lines = |second| match second {
            5 | 40 => (Some(Sign::LastLine), 0),
            8 => (Some(Sign::Life), 0),
            _ => (None, 0),
        };
        assert_eq!(end_of(TIMING, lines), (50, Ending::Lingered));
    }
}
