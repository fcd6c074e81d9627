//! What an agent is told of a bad call, and of a page that does not do as asked.

use serde_json::json;

use super::{Sheet, impatient_world};
use crate::support::Site;

const CONTROLS: &str = r#"<h1>Order</h1><button id=go>Go</button><button id=off disabled>Off</button>
    <input id=total aria-label=Total readonly value=9><button id=unseen hidden>Unseen</button>
    <input id=age aria-label=Age type=number><input id=zip aria-label=Zip maxlength=3><input id=pass aria-label=Password type=password>
    <input id=gone aria-label=Coupon onblur="value = ''"><input id=file aria-label=Receipt type=file>
    <input id=level aria-label=Level type=range max=10><input id=gift aria-label=Gift type=checkbox>
    <input id=post aria-label=Post type=radio checked>
    <select id=size aria-label=Size><option>Small<option disabled>Medium<option>Large</select>
    <ul><li>Alpha <button>Delete</button><li>Beta <button>Delete</button></ul>
    <style>@keyframes slide { to { transform: translateX(300px) } }</style><button id=moving style="animation: slide 600s">Moving</button>
    <button id=ask onclick="confirm('Really?')">Ask</button>
    <button id=cover onclick="cookies.showModal()">Cover</button><dialog id=cookies aria-label=Cookies><button>Accept</button></dialog>"#;

const SENDING: &str = r#"<h1>Post</h1><script>const post = path => fetch(path, { method: 'POST', body: 'x' })</script>
    <button id=reject onclick="post('/api/reject?status=422')">Reject</button>
    <button id=break onclick="post('/api/break?status=500')">Break</button>
    <button id=save onclick="post('/api/save')">Save</button>
    <form method=post action=/api/form><input id=mail aria-label=Mail><button id=send>Send</button></form>
    <script>mail.setCustomValidity('Give an address')</script>"#;

const LIST: &str = r#"<table><tr><th>Order<tr><td>1<tr><td>2</table><button id=idle>More</button><button id=delete>Delete</button>
    <button id=writes onclick="fetch('/api/seen', { method: 'POST', body: '{&quot;upTo&quot;:2}' }).catch(() => {})">Next</button>"#;

const TOOLS: &str = r#"<h1>Shop</h1><script>document.modelContext.registerTool({
    name: 'find_books', description: 'Finds books.', execute: () => { throw new Error('The index is down') },
    inputSchema: { type: 'object', required: ['title'], properties: { title: { type: 'string' } } },
})</script>"#;

const NAMES_AND_SHAPES: &str = r##"
    browser_snapshot {}
    browser_clik {}
    browser_tab_list {}
    browser_run_code {}
    browser_start_tracing {}
    browser_video_chapter {}
    browser_start_recording {}
    browser_highlight {}
    browser_resume {}
    browser_install {}
    browser_screen_type {}
    browser_cookie_list {}
    browser_click {}
    browser_click {"targt":"#go"}
    browser_click {"target":"#go","button":"top"}
    toolbox {"name":"mve"}
    batch {"calls":[]}
    batch {"calls":[{"click":"#go"},{"clik":"#go"}]}
    batch {"calls":[{"click":"#go","times":0}]}
    batch {"calls":[{"click":"#go","times":100000}]}
    batch {"calls":[{"name":"batch","arguments":{"calls":[]}}]}
    browser_navigate {"url":"http://"}
    browser_navigate {"url":"chrome://settings"}
    browser_navigate {"url":"file://{root}/outside.html"}
    browser_tabs {"action":"select"}
    browser_tabs {"action":"list","isolatedContext":"a"}
    site_forget {}
    site_scan {"url":"about:blank"}
"##;

const VALUES: &str = r##"
    ~ browser_navigate {"url":"{site}/controls"}
    browser_tabs {"action":"select","index":9}
    browser_snapshot {"tab":"t999"}
    browser_snapshot {"maxBytes":5}
    browser_click {"target":" "}
    browser_click {"target":"getByColour('red')"}
    browser_click {"target":"getByRole('button"}
    browser_click {"target":"#go","resend":"yes"}
    browser_click {"target":"#go","idempotencyKey":""}
    browser_click {"target":"#go","expect":"shows('a'"}
    browser_click {"target":"#go","expect":"show('a')"}
    browser_click {"target":"#go","expect":"Saved"}
    browser_click {"target":"#go","expect":"text('h1')"}
    browser_click {"target":"#go","expect":"count('li') == '2'"}
    browser_click {"target":"#go","expect":"shows('a', 'b')"}
    browser_click {"target":"#go","expect":"url.matches('(')"}
    browser_press_key {"key":"Entr"}
    browser_press_key {"key":"Hyper+a"}
    browser_fill_form {"fields":[]}
    browser_find {}
    browser_find {"text":" "}
    browser_find {"regex":"/(/"}
    browser_read {"attribute":"id"}
    browser_read {"offset":99999999}
    browser_wait_for {}
    browser_wait_for {"text":" "}
    browser_scroll {"screens":0}
    browser_resize {"width":400}
    browser_resize {"device":"iPhon 15"}
    browser_emulate_media {}
    browser_check {"widths":[1]}
    browser_check {"baseline":"home.jpg"}
    browser_check {"baseline":"text.png"}
    browser_take_screenshot {"filename":"page.gif"}
    browser_take_screenshot {"target":"#go","fullPage":true}
    browser_take_screenshot {"filename":"../page.png"}
    browser_take_screenshot {"filename":".hidden/page.png"}
    browser_take_screenshot {"filename":"text.png"}
    browser_take_screenshot {"filename":"notes.txt/page.png"}
    browser_collect {"target":"ul","filename":"rows.txt"}
    browser_collect {"target":"ul","filename":"rows.csv","maxPages":0}
    browser_file_upload {"paths":["notes.txt"]}
    browser_file_upload {"target":"#file","paths":["lost.txt"]}
    browser_file_upload {"target":"#file","paths":[".hidden.txt"]}
    browser_file_upload {"target":"#file","paths":["notes.txt","text.png"]}
    browser_drop {"target":"#go"}
    browser_network_request {"index":999}
    browser_start_video {"fps":0}
    browser_stop_video {}
    browser_evaluate {"function":"() => 1","expect":"true"}
    page_tool {"name":"a","find":"b"}
