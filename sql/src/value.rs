/// A parameter, or a column of a row.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are SQLite's storage classes")]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
}

/// Builds the positional parameters of a statement.
#[macro_export]
macro_rules! params {
    ($($value:expr),* $(,)?) => { vec![$($crate::Value::from($value)),*] };
}

impl Value {
    pub(crate) fn into_libsql(self) -> libsql::Value {
        match self {
            Self::Null => libsql::Value::Null,
            Self::Integer(number) => libsql::Value::Integer(number),
            Self::Real(number) => libsql::Value::Real(number),
            Self::Text(text) if text.contains('\0') => libsql::Value::Blob(text.into_bytes()),
            Self::Text(text) => libsql::Value::Text(text),
            Self::Blob(bytes) => libsql::Value::Blob(bytes),
        }
    }

    pub(crate) fn from_libsql(value: libsql::Value) -> Self {
        match value {
            libsql::Value::Null => Self::Null,
            libsql::Value::Integer(number) => Self::Integer(number),
            libsql::Value::Real(number) => Self::Real(number),
            libsql::Value::Text(text) => Self::Text(text),
            libsql::Value::Blob(bytes) => Self::Blob(bytes),
        }
    }
}

macro_rules! values_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values_from! {
    bool => Integer, u32 => Integer, i32 => Integer, i64 => Integer, f64 => Real,
    &str => Text, String => Text, &[u8] => Blob, Vec<u8> => Blob,
}

impl<const N: usize> From<[u8; N]> for Value {
    fn from(bytes: [u8; N]) -> Self {
        Self::Blob(bytes.into())
    }
}

/// Counts and positions saturate, which is what a `LIMIT` or a lower bound wants.
impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Integer(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::from(number as u64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A type that a column can be read as.
pub trait FromValue: Sized {
    /// Converts the value, if it is of this type.
    fn from_value(value: Value) -> Option<Self>;
}

impl FromValue for Value {
    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }
}

macro_rules! integers_from_value {
    ($($target:ty),*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Option<Self> {
                match value {
                    Value::Integer(number) => number.try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}

integers_from_value!(u32, u64, usize, i64);

impl FromValue for bool {
    fn from_value(value: Value) -> Option<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl FromValue for f64 {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Real(number) => Some(number),
            Value::Integer(number) => Some(number as f64),
            _ => None,
        }
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Blob(bytes) => Some(bytes),
            Value::Text(text) => Some(text.into_bytes()),
            _ => None,
        }
    }
}

impl<const N: usize> FromValue for [u8; N] {
    fn from_value(value: Value) -> Option<Self> {
        Vec::from_value(value)?.try_into().ok()
    }
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text),
            Value::Blob(bytes) => String::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}
