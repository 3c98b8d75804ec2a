//! The ways in which some rows differ from a query. Each is one term of a regression.

use vicini_core::statistics::sorted;

use crate::Model;
use crate::data::Kind;
use crate::features::{self, Transform};

/// The query that is being explained.
pub(super) struct Subject<'a> {
    /// Its cell in each stored input.
    pub cells: &'a dyn Fn(usize) -> f64,
    /// Its coordinates, or the mean of its draws'.
    pub point: &'a [f64],
    /// Each stored column's share of the distance to the rows around it.
    pub shares: &'a [f64],
    /// The stored column that is a longitude.
    pub longitude: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// The difference of two numbers.
    Linear,
    /// The difference of their logarithms.
    Logarithmic,
    /// -1 for a row of this category, which is not the query's.
    Level(f64),
    /// The difference in one coordinate of the feature at this position.
    Coordinate(usize),
}

#[derive(Clone)]
pub(super) struct Term {
    pub column: usize,
    pub shape: Shape,
    /// The query less each row. It is 0 where a row lacks the cell.
    pub differences: Vec<f64>,
}

impl Model {
    /// The terms in which some of `rows` differ from `subject`, one column after another. A cell that
    /// it lacks has none.
    pub(super) fn terms(&self, subject: &Subject<'_>, rows: &[usize]) -> Vec<Term> {
        let mut terms = Vec::new();
        for &column in &self.used {
            let (stored, own) = (&self.store.columns[column], (subject.cells)(column));
            let cells = || rows.iter().map(|&row| stored.values[row]);
            let mut offer = |shape, differences: Vec<f64>| {
                if differences.iter().any(|&difference| difference != 0.0) {
                    terms.push(Term { column, shape, differences });
                }
            };
            match stored.kind {
                _ if own.is_nan() => {}
                Kind::Vector => {}
                Kind::Text if !stored.is_ordered => {
                    let mut levels = sorted(cells().filter(|cell| !cell.is_nan()).collect());
                    levels.dedup();
                    for level in levels.into_iter().filter(|&level| level != own) {
                        let differences = cells().map(|cell| 0.0 - f64::from(cell == level));
                        offer(Shape::Level(level), differences.collect());
                    }
                }
                _ => {
                    let difference = |cell: f64| match own - cell {
                        _ if cell.is_nan() => 0.0,
                        // The short way round the globe.
                        east if Some(column) == subject.longitude && east.abs() > 180.0 => {
                            east - 360.0 * (east / 360.0).round()
                        }
                        difference => difference,
                    };
                    offer(Shape::Linear, cells().map(difference).collect());
                }
            }

            // These say what no rate for the cell itself can.
            for (at, (feature, span)) in features::spans(&self.settings.features).enumerate() {
                let is_wanted = match feature.transform {
                    Transform::Fourier { .. }
                    | Transform::TargetEncoding { .. }
                    | Transform::Vector { .. } => !own.is_nan(),
                    Transform::Missing => true,
                    _ => false,
                };
                if feature.column == column && is_wanted {
                    let points: Vec<_> = rows.iter().map(|&row| self.index.point(row)).collect();
                    for axis in span {
                        let differences = points.iter().map(|own| subject.point[axis] - own[axis]);
                        offer(Shape::Coordinate(at), differences.collect());
                    }
                }
            }
        }
        terms
    }
}

impl Term {
    /// The same for logarithms, if these are amounts with a long tail. `own` is the query's cell.
    pub fn logarithmic(&self, own: f64) -> Option<Self> {
        if self.shape != Shape::Linear {
            return None;
        }
        let cells = self.differences.iter().map(|difference| own - difference);
        let all = sorted(cells.clone().chain([own]).collect());
        let (low, middle, high) = (all[0], all[all.len() / 2], all[all.len() - 1]);
        (low > 0.0 && high > 3.0 * low && high - middle > 1.5 * (middle - low)).then(|| Self {
            shape: Shape::Logarithmic,
            differences: cells.map(|cell| libm::log(own / cell)).collect(),
            ..*self
        })
    }
}