"##;

const CONTROL_CALLS: &str = r##"
    browser_click {"target":"#nothing"}
    browser_click {"target":"e9999"}
    browser_click {"target":"text=Delete"}
    browser_click {"target":"#off"}
    browser_click {"target":"#unseen"}
    browser_click {"target":"#moving"}
    browser_type {"target":"#total","text":"1"}
    browser_type {"target":"#go","text":"x"}
    browser_type {"target":"#gift","text":"x"}
    browser_type {"target":"#file","text":"x"}
    browser_type {"target":"#age","text":"ten"}
    browser_type {"target":"#age","text":"1\n"}
    browser_type {"target":"#zip","text":"94110"}
    browser_fill_form {"fields":[{"target":"#gone","value":"SALE"}]}
    browser_fill_form {"fields":[{"target":"#gift","value":"maybe"}]}
    browser_fill_form {"fields":[{"target":"#post","value":"false"}]}
    browser_fill_form {"fields":[{"target":"#level","value":"11"}]}
    browser_select_option {"target":"#size","values":["Huge"]}
    browser_select_option {"target":"#size","values":["Medium"]}
    browser_select_option {"target":"#size","values":["Small","Large"]}
    browser_select_option {"target":"#go","values":["Small"]}
    browser_verify_value {"target":"#pass","type":"textbox","value":"x"}
    browser_wait_for {"text":"Ready","time":0.1}
    browser_evaluate {"function":"() => document.querySelector('#go').click()"}
    browser_evaluate {"function":"() => { throw 'No such order' }"}
    browser_handle_dialog {"accept":true}
    ~ browser_click {"target":"#ask"}
    browser_click {"target":"#go"}
    ~ browser_handle_dialog {"accept":false}
    ~ browser_click {"target":"#cover"}
    browser_click {"target":"#go"}
"##;

const OUTCOMES: &str = r##"
    browser_navigate {"url":"{site}/missing"}
    browser_navigate {"url":"{site}/broken"}
    ~ browser_navigate {"url":"{site}/sending"}
    browser_click {"target":"#send"}
    browser_click {"target":"#reject"}
    browser_click {"target":"#break"}
    browser_click {"target":"#break"}
    browser_click {"target":"#save","expect":"shows('Saved')","idempotencyKey":"first"}
    browser_click {"target":"#reject","idempotencyKey":"first"}
    ~ browser_navigate {"url":"{site}/list"}
    browser_collect {"target":"table","filename":"a.csv","next":"#delete"}
    browser_collect {"target":"table","filename":"b.csv","next":"#writes"}
    browser_collect {"target":"table","filename":"c.csv","next":"#idle"}
    ~ browser_navigate {"url":"{site}/tools"}
    page_tool {"name":"find_book"}
    page_tool {"name":"find_books","input":{"titel":"Emma"}}
    page_tool {"name":"find_books","input":{"title":"Emma"}}
"##;

#[tokio::test]
async fn bad_arguments_and_controls_that_cannot_be_used() {
    let (world, site) = (impatient_world(), Site::serve(&[("/controls", CONTROLS)]).await);
    for name in ["notes.txt", "text.png", ".hidden.txt"] {
        world.write(name, "Notes");
    }
    let agent = world.agent().await;
    let mut arguments = Sheet::new("arguments", &world).at(&site);
    arguments.calls(&agent, NAMES_AND_SHAPES).await;
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    arguments.answer("toolbox, with lists nested 70 deep", &agent.call("toolbox", json!({ "name": deep })).await);
    arguments.calls(&agent, VALUES).await;

    let mut controls = Sheet::new("controls", &world).at(&site);
    let page = agent.snapshot().await;
    let (go, beta) = (page.ref_of(r#"button "Go""#), page.ref_of("Beta"));
    controls.calls(&agent, CONTROL_CALLS).await;
    site.ask("cookies.close(), document.querySelector('ul').remove(), 0").await;
    controls.answer("browser_click, on a ref whose row has gone", &agent.click(&beta).await);
    agent.open(&site.url("/controls")).await;
    controls.answer("browser_click, on a ref of an earlier page", &agent.click(&go).await);
    arguments.compare();
    controls.compare();
}

#[tokio::test]
async fn what_a_site_turns_down_or_leaves_in_doubt() {
    let broken = "<script>throw new Error('No settings')</script>";
    let site = Site::serve(&[("/broken", broken), ("/sending", SENDING), ("/list", LIST), ("/tools", TOOLS)]).await;
    let world = impatient_world();
    let agent = world.agent().await;
    let mut sheet = Sheet::new("outcomes", &world).at(&site);
    // Bound and never listening, so that no other test can take the port.
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind(([127, 0, 0, 1], 0).into()).unwrap();
    sheet.calls(&agent, &format!(r#"browser_navigate {{"url":"http://{}/"}}"#, unused.local_addr().unwrap())).await;
    sheet.calls(&agent, OUTCOMES).await;
    sheet.compare();
}
