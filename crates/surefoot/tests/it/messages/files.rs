//! What a person is told of a mistake in a file: settings, secrets, programs and rows.

use std::path::Path;

use super::Sheet;
use crate::support::World;

const PROJECT_CONFIGS: &[&str] = &[
    "headles = true",
    "viewport-size: 1280x720",
    "viewport-size = “1280x720”",
    "viewport-size = ['1280x720']",
    "[browser]\nheadless = true",
    "evaluate = 'full'",
    "executable-path = './browser'",
    "output-dir = '..'",
    "caps = ['storage']",
    "[secret.PASSWORD]\ncommand = ['true']\norigins = ['a.test']",
    "h\0e\0a\0d\0",
];

const HOME_CONFIGS: &[&str] = &[
    "[secret.'A B']\ncommand = ['true']\norigins = ['a.test']",
    "[secret.PASSWORD]\ncommand = []\norigins = ['a.test']",
    "[secret.PASSWORD]\ncommand = 'true'\norigins = ['a.test']",
    "[secret.PASSWORD]\ncommand = ['true']\norigins = ['*']",
];

const PLAYWRIGHT_CONFIGS: &[&str] = &[
    "{",
    r#"{"mcpServers": {}}"#,
    r#"{"browser": {"isolatd": true}}"#,
    r#"{"browser": true}"#,
    r#"{"browser": {"browserName": "webkit"}}"#,
    r#"{"browser": {"contextOptions": {"geolocation": {"latitude": 100, "longitude": 0}}}}"#,
    r#"{"browser": {"contextOptions": {"httpCredentials": {"username": "ann"}}}}"#,
    "browser.isolated",
];

