//! The socket's file: made private, cleared when stale, and removed at the end.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use proto::paths::Paths;
use proto::transport::ShortPath;
use proto::{Error, Result, t};
use tokio::net::{UnixListener, UnixStream};

pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
}

/// The caller holds the project's lock, so no other daemon of this project owns the socket.
pub fn bind(paths: &Paths) -> Result<Listener> {
    let path = &paths.socket;
    let failed = |cause| Error::at(path)(cause);
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(failed)?;
    let address = ShortPath::to(path).map_err(failed)?;
    clear_stale(path, &address)?;
    let listener =
        Listener { socket: UnixListener::bind(&address).map_err(failed)?, path: path.clone() };
    fs::set_permissions(path, fs::Permissions::from_mode(0o600)).map_err(failed)?;
    Ok(listener)
}

/// `KAOS_SOCKET` may name anything, so only a socket that nobody listens on is removed.
fn clear_stale(path: &Path, address: &ShortPath) -> Result<()> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(()) };
    if !found.file_type().is_socket() || std::os::unix::net::UnixStream::connect(address).is_ok() {
        let error = Error::refused(t!("rpc-socket-taken", path = path.display().to_string()));
        return Err(error.hint(t!("rpc-socket-taken-hint")));
    }
    fs::remove_file(path).map_err(Error::at(path))
}

impl Listener {
    pub(super) async fn accept(&self) -> UnixStream {
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => return stream,
                // Usually a lack of descriptors, which passes.
                Err(cause) => {
                    tracing::warn!("cannot accept a connection: {cause}");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
