//! The transport and the dispatcher over a real socket, with methods of the tests' own.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use jsonrpsee::RpcModule;
use jsonrpsee::core::client::ClientT;
use proto::api::{Kind, MAX_REQUEST_BYTES, Method, Param};
use proto::paths::Paths;
use proto::transport;
use schemars::SchemaGenerator;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinHandle;

use super::*;

const fn method(name: &'static str, kind: Kind, params: &'static [Param]) -> Method {
    Method { name, doc: "", kind, params, result: SchemaGenerator::subschema_for::<Value> }
}

const fn number(name: &'static str) -> Param {
    Param::new::<i64>(name, "")
}

const COUNTING: Kind =
    Kind::Subscribe { notification: "count.item", item: SchemaGenerator::subschema_for::<u64> };

static TABLE: &[Method] = &[
    method("subtract", Kind::Quick, &[number("minuend"), number("subtrahend")]),
    method("sum", Kind::Quick, &[number("a"), number("b"), number("c")]),
    method("get_data", Kind::Quick, &[]),
    method("open", Kind::Quick, &[]),
    method("panic", Kind::Quick, &[]),
    method("huge", Kind::Quick, &[]),
    method("wait", Kind::Slow, &[]),
    method("count.subscribe", COUNTING, &[number("to")]),
    method("count.unsubscribe", Kind::Unsubscribe, &[Param::new::<String>("subscription", "")]),
];

/// `wait` returns once `open` has been called, or the gate is cancelled.
fn methods(gate: CancellationToken) -> RpcModule<CancellationToken> {
    let mut module = RpcModule::new(gate);
    let numbers = |params: jsonrpsee::types::Params| params.parse::<Vec<i64>>().unwrap();
    let difference = move |numbers: Vec<i64>| numbers[0] - numbers[1];
    module.register_method("subtract", move |p, _, _| difference(numbers(p))).unwrap();
    module.register_method("sum", move |p, _, _| numbers(p).iter().sum::<i64>()).unwrap();
    module.register_method("get_data", |_, _, _| json!(["hello", 5])).unwrap();
    module.register_method("open", |_, gate, _| gate.cancel()).unwrap();
    module.register_method::<(), _>("panic", |_, _, _| panic!("on purpose")).unwrap();
    module.register_method("huge", |_, _, _| "x".repeat(17 << 20)).unwrap();
    module.register_async_method("wait", async |_, gate, _| gate.cancelled().await).unwrap();
    let count = async |params: jsonrpsee::types::Params<'static>,
                       pending: jsonrpsee::PendingSubscriptionSink,
                       _,
                       _| {
        let sink = pending.accept().await.unwrap();
        for number in 0..params.one::<u64>().unwrap() {
            if sink.send(serde_json::value::to_raw_value(&number).unwrap()).await.is_err() {
                return;
            }
        }
        sink.closed().await;
    };
    module
        .register_subscription("count.subscribe", "count.item", "count.unsubscribe", count)
        .unwrap();
    module
}

struct Fixture {
    paths: Paths,
    gate: CancellationToken,
    shutdown: CancellationToken,
    server: JoinHandle<()>,
    _folder: tempfile::TempDir,
}

fn paths(socket: PathBuf) -> Paths {
    Paths { project: PathBuf::new(), state: PathBuf::new(), socket }
}

impl Fixture {
    fn new() -> Self {
        Self::with(LIMITS, false)
    }

    fn with(limits: Limits, inside_run: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let paths = paths(folder.path().join("deep".repeat(40)).join("kaos.sock"));
        let (gate, shutdown) = (CancellationToken::new(), CancellationToken::new());
        let dispatcher = Dispatcher::new(methods(gate.clone()), TABLE);
        let server = Server { dispatcher, limits, shutdown: shutdown.clone() };
        let server = tokio::spawn(server.run(bind(&paths).unwrap(), move |_| inside_run));
        Self { paths, gate, shutdown, server, _folder: folder }
    }

