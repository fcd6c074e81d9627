//! Roles and names, against Chromium's own accessibility tree.

use std::collections::HashMap;

use regex::Regex;
use serde_json::{Value, json};

use super::Stage;
use super::oracle::Oracle;
use super::toolchain::serve_docs;

/// Roles that always get a line. Paragraphs, list items and cells lose theirs where it would say nothing.
const COMPARED: &str = "alert alertdialog application article banner blockquote button checkbox combobox complementary \
    contentinfo dialog feed figure form grid group heading iframe img link list listbox log main menu menubar menuitem \
    menuitemcheckbox menuitemradio meter navigation note option progressbar radio radiogroup region search searchbox \
    slider spinbutton status switch tab table tablist tabpanel textbox timer toolbar tooltip tree treegrid treeitem";

/// Chromium's roles that ARIA lacks or spells otherwise.
const SPELLINGS: &[(&str, &str)] = &[
    ("image", "img"),
    ("Iframe", "iframe"),
    ("DisclosureTriangle", "button"),
    ("DisclosureTriangleGrouped", "button"),
    ("Date", "textbox"),
    ("DateTime", "textbox"),
    ("InputTime", "textbox"),
    ("ColorWell", "textbox"),
    ("doc-noteref", "link"),
];

/// What Chromium says, what we say, and why. An empty side has no line.
const DELIBERATE: &[(&str, &str, &str)] = &[
    ("", r#"textbox "Notes""#, "an editable element is typed into like any field"),
    (r#"button """#, r#"button "trash""#, "a control with no name is named after its icon"),
    (
        r#"button "LOUD""#,
        r#"button "Loud""#,
        "capitals that a style draws are not in the text that a target is matched with",
    ),
    (r#"group "Small""#, "", "a select's options are listed flat"),
    ("", r#"button "Behind""#, "aria-hidden hides nothing from a person, and often covers a whole page"),
];

#[tokio::test]
async fn roles_and_names_are_chromiums() {
    let (stage, docs) = (Stage::with(&["--viewport-size", "1280x900"]).await, serve_docs().await);
    let mut oracle = Oracle::start(&stage.world.browser_path().await, "1280,900").await;

    stage.site.page("/roles", include_str!("pages/roles.html"));
    let real = ["std/cell/struct.OnceCell.html", "book/ch03-02-data-types.html", "cargo/reference/profiles.html"];
    let mut pages = vec![(stage.site.url("/roles"), DELIBERATE)];
    pages.extend(real.map(|path| (format!("{docs}/{path}"), &[][..])));
    let mut report = String::new();
    for (url, deliberate) in pages {
        let mut theirs = chromium_lines(&oracle.tree(&url).await);
        assert!(theirs.len() > 30, "{url} has only {theirs:?}");
        stage.agent.open(&url).await;
        let mut ours = our_lines(
            &stage.agent.call("browser_snapshot", json!({ "target": "body", "maxBytes": 200_000 })).await.text,
        );
        if deliberate.is_empty() {
            // A hidden checkbox is shown through its label, which is what a person clicks.
            ours.retain(|line| line != r#"checkbox "Toggle Table of Contents""#);
            // Chromium puts a space at each `<wbr>`, which would split the names of types.
            ours.iter_mut().chain(&mut theirs).for_each(|line| line.retain(|c| c != ' '));
        }
        ours.retain(|line| !take(&mut theirs, line));
        for (chromium, own, reason) in deliberate {
            let is_there =
                (chromium.is_empty() || take(&mut theirs, chromium)) & (own.is_empty() || take(&mut ours, own));
            if !is_there {
                report += &format!("no longer a difference: {reason}\n");
            }
        }
        if !(ours.is_empty() && theirs.is_empty()) {
            report +=
                &format!("{url}\nonly Chromium:\n  {}\nonly ours:\n  {}\n", theirs.join("\n  "), ours.join("\n  "));
        }
    }
    oracle.close().await;
    assert!(report.is_empty(), "{report}");
}

fn take(lines: &mut Vec<String>, line: &str) -> bool {
    lines.iter().position(|each| each == line).map(|at| lines.remove(at)).is_some()
}

fn line(role: &str, name: &str) -> Option<String> {
    let name = name.replace('\u{200b}', "").split_whitespace().collect::<Vec<_>>().join(" ");
    // A picture without a name says nothing, so it gets no line.
    let is_compared = COMPARED.split(' ').any(|each| each == role) && !(role == "img" && name.is_empty());
    is_compared.then(|| format!("{role} {name:?}"))
}

fn our_lines(snapshot: &str) -> Vec<String> {
    const QUOTED: &str = r#""(?:[^"\\]|\\.)*""#;
    // A part of a line is an element only with a ref or a name, since its text may be any word.
    let element =
        Regex::new(&format!(r"(?m)(?:^ *- (\w+)(?: ({QUOTED}))?|(?: \| |: )(\w+)(?: ({QUOTED})| \[))")).unwrap();
    let (options, quoted) = (Regex::new(r"(?m)\(options: .*\)").unwrap(), Regex::new(QUOTED).unwrap());
    let name = |quoted: regex::Match| serde_json::from_str::<String>(quoted.as_str()).unwrap();
    let elements = element.captures_iter(snapshot).filter_map(|parts| {
        line(parts.get(1).or(parts.get(3))?.as_str(), &parts.get(2).or(parts.get(4)).map(name).unwrap_or_default())
    });
    let options = options.find_iter(snapshot).flat_map(|list| quoted.find_iter(list.as_str()));
    elements.chain(options.filter_map(|option| line("option", &name(option)))).collect()
}

fn chromium_lines(nodes: &[Value]) -> Vec<String> {
    let by_id: HashMap<&Value, &Value> = nodes.iter().map(|node| (&node["nodeId"], node)).collect();
    let (mut lines, mut waiting) = (Vec::new(), vec![(&nodes[0], false)]);
    while let Some((node, is_in_name)) = waiting.pop() {
        let given = node["role"]["value"].as_str().unwrap_or_default();
        let role = SPELLINGS.iter().find(|(theirs, _)| *theirs == given).map_or(given, |(_, ours)| ours);
        // We do not repeat a picture that gave its link a name, and call an anchor with no address clickable.
        let has_address = node["properties"].as_array().into_iter().flatten().any(|property| property["name"] == "url");
        if node["ignored"] != true && !(role == "img" && is_in_name) && (given != "link" || has_address) {
            lines.extend(line(role, node["name"]["value"].as_str().unwrap_or_default()));
        }
        let is_in_name = is_in_name || ["link", "button", "heading"].contains(&role);
        // The parts of a date field are the browser's, not the page's.
        if role != "textbox" {
            waiting.extend(
                node["childIds"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .rev()
                    .filter_map(|id| Some((*by_id.get(id)?, is_in_name))),
            );
        }
    }
    lines
}
