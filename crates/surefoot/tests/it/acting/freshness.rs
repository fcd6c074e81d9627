//! A ref means what the agent saw: refused when that has changed, and only then.

use serde_json::json;

use super::Bench;
use crate::support::refs_in;

/// `draw` reuses rows by position, as a list keyed by index does. `rebuild` makes new nodes.
const LIST: &str = "<ul></ul><script>
    let items = ['Alpha', 'Beta', 'Gamma', 'Delta'];
    function draw() {
      const list = $('ul');
      while (list.children.length > items.length) list.lastChild.remove();
      items.forEach((item, at) => {
        if (!list.children[at]) list.insertAdjacentHTML('beforeend', '<li><span></span> <button>Delete</button></li>');
        list.children[at].firstChild.textContent = item;
        list.children[at].lastChild.onclick = () => { note(item); items.splice(at, 1); draw() };
      });
    }
    function rebuild() { $('ul').replaceChildren(); draw() }
    draw();
</script>";

#[tokio::test]
async fn a_ref_names_one_control_and_is_never_reused() {
    let bench = Bench::new().await;
    let page =
        bench.show("<button id=keep onclick=note(this.textContent)>Archive</button><a href=/next>Next</a>").await;
    let archive = page.ref_of("Archive");
    bench.ask("keep.insertAdjacentHTML('beforebegin', '<button onclick=note(1)>Erase</button>')").await;
    assert_eq!(bench.agent.ref_of("Archive").await, archive);
    bench.click(&archive).await.is("delivered");

    bench.ask("keep.textContent = 'Destroy'").await;
    let refusal = bench.click(&archive).await.is("refused").has_code("stale").says("Archive").says("Destroy");
    assert_eq!(bench.notes().await, json!(["Archive"]));
    let destroy = refusal.ref_of("Destroy");
    bench.click(&destroy).await.is("delivered");

    bench.serve("/next", "<button onclick=note(1)>Destroy</button><button onclick=note(1)>Destroy</button>");
    bench.click("link \"Next\"").await.is("delivered");
    bench.click(&destroy).await.is("refused").has_code("stale").says("present page");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn a_recycled_row_never_takes_another_records_click() {
    let bench = Bench::new().await;
    let deletes = refs_in(&bench.show(LIST).await.text, "Delete");
    bench.ask("items[0] = 'Omega'; draw()").await;
    bench.click(&deletes[0]).await.is("refused").has_code("stale").says("Alpha").says("Omega");
    bench.ask("items.reverse(); draw()").await;
    bench.click(&deletes[1]).await.is("delivered");
    assert_eq!(bench.notes().await, json!(["Beta"]));
}

#[tokio::test]
async fn refs_follow_their_records_after_our_own_delete() {
    let bench = Bench::new().await;
    let deletes = refs_in(&bench.show(LIST).await.text, "Delete");
    bench.click(&deletes[0]).await.is("delivered").says("Alpha").never_says("Gamma");
    bench.click(&deletes[0]).await.is("refused").has_code("stale");
    bench.click(&deletes[2]).await.is("delivered");
    bench.click(&deletes[3]).await.is("delivered");
    bench.click(&deletes[3]).await.is("refused").has_code("stale");
    bench.click(&deletes[1]).await.is("delivered");
    assert_eq!(bench.notes().await, json!(["Alpha", "Gamma", "Delta", "Beta"]));
}

#[tokio::test]
async fn a_redrawn_control_keeps_its_ref_only_if_it_has_one_equal() {
    let bench = Bench::new().await;
    let deletes =
        refs_in(&bench.show(&format!("{LIST}<script>setInterval(rebuild, 500)</script>")).await.text, "Delete");
    bench.ask("rebuild()").await;
    assert_eq!(refs_in(&bench.agent.snapshot().await.text, "Delete"), deletes);
    bench.ask("rebuild()").await;
    bench.click(&deletes[1]).await.is("delivered");
    bench.ask("items = ['Gamma', 'Gamma']; rebuild()").await;
    bench.click(&deletes[2]).await.is("refused").has_code("stale").says("left the page");
    assert_eq!(bench.notes().await, json!(["Beta"]));
}

#[tokio::test]
async fn time_hover_values_and_our_own_effects_are_no_change() {
    let bench = Bench::new().await;
    let page = bench
        .show(
            "<table><tr onmouseenter=\"this.lastChild.innerHTML = '<button>Pin</button>'\"><td>Kettle<td id=age>2 minutes ago
              <td id=count>0 in cart<td><input aria-label=Note>
              <td><button onclick=\"note('add'); count.textContent = `${notes.length} in cart`\">Add</button><td></table>
            <button onclick=\"this.textContent = this.textContent === 'Play' ? 'Pause' : 'Play'\">Play</button>",
        )
        .await;
    let (add, play) = (page.ref_of("button \"Add"), page.ref_of("button \"Play"));
    bench.ask("age.textContent = 'about an hour ago'; $('input').value = 'gift'").await;
    for count in 1..=3 {
        bench.click(&add).await.is("delivered").says(&format!("{count} in cart"));
    }
    bench.click(&play).await.is("delivered").says("Pause");
    bench.click(&play).await.is("delivered").says("Play");
}

#[tokio::test]
async fn a_relative_time_is_no_change_in_any_form_that_we_know() {
    let bench = Bench::new().await;
    let page = bench.show("<ul><li>Kettle <span id=age>5 MIN AGO</span> <button>Add</button></ul>").await;
    let times = "3 hours left, 2d remaining, in 5 minutes, just now, Yesterday, vor 2 Tagen, il y a 3 jours, \
        hace una hora, há 2 dias, 3분 전, 방금, 5分钟前, 刚刚, たった今";
    for time in times.split(", ") {
        bench.ask(&format!("age.textContent = '{time}'")).await;
        bench.click(&page.ref_of("button \"Add")).await.is("delivered");
    }
}

#[tokio::test]
async fn a_document_that_rewrites_itself_is_still_listened_to() {
    let bench = Bench::new().await;
    let form = "<form><input aria-label=Name required><button>Send</button></form>";
    bench.show(&format!("<button onclick=\"document.write('{form}'); document.close()\">Start</button>")).await;
    let rewritten = bench.click("button \"Start\"").await;
    bench.click(&rewritten.ref_of("button \"Send")).await.is("failed").says("Name");
}

#[tokio::test]
async fn an_app_that_keeps_its_buttons_and_changes_subject_is_stale() {
    let bench = Bench::new().await;
    let app = "<nav><button onclick='turn()'>Next</button></nav>
        <main><h1>Invoice 1</h1><p>Unpaid</p><button onclick=\"note($('h1').textContent)\">Void</button></main>
        <script>
          let number = 1;
          function turn() { history.pushState(0, '', `/invoice/${++number}`); $('h1').textContent = `Invoice ${number}` }
        </script>";
    let void = bench.show(app).await.ref_of("Void");
    bench.ask("turn()").await;
    let void = bench.click(&void).await.is("refused").says("Invoice 1").says("Invoice 2").ref_of("Void");
    // The agent turned this page itself, and was shown the new subject.
    bench.click("button \"Next\"").await.says("Invoice 3");
    bench.click(&void).await.is("delivered");
    assert_eq!(bench.notes().await, json!(["Invoice 3"]));

    // Here only the address and the text say what the page is about.
    let void = bench
        .show(
            &app.replace("<h1>Invoice 1</h1>", "<h2>Billing</h2><p id=subject>Invoice 1</p>")
                .replace("$('h1')", "subject"),
        )
        .await
        .ref_of("Void");
    bench.ask("turn()").await;
    let void = bench.click(&void).await.is("refused").has_code("stale").says("/invoice/2").ref_of("Void");
    bench.ask("history.replaceState(0, '', '?scroll=40#top')").await;
    bench.click(&void).await.is("delivered");
    assert_eq!(bench.notes().await, json!(["Invoice 2"]));
}

#[tokio::test]
async fn freshness_is_checked_after_the_wait_for_a_control() {
    let bench = Bench::new().await;
    let page =
        bench.show("<div role=dialog><p>Remove Alpha?</p><button disabled onclick=note(1)>Yes</button></div>").await;
    let click = bench.agent.send("browser_click", json!({ "target": page.ref_of("Yes") })).await;
    bench.ask("$('p').textContent = 'Remove Beta?'; $('button').disabled = false").await;
    click.answer().await.is("refused").has_code("stale").says("Beta");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn a_control_whose_state_our_action_changed_keeps_its_ref() {
    let bench = Bench::new().await;
    let page = bench
        .show(
            "<button onclick=\"b.textContent = 'Seat B, held'; c.textContent = 'Buy: chair'\">Seat A, free</button>
            <button id=b onclick=note('B')>Seat B, free</button>
            <button id=c onclick=note('C')>Buy: lamp</button><button>Buy: desk</button>",
        )
        .await;
    bench.click(&page.ref_of("Seat A")).await.says("Seat B, held");
    bench.click(&page.ref_of("Seat B")).await.is("delivered");
    bench.click(&page.ref_of("Buy: lamp")).await.has_code("stale");
    assert_eq!(bench.notes().await, json!(["B"]));
}

#[tokio::test]
async fn neither_a_nameless_box_nor_a_hidden_heading_says_what_a_ref_is() {
    let bench = Bench::new().await;
    let page = bench
        .show(
            "<div hidden><h2>Unseen</h2></div><div id=first style='height: 40px; overflow: auto'><p style='height: 200px'>Old</div>
            <div id=second></div><button onclick='first.remove();
              second.innerHTML = `<div style=\"height: 40px; overflow: auto\"><p style=\"height: 200px\">New</div>`'>Swap</button>
            <button onclick='this.remove()'>Leave</button>",
        )
        .await;
    bench.click(&page.ref_of("Swap")).await.says("New");
    bench.click(&page.ref_of("scrollable")).await.has_code("stale");
    bench.click(&page.ref_of("Leave")).await.succeeds();
    bench.click(&page.ref_of("Leave")).await.has_code("stale").never_says("Unseen");
}
