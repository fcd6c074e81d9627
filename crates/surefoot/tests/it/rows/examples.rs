//! `examples/expenses`: its programs and its script, which docs/reference/python.md names.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;
use crate::support::Ran;

#[tokio::test]
async fn expenses() {
    let (world, example) = (World::new(), repository().join("examples/expenses"));
    let mut server = python(&world, &[example.join("server.py").to_str().unwrap(), "0"]).spawn().unwrap();
    let origin =
        within("the site", BufReader::new(server.stdout.take().unwrap()).lines().next_line()).await.unwrap().unwrap();
    let programs = ["expense.yaml", "mileage.yaml", "mileage.py"].map(|name| format!(".surefoot/programs/{name}"));
    for file in programs.iter().map(String::as_str).chain(["expenses.csv", "trips.py"]) {
        world.write(
            file,
            std::fs::read_to_string(example.join(file)).unwrap().replace("http://127.0.0.1:8765", &origin),
        );
    }
    enable(&world, "expense").await;
    enable(&world, "mileage").await;

    world
        .cli(&["run", "expense", "--each", "expenses.csv", "--key-column", "receipt"])
        .await
        .exits(0)
        .says("3 rows: 3 succeeded");
    let script = Ran::of(&mut python(&world, &["trips.py"])).await.exits(0);
    script.says("T-2 succeeded {'amount': '60.00', 'claim': 'C-5'}\nNew expense");

    let filed: Value =
        serde_json::from_str(&reqwest::get(format!("{origin}/api/expenses")).await.unwrap().text().await.unwrap())
            .unwrap();
    let rows: Vec<_> = filed
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["receipt"], it["date"], it["amount"], it["purpose"]]))
        .collect();
    let expected = json!([
        ["0041", "2026-03-03", "12.5", "Café with a client"],
        ["0042", "2026-03-17", "1249", "Laptop; 14 inch"],
        ["0043", "2026-03-24", "8.9", "Other"],
        ["T-1", "2026-03-05", "12.00", "40 km by car"],
        ["T-2", "2026-03-19", "60.00", "250 km by car"],
    ]);
    assert_eq!(Value::from(rows), expected);
}
