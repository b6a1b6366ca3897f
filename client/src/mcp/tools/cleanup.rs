use anyhow::Result;

use crate::mcp::arguments::Arguments;
use crate::mcp::schema::Kind::Boolean;
use crate::mcp::schema::{Effect, Profile, Tool, optional};
use crate::mcp::session::Call;
use crate::reports::cleanup_report;

pub(super) const TOOL: Tool = Tool {
    name: "memory_cleanup",
    profile: Profile::Extended,
    effect: Effect::Changes,
    description: "Merge memories whose text differs only in spacing or Unicode form, keeping all \
        tags and links, and list near duplicates for review.",
    parameters: &[optional("dry_run", Boolean, "Only say what would be merged")],
    unlisted: &[],
    run,
};

fn run(call: &Call<'_>, arguments: &Arguments) -> Result<String> {
    Ok(cleanup_report(&call.replica.clean_up(arguments.flag("dry_run")?, call.progress)?))
}
