//! Messages on stdin and stdout, one to a line. A request that cannot be read is answered too.

use std::io::{self, BufRead, BufReader, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserializer as _, Serialize};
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
        refuse(BufReader::new(json.chain(&mut line)), ErrorCode::INVALID_REQUEST, error)?;
        return io::copy(&mut line, &mut io::sink()).map(drop);
    }
    match serde_json::from_slice::<Vec<&RawValue>>(json) {
        Ok(batch) => batch.iter().try_for_each(|it| take_message(it.get().as_bytes(), inbox)),
        Err(_) => take_message(json, inbox),
    }
}

fn take_message(json: &[u8], inbox: &Inbox) -> io::Result<()> {
    match parse(json) {
        Ok(ClientJsonRpcMessage::Notification(_)) if Envelope::of(json).id.is_some() => {
            refuse(json, ErrorCode::INVALID_REQUEST, "its id must be a text or a whole number")
        }
        Ok(message) => inbox.send(message).map_err(|_| io::ErrorKind::BrokenPipe.into()),
        Err(error) if error.is_data() => {
            refuse(json, ErrorCode::INVALID_REQUEST, "it is not a request of JSON-RPC 2.0")
        }
        Err(error) if error.to_string().contains("hex escape") => {
            refuse(json, ErrorCode::PARSE_ERROR, format!("a text has half a character: {error}"))
        }
        Err(error) => refuse(json, ErrorCode::PARSE_ERROR, format!("it is not JSON: {error}")),
    }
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

/// Says nothing to a notification, a response or a stray line, for which nobody waits.
fn refuse(json: impl Read, code: ErrorCode, reason: impl ToString) -> io::Result<()> {
    #[derive(Serialize)]
    struct Refusal {
        jsonrpc: &'static str,
        id: Option<Box<RawValue>>,
        error: ErrorData,
    }
    let Envelope { id, has_method, is_response, is_whole } = Envelope::of(json);
    if is_response || id.is_none() && (is_whole || !has_method) {
        return Ok(());
    }
    write_line(&Refusal {
        jsonrpc: "2.0",
        id,
        error: ErrorData::new(code, reason.to_string(), None),
    })
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

/// What a message says of itself, as far as it can be read. All else is passed over unchecked.
#[derive(Default)]
struct Envelope {
    id: Option<Box<RawValue>>,
    has_method: bool,
    is_response: bool,
    is_whole: bool,
}

impl Envelope {
    fn of(json: impl Read) -> Self {
        let mut envelope = Self::default();
        let outcome = serde_json::Deserializer::from_reader(json).deserialize_map(&mut envelope);
        Self { is_whole: outcome.is_ok(), ..envelope }
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            self.has_method |= name == "method";
            self.is_response |= name == "result" || name == "error";
            if name == "id" {
                self.id = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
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