    async fn send(&self, bytes: impl AsRef<[u8]>) -> BufReader<UnixStream> {
        let mut stream = transport::connect(&self.paths.socket).await.unwrap();
        stream.write_all(bytes.as_ref()).await.unwrap();
        BufReader::new(stream)
    }

    /// Sends, closes the sending half as socat does, and reads to the end.
    async fn exchange(&self, bytes: impl AsRef<[u8]>) -> Vec<Value> {
        let mut stream = self.send(bytes).await;
        stream.shutdown().await.unwrap();
        rest(stream).await
    }

    async fn error(&self, request: &str) -> Value {
        self.exchange(request).await.remove(0)["error"].take()
    }
}

async fn next(stream: &mut BufReader<UnixStream>) -> Value {
    let mut line = String::new();
    stream.read_line(&mut line).await.unwrap();
    serde_json::from_str(&line).unwrap()
}

async fn rest(mut stream: BufReader<UnixStream>) -> Vec<Value> {
    let mut text = String::new();
    stream.read_to_string(&mut text).await.unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn request(id: u32, method: &str, params: Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

fn result(id: Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn error(id: Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

fn without_data(reply: Value) -> Value {
    match reply {
        Value::Array(batch) => batch.into_iter().map(without_data).collect(),
        mut reply => {
            reply.get_mut("error").and_then(|error| error.as_object_mut()?.remove("data"));
            reply
        }
    }
}

#[tokio::test]
async fn the_specifications_examples_hold() {
    let invalid = || error(Value::Null, -32600, "Invalid Request");
    let unparsed = || error(Value::Null, -32700, "Parse error");
    let call = |rest: &str| format!(r#"{{"jsonrpc": "2.0", "method": {rest}}}"#);
    let sum = call(r#""sum", "params": [1,2,4], "id": "1""#);
    let hello = call(r#""notify_hello", "params": [7]"#);
    let mixed = [
        sum.clone(),
        hello.clone(),
        call(r#""subtract", "params": [42,23], "id": "2""#),
        r#"{"foo": "boo"}"#.into(),
        call(r#""foo.get", "params": {"name": "myself"}, "id": "5""#),
        call(r#""get_data", "id": "9""#),
    ];
    let mixed_replies = json!([
        result(json!("1"), json!(7)),
        result(json!("2"), json!(19)),
        invalid(),
        error(json!("5"), -32601, "Method not found"),
        result(json!("9"), json!(["hello", 5])),
    ]);
    let subtract = |params: &str, id: i32, difference: i32| {
        let request = call(&format!(r#""subtract", "params": {params}, "id": {id}"#));
        (request, Some(result(json!(id), json!(difference))))
    };
    let examples = [
        subtract("[42, 23]", 1, 19),
        subtract("[23, 42]", 2, -19),
        subtract(r#"{"subtrahend": 23, "minuend": 42}"#, 3, 19),
        subtract(r#"{"minuend": 42, "subtrahend": 23}"#, -4, 19),
        (call(r#""update", "params": [1,2,3,4,5]"#), None),
        (call(r#""foobar""#), None),
        (call(r#""foobar", "id": "1""#), Some(error(json!("1"), -32601, "Method not found"))),
        (
            r#"{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]"#.into(),
            Some(unparsed()),
        ),
        (call(r#"1, "params": "bar""#), Some(invalid())),
        (format!(r#"[{sum}, {{"jsonrpc": "2.0", "method"]"#), Some(unparsed())),
        ("[]".into(), Some(invalid())),
        ("[1]".into(), Some(json!([invalid()]))),
        ("[1,2,3]".into(), Some(json!([invalid(), invalid(), invalid()]))),
        (format!("[{}]", mixed.join(",")), Some(mixed_replies)),
        (format!("[{},{hello}]", call(r#""notify_sum", "params": [1,2,4]"#)), None),
    ];
    let fixture = Fixture::new();
    for (request, expected) in examples {
        let replies: Vec<_> =
            fixture.exchange(&request).await.into_iter().map(without_data).collect();
        assert_eq!(replies, Vec::from_iter(expected), "{request}");
    }
}

#[tokio::test]
async fn a_wrong_request_is_told_what_is_wrong() {
    let fixture = Fixture::new();
    for (params, message) in [
        (json!({"minuend": 1, "subtrahend": 2, "dryRun": true}), "no parameter dryRun"),
        (json!({"minuend": 1}), "subtrahend is missing"),
        (json!({"minuend": 1, "subtrahend": "2"}), "subtrahend is wrong: invalid type"),
        (json!([1, 2, 3]), "too many"),
    ] {
        let error = fixture.error(&request(1, "subtract", params)).await;
        assert_eq!(error["code"], -32602);
        assert!(error["data"]["message"].as_str().unwrap().contains(message), "{error}");
        assert_eq!(error["data"]["hint"], "subtract takes: minuend, subtrahend");
    }
    let misspelt = fixture.error(&request(1, "subtrcat", json!([]))).await;
    assert_eq!(misspelt["data"]["hint"], "did you mean subtract?");
    for envelope in [r#""id":true"#, r#""id":1,"param":{}"#, r#""id":1,"params":3"#] {
        let request = format!(r#"{{"jsonrpc":"2.0","method":"get_data",{envelope}}}"#);
        assert_eq!(fixture.error(&request).await["code"], -32600, "{request}");
    }
    assert_eq!(fixture.exchange(b"\"\xff\"\n").await[0]["error"]["code"], -32700);
    assert_eq!(fixture.error(&"[".repeat(1 << 20)).await["code"], -32700);
    assert_eq!(fixture.error(&request(1, "panic", json!([]))).await["code"], -32603);
}

#[tokio::test]
async fn a_slow_call_is_overtaken_and_a_notification_runs() {
    let lines = [
        request(1, "wait", json!([])),
        request(2, "get_data", json!([])),
        r#"{"jsonrpc":"2.0","method":"open"}"#.into(),
    ];
    let replies = Fixture::new().exchange(lines.join("\r\n")).await;
    assert_eq!(replies.iter().map(|reply| &reply["id"]).collect::<Vec<_>>(), [2, 1]);
}

#[tokio::test]
async fn a_subscription_sends_after_its_reply_until_it_is_ended() {
    let fixture = Fixture::new();
    let batch = format!("[{}]\n", request(1, "count.subscribe", json!({"to": 2})).trim());
    let mut stream = fixture.send(batch).await;
    let name = next(&mut stream).await[0]["result"].take();
    for number in 0..2 {
        let params = json!({"subscription": name, "result": number});
        assert_eq!(next(&mut stream).await["params"], params);
    }
    let end = request(2, "count.unsubscribe", json!({"subscription": name}));
    stream.write_all(end.as_bytes()).await.unwrap();
    stream.shutdown().await.unwrap();
    assert_eq!(rest(stream).await, [result(json!(2), json!(true))]);
}

#[tokio::test]
async fn too_much_of_anything_is_refused() {
    let fixture = Fixture::new();
    assert_eq!(fixture.error(&"x".repeat(2 * MAX_REQUEST_BYTES)).await["code"], 1006);
    assert_eq!(fixture.error(&format!("[{}1]", "1,".repeat(1000))).await["code"], 1006);

    let huge = request(1, "huge", json!([]));
    let replies = fixture.exchange(format!("[{}]", [huge.trim(); 3].join(","))).await;
    assert_eq!(replies[0][2]["error"]["code"], 1006);

    let mut waits = fixture.send(request(1, "wait", json!([])).repeat(65)).await;
    assert_eq!(next(&mut waits).await["error"]["code"], 1006);

    let mut counts = fixture.send(request(1, "count.subscribe", json!([0])).repeat(65)).await;
    for _ in 0..64 {
        assert!(next(&mut counts).await["result"].is_string());
    }
    assert_eq!(next(&mut counts).await["error"]["code"], 1006);
}

/// Waits until a server with one place serves again.
async fn until_served(fixture: &Fixture) {
    while !fixture.error(&request(1, "get_data", json!([]))).await.is_null() {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_client_that_never_reads_is_dropped_and_told_why() {
    let fixture = Fixture::with(Limits { connections: 1, stall: Duration::from_millis(50) }, false);
    let mut deaf = fixture.send(request(1, "count.subscribe", json!([1u64 << 40]))).await;
    next(&mut deaf).await;
    until_served(&fixture).await;
    assert_eq!(rest(deaf).await.pop().unwrap()["error"]["code"], 1006);
}

#[tokio::test]
async fn a_departed_subscriber_frees_its_place_and_a_half_closed_one_does_not() {
    let fixture = Fixture::with(Limits { connections: 1, ..LIMITS }, false);
    let mut subscriber = fixture.send(request(1, "count.subscribe", json!([0]))).await;
    subscriber.shutdown().await.unwrap();
    next(&mut subscriber).await;
    assert_eq!(fixture.error(&request(1, "get_data", json!([]))).await["code"], 1006);
    drop(subscriber);
    until_served(&fixture).await;
}

#[tokio::test]
async fn a_process_inside_a_run_is_refused() {
    let fixture = Fixture::with(LIMITS, true);
    assert_eq!(fixture.error(&request(1, "open", json!([]))).await["data"]["kind"], "forbidden");
    assert!(!fixture.gate.is_cancelled());
}

#[tokio::test]
async fn the_typed_client_keeps_the_reason_for_a_closed_connection() {
    let fixture = Fixture::new();
    let stream = transport::connect(&fixture.paths.socket).await.unwrap();
    let client = transport::client(stream, Duration::from_secs(600));
    let failure = client.request::<Value, _>("sum", ["x".repeat(MAX_REQUEST_BYTES)]).await;
    assert_eq!(Error::from(failure.unwrap_err()), api::too_long());
}

#[tokio::test]
async fn http_shares_the_socket() {
    let fixture = Fixture::new();
    let post = async |body: String| {
        let head = "POST /rpc HTTP/1.1\r\nHost: kaos\r\nConnection: close\r\nContent-Length";
        let mut stream = fixture.send(format!("{head}: {}\r\n\r\n{body}", body.len())).await;
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        response
    };
    assert!(post(request(1, "sum", json!([1, 2, 4]))).await.ends_with("\"result\":7}\n"));
    assert!(post(r#"{"jsonrpc":"2.0","method":"open"}"#.into()).await.starts_with("HTTP/1.1 204"));
    assert!(post(request(1, "count.subscribe", json!([1]))).await.contains("1003"));
}

#[tokio::test]
async fn stopping_finishes_what_is_owed_and_removes_the_socket() {
    let fixture = Fixture::new();
    let lines = request(1, "wait", json!([])) + &request(2, "count.subscribe", json!([0]));
    let mut stream = fixture.send(lines).await;
    next(&mut stream).await;
    fixture.shutdown.cancel();
    fixture.gate.cancel();
    assert_eq!(rest(stream).await, [result(json!(1), Value::Null)]);
    fixture.server.await.unwrap();
    assert!(!fixture.paths.socket.exists());
}

#[tokio::test]
async fn only_a_stale_socket_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (socket, notes) = (folder.path().join("socket"), folder.path().join("notes"));
    let stale = nix::sys::stat::SFlag::S_IFSOCK;
    nix::sys::stat::mknod(&socket, stale, nix::sys::stat::Mode::S_IRWXU, 0).unwrap();
    let _live = bind(&paths(socket.clone())).unwrap();
    assert_eq!(socket.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(bind(&paths(socket)).is_err());

    std::fs::write(&notes, "mine").unwrap();
    assert!(bind(&paths(notes.clone())).is_err());
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "mine");
}
