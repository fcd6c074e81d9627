//! Controls that the page draws itself are set in one call, or left as they were found.

use serde_json::json;

use super::{Bench, IMPATIENT};

/// `dropdown(box, labels)` has no ARIA at all. It draws eight options at a time, in a layer at the end of the body.
const DROPDOWN: &str = "<style>.box, .item { cursor: pointer; height: 24px; width: 200px } .item { position: absolute }
    .layer { position: absolute; background: white; height: 150px; width: 220px; overflow: auto }</style><script>
    function dropdown(box, labels) {
      box.onclick = () => {
        if ($('.layer')) return $('.layer').remove();
        const layer = Object.assign(document.createElement('div'), { className: 'layer' });
        const { left, bottom } = box.getBoundingClientRect();
        Object.assign(layer.style, { left: `${left}px`, top: `${bottom}px` });
        const draw = () => {
          const first = Math.floor(layer.scrollTop / 24);
          layer.querySelectorAll('.item').forEach(item => item.remove());
          layer.insertAdjacentHTML('beforeend', labels.slice(first, first + 8)
            .map((label, at) => `<div class=item style='top: ${(first + at) * 24}px'>${label}</div>`).join(''));
        };
        layer.innerHTML = `<div style='height: ${labels.length * 24}px'></div>`;
        layer.onscroll = draw;
        layer.onclick = ({ target }) => { note(box.textContent = target.textContent); layer.remove() };
        document.body.append(layer);
        draw();
      };
    }</script>";

#[tokio::test]
async fn a_dropdown_without_aria_is_opened_scrolled_and_read_back() {
    let bench = Bench::new().await;
    let page = format!(
        "{DROPDOWN}<div><p>City</p><div id=city class='box select-trigger'>Choose</div></div>
        <div id=fruit class=box>Fruit</div><button onclick=note('deleted')>Delete</button><script>
        dropdown(city, Array.from({{ length: 40 }}, (_, at) => `City ${{at + 1}}`));
        dropdown(fruit, ['Blood orange', 'Grapefruit'])</script>"
    );
    bench.show(&page).await.says("combobox \"City\"? [ref=");
    bench.fill(&[("field \"City\"", "City 35")]).await.is("verified");
    bench.select("#city", &["City 3"]).await.is("verified");
    bench.select("#city", &["City 41"]).await.has_code("no_option").says("has no option").says("… 10 more");
    bench.select("#fruit", &["Orange"]).await.has_code("no_option").says("\"Blood orange\"");
    assert_eq!(bench.ask("!!$('.layer')").await, false);
    bench.click("#fruit").await;
    bench.select("#fruit", &["Grapefruit"]).await.is("verified");
    bench.select("button \"Delete\"", &["Yes"]).await.is("refused");
    assert_eq!(bench.notes().await, json!(["City 35", "City 3", "Grapefruit"]));
}

#[tokio::test]
async fn remote_and_nested_options_are_reached() {
    let bench = Bench::new().await;
    bench.site.page("/search", "Ada Lovelace");
    let page = "<style>ul { position: absolute; margin: 0; background: white } li { cursor: pointer }</style>
        <div><label>Owner <input id=owner value=Grace></label><ul id=found></ul></div>
        <p style='margin-top: 80px'><button id=move aria-haspopup=menu>Move</button><script>
        owner.oninput = async () => {
          await fetch('/search');
          found.innerHTML = owner.value.startsWith('Ada') ? '<li><b>Ada Lovelace</b> <i>ada@example.test</i>' : '';
        };
        found.onclick = () => { note(owner.value = 'Ada Lovelace'); found.innerHTML = '' };
        const menu = (left, html) => document.body.insertAdjacentHTML('beforeend', `<ul role=menu style='left: ${left}px'>${html}</ul>`);
        const close = () => document.querySelectorAll('[role=menu]').forEach(each => each.remove());
        const pick = label => { note(label); close() };
        move.onclick = () => menu(0, `<li role=menuitem aria-haspopup=menu onclick=\"menu(150, '<li role=menuitem onclick=pick(2027)>2027')\">Archive`);
        onkeydown = close</script>";
    bench.show(page).await;
    bench.select("#owner", &["Linus"]).await.has_code("no_option").never_says("has no option");
    assert_eq!(bench.ask("owner.value").await, "Grace");
    bench.fill(&[("#owner", "Ada Lovelace")]).await.is("verified");
    bench.select("#move", &["2027"]).await.has_code("no_option").says("may have more").never_says("has no option");
    bench.select("#move", &["Archive", "2027"]).await.succeeds();
    assert_eq!(bench.notes().await, json!(["Ada Lovelace", 2027]));
}

