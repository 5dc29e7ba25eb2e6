//! What a Claude Code process spent. Its `result` event tells; where there is none, the replies
//! that it did print give an estimate.

use serde_json::Value;

use crate::agents::account::Usage;
use crate::agents::stream::{items, text};

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn dollars(value: &Value) -> Option<f64> {
    value.as_f64().filter(|usd| *usd >= 0.0)
}

/// The sum of a table of usage by model. Cached input counts as input.
pub fn of_models(table: &Value) -> Usage {
    let models = table.as_object().into_iter().flat_map(|table| table.values());
    models.fold(Usage::default(), |sum, model| {
        let input = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]
            .iter()
            .fold(0, |input: u64, key| input.saturating_add(count(&model[key])));
        let usd = dollars(&model["costUSD"]).unwrap_or_default();
        sum.plus(Usage::new(usd, input, count(&model["outputTokens"])))
    })
}

/// The conversation's total in `record`, whose dollars are under `key`.
pub fn total(record: &Value, key: &str) -> Option<Usage> {
    Some(Usage { usd: dollars(&record[key])?, ..of_models(&record["modelUsage"]) })
}

/// One `assistant` event at list prices. A reply comes as an event for each of its blocks, all
/// with the same input and with no count of output yet.
pub fn estimate(message: &Value, is_first_block: bool) -> Usage {
    let model = text(&message["model"]);
    let usd_per_million = match () {
        () if model.contains("haiku") => 1.0,
        () if model.contains("sonnet") => 3.0,
        () => 5.0,
    };
    let output = items(&message["content"]).map(|block| block.to_string().len() as u64 / 4).sum();
    let [fresh, written, read] =
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
            .map(|key| if is_first_block { count(&message["usage"][key]) } else { 0 });
    let weighted = fresh as f64 + written as f64 * 1.25 + read as f64 * 0.1 + output as f64 * 5.0;
    let input = fresh.saturating_add(written).saturating_add(read);
    Usage::new(weighted * usd_per_million / 1e6, input, output)
}
