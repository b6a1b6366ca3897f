//! The JSON of a Hrana pipeline, as far as we use it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use serde::{Deserialize, Serialize};
use waybook_sql::Value;

#[derive(Serialize)]
pub(super) struct Pipeline<'a> {
    pub(super) baton: Option<&'a str>,
    pub(super) requests: Vec<Request>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Request {
    Batch { batch: Batch },
    Close,
}

#[derive(Serialize)]
pub(super) struct Batch {
    pub(super) steps: Vec<Step>,
}

#[derive(Serialize)]
pub(super) struct Step {
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<Condition>,
    stmt: Stmt,
}

impl Step {
    pub(super) fn new(sql: &'static str, params: &[Value], condition: Option<Condition>) -> Self {
        let args = params.iter().map(Cell::from).collect();
        Self { condition, stmt: Stmt { sql, args, want_rows: true } }
    }
}

/// Arguments are positional, because some servers silently bind named ones to NULL.
#[derive(Serialize)]
struct Stmt {
    sql: &'static str,
    args: Vec<Cell>,
    want_rows: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Condition {
    Ok { step: usize },
    Not { cond: Box<Condition> },
}

#[derive(Deserialize)]
pub(super) struct Answer {
    pub(super) baton: Option<String>,
    pub(super) results: Vec<Outcome>,
}

/// Holds one of its fields.
#[derive(Deserialize)]
pub(super) struct Outcome {
    pub(super) response: Option<Response>,
    pub(super) error: Option<Error>,
}

#[derive(Deserialize)]
pub(super) struct Response {
    pub(super) result: Option<BatchResult>,
}

/// A step that was skipped has neither a result nor an error.
#[derive(Deserialize)]
pub(super) struct BatchResult {
    pub(super) step_results: Vec<Option<StepResult>>,
    pub(super) step_errors: Vec<Option<Error>>,
}

#[derive(Deserialize)]
pub(super) struct StepResult {
    pub(super) rows: Vec<Vec<Cell>>,
}

#[derive(Deserialize)]
pub(super) struct Error {
    #[serde(alias = "error")]
    pub(super) message: String,
    pub(super) code: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Cell {
    Null,
    Integer { value: String },
    Float { value: f64 },
    Text { value: String },
    Blob { base64: String },
}

impl Cell {
    pub(super) fn into_value(self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::Null,
            Self::Integer { value } => Value::Integer(value.parse().ok()?),
            Self::Float { value } => Value::Real(value),
            Self::Text { value } => Value::Text(value),
            Self::Blob { base64 } => Value::Blob(BASE64.decode(base64).ok()?),
        })
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Integer(number) => Self::Integer { value: number.to_string() },
            Value::Real(number) => Self::Float { value: *number },
            Value::Text(text) => Self::Text { value: text.clone() },
            Value::Blob(bytes) => Self::Blob { base64: BASE64.encode(bytes) },
        }
    }
}
