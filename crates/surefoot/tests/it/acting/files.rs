//! Uploads, downloads, and the edge of the project's folder.

use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::Bench;
use crate::support::{Answer, until};

const FLAG: &str = "--allow-unrestricted-file-access";
const INPUTS: &str = "<input type=file id=bare multiple><label>Photo <input type=file hidden></label>
    <input type=file id=behind hidden><button onclick=behind.click()>Attach</button>
    <button onclick=\"watch(Object.assign(document.createElement('input'), { type: 'file' })).click()\">Import</button>
    <button>Idle</button>
    <script>
      const watch = input => Object.assign(input, {
        async onchange() { const files = [...input.files]; input.value = ''; for (const file of files) note(await file.text()) },
      });
      document.querySelectorAll('input').forEach(watch);
    </script>";

async fn upload(bench: &Bench, target: Option<&str>, paths: &[&str]) -> Answer {
    bench.call("browser_file_upload", json!({ "target": target, "paths": paths })).await
}

fn saved(bench: &Bench, name: &str) -> Option<String> {
    std::fs::read_to_string(bench.world.workspace.join(".surefoot/output").join(name)).ok()
}

#[tokio::test]
async fn files_reach_every_kind_of_file_input() {
    let bench = Bench::new().await;
    bench.world.write("a.txt", "A");
    bench.world.write("docs/b.txt", "BB");
    bench.show(INPUTS).await;
    upload(&bench, Some("#bare"), &["a.txt", "docs/b.txt"]).await.is("verified").says("b.txt (2 bytes)");
    for target in ["text=Photo", "button \"Photo\"", "button \"Attach\"", "button \"Import\""] {
        upload(&bench, Some(target), &["a.txt"]).await.is("verified");
    }
    bench.click("button \"Attach\"").await.is("delivered").says("File chooser");
    upload(&bench, None, &["a.txt", "docs/b.txt"]).await.is("refused").says("one file");
    upload(&bench, None, &["docs/b.txt"]).await.is("verified").never_says("File chooser");

    upload(&bench, None, &["a.txt"]).await.is("refused").says("Pass target");
    upload(&bench, Some("button \"Idle\""), &["a.txt"]).await.is("failed").says("opened no file chooser");
    upload(&bench, Some("#bare"), &["missing.txt"]).await.is("refused").has_code("not_found");
    bench.click("button \"Attach\"").await.says("File chooser");
    upload(&bench, None, &[]).await.succeeds().never_says("File chooser");
    assert_eq!(bench.notes().await, json!(["A", "BB", "A", "A", "A", "A", "BB"]));
}

#[tokio::test]
async fn files_outside_the_project_take_a_flag() {
    let mut bench = Bench::new().await;
    let outside = bench.world.write(bench.world.outside().join("private.html"), "<h1>Private</h1>");
    let (path, address) = (outside.to_str().unwrap(), format!("file://{}", outside.display()));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, bench.world.workspace.join("link.html")).unwrap();
    let paths = [path, "../private.html"].into_iter().chain(cfg!(unix).then_some("link.html"));
    bench.show(INPUTS).await;
    for path in paths {
        upload(&bench, Some("#bare"), &[path]).await.is("refused").has_code("not_allowed").says(FLAG);
    }
    bench.call("browser_navigate", json!({ "url": address })).await.is("refused").has_code("not_allowed").says(FLAG);
    assert_eq!(bench.notes().await, json!([]));

    bench.agent = bench.world.agent_with(&[FLAG]).await;
    bench.show(INPUTS).await;
    upload(&bench, Some("#bare"), &[path]).await.is("verified");
    assert_eq!(bench.notes().await, json!(["<h1>Private</h1>"]));
    bench.call("browser_navigate", json!({ "url": address })).await.succeeds().says("heading \"Private\"");
}

#[tokio::test]
async fn a_download_is_reported_when_whole_and_overwrites_nothing() {
    let bench = Bench::new().await;
    bench.site.handle("/export", async |request| {
        let is_cut = request.query.contains_key("cut");
        let chunks = stream::iter(0..3).then(move |at| async move {
            tokio::time::sleep(Duration::from_millis(100)).await;
            if is_cut && at == 2 { Err(std::io::Error::other("cut")) } else { Ok("x".repeat(2000)) }
        });
        let name = format!("attachment; filename={}.csv", if is_cut { "broken" } else { "report" });
        ([("content-disposition", name), ("content-length", "6000".into())], Body::from_stream(chunks))
    });
    bench
        .show(
            "<a href=/export>Export</a> <a href=/export target=_blank>Aside</a> <a href=/export?cut>Broken</a>
            <a download='../../made.txt' href='data:text/plain,made'>Made</a>",
        )
        .await;
    for (link, name) in [("Export", "report.csv"), ("Export", "report-1.csv"), ("Aside", "report-2.csv")] {
        bench.click(&format!("link \"{link}\"")).await.is("delivered").says("6000 bytes").says(name);
        assert_eq!(saved(&bench, name).unwrap().len(), 6000);
    }
    bench.go("/export").await.succeeds().says("report-3.csv");
    bench.click("link \"Made\"").await.says("(4 bytes) to \".surefoot/output/");

    let mut told = bench.click("link \"Broken\"").await.text;
    until("word of the cut", async || {
        told.push_str(&bench.agent.snapshot().await.text);
        told.contains("cut short")
    })
    .await;
    assert_eq!(saved(&bench, "broken.csv"), None);
}

#[tokio::test]
async fn a_pdf_is_saved_with_the_pages_cookies() {
    let bench = Bench::new().await;
    bench.site.handle("/invoice.pdf", async |request| {
        let cookie = request.headers.get("cookie").map_or("", |cookie| cookie.to_str().unwrap());
        ([("content-type", "application/pdf")], format!("%PDF-1.4 {cookie}"))
    });
    bench.show("<a href=/invoice.pdf>Invoice</a><script>document.cookie = 'user=7'</script>").await;
    bench.click("link \"Invoice\"").await.is("delivered").says("Downloaded");
    assert_eq!(saved(&bench, "invoice.pdf").as_deref(), Some("%PDF-1.4 user=7"));
    bench.go("/invoice.pdf").await.succeeds().says("invoice-1.pdf");
}
