//! Whole forms, lists that the page draws, and keys.

use serde_json::json;

use super::Bench;

const FORM: &str = "<form onsubmit=\"post('/api/order', [...new FormData(this)].join(' ')); return false\">
    <label>Name <input name=name required></label><label>Mail <input name=mail type=email></label>
    <label>Notes <textarea name=notes></textarea></label>
    <label>Size <select name=size><option value=s>Small<option value=l>Large</select></label>
    <label>Extras <select name=extra multiple><option>Lid<option>Cord<option>Filter</select></label>
    <label><input type=checkbox name=gift>Gift</label><label><input type=checkbox name=news checked>News</label>
    <label><input type=radio name=by value=air checked>Air</label><label><input type=radio name=by value=sea>Sea</label>
    <button>Order</button></form>";

#[tokio::test]
async fn every_kind_of_field_is_filled_in_one_call() {
    let bench = Bench::new().await;
    bench.show(FORM).await;
    let fields = [
        ("textbox \"Name\"", "Kettle"),
        ("textbox \"Notes\"", "a\nb"),
        ("combobox \"Size\"", "Large"),
        ("checkbox \"Gift\"", "true"),
        ("checkbox \"News\"", "false"),
        ("radio \"Sea\"", "true"),
    ];
    // The second time, no box may flip back.
    bench.fill(&fields).await.is("verified");
    bench.fill(&fields).await.is("verified");
    bench.select("listbox \"Extras\"", &["Lid", "Filter"]).await.is("verified");
    bench.click("button \"Order\"").await.is("delivered");
    let order = "name,Kettle mail, notes,a\nb size,l extra,Lid extra,Filter gift,on by,sea";
    assert_eq!(bench.posted("/api/order"), json!([order]));
}

#[tokio::test]
async fn filling_stops_at_the_first_failure_and_notices_a_reset() {
    let bench = Bench::new().await;
    bench.show("<input id=region><input id=country oninput=\"region.value = ''\"><input id=zip maxlength=8><input id=last>").await;
    bench.fill(&[("#region", "North"), ("#zip", "0123456789"), ("#last", "x")]).await.is("failed").says("field 2 of 3");
    assert_eq!(bench.ask("[region.value, last.value]").await, json!(["North", ""]));
    bench.fill(&[("#region", "South"), ("#country", "Norway")]).await.is("failed").says("changed again");

    bench.show(FORM).await;
    let answer = bench.fill(&[("radio \"Air\"", "true"), ("radio \"Sea\"", "true")]).await;
    answer.is("failed").says("radio \"Air\"");
}

#[tokio::test]
async fn a_form_that_the_browser_stops_names_its_fields() {
    let bench = Bench::new().await;
    bench.show(FORM).await;
    bench.type_and_submit("textbox \"Mail\"", "nobody").await.is("failed").has_code("invalid_form");
    bench.click("button \"Order\"").await.is("failed").has_code("invalid_form").says("\"Name\"").says("'@'");
    assert_eq!(bench.posted("/api/order"), json!([]));
    bench.fill(&[("textbox \"Name\"", "Kettle"), ("textbox \"Mail\"", "a@example.com")]).await.is("verified");
    bench.press("Enter").await.is("delivered").says("POST /api/order");
    assert_eq!(bench.site.posts_to("/api/order").len(), 1);
}

#[tokio::test]
async fn a_drawn_list_is_verified_only_by_what_it_took() {
    let bench = Bench::new().await;
    let list = |on_choice: &str| {
        format!(
            "<button role=combobox aria-label=State aria-controls=list aria-expanded=false
              onclick='list.hidden = false; this.ariaExpanded = true'>Inactive</button>
            <ul id=list role=listbox hidden onclick=\"const box = $('button'); list.hidden = true; box.ariaExpanded = false; {on_choice}\">
              <li role=option>Active<li role=option>Inactive</ul>"
        )
    };
    bench.show(&list("note(box.textContent = event.target.textContent)")).await;
    bench.select("combobox \"State\"", &["Active"]).await.is("verified");
    assert_eq!(bench.notes().await, json!(["Active"]));
    bench.select("combobox \"State\"", &["Paused"]).await.has_code("no_option").says("\"Active\", \"Inactive\"");

    bench
        .show(
            "<label for=box>Cone</label><div style='position: relative' onmousedown='list.hidden = false'><span id=chosen>Choose</span>
            <input id=box role=combobox readonly aria-controls=list style='width: 1px; scale: .01; opacity: 0'></div>
            <ul id=list role=listbox hidden onclick='chosen.textContent = event.target.textContent; this.hidden = true'><li role=option>Cup</ul>",
        )
        .await;
    bench.select("combobox \"Cone\"", &["Cup"]).await.is("verified");
    assert_eq!(bench.ask("chosen.textContent").await, "Cup");

    bench.show(&list("")).await;
    bench.select("combobox \"State\"", &["Active"]).await.is("failed").has_code("mismatch").says("Inactive");
}

