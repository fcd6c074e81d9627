//! What a person at a shell is told of a bad command or flag.

use super::{Sheet, impatient_world};
use crate::support::{Site, World};

const USAGE: &str = r#"
    clik
    click
    click e1 --buton left
    click e1 right
    tabs select 1
    tabs select t2
    type e1 two words
    snapshot --depth deep
    fill '[{'
    call toolbox '[]'
    call tollbox
    call browser_click '{"targt":"e1"}'
    --port 1 toolbox
    install-browser
    run post --input '[]'
    run post --each rows.csv --rate fast
    run post --each rows.csv --results out.pdf
    run post --each rows.csv --column title
    run post --each rows.csv --separator ab
    run post --each rows.csv --rows last
    run post --each rows.csv --parallel 999
    run post --each rows.csv --key ''
    profile remove isolated
    profile remove .hidden
    profile remove work
    setup claude-desktop --local
    tools --against lost.json
    sites scan about:blank --delay 99999
"#;

/// Nothing here starts a browser.
const NOTHING_YET: &str = r#"
    runs
    runs status
    runs status r9
    runs status a9
    runs resume r9
    runs start
    tabs
    tabs select
    click e1
    task finish
    program list
    program show post
    run post
    approve q9
    approve --revoke save
    settle a9 done
    settle r9 done
"#;

const FLAGS: &str = r#"
    toolbox --caps mve
    toolbox --caps tracing
    toolbox --browser firefox
    toolbox --browser crome
    toolbox --device 'iPhon 15'
    toolbox --viewport-size big
    toolbox --timeout-action 0
    toolbox --timeout-action soon
    toolbox --headless=maybe
    toolbox --headless --headed
    toolbox --profile ../work
    toolbox --evaluate all
    toolbox --approve always
    toolbox --allowed-origins ftp://a.test
    toolbox --allowed-origins https://a.test/path
    toolbox --allowed-origins 'a.test b.test'
    toolbox --allowed-origins 'a.*.test'
    toolbox --allowed-origins a.test:
    toolbox --grant-permissions camra
    toolbox --proxy-server ftp://a.test
    toolbox --proxy-server socks5://ann:pw@a.test:1080
    toolbox --cdp-header NoColon
    toolbox --cdp-endpoint http://ann@a.test
    toolbox --extension --grant-permissions camera
    toolbox --init-script lost.js
    toolbox --secrets lost.env
    toolbox --config lost.json
    toolbox --token short
    --save-trace toolbox
"#;

/// The same refusals as an agent's, with commands and flags for the next step.
const ON_A_PAGE: &str = r#"
    ~ open {site}/
    click e9999
    click '#nothing'
    type '#gift' yes
    press Entr
    dialog true
    snapshot --max-bytes 5
    tabs select --index 9
    click '#break'
    click '#break'
    lint {site}/form
    ~ tools {site}/tools --save tools.json
    tools --against tools.json
    call site_scan '{"url":"{site}/"}'
"#;

#[tokio::test]
async fn bad_commands_and_flags() {
    let world = World::new();
    for (name, table) in [("usage", USAGE), ("nothing_yet", NOTHING_YET), ("flags", FLAGS)] {
        let mut sheet = Sheet::new(name, &world);
        sheet.commands(table).await;
        sheet.compare();
    }
}

#[tokio::test]
async fn a_shell_is_advised_in_commands() {
    let page = r#"<input id=gift type=checkbox aria-label=Gift>
        <button id=break onclick="fetch('/api/break?status=500', { method: 'POST' })">Break</button>"#;
    let form = "<form tooldescription='Finds books.'><input name=title><button>Find</button></form>";
    let tools = "<script>document.modelContext.registerTool({ name: 'find_books', description: 'Finds books.', execute: () => '' })</script>";
    let (world, site) = (impatient_world(), Site::serve(&[("/", page), ("/form", form), ("/tools", tools)]).await);
    site.handle("/robots.txt", |_| async { "User-agent: *\nDisallow: /" });
    let mut sheet = Sheet::new("shell", &world).at(&site);
    sheet.commands(ON_A_PAGE).await;
    sheet.compare();
}
