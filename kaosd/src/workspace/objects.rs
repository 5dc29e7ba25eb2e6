//! Reading refs and objects through one `git cat-file`, at a small part of the cost of a process
//! for each. It ends soon after its last request, so an idle daemon has no child and no timer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use proto::{Error, ErrorKind, Result, t};

use super::git::{Git, failed};
use super::memo::{Memo, lock};
use super::{CommitId, TreeId};

const IDLE: Duration = Duration::from_secs(2);
/// The largest object that is read into memory.
pub(super) const LARGEST: u64 = 64 << 20;

pub(super) struct Objects {
    git: Git,
    server: Arc<Mutex<Option<Server>>>,
    commits: Memo<CommitId, Commit, 32>,
}

pub(super) struct Header {
    pub id: String,
    pub size: u64,
}

#[derive(Clone)]
pub(crate) struct Commit {
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub author: Signature,
    pub committer: Signature,
    pub message: String,
}

/// `Name <address> seconds zone`, as in a commit.
#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub name: String,
    pub email: String,
    pub seconds: u64,
    pub zone: String,
}

impl Signature {
    pub fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once('<')?;
        let (email, time) = rest.rsplit_once('>')?;
        let (seconds, zone) = time.trim().split_once(' ')?;
        let (name, seconds) = (name.trim().into(), seconds.parse().ok()?);
        Some(Self { name, email: email.into(), seconds, zone: zone.into() })
    }
}

impl Objects {
    pub fn new(git: &Git) -> Self {
        let git = git.clone().with_settings(&["core.deltaBaseCacheLimit=4m"]);
        Self { git, server: Arc::default(), commits: Memo::new() }
    }

    /// What a ref or an ID names, if anything.
    pub fn header(&self, name: &str) -> Result<Option<Header>> {
        self.ask(|server| server.header("info", name))
    }

    pub fn resolve(&self, name: &str) -> Result<Option<CommitId>> {
        self.header(name)?.map(|header| CommitId::new(&header.id)).transpose()
    }

    pub fn contents(&self, id: &str) -> Result<Vec<u8>> {
        let missing = || Error::new(ErrorKind::NotFound, t!("git-missing-object", id = id));
        if self.header(id)?.ok_or_else(missing)?.size > LARGEST {
            let message = t!("git-object-too-large", id = id, limit = LARGEST >> 20);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.ask(|server| server.contents(id))?.ok_or_else(missing)
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit> {
        self.commits.get(id.clone(), || self.read_commit(id)).map(Arc::unwrap_or_clone)
    }

    fn read_commit(&self, id: &CommitId) -> Result<Commit> {
        let bytes = self.contents(id.as_str())?;
        let text = String::from_utf8_lossy(&bytes);
        let (head, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let values = |key: &'static str| head.lines().filter_map(move |l| l.strip_prefix(key));
        let signature = |key| values(key).next().and_then(Signature::parse).unwrap_or_default();
        Ok(Commit {
            tree: TreeId::new(values("tree ").next().unwrap_or_default())?,
            parents: values("parent ").map(CommitId::new).collect::<Result<_>>()?,
            author: signature("author "),
            committer: signature("committer "),
            message: message.to_owned(),
        })
    }

    fn ask<T>(&self, request: impl Fn(&mut Server) -> io::Result<T>) -> Result<T> {
        let mut place = lock(&self.server);
        // A server that was killed is replaced, once.
        if let Some(Ok(answer)) = place.as_mut().map(&request) {
            return Ok(answer);
        }
        let watched = place.is_some();
        let mut server = Server::start(&self.git)?;
        let answer = request(&mut server).map_err(|cause| failed("cat-file", cause))?;
        *place = Some(server);
        if !watched {
            let server = Arc::downgrade(&self.server);
            thread::spawn(move || end_when_idle(&server));
        }
        Ok(answer)
    }
}

fn end_when_idle(place: &Weak<Mutex<Option<Server>>>) {
    loop {
        thread::sleep(IDLE);
        let Some(place) = place.upgrade() else { return };
        let mut place = lock(&place);
        if !place.as_mut().is_some_and(|server| std::mem::take(&mut server.used)) {
            *place = None;
            return;
        }
    }
}

struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
    used: bool,
}

impl Server {
    fn start(git: &Git) -> Result<Self> {
        let mut child = git.call("cat-file", ["--batch-command"]).serve()?;
        let stdout = child.stdout.take();
        let stdout = stdout.ok_or_else(|| failed("cat-file", io::ErrorKind::BrokenPipe))?;
        Ok(Self { child, answers: BufReader::new(stdout), used: true })
    }

    fn header(&mut self, verb: &str, name: &str) -> io::Result<Option<Header>> {
        if name.contains('\n') {
            return Ok(None);
        }
        self.used = true;
        let requests = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{verb} {name}\n").as_bytes())?;
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // `<id> <type> <size>`, or `<name> missing`.
        let size = line.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        Ok(line.split(' ').next().zip(size).map(|(id, size)| Header { id: id.into(), size }))
    }

    fn contents(&mut self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(header) = self.header("contents", id)? else { return Ok(None) };
        let mut bytes = Vec::new();
        self.answers.by_ref().take(header.size).read_to_end(&mut bytes)?;
        self.answers.read_exact(&mut [0])?;
        Ok(Some(bytes))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
