//! A job's output, capped to its head and its tail.
//!
//! A stream is kept in pieces: `stdout.log` is the head, and `stdout.log.N` starts at the stream's
//! byte N. When the cap is reached the oldest piece after the head goes, so an offset always means
//! the same byte. Pieces end where lines do, unless a line is very long.

mod follow;
pub(super) mod writer;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use follow::Follower;
use proto::t;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    fn name(self) -> &'static str {
        match self {
            Self::Stdout => "stdout.log",
            Self::Stderr => "stderr.log",
        }
    }

    fn piece(self, dir: &Path, start: u64) -> PathBuf {
        match start {
            0 => dir.join(self.name()),
            _ => dir.join(format!("{}.{start}", self.name())),
        }
    }

    fn start_of(self, file_name: &str) -> Option<u64> {
        match file_name.strip_prefix(self.name())? {
            "" => Some(0),
            rest => rest.strip_prefix('.')?.parse().ok(),
        }
    }
}

/// Bytes of a stream. `offset` is that of the first; it jumps where the log has a gap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl Chunk {
    /// The offset to go on from.
    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

struct Piece {
    start: u64,
    end: u64,
    file: File,
}

/// In order. They are open, so they stay readable if the shim drops them.
fn pieces(dir: &Path, stream: Stream) -> Vec<Piece> {
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut starts: Vec<_> =
        files.filter_map(|file| stream.start_of(file.file_name().to_str()?)).collect();
    starts.sort_unstable();
    let open = |start: u64| {
        let file = File::open(stream.piece(dir, start)).ok()?;
        Some(Piece { start, end: start.saturating_add(file.metadata().ok()?.len()), file })
    };
    starts.into_iter().filter_map(open).collect()
}

/// The offset of the stream's end, so far.
pub fn length(dir: impl AsRef<Path>, stream: Stream) -> u64 {
    pieces(dir.as_ref(), stream).last().map_or(0, |piece| piece.end)
}

/// Up to `most` bytes at `offset`, or at the first one after it that is kept.
pub fn read_at(dir: impl AsRef<Path>, stream: Stream, offset: u64, most: usize) -> Option<Chunk> {
    let piece = pieces(dir.as_ref(), stream).into_iter().find(|piece| piece.end > offset)?;
    let offset = offset.max(piece.start);
    let mut bytes = vec![0; (piece.end - offset).min(most as u64) as usize];
    piece.file.read_exact_at(&mut bytes, offset - piece.start).ok()?;
    Some(Chunk { offset, bytes }).filter(|chunk| !chunk.bytes.is_empty())
}

/// All that is kept: the head, a line that stands for the gap if there is one, and the tail.
pub fn open(dir: impl AsRef<Path>, stream: Stream) -> BufReader<Box<dyn Read + Send>> {
    BufReader::new(join(pieces(dir.as_ref(), stream), 0))
}

fn join(pieces: Vec<Piece>, from: u64) -> Box<dyn Read + Send> {
    let mut joined: Box<dyn Read + Send> = Box::new(std::io::empty());
    let mut reached = from;
    for mut piece in pieces.into_iter().filter(|piece| piece.end > from) {
        if piece.start > reached {
            let gap = format!("\n{}\n", gap_line(piece.start - reached));
            joined = Box::new(joined.chain(Cursor::new(gap)));
        }
        let skipped = from.saturating_sub(piece.start);
        if piece.file.seek(SeekFrom::Start(skipped)).is_ok() {
            joined = Box::new(joined.chain(piece.file.take(piece.end - piece.start - skipped)));
            reached = piece.end;
        }
    }
    joined
}

/// What stands for `bytes` that were not kept.
pub fn gap_line(bytes: u64) -> String {
    t!("supervise-log-gap", size = bytesize::ByteSize(bytes).to_string())
}

/// The stream's last `max_bytes` at most, from the start of a line where there is one.
pub fn tail(dir: impl AsRef<Path>, stream: Stream, max_bytes: usize) -> String {
    let pieces = pieces(dir.as_ref(), stream);
    let end = pieces.last().map_or(0, |piece| piece.end);
    let cut = end > max_bytes as u64;
    // One more byte shows whether the cut falls between two lines.
    let from = end.saturating_sub(max_bytes as u64).saturating_sub(1);
    let mut bytes = Vec::new();
    _ = join(pieces, from).read_to_end(&mut bytes);
    let mut kept = bytes.as_slice();
    if cut {
        _ = kept.skip_until(b'\n');
        if kept.is_empty() {
            kept = bytes.get(1..).unwrap_or_default();
        }
    }
    String::from_utf8_lossy(kept).into_owned()
}

#[cfg(test)]
mod tests {
    use super::writer::Writer;
    use super::*;

    fn written(cap: u64, text: &str) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        let mut writer = Writer::new(dir.path(), Stream::Stdout, cap);
        text.as_bytes().chunks(1000).for_each(|chunk| writer.append(chunk));
        dir
    }

    fn kept(dir: &tempfile::TempDir) -> String {
        std::io::read_to_string(open(dir, Stream::Stdout)).unwrap()
    }

    fn numbered(count: u32) -> String {
        (1..=count).map(|number| format!("line {number}\n")).collect()
    }

    #[test]
    fn output_under_the_cap_is_kept_whole() {
        let text = numbered(1000);
        assert_eq!(kept(&written(text.len() as u64, &text)), text);
    }

    #[test]
    fn output_over_the_cap_keeps_whole_lines_of_head_and_tail() {
        let kept = kept(&written(8000, &numbered(50_000)));
        assert!((6000..8100).contains(&kept.len()), "{}", kept.len());
        assert!(kept.starts_with("line 1\n") && kept.ends_with("line 50000\n"));
        let others = kept.lines().filter(|line| !line.is_empty() && !line.starts_with("line "));
        assert_eq!(others.count(), 1);
    }

    #[test]
    fn a_last_line_longer_than_the_cap_survives() {
        let last = format!("{}\n", "x".repeat(100_000));
        let kept = kept(&written(1000, &(numbered(5000) + &last + "bye\n")));
        assert!(kept.ends_with(&format!("\n{last}bye\n")));
    }

    #[test]
    fn output_without_lines_is_capped_too() {
        let kept = kept(&written(4 << 20, &"x".repeat(20 << 20)));
        assert!(kept.len() < (4 << 20) + 100, "{}", kept.len());
    }

    #[test]
    fn an_offset_means_the_same_byte_after_a_gap() {
        let text = numbered(50_000);
        let dir = written(8000, &text);
        let chunk = read_at(&dir, Stream::Stdout, 100_000, 50).unwrap();
        assert!(chunk.offset > 100_000);
        assert_eq!(chunk.bytes, text.as_bytes()[chunk.offset as usize..chunk.end() as usize]);
        assert_eq!(length(&dir, Stream::Stdout), text.len() as u64);
        assert_eq!(read_at(&dir, Stream::Stdout, text.len() as u64, 50), None);
    }

    #[test]
    fn a_tail_starts_at_a_line_where_it_can() {
        let dir = written(1000, "one\ntwo\nthree\n");
        let tails = [100, 14, 10, 9, 3].map(|most| tail(&dir, Stream::Stdout, most));
        assert_eq!(
            tails,
            ["one\ntwo\nthree\n", "one\ntwo\nthree\n", "two\nthree\n", "three\n", "ee\n"]
        );
        assert_eq!(tail(&dir, Stream::Stderr, 100), "");
    }
}
