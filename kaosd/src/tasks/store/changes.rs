//! Which paths have changed, and when each is fit to be read.
//!
//! A file is read the moment its writer closes it or renames it into place, so there is no
//! debouncing. Only what may be the middle of a save is delayed. This uses inotify directly, since
//! a request must be able to empty the kernel's queue itself.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::inotify::{AddWatchFlags as Mask, InitFlags, Inotify, InotifyEvent, WatchDescriptor};
use tokio::io::unix::AsyncFd;

use super::swap;
use super::walk::{is_within, join, within};
use crate::tasks::place;

/// Editors take a file away, or create it empty, just before they write it.
const BRIEF_DELAY: Duration = Duration::from_millis(100);
/// A file that is written to and not closed is read after so long a silence.
pub const OPEN_FILE_DELAY: Duration = Duration::from_secs(10);
/// A writer that never stops must not keep a reader of the queue for ever.
const MOST_EVENTS: usize = 50_000;

const ARRIVES: Mask = Mask::IN_CREATE.union(Mask::IN_MOVED_TO);
const LEAVES: Mask = Mask::IN_DELETE.union(Mask::IN_MOVED_FROM);
const ITSELF: Mask = Mask::IN_DELETE_SELF.union(Mask::IN_MOVE_SELF);
const CONTENT: Mask = Mask::IN_MODIFY.union(Mask::IN_CLOSE_WRITE).union(Mask::IN_ATTRIB);
const ADD: Mask = Mask::from_bits_retain(nix::libc::IN_MASK_ADD);

#[derive(Clone, Copy, PartialEq)]
enum Wait {
    No,
    Brief,
    ForClose,
}

pub struct Changes {
    inotify: Inotify,
    root: PathBuf,
    /// The nearest folder above the root that exists, and the name in it that leads to the root.
    above: Option<(WatchDescriptor, OsString)>,
    watches: BTreeMap<Arc<str>, WatchDescriptor>,
    /// The paths that each watch serves: a folder, or a link to one name in it.
    served: HashMap<WatchDescriptor, Vec<(Option<OsString>, String)>>,
    waiting: BTreeMap<String, (Wait, Instant)>,
    /// The last rename's cookie and old path.
    renamed: Option<(u32, String)>,
    /// The temporary names of displaced files that a writer has closed.
    pub closed_late: Vec<OsString>,
}

impl Changes {
    pub fn new(root: &Path) -> io::Result<Self> {
        Ok(Self {
            inotify: Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?,
            root: root.into(),
            above: None,
            watches: BTreeMap::new(),
            served: HashMap::new(),
            waiting: BTreeMap::from([(String::new(), (Wait::No, Instant::now()))]),
            renamed: None,
            closed_late: Vec::new(),
        })
    }

    /// Readable while the kernel has events.
    #[allow(unsafe_code)]
    pub fn queue(&self) -> io::Result<AsyncFd<OwnedFd>> {
        let descriptor = self.inotify.as_fd().try_clone_to_owned()?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as its owner lives.
        Ok(unsafe { AsyncFd::register(descriptor) }?)
    }

    /// Replaces the watches at and under `top` by those that `walk` asks for.
    pub fn rewatch<T>(&mut self, top: &str, walk: impl FnOnce(&mut Self) -> T) -> T {
        let old: Vec<_> =
            within(&self.watches, top).map(|(path, watch)| (path.clone(), *watch)).collect();
        let mut spare = Vec::new();
        for (path, watch) in old {
            self.watches.remove(&path);
            self.served.entry(watch).or_default().retain(|(_, served)| !is_within(served, top));
            spare.push(watch);
        }
        if top.is_empty() {
            spare.extend(self.above.take().map(|(watch, _)| watch));
            self.watch_above();
        }
        let value = walk(self);
        for watch in spare {
            let above = self.above.as_ref().is_some_and(|(above, _)| *above == watch);
            if !above && self.served.get(&watch).is_none_or(Vec::is_empty) {
                self.served.remove(&watch);
                _ = self.inotify.rm_watch(watch);
            }
        }
        value
    }

    /// Goes down again from the first folder that exists, since the next may have come meanwhile.
    fn watch_above(&mut self) {
        let steps: Vec<_> =
            self.root.ancestors().filter_map(|path| path.parent().zip(path.file_name())).collect();
        let nearest = steps.iter().position(|(folder, _)| folder.is_dir()).unwrap_or_default();
        for (folder, name) in steps.into_iter().take(nearest + 1).rev() {
            let Ok(watch) = self.inotify.add_watch(folder, ARRIVES | LEAVES | ITSELF | ADD) else {
                break;
            };
            self.above = Some((watch, name.into()));
        }
    }

    pub fn watch(&mut self, path: &str, folder: &Path, name: Option<&OsStr>) -> io::Result<()> {
        let watch = self
            .inotify
            .add_watch(folder, ARRIVES | LEAVES | ITSELF | CONTENT | Mask::IN_ONLYDIR)?;
        self.served.entry(watch).or_default().push((name.map(Into::into), path.into()));
        self.watches.insert(path.into(), watch);
        Ok(())
    }

