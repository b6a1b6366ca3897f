//! An HTTP server on loopback that answers from a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use waybook_protocol::{Address, Log, connect};

pub(crate) const TOKEN: &str = "the-secret-token";

pub(crate) struct Request {
    /// The request line and headers, in lower case.
    pub(crate) head: String,
    /// Null unless the body is JSON.
    pub(crate) json: Value,
}

pub(crate) struct Double {
    pub(crate) address: SocketAddr,
    requests: Receiver<Request>,
}

impl Double {
    /// Answers each request with the raw bytes that `script` gives.
    pub(crate) fn start(mut script: impl FnMut(&Request) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (sender, requests) = channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = receive(&stream);
                let response = script(&request);
                // Either fails if the test has seen enough.
                let _ = sender.send(request);
                let _ = stream.write_all(&response);
            }
        });
        Self { address, requests }
    }

    pub(crate) fn always(response: Vec<u8>) -> Self {
        Self::start(move |_| response.clone())
    }

    pub(crate) fn log(&self, scheme: &str, token: &str) -> Box<dyn Log> {
        let address = Address::parse(&format!("{scheme}://{}", self.address), false).unwrap();
        connect(&address, token, Duration::from_secs(30)).unwrap()
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

/// `headers` is empty, or whole lines.
pub(crate) fn response(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n"
    );
    [head.as_bytes(), body.as_ref()].concat()
}

fn receive(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap().parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { head, json: serde_json::from_slice(&body).unwrap_or_default() }
}
