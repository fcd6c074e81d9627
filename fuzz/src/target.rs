//! What surefoot prints as a target parses back, and a value in quotes is never more than a name.

use surefoot_core::encode::Encoder;
use surefoot_core::interpolation::escaped;
use surefoot_core::target::{Locator, Ref, RoleQuery, Step, Target, TextPattern};

use crate::{assert_one_line, texts};

pub fn check(bytes: &[u8]) {
    let [name, value] = texts(bytes);
    match Target::parse(&name) {
        Ok(Target::Ref(found)) => assert_eq!(Target::parse(&found.to_string()), Ok(Target::Ref(found))),
        Ok(Target::Query(_)) => {}
        Err(error) => assert_one_line(&error.to_string()),
    }
    // Escaping must leave it within a target's size.
    if bytes.len() <= 300 {
        printed(&name, &value);
        spliced(&name.replace(char::is_control, " "));
    }
}

#[track_caller]
fn assert_means(text: &str, wanted: Target) {
    assert_eq!(Target::parse(text), Ok(wanted), "{text}");
}

fn button(name: &str) -> Target {
    Target::Query(Locator::Role { role: "button".into(), name: name.into() })
}

fn printed(name: &str, value: &str) {
    let (quoted, value) = (Encoder::default().quote(name), Encoder::default().inline(value));
    assert_means(&format!("button {quoted}"), button(name));
    for line in [
        format!("button {quoted} [ref=f2e3]"),
        format!("- textbox {quoted} [active] [ref=f2e3]: {value}"),
        format!("- generic [ref=f2e3] [cursor=pointer]: {value}"),
    ] {
        assert_means(&line, Target::Ref(Ref { document: 2, element: 3 }));
    }
}

fn spliced(name: &str) {
    let chain = |steps| Target::Query(Locator::Chain { steps });
    for quote in ['"', '\''] {
        let quoted = format!("{quote}{}{quote}", escaped(name, quote));
        assert_means(&format!("button {quoted}"), button(name));
        let text = || Step::Text { text: TextPattern::of(name, true) };
        assert_means(&format!("text={quoted}"), chain(vec![text()]));
        assert_means(&format!("getByText({quoted}, {{ exact: true }})"), chain(vec![text()]));
        let selector = format!("a[title={quoted}]");
        assert_means(&selector, Target::Query(Locator::Css { selector: selector.clone() }));
        let role = RoleQuery { name: Some(TextPattern::Whole { text: name.into() }), ..RoleQuery::new("link") };
        assert_means(&format!("{selector} >> link {quoted}"), chain(vec![Step::Css { selector }, Step::Role(role)]));
    }
}
