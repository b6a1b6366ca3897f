use std::time::Duration;

/// Why a log could not be read or written. No variant holds a token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The address cannot be used.
    #[error("{0}")]
    Address(String),
    /// No answer came, or only part of one.
    #[error("the remote cannot be reached: {0}")]
    Unreachable(String),
    /// The token is unknown, revoked, expired or not allowed to write.
    #[error("the remote refused the token: {0}")]
    Unauthorized(String),
    /// The space or database has used up its allowance.
    #[error("the remote's quota is used up: {0}")]
    QuotaExceeded(String),
    /// Too many requests were made.
    #[error("the remote asks for fewer requests")]
    RateLimited {
        /// How long the remote asked us to wait, if it said.
        retry_after: Option<Duration>,
    },
    /// Nothing that keeps a log answers at this address.
    #[error("there is no log at this address: {0}")]
    NotFound(String),
    /// The request broke a rule or a limit of the log.
    #[error("the remote refused the request: {0}")]
    Refused(String),
    /// The log is kept in a format that this release does not know.
    #[error("the log has format {0}, which is newer than this release")]
    NewerFormat(u32),
    /// The remote or its storage failed, or its answer made no sense.
    #[error("the remote failed: {0}")]
    Failed(String),
}

impl LogError {
    /// What the user can do about it.
    pub fn remedy(&self) -> &'static str {
        let says = |words| self.to_string().contains(words);
        match self {
            Self::Address(_) if says("unencrypted") => {
                "use TLS, or allow plain HTTP on a network that you trust"
            }
            Self::Address(_) | Self::NotFound(_) => {
                "check the address, which for Turso or sqld starts with libsql:// and for a Waybook \
                 server with https://, and set it anew"
            }
            _ if says("archived") => {
                "Turso archives a free database after 10 idle days; if it has, run \
                 `turso group unarchive GROUP`. Changes are kept until then"
            }
            Self::Unreachable(_) if says("UnknownIssuer") => {
                "this system does not trust the authority behind the server's certificate; if you \
                 do, add it to the system's, or on Linux name its file in SSL_CERT_FILE"
            }
            Self::Unreachable(_) if says("certificate") => {
                "the server's certificate must be for this host name, in date, and signed by an \
                 authority that this system trusts rather than by itself"
            }
            Self::Unreachable(_) => {
                "check the network, the server, and whether it speaks https or http; changes are kept until then"
            }
            Self::Unauthorized(_) => "get a new token, and set it",
            Self::QuotaExceeded(_) if says("blocked") => {
                "`turso plan show` says which of the plan's limits is reached; upgrade the plan, \
                 or for rows read and written wait for the next month. Changes are kept until then"
            }
            Self::QuotaExceeded(_) => "raise the quota, or free room",
            Self::RateLimited { .. } => "wait; sync slows down by itself",
            Self::NewerFormat(_) => "upgrade Waybook on this device",
            Self::Refused(_) | Self::Failed(_) => {
                "look at the server's log; changes are kept until it works again"
            }
        }
    }
}
