//! What is kept of a page from one call to the next may never hide a change, even one that no mutation announces.

use serde_json::json;

use super::{Stage, repeated};

const RUN: &str = r#"<button onclick="eval(window.next)">Run</button>"#;

fn rows(count: usize) -> String {
    let row = |n| {
        format!(
            r#"<tr id=r{n}><td>Item {n}<td><input aria-label="Count {n}"><b class=late>Overdue</b>
            <td><button value={n}>Ship</button>"#
        )
    };
    let post = "fetch('/api/ship', { method: 'POST', body: event.target.closest(`button`).value })";
    format!(
        r#"<style>.late {{ visibility: hidden }} .done td {{ text-decoration: line-through }}</style>{RUN}
        <table onclick="event.target.closest(`button`) && {post}">{}</table>"#,
        repeated(count, row)
    )
}

fn add_rule(rule: &str) -> String {
    format!("document.styleSheets[0].insertRule('{rule}')")
}

async fn click_to_run(stage: &Stage, script: &str) -> crate::support::Answer {
    stage.site.ask(&format!("window.next = {}, 0", json!(script))).await;
    stage.click(r#"button "Run""#).await
}

#[tokio::test]
async fn an_action_reports_what_it_changed_far_out_of_view() {
    let stage = Stage::new().await;
    stage.show(&rows(200)).await;
    click_to_run(&stage, "0").await.never_says("Item");
    for (script, shown) in [
        ("r150.cells[0].firstChild.data = 'Renamed'".to_owned(), "Renamed"),
        ("r151.querySelector('input').value = 'Seven'".into(), "Seven"),
        (add_rule("#r152 .late { visibility: visible }"), "Overdue"),
        (add_rule("#r153 { display: none }"), "Item 153"),
        ("r154.className = 'done'".into(), "Item 154"),
        ("r155.querySelector('b').replaceWith(document.createElement('span'))".into(), ""),
        ("r155.querySelector('span').attachShadow({ mode: 'open' }).append('Attached')".into(), "Attached"),
    ] {
        click_to_run(&stage, &script).await.says(shown).never_says("Item 199");
        click_to_run(&stage, "0").await.never_says("Item");
    }
}

#[tokio::test]
async fn an_action_reports_what_it_changed_in_view_with_no_mutation_there() {
    let stage = Stage::new().await;
    let row = |n| format!("<li id=r{n}><a href=/{n}>Item {n}</a> <span>Note {n}</span> <i></i></li>");
    let page = format!(
        r#"<style>li a, li span, li i {{ display: inline-block; width: 150px; height: 18px }} #r1 {{ font-weight: bold }}</style>
        {RUN}<ul>{}</ul><nav><button aria-labelledby=caption></button></nav><p id=caption>Open</p>"#,
        repeated(8, row)
    );
    stage.show(&page).await;
    click_to_run(&stage, "0").await.never_says("Item");
    for (script, shown) in [
        (add_rule(r#"#r2 a::after { content: " new" }"#), "Item 2 new"),
        (add_rule(r#"#r3 i::before { content: "Paid" }"#), "Paid"),
        (add_rule("#r4 span { text-decoration: line-through }"), "~~Note 4~~"),
        (add_rule("#r5 span { cursor: pointer }"), "Note 5"),
        ("r6.querySelector('span').addEventListener('click', () => {})".into(), "Note 6"),
        (add_rule("#r7 { font-weight: bold }"), "bold"),
        (add_rule("#r2 a { translate: 5000px }"), "offscreen"),
        ("caption.textContent = 'Shut'".into(), r#"button "Shut""#),
    ] {
        click_to_run(&stage, &script).await.says(shown).never_says("Item 1");
        click_to_run(&stage, "0").await.never_says("Item");
    }
}

#[tokio::test]
async fn a_page_that_begins_to_leave_and_stays_is_read() {
    let stage = Stage::new().await;
    for stay in ["event.preventDefault()", "event.intercept()"] {
        let script = format!("navigation.onnavigate = event => {{ {stay}; note.textContent = 'Still here' }}");
        stage
            .show(&format!("<form action=/next><button>Go</button></form><p id=note></p><script>{script}</script>"))
            .await;
        stage.click(r#"button "Go""#).await.says("Still here");
    }
}

#[tokio::test]
async fn a_ref_out_of_view_outlasts_the_agents_own_change_of_the_heading() {
    let stage = Stage::new().await;
    let footer = "<div style='margin-top: 3000px'><div><button>Next</button></div></div>";
    let next = stage.show(&format!("<h1 id=step>Address</h1>{RUN}{footer}")).await.ref_of("Next");
    click_to_run(&stage, "step.textContent = 'Payment'").await.says("Payment");
    stage.click(&next).await;
}

#[tokio::test]
async fn searches_and_targets_follow_a_long_list() {
    let stage = Stage::new().await;
    stage.show(&rows(1000)).await;
    stage.find("Overdue").await.says("No matches");
    for (script, wanted, shown) in [
        ("r850.cells[0].firstChild.data = 'Renamed'".to_owned(), "Renamed", "Count 850"),
        ("r851.querySelector('input').value = 'Seven'".into(), "Seven", "Item 851"),
        (add_rule("#r852 .late { visibility: visible }"), "Overdue", "Item 852"),
        (add_rule("#r852 b.late { display: none }"), "Overdue", "No matches"),
        ("r1.before(r900), r900.cells[0].append(' Moved')".into(), "Moved", "Item 900"),
    ] {
        stage.site.ask(&format!("{script}, 0")).await;
        stage.find(wanted).await.says(shown);
    }

    stage.site.ask(&format!("{}, 0", add_rule(r#"#r700 button::before { content: "Re" }"#))).await;
    stage.site.ask("r701.querySelector('button').innerHTML = '<span hidden>Ship</span><img alt=Post>', 0").await;
    for target in
        [r#"button "ReShip""#, r#"button "Post""#, r#"button "Ship" in "Item 702""#, r#"button "Ship" in "Seven""#]
    {
        stage.click(target).await;
    }
    let shipped: Vec<String> = stage.site.posts_to("/api/ship").into_iter().map(|post| post.body).collect();
    assert_eq!(shipped, ["700", "701", "702", "851"]);
}
