//! Trying, in the daemon's own environment, everything that a night's work depends on.

use std::collections::BTreeSet;

use proto::{Containment, Finding, Health, Result, TaskState, t};

use super::requests::Command;
use super::steps::free_disk;
use super::{Handle, explain};
use crate::agents;
use crate::schedule::{Halt, World};

const MOST_PROBLEMS: usize = 5;

fn finding(topic: &str, health: Health, message: String, remedy: Option<String>) -> Finding {
    Finding { topic: topic.into(), health, message, remedy }
}

impl Handle {
    pub async fn doctor(&self) -> Result<Vec<Finding>> {
        self.ask(Command::Sync).await?;
        let world = self.world().await;
        let mut findings =
            vec![settings_finding(world.warnings.get("settings")), self.git(&world).await];
        findings.extend(self.agents(&world).await);
        findings.push(self.checks().await);
        findings.extend(tasks(&world));
        findings.extend(self.notify(&world));
        findings.extend(self.host(&world));
        Ok(findings)
    }

    async fn git(&self, world: &World) -> Finding {
        match self.services().repo.check_ready().await {
            Err(error) => finding("git", Health::Failure, error.message, error.hint),
            Ok(()) if world.ground.tip.is_none() => {
                let message = explain::halt(world, Halt::NoTarget).reason;
                finding("git", Health::Failure, message, Some(t!("doctor-target-remedy")))
            }
            Ok(()) => finding(
                "git",
                Health::Ok,
                t!("doctor-git", target = world.ground.target.as_str()),
                None,
            ),
        }
    }

    /// The default agent, those of the roles, and those that open tasks name.
    async fn agents(&self, world: &World) -> Vec<Finding> {
        let settings = &world.settings;
        let open = world.tasks.iter().filter(|task| world.state(task) == TaskState::Pending);
        let names = open
            .map(|task| task.terms.agent.as_deref())
            .chain(settings.roles.keys().map(|role| Some(&**role)));
        let names: BTreeSet<_> = names.chain([None]).collect();
        let used: BTreeSet<_> = names
            .into_iter()
            .map(|name| agents::assign(settings, name, None, false).agent)
            .collect();
        let mut findings = Vec::new();
        for agent in used {
            let scratch = self.services().paths.state.join("doctor");
            findings.push(agents::probe(self.supervisor(), settings, &agent, &scratch).await);
        }
        findings
    }

    async fn checks(&self) -> Finding {
        match self.verify(None).await {
            Err(error) => finding("checks", Health::Failure, error.message, error.hint),
            Ok(result) if result.checks.is_empty() => finding(
                "checks",
                Health::Warning,
                t!("doctor-no-checks"),
                Some(t!("doctor-no-checks-remedy")),
            ),
            Ok(result) if result.passed => {
                let names: Vec<_> = result.checks.into_iter().map(|check| check.name).collect();
                finding("checks", Health::Ok, t!("doctor-checks", names = names.join(", ")), None)
            }
            Ok(result) => finding(
                "checks",
                Health::Failure,
                result.reason.unwrap_or_default(),
                Some(t!("doctor-checks-remedy")),
            ),
        }
    }

    fn notify(&self, world: &World) -> Option<Finding> {
        let program = world.settings.notify.first()?.as_str();
        let project = &self.services().paths.project;
        let fault = match which::which_in(program, std::env::var_os("PATH"), project) {
            Ok(_) => world.warnings.get("notify").cloned(),
            Err(_) => Some(t!("agent-missing", program = program)),
        };
        Some(match fault {
            Some(fault) => {
                finding("notify", Health::Failure, fault, Some(t!("doctor-notify-remedy")))
            }
            None => finding("notify", Health::Ok, t!("agent-found", program = program), None),
        })
    }

    fn host(&self, world: &World) -> Vec<Finding> {
        let supervisor = self.supervisor();
        let message = match supervisor.containment() {
            Containment::Scope => t!("doctor-scope"),
            Containment::Cgroup => t!("doctor-cgroup"),
            Containment::Subreaper => t!("doctor-subreaper"),
        };
        let mut findings = vec![finding("containment", Health::Ok, message, None)];
        if supervisor.sandboxed(&world.settings) {
            findings.push(finding("sandbox", Health::Ok, t!("doctor-sandbox"), None));
        }
        for warning in supervisor.warnings(&world.settings) {
            findings.push(finding(
                "containment",
                Health::Warning,
                warning,
                Some(t!("doctor-containment-remedy")),
            ));
        }
        let free = t!(
            "doctor-disk",
            free = bytesize::ByteSize(free_disk(&self.services().paths)).to_string()
        );
        findings.push(match world.ground.disk_is_low {
            true => finding("disk", Health::Failure, free, Some(t!("doctor-disk-remedy"))),
            false => finding("disk", Health::Ok, free, None),
        });
        findings
    }
}

pub fn settings_finding(fault: Option<&String>) -> Finding {
    match fault {
        Some(fault) => {
            finding("settings", Health::Failure, fault.clone(), Some(t!("doctor-settings-remedy")))
        }
        None => finding("settings", Health::Ok, t!("doctor-settings"), None),
    }
}

fn tasks(world: &World) -> Vec<Finding> {
    let problems = world.tasks.problems();
    let listed = problems.iter().take(MOST_PROBLEMS).map(|problem| {
        let message = format!("{}:{}: {}", problem.file, problem.line, problem.message);
        finding(
            "tasks",
            Health::Failure,
            message,
            problem.hint.clone().or(Some("kaosd check".into())),
        )
    });
    let summary = match (world.tasks.len(), problems.len()) {
        (0, 0) => {
            let folder = world.settings.tasks_dir.display().to_string();
            finding(
                "tasks",
                Health::Warning,
                t!("doctor-no-tasks", folder = folder),
                Some("kaosctl add TITLE".into()),
            )
        }
        (count, 0) => finding("tasks", Health::Ok, t!("doctor-tasks", count = count), None),
        (_, count) => finding(
            "tasks",
            Health::Failure,
            t!("doctor-problems", count = count),
            Some("kaosd check".into()),
        ),
    };
    listed.chain([summary]).collect()
}
