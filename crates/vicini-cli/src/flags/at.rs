//! `--at`: one query, typed on the command line.

use std::str::FromStr;

use anyhow::{Result, ensure};
use vicini::io::{Options, Queries};
use vicini::table::{Model, Purpose};
use vicini_model::data::Names;

#[derive(Clone)]
pub enum At {
    /// `2,2`
    InOrder(Vec<String>),
    /// `a=2,b=2`
    Named(Vec<(String, String)>),
}

/// Splits at commas, but for those in a vector such as `[1,2]`.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let list_end = text.trim_start().starts_with('[').then(|| text.find(']')).flatten();
        let start = list_end.unwrap_or(0);
        let end = text[start..].find(',').map(|comma| start + comma);
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

impl FromStr for At {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if !text.contains('=') {
            return Ok(Self::InOrder(split(text).map(|cell| cell.trim().into()).collect()));
        }
        let mut pairs: Vec<(String, String)> = Vec::new();
        for part in text.split(',') {
            match (part.split_once('='), pairs.last_mut()) {
                (Some((name, cell)), _) => pairs.push((name.trim().into(), cell.trim().into())),
                // A comma inside a value, as in price=1,200.
                (None, Some((_, cell))) => cell.extend([",", part]),
                (None, None) => return Err("name every value, as in a=2,b=2, or none, as in 2,2"),
            }
        }
        Ok(Self::Named(pairs))
    }
}

impl At {
    pub fn queries<'a>(&self, model: &'a Model, options: &Options) -> Result<Queries<'a>> {
        let wanted = Purpose::Predict.needed_names(model);
        let used = Purpose::Predict.required_names(model);
        let needs = format!("the model needs {}: {}", wanted.len(), wanted.join(", "));
        let row: Vec<(&str, &str)> = match self {
            Self::InOrder(cells) if cells.len() == used.len() => {
                used.iter().zip(cells).map(|(name, cell)| (&**name, &**cell)).collect()
            }
            Self::InOrder(cells) => {
                ensure!(
                    cells.len() == wanted.len(),
                    "found {} of the values; {needs}",
                    cells.len()
                );
                wanted.iter().zip(cells).map(|(name, cell)| (&**name, &**cell)).collect()
            }
            Self::Named(pairs) => {
                let (known, mut given) = (&model.schema().names, Vec::new());
                let names = Names::new(known, "the table");
                for (name, _) in pairs {
                    let column = &known[names.find(name)?];
                    ensure!(!given.contains(&column), "{column:?} has two values; give it one");
                    given.push(column);
                }
                for name in &used {
                    ensure!(given.contains(&name), "{name:?} has no value; {needs}");
                }
                pairs.iter().map(|(name, cell)| (&**name, &**cell)).collect()
            }
        };
        Ok(Queries::from_row(&row, model, options)?)
    }
}
