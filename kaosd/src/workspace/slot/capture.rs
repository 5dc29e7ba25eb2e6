//! Turning what an agent left into two commits: the work, which may land, and the saved one, which
//! has everything, with the work and the agent's own commits as its parents.

use proto::{Result, t};

use super::history::{History, unreadable};
use super::site::Site;
use super::sort::{Differing, Sorted, Sorter};
use crate::config::Secrets;
use crate::workspace::commits::to_text;
use crate::workspace::git::{both, some_of};
use crate::workspace::refs::Transaction;
use crate::workspace::{CommitId, Message, Work, message};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Captured {
    /// `None` if nothing that could land has changed.
    pub work: Option<Work>,
    /// The ref that holds everything of the agent's.
    pub saved: String,
    /// What the agent changed that is not in `work`.
    pub left_out: Vec<String>,
    /// Why the work must not land as it is.
    pub fault: Option<String>,
}

pub(super) struct Request {
    pub base: CommitId,
    pub earlier: Option<Work>,
    pub message: Message,
    pub save_as: String,
    pub secrets: Secrets,
}

pub(super) fn capture(site: &Site, request: Request) -> Result<Captured> {
    let (core, Request { base, earlier, message, save_as, secrets }) = (site.core, request);
    let base_tree = core.tree(&base)?;
    let handover = site.handover(&base)?;
    let (history, seen) =
        both(|| History::read(site, &handover, &base), || Differing::quickly(site, &handover.tree));
    let sorter = Sorter::new(site, &base_tree, handover, &history)?;
    let import = || history.import(site, |path| sorter.is_private(path)).unwrap_or_else(unreadable);
    let sorted = sorter.sort(seen)?;
    let (tree, tips) = both(|| sorted.work.write_tree(&site.git), import);
    let tree = tree?;

    let earlier = earlier.map(|work| core.objects.commit(&work.commit)).transpose()?;
    let earlier_body = earlier.as_ref().map_or("", |commit| message::body(&commit.message));
    let masked: Vec<_> = history.messages.iter().map(|text| secrets.mask(text)).collect();
    let text = message.text(earlier_body, &masked);
    let git = core.with_some_identity(&site.git)?;
    let save = || -> Result<_> {
        let commit = (tree != base_tree).then(|| git.commit(&tree, [&base], &text)).transpose()?;
        let mut saved = commit.clone().unwrap_or_else(|| base.clone());
        if !sorted.aside.is_empty() || !tips.is_empty() {
            let mut everything = tree.clone();
            if !sorted.aside.is_empty() {
                let (scratch, _index) = git.with_scratch_index(Some(&site.index))?;
                everything = sorted.aside.write_tree(&scratch)?;
            }
            let text = format!("{}\n", t!("git-saved-subject", name = save_as.as_str()));
            saved = git.commit(&everything, [&saved].into_iter().chain(&tips), &text)?;
        }
        Transaction::default().set(&save_as, &saved).commit(core)?;
        Ok((commit, saved))
    };
    // The checks are about to ask for these.
    let look_ahead = || (core.listing(&tree), core.tree_deltas(&base_tree, &tree));
    let (commit, saved) = both(save, look_ahead).0?;
    Ok(Captured {
        work: commit.map(|commit| Work { base, commit }),
        saved: save_as,
        fault: fault(&sorted, &saved),
        left_out: to_text(&sorted.left_out),
    })
}

fn fault(sorted: &Sorted, saved: &CommitId) -> Option<String> {
    let saved = saved.short();
    let nested = |folders| t!("git-nested-repository", folders = folders, saved = saved);
    let changed = |folders| t!("git-changed-submodule", folders = folders, saved = saved);
    match (&sorted.repositories[..], &sorted.submodules[..]) {
        ([], []) => None,
        ([], folders) => Some(changed(some_of(folders))),
        (folders, _) => Some(nested(some_of(folders))),
    }
}
