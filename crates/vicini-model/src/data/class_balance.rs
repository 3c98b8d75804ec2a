//! Works out each class's weight from what was asked and the training rows.

use vicini_core::{Error, Result, quoted};

use super::class_weights::{ClassWeights, FittedClassWeights, GREATEST, LEAST};
use super::classes::Classes;
use super::frame::Kind;
use super::raw::RawCell;
use super::store::Store;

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
}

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
