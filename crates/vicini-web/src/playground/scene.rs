//! The playground's points and controls, as a model.

use serde::Deserialize;
use vicini::table::{Aggregate, Model, Options, Resources, Task, Weights};
use vicini::{Frame, Runtime, Scale};

use crate::http::Refusal;
use crate::queries::{named, numbers};

/// Every axis runs from 0 to this.
pub const SIDE: f64 = 10.0;
pub const MOST_POINTS: usize = 2000;
pub const GREATEST_K: usize = 50;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// A point is x and its target.
    Curve,
    /// A point is a, b and its target.
    Surface,
    /// A point is a, b and the number of its class.
    Regions,
}

#[derive(Deserialize)]
pub struct Scene {
    pub view: View,
    pub points: Vec<Vec<f64>>,
    k: usize,
    #[serde(deserialize_with = "named")]
    pub weights: Weights,
    #[serde(deserialize_with = "named")]
    pub aggregate: Aggregate,
    /// The coverage of the band around a curve, if one is wanted.
    pub band: Option<f64>,
}

impl Scene {
    fn inputs(&self) -> &'static [&'static str] {
        if self.view == View::Curve { &["x"] } else { &["a", "b"] }
    }

    /// The slider's k, unless there are fewer points.
    pub fn k(&self) -> usize {
        self.k.min(self.points.len())
    }

    pub fn column(&self, at: usize) -> Vec<f64> {
        self.points.iter().filter_map(|point| point.get(at)).copied().collect()
    }

    pub fn fit(&self) -> Result<Model, Refusal> {
        Refusal::check_limit(self.points.len(), MOST_POINTS, "points")?;
        Refusal::check_limit(self.k, GREATEST_K, "neighbours")?;
        let inputs = self.inputs();
        if self.points.iter().any(|point| point.len() != inputs.len() + 1) {
            return Err(Refusal::invalid(format!(
                "each point must be {} and y",
                inputs.join(", ")
            )));
        }
        let columns = inputs
            .iter()
            .chain(&["y"])
            .enumerate()
            .map(|(at, name)| numbers(name, self.column(at)));
        let options = Options {
            target: "y".into(),
            features: Some(inputs.iter().map(ToString::to_string).collect()),
            task: Some(if self.view == View::Regions { Task::Classify } else { Task::Regress }),
            k: Some(self.k()),
            weights: Some(self.weights),
            aggregate: Some(self.aggregate),
            scale: Some(Scale::None),
            ..Options::default()
        };
        // The jobs are small, and the browser needs the other cores to draw.
        let threads = if self.view == View::Curve { 1 } else { 0 };
        let resources = Resources { runtime: Runtime::default().threads(threads), queries: None };
        Ok(Model::fit(&Frame::new(columns.collect())?, &options, resources)?)
    }

    /// A curve reads only the first of each place's two numbers.
    pub fn queries(&self, places: &[[f64; 2]]) -> vicini::Result<Frame> {
        let column = |(at, name): (usize, &&str)| {
            numbers(name, places.iter().map(|place| place[at]).collect())
        };
        Frame::new(self.inputs().iter().enumerate().map(column).collect())
    }
}
