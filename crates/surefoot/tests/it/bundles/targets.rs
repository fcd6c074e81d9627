//! Targets as Playwright writes them, and the checks of the `testing` bundle.

use serde_json::json;

use super::{IMPATIENT, start};

const PAGE: &str = r#"<ul><li>Milk <button id=milk>Add</button><li>Tea <em>new</em> <button id=tea>Add</button></ul>
    <form><input name=children hidden><label>City <input id=city value=Oslo></label><input type=submit id=send value=Send></form>
    <b data-qa=cart id=cart>Cart</b><input type=password id=word value=open-sesame>
    <div id=host><template shadowrootmode=open><i id=deep>Deep</i></template></div>
    <button disabled><span>Later</span></button><iframe title=Pay src="{other}/frame"></iframe>"#;

#[tokio::test]
async fn chains_find_one_element_or_say_why_not() {
    let flags = [&IMPATIENT[..], &["--test-id-attribute", "data-qa"]].concat();
    let (agent, _site, _world) = start(&flags, &[("/", PAGE), ("/frame", "<button id=framed>Add</button>")]).await;
    let id_of = async |target: &str| {
        let read = agent.call("browser_read", json!({ "target": target, "attribute": "id" })).await.succeeds();
        read.receipt["evidence"]["value"].clone()
    };
    for (target, wanted) in [
        ("getByRole('listitem').filter({ has: locator('em') }).getByRole('button', { name: 'add' })", "tea"),
        ("li:has-text(\"milk\") > button", "milk"),
        ("text=Milk >> xpath=button", "milk"),
        ("get_by_label(\"city\")", "city"),
        ("text=Send", "send"),
        ("GetByTestId(\"cart\")", "cart"),
        ("#host i", "deep"),
        ("getByTitle('Pay').contentFrame().getByText('Add')", "framed"),
        (&format!("{} >> button >> nth=-1", agent.ref_of("- list").await), "tea"),
    ] {
        assert_eq!(id_of(target).await, wanted, "{target}");
        let locator = agent.call("browser_generate_locator", json!({ "target": target })).await.succeeds();
        assert_eq!(id_of(locator.receipt["evidence"]["value"].as_str().unwrap()).await, wanted, "{}", locator.text);
    }
    agent.click("getByRole('button', { name: 'Add' })").await.has_code("ambiguous").says("Milk");
    agent.click("getByRole('button', { name: 'Remove' })").await.has_code("not_found").says("button \"Add\"");
    agent.click("getByText('Later')").await.has_code("disabled");
    for unusable in ["//li[", "getByText(/(/)", "getByRole('button'", "li:near(b)"] {
        agent.click(unusable).await.has_code("invalid_arguments");
    }
    let counted = json!({ "target": "#cart", "expect": "count('li >> role=button') == 2" });
    agent.call("browser_click", counted).await.succeeds().says("= 2");

    let verify = async |what: &str, arguments| agent.call(&format!("browser_verify_{what}"), arguments).await;
    verify("element_visible", json!({ "role": "textbox", "accessibleName": "City" })).await.says("Done");
    verify("text_visible", json!({ "text": "Coffee" })).await.has_code("mismatch");
    verify("list_visible", json!({ "target": "ul", "items": ["Milk", "Cart"] })).await.is("failed").says("\"Cart\"");
    verify("value", json!({ "target": "#city", "value": "Oslo" })).await.says("Done");
    verify("value", json!({ "target": "#word", "value": "open-sesame" })).await.is("refused");
}
