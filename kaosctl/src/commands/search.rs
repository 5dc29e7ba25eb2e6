use proto::api::ApiClient;
use proto::t;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{Row, style};
use crate::values::Words;

/// Find a text in tasks, reports and docs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    text: Words,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.search(args.text.read()?).await?, |page, hits| {
        if hits.is_empty() {
            page.text(0, style::PLAIN, &t!("cli-no-match"));
        }
        for hit in hits {
            let (name, tail) = (format!("{}:{}", hit.file, hit.line), hit.task.as_deref());
            page.row(&Row {
                lead: "",
                name: &name,
                middle: hit.text.trim(),
                tail: tail.unwrap_or_default(),
            });
        }
    })
}
