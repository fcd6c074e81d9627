//! Where in the developer's files a declaration or a component was written. A line that is not known is left out.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::cdp::css::{GetSheetText, Sheet};
use crate::cdp::json;
use crate::model::cascade::{Declaration, Position, Rule};
use crate::page::World;
use crate::page::scripts::Scripts;
use crate::page::survey::load;
use crate::script::{ComponentHint, methods};

/// For all that one inspection loads.
const LOADING_TIME: Duration = Duration::from_secs(8);
const MAX_SOURCE_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourcePlace {
    /// A path, or the address of another site's file. It is the page's word.
    pub file: String,
    /// It counts from 1.
    pub line: Option<u32>,
}

pub(super) struct Places<'a> {
    scripts: &'a Scripts,
    world: &'a World,
    page: Option<Url>,
    sheets: Vec<Sheet>,
    /// By the sheet's id.
    vite_sheets: HashMap<String, Option<ViteSheet>>,
    deadline: Instant,
}

/// Vite's development server makes a `style` element of each file, which names that file and by default has no map.
struct ViteSheet {
    file: String,
    served: String,
    written: String,
}

impl SourcePlace {
    pub(super) fn is_in_library(&self) -> bool {
        self.file.contains("node_modules/")
    }
}

impl<'a> Places<'a> {
    pub fn new(scripts: &'a Scripts, world: &'a World, sheets: Vec<Sheet>) -> Self {
        let page = scripts.frames.read(|tree| Url::parse(&tree.get(&world.frame)?.url).ok());
        Self { scripts, world, page, sheets, vite_sheets: HashMap::new(), deadline: Instant::now() + LOADING_TIME }
    }

    pub async fn of_declaration(&mut self, rule: &Rule, declaration: &Declaration) -> Option<SourcePlace> {
        let sheet = self.sheets.iter().find(|sheet| Some(&sheet.style_sheet_id) == rule.sheet.as_ref())?.clone();
        if !self.vite_sheets.contains_key(&sheet.style_sheet_id) {
            let read = timeout_at(self.deadline, self.vite_sheet(&sheet)).await.ok().flatten();
            self.vite_sheets.insert(sheet.style_sheet_id.clone(), read);
        }
        if let Some(Some(ViteSheet { file, served, written })) = self.vite_sheets.get(&sheet.style_sheet_id) {
            let line = declaration.position.and_then(|at| written_line(served, written, at, declaration));
            return Some(SourcePlace { file: file.clone(), line });
        }
        let position = declaration.position.filter(|_| !sheet.is_mutable);
        let line = position.map(|position| position.line.saturating_add(sheet.start_line as u32).saturating_add(1));
        (!sheet.url.is_empty()).then(|| SourcePlace { file: self.name_of(&sheet.url), line })
    }

    pub async fn of_component(&self, hint: &ComponentHint) -> Option<SourcePlace> {
        match hint.column {
            _ if hint.file.is_empty() => None,
            // A line of compiled code would mislead.
            Some(_) => Some(SourcePlace { file: self.name_of(&hint.file), line: None }),
            None => Some(SourcePlace { file: hint.file.clone(), line: hint.line }),
        }
    }

    /// An address without its query, and without its origin if that is the page's.
    fn name_of(&self, address: &str) -> String {
        let Ok(mut url) = Url::parse(address) else { return address.to_owned() };
        if self.page.as_ref().is_some_and(|page| page.origin() == url.origin()) {
            return url.path().to_owned();
        }
        url.set_query(None);
        url.set_fragment(None);
        url.into()
    }

    async fn vite_sheet(&self, sheet: &Sheet) -> Option<ViteSheet> {
        let owner = sheet.owner_node.filter(|_| sheet.url.is_empty() || sheet.is_mutable)?;
        let id = self.world.call_with_node(owner, methods::vite_id()).await.ok()??;
        let file = id.split('?').next()?.to_owned();
        let text = self.world.session.call(GetSheetText { style_sheet_id: sheet.style_sheet_id.clone() });
        let served = text.await.ok()?.text;
        Some(ViteSheet { written: self.written_text(&file).await.unwrap_or_default(), file, served })
    }

    async fn written_text(&self, file: &str) -> Option<String> {
        let mut url = self.page.clone().filter(|page| page.scheme().starts_with("http"))?;
        url.set_path(&format!("/@fs/{}", file.trim_start_matches('/')));
        url.set_query(Some("import&raw"));
        let (_, module) = load(self.scripts, url.as_str(), MAX_SOURCE_BYTES).await.ok()?.ok()?;
        let module = String::from_utf8(module).ok()?;
        json::decode(module.lines().next()?.strip_prefix("export default ")?.trim_end_matches(';')).ok()
    }
}

/// The line in `written` of the declaration that is `at` a position in `served`, which was compiled from it.
///
/// Compilers rewrite selectors and move lines, but keep declarations in order. So if both texts have this declaration
/// equally often, the third of one is the third of the other.
fn written_line(served: &str, written: &str, at: Position, declaration: &Declaration) -> Option<u32> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let wanted = squeezed(&format!("{}:{}", declaration.name, declaration.value.lines().next()?));
    let lines_with_it = |text: &str| -> Vec<u32> {
        let has_it = |line: &str| {
            line.split(['{', '}', ';']).any(|part| squeezed(part).trim_end_matches("!important") == wanted)
        };
        (0..).zip(text.lines()).filter(|(_, line)| has_it(line)).map(|(number, _)| number).collect()
    };
    let (in_served, in_written) = (lines_with_it(served), lines_with_it(written));
    let index = in_served.iter().position(|line| *line == at.line).filter(|_| in_served.len() == in_written.len())?;
    Some(in_written[index] + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_is_found_in_its_source_or_given_no_line() {
        let served = "a[data-v-1] { top: 0 }\nb[data-v-1] {\n  top: 0 !important;\n  margin-top: 0;\n}";
        let declaration = Declaration { name: "top".into(), value: "0".into(), ..Declaration::default() };
        for (written, wanted) in [
            ("<p>\n<style scoped>\na { top:0 }\nb { margin-top: 0;\n top: 0 !important }", Some(5)),
            ("@import 'a.css';\nb { top: 0 !important }", None),
            ("a { top: $edge }\nb { top: $edge }", None),
            ("", None),
        ] {
            assert_eq!(
                written_line(served, written, Position { line: 2, column: 2 }, &declaration),
                wanted,
                "{written}"
            );
        }
    }
}
