//! Messages on stdin and stdout, one to a line. A request that cannot be read is answered too.

use std::io::{self, BufRead, BufReader, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use waybook_core::{Error, limits};

pub(super) struct Stdio(UnboundedReceiver<ClientJsonRpcMessage>);

type Inbox = UnboundedSender<ClientJsonRpcMessage>;

impl Stdio {
    pub(super) fn open() -> Self {
        let (inbox, messages) = unbounded_channel();
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while stdin.fill_buf().is_ok_and(|it| !it.is_empty())
                && take_line(Line { source: &mut stdin, has_ended: false }, &inbox).is_ok()
            {
            }
        });
        Self(messages)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn take_line(mut line: Line<'_>, inbox: &Inbox) -> io::Result<()> {
    let mut bytes = Vec::new();
    line.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let extent = if bytes.len() > limits::REQUEST_BYTES {
        let limit = format!("{} MiB", limits::REQUEST_BYTES >> 20);
        Err(Error::TooLarge { what: "the request", limit })
    } else {
        crate::extent::check(json)
    };
    if let Err(error) = extent {
        // Some clients write the id last.
        refuse(BufReader::new(json.chain(&mut line)), ErrorCode::INVALID_REQUEST, error);
        return io::copy(&mut line, &mut io::sink()).map(drop);
    }
    match serde_json::from_slice::<Vec<&RawValue>>(json) {
        Ok(batch) => batch.iter().try_for_each(|it| take_message(it.get().as_bytes(), inbox)),
        Err(_) => take_message(json, inbox),
    }
}

fn take_message(json: &[u8], inbox: &Inbox) -> io::Result<()> {
    match parse(json) {
        Ok(message) => {
            // A request whose id is of another kind passes for a notification.
            if matches!(message, ClientJsonRpcMessage::Notification(_)) {
                refuse(json, ErrorCode::INVALID_REQUEST, "its id must be a text or a whole number");
            }
            inbox.send(message).or(Err(io::ErrorKind::BrokenPipe))?;
        }
        Err(error) if error.is_data() => {
            refuse(json, ErrorCode::INVALID_REQUEST, "it is not a request of JSON-RPC 2.0");
        }
        Err(error) if error.to_string().contains("hex escape") => {
            refuse(json, ErrorCode::PARSE_ERROR, format!("a text has half a character: {error}"));
        }
        Err(error) => refuse(json, ErrorCode::PARSE_ERROR, format!("it is not JSON: {error}")),
    }
    Ok(())
}

/// A tool's arguments are kept from the library's parser, which would copy them several times.
fn parse(json: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    let mut message: Value = serde_json::from_slice(json)?;
    let is_call = message["method"] == "tools/call";
    let arguments = message.pointer_mut("/params/arguments").and_then(Value::as_object_mut);
    let arguments = arguments.filter(|_| is_call).map(std::mem::take);
    let mut message = serde_json::from_value(message)?;
    if let ClientJsonRpcMessage::Request(request) = &mut message
        && let ClientRequest::CallToolRequest(call) = &mut request.request
    {
        call.params.arguments = arguments;
    }
    Ok(message)
}

/// Answers each request in `json`, as far as that can be read.
fn refuse(json: impl Read, code: ErrorCode, reason: impl ToString) {
    let refusal = Refusal(ErrorData::new(code, reason.to_string(), None));
    let _unreadable = refusal.deserialize(&mut serde_json::Deserializer::from_reader(json));
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

/// Reads only what a message says of itself, and passes over all else unchecked.
struct Refusal(ErrorData);

#[derive(Serialize)]
struct Answer<'a> {
    jsonrpc: &'a str,
    id: Option<Box<RawValue>>,
    error: &'a ErrorData,
}

impl<'de> DeserializeSeed<'de> for &Refusal {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Refusal {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a message, or a batch of them")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut batch: A) -> Result<(), A::Error> {
        while batch.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (mut id, mut has_method, mut is_response) = (None, false, false);
        let mut read = || {
            while let Some(name) = fields.next_key::<String>()? {
                has_method |= name == "method";
                is_response |= name == "result" || name == "error";
                match name.as_str() {
                    "id" => id = Some(fields.next_value()?),
                    _ => _ = fields.next_value::<IgnoredAny>()?,
                }
            }
            Ok(())
        };
        let outcome = read();
        // Nobody waits for an answer to a response or to a notification.
        if !is_response && (id.is_some() || has_method && outcome.is_err()) {
            let _client_has_gone = write_line(&Answer { jsonrpc: "2.0", id, error: &self.0 });
        }
        outcome
    }
}

/// Reads up to the next line break.
struct Line<'a> {
    source: &'a mut dyn BufRead,
    has_ended: bool,
}

impl Read for Line<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut piece = Vec::new();
        if !self.has_ended {
            self.source.take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
            self.has_ended = piece.ends_with(b"\n");
        }
        piece.as_slice().read(buffer)
    }
}
