//! The operations that read a book just as the library does.

use anyhow::Result;
use waybook_core::{
    Conflict, ConsolidationStatus, Link, Overview, Project, Quality, QualityReport, StandingRun,
    Versions,
};

macro_rules! reads {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $reply:ty;)*) => {
        impl super::Call {$(
            pub(crate) fn $name(&self, $($argument: $kind),*) -> Result<$reply> {
                Ok(self.reader()?.$name($($argument),*)?)
            }
        )*}
    };
}

reads! {
    analyze_quality(min: f64, max: f64) -> QualityReport;
    conflicts() -> Vec<Conflict>;
    consolidation_status() -> ConsolidationStatus;
    documents() -> Vec<(String, usize)>;
    overview() -> Overview;
    projects() -> Vec<Project>;
    quality(key: &str) -> Quality;
    relationship_history(key: &str) -> Vec<Link>;
    standing_runs() -> Vec<StandingRun>;
    tags() -> Vec<(String, usize)>;
    versions(key: &str) -> Versions;
}
