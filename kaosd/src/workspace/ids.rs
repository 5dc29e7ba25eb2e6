//! Names of git's things, checked once so that they are safe in a command or a ref.

use std::fmt;
use std::sync::Arc;

use proto::{Error, Result, t};
use serde::{Deserialize, Serialize};

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr, $text:ident => $complaint:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn new($text: &str) -> Result<Self> {
                let valid = $is_valid($text).then(|| Self($text.into()));
                valid.ok_or_else(|| Error::invalid($complaint))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                Self::new(&text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.pad(&self.0)
            }
        }
    };
}

checked_text!(CommitId, is_object_id, text => t!("git-bad-id", value = text));
checked_text!(TreeId, is_object_id, text => t!("git-bad-id", value = text));
checked_text!(
    /// A local branch, by its short name.
    Branch, is_ref_name, text => t!("git-bad-branch", value = text)
);

impl CommitId {
    pub fn short(&self) -> &str {
        abbreviated(&self.0)
    }
}

impl TreeId {
    pub fn short(&self) -> &str {
        abbreviated(&self.0)
    }
}

impl Branch {
    pub(crate) fn full_name(&self) -> String {
        format!("refs/heads/{self}")
    }
}

/// A task's change, squashed: `commit` has the final message, and `base` as its parent.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Work {
    pub base: CommitId,
    pub commit: CommitId,
}

/// The very commit that is checked and then lands. On the empty base it is a root commit.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Candidate {
    pub commit: CommitId,
    pub tree: TreeId,
    pub parent: CommitId,
}

/// The fewest digits that git abbreviates an ID to by default.
pub(super) fn abbreviated(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
}

/// The rules of `git check-ref-format --branch`.
pub(super) fn is_ref_name(name: &str) -> bool {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    !(name.split('/').any(bad_part)
        || name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        || name.contains("..")
        || name.contains("@{")
        || name.starts_with('-')
        || name.ends_with('.')
        || matches!(name, "@" | "HEAD"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_name_cannot_be_an_option_or_a_revision() {
        for name in ["main", "feature/x-1", "izveštaj", "a=b"] {
            assert!(Branch::new(name).is_ok(), "{name}");
        }
        for name in ["", "-f", "a b", "a..b", "a~1", "a@{1}", "a/", "a.lock", "HEAD", "a\nb"] {
            assert!(Branch::new(name).is_err(), "{name}");
        }
    }

    #[test]
    fn stored_ids_are_checked_too() {
        assert!(serde_json::from_str::<CommitId>("\"--all\"").is_err());
        let id = CommitId::new(&"a1".repeat(20)).unwrap();
        assert_eq!(serde_json::from_value::<CommitId>(serde_json::json!(id)).unwrap(), id);
    }
}
