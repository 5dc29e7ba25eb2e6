//! Pages that keep themselves up to date.
//!
//! A template puts `<!--live-->` and `<!--/live-->` around each element that may change. Asked for
//! with `?live=`, such a page is a stream of server-sent events: whenever the engine has news, the
//! page is rendered again, and the parts that the browser does not have are sent. The browser says
//! which it has by their hashes. Users' text is escaped, so it cannot hold a marker.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use axum::body::{Body, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use tokio::sync::watch;

use super::failure::Failure;
use crate::engine::{Changes, Handle};
use crate::service::recent;

#[derive(Deserialize)]
pub struct Asked {
    live: Option<String>,
}

pub async fn stream_if_asked(
    State(handle): State<Handle>,
    Query(asked): Query<Asked>,
    request: Request,
    next: Next,
) -> Response {
    let Some(seen) = asked.live else {
        let (head, body) = next.run(request).await.into_parts();
        let page = text_of(body).await;
        let meta = format!(r#"<meta name="seen" content="{}">"#, hashes(&parts(&page)));
        return Response::from_parts(head, page.replacen("<!--seen-->", &meta, 1).into());
    };
    let (changes, log, request) = (handle.changes(), recent::changes(), request.into_parts().0);
    let feed = Feed { request, page: next, changes, log, seen, rest: None };
    let step = async |mut feed: Feed| Some((Ok::<_, Infallible>(feed.next().await?), feed));
    Sse::new(futures_util::stream::unfold(feed, step)).into_response()
}

async fn text_of(body: Body) -> String {
    String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap_or_default()).into_owned()
}

/// Each with its hash.
fn parts(page: &str) -> Vec<(String, &str)> {
    let rests = page.split("<!--live-->").skip(1);
    let parts = rests.filter_map(|rest| Some(rest.split_once("<!--/live-->")?.0));
    parts.map(|part| (hash(part), part)).collect()
}

/// Short, and safe in an address or an element's ID.
pub fn hash(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn hashes(parts: &[(String, &str)]) -> String {
    parts.iter().map(|(hash, _)| hash.as_str()).collect::<Vec<_>>().join(".")
}

struct Feed {
    request: Parts,
    page: Next,
    changes: Changes,
    log: watch::Receiver<recent::Lines>,
    seen: String,
    /// The pause before the next rendering; none before the first.
    rest: Option<Duration>,
}

impl Feed {
    /// `None` once the engine has ended.
    async fn next(&mut self) -> Option<Event> {
        loop {
            if let Some(rest) = self.rest {
                tokio::time::sleep(rest).await;
                tokio::select! {
                    news = self.changes.next() => news?,
                    Ok(()) = self.log.changed() => {}
                }
            }
            let started = Instant::now();
            let event = self.look().await;
            // However busy the queue, one page takes at most half of a core.
            self.rest = Some(started.elapsed().max(Duration::from_millis(10)));
            if event.is_some() {
                return event;
            }
        }
    }

    async fn look(&mut self) -> Option<Event> {
        let request = Request::from_parts(self.request.clone(), Body::empty());
        let mut response = self.page.clone().run(request).await;
        if let Some(failure) = response.extensions_mut().remove::<Failure>() {
            let toast = failure.toast().to_string();
            let is_news = std::mem::replace(&mut self.seen, hash(&toast)) != self.seen;
            let event = Event::default().event("trouble").json_data(toast);
            return event.ok().filter(|_| is_news);
        }
        let page = text_of(response.into_body()).await;
        let parts = parts(&page);
        let seen = std::mem::replace(&mut self.seen, hashes(&parts));
        let is_new = |(hash, _): &&(String, &str)| !seen.split('.').any(|seen| seen == hash);
        let new: Vec<_> = parts.iter().filter(is_new).map(|(_, part)| part).collect();
        (!new.is_empty()).then(|| Event::default().id(&self.seen).json_data(new).ok())?
    }
}
