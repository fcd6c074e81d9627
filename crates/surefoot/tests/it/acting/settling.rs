//! A reply waits for the action's own work, and for nothing else.

use super::{Bench, IMPATIENT};

#[tokio::test]
async fn the_reply_holds_the_end_of_what_the_action_began() {
    let bench = Bench::new().await;
    bench.site.handle("/lazy.js", async |_| ([("content-type", "text/javascript")], "export default 1"));
    bench.site.handle("/stream", async |_| {
        let chunks = futures_util::StreamExt::then(futures_util::stream::iter(["a", "b", "c"]), async |chunk| {
            tokio::time::sleep(std::time::Duration::from_millis(80)).await;
            Ok::<_, std::convert::Infallible>(chunk)
        });
        ([("content-type", "application/json")], axum::body::Body::from_stream(chunks))
    });
    for work in [
        "await fetch('/api/a?ms=100'); await (await fetch('/api/b?ms=100')).json(); await fetch('/api/c?ms=100'); done()",
        "for (let page = 1; page < 5; page++) await fetch(`/api/list?ms=60&page=${page}`); done()",
        "const request = new XMLHttpRequest(); request.open('GET', '/api/a?ms=200'); request.onload = () => setTimeout(done, 100); request.send()",
        "setTimeout(() => requestAnimationFrame(() => setTimeout(done, 150)), 150)",
        "await import('/lazy.js'); await fetch('/api/a?ms=100'); done()",
        "document.head.append(Object.assign(document.createElement('script'), { src: '/lazy.js', type: 'module', onload: () => setTimeout(done, 100) }))",
        "for (const type of ['text/plain', '']) { const script = Object.assign(document.createElement('script'), { src: '/lazy.js', type }); if (type) panel.append(script) } done()",
        "const reader = (await fetch('/stream')).body.getReader(); while (!(await reader.read()).done); done()",
        "panel.ontransitionend = done; panel.style.opacity = 1",
        "await panel.animate({ translate: ['0', '90px'] }, 200).finished; done()",
        "document.startViewTransition(done)",
        "await scheduler.postTask(() => {}, { delay: 150 }); done()",
    ] {
        bench
            .show(&format!(
                "<button onclick=work()>Go</button><p id=panel style='opacity: 0; transition: opacity .2s'>Panel</p><output></output>
                <script>const done = () => $('output').value = 'Finished'; async function work() {{ {work} }}</script>"
            ))
            .await;
        println!("{work}");
        bench.click("button \"Go\"").await.is("delivered").says("Finished").never_says("pending");
    }
    bench
        .show(
            "<input><ul></ul><script>
              let timer;
              $('input').oninput = ({ target }) => {
                clearTimeout(timer);
                timer = setTimeout(async () => {
                  await fetch('/api/search?ms=150');
                  $('ul').innerHTML = `<li>Hits for ${target.value}`;
                }, 400);
              };
            </script>",
        )
        .await;
    bench.type_into("input", "kettle").await.is("verified").says("Hits for kettle");
    bench.append("input", "s").await.is("verified").says("Hits for kettles");
}

#[tokio::test]
async fn what_was_going_on_anyway_is_not_waited_for() {
    // Were any of it waited for, the reply would call it pending.
    let bench = Bench::new().await;
    let long_poll = bench.site.gate("/api/long");
    bench
        .show(
            "<style>@keyframes spin { to { rotate: 1turn } }</style><p style='animation: spin 1s infinite'>Live</p>
            <p id=clock></p><button onclick=\"post('/api/save').then(() => $('output').value = 'Saved')\">Save</button><output></output>
            <script>
              setInterval(() => clock.textContent = Date.now(), 30);
              (function frame() { requestAnimationFrame(frame) })();
              (async function poll() { await post('/api/poll?ms=40'); setTimeout(poll, 40) })();
              setTimeout(() => fetch('/api/long'), 400);
            </script>",
        )
        .await;
    long_poll.reached().await;
    let answer = bench.click("button \"Save\"").await.is("delivered").says("Saved").never_says("pending");
    assert_eq!(answer.receipt["writes"].as_array().unwrap().len(), 1, "{answer:?}");

    bench.show("<button onclick='(function tick() { setTimeout(tick, 50); requestAnimationFrame(() => {}) })()'>Start</button>").await;
    bench.click("button \"Start\"").await.is("delivered").never_says("pending");
}

