//! The host's advice names tools and their arguments. A person at a shell is given commands and flags instead.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use surefoot_core::error::Code;
use surefoot_core::receipt::Receipt;
use surefoot_core::tool::Definition;
use surefoot_host::{Reply, Section, catalog};

use super::tools::{kebab_case, properties};

/// The parts of a line. What is in quotes is a page's or a user's text, and is one part so that it stays as it is.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r#""(?:[^"\\]|\\.)*"|`[^`]*`"#,
        r#"(?<tool>run|task|toolbox) with (?:action|name) "(?<action>[a-z_]+)"(?: and id "(?<id>r[0-9]+)")?"#,
        r#"(?<verb>with|[Pp]ass) (?<argument>resend|task|tab) "(?<value>[art][0-9]+)""#,
        r#"toolbox lists|with an idempotencyKey|[^ "]+"#,
    ];
    Regex::new(&parts.join("|")).expect("a fixed pattern")
});

/// Rewords the lines that are surefoot's own. What was read from a page, and the receipt, stay as they are.
pub fn for_shell(mut reply: Reply) -> Reply {
    let result = has_advice(&reply.receipt).then_some(Section::Result);
    let is_about_arguments = matches!(reply.receipt.code, Some(Code::InvalidArguments | Code::KeyConflict));
    let tool = catalog::named(&reply.receipt.tool).filter(|_| is_about_arguments);
    for section in result.into_iter().chain([Section::Modal, Section::Events]) {
        let reworded: Vec<String> = reply.lines(section).iter().map(|line| reword(line, tool)).collect();
        if reworded != reply.lines(section) {
            reply = reply.edit_lines(section, |lines| *lines = reworded);
        }
    }
    reply
}

/// These errors repeat a program's or a page tool's own words, with no quotes around them.
fn has_advice(receipt: &Receipt) -> bool {
    let repeats_others = matches!(receipt.code, Some(Code::InvalidProgram | Code::PythonError | Code::ToolError));
    (receipt.outcome.is_error() || receipt.tool == "run") && !repeats_others
}

/// With a `tool`, its arguments become flags too.
fn reword(line: &str, tool: Option<&Definition>) -> String {
    // A block of a page's text.
    if line.contains('\n') || line.starts_with('>') {
        return line.to_owned();
    }
    PART.replace_all(line, |part: &Captures| reword_part(part, tool)).into_owned()
}

fn reword_part(part: &Captures, tool: Option<&Definition>) -> String {
    let group = |name: &str| part.name(name).map(|found| found.as_str());
    match (group("tool"), group("action"), &part[0]) {
        (Some("run"), Some("list"), _) => "`surefoot runs`".into(),
        (Some("run"), Some("start"), _) => "`surefoot run NAME`".into(),
        (Some("run"), Some(action), _) => format!("`surefoot runs {action} {}`", group("id").unwrap_or("ID")),
        (Some(command), Some(action), _) => format!("`surefoot {command} {action}`"),
        _ if group("argument").is_some() => format!("{} --{} {}", &part["verb"], &part["argument"], &part["value"]),
        (_, _, "toolbox lists") => "`surefoot toolbox` lists".into(),
        (_, _, "with an idempotencyKey") => "with --key".into(),
        (_, _, text) => {
            let (word, marks) = text.split_at(text.trim_end_matches(['.', ',', ':', ';']).len());
            command_for(word).or_else(|| flag_for(word, tool?)).unwrap_or_else(|| word.to_owned()) + marks
        }
    }
}

/// A tool's name with no underscore, such as `run`, is an ordinary word too.
fn command_for(word: &str) -> Option<String> {
    let tool = catalog::named(word).filter(|_| word.contains('_'))?;
    Some(tool.command.map_or_else(|| format!("`surefoot call {word}`"), |command| format!("`surefoot {command}`")))
}

/// An argument's name with no capital, such as `text`, is an ordinary word too.
fn flag_for(word: &str, tool: &Definition) -> Option<String> {
    let is_flag = word.contains(char::is_uppercase)
        && !tool.positionals.contains(&word)
        && properties(&tool.schema()).any(|(name, _)| name == word);
    is_flag.then(|| format!("--{}", kebab_case(word)))
}

#[cfg(test)]
mod tests {
    use surefoot_core::receipt::Outcome;

    use super::*;

    #[test]
    fn tools_become_commands_and_quoted_text_stays() {
        for (line, wanted) in [
            ("Open one with browser_navigate.", "Open one with `surefoot open`."),
            ("Call browser_unroute first.", "Call `surefoot call browser_unroute` first."),
            (r#"run with action "list" lists them."#, "`surefoot runs` lists them."),
            (r#"run with action "status" and id "r7" says how."#, "`surefoot runs status r7` says how."),
            (r#"task with action "begin" begins a task."#, "`surefoot task begin` begins a task."),
            (r#"repeat with resend "a6"."#, "repeat with --resend a6."),
            ("maxBytes must be a number, and target a ref", "--max-bytes must be a number, and target a ref"),
        ] {
            assert_eq!(reword(line, catalog::named("browser_snapshot")), wanted);
        }
        for line in [
            r#"click button "a \" browser_click" in tab "t2""#,
            "navigate to https://a.test/browser_click",
            "the run has no task",
            "> browser_click",
        ] {
            assert_eq!(reword(line, None), line);
        }
    }

    #[test]
    fn what_was_read_from_a_page_stays() {
        let read = Reply::new(Receipt::new("browser_read", Outcome::Verified, ""), vec!["Use browser_click.".into()]);
        assert_eq!(for_shell(read.clone()), read);
    }
}
