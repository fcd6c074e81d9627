//! Which repeats are held, and which never are.

use serde_json::json;

use crate::support::blog::blog;
use crate::support::{Site, World};

#[tokio::test]
async fn the_same_content_entered_afresh_is_held_once() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    for (form, title) in [("/script?to=/api/publish", "one"), ("/plain?to=/posted", "two")] {
        let first = agent.start_over(&site.url(form), title).await.succeeds();
        assert_eq!(agent.start_over(&site.url(form), title).await.says("resend").held_by(), first.id());
        assert_eq!(site.published(title), 1);
        agent.publish(json!({ "resend": first.id() })).await.succeeds();
        assert_eq!(site.published(title), 2);
    }
}

#[tokio::test]
async fn a_second_press_a_sign_in_and_a_search_are_never_held() {
    let sign_in = r#"<form method=post action=/done><input name=user aria-label=User>
        <input type=password name=password aria-label=Password><button>Sign in</button></form>"#;
    let search =
        r#"<form method=post action=/done role=search><input name=q aria-label=Find><button>Go</button></form>"#;
    let (site, world) = (blog().await, World::new());
    [("/in", sign_in), ("/find", search), ("/done", "<h1>Done</h1>")]
        .iter()
        .for_each(|(path, html)| site.page(path, html));
    let agent = world.agent().await;
    agent.compose(&site.url("/script?to=/api/publish"), "twice").await;
    for _ in 0..2 {
        agent.publish(json!({})).await.succeeds();
    }
    for (path, fields, button) in [("/in", &["User", "Password"][..], "Sign in"), ("/find", &["Find"], "Go")] {
        for _ in 0..2 {
            agent.open(&site.url(path)).await;
            for field in fields {
                agent.type_into(&format!("textbox \"{field}\""), "lovelace").await.succeeds();
            }
            agent.click(&format!("button \"{button}\"")).await.succeeds();
        }
    }
    assert_eq!((site.published("twice"), site.posts_to("/done").len()), (2, 4));
}

