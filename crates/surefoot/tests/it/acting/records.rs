//! What names a record, and which of its changes are none.

use serde_json::json;

use super::Bench;
use crate::support::refs_in;

/// A list that is keyed by index: its nodes stay, and the data moves. `paint` puts `name` into `row`.
fn list(row: &str, paint: &str) -> String {
    let rows = row.replace("DELETE", "<button onclick=remove_(this)>Delete</button>").repeat(3);
    let list = if row.starts_with("<tr") {
        format!("<table><tbody id=list>{rows}</table>")
    } else {
        format!("<div id=list>{rows}</div>")
    };
    format!(
        "{list}<script>
          const names = ['5m', '10m', '20m'].map((size, at) => {{ const name = ['Alpha', 'Beta', 'Gamma'][at]; return {{ name, size }} }});
          const draw = () => [...list.children].forEach((row, at) => {{
            if (!names[at]) return row.remove();
            const {{ name, size }} = names[at];
            {paint};
          }});
          function remove_(button) {{
            note(names.splice([...list.children].findIndex(row => row.contains(button)), 1)[0].name);
            draw();
          }}
          draw();
        </script>"
    )
}

#[tokio::test]
async fn whatever_names_a_row_keeps_its_click_from_another() {
    let bench = Bench::new().await;
    for (row, paint) in [
        ("<tr><td><input aria-label=Name><td>DELETE", "row.querySelector('input').value = name"),
        (
            "<div class=line><div><input aria-label=Name></div><div>DELETE</div></div>",
            "row.querySelector('input').value = name",
        ),
        (
            "<tr><td>Cable<td><select><option>Alpha<option>Beta<option>Gamma</select><td>DELETE",
            "row.querySelector('select').value = name",
        ),
        ("<tr><td><button></button><td>DELETE", "row.querySelector('button').textContent = name"),
        ("<tr><td><img width=20 height=20><td>DELETE", "row.querySelector('img').alt = name"),
        ("<tr><td>Cable<td><td>DELETE", "row.cells[1].textContent = size"),
        ("<tr><td>Backup<td><td>DELETE", "row.cells[1].textContent = `${parseInt(size)} days ago`"),
        ("<tr><td><td><td>DELETE", "row.cells[0].textContent = at + 1; row.cells[1].textContent = name"),
    ] {
        let deletes = refs_in(&bench.show(&list(row, paint)).await.text, "button \"Delete");
        bench.ask("names.shift(), draw()").await;
        bench.click(&deletes[0]).await.is("refused").has_code("stale");
        assert_eq!(bench.notes().await, json!([]), "{row}");

        // The agent's own delete moves the data too. A ref follows its record, or is refused.
        let deletes = refs_in(&bench.show(&list(row, paint)).await.text, "button \"Delete");
        bench.click(&deletes[0]).await.succeeds();
        bench.click(&deletes[0]).await.has_code("stale");
        let is_refused = bench.click(&deletes[1]).await.outcome() == "refused";
        assert_eq!(bench.notes().await, if is_refused { json!(["Alpha"]) } else { json!(["Alpha", "Beta"]) }, "{row}");
    }
}

