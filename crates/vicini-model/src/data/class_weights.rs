//! Weights that multiply the votes of each class's rows.

use std::str::FromStr;

use vicini_core::{Error, Result};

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
pub(super) const LEAST: f64 = 1e-12;
pub(super) const GREATEST: f64 = 1e12;
