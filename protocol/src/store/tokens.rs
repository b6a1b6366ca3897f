use waybook_sql::params;

use super::Store;
use crate::LogError;
use crate::executor::{Row, Statement};

/// The hash of a token. The token itself is never stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenHash(pub [u8; 32]);

/// What is known about a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    /// Names the token in lists and revocations. It is not secret.
    pub id: String,
    /// The space that the token opens.
    pub space: String,
    /// The operator's note.
    pub label: String,
    /// Seconds since 1970.
    pub created_at: i64,
}

impl Store {
    /// Lets a token open a space.
    pub fn add_token(&self, hash: TokenHash, grant: Grant) -> Result<(), LogError> {
        let insert = "INSERT INTO waybook_tokens VALUES (?1, ?2, ?3, ?4, ?5)";
        let row = params![hash.0, grant.id, grant.space, grant.label, grant.created_at];
        self.write([Statement::new(insert, row)]).map(drop)
    }

    /// The space that a token opens, if any.
    pub fn space_of(&self, hash: TokenHash) -> Result<Option<String>, LogError> {
        let query = "SELECT space FROM waybook_tokens WHERE hash = ?1";
        let [mut rows] = self.read([Statement::new(query, params![hash.0])])?;
        rows.pop().map(|mut row| row.take(0)).transpose()
    }

    /// Every token, by space and age.
    pub fn tokens(&self) -> Result<Vec<Grant>, LogError> {
        let query = "SELECT id, space, label, created_at FROM waybook_tokens
                     ORDER BY space, created_at, id";
        let [rows] = self.read([Statement::new(query, params![])])?;
        rows.into_iter().map(grant_in).collect()
    }

    /// Removes a token, and returns what it granted. The space's log stays.
    pub fn revoke_token(&self, id: &str) -> Result<Option<Grant>, LogError> {
        let delete =
            "DELETE FROM waybook_tokens WHERE id = ?1 RETURNING id, space, label, created_at";
        let [mut rows] = self.write([Statement::new(delete, params![id])])?;
        rows.pop().map(grant_in).transpose()
    }
}

fn grant_in(mut row: Row) -> Result<Grant, LogError> {
    let (id, space, label, created_at) = (row.take(0)?, row.take(1)?, row.take(2)?, row.take(3)?);
    Ok(Grant { id, space, label, created_at })
}