#[tokio::test]
async fn a_clickable_row_goes_by_its_own_words_and_not_by_its_options() {
    let bench = Bench::new().await;
    let options = "<option>Waiting for the customer's answer".repeat(4);
    let row = format!(
        "<div style='cursor: pointer' onclick='note(this.lastChild.textContent)'><select>{options}</select><b></b></div>"
    );
    let page = bench.show(&list(&row, "row.lastChild.textContent = name")).await;
    let first = refs_in(&page.text, "generic").remove(0);
    bench.ask("names.shift(), draw()").await;
    bench.click(&first).await.is("refused").has_code("stale").says("what was generic \"Alpha\"");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn the_agents_own_steps_in_a_nameless_row_make_nothing_stale() {
    let bench = Bench::new().await;
    let row = "<tr><td><input aria-label=Item value=Bolt><td><input aria-label=Count value=1>
        <td><button onclick=\"note(++this.closest('tr').cells[1].firstChild.value)\">More</button>";
    let page = bench.show(&format!("<table>{row}{}</table>", row.replace("Bolt", "Nut"))).await;
    let (item, more) = (&refs_in(&page.text, "textbox \"Item")[1], &refs_in(&page.text, "button \"More")[1]);
    bench.type_into(item, "Washer").await.is("verified");
    for _ in 0..2 {
        bench.click(more).await.succeeds();
    }
    bench.type_into(item, "Screw").await.is("verified");
    assert_eq!(bench.notes().await, json!([2, 3]));
}

#[tokio::test]
async fn a_change_of_the_moment_is_told_from_one_of_the_record() {
    let bench = Bench::new().await;
    let row = |cell: &str| {
        format!(
            "<ul><li>Kettle <span id=it>{cell}</span> <button>Go</button><li>Lamp <span>{cell}</span> <button>Go</button></ul>"
        )
    };
    let dialog = "<div role=dialog><h2>Remove</h2><div id=it><p>Alpha</p></div><button>Go</button></div>";
    let heading = "<main><h1 id=it>Invoice 1</h1><p>Unpaid</p><p><button>Go</button></main>";
    let card = "<h2>To do</h2><div id=todo><div class=card><b>Call Ada</b><button>Go</button></div></div>
        <section><h2>Done</h2><div id=done><div class=card><b>Pay rent</b><button>Undo</button></div></div></section>";
    for (page, change, is_same) in [
        (row("ends 04:59"), "it.textContent = 'ends 04:57'", true),
        (row("28 seconds"), "it.textContent = '27 seconds'", true),
        (row("5m"), "it.textContent = '6m'", true),
        (row("leaves 10:30"), "it.textContent = 'leaves 10:15'", false),
        (row("$120.00"), "it.textContent = '$121.00'", false),
        (dialog.into(), "it.insertAdjacentHTML('beforeend', '<p>This cannot be undone.')", true),
        (dialog.into(), "it.insertAdjacentHTML('beforeend', '<p>Beta')", false),
        (heading.into(), "it.append(' (edited)')", true),
        (heading.into(), "it.append('0')", false),
        (heading.into(), "it.append(' (copy)')", false),
        (card.into(), "done.append($('.card'))", true),
        (card.into(), "done.append($('.card')); done.lastChild.firstChild.append('m')", false),
    ] {
        let go = refs_in(&bench.show(&page).await.text, "button \"Go").remove(0);
        bench.ask(change).await;
        assert_eq!(bench.click(&go).await.outcome() != "refused", is_same, "{change}");
    }
}

#[tokio::test]
async fn a_live_price_may_drift_but_not_jump() {
    let bench = Bench::new().await;
    let mut buy =
        bench.show("<ul><li>Oslo <b id=price>$120.00</b> <button>Buy</button></ul>").await.ref_of("button \"Buy");
    bench.ask("price.textContent = '$120.40'").await;
    buy = bench.click(&buy).await.has_code("stale").ref_of("now button \"Buy");
    bench.ask("price.textContent = '$120.10'").await;
    bench.click(&buy).await.succeeds();
    bench.ask("price.textContent = '$940.00'").await;
    bench.click(&buy).await.has_code("stale");
}

#[tokio::test]
async fn a_ref_never_passes_to_another_forms_field() {
    let bench = Bench::new().await;
    let form =
        |to: &str| format!("<form action=/{to}><label>Email <input name=email></label><button>{to}</button></form>");
    let email = bench.show(&format!("<div id=box>{}</div>", form("subscribe"))).await.ref_of("textbox \"Email");
    bench.ask(&format!("box.innerHTML = '{}'", form("subscribe"))).await;
    bench.type_into(&email, "ada@example.test").await.is("verified");
    bench.ask(&format!("box.innerHTML = '{}'", form("invite"))).await;
    bench.type_into(&email, "ada@example.test").await.has_code("stale");
}

#[tokio::test]
async fn a_target_that_is_no_ref_is_never_stale() {
    let bench = Bench::new().await;
    bench.show("<ul><li><span>0 of 0</span> <button disabled onclick=note(1)>Save</button></ul>").await;
    let click = bench.agent.send("browser_click", json!({ "target": "button \"Save\"" })).await;
    bench.world.until_running(1).await;
    bench.ask("$('span').textContent = '1 of 1'; $('button').disabled = false").await;
    click.answer().await.succeeds();
    assert_eq!(bench.notes().await, json!([1]));
}

#[tokio::test]
async fn the_panel_of_a_tab_is_no_card() {
    let bench = Bench::new().await;
    let panel = "<div role=tabpanel><p>1 of 1</p><input aria-label=Name value=Acme>
        <button onclick=\"parentNode.firstChild.textContent = '2 of 2'\">New</button><button onclick=note(1)>Save</button></div>";
    let page = bench.show(&format!("{panel}{}", panel.replace("<div", "<div hidden"))).await;
    bench.click(&page.ref_of("button \"New")).await.succeeds();
    bench.click(&page.ref_of("button \"Save")).await.succeeds();
    assert_eq!(bench.notes().await, json!([1]));
}
