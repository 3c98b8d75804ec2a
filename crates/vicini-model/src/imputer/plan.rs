//! Chooses how one column is filled in, by hiding some of its known cells.

use fearless_simd::Level;
use vicini_core::Result;
use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;

use super::blend::{Blend, POOL, Part, choose_parts};
use super::{FillMethod, Imputer};
use crate::data::Kind;
use crate::donors::{Matching, Offer, Request, Scan};

/// How many cells are hidden in all, and the fewest and the most in one column.
const HIDDEN: usize = 24_000;
const HIDDEN_IN_COLUMN: (usize, usize) = (150, 1500);
const CELLS_PER_TASK: usize = 64;
/// With fewer known cells, the error on them says little about the rest.
const FEWEST_TO_REPORT: usize = 30;
/// If this many of the nearest donors agree, their value is a rule, such as 0 hours for those with no
/// job. No slope may move it.
const UNANIMOUS: usize = 20;
/// Each is a matching, and whether to match by the regression's prediction too.
const SEARCHES: [(Matching, bool); 4] = [
    (Matching::Residuals, false),
    (Matching::Values, true),
    (Matching::Values, false),
    (Matching::Even, false),
];

pub(super) struct Plan {
    matching: Matching,
    by_prediction: bool,
    pub blend: Blend,
    /// Of the estimates of the hidden cells.
    pub rmse: f64,
    /// That, or for categories and booleans the share that were wrong, if enough were hidden.
    pub error: Option<f64>,
}

impl Imputer {
    pub(super) fn plan(&self, column: usize, executor: &Executor<'_>) -> Result<Plan> {
        let mut holders: Vec<u32> =
            self.donors.holders(column).iter().map(|&at| at as u32).collect();
        holders.sort_unstable();
        let is_category = self.uses[column].is_category;
        // The regression has seen the hidden cells, which flatters it by about this factor.
        let (rows, slopes) = (holders.len() as f64, self.donors.regressors(column) as f64);
        let optimism = (rows / (rows - slopes).max(0.25 * rows)).max(1.0);
        let count = (HIDDEN / self.columns.len()).clamp(HIDDEN_IN_COLUMN.0, HIDDEN_IN_COLUMN.1);
        let hidden = sample_rows(&holders, if holders.len() > 1 { count } else { 0 });
        let own = |donor: u32, at: usize| {
            self.columns[at].values[self.donors.rows[donor as usize] as usize]
        };
        let truths: Vec<f64> = hidden.iter().map(|&donor| own(donor, column)).collect();

        // Donors that are matched by prediction have smaller residuals, which would narrow copies' spread.
        let may_predict = !is_category && self.method == FillMethod::Estimate;
        let searches =
            SEARCHES.into_iter().filter(|&(_, by_prediction)| may_predict || !by_prediction);
        let untried = |(matching, by_prediction)| Plan {
            matching,
            by_prediction,
            blend: Blend::of(Part::WIDEST),
            rmse: 0.0,
            error: None,
        };
        let plans: Vec<Plan> = searches.map(untried).collect();
        let offers = |&donor: &u32| {
            let request = |plan: &Plan| Request {
                except: Some(donor as usize),
                ..plan.request(executor.level())
            };
            let requests = Vec::from_iter(plans.iter().map(request));
            let offers = self.offers(&|at| own(donor, at), column, &requests);
            let mut offers = Vec::from_iter(offers.into_iter().map(|(offer, _)| offer));
            offers.resize(requests.len(), Offer::default());
            offers
        };
        let nanos = self.donors.nanos() * (plans.len() * hidden.len()) as f64;
        let task = |donors: &[u32]| Ok(Vec::from_iter(donors.iter().map(offers)));
        let mut by_plan = vec![Vec::new(); plans.len()];
        for offers in
            executor.map(nanos, hidden.chunks(CELLS_PER_TASK), task)?.into_iter().flatten()
        {
            by_plan.iter_mut().zip(offers).for_each(|(own, offer)| own.push(offer));
        }

        let validate = |(mut plan, offers): (Plan, Vec<Offer>)| {
            if offers.is_empty() {
                return Ok((0.0, plan));
            }
            let loss;
            (plan.blend, loss) = choose_parts(&offers, &truths, is_category, optimism);
            plan.rmse = (loss / truths.len() as f64).sqrt();
            let is_wrong = |&(offer, &truth): &(&Offer, &f64)| match is_category {
                true => plan.blend.vote(offer) != truth,
                false => (plan.blend.mean(offer) - truth).abs() > 0.5,
            };
            let error = match is_category || self.columns[column].kind == Kind::Boolean {
                true => {
                    offers.iter().zip(&truths).filter(is_wrong).count() as f64 / truths.len() as f64
                }
                false => plan.rmse,
            };
            plan.error = (truths.len() >= FEWEST_TO_REPORT).then_some(error);
            Ok((loss, plan))
        };
        let mut plans = executor.map(nanos, plans.into_iter().zip(by_plan), validate)?;
        plans.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (_, mut plan) = plans.swap_remove(0);
        plan.error.take_if(|_| self.method == FillMethod::Copy);
        Ok(plan)
    }

    /// The donors of a row's cell in `column`. Of its other cells, only the features count.
    pub(super) fn offers(
        &self,
        cell: &dyn Fn(usize) -> f64,
        column: usize,
        requests: &[Request],
    ) -> Vec<(Offer, Scan<'_>)> {
        let known =
            |at: usize| if at != column && self.uses[at].is_feature { cell(at) } else { f64::NAN };
        let mut offers = self.donors.offers(&known, column, requests);
        for (Offer { cells, adjusted, .. }, _) in &mut offers {
            if cells
                .get(..UNANIMOUS)
                .is_some_and(|nearest| nearest.iter().all(|&cell| cell == cells[0]))
            {
                adjusted.clone_from(cells);
            }
        }
        offers
    }
}

impl Plan {
    pub fn request(&self, level: Level) -> Request {
        let Self { matching, by_prediction, .. } = *self;
        Request { matching, by_prediction, size: POOL, except: None, shuffle: None, level }
    }
}
