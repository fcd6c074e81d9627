//! Where in the developer's files a declaration or a component was written. A line that is not known is left out.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::Place;
use crate::cdp::css::{GetSheetText, Sheet};
use crate::cdp::json;
use crate::model::cascade::{Declaration, Position, Rule};
use crate::page::source_maps::Map;
use crate::page::{Source, SourceMaps, World};
use crate::script::{ComponentHint, methods};

/// For all that one inspection loads.
const LOADING_TIME: Duration = Duration::from_secs(8);
const MAX_LINES_OF_RULE: usize = 200;

pub(super) struct Places<'a> {
    maps: &'a SourceMaps,
    world: &'a World,
    /// The address of the world's document.
    page: Option<Url>,
    sheets: Vec<Sheet>,
    /// By the sheet's id.
    sources: HashMap<String, Option<SheetSource>>,
    deadline: Instant,
}

/// What leads from a sheet back to what was written.
enum SheetSource {
    Map(Arc<Map>),
    /// Vite's development server makes a `style` element of each file, which names that file and by default has no map.
    Vite {
        file: String,
        served: String,
        written: String,
    },
}

impl<'a> Places<'a> {
    pub fn new(maps: &'a SourceMaps, world: &'a World, page: Option<Url>, sheets: Vec<Sheet>) -> Self {
        Self { maps, world, page, sheets, sources: HashMap::new(), deadline: Instant::now() + LOADING_TIME }
    }

    pub async fn of_declaration(&mut self, rule: &Rule, declaration: &Declaration) -> Option<Place> {
        let id = rule.sheet.as_ref()?;
        let sheet = self.sheets.iter().find(|sheet| sheet.style_sheet_id == *id)?;
        if !self.sources.contains_key(id) {
            let source = timeout_at(self.deadline, self.source_of(sheet)).await.ok().flatten();
            self.sources.insert(id.clone(), source);
        }
        let at = declaration.position;
        let written = match self.sources.get(id)? {
            Some(SheetSource::Map(map)) => at.and_then(|at| mapped_place(map, at, &declaration.name)),
            Some(SheetSource::Vite { file, served, written }) => {
                Some(Place::in_file(file, at.and_then(|at| written_line(served, written, at, declaration))))
            }
            None => None,
        };
        let line = at
            .filter(|_| !sheet.is_mutable)
            .map(|at| at.line.saturating_add(sheet.start_line as u32).saturating_add(1));
        written.or_else(|| (!sheet.url.is_empty()).then(|| Place::in_file(&sheet.url, line)))
    }

    pub async fn of_component(&self, ComponentHint { file, line, column, .. }: &ComponentHint) -> Option<Source> {
        let told = Place { column: column.unwrap_or_default(), ..Place::in_file(file, *line) };
        if column.is_none() {
            return (!file.is_empty()).then(|| Source { is_library: told.is_library(), place: told });
        }
        let source = self.maps.source_of(&told, self.deadline).await;
        // A line of compiled code would mislead.
        Some(if source.place == told { Source { place: Place::in_file(file, None), ..source } } else { source })
    }

    async fn source_of(&self, sheet: &Sheet) -> Option<SheetSource> {
        if !sheet.map_url.is_empty() {
            let owner = Url::parse(&sheet.url).ok().or_else(|| self.page.clone())?;
            return self.maps.map_of_sheet(sheet.map_url.clone(), owner).await.map(SheetSource::Map);
        }
        let owner = sheet.owner_node.filter(|_| sheet.url.is_empty() || sheet.is_mutable)?;
        let id = self.world.call_with_node(owner, methods::vite_id()).await.ok()??;
        let file = id.split('?').next()?.to_owned();
        let text = self.world.session.call(GetSheetText { style_sheet_id: sheet.style_sheet_id.clone() });
        let served = text.await.ok()?.text;
        Some(SheetSource::Vite { written: self.written_text(&file).await.unwrap_or_default(), file, served })
    }

    async fn written_text(&self, file: &str) -> Option<String> {
        let mut url = self.page.clone().filter(|page| page.scheme().starts_with("http"))?;
        url.set_path(&format!("/@fs/{}", file.trim_start_matches('/')));
        url.set_query(Some("import&raw"));
        // The page names the file, and could lead out of Vite's folder with `..`.
        let module = self.maps.load(Some(&url).filter(|url| url.path().starts_with("/@fs/"))?).await?;
        let module = String::from_utf8(module).ok()?;
        json::decode(module.lines().next()?.strip_prefix("export default ")?.trim_end_matches(';')).ok()
    }
}

fn mapped_place(map: &Map, at: Position, property: &str) -> Option<Place> {
    let served = Place::from_zero_based("", at.line, at.column);
    let mapped = map.source_of(&served)?.place;
    let line = map.source_text_of(&served).and_then(|text| line_in_rule(text, mapped.line, property));
    Some(Place { line: line.unwrap_or(mapped.line), column: 0, ..mapped })
}

/// Some compilers map only where each rule starts. This finds a property from that line on, up to the rule's end.
fn line_in_rule(text: &str, start: u32, property: &str) -> Option<u32> {
    for (index, line) in text.lines().enumerate().skip(start.saturating_sub(1) as usize).take(MAX_LINES_OF_RULE) {
        if line.split(['{', ';']).any(|part| part.split_once(':').is_some_and(|(name, _)| name.trim() == property)) {
            return u32::try_from(index + 1).ok();
        }
        if line.contains('}') {
            break;
        }
    }
    None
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
    fn a_property_is_looked_for_only_in_its_own_rule() {
        let text = "a {\n  margin-top: 0;\n  top: 0\n}\nb { left: 0; top: 0 }";
        for (start, property, wanted) in [(1, "top", Some(3)), (1, "left", None), (5, "top", Some(5)), (9, "top", None)]
        {
            assert_eq!(line_in_rule(text, start, property), wanted, "{start} {property}");
        }
    }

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