#[tokio::test]
async fn a_try_after_the_pages_code_has_changed_is_not_held() {
    let page = |to: &str| {
        format!("<input aria-label=Title><button>Publish</button>
            <script>document.querySelector('button').onclick = () => fetch('{to}', {{ method: 'POST', body: 'title=edit' }})</script>")
    };
    let (site, world) = (Site::serve(&[("/", &page("/api/publish?status=500"))]).await, World::new());
    let agent = world.agent().await;
    agent.start_over(&site.url("/"), "edit").await.is("uncertain");
    agent.start_over(&site.url("/"), "edit").await.held_by();
    site.page("/", &page("/api/publish"));
    agent.start_over(&site.url("/"), "edit").await.is("delivered");
}

#[tokio::test]
async fn a_cancelled_link_that_may_write_is_held() {
    let pages = [("/", "<a href='/orders/7/delete'>Delete</a>"), ("/orders/7/delete", "Deleted")];
    let (site, world) = (Site::serve(&pages).await, World::new());
    let (agent, gate) = (world.agent().await, site.gate("/orders/7/delete"));
    agent.open(&site.url("/")).await;
    let call = agent.send("browser_click", json!({ "target": "link \"Delete\"" })).await;
    gate.reached().await;
    call.cancel().await;
    gate.release();
    agent.open(&site.url("/")).await;
    agent.click("link \"Delete\"").await.held_by();
    assert_eq!(site.requests().iter().filter(|request| request.path.ends_with("delete")).count(), 1);
}

#[tokio::test]
async fn a_repeat_is_known_after_a_search_and_under_another_label() {
    let page = r#"<input type=search aria-label=Filter><table>
        <tr><td>INV-1<td><button onclick="refund(this)">Refund</button><tr><td>INV-2<td><button>Keep</button></table><p id=out></p>
        <script>const refund = () => fetch('/api/refund?status=500', { method: 'POST' })
          .then(() => out.innerHTML = '<button onclick=refund()>Try again</button>')</script>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let first = agent.click("button \"Refund\"").await.is("uncertain");
    agent.type_into("searchbox \"Filter\"", "INV-1").await.succeeds();
    for label in ["Refund", "Try again"] {
        assert_eq!(agent.click(&format!("button \"{label}\"")).await.held_by(), first.id());
    }
    assert_eq!(site.posts().len(), 1);
    agent.call("browser_click", json!({ "target": "button \"Try again\"", "resend": first.id() })).await;
    assert_eq!(site.posts().len(), 2);
}

#[tokio::test]
async fn the_same_button_of_another_record_and_a_later_line_of_a_chat_are_no_repeats() {
    let order =
        "<h1>Order details</h1><button onclick=\"fetch('/api/ship?status=500', { method: 'POST' })\">Ship</button>";
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    for (path, outcome) in [("/orders/1", "uncertain"), ("/orders/2", "uncertain"), ("/orders/1", "refused")] {
        site.page(path, order);
        agent.open(&site.url(path)).await;
        agent.click("button \"Ship\"").await.is(outcome);
    }

    agent.open(&site.url("/script?to=/api/publish")).await;
    for line in ["ok", "soon", "ok"] {
        // The pause is the subject: a model takes longer over its next call than a script that loops.
        tokio::time::sleep(std::time::Duration::from_millis(600)).await;
        agent.type_into(crate::support::blog::TITLE, line).await.succeeds();
        agent.publish(json!({})).await.succeeds();
    }
}

#[tokio::test]
async fn enter_and_the_button_after_its_field_are_one_submit_without_a_form() {
    let row = |name: &str| {
        format!(
            r#"<div><span><input aria-label={name} onkeydown="event.key == 'Enter' && add('{name}')"></span>
            <button onclick="add('{name}')">Add</button><button id=history{name}>History</button></div>"#
        )
    };
    let add = "const add = body => fetch('/api/add?status=504', { method: 'POST', body })";
    let site = Site::serve(&[("/", &format!("{}{}<script>{add}</script>", row("Milk"), row("Tea")))]).await;
    let world = World::new();
    let agent = world.agent().await;
    let enter = async |text: &str| {
        agent.call("browser_type", json!({ "target": "textbox \"Milk\"", "text": text, "submit": true })).await
    };
    let add_of = async |row: usize| agent.click(&format!("div:nth-of-type({row}) button:first-of-type")).await;

    agent.open(&site.url("/")).await;
    let by_enter = enter("one").await.is("uncertain");
    assert_eq!(add_of(1).await.held_by(), by_enter.id());
    agent.click("#historyMilk").await.succeeds();
    add_of(2).await.is("uncertain");

    agent.type_into("textbox \"Milk\"", "two").await.succeeds();
    let by_click = add_of(1).await.is("uncertain");
    agent.open(&site.url("/")).await;
    assert_eq!(enter("two").await.held_by(), by_click.id());
    let sent: Vec<String> = site.posts().into_iter().map(|post| post.body).collect();
    assert_eq!(sent, ["Milk", "Tea", "Milk"]);

    agent.call("browser_press_key", json!({ "key": "Enter", "resend": by_click.id() })).await.is("uncertain");
    assert_eq!(site.posts().len(), 4);
}

#[tokio::test]
async fn a_dialog_that_rows_share_is_about_the_row_that_opened_it() {
    // What a row's button runs, and the further control that leads to the dialog.
    for (open, step) in [("ask.showModal()", None), ("menu.hidden = false", Some("menuitem \"Refund\""))] {
        let row = |name: &str| format!(r#"<li>{name} <button onclick="who = '{name}'; {open}">Act</button>"#);
        let page = format!(
            r#"<ul>{}{}</ul>
            <div id=menu role=menu hidden><b role=menuitem onclick="menu.hidden = true; ask.showModal()">Refund</b></div>
            <dialog id=ask><p>Are you sure?</p>
            <button onclick="fetch('/api/refund?status=504', {{ method: 'POST', body: who }}); ask.close()">Yes</button></dialog>"#,
            row("Ann"),
            row("Bob")
        );
        let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
        let agent = world.agent().await;
        let refund = async |name: &str| {
            agent.click(&format!("button \"Act\" in \"{name}\"")).await.succeeds();
            if let Some(step) = step {
                agent.click(step).await.succeeds();
            }
            agent.click("button \"Yes\"").await
        };
        agent.open(&site.url("/")).await;
        let first = refund("Ann").await.is("uncertain");
        refund("Bob").await.is("uncertain");
        agent.open(&site.url("/")).await;
        assert_eq!(refund("Ann").await.held_by(), first.id());
        assert_eq!(agent.click("button \"Yes\"").await.held_by(), first.id());
        let refunded: Vec<String> = site.posts().into_iter().map(|post| post.body).collect();
        assert_eq!(refunded, ["Ann", "Bob"]);
    }
}

#[tokio::test]
async fn a_menu_or_panel_that_stays_open_lets_no_repeat_through() {
    for role in ["menu", "dialog"] {
        let row =
            |name: &str| format!(r#"<li>{name} <button onclick="who = '{name}'; box.hidden = false">Act</button>"#);
        let remind = "fetch('/api/remind?status=504', { method: 'POST', body: who }); box.hidden = true";
        let page = format!(
            r#"<ul>{}</ul><div id=box role={role} hidden><button id=remind onclick="{remind}">Remind</button></div>"#,
            ["Ann", "Bob", "Cat", "Dan"].map(row).concat()
        );
        let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
        let agent = world.agent().await;
        // The rows are pressed in turn, and the box is then about the last.
        for (rows, outcome) in [
            (&["Ann"][..], "uncertain"),
            (&["Bob"], "uncertain"),
            (&["Cat", "Bob"], "refused"),
            (&["Cat", "Dan"], "uncertain"),
            (&["Dan"], "refused"),
        ] {
            agent.open(&site.url("/")).await;
            for name in rows {
                agent.click(&format!("button \"Act\" in \"{name}\"")).await.succeeds();
            }
            agent.click("#remind").await.is(outcome);
        }
        let reminded: Vec<String> = site.posts().into_iter().map(|post| post.body).collect();
        assert_eq!(reminded, ["Ann", "Bob", "Dan"], "{role}");
    }
}

#[tokio::test]
async fn a_repeat_is_known_though_another_card_or_the_page_has_changed_a_field() {
    let post = |body: &str| format!("fetch('/api/add?status=504', {{ method: 'POST', body: {body} }})");
    let card = |name: &str| {
        let post = post("previousSibling.value");
        format!(
            r#"<div><h3>{name}</h3><div><textarea id={name}></textarea><button id=post{name} onclick="{post}">Post</button></div></div>"#
        )
    };
    let line = |name: &str, rest: &str| format!("<div><input id={name}>{rest}</div>");
    let pay = format!(r#"<button id=pay onclick="{}">Pay</button>"#, post("payee.value"));
    let stepper =
        format!(r#"<input id=count value=1><button id=more onclick="count.value++; {}">More</button>"#, post("'one'"));
    let (cards, lines) =
        (card("ann") + &card("bob"), line("payee", "<i></i>") + &line("amount", &format!("{pay}<i></i>")));
    let (site, world) =
        (Site::serve(&[("/cards", &cards), ("/lines", &lines), ("/stepper", &stepper)]).await, World::new());
    let agent = world.agent().await;

    agent.open(&site.url("/cards")).await;
    agent.type_into("#ann", "Fine").await.succeeds();
    let first = agent.click("#postann").await.is("uncertain");
    agent.type_into("#bob", "Late").await.succeeds();
    assert_eq!(agent.click("#postann").await.held_by(), first.id());

    agent.open(&site.url("/lines")).await;
    for payee in ["Ann", "Bob"] {
        agent.type_into("#payee", payee).await.succeeds();
        agent.click("#pay").await.is("uncertain");
    }

    agent.open(&site.url("/stepper")).await;
    let first = agent.click("#more").await.is("uncertain");
    for _ in 0..2 {
        assert_eq!(agent.click("#more").await.held_by(), first.id());
    }
    let sent: Vec<String> = site.posts().into_iter().map(|post| post.body).collect();
    assert_eq!(sent, ["Fine", "Ann", "Bob", "one"]);
}

#[tokio::test]
async fn a_dialog_that_comes_back_with_its_address_is_the_same_submit() {
    let page = r#"<ul><li>Ann <button onclick="location.hash = 'ann'; ask.show()">Refund</button>
        <li>Bob <button>Refund</button></ul>
        <dialog id=ask><button onclick="fetch('/api/refund?status=504', { method: 'POST' })">Yes</button></dialog>
        <script>location.hash && ask.show()</script>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    agent.click("button \"Refund\" in \"Ann\"").await.succeeds();
    let first = agent.click("button \"Yes\"").await.is("uncertain");
    agent.call("browser_reload", json!({})).await.succeeds();
    assert_eq!(agent.click("button \"Yes\"").await.held_by(), first.id());
}

#[tokio::test]
async fn the_advice_to_resend_names_what_the_site_has_accepted() {
    let page = r#"<button onclick="post('/api/create').then(() => post('/api/send?status=422'))">Order</button>
        <script>const post = to => fetch(to, { method: 'POST' }).then(answer => answer.text())</script>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let ordered = agent.click("button \"Order\"").await.is("failed");
    ordered.says("the site accepted POST /api/create, which a repeat sends again").never_says("did not get it");
}
