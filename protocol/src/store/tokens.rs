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

/// What a token may do in its space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rights {
    /// Read and wait.
    Read,
    /// Append too.
    Write,
}

impl Rights {
    /// A reader's hash is kept with a byte more. So the first release, which would let it write,
    /// does not find it, and can still list and revoke it.
    fn stored(self, hash: TokenHash) -> Vec<u8> {
        hash.0.into_iter().chain((self == Self::Read).then_some(b'r')).collect()
    }

    fn in_column(row: &mut Row, column: usize) -> Result<Self, LogError> {
        let stored: Vec<u8> = row.take(column)?;
        Ok(if stored.len() == size_of::<TokenHash>() { Self::Write } else { Self::Read })
    }
}

impl Store {
    /// Lets a token read and write a space.
    pub fn add_token(&self, hash: TokenHash, grant: Grant) -> Result<(), LogError> {
        self.add_token_with(hash, grant, Rights::Write)
    }

    /// Lets a token open a space.
    pub fn add_token_with(
        &self,
        hash: TokenHash,
        grant: Grant,
        rights: Rights,
    ) -> Result<(), LogError> {
        let insert = "INSERT INTO waybook_tokens VALUES (?1, ?2, ?3, ?4, ?5)";
        let Grant { id, space, label, created_at } = grant;
        let row = params![rights.stored(hash), id, space, label, created_at];
        self.write([Statement::new(insert, row)]).map(drop)
    }

    /// The space that a token may read and write, if any.
    pub fn space_of(&self, hash: TokenHash) -> Result<Option<String>, LogError> {
        Ok(self.rights_of(hash)?.filter(|it| it.1 == Rights::Write).map(|(space, _)| space))
    }

    /// The space that a token opens, if any, and what it may do there.
    pub fn rights_of(&self, hash: TokenHash) -> Result<Option<(String, Rights)>, LogError> {
        let query = "SELECT space, hash FROM waybook_tokens WHERE hash IN (?1, ?2)";
        let forms = params![Rights::Write.stored(hash), Rights::Read.stored(hash)];
        let [mut rows] = self.read([Statement::new(query, forms)])?;
        rows.pop().map(|mut row| Ok((row.take(0)?, Rights::in_column(&mut row, 1)?))).transpose()
    }

    /// Every token, by space and age.
    pub fn tokens(&self) -> Result<Vec<Grant>, LogError> {
        Ok(self.tokens_with_rights()?.into_iter().map(|(grant, _)| grant).collect())
    }

    /// The same, each with what it may do.
    pub fn tokens_with_rights(&self) -> Result<Vec<(Grant, Rights)>, LogError> {
        let query = "SELECT id, space, label, created_at, hash FROM waybook_tokens
                     ORDER BY space, created_at, id";
        let [rows] = self.read([Statement::new(query, params![])])?;
        let token =
            |mut row| Rights::in_column(&mut row, 4).and_then(|it| Ok((grant_in(row)?, it)));
        rows.into_iter().map(token).collect()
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