#[tokio::test]
async fn a_drawn_slider_reaches_its_value_or_stays() {
    let bench = Bench::new().await;
    let page = "<div id=thumb role=slider tabindex=0 aria-label=Volume aria-valuemin=0 aria-valuemax=1000 aria-valuenow=20
        style='width: 20px; height: 20px'></div><input type=range id=plain max=10 value=3><script>thumb.onkeydown = ({ key }) =>
        thumb.ariaValueNow = Number(thumb.ariaValueNow) + { ArrowUp: 5, ArrowDown: -5, PageUp: 50, PageDown: -50 }[key]</script>";
    bench.show(page).await;
    bench.fill(&[("slider \"Volume\"", "735")]).await.is("verified");
    bench.type_into("#thumb", "1200").await.is("refused").says("from 0 to 1000");
    bench.type_into("#thumb", "702").await.is("failed").says("no step at 702");
    bench.type_into("#plain", "11").await.is("refused").says("from 0 to 10");
    assert_eq!(bench.ask("[thumb.ariaValueNow, plain.value]").await, json!(["735", "3"]));
}

#[tokio::test]
async fn dates_are_set_in_a_calendar_and_in_parts() {
    let bench = Bench::new().await;
    let calendar = "<label>Due <input id=due readonly value=2026-12-31></label><div id=sheet hidden style='position: absolute'></div>
        <script>let month = 11;
        const draw = () => {
          const title = new Date(2026, month).toLocaleString('en', { month: 'long', year: 'numeric' });
          const days = [30, ...Array.from({ length: 28 }, (_, at) => at + 1), 1];
          sheet.innerHTML = `<button onclick='month--; draw()'>‹</button>${title}<button onclick='month++; draw()'>›</button><p>`
            + days.map(day => `<button ${day === 7 ? 'disabled' : ''} onclick=pick(${day})>${day}</button>`).join('');
        };
        const pick = day => { due.value = new Date(Date.UTC(2026, month, day)).toISOString().slice(0, 10); sheet.hidden = true };
        due.onclick = () => { sheet.hidden = false; draw() };
        onkeydown = () => sheet.hidden = true</script>";
    bench.show(calendar).await;
    bench.type_into("#due", "2027-03-01").await.is("verified");
    bench.fill(&[("#due", "2027-02-07")]).await.is("failed").says("that day cannot be chosen");
    bench.type_into("#due", "tomorrow").await.has_code("read_only");
    assert_eq!(bench.ask("[due.value, sheet.hidden]").await, json!(["2027-03-01", true]));

    // Each part goes on from the digits that it was given since it got the focus, and Delete leaves it the rest.
    let parts = "<div role=group><span aria-valuemax=9999>2026</span>/<span aria-valuemax=12>12</span>/<span aria-valuemax=31>31</span></div>
        <script>for (const part of document.querySelectorAll('span')) {
          let typed = '';
          Object.assign(part, { role: 'spinbutton', contentEditable: true, onfocus: () => typed = '' });
          part.onbeforeinput = event => {
            event.preventDefault();
            part.textContent = typed = event.data ? typed + event.data : part.textContent.slice(0, -1);
          };
        }</script>";
    bench.show(parts).await;
    bench.type_into("span:first-child", "2027-03-09").await.is("verified");
    assert_eq!(bench.ask("$('div').textContent").await, "2027/03/09");
}

