//! site_tools and site_lint.

use serde_json::{Value, json};
use surefoot_browser::{PageTool, ToolHints, ToolRejection, ToolSource};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lint::{self, Finding, RULES, counted};
use surefoot_core::operation::sites::{FailOn, SiteLint, SiteTools};
use surefoot_core::suggest;
use surefoot_core::survey::{Annotations, Location, Offer, OfferKind, Rejection, Survey};

use super::visit::{self, Visit};
use super::{list_within, memory};
use crate::call::Call;
use crate::draft::Draft;
use crate::ops::invalid;
use crate::profile::ISOLATED;
use crate::tabs::{self, Need, Tab};
use crate::{explain, files, show};

const MAX_LISTING_BYTES: usize = 4 << 20;

pub async fn tools(call: &Call<'_>, asked: &SiteTools) -> Result<Draft, Fault> {
    let (survey, encoder) = survey(call, asked.url.as_deref(), asked.wait, false).await?;
    let listing = encoder.redact_all(&json!(survey.tools));
    if listing.to_string().len() > MAX_LISTING_BYTES {
        let message = format!("the page's tools take over {} MiB. page_tool can search them.", MAX_LISTING_BYTES >> 20);
        return Err(Fault::failed(Code::NotAllowed, message));
    }
    let tools: Vec<Offer> = serde_json::from_value(listing.clone()).unwrap_or_default();
    let mut draft = begin(call, &survey, &encoder, &counted(tools.len(), "tool"));
    list_within(call, &mut draft, tools.iter().map(Offer::describe), "page_tool can search them");
    draft.witness("tools", listing);
    Ok(draft)
}

pub async fn lint(call: &Call<'_>, asked: &SiteLint) -> Result<Draft, Fault> {
    let lists = asked.ignore.iter().flatten();
    let ignored: Vec<String> = lists.flat_map(|list| list.split(',')).map(|code| code.trim().to_owned()).collect();
    if let Some(unknown) = ignored.iter().find(|code| RULES.iter().all(|rule| rule.code != *code)) {
        let hint = suggest::hint(unknown, RULES.iter().map(|rule| rule.code));
        return Err(invalid(format!(
            "no finding has the code {}.{hint}",
            Encoder::default().quote(&clip(unknown, 60))
        )));
    }
    let (survey, encoder) = survey(call, asked.url.as_deref(), asked.wait, true).await?;
    // Compiling a thousand schemas must not hold up other clients.
    let linted = tokio::task::spawn_blocking(move || (lint::lint(&survey, &ignored, &encoder), survey, encoder));
    let broken = |_| Fault::failed(Code::BrowserError, "a bug in surefoot ended the check; host.log says where.");
    let (report, survey, encoder) = call.unless_called_off(linted).await?.map_err(broken)?;
    let summary = format!("{} in {}", report.summary(), counted(survey.tools.len(), "tool"));
    let mut draft = begin(call, &survey, &encoder, &summary);
    let failing = match asked.fail_on.unwrap_or(FailOn::Error) {
        FailOn::Error => report.errors,
        FailOn::Warning => report.errors + report.warnings,
        FailOn::Never => 0,
    };
    if failing > 0 {
        let summary = std::mem::take(&mut draft.receipt.summary);
        draft.fail(Fault::failed(Code::LintFailed, summary));
    }
    list_within(call, &mut draft, report.findings.iter().map(Finding::describe), "fix these, or ignore their codes");
    if let Value::Object(fields) = json!(report) {
        draft.receipt.evidence.extend(fields);
    }
    Ok(draft)
}

fn begin(call: &Call, survey: &Survey, encoder: &Encoder, summary: &str) -> Draft {
    let url = clip(&encoder.redact(survey.url.split(['?', '#']).next().unwrap_or_default()), 500).into_owned();
    let mut draft = Draft::read(call.tool(), format!("{summary} at {}", encoder.inline(&url)));
    draft.receipt.url = Some(url);
    draft.has_verdict = true;
    draft
}

/// Of the current tab, or of `url` in a tab of its own.
async fn survey(
    call: &Call<'_>,
    url: Option<&str>,
    wait: Option<f64>,
    is_deep: bool,
) -> Result<(Survey, Encoder), Fault> {
    let wait = visit::wait_of(wait)?;
    let Some(url) = url else {
        let tab = tabs::place(call, Need::Existing).await?.tab;
        visit::linger(call, wait).await?;
        let read = call.unless_called_off(read(&tab, is_deep)).await??;
        // The client is shown the tools, so a call of one is not stale.
        if !is_deep {
            show::with_view(call, &tab, |view| view.tools = tab.page.tools.list());
        }
        return Ok(read);
    };
    let url = files::address(url, call.settings)?;
    let session = visit::stand_in(call.host, call.settings, call.session)?;
    let visit = Visit::open(call, &session, call.settings).await?;
    let surveyed = async {
        visit.go(&url, wait).await?;
        let read = call.unless_called_off(read(visit.tab(), is_deep)).await??;
        if visit.tab().profile.name != ISOLATED {
            memory::learn(call.host, visit.tab()).await;
        }
        Ok(read)
    };
    let surveyed = surveyed.await;
    visit.close().await;
    surveyed
}

pub async fn read(tab: &Tab, is_deep: bool) -> Result<(Survey, Encoder), Fault> {
    let (page, fault) = (&tab.page, |error| explain::fault(&error, &tab.encoder()));
    page.check().map_err(fault)?;
    let rejections = page.tools.rejections().await.into_iter().map(rejection).collect();
    let documents = if is_deep { page.survey.documents().await.map_err(fault)? } else { Vec::new() };
    let mut tools: Vec<Offer> = page.tools.list().into_iter().map(offer).collect();
    // The order in which forms and scripts register differs from load to load.
    tools.sort_by(|one, other| (&one.name, &one.origin).cmp(&(&other.name, &other.origin)));
    Ok((Survey { url: page.status().url, tools, rejections, documents }, tab.encoder()))
}

pub fn offer(tool: PageTool) -> Offer {
    let ToolHints { read_only, consequential, untrusted_content } = tool.hints;
    let [read_only_hint, consequential_hint, untrusted_content_hint] =
        [read_only, consequential, untrusted_content].map(|hint| hint == Some(true));
    let annotations = Annotations { read_only_hint, consequential_hint, untrusted_content_hint };
    Offer {
        name: tool.name,
        origin: tool.is_third_party.then_some(tool.origin),
        description: tool.description,
        kind: match tool.form {
            None => OfferKind::Script,
            Some(form) if form.autosubmits => OfferKind::AutosubmitForm,
            Some(_) => OfferKind::Form,
        },
        annotations: (tool.hints != ToolHints::default()).then_some(annotations),
        input_schema: tool.schema,
        source: tool.source.map(location),
        is_legacy: tool.is_legacy,
        has_lost_schema: tool.has_lost_schema,
    }
}

fn rejection(trouble: ToolRejection) -> Rejection {
    let reason = format!("{}: {}", trouble.error, trouble.message);
    Rejection { name: trouble.tool, reason, source: trouble.source.map(location) }
}

fn location(ToolSource { url, line, column }: ToolSource) -> Location {
    Location { url, line: Some(line.max(1)), column: Some(column.max(1)), selector: None }
}
