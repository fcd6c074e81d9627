//! A program's steps as Playwright's calls.

use serde_json::Value;

use super::conditions::{self, assertions};
use super::locators::locator;
use super::text::{Holes, from_environment, indented, key, literal, member, quoted};
use super::{Code, Writer};
use crate::program::testing::path_under;
use crate::program::{Program, Step, Template};
use crate::secret::in_marker;
use crate::tool::StepRole;

/// One step's arguments, or those of one field of a form.
#[derive(Clone, Copy)]
struct Arguments<'a>(&'a Template);

pub fn write_all(writer: &mut Writer, program: &Program, steps: &[Step]) {
    let mut may_have_written = false;
    for (index, step) in steps.iter().enumerate() {
        let place = format!("step {} (line {})", index + 1, step.line);
        let is_leaving =
            step.tool.is_some_and(|tool| tool.step_role == StepRole::Navigates) || name_of(step) == "reload";
        if is_leaving && std::mem::take(&mut may_have_written) {
            writer.lines.push("await expect.poll(() => writes.size).toBe(0);".into());
        }
        may_have_written |= !is_leaving && step.tool.is_some_and(|tool| !tool.is_read_only());

        let mut parts = Vec::new();
        if let Some(guard) = program.guard.as_ref().filter(|_| may_commit(step)) {
            parts.push(assertions(guard));
        }
        parts.extend(step.approve.as_ref().map(|_| Err("approve".to_owned())));
        if step.tool.is_some() && step.expect.as_ref().is_some_and(|expect| expect.source().contains("statusOf")) {
            parts.push(Ok(vec!["responses.clear();".into()]));
        }
        parts.extend(steps.get(index + 1).and_then(listener_for));
        parts.push(action(step, program));
        parts.extend(step.expect.iter().chain(&step.confirm).map(assertions));
        let lines = parts.into_iter().flat_map(|part| writer.or_failing(&place, part)).collect();
        writer.write(&place, with_terms(step, lines));
    }
}

fn name_of(step: &Step) -> &'static str {
    step.tool.and_then(|tool| tool.step_name()).unwrap_or_default()
}

fn may_commit(step: &Step) -> bool {
    let submits = matches!(name_of(step), "click" | "press_key") || Arguments(&step.arguments).is_set("submit");
    step.commit.unwrap_or(submits)
}

/// Playwright has to be listening before a dialog or a file chooser opens.
fn listener_for(next: &Step) -> Option<Code<Vec<String>>> {
    let arguments = Arguments(&next.arguments);
    let line = match name_of(next) {
        "handle_dialog" => (|| {
            let text = arguments.optional("promptText")?.unwrap_or_default();
            let answer = match arguments.code("accept")?.as_str() {
                "true" => format!("accept({text})"),
                "false" => "dismiss()".to_owned(),
                _ => return Err("an answer to a dialog that is computed".to_owned()),
            };
            Ok(format!("page.once('dialog', (dialog) => dialog.{answer});"))
        })(),
        "file_upload" if arguments.get("target").is_none() => arguments
            .code("paths")
            .map(|paths| format!("page.once('filechooser', (chooser) => chooser.setFiles({paths}));")),
        _ => return None,
    };
    let is_always_done = next.only_if.is_none() && next.if_shown.is_none() && next.for_each.is_none();
    Some(
        line.and_then(
            |line| if is_always_done { Ok(vec![line]) } else { Err("a next step that may be skipped".into()) },
        ),
    )
}

fn with_terms(step: &Step, mut lines: Vec<String>) -> Code<Vec<String>> {
    let mut wrap = |head: String| lines = vec![format!("{head} {{\n{}\n}}", indented(&lines.join("\n")))];
    if let Some(shown) = &step.if_shown {
        wrap(format!("if (await isShown({}))", target(shown)?));
    }
    if let Some(condition) = &step.only_if {
        wrap(format!("if ({})", conditions::expression(&condition.expression())?));
    }
    if let Some(list) = &step.for_each {
        if step.id.is_some() {
            return Err("for_each with an id".into());
        }
        let items = if matches!(list, Template::List(_)) { code(list)? } else { format!("({} ?? [])", code(list)?) };
        wrap(format!("for (const [index, item] of {items}.entries())"));
    }
    Ok(lines)
}

