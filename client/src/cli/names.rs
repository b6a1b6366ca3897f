use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::Context;
use super::output::{self, memories};
use crate::ops::Renaming;

/// List projects with their other names, rename one, or merge several
#[derive(Args)]
#[command(after_help = "Examples:\n  waybook projects\n  waybook projects merge old-shop shop")]
pub(super) struct Projects {
    #[command(subcommand)]
    action: Option<Action>,
}

/// List tags, rename one, or merge several
#[derive(Args)]
#[command(after_help = "Examples:\n  waybook tags\n  waybook tags merge db databases database")]
pub(super) struct Tags {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show each with how many memories it has
    List,
    /// Give one a name that is not in use
    Rename {
        /// Its name now
        old: String,
        /// Its new name
        new: String,
    },
    /// Make some a part of another
    Merge {
        /// Those that go
        #[arg(required = true)]
        from: Vec<String>,
        /// The one that stays
        into: String,
    },
}

impl Action {
    fn renaming(self) -> Option<Renaming> {
        match self {
            Self::List => None,
            Self::Rename { old, new } => Some(Renaming { from: vec![old], to: new, merges: false }),
            Self::Merge { from, into } => Some(Renaming { from, to: into, merges: true }),
        }
    }
}

impl Projects {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if let Some(renaming) = self.action.and_then(Action::renaming) {
            return report_renamed(context, context.call.rename_projects(renaming)?);
        }
        let projects = context.call.projects()?;
        if projects.is_empty() {
            output::note("No projects.");
        }
        context.report(&json!({"projects": projects}), |text| {
            for project in &projects {
                text.line(format_args!("{:>6}  {}", project.memories, project.name));
                project.aliases.iter().for_each(|it| text.line(format_args!("{:8}also {it}", "")));
            }
        })
    }
}

impl Tags {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if let Some(renaming) = self.action.and_then(Action::renaming) {
            return report_renamed(context, context.call.rename_tags(renaming)?);
        }
        let tags = context.call.tags()?;
        let counted = tags.iter().map(|(tag, count)| json!({"tag": tag, "count": count}));
        context.report(&json!({"tags": Vec::from_iter(counted)}), |text| {
            tags.iter().for_each(|(tag, count)| text.line(format_args!("{count:>6}  {tag}")));
        })
    }
}

fn report_renamed(context: &Context, (name, count): (String, usize)) -> Result<()> {
    let data = json!({"name": name, "memories": count});
    context.tell(data, |_| format!("Moved {} to {name}.", memories(count)))
}
