//! The brief as a resource and as a prompt.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage,
    ReadResourceResult, Resource, ResourceContents, Role,
};

use crate::ops::Call;
use crate::reports::{BRIEF_BUDGET, brief_report};

const NAME: &str = "brief";
const URI: &str = "waybook://brief";
const DESCRIPTION: &str =
    "This project's pinned memories, preferences, current decisions and recent work";

pub(super) fn resource() -> Resource {
    Resource::new(URI, NAME).with_description(DESCRIPTION).with_mime_type("text/plain")
}

pub(super) fn prompt() -> Prompt {
    let project = PromptArgument::new("project").with_description("Another project than this one");
    Prompt::new(NAME, Some(DESCRIPTION), Some(vec![project.with_required(false)]))
}

pub(super) async fn read(call: Call, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    if uri != URI {
        return Err(ErrorData::resource_not_found(format!("the only resource is {URI}"), None));
    }
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text(call, None).await?, URI)]))
}

pub(super) async fn get(
    call: Call,
    request: GetPromptRequestParams,
) -> Result<GetPromptResult, ErrorData> {
    if request.name != NAME {
        return Err(ErrorData::invalid_params(format!("the only prompt is {NAME}"), None));
    }
    let project = request.arguments.as_ref().and_then(|it| it.get("project")?.as_str());
    let text = text(call, project.filter(|it| !it.is_empty()).map(Into::into)).await?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

async fn text(call: Call, project: Option<String>) -> Result<String, ErrorData> {
    let brief = tokio::task::spawn_blocking(move || call.brief(project));
    let failed = |reason: String| ErrorData::internal_error(reason, None);
    let brief = brief.await.map_err(|it| failed(it.to_string()))?;
    let text = brief_report(&brief.map_err(|it| failed(it.to_string()))?, BRIEF_BUDGET);
    Ok(text.unwrap_or_else(|| "Waybook has no memories for this project yet.".into()))
}