const STORAGE_STATES: &[&str] =
    &["", "[]", r#"{"cookies": ["session"]}"#, r#"{"origins": [{"origin": "a.test", "localStorage": []}]}"#];

const SECRET_COMMANDS: &str = "
    secret set PASSWORD value --origin a.test
    secret set 'A B' --origin a.test
    secret set PASSWORD --origin '*'
    secret set PASSWORD --origin a.test
    secret remove PASSWORD
    secret import lost.env --origin a.test
";

const DOTENV_FILES: &[&str] =
    &["", "value", "A B=value", "A=“value”", "A=one#two", "A='value", "A=otpauth://totp/shop?secret=123456"];

const PROGRAM_HEADERS: &[&str] = &[
    "",
    "steps: [reload]",
    "surefoot: 0",
    "surefoot: 2",
    "surefoot: 1\nsteps: [reload]",
    "surefoot: 1\norigins: []\nsteps: [reload]",
    "surefoot: 1\norigins: [ftp://a.test]\nsteps: [reload]",
];

/// Each follows a sound header.
const PROGRAM_BODIES: &[&str] = &[
    "",
    "steps: []",
    "steps:\n\t- reload",
    "steps: [reload]\nsteps: [reload]",
    "steps: [reload]\n---\nsteps: [reload]",
    "steps: [reload]\nguard: !shows('a')",
    "steps: [reload]\nsucess: 'true'\nname: other\npython: post.py",
    "steps: [reload]\nresult: { type: string }\nsuccess: show('a')",
    "steps: [reload]\nreturns: 1\nresult: { title: string }\ninput: { type: string }",
    "steps: [reload]\nreturns: 1\nresult: { type: text }",
    "steps:\n  - click: #save",
    "steps:\n  - type: { target: a, text: ${{ input.title }} }",
    "steps:\n  - clck: a\n  - click: { targt: a }\n  - click:\n    target: a\n  - click: a\n    hover: b\n  - commit: true",
    "steps:\n  - click: e12\n  - click: { target: a, button: top }\n  - click: { target: a, commit: true }\n  - type: { target: a }",
    "steps:\n  - click: a\n    commit: yes\n  - click: a\n    approve: no\n  - read: a\n    commit: true",
    "steps:\n  - click: a\n    confirm: shows('Done')\n  - click: a\n    commit: false\n    confirm: get('/') == ''",
    "steps:\n  - read: a\n    id: a b\n  - read: a\n    id: b\n  - read: a\n    id: b\n  - click: a\n    if_shown: b\n    commit: true",
    "input: { type: object, properties: { title: { type: string } } }\nsteps:\n  - navigate: /${{ input.titel }}\n  \
     - navigate: /{{ input.title }}\n  - navigate: /${{ input.title\n  - click: ${{ input.title }}\n  - evaluate: f(${{ input.title }})",
    "python: lost.py",
];

const PROGRAM_HEADER: &str = "surefoot: 1\norigins: [https://a.test]\n";

const EXPENSE: &str = "input:
  type: object
  required: [title]
  properties:
    title: { type: string, maxLength: 20 }
    amount: { type: number }
    day: { type: string, format: date }
    paid: { type: boolean }
    tags: { type: array }
steps: [reload]";

const CSV_FILES: &[&str] = &[
    "",
    "title",
    "<html><table></table></html>",
    "name,price\nTea,1",
    "titel\nTea",
    "title,Title\nTea,Tea",
    "title,amount\nTea,1,2",
    "title,amount\n\"Tea,1",
    "title\nTea\nTea",
    "title,amount\n,1\nA title that is much too long,1\n#REF!,1",
    "title,amount\nA,ten\nB,\"1,234\"\nC,5 kg",
    "title,amount\nA,€5\nB,$5",
    "title,amount\nA,1\nB,2\nTotal,3",
    "title,day\nA,soon\nB,01/02/2024\nC,45000\nD,2024-01-31 14:30",
    "title,paid,tags\nA,perhaps,\nB,,[1",
];

const JSON_LINES_FILES: &[&str] = &[
    "{\"title\": \"A\"}\n{\"title\":\n[1]\ntitle",
    "{\"title\": \"A\", \"title\": \"B\"}",
    "{\"title\": \"A\", \"amount\": 1}\n{\"title\": \"B\", \"amont\": 2}",
];

const ROW_FLAGS: &str = r#"
    run expense --check --each lost.csv
    run expense --check --each .surefoot
    run expense --check --each good.csv --sheet March
    run expense --check --each good.csv --encoding klingon
    run expense --check --each good.csv --header-row 9
    run expense --check --each good.csv --rows 7-9
    run expense --check --each good.csv --column name=title
    run expense --check --each good.csv --column title=Subject
    run expense --check --each good.csv --key-column number
    run expense --check --each good.csv --key-column id
    run expense --check --each good.csv --input '{"title":"Tea"}'
    run expense --each good.csv
    run plain --check --each good.csv
"#;

const WORKBOOK_COMMANDS: &str = "
    run expense --check --each half.xlsx
    run expense --check --each half.xls
    run expense --check --each half.ods
    run expense --check --each damaged.xls
    run expense --check --each orders.xlsx
    run expense --check --each orders.xlsx --sheet March
    run expense --check --each orders.ods --header-row 99
";

#[tokio::test]
async fn settings_and_secrets() {
    let world = World::new().with("SUREFOOT_SECRET_STORE", "file");
    let mut config = Sheet::new("config_files", &world);
    config.files(".surefoot/config.toml", "toolbox", PROJECT_CONFIGS).await;
    config.files("../home/config.toml", "toolbox", HOME_CONFIGS).await;
    config.files("playwright.json", "toolbox --config playwright.json", PLAYWRIGHT_CONFIGS).await;
    config.files("state.json", "toolbox --storage-state state.json", STORAGE_STATES).await;
    config.files("tools.json", "tools --against tools.json", &["", "[]", r#"{"surefoot": 2}"#]).await;
    config.files("mcp.json", "setup cursor --file mcp.json --dry-run", &["{,", "[]", r#"{"mcpServers": 1}"#]).await;
    config.files("mcp.json", "setup cursor --file mcp.json --dry-run --from-playwright", &["{}"]).await;
    config.compare();

    let mut secrets = Sheet::new("secrets", &world);
    secrets.commands(SECRET_COMMANDS).await;
    secrets.files("a.env", "secret import a.env --origin a.test", DOTENV_FILES).await;
    secrets.files("a.env", "secret import a.env PASWORD --origin a.test", &["PASSWORD=value"]).await;
    secrets.compare();
}

#[tokio::test]
async fn programs_and_rows() {
    let world = World::new();
    let (file, check) = (".surefoot/programs/post.yaml", "program check post");
    let mut programs = Sheet::new("program_files", &world);
    programs.files(file, check, PROGRAM_HEADERS).await;
    for body in PROGRAM_BODIES {
        programs.files(file, check, &[&format!("{PROGRAM_HEADER}{body}")]).await;
    }
    programs.compare();

    world.write(".surefoot/programs/expense.yaml", format!("{PROGRAM_HEADER}{EXPENSE}"));
    world.write(".surefoot/programs/plain.yaml", format!("{PROGRAM_HEADER}steps: [reload]"));
    world.write("good.csv", "id,title\n1,Tea\n1,Coffee\n,Milk\n");
    let mut rows = Sheet::new("rows", &world);
    rows.files("rows.csv", "run expense --check --each rows.csv", CSV_FILES).await;
    rows.files("rows.jsonl", "run expense --check --each rows.jsonl", JSON_LINES_FILES).await;
    rows.commands(ROW_FLAGS).await;
    rows.compare();
}

#[tokio::test]
async fn workbooks() {
    let world = World::new();
    world.write(".surefoot/programs/expense.yaml", format!("{PROGRAM_HEADER}{EXPENSE}"));
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../surefoot-rows/src/tests/fixtures");
    for ending in ["xlsx", "xls", "ods"] {
        let whole = std::fs::read(fixtures.join(format!("orders.{ending}"))).unwrap();
        world.write(format!("half.{ending}"), &whole[..whole.len() / 2]);
        world.write(format!("orders.{ending}"), whole);
    }
    // A run of numbers that ends before its first column makes the library panic.
    let mut damaged = std::fs::read(fixtures.join("orders.xls")).unwrap();
    damaged[4781] = 255;
    world.write("damaged.xls", damaged);
    let mut sheet = Sheet::new("workbooks", &world);
    sheet.commands(WORKBOOK_COMMANDS).await;
    sheet.compare();
}
