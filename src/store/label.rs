//! The kinds of value by which memories are looked up.

/// The numbers are part of the replica's format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    Tag = 0,
    Type = 1,
    Project = 2,
    /// Not for a memory that is in the default store alone.
    Store = 3,
    Agent = 4,
    /// Only where it differs from the key.
    ContentHash = 5,
    /// As its records have it, so it may not have arrived.
    Successor = 6,
    /// A memory that this summary quotes.
    Source = 7,
    /// The name of a document that it was ingested from.
    Document = 8,
    /// A rival in whose favour it was deleted.
    YieldedTo = 9,
    /// Only for a memory that is in some projects, and global too.
    Global = 10,
    /// A memory that this summary was written from, whether or not it still quotes that.
    WrittenFrom = 11,
    /// Another name of a project, as JSON.
    Alias = 12,
    /// Its latest verdict, as a number.
    Rating = 13,
    /// Only for a chunk whose document gives its date.
    Dated = 14,
}
