//! Whether an agent is there and logged in, tried as a run would find it and spending nothing.

use std::path::Path;
use std::time::Duration;

use proto::{Error, Finding, Health, Result, t};

use super::ending::login_remedy;
use super::launch::{agent_named, job_of};
use super::transcript::{clean, start_of};
use crate::config::{Agent, AgentKind, Secrets, Settings, secrets};
use crate::disk;
use crate::supervise::log::{self, Stream};
use crate::supervise::{Ending, Supervisor};

/// `scratch` is a folder of the state directory, in which this makes and removes one of its own.
pub async fn probe(
    supervisor: &Supervisor,
    settings: &Settings,
    agent: &str,
    scratch: impl AsRef<Path>,
) -> Finding {
    let (health, message, remedy) = (try_agent(supervisor, settings, agent, scratch.as_ref())
        .await)
        .unwrap_or_else(|error| (Health::Failure, error.message, error.hint));
    Finding { topic: t!("agent-topic", agent = agent), health, message, remedy }
}

type Found = (Health, String, Option<String>);

async fn try_agent(
    supervisor: &Supervisor,
    settings: &Settings,
    name: &str,
    scratch: &Path,
) -> Result<Found> {
    let agent = agent_named(settings, name)?;
    let program = agent.command.first().map_or("", String::as_str);
    if !supervisor.has_program(program) {
        let remedy = t!("agent-missing-remedy", agent = name, program = program);
        return Err(Error::invalid(t!("agent-missing", program = program)).hint(remedy));
    }
    let question = match agent.kind {
        AgentKind::Claude => ["auth", "status"],
        AgentKind::Codex => ["login", "status"],
        // Running it would be an order to work.
        AgentKind::Command => return Ok((Health::Ok, t!("agent-found", program = program), None)),
    };
    let (ending, reply) = ask(supervisor, settings, agent, question, scratch).await?;
    let passed = secrets::set_variables(&agent.pass_env);
    let reply = clean(&reply, &Secrets::of(settings));
    Ok(match ending {
        Ending::Exited(0) if reply.contains("\"api_key\"") || reply.contains("API key") => {
            (Health::Ok, t!("agent-ready-with-key", program = program), None)
        }
        Ending::Exited(0) => (Health::Ok, t!("agent-ready", program = program), None),
        // Codex tells only of its own login, and not of a key in a variable.
        Ending::Exited(1) if agent.kind == AgentKind::Codex && !passed.is_empty() => {
            let variables = passed.join(", ");
            (Health::Ok, t!("agent-relies-on", program = program, variables = variables), None)
        }
        Ending::Exited(1) if reply.contains("loggedIn") || reply.contains("logged in") => {
            let remedy = login_remedy(name, agent.kind, &passed);
            (Health::Failure, t!("agent-logged-out", program = program), Some(remedy))
        }
        other => {
            let detail = start_of(format!("{other} {reply}").trim(), 300);
            let remedy = t!("agent-no-start-remedy", program = program);
            (Health::Failure, t!("agent-no-start", agent = name, detail = detail), Some(remedy))
        }
    })
}

/// Runs the agent's program with `question`, and gives all that it printed.
async fn ask(
    supervisor: &Supervisor,
    settings: &Settings,
    agent: &Agent,
    question: [&str; 2],
    scratch: &Path,
) -> Result<(Ending, String)> {
    let (scratch, agent) = (scratch.to_owned(), agent.clone());
    let (place, mut job) = disk::blocking(move || {
        let place = std::fs::create_dir_all(&scratch)
            .and_then(|()| tempfile::tempdir_in(&scratch))
            .and_then(|place| std::fs::create_dir(place.path().join("slot")).map(|()| place))
            .map_err(Error::at(&scratch))?;
        let job = job_of(&agent, place.path().join("slot"), Duration::from_secs(30));
        Ok((place, job))
    })
    .await?;
    job.argv.extend(question.map(String::from));
    let dir = place.path().join("job");
    let outcome = supervisor.start(&dir, job, settings).await?.wait().await;
    disk::blocking(move || {
        let reply = [Stream::Stdout, Stream::Stderr].map(|stream| log::tail(&dir, stream, 4096));
        drop(place);
        Ok((outcome.ending, reply.concat()))
    })
    .await
}