#[tokio::test]
async fn keys_go_to_the_focus() {
    let bench = Bench::new().await;
    bench
        .show(
            "<input aria-label=First><input aria-label=Second><button onclick=\"$('dialog').showModal()\">More</button>
            <dialog aria-label=Details>Text</dialog>
            <script>onkeydown = ({ ctrlKey, key, code }) => { if (ctrlKey && key === 'k') { note(code); return false } }</script>",
        )
        .await;
    bench.type_into("textbox \"First\"", "abc").await.is("verified");
    for key in ["Backspace", "Shift+x", "ControlOrMeta+a", "ArrowLeft", "é", "Control+k"] {
        bench.press(key).await.is("delivered");
    }
    assert_eq!(bench.ask("[$('input').value, notes]").await, json!(["éabX", ["KeyK"]]));
    bench.press("Tab").await.says("the focus is on textbox \"Second\"");
    bench.press("Tab").await.says("the focus is on button \"More\"");
    bench.press("Space").await.says("dialog \"Details\"");
    bench.press("Escape").await.is("delivered").says("Details");
    assert_eq!(bench.ask("$('dialog').open").await, false);
}

#[tokio::test]
async fn a_script_that_checks_fields_for_itself_stops_no_form() {
    let bench = Bench::new().await;
    bench
        .show(
            "<form><input id=city aria-label=City required><input id=spare aria-label=Spare>
            <button type=button onclick='note(form.checkValidity())'>Add a line</button>
            <button type=button onclick='form.reportValidity()'>Send</button></form>
            <form><input id=pick aria-label=Pick>
            <button onclick='pick.required = true; note(pick.checkValidity()); pick.required = false; return false'>Move</button></form>",
        )
        .await;
    bench.click("button \"Add a line\"").await.is("delivered");
    bench.click("button \"Move\"").await.is("delivered");
    assert_eq!(bench.notes().await, json!([false, false]));
    bench.click("button \"Send\"").await.has_code("invalid_form").says("\"City\"");
}

#[tokio::test]
async fn a_list_inside_its_widget_or_made_of_links_is_chosen_from() {
    let bench = Bench::new().await;
    bench
        .show(
            "<div onclick='list.hidden = !list.hidden'><input role=combobox aria-label=Cone aria-controls=list><span id=chosen>Choose</span>
            <div id=list role=listbox hidden onclick='chosen.textContent = event.target.textContent'><p role=option>Cup</div></div>
            <div role=combobox aria-label=Tag aria-controls=tags tabindex=0 onclick='tags.hidden = !tags.hidden'><b id=tag>None</b>
            <div id=tags role=listbox hidden onclick='tag.textContent = event.target.closest(`a`).name; return false'>
              <a href=/new name=new><div>new</div><div>Not yet seen</div></a><a href=/old name=old><div>old</div><div>Seen</div></a></div></div>",
        )
        .await;
    bench.select("combobox \"Cone\"", &["Cup"]).await.is("verified");
    bench.select("combobox \"Tag\"", &["lost"]).await.has_code("no_option").says("\"old Seen\"");
    bench.select("combobox \"Tag\"", &["old"]).await.is("verified");
    assert_eq!(bench.ask("[chosen.textContent, tag.textContent]").await, json!(["Cup", "old"]));

    bench
        .show(
            "<div role=combobox aria-label=Tag>None<div role=listbox><p role=option>new<p role=option>old</div></div>",
        )
        .await;
    bench.select("combobox \"Tag\"", &["old"]).await.is("delivered").says("shows \"None\"");

    // This list stays open. Only a chip says that an option was taken.
    bench
        .show(
            "<div><span id=chips></span><input id=box role=combobox aria-label=Tags aria-controls=tags aria-expanded=true
              onkeydown='tags.hidden = true; ariaExpanded = false'>
            <div id=tags role=listbox style='position: absolute'><p role=option>Ada
              <p role=option onclick='chips.append(textContent); hidden = true; box.focus()'>Go</div></div>",
        )
        .await;
    bench.select("combobox \"Tags\"", &["Ada"]).await.is("delivered");
    bench.select("combobox \"Tags\"", &["Go"]).await.is("verified");
    assert_eq!(bench.ask("[chips.textContent, tags.hidden]").await, json!(["Go", true]));
}
