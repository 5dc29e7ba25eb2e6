use clap_complete::{ArgValueCandidates, CompletionCandidate};
use jsonrpsee::core::client::{ClientT, SubscriptionClientT};
use jsonrpsee::core::traits::ToRpcParams;
use proto::api::{Kind, METHODS};
use proto::{Error, t};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::{ui, values};

/// Call a JSON-RPC method and print its result
///
/// A subscription prints one item a line until it ends. `kaosctl rpc rpc.discover` describes every
/// method.
#[derive(clap::Args)]
pub struct Args {
    /// The method, such as task.get
    #[arg(add = ArgValueCandidates::new(method_names))]
    method: String,

    /// Its parameters, such as '{"id": "T01"}', or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}", hide_default_value = true)]
    params: String,
}

fn method_names() -> Vec<CompletionCandidate> {
    METHODS.iter().map(|method| method.name.into()).collect()
}

struct Params(Value);

impl ToRpcParams for Params {
    fn to_rpc_params(self) -> serde_json::Result<Option<Box<RawValue>>> {
        serde_json::value::to_raw_value(&self.0).map(Some)
    }
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let params = serde_json::from_str(&values::text_or_stdin(args.params)?).ok();
    let params = params.filter(|params: &Value| params.is_object() || params.is_array());
    let params = Params(params.ok_or_else(|| Error::invalid(t!("cli-params-not-json")))?);
    let client = context.connect_patiently().await?;
    let kind = METHODS.iter().find(|method| method.name == args.method).map(|method| method.kind);
    if !matches!(kind, Some(Kind::Subscribe { .. })) {
        let result: Box<RawValue> = client.request(&args.method, params).await?;
        ui::print_json_text(result.get())?;
        return Ok(Exit::Success);
    }
    let unsubscribe = args.method.replace(".subscribe", ".unsubscribe");
    let mut items = client.subscribe::<Value, _>(&args.method, params, &unsubscribe).await?;
    loop {
        let item = items.next().await.ok_or_else(Failure::lost)??;
        ui::print_json(&item)?;
        if item.get("type").is_some_and(|kind| kind == "end") {
            return Ok(Exit::Success);
        }
    }
}
