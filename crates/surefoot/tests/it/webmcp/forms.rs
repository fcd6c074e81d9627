//! Form tools: their schemas, submits, and forms that wait for one.

use axum::http::StatusCode;
use axum::response::Redirect;
use serde_json::{Value, json};

use super::{Evidence, Stage};

on_both!(
    controls_become_parameters,
    forms_become_tools,
    input_is_checked_and_sent,
    handlers_give_the_result,
    submits_that_navigate,
    a_waiting_form_answers_at_once,
    a_waiting_form_ends_in_other_ways,
    a_cancelled_call_leaves_its_form_filled_and_unsent,
    a_dropped_connection_is_uncertain,
);

fn form(name: &str, attributes: &str, inner: &str) -> String {
    format!("<form toolname={name} tooldescription=Works. {attributes}>{inner}<button>Send</button></form>")
}

async fn schema_of(stage: &Stage, name: &str) -> Value {
    serde_json::from_str(
        stage.find(name).await.text.lines().find_map(|line| line.strip_prefix("  - inputSchema: ")).unwrap(),
    )
    .unwrap()
}

async fn controls_become_parameters(stage: &Stage) {
    let string = json!({ "type": "string" });
    let option = |value: &str, title: &str| json!({ "type": "string", "const": value, "title": title });
    let one = json!({ "type": "string", "anyOf": [option("1", "One"), option("2", "Two")], "enum": ["1", "2"] });
    let many = json!({ "type": "array", "items": one, "uniqueItems": true });
    let options = "<option value=1>One<option value=2 disabled>Two</select>";
    let boxes = |kind: &str| {
        format!(
            "<label><input type={kind} name=@ value=1>One</label><label><input type={kind} name=@ value=2>Two</label>"
        )
    };
    let mut rows: Vec<(String, Value)> = [
        ("<input name=@ pattern=a+ maxlength=3 placeholder=P value=V>", json!({ "type": "string", "pattern": "a+" })),
        ("<textarea name=@ required></textarea>", string.clone()),
        (
            "<input name=@ type=number min=1 max=9>",
            json!({ "type": "number", "minimum": 1, "maximum": 9, "multipleOf": 1 }),
        ),
        ("<input name=@ type=number step=any>", json!({ "type": "number" })),
        ("<input name=@ type=range>", json!({ "type": "number", "minimum": 0, "maximum": 100, "multipleOf": 1 })),
        ("<input name=@ type=month>", json!({ "type": "string", "format": "^[0-9]{4}-(0[1-9]|1[0-2])$" })),
        ("<input name=@ type=checkbox>", json!({ "type": "boolean" })),
        ("<input name=@ type=hidden toolparamdescription=Kept>", json!({ "type": "string", "description": "Kept" })),
        ("<label>Labelled <input name=@></label>", json!({ "type": "string", "description": "Labelled" })),
        ("<input name=@ aria-description=Said>", json!({ "type": "string", "description": "Said" })),
        ("<input name=@ title=T aria-label=L style=display:none>", string.clone()),
        ("<input name=@ type=hidden>", Value::Null),
        ("<input name=@ type=file>", Value::Null),
        ("<input name=@ disabled>", Value::Null),
        ("<input name=@ readonly><input>", Value::Null),
        ("<input name=@><input name=@>", Value::Null),
        ("<button name=@></button>", Value::Null),
        ("<output name=@></output>", Value::Null),
    ]
    .map(|(html, schema)| (html.to_owned(), schema))
    .into();
    rows.extend(
        ["email", "url", "tel", "search", "password"]
            .map(|kind| (format!("<input name=@ type={kind}>"), string.clone())),
    );
    rows.extend([(format!("<select name=@>{options}"), one.clone()), (boxes("radio"), one)]);
    rows.extend([(format!("<select name=@ multiple>{options}"), many.clone()), (boxes("checkbox"), many)]);
    let pickers = ["date", "time", "datetime-local", "week", "color"];
    let mut html: String = rows.iter().enumerate().map(|(n, (html, _))| html.replace('@', &format!("p{n}"))).collect();
    html.extend(pickers.map(|kind| format!("<input name={kind} type={kind}>")));
    stage.open(&form("all", "", &html)).await;

    let schema = schema_of(stage, "all").await;
    for (n, (html, wanted)) in rows.iter().enumerate() {
        assert_eq!(schema["properties"][format!("p{n}")], *wanted, "{html}");
    }
    for kind in pickers {
        let format = schema["properties"][kind]["format"].as_str().unwrap();
        assert!(if kind == "date" { format == "date" } else { format.starts_with('^') }, "{kind}: {format}");
    }
    assert_eq!(schema["required"], json!(["p1"]));
}

