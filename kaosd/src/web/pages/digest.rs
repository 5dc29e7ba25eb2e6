//! What happened while its owner was away.

use jiff::{SignedDuration, Timestamp};
use proto::{Digest, text};

use super::prelude::*;

/// Of each list; the board has the rest.
const MOST_ROWS: usize = 50;

#[derive(Deserialize)]
pub struct Choice {
    hours: Option<u16>,
}

#[derive(Template)]
#[template(path = "digest.html")]
struct Page {
    frame: Frame,
    hours: u16,
    digest: Digest,
}

pub async fn page(State(handle): State<Handle>, Query(choice): Query<Choice>) -> Reply {
    let hours = choice.hours.unwrap_or(24);
    let since = Timestamp::now().checked_sub(SignedDuration::from_hours(hours.into())).ok();
    let digest = handle.digest(since).await?;
    html(&Page {
        frame: Frame::new(&handle, Section::Digest, &t!("web-digest")).await?,
        hours,
        digest,
    })
}

impl Page {
    /// Each with its label, and whether it is the one shown.
    fn periods(&self) -> [(u16, String, bool); 3] {
        [(8, t!("web-8-hours")), (24, t!("web-24-hours")), (7 * 24, t!("web-7-days"))]
            .map(|(hours, label)| (hours, label, hours == self.hours))
    }
}

fn left_out(total: usize) -> Option<String> {
    (total > MOST_ROWS).then(|| t!("web-and-more", count = total - MOST_ROWS))
}
