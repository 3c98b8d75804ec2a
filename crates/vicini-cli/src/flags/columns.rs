//! The values of flags that say something of one column: `--column-weights` and `--order`.

use anyhow::{Context, Result};

/// `area=2`
pub fn weight(text: &str) -> Result<(String, f64)> {
    let pair = text.rsplit_once('=');
    let pair = pair.and_then(|(name, weight)| Some((name.into(), weight.trim().parse().ok()?)));
    pair.context("give a column and a number, such as area=2,age=0.5")
}

/// `condition=poor,fair,good`. A level in double quotes may hold commas.
pub fn order(text: &str) -> Result<(String, Vec<String>)> {
    let (name, levels) = (text.split_once('=')).context(
        "give a column and its levels from the lowest, such as condition=poor,fair,good",
    )?;
    let (mut rest, mut found) = (Some(levels), Vec::new());
    while let Some(text) = rest.map(str::trim_start) {
        let quoted = text.strip_prefix('"').and_then(|inside| {
            let last = || Some((inside.trim_end().strip_suffix('"')?, None));
            inside.split_once("\",").map(|(level, after)| (level, Some(after))).or_else(last)
        });
        let plain =
            text.split_once(',').map_or((text, None), |(level, after)| (level, Some(after)));
        let (level, after) = quoted.unwrap_or(plain);
        found.push(level.to_owned());
        rest = after;
    }
    Ok((name.into(), found))
}
