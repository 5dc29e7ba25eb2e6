//! Who may use the board. It opens a shell, so every request passes here.
//!
//! A browser sends a host's cookies to all of its ports, and counts them as one site. Hence the
//! cookie is not the secret but is made from it and from the user who showed it, so that another
//! user's server cannot use one that it was sent; and a change needs this very origin.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use proto::t;
use sha2::{Digest, Sha256};

use super::peer::{Connection, Peer};

/// Any port will do: an SSH tunnel may have another one.
const HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const COOKIE_DAYS: u32 = 30;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";

/// Each unless a handler has set its own.
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    // With none at all, a form would send `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// xterm.js draws with inline styles. Scripts stay as strict as elsewhere.
pub fn terminal_policy() -> [(HeaderName, String); 1] {
    let policy = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'");
    [(header::CONTENT_SECURITY_POLICY, policy)]
}

pub struct Guard {
    secret: String,
    /// Boards on other ports share the browser's cookies, so each has a name of its own.
    cookie_name: String,
}

#[derive(Debug, PartialEq, Eq)]
enum Verdict {
    Admit,
    /// The address holds the secret, which is exchanged for the cookie.
    Welcome,
    ForeignHost,
    ForeignOrigin,
    NoSecret,
    InsideRun,
}

fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

/// Comparing hashes takes a time that tells nothing of the texts.
fn same(given: &str, wanted: &str) -> bool {
    hash(given) == hash(wanted)
}

pub fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Guard {
    pub fn new(secret: &str) -> Self {
        Self { secret: secret.into(), cookie_name: format!("kaos-{:.12}", hash(secret)) }
    }

    fn cookie(&self, user: Option<u32>) -> String {
        let user = user.map(|user| user.to_string()).unwrap_or_default();
        format!("{}={user}.{}", self.cookie_name, hash(&format!("{user} {}", self.secret)))
    }

    fn cookie_in(&self, headers: &HeaderMap) -> Option<String> {
        // Bytes, since another program's cookie need not be ASCII.
        let lines = headers.get_all(header::COOKIE).into_iter();
        let cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let mut cookies = cookies.map(|cookie| String::from_utf8_lossy(cookie).trim().to_owned());
        cookies.find(|cookie| cookie.starts_with(&self.cookie_name))
    }

    /// Takes the cookie's word for who has sent it.
    fn claimed_peer(&self, headers: &HeaderMap) -> Peer {
        let user = self.cookie_in(headers).and_then(|it| it.split(['=', '.']).nth(1)?.parse().ok());
        Peer { user, is_inside_run: false }
    }

    fn judge(&self, method: &Method, uri: &Uri, headers: &HeaderMap, peer: Peer) -> Verdict {
        let host = header_text(headers, header::HOST).unwrap_or_default();
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        if !HOSTS.contains(&name.map_or(host, |(name, _)| name)) {
            return Verdict::ForeignHost;
        }
        let origin = header_text(headers, header::ORIGIN);
        if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Verdict::ForeignOrigin;
        }
        let mut query = uri.query().unwrap_or_default().split('&');
        let in_address = query.find_map(|pair| pair.strip_prefix("secret="));
        let bearer = header_text(headers, header::AUTHORIZATION);
        let bearer = bearer.and_then(|value| value.strip_prefix("Bearer "));
        let only_reads = method.is_safe() && !headers.contains_key(header::UPGRADE);

        if peer.is_inside_run {
            Verdict::InsideRun
        } else if only_reads && in_address.is_some_and(|given| same(given, &self.secret)) {
            Verdict::Welcome
        } else if bearer.is_some_and(|given| same(given, &self.secret)) {
            Verdict::Admit
        } else if !self
            .cookie_in(headers)
            .is_some_and(|given| same(&given, &self.cookie(peer.user)))
        {
            Verdict::NoSecret
        } else if only_reads || origin.is_some() {
            Verdict::Admit
        } else {
            Verdict::ForeignOrigin
        }
    }

    /// Leads on to the same page, with the secret gone from the address.
    fn welcome(&self, uri: &Uri, peer: Peer) -> Response {
        let pairs = uri.query().unwrap_or_default().split('&');
        let query = pairs.filter(|pair| !pair.starts_with("secret=")).collect::<Vec<_>>().join("&");
        let path = uri.path().trim_start_matches(['/', '\\']);
        let page = format!("/{path}{}{query}", if query.is_empty() { "" } else { "?" });
        let (cookie, age) = (self.cookie(peer.user), COOKIE_DAYS * 24 * 3600);
        let cookie = format!("{cookie}; Path=/; Max-Age={age}; HttpOnly; SameSite=Strict");
        ([(header::SET_COOKIE, cookie)], Redirect::to(&page)).into_response()
    }
}

