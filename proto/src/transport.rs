//! JSON-RPC as lines on a Unix socket: the client's end, and socket paths of any length.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use jsonrpsee::core::client::Client;
use jsonrpsee::core::client::{ReceivedMessage, TransportReceiverT, TransportSenderT};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

/// A name for a socket that fits an address's 108 bytes however deep the socket lies, since it
/// goes through a descriptor of the folder. It holds while this value lives.
pub struct ShortPath {
    path: PathBuf,
    _folder: File,
}

impl ShortPath {
    pub fn to(socket: &Path) -> io::Result<Self> {
        let (folder, name) =
            socket.parent().zip(socket.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        let folder = File::open(folder)?;
        let path = Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
        Ok(Self { path, _folder: folder })
    }
}

impl AsRef<Path> for ShortPath {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

pub async fn connect(socket: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(&ShortPath::to(socket)?).await
}

/// A client that waits at most `patience` for each reply.
pub fn client(stream: UnixStream, patience: Duration) -> Client {
    let (reader, writer) = stream.into_split();
    let receiver = Receiver(BufReader::with_capacity(64 << 10, reader));
    Client::builder().request_timeout(patience).build_with_tokio(Sender(writer), receiver)
}

struct Sender(OwnedWriteHalf);

impl TransportSenderT for Sender {
    type Error = io::Error;

    async fn send(&mut self, mut message: String) -> io::Result<()> {
        message.push('\n');
        match self.0.write_all(message.as_bytes()).await {
            // The daemon may have said why it closed; the receiver reports that, or the end.
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }
}

struct Receiver(BufReader<OwnedReadHalf>);

impl TransportReceiverT for Receiver {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line).await?;
        if line.last() != Some(&b'\n') {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // A refusal of the whole connection answers no request, so the client would drop its text.
        if let Some(refusal) = refusal(&line) {
            return Err(io::Error::other(refusal));
        }
        Ok(ReceivedMessage::Bytes(line))
    }
}

fn refusal(line: &[u8]) -> Option<crate::Error> {
    line.strip_prefix(br#"{"jsonrpc":"2.0","id":null,"#)?;
    let mut reply: serde_json::Value = serde_json::from_slice(line).ok()?;
    serde_json::from_value(reply.pointer_mut("/error/data")?.take()).ok()
}

/// The daemon's reason for closing a connection, if that is what ended the client.
pub(crate) fn refusal_in(error: &jsonrpsee::core::ClientError) -> Option<&crate::Error> {
    use jsonrpsee::core::ClientError;
    match error {
        ClientError::RestartNeeded(cause) => refusal_in(cause),
        ClientError::Transport(cause) => {
            cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref()
        }
        _ => None,
    }
}
