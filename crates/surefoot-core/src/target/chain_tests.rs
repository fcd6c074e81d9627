use proptest::prelude::*;
use serde_json::json;

use super::*;

fn steps(text: &str) -> Vec<Step> {
    match Target::parse(text) {
        Ok(Target::Query(Locator::Chain { steps })) => steps,
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn the_four_languages_and_the_selector_mean_the_same() {
    for spellings in [
        [
            "getByRole('button', { name: 'Say \\'go\\'', exact: true, pressed: false }).first()",
            r#"get_by_role("button", name="Say 'go'", exact=True, pressed=False).first"#,
            r#"getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Say 'go'").setExact(true).setPressed(false)).first()"#,
            r#"Page.GetByRole(AriaRole.Button, new() { Name = "Say \u0027go'", Exact = true, Pressed = false }).First"#,
            r#"role=button[name="Say 'go'"][pressed=false] >> nth=0"#,
        ],
        [
            r"page.locator('li').filter({ hasText: /a\d/i }).nth(-1).contentFrame().getByAltText('x');",
            r#"locator("li", has_text=re.compile(r"a\d", re.IGNORECASE)).last.content_frame.get_by_alt_text("x")"#,
            r#"locator("li").filter(new Locator.FilterOptions().setHasText(Pattern.compile("a\\d", Pattern.CASE_INSENSITIVE))).last().contentFrame().getByAltText("x")"#,
            r#"Locator("li").Filter(new() { HasTextRegex = new Regex(@"a\d", RegexOptions.IgnoreCase) }).Last.ContentFrame.GetByAltText("x")"#,
            r#"li >> internal:has-text=/a\d/i >> nth=-1 >> internal:control=enter-frame >> internal:attr=[alt="x"i]"#,
        ],
    ] {
        for text in &spellings {
            assert_eq!(steps(text), steps(spellings[0]), "{text}");
        }
    }
}

#[test]
fn a_chain_is_cut_only_outside_quotes() {
    let wanted = json!([
        { "by": "ref", "document": 2, "element": 3 },
        { "by": "css", "selector": "a[title='>>']" },
        { "by": "text", "text": { "match": "part", "text": "Don't (yet" } },
        { "by": "xpath", "path": ".." },
    ]);
    assert_eq!(json!(steps("aria-ref=f2e3 >> a[title='>>'] >> text=Don't (yet >> ..")), wanted);
    assert_eq!(Target::parse("text=Next >>"), Ok(Target::Query(Locator::Text { text: "Next >>".into() })));
    assert!(matches!(Target::parse("link \"a >> b\" [ref=e3]"), Ok(Target::Ref(_))));
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        ("getByRole('button', { nmae: 'Go' })", "nmae"),
        ("getByText('Go').click()", "click"),
        ("getByText('Go)", "quote"),
        ("getByText('Go'", ") is missing"),
        ("_react=Button", "_react"),
        ("frameLocator('iframe')", "frame"),
        ("li >> e3", "ref"),
        (&format!("{}{}", "locator(".repeat(200), ")".repeat(200)), "deeply"),
    ] {
        let error = Target::parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn no_text_makes_the_parser_panic(pieces in prop::collection::vec(prop_oneof![
        8 => prop::sample::select(&[
            "getByRole(", "locator(", "frameLocator(", ".filter(", ".nth(", ".first", ".or(", "page.", "new ", "Regex(", "re.compile(",
            "name", "has", "text=", "role=", "internal:attr=", "nth=", "aria-ref=", "[ref=", "e3", "button", ">>", ">", "'a'", "'", "\"",
            "r\"", "\\", "\\u", "\\ud83d", "/", "//", "(", ")", "{", "}", "[", "]", ",", ":", "=", ".", " ", "\n", "-1", "é", "😀",
        ][..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ], 0..14)) {
        if let Err(error) = Target::parse(&pieces.concat()) {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }
}
