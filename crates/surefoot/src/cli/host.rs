//! `surefoot host`: the daemon, seen from outside.

use anyhow::Result;
use serde_json::{Value, json};

use super::output::Output;
use super::tools::kebab_case;
use crate::home::Home;
use crate::link::connect;

pub async fn status(home: &Home, output: Output) -> Result<()> {
    let mut json = json!({
        "pid": null, "version": null, "home": home.path().to_string_lossy(),
        "clients": 0, "runningCalls": 0, "browsers": [],
    });
    let mut text = format!("No host is running in {}. The next call starts one.", home.path().display());
    if let Some(mut socket) = connect::running(home).await?
        && let Some(Value::Object(status)) = socket.status().await?
    {
        for (name, value) in status {
            json[name] = value;
        }
        json["pid"] = socket.host.pid.into();
        json["version"] = socket.host.version.into();
        text = describe(&json);
    }
    Ok(output.print(&text, &json)?)
}

fn describe(status: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let fields = ["pid", "version", "home", "clients", "runningCalls"];
    let mut lines =
        fields.map(|name| format!("{}: {}", kebab_case(name).replace('-', " "), plain(&status[name]))).to_vec();
    for browser in status["browsers"].as_array().into_iter().flatten() {
        let window = if browser["headless"] == true { "headless" } else { "headed" };
        let profile = plain(&browser["profile"]);
        let pid = &browser["pid"];
        let tabs = &browser["tabs"];
        lines.push(format!("browser: profile {profile}, pid {pid}, {window}, tabs {tabs}"));
    }
    lines.join("\n")
}

pub async fn stop(home: &Home, output: Output) -> Result<()> {
    let pid = connect::stop(home).await?;
    let text = pid.map_or("No host was running.".into(), |pid| format!("Stopped the host (pid {pid})."));
    Ok(output.print(&text, &json!({ "stopped": pid.is_some(), "pid": pid }))?)
}