fn action(step: &Step, program: &Program) -> Code<Vec<String>> {
    let arguments = Arguments(&step.arguments);
    let on = |call: &str| Code::Ok(format!("await {}.{call};", arguments.target("target")?));
    let name = name_of(step);
    let is_computed = |switch: &&&str| arguments.get(switch).is_some_and(|given| !matches!(given, Template::Fixed(_)));
    if let Some(switch) = ["submit", "slowly", "doubleClick"].iter().find(is_computed) {
        return Err(format!("a {switch} that is computed"));
    }
    if let Some(value) = value_of(name, arguments) {
        let start = step.id.as_ref().map(|id| format!("{} = ", member("steps", id))).unwrap_or_default();
        return Ok(vec![format!("{start}await {};", value?)]);
    }
    let mut lines = match name {
        // The step before has answered these.
        "" | "handle_dialog" => Vec::new(),
        "file_upload" if arguments.get("target").is_none() => Vec::new(),
        // These only look, and check nothing.
        "snapshot" | "find" | "take_screenshot" | "console_messages" | "network_requests" if step.id.is_none() => {
            Vec::new()
        }
        "navigate" => vec![format!("await page.goto({});", address(arguments.required("url")?, program)?)],
        "navigate_back" => vec!["await page.goBack();".into()],
        "navigate_forward" => vec!["await page.goForward();".into()],
        "reload" => vec!["await page.reload();".into()],
        "click" => {
            let method = if arguments.is_set("doubleClick") { "dblclick" } else { "click" };
            vec![on(&format!("{method}({})", arguments.options(&["button", "modifiers"])?))?]
        }
        "hover" => vec![on("hover()")?],
        "type" => {
            let text = arguments.code("text")?;
            let mut calls = match arguments.is_set("slowly") {
                true => vec!["clear()".to_owned(), format!("pressSequentially({text})")],
                false => vec![format!("fill({text})")],
            };
            calls.extend(arguments.is_set("submit").then(|| "press('Enter')".to_owned()));
            calls.iter().map(|call| on(call)).collect::<Code<_>>()?
        }
        "fill_form" => match arguments.required("fields")? {
            Template::List(fields) => fields.iter().map(|field| fill(Arguments(field))).collect::<Code<_>>()?,
            _ => return Err("a list of fields that is computed".into()),
        },
        "select_option" => {
            vec![format!("await choose({}, {});", arguments.target("target")?, arguments.code("values")?)]
        }
        "press_key" if arguments.get("target").is_some() => vec![on(&format!("press({})", arguments.code("key")?))?],
        "press_key" => vec![format!("await page.keyboard.press({});", arguments.code("key")?)],
        "file_upload" => vec![on(&format!("setInputFiles({})", arguments.code("paths")?))?],
        "drag" if arguments.get("startOffset").is_none() && arguments.get("endOffset").is_none() => {
            vec![format!("await {}.dragTo({});", arguments.target("startTarget")?, arguments.target("endTarget")?)]
        }
        "scroll" if arguments.get("direction").is_none() && arguments.get("target").is_some() => {
            vec![on("scrollIntoViewIfNeeded()")?]
        }
        "resize" => vec![format!("await page.setViewportSize({});", arguments.options(&["width", "height"])?)],
        "wait_for" | "verify_text_visible" => wait(arguments)?,
        "verify_element_visible" => {
            let (role, name) = (arguments.code("role")?, arguments.code("accessibleName")?);
            vec![format!("await expect(page.getByRole({role}, {{ name: {name} }}).first()).toBeVisible();")]
        }
        _ => return Err(format!("the step {name}, as it is written,")),
    };
    lines.extend(step.id.iter().map(|id| format!("{} = {{ url: page.url() }};", member("steps", id))));
    Ok(lines)
}

/// `None` for a step that gives no value.
fn value_of(name: &str, arguments: Arguments) -> Option<Code> {
    let subject = |whole: &str| arguments.get("target").map_or(Ok(whole.to_owned()), target);
    let call = match name {
        "read" => arguments.optional("attribute").and_then(|attribute| {
            let call = attribute.map_or("innerText()".to_owned(), |name| format!("getAttribute({name})"));
            Ok(format!("{}.{call}", subject("page.locator('body')")?))
        }),
        "evaluate" => match arguments.get("function") {
            Some(Template::Fixed(Value::String(source))) => subject("page.locator(':root')")
                .map(|subject| format!("evaluateOn({subject}, {})", quoted(source.trim().trim_end_matches(';')))),
            _ => Err("its function".into()),
        },
        _ => return None,
    };
    Some(call)
}

