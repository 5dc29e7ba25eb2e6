//! The web board, over plain HTTP and in a browser.

mod browser;
mod pages;
mod refusals;
mod serving;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::support::project::Project;

/// A client that has opened the address which `kaosctl board` prints.
struct Board {
    url: String,
    port: u16,
    secret: String,
    cookie: String,
}

#[derive(Debug)]
struct Response {
    status: u16,
    head: String,
    body: String,
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}{}", self.head, self.body);
        self
    }

    #[track_caller]
    fn has(self, text: &str) -> Self {
        assert!(self.body.contains(text), "{text:?} is not in {}", self.body);
        self
    }

    #[track_caller]
    fn lacks(self, text: &str) -> Self {
        assert!(!self.body.contains(text), "{text:?} is in {}", self.body);
        self
    }
}

impl Board {
    fn of(project: &Project) -> Self {
        let url = project.ctl(&["board"]).exits(0).stdout.trim().to_owned();
        let (port, secret) =
            url.strip_prefix("http://127.0.0.1:").unwrap().split_once("/?secret=").unwrap();
        let (port, secret) = (port.parse().unwrap(), secret.to_owned());
        let mut board = Self { url, port, secret, cookie: String::new() };
        let welcome = board.send(&format!("GET /?secret={}", board.secret), &[], "").is(303);
        board.cookie = welcome.header("set-cookie").unwrap().split(';').next().unwrap().to_owned();
        board
    }

    fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Sends no more than `headers`, which may replace the host, and reads the response's head.
    fn open(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> (Response, BufReader<TcpStream>) {
        let (host, length) = (format!("127.0.0.1:{}", self.port), body.len().to_string());
        let mut stream = TcpStream::connect(&host).unwrap();
        stream.set_read_timeout(Some(Duration::from_mins(2))).unwrap();
        let mut all = std::collections::BTreeMap::from([
            ("host", host.as_str()),
            ("content-length", &length),
            ("content-type", "application/x-www-form-urlencoded"),
        ]);
        all.extend(headers.iter().copied());
        let all: String = all.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        stream.write_all(format!("{line} HTTP/1.1\r\n{all}\r\n{body}").as_bytes()).unwrap();
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        (Response { status, head, body: String::new() }, reader)
    }

    /// The body of a stream or a socket is left unread.
    fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let (response, mut reader) = self.open(line, headers, body);
        let mut body =
            vec![0; response.header("content-length").map_or(0, |it| it.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        Response { body: String::from_utf8_lossy(&body).into_owned(), ..response }
    }

    fn get(&self, page: &str) -> Response {
        self.send(&format!("GET {page}"), &[("cookie", &self.cookie)], "")
    }

    /// As a browser without scripts sends a form.
    fn post(&self, page: &str, form: &str) -> Response {
        self.send(
            &format!("POST {page}"),
            &[("cookie", &self.cookie), ("origin", &self.origin())],
            form,
        )
    }
}
