//! A replay as one HTML file that needs no server.

use vicini_report::Replay;

use crate::assets;

const STYLES: [&str; 2] = ["style/base.css", "style/replay.css"];
/// Each after those that it imports. They share one scope, so their top-level names must differ.
const SCRIPTS: [&str; 8] = [
    "shared/dom.js",
    "shared/format.js",
    "shared/theme.js",
    "shared/plot.js",
    "replay/scene.js",
    "replay/panels.js",
    "replay/player.js",
    "replay/handout.js",
];

/// The page's player, with `replay` in it.
pub fn handout(replay: &Replay<'_>) -> String {
    let text = |name: &str| assets::text(name).unwrap_or_default();
    // With no `<`, nothing in a cell can end the element that holds it.
    let recording = replay.json().to_string().replace('<', "\\u003c");
    text("handout.html")
        .replacen("/* styles */", &STYLES.map(text).concat(), 1)
        .replacen("/* scripts */", &SCRIPTS.map(|name| unlinked(&text(name))).concat(), 1)
        .replacen("\"recording goes here\"", &recording, 1)
}

/// A module without its imports, each of which is one line.
fn unlinked(module: &str) -> String {
    module.split_inclusive('\n').filter(|line| !line.starts_with("import ")).collect()
}
