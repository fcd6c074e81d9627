//! What a field holds once the page has taken it in.

use serde_json::json;

use super::Bench;

const OTHER: &str = "<p><label>Other <input id=other></label>";

#[tokio::test]
async fn a_value_that_does_not_survive_leaving_is_not_verified() {
    let bench = Bench::new().await;
    for (on_blur, words) in [
        ("value = ''", "holds \"\", not"),
        ("value = Math.min(value, 10)", "holds \"10\""),
        ("value = `(${value})`", "holds \"(50)\""),
        ("ariaInvalid = 'true'; why.textContent = 'At most 10'", "At most 10"),
    ] {
        let page = format!(
            "<p><label>Count <input id=count aria-describedby=why onblur=\"{on_blur}\"></label><p id=why></p>{OTHER}"
        );
        for fields in [[("#count", "50"), ("#other", "x")], [("#other", "x"), ("#count", "50")]] {
            bench.show(&page).await;
            bench.fill(&fields).await.is("failed").has_code("mismatch").says(words).never_says("once more");
        }
    }
}

#[tokio::test]
async fn formatting_and_chips_on_leaving_are_verified() {
    let bench = Bench::new().await;
    let chips = "for (const item of value.split(',')) before(Object.assign(document.createElement('b'), { textContent: item })); value = ''";
    for (language, event, script, text) in [
        ("de", "blur", "value = '1.050,00'", "1050"),
        ("de", "input", "value = '1.050'", "1050"),
        ("en", "blur", chips, "ada@example.test, bo@example.test"),
        ("en", "input", chips, "ada@example.test,"),
    ] {
        let script = script.replace("before(", "this.before(");
        bench.show(&format!("<p lang={language}><input id=it aria-label=It on{event}=\"{script}\">{OTHER}")).await;
        bench.fill(&[("#other", "x"), ("#it", text)]).await.is("verified");
    }
    assert_eq!(bench.ask("document.querySelectorAll('b')[1].textContent").await, "");
}

#[tokio::test]
async fn a_key_after_a_form_goes_to_its_last_field() {
    let bench = Bench::new().await;
    bench.show("<form onsubmit='note(query.value); return false'><input id=query aria-label=Query></form>").await;
    bench.fill(&[("#query", "kettle")]).await.is("verified");
    bench.press("Enter").await.succeeds();
    assert_eq!(bench.notes().await, json!(["kettle"]));
}

#[tokio::test]
async fn a_mixed_box_is_neither_value() {
    let bench = Bench::new().await;
    for wanted in [true, false] {
        bench.show("<label><input type=checkbox id=all>All</label><script>all.indeterminate = true</script>").await;
        bench.fill(&[("#all", &wanted.to_string())]).await.is("verified");
        assert_eq!(bench.ask("[all.checked, all.indeterminate]").await, json!([wanted, false]));
    }
    bench.show("<div id=all role=checkbox aria-checked=mixed tabindex=0>All</div>").await;
    bench.fill(&[("#all", "false")]).await.is("failed").says("still mixed");
}

#[tokio::test]
async fn a_list_ends_with_just_the_choices_asked_for() {
    let bench = Bench::new().await;
    let options = "<li role=option aria-selected=true>Admin<li role=option aria-selected=false>Reader<li role=option aria-selected=false>Writer";
    let chosen = "[...document.querySelectorAll('[aria-selected=true]')].map(each => each.textContent).join()";
    let toggle = "event.target.ariaSelected = event.target.ariaSelected !== 'true'";
    let as_native = format!(
        "if (!event.ctrlKey && !event.metaKey) for (const each of children) each.ariaSelected = false; {toggle}"
    );
    let show = async |script: &str| {
        bench.show(&format!("<ul id=roles role=listbox aria-label=Roles aria-multiselectable=true onclick=\"{script}\">{options}</ul>")).await
    };
    for script in [toggle, &as_native] {
        show(script).await;
        bench.select("#roles", &["Reader", "Writer"]).await.is("verified");
        assert_eq!(bench.ask(chosen).await, "Reader,Writer");
    }
    show("event.target.ariaSelected = true").await;
    bench.select("#roles", &["Reader"]).await.is("failed").says("still has \"Admin\"");

    bench
        .show(
            "<div><span id=chips></span><input role=combobox id=tags aria-label=Tags aria-controls=offer></div>
            <ul id=offer role=listbox onclick=add(event.target.textContent)><li role=option>Red<li role=option>Blue</ul>
            <script>
              const add = name => chips.insertAdjacentHTML('beforeend', `<span>${name}<button aria-label=Remove onclick=parentNode.remove()>×</button></span>`);
              add('Red');
            </script>",
        )
        .await;
    bench.select("#tags", &["Blue"]).await.is("verified");
    assert_eq!(bench.ask("chips.textContent").await, "Blue×");
}

#[tokio::test]
async fn an_editor_that_draws_only_its_last_lines_has_not_failed() {
    let bench = Bench::new().await;
    let text: String = (0..100).map(|line| format!("line {line} of the text\n")).collect();
    for (kept, outcome) in [("-30", "delivered"), ("0, 30", "failed")] {
        let draw =
            format!("event.preventDefault(); this.innerText = event.data.split('\\n').slice({kept}).join('\\n')");
        bench
            .show(&format!(
                "<div id=code contenteditable role=textbox aria-label=Code onbeforeinput=\"{draw}\">old</div>"
            ))
            .await;
        bench.type_into("#code", &text).await.is(outcome);
    }
}

#[tokio::test]
async fn a_label_leads_to_the_field_that_is_drawn_in_place_of_its_own() {
    let bench = Bench::new().await;
    bench
        .show(
            "<label for=kept>To</label><div><textarea id=kept tabindex=-1 onfocus=drawn.focus()
            style='position: absolute; opacity: 0; left: -5000px'></textarea><ul><li><input id=drawn></ul></div>",
        )
        .await;
    bench.fill(&[(r#"field "To""#, "al")]).await.is("verified");
    assert_eq!(bench.ask("drawn.value").await, "al");
}
