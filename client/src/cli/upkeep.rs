use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use waybook_core::Rating;

use super::Context;
use super::arguments::fraction;
use super::output::{self, minute};
use crate::ops::Rate;
use crate::reports::{cleanup_report, quality_distribution};

/// Rate a memory, or look at ratings and use
#[derive(Args)]
#[command(after_help = "Example:\n  waybook quality rate 3f9a 1 --feedback \"saved an hour\"")]
pub(super) struct Quality {
    #[command(subcommand)]
    action: QualityAction,
}

#[derive(Subcommand)]
enum QualityAction {
    /// Rate a memory. One that is rated up is never archived
    Rate {
        /// The memory's key, or its start
        key: String,
        /// -1, 0 or 1
        #[arg(allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..=1))]
        rating: i64,
        /// The reason
        #[arg(long)]
        feedback: Option<String>,
    },
    /// Show a memory's score, ratings and use
    Get {
        /// The memory's key, or its start
        key: String,
    },
    /// Show how scores are spread
    Analyze {
        /// Only scores from this one up
        #[arg(long = "min", value_name = "MIN", default_value = "0", value_parser = fraction)]
        min_quality: f64,
        /// Only scores up to this one
        #[arg(long, default_value = "1", value_parser = fraction)]
        max: f64,
    },
}

impl Quality {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let key = match self.action {
            QualityAction::Analyze { min_quality, max } => {
                let report = context.call.analyze_quality(min_quality, max)?;
                return context.tell(report, quality_distribution);
            }
            QualityAction::Rate { key, rating, feedback } => {
                context.call.rate(Rate { content_hash: key.clone(), rating, feedback })?;
                key
            }
            QualityAction::Get { key } => key,
        };
        let quality = context.call.quality(&key)?;
        let mut data = json!(quality);
        data["score"] = quality.memory.quality().into();
        context.report(&data, |text| {
            text.field("Score", quality.memory.quality());
            text.field("Found here", output::count(quality.use_count as usize, "time", "times"));
            text.field("Last used", quality.last_used.map_or_else(|| "never".into(), minute));
            for Rating { verdict, at, feedback, .. } in &quality.memory.ratings {
                let why = feedback.as_deref().unwrap_or("");
                text.field("Rated", format_args!("{:+}  {}  {why}", *verdict as i64, minute(*at)));
            }
        })
    }
}

/// Merge memories that differ only in spacing or Unicode form, and list near duplicates
#[derive(Args)]
#[command(after_help = "Example:\n  waybook cleanup --dry-run")]
pub(super) struct Cleanup {
    /// Only show what would be merged
    #[arg(long)]
    dry_run: bool,
}

impl Cleanup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        context.tell(context.call.clean_up(self.dry_run)?, cleanup_report)
    }
}

/// Show what the replica holds, and whether search by meaning and sync work
#[derive(Args)]
#[command(aliases = ["stats", "status"], after_help = "Example:\n  waybook health --json")]
pub(super) struct Health;

impl Health {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (settings, health) = (context.settings(), context.call.health()?);
        context.report(&health, |text| {
            let counts = health.counts;
            text.field("Folder", settings.folder_of(&settings.book).display());
            text.field("Size", indicatif::HumanBytes(health.size_bytes));
            let hidden =
                format_args!("{} archived, {} superseded", counts.archived, counts.superseded);
            text.field("Memories", format_args!("{} ({hidden})", counts.memories));
            text.field("In the trash", counts.trashed);
            text.field("Links", counts.links);
            text.field("Model", health.model.as_deref().unwrap_or("none"));
            text.field("Not embedded", health.unembedded);
            text.optional_field("Keyword only", health.keywords_only.as_ref());
            super::sync::describe_status(text, &health.sync, context);
            health.waits.iter().for_each(|wait| text.line(crate::reports::wait_report(wait)));
        })
    }
}