#[tokio::test]
async fn editors_that_keep_their_own_text_take_it_exactly() {
    let bench = Bench::new().await;
    let code = "if (a) {\n  b();\n}";
    let page = "<div id=query role=textbox tabindex=0 style='height: 40px'></div>
        <div style='position: relative; height: 200px'><textarea id=proxy style='width: 1px; padding: 0; border: 0'></textarea>
          <pre id=drawn style='position: absolute; inset: 0; margin: 0'>old</pre></div><script>
        const model = query.editContext = new EditContext({ text: 'old' });
        let isAll = false;
        const put = text => { drawn.textContent = isAll ? text : drawn.textContent + text; isAll = false };
        proxy.onkeydown = ({ key, ctrlKey, metaKey }) => isAll = key === 'a' && (ctrlKey || metaKey);
        proxy.oninput = () => { put(proxy.value.replaceAll('\\n', '\\n  ')); proxy.value = '' };
        proxy.onpaste = event => { event.preventDefault(); put(event.clipboardData.getData('text/plain')) };
        proxy.oncopy = event => event.clipboardData.setData('text/plain', isAll ? drawn.textContent : '')</script>";
    bench.show(page).await;
    bench.type_into("#query", "select 1").await.is("verified");
    bench.type_into("#proxy", code).await.is("verified");
    assert_eq!(bench.ask("[model.text, drawn.textContent]").await, json!(["select 1", code]));
}

#[tokio::test]
async fn enter_parts_paragraphs_only_in_a_block_editor() {
    let bench = Bench::new().await;
    let page = "<main><p role=document contenteditable aria-label=Block style='min-height: 2em'></p></main>
        <div id=chat contenteditable style='min-height: 2em'></div><script>
        onbeforeinput = event => {
          if (!event.data?.includes('\\n')) return;
          event.preventDefault();
          document.execCommand('insertText', false, event.data.replaceAll('\\n', ''));
        };
        onkeydown = event => {
          if (event.key !== 'Enter') return;
          event.preventDefault();
          if (event.target === chat) return note('sent');
          $('main').appendChild(event.target.cloneNode()).focus();
        }</script>";
    bench.show(page).await.says("textbox \"Block\" [ref=");
    bench.type_into("textbox \"Block\"", "Two\nlines").await.is("verified");
    assert_eq!(bench.ask("[...$('main').children].map(block => block.textContent)").await, json!(["Two", "lines"]));
    bench.type_into("#chat", "Two\nlines").await.is("failed");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn any_letter_is_a_key_and_many_lines_are_one_edit() {
    let bench = Bench::new().await;
    bench
        .show("<input onkeyup=note(event.key)><textarea oninput=note(value.length)></textarea><div contenteditable>old</div>")
        .await;
    bench.append("input", "áЖ€").await.is("verified");
    let long = "A line of text.\n".repeat(4000);
    bench.type_into("textarea", &long).await.is("verified");
    bench.type_into("div", long.trim()).await.is("verified");
    assert_eq!(bench.notes().await, json!(["á", "Ж", "€", long.len()]));
}

#[tokio::test]
async fn a_folder_is_uploaded_only_if_all_in_it_may_be() {
    let bench = Bench::with(IMPATIENT).await;
    for path in ["album/a.txt", "album/old/b.txt", "project/main.rs", "project/.env"] {
        bench.world.write(path, "text");
    }
    let page = "<input type=file id=folder webkitdirectory onchange='note([...files].map(file => file.webkitRelativePath).sort())'>
        <input type=file id=plain>";
    bench.show(page).await;
    let upload =
        async |target, path| bench.call("browser_file_upload", json!({ "target": target, "paths": [path] })).await;
    upload("#folder", "project").await.is("refused").says(".env");
    upload("#folder", "album/a.txt").await.is("refused").says("takes a folder");
    upload("#plain", "album").await.is("refused").says("takes no folder");
    upload("#folder", "album").await.is("verified");
    assert_eq!(bench.notes().await, json!([["album/a.txt", "album/old/b.txt"]]));
}

#[tokio::test]
async fn a_select_whose_options_are_drawn_anew_as_the_last_field_is_left_gets_its_choice() {
    let bench = Bench::new().await;
    let page = "<input aria-label=City onblur='language.innerHTML = language.innerHTML'>
        <select aria-label=Language id=language><option><option>German</select>";
    bench.show(page).await;
    bench.fill(&[("input", "Bern"), ("select", "German")]).await.is("verified");
    assert_eq!(bench.ask("language.value").await, "German");
}
