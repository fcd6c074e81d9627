//! A password reaches no reply and no file of ours.

use std::path::Path;

use serde_json::json;

use super::{Stage, repeated};

const FORM: &str = "<form action=/in><input id=word name=word type=password aria-label=Password value='VALUE'>
    <button type=button id=toggle onclick=\"word.type = 'text'\">Show</button><button id=enter>Enter</button></form>
    <p id=echo></p><p id=cut></p><a id=link>Link</a><table><tr><td id=cell></table><script>(word.oninput = () => {
      console.log(word.value);
      echo.textContent = cell.textContent = document.title = 'You typed ' + word.value;
      cut.textContent = 'x'.repeat(1988) + ' ' + word.value;
      link.href = '/check?word=' + encodeURIComponent(word.value);
    })()</script>";

#[tokio::test]
async fn a_password_never_appears_however_the_page_repeats_it() {
    let stage = Stage::new().await;
    stage.site.page("/in", "<h1>Welcome</h1>");
    let mut replies =
        vec![stage.show(&FORM.replace("VALUE", "first&amp;Kiwi  <p|ss>")).await.says("You typed (hidden)")];
    for is_typed in [false, true] {
        if is_typed {
            replies.push(stage.agent.type_into("#word", "second/Kiwi \"p&ss\" é").await.is("verified"));
        }
        let calls = [
            ("browser_snapshot", json!({})),
            ("browser_snapshot", json!({ "depth": 1, "maxBytes": 1000 })),
            ("browser_find", json!({ "text": "you typed" })),
            ("browser_find", json!({ "regex": "K.wi" })),
            ("browser_read", json!({})),
            ("browser_read", json!({ "format": "html" })),
            ("browser_read", json!({ "format": "table" })),
            ("browser_read", json!({ "format": "markdown" })),
            ("browser_read", json!({ "target": "#word", "attribute": "value" })),
            ("browser_evaluate", json!({ "function": "() => document.querySelector('input').value" })),
            ("browser_tabs", json!({ "action": "list" })),
            ("browser_click", json!({ "target": "#toggle" })),
        ];
        for (tool, arguments) in calls {
            replies.push(stage.call(tool, arguments).await.succeeds());
        }
    }
    replies.push(stage.click("#enter").await.says("word=(hidden)"));
    assert!(
        stage.site.requests().iter().any(|request| request.query.get("word").is_some_and(|word| word.contains("Kiwi")))
    );
    for reply in replies {
        reply.never_says("Kiwi");
    }
    assert_no_file_holds(&stage.world.home, b"Kiwi");
    assert_no_file_holds(&stage.world.workspace, b"Kiwi");
}

/// The browser's own profile keeps addresses, as any browser's does.
fn assert_no_file_holds(folder: &Path, secret: &[u8]) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("profiles") {
            assert_no_file_holds(&path, secret);
        } else if path.is_file() {
            assert!(
                !std::fs::read(&path).unwrap().windows(secret.len()).any(|part| part == secret),
                "{}",
                path.display()
            );
        }
    }
}

#[tokio::test]
async fn a_password_that_looks_like_a_ref_leaves_refs_and_labels_whole() {
    let stage = Stage::new().await;
    let buttons =
        repeated(120, |n| format!("<button onclick=\"fetch('/api/{n}', {{ method: 'POST' }})\">Phase2 {n}</button>"));
    stage.show(&format!("<input type=password aria-label=Password>{buttons}")).await;
    let page = stage.agent.snapshot().await;
    for number in [1, 120] {
        let reference = page.ref_of(&format!("Phase2 {number}\""));
        stage.agent.type_into("input", &reference).await.is("verified");
        let line = format!("button \"Phase2 {number}\" [ref={reference}]");
        stage.agent.snapshot().await.says(&line).says("]: (hidden)");
        stage.evaluate("document.querySelector('input').value").await.says("(hidden)");
        stage.click(&reference).await.says(&line);
        stage.site.wait_for_post(&format!("/api/{number}")).await;
    }
}
