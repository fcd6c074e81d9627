//! What cannot be done is refused with its cause and the next move, and the page sees nothing.

use serde_json::json;

use super::{Bench, IMPATIENT};

#[tokio::test]
async fn a_control_that_cannot_be_used_is_refused() {
    let bench = Bench::with(IMPATIENT).await;
    bench
        .show(
            "<button disabled>Off</button><fieldset disabled><input aria-label=Fenced></fieldset>
            <div role=button aria-disabled=true>Dim</div><input aria-label=Total readonly value=9>
            <button id=unseen hidden>Unseen</button><button>Go</button><input aria-label=Age type=number>
            <select aria-label=Size><option>Small<option disabled>Medium<option>Large</select>
            <dialog aria-label=Cookies><button>Accept</button></dialog>
            <script>for (const type of ['pointerdown', 'keydown', 'input']) addEventListener(type, () => note(type))</script>",
        )
        .await;
    for (answer, code, words) in [
        (bench.click("button \"Off\"").await, "disabled", "done first"),
        (bench.click("button \"Dim\"").await, "disabled", "done first"),
        (bench.type_into("textbox \"Fenced\"", "x").await, "disabled", "done first"),
        (bench.type_into("textbox \"Total\"", "1").await, "read_only", "click it"),
        (bench.click("#unseen").await, "hidden", "Open the menu"),
        (bench.type_into("button \"Go\"", "x").await, "wrong_control", "Name the field"),
        (bench.type_into("spinbutton \"Age\"", "ten").await, "wrong_control", "a number"),
        (bench.type_into("spinbutton \"Age\"", "1\n").await, "wrong_control", "one line"),
        (bench.select("combobox \"Size\"", &["Huge"]).await, "no_option", "\"Small\""),
        (bench.select("combobox \"Size\"", &["Medium"]).await, "wrong_control", "disabled"),
        (bench.select("combobox \"Size\"", &["Small", "Large"]).await, "wrong_control", "one value"),
        (bench.select("button \"Go\"", &["Small"]).await, "wrong_control", "Click it"),
        (bench.press("Entr").await, "invalid_arguments", "Enter"),
        (bench.answer_dialog(true).await, "no_dialog", "browser_click"),
    ] {
        answer.is("refused").has_code(code).says(words);
    }
    bench.ask("$('dialog').showModal()").await;
    bench.click("button \"Go\"").await.is("refused").has_code("covered").says("dialog \"Cookies\"");
    bench.type_into("spinbutton \"Age\"", "1").await.is("refused").has_code("covered");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn a_control_that_is_about_to_be_ready_is_waited_for() {
    let bench = Bench::new().await;
    bench
        .show("<button disabled onclick=note('go')>Go</button><div style='position: fixed; inset: 0'>Loading</div>")
        .await;
    bench.ask("setTimeout(() => $('div').remove(), 200); setTimeout(() => $('button').disabled = false, 400)").await;
    bench.click("button \"Go\"").await.is("delivered");
    assert_eq!(bench.notes().await, json!(["go"]));
}

#[tokio::test]
async fn a_target_must_name_exactly_one_element() {
    let bench = Bench::new().await;
    let page = bench
        .show(
            "<ul><li>Alpha <button onclick=note('a')>Delete</button><li>Beta <button onclick=note('b')>Delete</button></ul>
            <button onclick=note('save')>Save draft</button>",
        )
        .await;
    let save = page.ref_of("Save draft");
    bench.click("button \"Save\"").await.is("refused").has_code("not_found").says(&save);
    bench.click("#nothing").await.is("refused").has_code("not_found").says("browser_find");
    bench.click("a[[").await.is("refused").has_code("not_found");
    bench.click(&format!("{save}999")).await.is("refused").has_code("not_found").says("browser_snapshot");
    bench.click(" ").await.is("refused").has_code("invalid_arguments");
    let candidates = bench.click("button \"Delete\"").await.is("refused").has_code("ambiguous").says("Alpha");
    assert_eq!(bench.notes().await, json!([]));
    bench.click(&candidates.ref_of("Beta")).await.is("delivered");
    for spelling in [format!("@{save}"), format!("[ref={save}]"), "text=Save draft".into(), "body > button".into()] {
        bench.click(&spelling).await.is("delivered");
    }
    assert_eq!(bench.notes().await, json!(["b", "save", "save", "save", "save"]));
}

#[tokio::test]
async fn a_dead_port_and_a_missing_page_are_failures_with_a_cause() {
    let bench = Bench::new().await;
    // Bound and never listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let dead = format!("http://{}/", socket.local_addr().unwrap());
    bench.call("browser_navigate", json!({ "url": dead })).await.is("failed").says("nothing listens");
    bench.go("/gone").await.is("failed").has_code("http_error").says("404").says("check the address");

    let links = format!("<a href={dead}>Dead</a> <a href=/gone>Gone</a>");
    bench.show(&links).await;
    bench.click("link \"Dead\"").await.is("failed").has_code("navigation_failed").says("nothing listens");
    bench.show(&links).await;
    bench.click("link \"Gone\"").await.is("failed").has_code("http_error").says("Not found");
}
