//! Text reaches the app, whatever kind of field it has.

use serde_json::json;

use super::Bench;

#[tokio::test]
async fn a_field_that_tracks_its_own_value_sees_a_real_edit() {
    let bench = Bench::new().await;
    bench
        .show(
            "<input aria-label=Name><input aria-label=Day type=date><button onclick=\"post('/api/save', state)\">Save</button>
            <script>
              const state = {}, native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value');
              for (const input of document.querySelectorAll('input')) {
                let tracked = '';
                Object.defineProperty(input, 'value', {
                  get: () => native.get.call(input),
                  set: value => native.set.call(input, tracked = value),
                });
                input.oninput = () => { if (input.value !== tracked) state[input.ariaLabel] = tracked = input.value };
              }
            </script>",
        )
        .await;
    bench.type_into("textbox \"Name\"", "Kettle").await.is("verified");
    bench.type_into("textbox \"Day\"", "2027-03-09").await.is("verified");
    bench.click("button \"Save\"").await.is("delivered");
    assert_eq!(bench.posted("/api/save"), json!([{ "Name": "Kettle", "Day": "2027-03-09" }]));
}

#[tokio::test]
async fn appending_keeps_what_is_there() {
    let bench = Bench::new().await;
    bench
        .show(
            "<div id=breaks contenteditable>one<br><b>two</b></div><div id=blocks contenteditable><p>one</p><p>two</p></div>
            <textarea>one\ntwo</textarea><input type=email value=a@b>",
        )
        .await;
    for editor in ["#breaks", "#blocks", "textarea"] {
        bench.append(editor, " three").await.is("verified");
    }
    assert_eq!(bench.ask("breaks.innerHTML").await, "one<br><b>two three</b>");
    assert_eq!(bench.ask("blocks.innerHTML").await, "<p>one</p><p>two three</p>");
    assert_eq!(bench.ask("$('textarea').value").await, "one\ntwo three");
    bench.append("input", ".org").await.is("verified");
    assert_eq!(bench.ask("$('input').value").await, "a@b.org");

    // An editor's text is read without the space at its end.
    bench.append("#breaks", " ").await.is("verified");
    bench.append("#breaks", "four").await.is("verified");
    bench.type_into("#breaks", "new\nlines").await.is("verified");
    assert_eq!(bench.ask("breaks.innerText").await, "new\nlines");
    bench.type_into("#breaks", "").await.is("verified");
    assert_eq!(bench.ask("breaks.textContent").await, "");
}

#[tokio::test]
async fn characters_that_have_no_key_arrive_whole() {
    let (bench, text) = (Bench::new().await, "서울 12 北京 😀 é");
    bench.show("<input id=whole value=old><input id=keyed oninput='note(this.value.isWellFormed())'>").await;
    let answer = bench.type_into("#whole", text).await.is("verified");
    assert!(answer.receipt["evidence"].to_string().contains(text), "{answer:?}");
    bench.append("#keyed", text).await.is("verified");
    assert_eq!(bench.ask("[whole.value, keyed.value, notes.includes(false)]").await, json!([text, text, false]));
}

#[tokio::test]
async fn composed_text_is_finished_before_enter() {
    let bench = Bench::new().await;
    bench
        .show(
            "<input id=search><output></output><input id=chat>
            <script>
              search.addEventListener('compositionend', () => $('output').value = `Results for ${search.value}`);
              chat.onkeydown = event => { if (event.key === 'Enter') { post('/api/chat', chat.value); chat.value = '' } };
            </script>",
        )
        .await;
    bench.type_into("#search", "北京").await.is("verified").says("Results for 北京");
    bench.type_and_submit("#chat", "안녕하세요").await.is("delivered");
    assert_eq!(bench.posted("/api/chat"), json!(["안녕하세요"]));
    assert_eq!(bench.ask("chat.value").await, "");
}

#[tokio::test]
async fn dates_and_times_are_iso_in_any_locale() {
    let cases = [
        ("date", "2027-03-09", "09.03.2027", "YYYY-MM-DD"),
        ("time", "14:05", "2pm", "HH:MM"),
        ("month", "2027-03", "March", "YYYY-MM"),
        ("week", "2027-W10", "10", "YYYY-Www"),
        ("datetime-local", "2027-03-09T14:05", "2027-02-30T14:05", "YYYY-MM-DDTHH:MM"),
    ];
    let page = cases.map(|(kind, ..)| format!("<input type={kind} onchange=note(this.value)>")).concat();
    for locale in ["en-US", "de-DE"] {
        let (lang, accept) =
            (format!("--browser-arg=--lang={locale}"), format!("--browser-arg=--accept-lang={locale}"));
        let world = crate::support::World::new().with("LANGUAGE", &locale.replace('-', "_"));
        let bench = Bench::in_world(world, &[&lang, &accept]).await;
        bench.show(&page).await;
        assert_eq!(bench.ask("navigator.language").await, locale);
        for (kind, good, bad, format) in cases {
            let target = format!("[type={kind}]");
            bench.type_into(&target, good).await.is("verified");
            bench.type_into(&target, bad).await.is("refused").says(format);
        }
        assert_eq!(bench.notes().await, json!(cases.map(|(_, good, ..)| good)));
    }
}

#[tokio::test]
async fn typing_that_runs_out_of_time_says_what_the_field_holds() {
    let (bench, text) = (Bench::with(&["--timeout-navigation", "3000"]).await, "abcdefghijklmnopqrstuvwxyz");
    bench.show("<input onkeydown='for (const end = Date.now() + 400; Date.now() < end; );'>").await;
    let answer = bench.append("input", text).await.is("failed").says("time ran out");
    let held = bench.ask("$('input').value").await;
    answer.says(&format!("holds {held}"));
    bench.type_into("input", text).await.is("verified");
    assert_eq!(bench.ask("$('input').value").await, text);
}