async fn forms_become_tools(stage: &Stage) {
    let closed = format!(
        "<div id=host></div><script>host.attachShadow({{ mode: 'closed' }}).innerHTML = '{}'</script>",
        form("closed", "", "<input name=q>")
    );
    let duds = "<form toolname=mute></form><form toolname='a b' tooldescription=Bad></form><form toolname=unseen tooldescription=Again></form>";
    stage.open(&[&form("unseen", "hidden id=f", ""), &closed, duds].concat()).await.never_says("Again");
    assert_eq!(stage.names().await, ["closed", "unseen"]);
    stage.call("closed", json!({ "q": "inside" })).await.is("verified").says(r#""q" holds "inside""#);
    stage
        .site
        .ask("f.insertAdjacentHTML('afterbegin', '<input name=added>'); new Promise(done => setTimeout(done))")
        .await;
    stage.run("unseen").await.has_code("stale").says("added");
}

async fn input_is_checked_and_sent(stage: &Stage) {
    let fields = "<input name=q required><input name=kept value=old><input name=day type=date><input name=n type=number><input name=pin type=password>
        <select name=size><option>S<option>M<option disabled>L</select><input type=checkbox name=gift>
        <input type=checkbox name=tag value=a checked><input type=checkbox name=tag value=b><input type=radio name=by value=air><input type=radio name=by value=sea>";
    stage.page("/saved", "<h1>Saved</h1>");
    stage.open(&form("save", "toolautosubmit method=post action=/saved", fields)).await;
    for (input, outcome, code, wanted) in [
        (json!({ "q": "a", "zz": 1 }), "refused", "invalid_input", "takes no zz"),
        (json!({ "q": "a", "size": "XL" }), "refused", "invalid_input", "size must be"),
        (json!({ "q": "a", "n": "many" }), "refused", "invalid_input", "n must be"),
        (json!({ "q": "a", "day": "soon" }), "refused", "invalid_input", "day"),
        (json!({ "q": "a", "size": "L" }), "refused", "disabled", "size"),
        (json!({ "q": "" }), "failed", "invalid_form", "q: Please fill"),
    ] {
        stage.call("save", input).await.is(outcome).has_code(code).says(wanted);
    }
    assert!(stage.site.posts().is_empty());
    let input = json!({ "q": "a", "day": "2027-01-02", "n": 4, "pin": "hunter2222", "size": "M", "gift": true, "tag": ["b"], "by": "sea" });
    stage.call("save", input).await.is("delivered").says("Saved").never_says("hunter2222");
    assert_eq!(
        stage.site.posts()[0].body,
        "q=a&kept=old&day=2027-01-02&n=4&pin=hunter2222&size=M&gift=on&tag=b&by=sea"
    );
}

async fn handlers_give_the_result(stage: &Stage) {
    let rows = [
        (
            "event.respondWith(fetch('/api/slow?ms=50').then(() => ({ agent: event.agentInvoked })))",
            "",
            r#"> {"agent":true}"#,
        ),
        ("event.respondWith(Promise.reject(new Error('Full')))", "tool_error", "Error: Full"),
        ("document.body.append('Handled')", "", "Handled"),
    ];
    let forms = rows.iter().enumerate().map(|(n, (code, ..))| {
        form(&format!("h{n}"), &format!("toolautosubmit onsubmit=\"event.preventDefault(); {code}\""), "")
    });
    stage.open(&(forms.collect::<String>() + "<form toolname=bare tooldescription=Works.><input name=q></form>")).await;
    for (n, (_, code, wanted)) in rows.iter().enumerate() {
        stage.run(&format!("h{n}")).await.has_code(code).says(wanted);
    }
    stage.run("bare").await.has_code("tool_error").says("No submit button");
}

async fn submits_that_navigate(stage: &Stage) {
    let away = stage.site.other_url("/found");
    stage.page("/found", r#"<h1>Found</h1><script type="application/ld+json">{"hits":2}</script>"#);
    stage.site.handle("/away", move |_| std::future::ready(Redirect::to(&away)));
    stage.site.handle("/empty", |_| std::future::ready(StatusCode::NO_CONTENT));
    for (attributes, code, wanted) in [
        ("action=/found", "", r#"> [{"hits":2}]"#),
        ("action=/found method=post", "", "sent POST /found"),
        ("action=/found target=pane", "", "Found"),
        ("action=/missing", "http_error", "404"),
        ("action=/missing target=pane", "http_error", "in a frame"),
        ("action=/away method=post", "", "the form was submitted"),
        ("action=/empty method=post", "", "the form was submitted"),
        ("action=/found target=_blank", "", "New tab"),
    ] {
        stage.open(&(form("go", &format!("toolautosubmit {attributes}"), "") + "<iframe name=pane></iframe>")).await;
        stage.run("go").await.has_code(code).says(wanted);
    }
}

const RESPONDS: &str = "id=f onsubmit=\"event.preventDefault(); if (event.agentInvoked) event.respondWith('Booked for ' + this.guest.value)\"";

async fn a_waiting_form_answers_at_once(stage: &Stage) {
    let fields = "<input name=guest><input name=code oninput='value = value.slice(0, 2)'><input name=pin type=password><input name=mail type=email aria-label=Mail>";
    stage.open(&form("book", RESPONDS, fields)).await.says("[waits for submit]");
    stage.call("book", json!({ "code": "1234" })).await.has_code("mismatch").says(r#""code" holds "12""#);
    stage.call("book", json!({ "mail": "nope" })).await.says(r#"correct textbox "Mail" [ref="#);
    let filled = stage
        .call("book", json!({ "guest": "Test Guest", "pin": "q7z", "mail": "" }))
        .await
        .is("verified")
        .never_says("q7z");
    assert_eq!(filled.evidence("values")["guest"], "Test Guest");
    stage
        .agent
        .click(&filled.ref_of("to send it, click button \"Send\""))
        .await
        .says("page tool book has ended")
        .says("> Booked for Test Guest");
    stage.agent.click("button \"Send\"").await.never_says("page tool");

    stage.open(&form("order", "method=post action=/found", "<input name=item>")).await;
    let filled = stage.call("order", json!({ "item": "kettle" })).await;
    assert!(stage.site.posts().iter().all(|post| post.body != "item=kettle"));
    stage.agent.click(&filled.ref_of("to send it")).await.says(r#"> [{"hits":2}]"#);
    assert_eq!(stage.site.posts().last().unwrap().body, "item=kettle");
}

async fn a_waiting_form_ends_in_other_ways(stage: &Stage) {
    for (script, wanted) in [
        ("f.requestSubmit()", "> Booked for Test Guest"),
        ("f.reset()", "no longer waits"),
        ("f.remove()", "no longer waits"),
        ("f.insertAdjacentHTML('afterbegin', '<input name=more>')", "no longer waits"),
    ] {
        stage.open(&form("book", RESPONDS, "<input name=guest>")).await;
        stage.call("book", json!({ "guest": "Test Guest" })).await.is("verified");
        stage.site.ask(&format!("{script}; new Promise(done => setTimeout(done))")).await;
        stage.agent.snapshot().await.says(wanted);
    }
    stage.open(&form("book", RESPONDS, "<input name=guest>")).await;
    stage.run("book").await;
    stage.open("<h1>Elsewhere</h1>").await.says("page tool book has gone with its page");
}

async fn a_cancelled_call_leaves_its_form_filled_and_unsent(stage: &Stage) {
    let field = "<input name=guest oninput=\"fetch('/api/filled', { method: 'POST' })\">";
    stage.open(&form("hold", "id=f onsubmit=\"event.preventDefault(); self.sent = 1\"", field)).await;
    let call = stage.agent.send("page_tool", json!({ "name": "hold", "input": { "guest": "Test Guest" } })).await;
    stage.site.wait_for_post("/api/filled").await;
    call.cancel().await;
    stage.agent.call("browser_hover", json!({ "target": "input" })).await.succeeds();
    assert_eq!(stage.site.ask("[f.guest.value, self.sent ?? 0]").await, json!(["Test Guest", 0]));
}

async fn a_dropped_connection_is_uncertain(stage: &Stage) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let action = format!("toolautosubmit method=post action=http://{}/", listener.local_addr().unwrap());
    let server = tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(async move { connection.readable().await });
        }
    });
    stage.open(&form("lost", &action, "")).await;
    stage.run("lost").await.is("uncertain");
    server.abort();
}
