//! The project's markdown files, and the images in them.

use std::collections::BTreeMap;

use axum::http::header;
use axum::response::IntoResponse;

use super::prelude::*;
use crate::web::files;
use crate::web::markdown::{self, Markup};

/// In the sidebar; search finds the others.
const MOST_LISTED: usize = 1000;
/// Opened by itself, an SVG file is a document that could hold scripts and forms.
const IMAGE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

#[derive(Template)]
#[template(path = "docs.html")]
struct Page<'a> {
    frame: Frame,
    /// Each folder's files, by name and by path.
    folders: BTreeMap<&'a str, Vec<(&'a str, &'a str)>>,
    left_out: usize,
    file: &'a str,
    text: Option<Markup>,
}

pub async fn first(State(handle): State<Handle>) -> Reply {
    let mut docs = handle.docs().await?;
    docs.sort_by_key(|file| !file.eq_ignore_ascii_case("readme.md"));
    for file in docs.iter().take(MOST_LISTED) {
        // One that git has may be a link, or gone from the checkout.
        if let Ok(text) =
            files::read_text(handle.services().paths.project.clone(), file.clone()).await
        {
            return render(&handle, &docs, file, Some(&text)).await;
        }
    }
    render(&handle, &[], "", None).await
}

pub async fn page(State(handle): State<Handle>, Path(file): Path<String>) -> Reply {
    let project = handle.services().paths.project.clone();
    if files::is_image(&file) {
        let kind = (header::CONTENT_TYPE, files::content_type(&file));
        let headers = [kind, (header::CONTENT_SECURITY_POLICY, IMAGE_POLICY)];
        return Ok((headers, files::read(project, file).await?).into_response());
    }
    let text = files::read_text(project, file.clone()).await?;
    render(&handle, &handle.docs().await?, &file, Some(&text)).await
}

async fn render(handle: &Handle, docs: &[String], file: &str, text: Option<&str>) -> Reply {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for path in docs.iter().take(MOST_LISTED) {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        folders.entry(folder).or_default().push((stem, path.as_str()));
    }
    folders
        .values_mut()
        .for_each(|files| files.sort_by_key(|(name, _)| (*name != "README", *name)));
    let heading = if file.is_empty() { t!("web-docs") } else { file.into() };
    html(&Page {
        frame: Frame::new(handle, Section::Docs, &heading).await?,
        left_out: docs.len().saturating_sub(MOST_LISTED),
        text: text.map(|text| markdown::document(text, file)),
        folders,
        file,
    })
}

impl Page<'_> {
    fn is_shown(&self, file: &str) -> bool {
        self.file == file
    }
}
