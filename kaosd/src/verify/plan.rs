//! What is run on a tree, in order: set-up, checks, and a task's `Accept` command.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::config::Check;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Setup,
    #[default]
    Check,
    Accept,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub name: String,
    /// Goes through `sh -c`, in the slot's root.
    pub command: String,
    pub exclusive: bool,
    pub results: Option<String>,
    /// The exit status that says "there are no tests", which is then no failure.
    pub no_tests_status: Option<i32>,
    /// Only a test that is named as failed makes it fail.
    pub fails_by_name: bool,
    /// Detected in the candidate, and not in its base.
    pub is_new: bool,
}

impl Step {
    pub fn new(kind: StepKind, name: impl Into<String>, command: impl Into<String>) -> Self {
        Self { kind, name: name.into(), command: command.into(), ..Self::default() }
    }

    pub fn accept(command: &str) -> Self {
        Self::new(StepKind::Accept, "Accept", command)
    }
}

impl From<&Check> for Step {
    fn from(check: &Check) -> Self {
        let step = Self::new(StepKind::Check, &check.name, &check.run);
        Self { exclusive: check.exclusive, results: check.results.clone(), ..step }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setup {
    pub step: Step,
    /// The `node_modules` or `.venv` that a detected set-up fills.
    pub product: Option<String>,
    /// The files that decide what it installs. `None`: any file may.
    pub inputs: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub setups: Vec<Setup>,
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn only(&self, wanted: impl Fn(&Step) -> bool) -> Self {
        let steps = self.steps.iter().filter(|step| wanted(step)).cloned().collect();
        Self { setups: self.setups.clone(), steps }
    }

    pub fn and(mut self, step: Option<Step>) -> Self {
        self.steps.extend(step);
        self
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.setups.iter().map(|setup| &setup.step).chain(&self.steps)
    }

    /// Equal for plans that run the same commands.
    pub fn signature(&self) -> u64 {
        let mut hash = DefaultHasher::new();
        self.all_steps().for_each(|step| (&step.command, &step.results).hash(&mut hash));
        hash.finish()
    }

    /// The `bin` folders of the slot's own virtualenvs.
    pub fn program_folders(&self) -> impl Iterator<Item = String> {
        let products = self.setups.iter().map(|setup| setup.product.as_deref().unwrap_or(".venv"));
        products.filter(|product| product.ends_with(".venv")).map(|venv| format!("{venv}/bin"))
    }
}
