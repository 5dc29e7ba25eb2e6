//! From bytes to checked calls. Everything that can be refused without running a method is
//! refused here: bad JSON, a bad envelope, an unknown method, a wrong parameter.

use std::collections::BTreeMap;

use jsonrpsee::types::ErrorObjectOwned;
use proto::api::{Fault, Kind, MAX_REQUEST_BYTES, Method};
use proto::{Error, ErrorKind, Result, t};
use serde_json::value::RawValue;

pub const MAX_BATCH: usize = 1000;

/// One line, or one HTTP body.
pub struct Message {
    pub(super) requests: Vec<Request>,
    pub(super) is_batch: bool,
}

pub(super) struct Request {
    /// As the client wrote it, since jsonrpsee has no negative or fractional IDs. `None` in a
    /// notification.
    pub id: Option<String>,
    pub call: Result<Call, ErrorObjectOwned>,
}

pub(super) struct Call {
    pub method: &'static Method,
    /// In the form that the method's callback reads.
    pub params: String,
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

pub fn too_long() -> Error {
    Error::new(ErrorKind::Limit, t!("rpc-too-long", mib = MAX_REQUEST_BYTES >> 20))
}

impl Message {
    pub(super) fn parse(bytes: &[u8], table: &'static [Method]) -> Self {
        let single = |request| Self { requests: vec![request], is_batch: false };
        let json: &RawValue = match serde_json::from_slice(bytes) {
            Ok(json) => json,
            Err(cause) => {
                let cause = Error::invalid(t!("rpc-not-json", cause = cause.to_string()));
                return single(Request::refused(Fault::Parse.because(cause.hint(t!("rpc-form")))));
            }
        };
        match serde_json::from_str::<Vec<&RawValue>>(json.get()) {
            Err(_) => single(Request::parse(json, table)),
            Ok(batch) if batch.is_empty() => single(Request::refused(malformed())),
            Ok(batch) if batch.len() > MAX_BATCH => {
                let limit =
                    Error::new(ErrorKind::Limit, t!("rpc-batch-too-long", most = MAX_BATCH));
                single(Request::refused(limit.into()))
            }
            Ok(batch) => Self {
                requests: batch.into_iter().map(|json| Request::parse(json, table)).collect(),
                is_batch: true,
            },
        }
    }

    /// Whether the answer may take as long as a run does.
    pub fn is_slow(&self) -> bool {
        (self.requests.iter().flat_map(|request| &request.call))
            .any(|call| matches!(call.method.kind, Kind::Slow))
    }

    /// The same message, with `error` as the answer to each of its calls.
    #[must_use]
    pub fn refused(mut self, error: &Error) -> Self {
        for request in &mut self.requests {
            request.call = Err(error.clone().into());
        }
        self
    }
}

fn malformed() -> ErrorObjectOwned {
    Fault::Request.because(Error::invalid(t!("rpc-not-a-request")).hint(t!("rpc-form")))
}

impl Request {
    fn refused(error: ErrorObjectOwned) -> Self {
        Self { id: Some("null".into()), call: Err(error) }
    }

    fn parse(json: &RawValue, table: &'static [Method]) -> Self {
        let members: Members = serde_json::from_str(json.get()).unwrap_or_default();
        let member = |name: &str| members.get(name).map(|value| value.get());
        let text = |name| serde_json::from_str::<String>(member(name)?).ok();
        let id = member("id").map(str::to_owned);
        if id.as_ref().is_some_and(|id| id.starts_with(['[', '{', 't', 'f'])) {
            return Self::refused(malformed());
        }
        let params = member("params").filter(|params| *params != "null").unwrap_or("{}");
        // A misspelt `params` would otherwise turn a call about one task into one about any.
        let known = |key: &String| ["jsonrpc", "id", "method", "params"].contains(&key.as_str());
        let well_formed = text("jsonrpc").is_some_and(|version| version == "2.0")
            && params.starts_with(['[', '{'])
            && members.keys().all(known);
        match text("method").filter(|_| well_formed) {
            Some(name) => Self { id, call: Call::check(&name, params, table) },
            None => Self { id: id.or(Some("null".into())), call: Err(malformed()) },
        }
    }
}

impl Call {
    fn check(name: &str, params: &str, table: &'static [Method]) -> Result<Self, ErrorObjectOwned> {
        let Some(method) = table.iter().find(|method| method.name == name) else {
            let hint = nearest(name, table.iter().map(|method| method.name))
                .map_or_else(|| t!("rpc-list-methods"), |name| t!("rpc-nearest", name = name));
            let cause = Error::new(ErrorKind::NotFound, t!("rpc-no-method", name = shorten(name)));
            return Err(Fault::Method.because(cause.hint(hint)));
        };
        let values = values(method, params).map_err(|cause| Fault::Params.because(cause))?;
        // Always a full array: the one form that every callback reads, and with no aliases.
        Ok(Self { method, params: format!("[{}]", values.join(",")) })
    }
}

/// The value of each of the method's parameters, in their order.
fn values<'a>(method: &Method, params: &'a str) -> Result<Vec<&'a str>> {
    let names = || method.params.iter().map(|param| param.name);
    let wrong = |message: String| {
        let (name, names) = (method.name, names().collect::<Vec<_>>().join(", "));
        Error::invalid(message).hint(match method.params {
            [] => t!("rpc-takes-nothing", method = name),
            _ => t!("rpc-takes", method = name, names = names),
        })
    };
    let given: Members = match serde_json::from_str::<Vec<&RawValue>>(params) {
        Ok(list) if list.len() > method.params.len() => return Err(wrong(t!("rpc-extra-params"))),
        Ok(list) => names().map(str::to_owned).zip(list).collect(),
        Err(_) => serde_json::from_str(params).map_err(|cause| wrong(cause.to_string()))?,
    };
    if let Some(name) = given.keys().find(|key| names().all(|name| name != *key)) {
        return Err(wrong(t!("rpc-no-param", name = shorten(name))));
    }
    let value_of = |param: &proto::api::Param| {
        let value = given.get(param.name).map_or("null", |value| value.get());
        match (param.check)(value) {
            Ok(()) => Ok(value),
            Err(_) if value == "null" => Err(wrong(t!("rpc-missing-param", name = param.name))),
            Err(cause) => {
                let cause = cause.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(what, _)| what);
                Err(wrong(t!("rpc-bad-param", name = param.name, cause = shorten(cause))))
            }
        }
    };
    method.params.iter().map(value_of).collect()
}

/// A client's text, short enough to quote back and to compare.
fn shorten(text: &str) -> String {
    text.chars().take(200).collect()
}

fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let name = shorten(name);
    let distances = known.map(|known| (strsim::damerau_levenshtein(&name, known), known));
    distances.min().filter(|(distance, _)| *distance <= 3).map(|(_, known)| known)
}
