//! The latest events, kept so that a listener can be slow, or come back, at no cost to the loop.

use std::collections::VecDeque;

use jiff::Timestamp;
use proto::Event;
use tokio::sync::watch;

const KEPT: usize = 4096;

pub struct EventLog(watch::Sender<Log>);

struct Log {
    events: VecDeque<Event>,
    last_seq: u64,
    closed: bool,
}

pub struct Events {
    log: watch::Receiver<Log>,
    after: u64,
}

impl EventLog {
    pub fn new() -> Self {
        // Counting on from the clock keeps numbers rising across restarts, with nothing stored.
        let last_seq = Timestamp::now().as_microsecond().unsigned_abs();
        Self(watch::Sender::new(Log { events: VecDeque::new(), last_seq, closed: false }))
    }

    /// Gives the event its number.
    pub fn add(&self, event: Event) {
        self.0.send_modify(|log| {
            log.last_seq += 1;
            if log.events.len() == KEPT {
                log.events.pop_front();
            }
            log.events.push_back(Event { seq: log.last_seq, ..event });
        });
    }

    pub fn close(&self) {
        self.0.send_modify(|log| log.closed = true);
    }

    /// By default, only what happens from now on.
    pub fn after(&self, seq: Option<u64>) -> Events {
        let last_seq = self.0.borrow().last_seq;
        Events { log: self.0.subscribe(), after: seq.map_or(last_seq, |seq| seq.min(last_seq)) }
    }
}

impl Events {
    /// `None` once the daemon has said its last.
    pub async fn next(&mut self) -> Option<Event> {
        let after = self.after;
        let has_news =
            |log: &Log| log.closed || log.events.back().is_some_and(|last| last.seq > after);
        let log = self.log.wait_for(has_news).await.ok()?;
        let event = log.events.get(log.events.partition_point(|event| event.seq <= after))?.clone();
        self.after = event.seq;
        Some(event)
    }
}
