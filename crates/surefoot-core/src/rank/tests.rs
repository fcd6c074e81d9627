use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn flat<'a>(texts: &[&'a str]) -> Vec<Passage<'a>> {
    texts.iter().map(|text| Passage { text, section: 0, is_control: false }).collect()
}

fn find(query: &str, page: &[(&str, &[&str])]) -> Vec<String> {
    let headings: Vec<&str> = page.iter().map(|(heading, _)| *heading).collect();
    let passages: Vec<Passage> = (page.iter().enumerate())
        .flat_map(|(section, (_, texts))| texts.iter().map(move |text| Passage { text, section, is_control: false }))
        .collect();
    rank(query, &passages, &headings, 8).hits.iter().map(|&hit| passages[hit].text.to_owned()).collect()
}

#[test]
fn the_right_passage_comes_first() {
    // The decoy precedes the answer, so that a tie fails.
    for (query, decoy, answer) in [
        ("shipped parcels", "Opening hours", "We ship each parcel"),
        ("remove", "push_back", "swap_remove"),
        ("swap_remove", "remove a swap file", "fn swap_remove"),
        ("swap_remove", "remove a swap file", "swapRemove"),
        ("server", "Client", "HTTPServer"),
        ("github", "Git", "GitHub"),
        ("creme brulee", "Cream", "Crème BRÛLÉE"),
        ("strasse", "Weg", "Straße"),
        ("abc 12", "xyz", "ＡＢＣ １２"),
        ("ガイド", "ホーム", "ｶﾞｲﾄﾞ"),
        ("배송비는", "환불 안내", "배송비가 무료입니다"),
        ("책을", "환불 안내", "책이 있습니다"),
        ("退货政策", "隐私政策", "请阅读我们的退货政策说明"),
        ("猫", "小狗", "我的猫咪"),
        ("iphone", "安卓手机", "购买iPhone手机"),
        ("subscr", "Contact", "Subscriptions"),
        ("delete account", "Create account", "Remove account"),
        ("delete", "Remove", "Delete"),
        ("sign in", "Sign up", "Log in"),
        ("login", "Log out", "Sign in"),
        ("to do", "do it to them", "To do"),
        ("red wine", "wine red", "a glass of red wine"),
        ("12", "123", "12"),
    ] {
        assert_eq!(find(query, &[("", &[decoy, answer])]).first().map(String::as_str), Some(answer), "{query}");
    }
}

#[test]
fn what_is_not_there_is_not_found() {
    for query in ["the zebra", "", "?!", "___", "猫"] {
        assert_eq!(rank(query, &flat(&["the horse"]), &[], 5), Ranking::default(), "{query}");
    }
}

#[test]
fn the_heading_and_the_neighbours_are_evidence() {
    let by_heading = find("refund days", &[("Delivery", &["Takes 3 days"]), ("Refunds", &["Takes 9 days"])]);
    assert_eq!(by_heading[0], "Takes 9 days");
    let page: &[(&str, &[&str])] = &[
        ("A", &["Takes 3 days", "By van"]),
        ("B", &["Takes 9 days", "Refunds go to the card"]),
        ("C", &["Refunds are taxed", "Refunds vary"]),
    ];
    assert_eq!(find("refund takes days", page)[0], "Takes 9 days");
}

#[test]
fn one_section_does_not_crowd_out_the_rest() {
    let many: &[&str] = &["tea 1", "tea 2", "tea 3", "tea 4"];
    let hits = find("tea", &[("", many), ("", &["tea 5"]), ("", &["tea 6"]), ("", &["tea 7"])]);
    assert_eq!(hits, ["tea 1", "tea 2", "tea 5", "tea 6", "tea 7"]);
    assert_eq!(find("tea", &[("", many), ("", &["milk"])]), many);
}

#[test]
fn a_control_outranks_the_same_words_as_text() {
    let mut passages = flat(&["Publish", "Publish"]);
    passages[1].is_control = true;
    assert_eq!(rank("publish", &passages, &[], 5).hits, [1, 0]);
}

#[test]
fn one_row_is_found_among_thousands_like_it() {
    let rows: Vec<String> = (0..10_000).map(|n| format!("Order {n}-A Customer {n} ${} Refund", n * 3)).collect();
    let passages = flat(&rows.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(rank("Order 993-A", &passages, &["Orders"], 10), Ranking { hits: vec![993], total: 10_000 });
}

#[test]
fn a_regex_matches_in_document_order() {
    let passages = flat(&["b12", "B7", "/api/users", "b3"]);
    assert_eq!(by_regex(r"b\d", &passages, 9), Ok(Ranking { hits: vec![0, 3], total: 2 }));
    assert_eq!(by_regex(r"/b\d/i", &passages, 2), Ok(Ranking { hits: vec![0, 1], total: 3 }));
    assert_eq!(by_regex("/api/users", &passages, 9).unwrap().hits, [2]);
    for (pattern, cause) in [("(", "unclosed group"), ("(?=a)", "look-around"), (r"(\w{999}){999}", "too large")] {
        let error = by_regex(pattern, &passages, 9).unwrap_err();
        assert!(error.contains(cause) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn an_excerpt_shows_where_the_terms_meet() {
    let text = format!("red {0}red wine {0}end", "é ".repeat(40));
    assert_eq!(excerpt("red wine", &text, 16), "…é red wine é é…");
    assert_eq!(excerpt("/w.ne/", &text, 6), "…wine…");
    assert_eq!(excerpt("end", &text, 6), "…é end");
    assert_eq!(excerpt("zebra", &text, 6), "red é…");
    assert_eq!(excerpt("x", "short", 5), "short");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_stays_within_the_limits(
        query in "[abA _猫가ｶﾞ\u{301}]{0,90}|\\PC{0,9}",
        text in "[abA _猫가ｶﾞ\u{301}]{0,90}|\\PC{0,60}",
        limit in 0..30usize,
    ) {
        prop_assert!(excerpt(&query, &text, limit).chars().count() <= limit);
        let ranking = rank(&query, &flat(&[&text, &query]), &[], limit);
        prop_assert!(ranking.hits.len() <= limit.min(ranking.total));
        prop_assert_eq!(ranking.hits.is_empty(), limit.min(ranking.total) == 0);
    }
}

#[test]
fn a_lone_sign_is_found_and_a_lone_letter_is_not() {
    let passages = flat(&["Inbox", "★ Budget", "Total: 5 €"]);
    for (text, hits) in [("★", &[1][..]), ("€", &[2]), ("x", &[])] {
        assert_eq!(by_part(text, &passages, 8).hits, hits, "{text}");
    }
}
