//! Widgets that nobody here wrote: MUI and TipTap, filled knowing only what the replies say.

use std::path::Path;

use serde_json::json;

use super::Bench;
use crate::support::refs_in;

async fn bundle(entry: &str) -> Vec<u8> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let script = "require('esbuild').buildSync({ entryPoints: [process.argv[1]], bundle: true, minify: true, jsx: 'automatic' })";
    let mut node = tokio::process::Command::new("node");
    let output = node.args(["-e", script, entry]).current_dir(package.join("tests/it/acting")).output().await.unwrap();
    assert!(output.status.success(), "run `npm ci` first: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[tokio::test]
async fn a_form_of_library_components_reaches_the_server_with_the_right_values() {
    let (bench, script) = (Bench::new().await, bundle("booking.jsx").await);
    bench.site.handle("/app.js", move |_| std::future::ready(([("content-type", "text/javascript")], script.clone())));
    let page = bench.show("<meta charset=utf-8><div id=root></div><script src=/app.js></script>").await;
    let field = |name: &str| page.ref_of(&format!("(textbox|combobox|switch) \"{name}"));

    let fields =
        [(field("Guest"), "Test Guest"), (field("City"), "Bern"), (field("Room"), "Double"), (field("Quiet"), "true")];
    bench.fill(&fields.each_ref().map(|(target, value)| (target.as_str(), *value))).await.is("verified");
    bench.select(&field("Airport"), &["Gatwick"]).await.is("verified");
    bench.select(&field("Extras"), &["Sauna", "Breakfast"]).await.is("verified");
    bench.select(&field("Extras"), &["Sauna"]).await.is("verified");

    // One date is typed whole, one is picked from the calendar, and one is typed part by part.
    bench.type_into("group \"Arrival\"", "2027-03-09").await.is("verified");
    let calendar = bench.click(&refs_in(&page.text, "button \"Choose date")[1]).await.says("March 2027");
    bench.click(&calendar.ref_of("\"12\"")).await.succeeds();
    let part = |name: &str| refs_in(&page.text, &format!("spinbutton \"{name}")).remove(2);
    bench.fill(&[(&part("Month"), "7"), (&part("Day"), "21"), (&part("Year"), "1990")]).await.is("verified");

    bench.type_into(&field("Notes"), "Late arrival.\n늦게 도착").await.is("verified");
    bench.append(&field("Notes"), " Thanks").await.is("verified");

    let dialog = bench.click(&page.ref_of("Review")).await.is("delivered").says("Confirm the booking");
    bench.click(&dialog.ref_of("checkbox \"I accept")).await.is("verified");
    bench.click(&dialog.ref_of("button \"Book")).await.is("delivered").says("Your room is booked");
    let booking = json!({
        "guest": "Test Guest", "city": "Bern", "airport": "Gatwick", "extras": ["Sauna"], "room": "double",
        "arrival": "2027-03-09", "departure": "2027-03-12", "birthday": "1990-07-21",
        "notes": "<p>Late arrival.</p><p>늦게 도착 Thanks</p>", "quiet": true, "terms": true,
    });
    assert_eq!(bench.posted("/api/book"), json!([booking]));
}
