//! Documents that break a careless reader.

use axum::http::header::CONTENT_TYPE;
use serde_json::json;

use super::Stage;

#[tokio::test]
async fn half_a_character_is_replaced_and_no_cut_makes_one() {
    let stage = Stage::new().await;
    let page = stage
        .show(
            r"<p id=half></p><p id=long></p><button id=named></button><script>
        document.title = half.textContent = 'a\ud800b'; console.log('\ud800');
        long.textContent = named.textContent = 'x' + '\u{1f600}'.repeat(6000)</script>",
        )
        .await;
    let page = page.says("Title: a\u{fffd}b").says("paragraph: a\u{fffd}b").says("😀…");
    assert_eq!(page.text.matches('\u{fffd}').count(), 2, "{}", page.text);
    stage.read(json!({ "target": "#half" })).await.says("a\u{fffd}b");
    stage.evaluate("document.title").await.says("a\u{fffd}b");
    stage.read(json!({ "target": "#long" })).await.says("😀").never_says("\u{fffd}");
    stage.call("browser_find", json!({ "regex": "😀" })).await.says("😀").never_says("\u{fffd}");
}

#[tokio::test]
async fn fields_named_after_dom_members_break_nothing() {
    let stage = Stage::new().await;
    // Every member that a form has, as the name of a field in it, and a document's as the name of a picture.
    let page = stage.show(
        "<main><h1>Sign up</h1><form aria-label=Details><label>Town <input id=town></label><p>Plain words</p>
        <button type=button onclick=\"send('/api/save', { method: 'POST', body: field.value })\">Save</button></form><p>After</p></main>
        <script>const send = fetch.bind(window), field = town, form = town.form, fields = [], pictures = [];
        for (const name in form) fields.push(`<input type=hidden name=${name}>`);
        for (const name in document) pictures.push(`<img hidden name=${name}>`);
        form.insertAdjacentHTML('beforeend', fields.join(''));
        document.body.insertAdjacentHTML('beforeend', pictures.join(''))</script>",
    ).await;
    let page = page.says("form \"Details\"").says("Plain words").says("After");
    stage.snapshot_of(&page.ref_of("form")).await.says("Town").never_says("After");
    stage.find("plain words").await.says("Plain words");
    for format in ["text", "markdown", "html"] {
        stage.read(json!({ "format": format })).await.says("Town");
    }
    stage.agent.type_into(&page.ref_of("Town"), "Oslo").await.is("verified");
    stage.click("button \"Save\"").await;
    assert_eq!(stage.site.wait_for_post("/api/save").await.body, "Oslo");
}

#[tokio::test]
async fn documents_that_are_no_html_are_shown_searched_and_read() {
    let stage = Stage::new().await;
    let documents = [
        ("text/plain", "First line\nQuince jam"),
        ("application/json", r#"{"name": "Quince jam"}"#),
        ("application/xml", "<shelf><jar>Quince jam</jar></shelf>"),
        ("image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg'><text y='20'>Quince jam</text></svg>"),
        ("application/xhtml+xml", "<html xmlns='http://www.w3.org/1999/xhtml'><body><p>Quince jam</p></body></html>"),
    ];
    for (index, (kind, body)) in documents.into_iter().enumerate() {
        stage.site.handle(&format!("/{index}"), move |_| async move { ([(CONTENT_TYPE, kind)], body) });
        stage.agent.open(&stage.site.url(&format!("/{index}"))).await.says("Quince jam");
        stage.find("quince").await.says("Quince jam");
        stage.read(json!({})).await.says("Quince jam");
        stage.call("browser_wait_for", json!({ "text": "Quince jam" })).await.is("verified");
    }

    const ONE_PIXEL: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    stage.site.handle("/dot.gif", |_| async { ([(CONTENT_TYPE, "image/gif")], ONE_PIXEL) });
    stage.agent.open(&stage.site.url("/dot.gif")).await.says("- img \"dot.gif");
    stage.show("").await.says("The page shows nothing");
    stage.show("<p>Gone</p><script>document.documentElement.remove()</script>").await.says("The page shows nothing");
    stage.find("gone").await.says("No matches");

    stage
        .show(
            "<script>onload = () => { let at = document.body;
        for (let n = 0; n < 900; n++) at = at.appendChild(document.createElement('div'));
        at.innerHTML = '<p>Bedrock</p>' }</script>",
        )
        .await;
    stage.find("bedrock").await.says("paragraph").says("Bedrock");
    stage.read(json!({})).await.says("Bedrock");
}

#[tokio::test]
async fn a_box_with_no_height_hides_only_what_it_clips() {
    let stage = Stage::new().await;
    let page = stage
        .show(
            "<body style='overflow: hidden; margin: 0'><style>.shut { height: 0; overflow: hidden }</style>
            <div role=main style='position: absolute; inset: 0'><button onclick=\"this.after('Begun')\">Begin</button>
            <div class=shut><p>Folded</p><p style='position: fixed; top: 90px'>Floating</p></div>
            <div class=shut style='position: relative'><p style='position: absolute'>Clipped</p></div></div>",
        )
        .await;
    page.says("button \"Begin\"").says("Floating").never_says("Folded").never_says("Clipped");
    stage.click("button \"Begin\"").await.says("Begun");
    stage.call("browser_snapshot", json!({ "target": "main" })).await.is("refused").says("- main [ref=");
}

#[tokio::test]
async fn what_is_not_drawn_names_nothing() {
    let stage = Stage::new().await;
    let page = stage
        .show(
            "<style>a span::before { content: attr(data-text); display: block; height: 0; visibility: hidden }</style>
            <a href=/orders><span data-text=Orders>Orders</span></a>
            <button class=filter style='padding: 9px'><div hidden title='A tip in the closed menu'></div></button>",
        )
        .await;
    page.says("link \"Orders\"").says("button \"filter\"");
}
