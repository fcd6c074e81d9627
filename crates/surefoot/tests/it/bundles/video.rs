//! Videos, by tool and by flag.

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use super::start;
use crate::support::Site;

const PAGE: &str = "<button onclick='document.body.style.background = `lime`'>Go</button>";

/// The video's width, and whether it ends in green, as the page's browser plays it.
async fn play(site: &Site, file: &Path) -> Value {
    let base64 = base64::engine::general_purpose::STANDARD.encode(std::fs::read(file).unwrap());
    let script = format!(
        "new Promise((resolve, reject) => {{
          const video = Object.assign(document.createElement('video'), {{ muted: true, playbackRate: 8, onerror: reject }});
          video.onended = () => {{
            const pen = new OffscreenCanvas(8, 8).getContext('2d');
            pen.drawImage(video, 0, 0, 8, 8);
            const [red, green] = pen.getImageData(4, 4, 1, 1).data;
            resolve([video.videoWidth, green - red > 100]);
          }};
          video.src = 'data:video/mp4;base64,{base64}';
          video.play();
        }})"
    );
    site.ask(&script).await
}

#[tokio::test]
async fn a_video_plays_to_the_last_action() {
    let (agent, site, world) = start(&[], &[("/", PAGE)]).await;
    agent.call("browser_stop_video", json!({})).await.has_code("not_found");
    world.write("kept.mp4", "Somebody's film");
    for refused in [
        json!({ "filename": "kept.mp4" }),
        json!({ "filename": "../a.mp4" }),
        json!({ "filename": "a.gif" }),
        json!({ "fps": 0 }),
    ] {
        agent.call("browser_start_video", refused).await.is("refused");
    }
    let wanted = json!({ "filename": "demo.webm", "size": { "width": 640, "height": 360 } });
    agent.call("browser_start_video", wanted).await.succeeds();
    agent.call("browser_start_video", json!({})).await.is("refused");
    agent.click("button").await.succeeds();
    agent.call("browser_stop_video", json!({})).await.succeeds().says("(demo.mp4)");
    assert_eq!(play(&site, &world.workspace.join("demo.mp4")).await, json!([640, true]));
}

#[tokio::test]
async fn the_flag_saves_a_video_whose_tab_is_closed() {
    let (agent, site, _world) = start(&["--save-video", "320x180"], &[("/", PAGE)]).await;
    let click = agent.click("button").await.succeeds();
    agent.call("browser_close", json!({})).await.succeeds().says("[Video, ");
    agent.open(&site.url("/")).await.succeeds();
    let file = click.receipt["evidence"]["video"]["file"].as_str().unwrap();
    assert_eq!(play(&site, Path::new(file)).await, json!([320, true]));
}

/// The browser is started through a script that misspells the command.
#[cfg(unix)]
#[tokio::test]
async fn a_browser_without_recording_says_so_and_leaves_no_file() {
    let world = crate::support::World::new();
    let script = r#"sed -u -z s/startScreenRecording/unheardOf/ <&3 | "$browser" "$@" 3<&0 </dev/null"#;
    let agent = world.agent_with_wrapped_browser(script).await;
    agent.call("browser_start_video", json!({ "filename": "a.mp4" })).await.has_code("unsupported").says("too old");
    assert!(!world.workspace.join("a.mp4").exists());
}
