use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// Plays the broker's part, and also returns what was read.
fn run(source: &str) -> (Evaluation, Vec<String>) {
    let page = json!({
        "url": "https://shop.test/done", "title": "Thanks", r#"shows("Saved")"#: true, r#"shows("Oops")"#: false,
        r#"text("h1")"#: " Order 12 ", r#"text("total")"#: "1,050", r#"value("Qty")"#: "3", r#"count("li")"#: 3,
        r#"attr("main", "data-turn")"#: "white", r#"statusOf("POST /x")"#: 201, r#"shows("Thanks")"#: true,
        r#"attr("time", "datetime")"#: "2024-03-01T23:30:15.250Z", r#"text("wait")"#: "1h 30m",
        r#"get("/me")"#: {"name": "root", "ids": [1, 2.5]},
        r#"get("/html")"#: "<b>It doesn&#39;t &quot;fit&quot; &amp; 1 &lt; 2</b> &lt;i&gt;root id=&quot;7&quot;",
        r#"get("/json")"#: r#"{"title":"Zo\u00eb \"A\/B\"","note":"\"admin\":true"}"#,
    });
    let condition = Condition::parse(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    let mut known = Vec::new();
    loop {
        match condition.evaluate(&known) {
            Evaluation::Needs(reading) => known.push((reading.clone(), page[reading.to_string()].clone())),
            end => return (end, known.iter().map(|(reading, _)| reading.to_string()).collect()),
        }
    }
}

#[test]
fn true_conditions_hold_and_their_negations_do_not() {
    for source in [
        "url.endsWith('/done') && url.startsWith('https') && title == 'Thanks'",
        "attr('main', 'data-turn') == 'white'",
        "statusOf('POST /x') == 201 && statusOf('POST /x') in [200, 201]",
        "count('li') > 2 && count('li') - 1 == 2 && count('li') < 3.5 && count('li') == 3.0",
        r"text('h1').matches(r'Order \d+') && matches(url, '/done')",
        "text('h1').trim().lowerAscii().upperAscii().substring(0, 5) == 'ORDER'",
        "int(text('total').replace(',', '')) == 1050 && double(value('Qty')) == 3.0",
        "text('total').split(',')[1].size() == 3 && size(title) == 6",
        "string(count('li')) == value('Qty') && bool('true') && uint(1) == 1u",
        "text('gone') == null && text('h1') != null && text('gone') != 'x'",
        "text('gone').contains('x') || shows('Saved')",
        "shows(title)",
        "['Oops', 'Saved'].exists(x, shows(x)) && !['Oops', 'Saved'].all(x, shows(x))",
        "['gone', 'h1'].exists(url, text(url).contains('Order'))",
        "[1, 2, 3].filter(n, n > 1).map(n, n * 2) == [4, 6] && [1, 2].exists_one(n, n == 2)",
        "get('/me').name == 'root' && has(get('/me').ids) && get('/me').ids[0] == 1",
        r#"get('/html').contains('It doesn\'t "fit" & 1 < 2') && get('/html').contains('<b>It doesn&#39;t')"#,
        r#"get('/json').contains('Zoë "A/B"') && get('/json').contains('"title":"Zo')"#,
        r#"!get('/html').contains('<i>root') && !get('/html').contains('id="7"')"#,
        r#"!get('/json').contains('"admin":true') && !'a &amp; b'.contains('a & b')"#,
        "{'a': title}.all(key, key == 'a') && (shows('Oops') ? false : true)",
    ] {
        assert_eq!(run(source).0, Evaluation::Holds(true), "{source}");
        assert_eq!(run(&format!("!({source})")).0, Evaluation::Holds(false), "{source}");
    }
}

#[test]
fn times_are_compared_and_taken_apart() {
    for source in [
        "AT > timestamp('2024-03-01T00:00:00Z') && AT == timestamp('2024-03-02T08:30:15.25+09:00')",
        "AT - timestamp('2024-03-01T22:00:00Z') > duration('1h30m') && AT + duration('30m') > timestamp(1709337600)",
        "AT - duration('24h') < AT && duration('1h') + duration('.5h') == duration('90m')",
        "[AT.getFullYear(), AT.getMonth(), AT.getDate(), AT.getDayOfMonth()] == [2024, 2, 1, 0]",
        "[AT.getDayOfWeek(), AT.getDayOfYear()] == [5, 60]",
        "[AT.getHours(), AT.getMinutes(), AT.getSeconds(), AT.getMilliseconds()] == [23, 30, 15, 250]",
        "AT.getDate('Asia/Seoul') == 2 && AT.getHours('-05:00') == 18",
        "timestamp('2024-03-02T08:30:00+09:00').getHours() == 23",
        "duration('1h30m').getHours() == 1 && duration('1h30m').getMinutes() == 90 && duration('-2s').getSeconds() == -2",
        "int(timestamp('1970-01-01T00:01:00Z')) == 60 && string(AT).startsWith('2024-03-01T23:30:15')",
        "string(duration('1m')) == '60s'",
    ] {
        let source = source.replace("AT", "timestamp(attr('time', 'datetime'))");
        assert_eq!(run(&source).0, Evaluation::Holds(true), "{source}");
        assert_eq!(run(&format!("!({source})")).0, Evaluation::Holds(false), "{source}");
    }
}

#[test]
fn only_what_decides_is_read() {
    for (source, read) in [
        ("title == 'Thanks' || shows('x')", &["title"][..]),
        ("title == '' && shows('x')", &["title"]),
        ("title == '' ? shows('x') : url != title", &["title", "url"]),
        ("['Saved', 'x'].exists(x, shows(x))", &[r#"shows("Saved")"#]),
        ("title == '' || true", &["title"]),
    ] {
        assert_eq!(run(source).1, read, "{source}");
    }
}

#[test]
fn an_error_names_its_cause_and_quotes_nothing_from_the_page() {
    let list = "[0,1,2,3,4,5,6,7,8,9]";
    for (source, cause) in [
        ("text('gone').contains('y')", r#"text("gone") is absent"#),
        ("text('gone').matches('y') || shows('Oops')", r#"text("gone") is absent"#),
        ("statusOf('PUT /y') >= 200", r#"statusOf("PUT /y") is absent"#),
        ("shows(text('gone'))", r#"text("gone") is absent"#),
        ("value('Qty')", "cannot take string"),
        ("value('Qty') > 2", "cannot take string and int"),
        ("int(text('h1')) == 12", "int failed"),
        ("timestamp(text('h1')) > timestamp(0)", "timestamp failed: it takes text such as"),
        ("timestamp(text('gone')) > timestamp(0)", r#"text("gone") is absent"#),
        ("timestamp('2024-02-30T00:00:00Z') > timestamp(0)", "timestamp failed"),
        ("duration(text('wait')) > duration('1h')", "duration failed: it takes text such as"),
        ("duration('99999999999999999999h') > duration('1h')", "duration failed"),
        ("timestamp(0).getHours('Mars/Base') == 0", "getHours failed"),
        ("timestamp('9999-12-31T00:00:00Z') + duration('48h') > timestamp(0)", "too large"),
        ("count('li') / 0 == 1", "division by zero"),
        (&format!("{}true{} || true", format!("{list}.all(x, ").repeat(8), ")".repeat(8)), "too much work"),
        (&format!("[url]{}.size() == 1", ".map(x, x+x+x+x+x+x+x+x)".repeat(14)), "too much work"),
        (&format!("url{} == ''", ".replace('', url)".repeat(14)), "too much work"),
        (&format!("{list}.all(a, {list}.all(b, text(string(a * 10 + b)) == null))"), "more than 64 readings"),
    ] {
        let (evaluation, _) = run(source);
        let is_right =
            matches!(&evaluation, Evaluation::Error(error) if error.contains(cause) && !error.contains("Order"));
        assert!(is_right, "{source}: {evaluation:?}");
    }
}

#[test]
fn mistakes_are_found_before_anything_runs() {
    for (source, message) in [
        (" ", "is empty"),
        ("shows('a'", "syntax error"),
        ("url = 'a'", "at 1:5."),
        ("true &&\n  show('a')", "unknown function show at 2:3. Did you mean shows?"),
        ("'é猫' == titel", "unknown variable titel at 1:9. Did you mean title?"),
        ("url.contain('a')", "unknown method contain at 1:5. Did you mean contains?"),
        ("url.contain('a')", "getMilliseconds, all, exists, exists_one, filter, map."),
        ("attr('a') == 'b'", "Write attr(target, name)."),
        ("[1].all(true)", "Write all(x, condition)."),
        ("[1].all(x, true) && x", "unknown variable x"),
        ("'Saved'", "expected true or false, found text"),
        ("null", "null is not a condition"),
        ("count('li') && true", "found a number"),
        ("text('a') == 3", "== compares text with a number"),
        ("'a' in url", ".contains("),
        ("url.length > 1", "has no field length"),
        ("shows(3)", "shows takes text"),
        (
            "timestamp('2024-01-31') < timestamp(0)",
            "this is not a timestamp at 1:11. Write it as '2024-01-31T14:30:00Z'.",
        ),
        ("duration('2d') > duration('1h')", "this is not a duration"),
        ("timestamp(0) > '2024-01-31'", "compares a timestamp with text at 1:14. Convert with timestamp()."),
        ("timestamp(1) - timestamp(0) > 60", "compares a duration with a number"),
        ("url.matches('(')", "unclosed group"),
        (&"a".repeat(MAX_CHARS + 1), "over 2000 characters"),
        (&format!("{}true{}", "(".repeat(900), ")".repeat(900)), "nests more than"),
        (&format!("{}1 > 0", "1+".repeat(900)), "nests more than"),
        (&format!("url{} == ''", ".trim()".repeat(250)), "nests more than"),
    ] {
        let error = Condition::parse(source).unwrap_err().to_string();
        assert!(error.contains(message) && !error.contains('\n'), "{source}: {error}");
    }
}

#[test]
fn the_deepest_condition_fits_a_small_stack() {
    let deepest = format!("url{} != ''", ".trim()".repeat(MAX_DEPTH - 1));
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || run(&deepest).0);
    assert_eq!(thread.unwrap().join().unwrap(), Evaluation::Holds(true));
}

#[test]
fn literal_targets_are_listed_once() {
    let condition = Condition::parse("text('h1') == attr('a', 'b') && count('h1') > count(url) && shows('x')").unwrap();
    assert_eq!(condition.literal_targets(), ["h1", "a"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_source_gets_one_line_or_an_answer(
        source in r"(url|true|1|-|!|\(|\)|\[|\]|\{|\}|:|\?|\.|,|'é'|'|\\|\n|==|&&|text\('a'\)|\.all\(x,|\PC){1,8}",
    ) {
        match Condition::parse(&source) {
            Ok(_) => prop_assert!(run(&source).1.len() <= 2),
            Err(error) => prop_assert_eq!(error.to_string().lines().count(), 1),
        }
    }
}
