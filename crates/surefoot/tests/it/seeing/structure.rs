//! What a snapshot reaches: frames, shadow roots, slots, and controls that have no role.

use serde_json::json;

use super::{Stage, repeated};
use crate::support::refs_in;

fn button(name: &str) -> String {
    format!(r#"<button onclick="fetch('/api/press', {{ method: 'POST', body: '{name}' }})">{name}</button>"#)
}

async fn presses(stage: &Stage, target: &str, name: &str) {
    stage.click(target).await;
    assert_eq!(stage.site.posts().last().unwrap().body, name);
}

#[tokio::test]
async fn frames_of_every_kind_are_shown_in_place_and_searched() {
    let stage = Stage::new().await;
    stage.site.page("/near", &button("Near"));
    stage.site.page("/inner", &format!("{}<p>Refunds take nine days</p>", button("Inner")));
    stage.site.page("/far", &format!("{}<iframe src='{{site}}/inner'></iframe>", button("Far")));
    stage.site.page("/unseen", "<p>Refunds are a secret</p>");
    let page = stage
        .show(&format!(
            "<iframe src=/near></iframe><iframe title=Far height=300 src='{{other}}/far'></iframe><p>Between</p>
        <iframe srcdoc=\"{}\"></iframe><iframe hidden src=/unseen></iframe>",
            button("Written").replace('"', "&quot;")
        ))
        .await;
    let page = page.never_says("secret").says("\n    - button \"Inner\"");
    let places = ["Near", "button \"Far", "Inner", "Between", "Written"].map(|text| page.text.find(text).unwrap());
    assert!(places.is_sorted(), "{}", page.text);
    for name in ["Near", "Far", "Inner", "Written"] {
        presses(&stage, &page.ref_of(&format!("button \"{name}")), name).await;
    }
    stage.find("how long does a refund take").await.says("nine days").never_says("secret");
    stage.read(json!({ "target": page.ref_of("iframe \"Far") })).await.says("> Far");
    stage.call("browser_wait_for", json!({ "text": "nine days" })).await.is("verified");

    let many = stage.show(&repeated(14, |n| format!("<iframe height=30 srcdoc='Frame {n}.'></iframe>"))).await;
    let unopened = refs_in(&many.says("Frame 12.").text, "not opened");
    stage.snapshot_of(&unopened[1]).await.says("Frame 14.");
}

#[tokio::test]
async fn shadow_roots_open_or_closed_are_shown_with_their_slots_filled() {
    let stage = Stage::new().await;
    let page = stage.show(&format!(
        "<div id=a></div><div id=b></div>
        <div>\n <template shadowrootmode=closed>{}</template>\n</div>
        <name-card><template shadowrootmode=closed>{}<slot></slot></template><p>Light</p></name-card>
        <div><template shadowrootmode=open><p>First <slot name=x></slot> <slot name=y>fallback</slot></p><slot></slot></template>
          <p>Last</p><b slot=x>second</b><b slot=nowhere>Unslotted</b></div>
        <script>a.attachShadow({{ mode: 'open' }}).innerHTML = `{}`;
          const outer = b.attachShadow({{ mode: 'closed' }}); outer.innerHTML = `{}<p>Sealed words</p><div></div>`;
          outer.lastChild.attachShadow({{ mode: 'closed' }}).innerHTML = `{}`</script>",
        button("Declared"), button("Custom"), button("Open"), button("Closed"), button("Nested"),
    )).await;
    let page = page.says("First second fallback\n- paragraph: Last").says("Light").never_says("Unslotted");
    for name in ["Open", "Closed", "Nested", "Declared", "Custom"] {
        presses(&stage, &page.ref_of(&format!("\"{name}\"")), name).await;
    }
    stage.find("sealed").await.says("Sealed words");
    stage.read(json!({})).await.says("Sealed words").says("First second fallback");
    stage.call("browser_wait_for", json!({ "text": "Sealed words" })).await.is("verified");
}

#[tokio::test]
async fn a_clickable_card_with_no_role_gets_one_ref() {
    let stage = Stage::new().await;
    let page = stage
        .show(
            "<div style='cursor:pointer'><b>Pointer</b><div><span>card</span></div></div>
        <div id=heard><b>Listener</b> <span>card</span></div><div tabindex=0><b>Focus</b> <span>card</span></div>
        <div aria-haspopup=true><b>Popup</b> card</div><div aria-haspopup=false><b>Plain</b> text</div>
        <script>heard.addEventListener('click', () => fetch('/api/press', { method: 'POST', body: 'heard' }))</script>",
        )
        .await;
    assert_eq!(refs_in(&page.text, "").len(), 4, "{}", page.text);
    assert_eq!(refs_in(&page.text, "\"(Pointer|Listener|Focus|Popup) card\"").len(), 4, "{}", page.text);
    presses(&stage, &page.ref_of("Listener"), "heard").await;

    let menu = "<div tabindex=0><ul role=menu><li aria-haspopup=true>Recent<li role=menuitem>Close</ul></div>";
    let page = stage.show(menu).await;
    assert_eq!(refs_in(&page.text, "listitem.*Recent").len(), 1, "{}", page.text);
}
