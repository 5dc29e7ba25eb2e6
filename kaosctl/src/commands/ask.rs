use proto::mailbox::{Letter, Mailbox};
use proto::{Error, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::style;
use crate::values::Words;

/// Inside a run: ask a person, or say why the task cannot be done
///
/// When the agent ends its turn, the text is written to the task, which then waits for an answer.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    text: Words,

    /// The text says what is in the way
    #[arg(long, group = "kind")]
    blocked: bool,

    /// The text says why the task needs no change
    #[arg(long, group = "kind")]
    nothing_to_do: bool,

    /// For the checker role: the text says why the work goes back to its agent
    #[arg(long, group = "kind")]
    send_back: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let mailbox = Mailbox::of_this_run()
        .ok_or_else(|| Error::refused(t!("cli-not-in-run")).hint(t!("cli-not-in-run-hint")))?;
    let text = args.text.read()?;
    let (letter, reply) = if args.send_back {
        (Letter::SendBack(text), t!("cli-sent-back"))
    } else if args.blocked {
        (Letter::Blocked(text), t!("cli-asked"))
    } else if args.nothing_to_do {
        (Letter::NothingToDo(text), t!("cli-asked"))
    } else {
        (Letter::Question(text), t!("cli-asked"))
    };
    mailbox.leave(&letter)?;
    context.show(&letter, |page, _| page.text(0, style::PLAIN, &reply))
}
