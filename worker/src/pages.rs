//! The pages that people and agents open.

use quorate_core::{
    api::{HttpResponse, MediaType, Op},
    error::Result,
};

use crate::{front::Answer, gateway::Gateway};

pub async fn serve(gateway: &Gateway<'_>) -> Result<Option<Answer>> {
    let Some(slug) = gateway.request.path.strip_prefix("/r/") else { return Ok(None) };
    let (status, state) = gateway.call_anonymously(Op::Embed, slug.trim_end_matches('/')).await?;
    if status != 200 {
        return Ok(Some(HttpResponse::json(status, state).into()));
    }
    // Without `<`, members' text cannot end the script element.
    let state = state.to_string().replace('<', "\\u003c");
    let page = format!(
        "<!doctype html><title>GRP room</title>\n<script type=\"application/grp+json\">{state}</script>\n"
    );
    Ok(Some(HttpResponse::new(200, MediaType::Other("text/html; charset=utf-8"), page).into()))
}
