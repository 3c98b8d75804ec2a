//! What fitting decides, and the answers that it gives in a space. Tuning uses this without a model.

use serde::{Deserialize, Serialize};

use super::crowd::Pooling;
use super::difficulty::Difficulty;
use super::features::{self, Feature};
use super::options::{Metric, Resources, Task};
use super::space::Space;
use super::store::Store;
use super::survey::{LeftOut, Survey};
use super::validation::Rule;
use super::votes::Votes;
use crate::Scale;
use crate::error::Result;
use crate::predict::{Aggregate, Ballot, Cook, Neighbourhood, Reach, Recipe, Ties, mean_target};
use crate::runtime::Crew;

/// Everything that fitting decides. Adding and removing rows leaves it as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Settings {
    pub task: Task,
    pub metric: Metric,
    /// `None` if the columns' weights were learned.
    pub scale: Option<Scale>,
    pub ties: Ties,
    pub features: Vec<Feature>,
    /// The largest share first.
    pub recipes: Vec<Recipe>,
    /// The range of the targets: the most by which a local fit may pass its neighbours'.
    pub farthest: f64,
    /// Whether the targets are amounts, such as prices, which no prediction may take below 0.
    pub is_amount: bool,
    /// For a tuned model, how much larger errors on new rows are than leave-one-out suggests.
    pub optimism: Option<f64>,
}

/// One query's answer.
#[derive(Clone, Default)]
pub(super) struct Answer {
    /// A number, or the number of a class. NaN if every row was left out.
    pub value: f64,
    pub difficulty: Difficulty,
    /// The classes with votes, and their shares.
    pub shares: Box<[(usize, f64)]>,
}

/// Which parts of an [`Answer`] to fill in beside its value.
#[derive(Clone, Copy, Default)]
pub(super) struct Detail {
    pub difficulty: bool,
    pub shares: bool,
}

impl Settings {
    pub fn greatest_k(&self) -> usize {
        greatest_k(&self.recipes)
    }

    pub fn space(&self, store: &Store, votes: Votes, resources: &Resources) -> Result<Space> {
        let crew = Crew::new(&resources.runtime)?;
        let points =
            features::encode(&self.features, &store.borrowed(), 0..store.ids.len(), &crew)?;
        Space::new(self.metric, &self.features, points, votes, self.greatest_k(), resources)
    }

    /// A survey that serves `recipes`.
    pub fn survey<'a>(
        &self,
        space: &'a Space,
        recipes: &[Recipe],
        queries: &'a [f64],
        left_out: LeftOut<'a>,
    ) -> Survey<'a> {
        let has_median = recipes.iter().any(|recipe| recipe.aggregate == Aggregate::Median);
        let pooling = if has_median || self.task == Task::Classify {
            Pooling::ByTarget
        } else {
            Pooling::Moments
        };
        Survey { space, queries, left_out, k: greatest_k(recipes), ties: self.ties, pooling }
    }

    /// Makes a cook for each thread.
    pub fn cooks<'a>(
        &self,
        space: &'a Space,
        recipes: &'a [Recipe],
    ) -> Result<impl Fn() -> (Cook<'a>, Ballot) + Sync + use<'a>> {
        let geometry = space.geometry(&space.crew()?);
        let reach = Reach { farthest: self.farthest, stops_at_zero: self.is_amount };
        let reach = (self.task == Task::Regress).then_some(reach);
        Ok(move || (Cook::new(geometry, recipes, reach), Ballot::default()))
    }

    /// The prediction that `weights` make. For classes, `ballot` is left holding the shares.
    pub fn decide(&self, near: &Neighbourhood, weights: &[f64], ballot: &mut Ballot) -> f64 {
        match self.task {
            Task::Regress => mean_target(&near.voters, weights),
            Task::Classify => ballot
                .count(&near.voters, weights)
                .winner(self.ties)
                .map_or(f64::NAN, |class| class as f64),
        }
    }

    pub fn answers(
        &self,
        space: &Space,
        queries: &[f64],
        left_out: LeftOut<'_>,
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let mut survey = self.survey(space, &self.recipes, queries, left_out);
        if detail.difficulty {
            survey.k = survey.k.max(Difficulty::K);
        }
        let nanos = self.recipes.iter().map(|recipe| recipe.nanos(self.features.len())).sum();
        survey.map(nanos, self.cooks(space, &self.recipes)?, |(cook, ballot), _, query, near| {
            let value = self.decide(near, cook.blend(query, near), ballot);
            let shares = ballot
                .classes
                .iter()
                .filter(|_| detail.shares)
                .map(|&(class, share, _)| (class, share));
            let difficulty =
                if detail.difficulty { Difficulty::of(near, value) } else { Difficulty::default() };
            Answer { value, difficulty, shares: shares.collect() }
        })
    }

    /// The answers for some training rows, each predicted under `rule`.
    pub fn validate(
        &self,
        space: &Space,
        rows: &[u32],
        rule: Option<Rule<'_>>,
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let left_out = rule.map_or(LeftOut::Nothing, |rule| rule.left_out(rows));
        self.answers(space, &space.points_of(rows), left_out, detail)
    }
}

fn greatest_k(recipes: &[Recipe]) -> usize {
    recipes.iter().map(|recipe| recipe.k).max().unwrap_or(1)
}
