//! The state of a page that a question is about. An approval holds only while that state does.

use surefoot_core::approval::{Question, shown_fields};
use surefoot_core::target::Ref;

use crate::result::wording;
use crate::state::tab::Tab;
use crate::support::digest::hex_digest;

#[derive(Clone, Default)]
pub struct PageState {
    pub scope: PageStateScope,
    pub document: Option<u64>,
    pub fields: Vec<(String, String)>,
    pub digest: String,
}

#[derive(Clone, Copy, Default)]
pub enum PageStateScope {
    /// Which page it is, and no more.
    #[default]
    Page,
    /// Also the fields that go with this control, or with the focused one.
    Fields(Option<Ref>),
}

impl PageState {
    pub async fn read(tab: &Tab, scope: PageStateScope) -> Self {
        let page = &tab.page;
        let status = tab.page.status();
        let mut fields = Vec::new();
        let mut control = None;
        if let (PageStateScope::Fields(target), None) = (scope, &status.dialog) {
            fields = page.elements.fields_around(target).await.unwrap_or_default();
            if let Some(target) = target {
                control = page.elements.inspect(target).await.ok().map(|control| (control.identity, control.posts_to));
            }
        }
        let document = page.frames.document();
        let dialog = status.dialog.map(|dialog| dialog.message);
        let digest = hex_digest(&[&format!("{:?}", (page.number, document, status.url, dialog, control, &fields))]);
        Self { scope, document, fields, digest }
    }
}

/// A question that says where it is asked, and what the fields hold.
pub async fn question_about(tab: &Tab, page: &PageState) -> Question {
    if tab.page.check().is_ok() {
        tab.add_passwords(&tab.page.content.passwords().await.unwrap_or_default());
    }
    Question { fields: shown_fields(&page.fields, &tab.encoder()), ..question_in(tab) }
}
pub fn question_in(tab: &Tab) -> Question {
    let url = Some(wording::address(&tab.page.status().url, &tab.encoder()));
    Question { tab: Some(tab.name()), url, profile: tab.profile.name.clone(), ..Question::default() }
}
