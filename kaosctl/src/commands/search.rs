use proto::api::ApiClient;
use proto::{SearchHit, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{self, Page, Row, style};
use crate::values::Words;

/// Find a text in tasks, reports and docs
///
/// Case, accents and script do not matter.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    text: Words,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let hits = context.connect().await?.search(args.text.read()?).await?;
    let exit = context.show(&hits, |page, hits| render(page, hits));
    if hits.len() == SearchHit::MOST {
        ui::note(&t!("cli-search-cut", count = hits.len()));
    }
    exit
}

fn render(page: &mut Page, hits: &[SearchHit]) {
    if hits.is_empty() {
        page.text(0, style::PLAIN, &t!("cli-no-match"));
    }
    for together in hits.chunk_by(|a, b| (&a.file, &a.task) == (&b.file, &b.task)) {
        let SearchHit { file, task, .. } = &together[0];
        page.gap();
        page.row(&Row { name: file, tail: task.as_deref().unwrap_or_default(), ..Row::default() });
        for hit in together {
            page.labelled(style::DIM, &format!("{:4} ", hit.line), &hit.text);
        }
    }
}
