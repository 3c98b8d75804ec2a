//! Weights that multiply the votes of each class's rows.

use std::str::FromStr;

use vicini_core::{Error, Result, quoted};

use super::classes::Classes;
use super::frame::Kind;
use super::raw::RawCell;
use super::store::Store;

/// What the votes of each class's rows are multiplied by, as with scikit-learn's `class_weight`. It
/// parses from `balanced` or `a=2,b=1`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// In inverse proportion to the classes' frequencies, so that all have the same total.
    Balanced,
    /// Some classes, spelt as in the table, with their weights. The others get 1.
    Given(Vec<(String, f64)>),
}

impl FromStr for ClassWeights {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("balanced") {
            return Ok(Self::Balanced);
        }
        // A class's name may hold commas, so a pair ends only after its number.
        let (mut given, mut start, mut end) = (Vec::new(), 0, 0);
        for part in text.split(',') {
            end += part.len() + 1;
            if let Some((name, weight)) = text[start..end - 1].rsplit_once('=')
                && let Ok(weight) = weight.trim().parse()
            {
                given.push((name.trim().to_owned(), weight));
                start = end;
            }
        }
        let expected = "\"balanced\", or a weight for each class such as yes=5,no=1";
        match start == end {
            true => Ok(Self::Given(given)),
            false => Err(Error::parameter("the class weights", expected, format!("{text:?}"))),
        }
    }
}

/// The weights that fitting settled on. Adding and removing rows leaves them as they are.
#[derive(Clone, Debug)]
pub(crate) struct FittedClassWeights {
    pub is_balanced: bool,
    /// Values of the target column, rising, with their weights.
    pub by_value: Vec<(f64, f64)>,
}

impl FittedClassWeights {
    /// `classes` are those of the store, if it has any.
    pub fn new(asked: &ClassWeights, store: &Store, classes: Option<Classes>) -> Result<Self> {
        let Some(classes) = classes else {
            let found = format!("for the numbers of {:?}", store.target().name);
            return Err(Error::parameter("class weights", "for a classification", found));
        };
        let mut weights = vec![1.0; classes.values.len()];
        match asked {
            ClassWeights::Balanced => {
                let mut totals = vec![0.0; weights.len()];
                for (row, class) in store.targets_from(0, Some(&classes)).values.iter().enumerate()
                {
                    totals[*class as usize] += store.row_weight(row);
                }
                let mean = totals.iter().sum::<f64>() / totals.len() as f64;
                weights =
                    totals.iter().map(|total| (mean / total).clamp(LEAST, GREATEST)).collect();
            }
            ClassWeights::Given(given) => {
                for (name, weight) in given {
                    if !Self::allows(*weight) {
                        let found = format!("{weight} for {name:?}");
                        return Err(Error::parameter(
                            "a class weight",
                            "from 1e-12 to 1e12",
                            found,
                        ));
                    }
                    weights[class_named(name, store, &classes)?] = *weight;
                }
            }
        }
        let mut by_value: Vec<_> = classes.values.into_iter().zip(weights).collect();
        by_value.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self { is_balanced: *asked == ClassWeights::Balanced, by_value })
    }

    pub fn allows(weight: f64) -> bool {
        (LEAST..=GREATEST).contains(&weight)
    }

    /// For a value of the target column. A class that was added later gets 1.
    pub fn of(&self, value: f64) -> f64 {
        let found = self.by_value.binary_search_by(|(own, _)| own.total_cmp(&(value + 0.0)));
        found.map_or(1.0, |at| self.by_value[at].1)
    }
}

/// Within these, products with row weights stay finite.
const LEAST: f64 = 1e-12;
const GREATEST: f64 = 1e12;

fn class_named(name: &str, store: &Store, classes: &Classes) -> Result<usize> {
    let (target, format) = (store.target(), &store.schema.fields[store.roles.target].format);
    let value = match target.kind {
        Kind::Text => {
            let spelt = target.respell(name);
            target.levels.iter().position(|level| level == spelt).map(|level| level as f64)
        }
        _ => name.parse().ok().or_else(|| format.parse(RawCell::Text(name), &store.missing()).ok()),
    };
    value.and_then(|value| classes.number(value)).ok_or_else(|| {
        let spelt = |&value: &f64| match format.show(target.value(value)) {
            super::Value::Text(text) => text,
            super::Value::Boolean(truth) => truth.to_string(),
            super::Value::Date(seconds) => super::cell::format_date(seconds),
            _ => value.to_string(),
        };
        let names: Vec<String> = classes.values.iter().map(spelt).collect();
        let expected = format!("one of {}", quoted(&names));
        Error::parameter("a class that is given a weight", expected, format!("{name:?}"))
    })
}