#[tokio::test]
async fn what_outlasts_the_wait_is_named() {
    let bench = Bench::with(IMPATIENT).await;
    let _held = bench.site.gate("/api/report");
    bench.show("<button onclick=\"fetch('/api/report')\">Load</button><button onclick='setTimeout(() => {}, 4000)'>Later</button>").await;
    bench.click("button \"Later\"").await.is("delivered").says("timer of 4.0 s");
    bench.click("button \"Load\"").await.is("delivered").says("still pending: GET /api/report");
}

#[tokio::test]
async fn a_rejected_write_has_failed_whatever_the_page_says() {
    let bench = Bench::new().await;
    bench
        .show(
            "<button onclick=\"$('output').value = 'Saved!'; post('/api/save?ms=100&status=422')\">Save</button><output></output>
            <button onclick=\"flash.textContent = 'Copied'; setTimeout(() => flash.textContent = '', 200)\">Copy</button>
            <p id=flash role=status></p>",
        )
        .await;
    bench.click("button \"Save\"").await.is("failed").has_code("write_rejected").says("422");
    bench.click("button \"Copy\"").await.is("delivered").says("Copied");
}

#[tokio::test]
async fn a_long_computation_that_yields_is_waited_for() {
    let bench = Bench::with(&["--timeout-action", "20000"]).await;
    let work = "for (const [ms, pause] of [[1600, setTimeout], [300, requestIdleCallback]])
        for (const end = Date.now() + ms; Date.now() < end; ) await new Promise(done => pause(done))";
    bench
        .show(&format!(
            "<button onclick='(async () => {{ {work}; out.textContent = `Indexed` }})()'>Index</button><p id=out>"
        ))
        .await;
    bench.click("button \"Index\"").await.says("Indexed");
}

#[tokio::test]
async fn a_workers_script_is_not_waited_for_in_vain() {
    let bench = Bench::new().await;
    bench.site.handle("/worker.js", async |_| ([("content-type", "text/javascript")], ""));
    for kind in ["SharedWorker", "Worker"] {
        let start = format!("new {kind}('/worker.js?' + Math.random())");
        let page = format!("<button onclick=\"{start}\">Go</button><script>{start}</script>");
        bench.show(&page).await.never_says("worker.js");
        bench.click("button \"Go\"").await.is("delivered").never_says("worker.js");
    }
}

#[tokio::test]
async fn a_new_page_that_shows_nothing_is_given_time_to_start() {
    let bench = Bench::with(&["--timeout-action", "20000"]).await;
    bench.site.handle("/app.js", async |_| {
        ([("content-type", "text/javascript")], "setTimeout(() => document.body.innerHTML = '<h1>Started</h1>', 900)")
    });
    bench.show("<div></div><script src=/app.js></script>").await.says("Started");
}

#[tokio::test]
async fn a_new_page_that_works_long_before_it_shows_is_still_waited_for() {
    let bench = Bench::with(&["--timeout-action", "4000"]).await;
    let script = "setTimeout(() => {
        for (const began = Date.now(); Date.now() < began + 4200;);
        setTimeout(() => document.body.innerHTML = '<h1>Started</h1>', 1200);
    }, 100)";
    bench.site.handle("/app.js", move |_| std::future::ready(([("content-type", "text/javascript")], script)));
    bench.show("<div></div><script src=/app.js></script>").await.says("Started");
}

#[tokio::test]
async fn a_page_that_never_shows_anything_is_not_waited_for_without_end() {
    let bench = Bench::with(IMPATIENT).await;
    bench.site.handle("/app.js", async |_| ([("content-type", "text/javascript")], ""));
    bench.show("<div></div><script src=/app.js></script>").await.says("shows nothing");
}
