//! browser_take_screenshot.

use serde_json::{Value, json};

use super::Stage;
use crate::support::Answer;

const GREEN: [u8; 3] = [0, 128, 0];

async fn shoot(stage: &Stage, arguments: Value) -> Answer {
    stage.call("browser_take_screenshot", arguments).await.succeeds()
}

/// The inline picture's size and the colours near two opposite corners, as the page's browser decodes it.
async fn inspect(stage: &Stage, shot: &Answer) -> Value {
    let (kind, base64) = &shot.images[0];
    let script = format!(
        "fetch('data:{kind};base64,{base64}').then(response => response.blob()).then(createImageBitmap).then(image => {{
          const {{ width, height }} = image, pen = new OffscreenCanvas(width, height).getContext('2d');
          pen.drawImage(image, 0, 0);
          const at = (x, y) => [...pen.getImageData(x, y, 1, 1).data].slice(0, 3);
          return {{ width, height, first: at(1, 1), last: at(width - 2, height - 2) }};
        }})"
    );
    stage.site.ask(&script).await
}

#[tokio::test]
async fn pictures_show_what_was_asked_for_at_a_size_that_a_model_accepts() {
    for density in ["1", "2"] {
        let stage = Stage::with(&[&format!("--browser-arg=--force-device-scale-factor={density}")]).await;
        stage.site.page("/frame", "<div style='height:900px'></div><div role=img aria-label=Far style='width:80px;height:40px;background:green'></div>");
        stage.show(
            "<body style='margin:0'><div style='height:3000px;background:red'></div>
            <div id=near style='width:120px;height:60px;margin-left:40px;background:green'></div><div style='height:3000px'></div>
            <iframe src='{other}/frame' style='border:9px solid blue;margin-left:70px'></iframe><div style='height:14000px'></div>",
        ).await;
        assert_eq!(stage.site.ask("String(devicePixelRatio)").await, density);
        let view = inspect(&stage, &shoot(&stage, json!({})).await).await;
        assert_eq!((&view["width"], &view["first"]), (&stage.site.ask("innerWidth").await, &json!([255, 0, 0])));

        for (target, width, height) in [("#near", 120, 60), ("img \"Far\"", 80, 40)] {
            let element = inspect(&stage, &shoot(&stage, json!({ "target": target })).await).await;
            assert_eq!(
                element,
                json!({ "width": width, "height": height, "first": GREEN, "last": GREEN }),
                "{target} at {density}"
            );
        }

        let width = stage.site.ask("document.documentElement.clientWidth").await;
        let full = shoot(&stage, json!({ "fullPage": true })).await.says("at scale 0.60").says("the top");
        assert_eq!(stage.site.ask("document.documentElement.clientWidth").await, width, "the scrollbar stays");
        let inline = inspect(&stage, &full).await;
        assert!(inline["height"].as_u64() <= Some(1568) && inline["first"] == json!([255, 0, 0]), "{inline}");
        let original = std::fs::read(full.receipt["evidence"]["file"].as_str().unwrap()).unwrap();
        assert_eq!(original[20..24], 16_384u32.to_be_bytes(), "the height in the PNG's header");

        assert!(shoot(&stage, json!({ "filename": "shots/page.jpg" })).await.images.is_empty());
        assert!(std::fs::read(stage.world.workspace.join("shots/page.jpg")).unwrap().starts_with(&[0xff, 0xd8]));
        for arguments in
            [json!({ "filename": "notes.txt" }), json!({ "filename": "../out.png" }), json!({ "target": "head" })]
        {
            stage.call("browser_take_screenshot", arguments).await.is("refused");
        }
    }
}

#[tokio::test]
async fn an_element_in_another_sites_frame_is_scrolled_clear_of_that_frames_edge() {
    let stage = Stage::with(&[]).await;
    let far =
        "<div role=img aria-label=Far style='width:80px;height:40px;margin:900px 0 0 900px;background:green'></div>";
    stage.site.page("/frame", far);
    let frame = "<iframe src='{other}/frame' style='border:30px solid blue;padding:20px;margin:3000px'></iframe>";
    for wrapper in ["", "width:500px;height:400px;overflow:auto"] {
        stage.show(&format!("<!doctype html><body style='background:red'><div style='{wrapper}'>{frame}</div>")).await;
        let picture = inspect(&stage, &shoot(&stage, json!({ "target": "img \"Far\"" })).await).await;
        assert_eq!(picture, json!({ "width": 80, "height": 40, "first": GREEN, "last": GREEN }), "{wrapper}");
        // A picture of what lies beyond the viewport has the frame in it only by luck.
        let overhang = "document.querySelector('iframe').getBoundingClientRect().top + 50 + 150 - innerHeight";
        assert!(stage.site.ask(&format!("({{ pixels: {overhang} }})")).await["pixels"].as_f64().unwrap() <= 0.0);
    }
}
