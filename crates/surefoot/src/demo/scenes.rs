//! What the demo's agent does, and what must be true after each step.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use surefoot_core::error::Code;
use surefoot_core::receipt::Outcome::{Delivered, Failed, Refused, Verified};

use super::play::Play;
use super::site::Site;

const GAMES: &str = "/api/games";
const MOVES: &str = "/api/moves";

pub async fn all(play: &mut Play<'_>, site: &Site) -> Result<()> {
    move_by_clicking(play, site).await?;
    move_by_page_tool(play, site).await?;
    false_success(play, site).await?;
    stale_click(play, site).await
}

async fn move_by_clicking(play: &mut Play<'_>, site: &Site) -> Result<()> {
    play.scene("1. Read, act, read again", "The agent starts a game of chess and plays e2-e4 with two clicks.");
    play.call("browser_navigate", json!({ "url": site.url("/chess.html"), "find": "New game|e4" }), Verified).await?;
    let new_game = play.ref_of("button \"New game\"")?;
    let to = play.ref_of("button \"e4, empty\"")?;
    play.call("browser_click", json!({ "target": new_game }), Delivered).await?;
    play.check("games that the server started", site.accepted(GAMES).len(), 1)?;
    let from = play.ref_of("button \"e2, white pawn\"")?;
    read(play, "#board", "data-turn", "white").await?;

    play.call("browser_click", json!({ "target": from }), Delivered).await?;
    play.call("browser_click", json!({ "target": to }), Delivered).await?;
    play.check("moves that the server has", site.accepted(MOVES), ["e2-e4"])?;
    read(play, "#board", "data-turn", "black").await?;
    read(play, "#e4", "aria-label", "e4, white pawn").await?;
    read(play, "#e2", "aria-label", "e2, empty").await?;

    play.tell("Nobody has won, so the board has no data-winner. What is not there is called absent.");
    read(play, "#board", "data-winner", Value::Null).await
}

async fn move_by_page_tool(play: &mut Play<'_>, site: &Site) -> Result<()> {
    play.scene(
        "2. The same move as a page tool",
        "The page offers move_piece through WebMCP. One call makes the move, and `expect` has surefoot check it.",
    );
    play.call("browser_click", json!({ "target": "button \"New game\"" }), Delivered).await?;
    play.check("games that the server started", site.accepted(GAMES).len(), 2)?;
    let expect = "attr('#board', 'data-turn') == 'black'";
    let call = json!({ "name": "move_piece", "input": { "from": "e2", "to": "e4" }, "expect": expect });
    play.call("page_tool", call, Verified).await?;
    play.check("moves that the server has, from both games", site.accepted(MOVES), ["e2-e4", "e2-e4"])
}

async fn false_success(play: &mut Play<'_>, site: &Site) -> Result<()> {
    play.scene(
        "3. A false success is caught",
        "The name field silently keeps 16 characters, and the page says \"Saved\" whatever the server answers.",
    );
    play.call("browser_navigate", json!({ "url": site.url("/club.html") }), Verified).await?;
    let name = play.ref_of("textbox \"Tournament name\"")?;
    let save = play.ref_of("button \"Save\"")?;
    play.call("browser_type", json!({ "target": name, "text": "Winter Rapid Championship" }), Failed).await?;
    play.check("the code", play.receipt()?.code.map(Code::as_str), "mismatch")?;

    play.call("browser_click", json!({ "target": save }), Failed).await?;
    play.check("the code", play.receipt()?.code.map(Code::as_str), "write_rejected")?;
    play.check("names that the server got and rejected", site.rejected("/api/tournament"), ["Winter Rapid Cha"])
}

async fn stale_click(play: &mut Play<'_>, site: &Site) -> Result<()> {
    play.scene(
        "4. A stale click is refused",
        "The agent wants to delete the saved game \"Practice\", in the first row.",
    );
    play.call("browser_snapshot", json!({ "target": "table" }), Verified).await?;
    let delete = play.ref_of("button \"Delete\"")?;

    play.tell("Someone else deletes it first. The page reuses its rows, so that button now belongs to \"Club final\".");
    site.delete_saved_game("Practice").await?;
    play.call("browser_click", json!({ "target": delete }), Refused).await?;
    play.check("the code", play.receipt()?.code.map(Code::as_str), "stale")?;
    play.check("games that the server keeps", site.saved_games(), ["Club final", "Blitz night"])
}

async fn read(play: &mut Play<'_>, target: &str, attribute: &str, expected: impl Into<Value>) -> Result<()> {
    play.call("browser_read", json!({ "target": target, "attribute": attribute }), Verified).await?;
    let value = play.receipt()?.evidence.value.clone();
    play.check(attribute, value.context("the receipt has no value")?, expected)
}
