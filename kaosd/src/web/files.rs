//! Reading a project's markdown and images, and nothing else.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;
use proto::{Error, ErrorKind, Result, t};

use super::failure::Failure;
use crate::disk;

const LARGEST_TEXT: u64 = 2 << 20;
const LARGEST_IMAGE: u64 = 16 << 20;

pub fn content_type(name: &str) -> &'static str {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    match extension.unwrap_or_default().as_str() {
        "md" | "markdown" => "text/markdown",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "svg" => "image/svg+xml",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "woff2" => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}

pub fn is_markdown(name: &str) -> bool {
    content_type(name) == "text/markdown"
}

pub fn is_image(name: &str) -> bool {
    content_type(name).starts_with("image/")
}

/// The file at `name` under `root`, if the way there leads through no `..`, link or repository.
pub async fn read(root: PathBuf, name: String) -> Result<Vec<u8>> {
    disk::blocking(move || {
        let file = open(&root, &name).ok_or_else(|| Failure::no_such_page().0)?;
        let largest = if is_image(&name) { LARGEST_IMAGE } else { LARGEST_TEXT };
        let mut bytes = Vec::new();
        file.take(largest + 1).read_to_end(&mut bytes).map_err(Error::at(&name))?;
        let too_large = || t!("web-file-too-large", file = name.as_str(), mib = largest >> 20);
        match bytes.len() as u64 > largest {
            true => Err(Error::new(ErrorKind::Limit, too_large())),
            false => Ok(bytes),
        }
    })
    .await
}

/// Honours a byte order mark.
pub async fn read_text(root: PathBuf, name: String) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(root, name).await?).0.into_owned())
}

fn open(root: &Path, name: &str) -> Option<File> {
    let is_plain = name.split('/').all(|part| !matches!(part, "" | "." | ".." | ".git"));
    if !is_plain || !(is_markdown(name) || is_image(name)) {
        return None;
    }
    let path = root.canonicalize().ok()?.join(name);
    path.canonicalize().ok().filter(|real| *real == path)?;
    // Opening a pipe would wait for a writer.
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags.bits()).open(path).ok()?;
    file.metadata().ok()?.is_file().then_some(file)
}
