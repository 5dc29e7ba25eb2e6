//! The daemon's JSON-RPC interface. Each method is declared here, once; from that come the
//! server's trait ([`ApiServer`]), the client's ([`ApiClient`]), and the table ([`METHODS`]) behind
//! the parameter check, the OpenRPC document and the reference in the docs.

#![allow(clippy::too_many_arguments, reason = "the parameters of a request are flat")]

mod codes;
mod openrpc;
mod table;

pub use codes::{Fault, code};
pub use openrpc::openrpc;
use schemars::SchemaGenerator;
pub use table::{Kind, Method, Param};

use crate::wire::*;

/// The longest request, or batch of requests, that the daemon reads.
pub const MAX_REQUEST_BYTES: usize = 4 << 20;

table::methods! {
    #[jsonrpsee::proc_macros::rpc(server, client)]
    calls {
        /// The daemon, the number of tasks in each state, the tasks, and the problems in their files.
        Quick "daemon.status" fn status(&self,
            /// List only tasks in these states.
            states: Option<Vec<TaskState>>,
            /// List at most this many tasks of each state, and this many problems.
            limit: Option<usize>
        ) -> Status;

        /// Starts no more tasks. Those that run go on.
        Quick "daemon.pause" fn pause(&self) -> DaemonView;

        /// Ends every pause, of the queue and of agents.
        Quick "daemon.resume" fn resume(&self,
            /// Pause again at this instant.
            until: Option<Time>
        ) -> DaemonView;

        /// Reads the settings again.
        Quick "daemon.reload" fn reload(&self) -> DaemonView;

        /// Ends the runs, keeping their work, and then the daemon.
        Quick "daemon.stop" fn stop(&self) -> DaemonView;

        /// What landed, what needs a person, what waits, and what it cost.
        Quick "daemon.digest" fn digest(&self,
            /// The start of the period.
            since: Option<Time>
        ) -> Digest;

        /// The web board's address, and the secret that opens it.
        Quick "daemon.board" fn board(&self) -> BoardView;

        /// Tries what a run needs, in the daemon's own environment.
        Slow "daemon.doctor" fn doctor(&self) -> Vec<Finding>;

        /// The tasks, in the order in which they would run.
        Quick "task.list" fn list(&self,
            /// Only tasks in these states.
            states: Option<Vec<TaskState>>,
            /// At most this many of each state.
            limit: Option<usize>
        ) -> Vec<TaskView>;

        /// One task in full.
        Quick "task.get" fn get(&self, id: String) -> TaskDetail;

        /// The task that starts next, or null if none is ready.
        Quick "task.next" fn next(&self) -> Option<TaskView>;

        /// Every task, with those that it waits for.
        Quick "task.graph" fn graph(&self) -> Vec<GraphNode>;

        /// The runs that have ended, newest first.
        Quick "task.history" fn history(&self,
            /// At most this many; 20 by default.
            limit: Option<usize>
        ) -> Vec<HistoryEntry>;

        /// The first 500 lines of tasks, reports and docs that hold a text.
        Quick "task.search" fn search(&self, text: String) -> Vec<SearchHit>;

        /// A task's work, as a patch.
        Quick "task.diff" fn diff(&self, id: String) -> Diff;

        /// About a megabyte of what a task's agent has printed so far. Unless the last item is
        /// `end`, call again from that item's position.
        Quick "task.logs" fn logs(&self,
            id: String,
            /// Only this turn.
            turn: Option<u32>,
            /// Start after this position.
            from: Option<LogPosition>,
            /// The bytes, in place of a transcript.
            raw: Option<bool>
        ) -> Vec<LogItem>;

        /// Writes a task with the next free ID.
        Quick "task.add" fn add(&self,
            title: String,
            /// What is to be done, in markdown.
            body: Option<String>,
            depends_on: Option<Vec<String>>,
            /// A role or an agent.
            agent: Option<String>,
            model: Option<String>,
            priority: Option<String>,
            /// A command that must pass on the finished work.
            accept: Option<String>,
            author: Option<String>,
            /// Keep it from starting by itself.
            backlog: Option<bool>
        ) -> TaskView;

        /// Has the planner role break a goal into tasks, which arrive in the backlog. Gives the
        /// task that does the planning.
        Quick "task.plan" fn plan(&self, goal: String) -> TaskView;

        /// Starts a task, even while the queue is paused, and returns at once.
        Quick "task.run" fn run(&self,
            /// By default, the next task.
            id: Option<String>,
            /// Give the agent a terminal.
            interactive: Option<bool>
        ) -> TaskView;

        /// Goes on with a task's conversation in a terminal, interrupting its agent if need be.
        Quick "task.take_over" fn take_over(&self, id: String) -> TaskView;

        /// Returns when a task can go no further alone, and gives it. Without `id`, returns when
        /// no task can, and gives those that need a person, then the next ready one, if a pause or
        /// a budget holds it back.
        Slow "task.wait" fn wait(&self, id: Option<String>) -> Vec<TaskView>;

        /// Runs the checks on a task's commit or, without `id`, on the target's tip.
        Slow "task.verify" fn verify(&self, id: Option<String>) -> Verification;

        /// Cancels a task and ends its run. The work is kept.
        Quick "task.cancel" fn cancel(&self, id: String) -> TaskView;

        /// Queues a task that has ended once more.
        Quick "task.retry" fn retry(&self, id: String) -> TaskView;

        /// Sends work in review through the queue and the checks again, with the guards waived.
        Quick "task.approve" fn approve(&self, id: String) -> TaskView;

        /// Sends work in review back to its agent.
        Quick "task.reject" fn reject(&self,
            id: String,
            /// What the agent is told.
            reason: Option<String>
        ) -> TaskView;

        /// Queues a commit that undoes a task's. It is checked like any other.
        Quick "task.revert" fn revert(&self, id: String) -> TaskView;

        /// Answers a task's question, and lets its conversation go on.
        Quick "task.answer" fn answer(&self, id: String, text: String) -> TaskView;

        /// Moves a task to one of the states that `task.get` lists under `moves`.
        Quick "task.move" fn move_task(&self, id: String, state: TaskState) -> TaskView;

        /// Suspends a running agent, and its clock.
        Quick "task.freeze" fn freeze(&self, id: String) -> TaskView;

        /// Lets a frozen agent go on.
        Quick "task.thaw" fn thaw(&self, id: String) -> TaskView;

        /// Types into a terminal.
        Quick "terminal.input" fn input(&self,
            /// What `terminal.subscribe` gave.
            subscription: String,
            data: Bytes
        ) -> ();

        /// Sets a terminal's size.
        Quick "terminal.resize" fn resize(&self,
            /// What `terminal.subscribe` gave.
            subscription: String,
            rows: u16,
            columns: u16
        ) -> ();

        /// This interface, as an OpenRPC document.
        Quick "rpc.discover" fn discover(&self) -> serde_json::Value;
    }

    subscriptions {
        /// What happens to tasks and to the queue.
        "events.subscribe" sends "events.item" until "events.unsubscribe"
        fn events(&self,
            /// First replay the events after this `seq`, as far as the daemon still has them.
            after: Option<u64>
        ) -> Event;

        /// A rising number, sent whenever `daemon.status` may have changed.
        "changes.subscribe" sends "changes.item" until "changes.unsubscribe"
        fn changes(&self) -> u64;

        /// What a task's agent prints, turn after turn, up to an `end` item.
        "logs.subscribe" sends "logs.item" until "logs.unsubscribe"
        fn follow_logs(&self,
            id: String,
            /// Only this turn.
            turn: Option<u32>,
            /// Start after this position.
            from: Option<LogPosition>,
            /// The bytes, in place of a transcript.
            raw: Option<bool>
        ) -> LogItem;

        /// The terminal of a task's interactive agent, up to an `end` item.
        "terminal.subscribe" sends "terminal.item" until "terminal.unsubscribe"
        fn terminal(&self, id: String) -> TerminalItem;
    }
}