    /// Takes in what the kernel has queued.
    pub fn drain(&mut self) {
        let mut count = 0;
        while let Ok(events) = self.inotify.read_events() {
            count += events.len();
            events.into_iter().for_each(|event| self.take_in(&event));
            if count > MOST_EVENTS {
                return self.mark("", Wait::No);
            }
        }
    }

    fn take_in(&mut self, event: &InotifyEvent) {
        if event.mask.contains(Mask::IN_Q_OVERFLOW) {
            // The closes that files wait for may be among what was lost.
            self.waiting.clear();
            return self.mark("", Wait::No);
        }
        let name = event.name.as_ref();
        if self
            .above
            .as_ref()
            .is_some_and(|(watch, next)| *watch == event.wd && name.is_none_or(|name| name == next))
        {
            self.mark("", if event.mask.intersects(ARRIVES) { Wait::No } else { Wait::Brief });
        }
        let shown = name.map(|name| name.to_string_lossy());
        if shown.as_deref().is_some_and(swap::is_temporary) {
            self.closed_late
                .extend(name.filter(|_| event.mask.contains(Mask::IN_CLOSE_WRITE)).cloned());
            return;
        }
        let concerned = |(only, path): &(Option<OsString>, String)| match (only, &shown) {
            (_, None) => event.mask.intersects(ITSELF).then(|| path.clone()),
            (Some(only), _) => (Some(only) == name).then(|| path.clone()),
            // Only a listing tells of a name that is not text.
            (None, Some(_)) if name.is_some_and(|name| name.to_str().is_none()) => {
                event.mask.intersects(ARRIVES | LEAVES).then(|| path.clone())
            }
            (None, Some(name)) => {
                Some(join(path, name)).filter(|path| self.matters(path, event.mask))
            }
        };
        let paths: Vec<_> =
            self.served.get(&event.wd).into_iter().flatten().filter_map(concerned).collect();
        paths.into_iter().for_each(|path| self.changed(path, event));
    }

    fn matters(&self, path: &str, mask: Mask) -> bool {
        let name = place::split(path).1;
        let linked_folder = || {
            self.watches.contains_key(path)
                || mask.intersects(ARRIVES) && self.root.join(path).is_dir()
        };
        place::is_task_file(name)
            || (mask.contains(Mask::IN_ISDIR) || linked_folder()) && place::is_task_folder(name)
    }

    fn changed(&mut self, path: String, event: &InotifyEvent) {
        let own = || self.root.join(&path).symlink_metadata().ok();
        let wait = match event.mask.difference(Mask::IN_ISDIR) {
            Mask::IN_MODIFY => Wait::ForClose,
            Mask::IN_ATTRIB if self.waiting.contains_key(&path) => return,
            Mask::IN_CREATE if own().is_none_or(|own| own.is_file()) => Wait::Brief,
            mask if mask.intersects(LEAVES | ITSELF) && own().is_none() => Wait::Brief,
            _ => Wait::No,
        };
        if event.mask.contains(Mask::IN_MOVED_FROM) {
            self.renamed = Some((event.cookie, path.clone()));
        } else if let Some((_, old)) = self.renamed.take_if(|(cookie, _)| *cookie == event.cookie) {
            self.mark(&old, Wait::No);
        }
        self.mark(&path, wait);
    }

    fn mark(&mut self, path: &str, wait: Wait) {
        let delay = match wait {
            Wait::No => Duration::ZERO,
            Wait::Brief => BRIEF_DELAY,
            Wait::ForClose => OPEN_FILE_DELAY,
        };
        self.waiting.insert(path.into(), (wait, Instant::now() + delay));
    }

    /// Has `path` read at the next look, unless it waits already.
    pub fn suspect(&mut self, path: &str) {
        if !self.waiting.contains_key(path) {
            self.mark(path, Wait::No);
        }
    }

    /// Has `path` read at the next look, if it only waits to see whether it comes back.
    pub fn hasten(&mut self, path: &str) {
        if self.waiting.get(path).is_some_and(|(wait, _)| *wait == Wait::Brief) {
            self.mark(path, Wait::No);
        }
    }

    /// Whether `path` has changed and was not taken since.
    pub fn is_unsettled(&self, path: &str) -> bool {
        self.waiting.contains_key(path)
    }

    /// The paths to read now, less those under another.
    pub fn take_due(&mut self) -> Vec<String> {
        let now = Instant::now();
        let mut due: Vec<String> =
            self.waiting.extract_if(.., |_, (_, due)| *due <= now).map(|(path, _)| path).collect();
        due.dedup_by(|later, earlier| is_within(later, earlier));
        due
    }

    pub fn next_due(&self) -> Option<Instant> {
        let late = (!self.closed_late.is_empty()).then(Instant::now);
        self.waiting.values().map(|(_, due)| *due).chain(late).min()
    }

    /// When all that waits will be due, except for files that are still open.
    pub fn settles(&self) -> Option<Instant> {
        self.waiting.values().filter(|(wait, _)| *wait != Wait::ForClose).map(|(_, due)| *due).max()
    }
}
