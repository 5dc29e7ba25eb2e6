//! One file a command. Each has `Args`, whose doc comments are its help, and `run`.

use crate::context::Context;
use crate::exit::Outcome;

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        impl Command {
            pub async fn run(self, context: &Context) -> Outcome {
                match self {
                    $(Self::$variant(args) => $module::run(args, context).await,)*
                }
            }
        }
    };
}

mod add;
mod answer;
mod approve;
mod ask;
mod attach;
mod board;
mod cancel;
pub mod completions;
mod diff;
mod digest;
mod doctor;
mod freeze;
mod graph;
mod history;
mod init;
mod logs;
mod man;
mod move_task;
mod next;
mod pause;
mod plan;
mod reject;
mod reload;
mod resume;
mod retry;
mod revert;
mod rpc;
mod run;
mod search;
mod service;
mod show;
mod socket;
mod status;
mod stop;
mod thaw;
mod verify;
mod wait;

// In the order of the help.
commands! {
    #[command(aliases = ["list", "ls"])]
    Status => status,
    Board => board,
    Next => next,
    Show => show,
    Logs => logs,
    Attach => attach,
    Wait => wait,
    Digest => digest,
    History => history,
    Graph => graph,
    Search => search,
    Add => add,
    Plan => plan,
    Run => run,
    Cancel => cancel,
    Retry => retry,
    Move => move_task,
    Freeze => freeze,
    Thaw => thaw,
    Answer => answer,
    Diff => diff,
    Approve => approve,
    Reject => reject,
    Revert => revert,
    Verify => verify,
    Pause => pause,
    Resume => resume,
    Reload => reload,
    Stop => stop,
    Init => init,
    Doctor => doctor,
    Service => service,
    Ask => ask,
    Socket => socket,
    Rpc => rpc,
    Completions => completions,
    #[command(hide = true)]
    Man => man,
}
