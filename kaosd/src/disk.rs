//! Writing KAOS's own files so that a crash at any instant leaves the old or the new, whole.

use std::fs;
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;

use proto::{Error, Result, t};
use rustix::fs::{MemfdFlags, memfd_create};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every stored file's layout.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    data: T,
}

/// Replaces `path`, creating its folder if need be. One writer at a time per path: the temporary
/// name is fixed, so that the next write clears up after a crash.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let temporary = folder.join(format!(".{name}.kaos-new"));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = fs::File::create(&temporary)?;
        file.write_all(bytes)?;
        file.sync_data()?;
        fs::rename(&temporary, path)
    };
    write().map_err(Error::at(path)).inspect_err(|_| _ = fs::remove_file(&temporary))
}

/// `value` as one line of JSON that carries the format version.
pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&Stored { format: FORMAT, data: value })
        .map_err(|cause| Error::host(cause.to_string()))?;
    line.push(b'\n');
    Ok(line)
}

/// Reads what [`encode`] wrote to `path`.
pub fn decode<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let damaged = |cause: serde_json::Error| Error::at(path)(cause.into());
    let stored: Stored<&serde_json::value::RawValue> =
        serde_json::from_slice(bytes).map_err(damaged)?;
    if stored.format != FORMAT {
        let file = path.display().to_string();
        return Err(Error::invalid(t!("config-newer-format", file = file, format = stored.format)));
    }
    serde_json::from_str(stored.data.get()).map_err(damaged)
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, &encode(value)?)
}

/// Reads what [`save`] wrote; `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_if_present(path)?.map(|bytes| decode(path, &bytes)).transpose()
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(Error::at(path)),
    }
}

/// The bytes that are free on the file system of `path`.
pub fn free(path: &Path) -> Option<u64> {
    let disk = nix::sys::statvfs::statvfs(path).ok()?;
    Some(disk.blocks_available().saturating_mul(disk.fragment_size()))
}

/// A file with no name and no place on a disk, ready to be read.
pub fn in_memory(mut content: impl io::Read) -> io::Result<fs::File> {
    let mut file = fs::File::from(memfd_create("kaos", MemfdFlags::CLOEXEC)?);
    io::copy(&mut content, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Runs disk work off the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| Error::host(cause.to_string()))?
}