/// Its style is inline, since a style sheet too needs the secret.
#[derive(Template)]
#[template(path = "refused.html")]
struct Refused {
    message: String,
    hint: String,
    nonce: uuid::Uuid,
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let policy =
            POLICY.replace("style-src 'self'", &format!("style-src 'nonce-{}'", self.nonce));
        ([(header::CONTENT_SECURITY_POLICY, policy)], Html(self.to_string())).into_response()
    }
}

pub async fn admit(
    State(guard): State<Arc<Guard>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    // Finding the peer takes milliseconds, and a page opens six connections for its styles and
    // scripts, which tell nothing of the project.
    let peer = match request.uri().path().starts_with("/assets/") {
        true => guard.claimed_peer(request.headers()),
        false => connection.peer().await,
    };
    let accepted = header_text(request.headers(), header::ACCEPT).unwrap_or_default();
    let is_browser = accepted.contains("text/html");
    let refuse = |status: StatusCode, message: String, hint: String| match is_browser {
        true => (status, Refused { message, hint, nonce: uuid::Uuid::new_v4() }).into_response(),
        false => (status, format!("{message}\n{hint}\n")).into_response(),
    };
    let mut response = match guard.judge(request.method(), request.uri(), request.headers(), peer) {
        Verdict::Admit => next.run(request).await,
        Verdict::Welcome => guard.welcome(request.uri(), peer),
        Verdict::NoSecret => {
            let refusal =
                refuse(StatusCode::UNAUTHORIZED, t!("web-no-secret"), t!("web-no-secret-hint"));
            ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
        }
        Verdict::ForeignHost => {
            refuse(StatusCode::FORBIDDEN, t!("web-foreign-host"), t!("web-foreign-host-hint"))
        }
        Verdict::ForeignOrigin => {
            refuse(StatusCode::FORBIDDEN, t!("web-foreign-origin"), t!("web-foreign-origin-hint"))
        }
        Verdict::InsideRun => {
            refuse(StatusCode::FORBIDDEN, t!("rpc-inside-run"), t!("rpc-inside-run-hint"))
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    const ME: Peer = Peer { user: Some(1000), is_inside_run: false };

    fn judge(line: &str, headers: &[(&'static str, &str)], peer: Peer) -> Verdict {
        let guard = Guard::new("s3cret");
        let (method, uri) = line.split_once(' ').unwrap();
        let cookies = format!("other=č; {}", guard.cookie(ME.user));
        let usual = [("host", "127.0.0.1:8080"), ("cookie", &cookies)];
        let mut all = HeaderMap::new();
        for (name, value) in usual.iter().chain(headers) {
            all.insert(*name, HeaderValue::from_bytes(value.as_bytes()).unwrap());
        }
        guard.judge(&method.parse().unwrap(), &uri.parse().unwrap(), &all, peer)
    }

    #[test]
    fn only_loopback_names_are_hosts() {
        for host in ["localhost", "localhost:9", "[::1]:8080", "[::1]", "127.0.0.1"] {
            assert_eq!(judge("GET /", &[("host", host)], ME), Verdict::Admit, "{host}");
        }
        for host in ["", "a.test:8080", "127.0.0.1.a.test", "localhost:80@a.test", "a.localhost"] {
            assert_eq!(judge("GET /", &[("host", host)], ME), Verdict::ForeignHost, "{host}");
        }
    }

    #[test]
    fn a_change_or_a_socket_with_the_cookie_needs_this_very_origin() {
        for (line, more) in [("POST /rpc", ("accept", "*/*")), ("GET /", ("upgrade", "websocket"))]
        {
            let from = |origin| judge(line, &[more, ("origin", origin)], ME);
            assert_eq!(from("http://127.0.0.1:8080"), Verdict::Admit);
            for origin in ["http://127.0.0.1:3000", "http://localhost:8080", "null", "", "č"] {
                assert_eq!(from(origin), Verdict::ForeignOrigin, "{origin}");
            }
            assert_eq!(judge(line, &[more], ME), Verdict::ForeignOrigin);
        }
    }

    #[test]
    fn a_cookie_serves_only_the_user_who_got_it() {
        let other = Peer { user: Some(1001), ..ME };
        assert_eq!(judge("GET /", &[], other), Verdict::NoSecret);
        assert_eq!(judge("GET /?secret=s3cret", &[], other), Verdict::Welcome);
        assert_eq!(judge("GET /?secret=s3cre", &[], other), Verdict::NoSecret);
        assert_eq!(judge("POST /rpc?secret=s3cret", &[], other), Verdict::NoSecret);
        assert_eq!(
            judge("POST /rpc", &[("authorization", "Bearer s3cret")], other),
            Verdict::Admit
        );
    }
}
