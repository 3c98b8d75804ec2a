//! A few fast trees choose the trend's response and whether it starts from a line, and screen its columns.

use vicini_core::Result;
use vicini_core::predict::Task;

use super::folds::Folds;
use super::growth::Growth;
use super::response::Response;
use super::screening::{Rise, worth_keeping};
use super::training::Training;

const MOST_ROWS: usize = 20_000;
const MOST_TREES: usize = 50;
const RATE: f32 = 0.25;
/// What the squared error is multiplied by for trees that are still improving and had no line's help.
const UNFINISHED: f64 = 0.95;
/// The same for logarithms. A few large amounts decide that error, and they are seldom the better guide.
const LOGARITHMS: f64 = 0.93;

pub(super) struct Pilot {
    pub response: Response,
    pub has_start: bool,
    /// The share of its trees that helped.
    pub need: f64,
    /// Those to keep, in order, each with its importance.
    pub columns: Vec<(usize, f64)>,
    error: f64,
}

impl Pilot {
    /// The one with the least squared error on `columns`, which are in order.
    pub fn best(training: Training<'_>, task: Task, columns: &[usize]) -> Result<Option<Self>> {
        let mut best: Option<Self> = None;
        for response in Response::candidates(training.store, task, training.rows) {
            let basis = training.basis(response.clone(), columns, true)?;
            let design = training.design(&basis, MOST_ROWS, 4)?;
            if design.folds.len() < 2 || basis.inputs.is_empty() {
                return Ok(None);
            }
            // After logarithms, the amounts themselves are tried only as sums of their columns.
            for &has_start in if best.is_some() { &[true][..] } else { &[true, false] } {
                let mut folds =
                    Folds::new(&design, if design.len() > 8000 { 2 } else { 4 }, training.executor);
                if has_start {
                    folds.start()?;
                }
                let trees = folds.boost(Growth::new(design.len(), RATE), MOST_TREES)?;
                let squared =
                    |mean, own| (response.unscaled(mean) - response.unscaled(own)).powi(2);
                let error =
                    folds.learners.iter().map(|own| own.held_out_loss(squared)).sum::<f64>()
                        * if !has_start && trees == MOST_TREES { UNFINISHED } else { 1.0 }
                        * if matches!(response, Response::Log { .. }) { LOGARITHMS } else { 1.0 };
                if best.as_ref().is_none_or(|best| error < best.error) {
                    let rises: Vec<Vec<Rise>> = folds.each(20, |learner| learner.rises(columns))?;
                    let pooled = |at: usize| {
                        rises.iter().map(|own| own[at]).fold(Rise::default(), Rise::plus)
                    };
                    let columns = worth_keeping(
                        (0..columns.len()).map(|at| (columns[at], pooled(at))).collect(),
                    );
                    let need = trees as f64 / MOST_TREES as f64;
                    best =
                        Some(Self { response: response.clone(), has_start, need, columns, error });
                }
            }
        }
        Ok(best.filter(|best| !best.columns.is_empty()))
    }
}