fn fill(field: Arguments) -> Code {
    let (control, value) = (field.target("target")?, field.code("value")?);
    let has_role = |roles: &[&str]| roles.iter().any(|role| control.starts_with(&format!("page.getByRole('{role}'")));
    Ok(match value.as_str() {
        _ if has_role(&["textbox", "searchbox", "spinbutton"]) => format!("await {control}.fill({value});"),
        _ if has_role(&["combobox", "listbox"]) => format!("await choose({control}, [{value}]);"),
        "'true'" if has_role(&["checkbox", "radio", "switch"]) => format!("await {control}.check();"),
        "'false'" if has_role(&["checkbox", "switch"]) => format!("await {control}.uncheck();"),
        _ => format!("await setField({control}, {value});"),
    })
}

fn wait(arguments: Arguments) -> Code<Vec<String>> {
    let milliseconds = arguments.optional("time")?.map(|seconds| format!("{seconds} * 1000"));
    let timeout = milliseconds.as_ref().map(|time| format!(", timeout: {time}")).unwrap_or_default();
    let mut lines = Vec::new();
    for (name, not) in [("text", ""), ("textGone", ".not")] {
        lines.extend(arguments.optional(name)?.map(|text| {
            format!("await expect(page.locator('body')){not}.toContainText({text}, {{ useInnerText: true{timeout} }});")
        }));
    }
    if lines.is_empty() {
        lines.extend(milliseconds.map(|time| format!("await page.waitForTimeout({time});")));
    }
    Ok(lines)
}

/// An address on the first origin becomes a path, so that it follows the test's base URL.
fn address(url: &Template, program: &Program) -> Code {
    let (marked, holes) = marked(url)?;
    Ok(match path_under(&program.first_origin(), &marked) {
        Some(path) => holes.fill(&format!("/{}", path.trim_start_matches('/'))),
        None if marked.starts_with(['?', '#', '.']) => format!("new URL({}, page.url()).href", holes.fill(&marked)),
        None => holes.fill(&marked),
    })
}

fn marked(text: &Template) -> Code<(String, Holes)> {
    match text {
        Template::Fixed(Value::String(text)) => Ok((text.clone(), Holes::default())),
        Template::Interpolated { syntax, texts, placeholders } => conditions::interpolated(
            *syntax,
            texts,
            placeholders.iter().map(conditions::expression).collect::<Code<_>>()?,
        ),
        _ => Err("an argument that is no text".into()),
    }
}

fn target(text: &Template) -> Code {
    marked(text).and_then(|(marked, holes)| locator(&marked, &holes))
}

fn code(template: &Template) -> Code {
    Ok(match template {
        Template::Fixed(value) => value.as_str().and_then(in_marker).map_or_else(|| literal(value), from_environment),
        Template::Whole(expression) => conditions::expression(expression)?,
        Template::Listed(expression) => format!("[{}].flat()", conditions::expression(expression)?),
        Template::Interpolated { .. } => marked(template).map(|(marked, holes)| holes.fill(&marked))?,
        Template::List(items) => format!("[{}]", items.iter().map(code).collect::<Code<Vec<_>>>()?.join(", ")),
        Template::Map(entries) => object(entries.iter())?,
    })
}

fn object<'a>(entries: impl Iterator<Item = &'a (String, Template)>) -> Code {
    let entries = entries.map(|(name, value)| Ok(format!("{}: {}", key(name), code(value)?)));
    Ok(format!("{{ {} }}", entries.collect::<Code<Vec<_>>>()?.join(", ")))
}

impl<'a> Arguments<'a> {
    fn entries(self) -> &'a [(String, Template)] {
        if let Template::Map(entries) = self.0 { entries } else { &[] }
    }

    fn get(self, name: &str) -> Option<&'a Template> {
        self.entries().iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    fn is_set(self, name: &str) -> bool {
        matches!(self.get(name), Some(Template::Fixed(Value::Bool(true))))
    }

    fn required(self, name: &str) -> Code<&'a Template> {
        self.get(name).ok_or_else(|| format!("a step without {name}"))
    }

    fn code(self, name: &str) -> Code {
        self.required(name).and_then(code)
    }

    fn optional(self, name: &str) -> Code<Option<String>> {
        self.get(name).map(code).transpose()
    }

    fn target(self, name: &str) -> Code {
        self.required(name).and_then(target)
    }

    /// Those that are given, as an object. Empty if none is.
    fn options(self, names: &[&str]) -> Code {
        let mut given = self.entries().iter().filter(|(name, _)| names.contains(&name.as_str())).peekable();
        if given.peek().is_some() { object(given) } else { Ok(String::new()) }
    }
}
