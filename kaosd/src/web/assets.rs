//! The styles, scripts and fonts, all embedded in the program.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use super::failure::{Failure, Reply};
use super::files::content_type;

type Table = &'static [(&'static str, &'static [u8])];

macro_rules! own {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../assets/", $name)))),*]
    };
}

static OWN: Table = own!(
    "base.css",
    "board.css",
    "pages.css",
    "fonts.css",
    "icon.svg",
    "theme.js",
    "page.js",
    "live.js",
    "board.js",
    "console.js"
);

/// What `build.rs` got from npm: all of it, or nothing.
static LIBRARIES: Table = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

pub fn has_libraries() -> bool {
    !LIBRARIES.is_empty()
}

/// The version in the path only keeps one daemon's files apart from the next's in a cache.
pub async fn file(Path((_, name)): Path<(String, String)>) -> Reply {
    let found = OWN.iter().chain(LIBRARIES).find(|(known, _)| *known == name);
    let (_, bytes) = found.ok_or_else(Failure::no_such_page)?;
    let headers = [
        (header::CONTENT_TYPE, content_type(&name)),
        (header::CACHE_CONTROL, "private, max-age=2592000, immutable"),
    ];
    Ok((headers, *bytes).into_response())
}
