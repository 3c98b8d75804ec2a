//! A trend, as format version 2 holds it. Its names are those in the files.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Trend {
    pub response: Response,
    pub inputs: Vec<Input>,
    pub terms: Vec<Term>,
    pub recipe: Recipe,
    pub boosters: Vec<Booster>,
    /// One for each column that the inputs and the terms read, in order.
    pub importance: Vec<f64>,
    /// For each distinct row that it was fitted with, in the order of the first of these.
    pub fingerprints: Vec<u64>,
    pub folds: Vec<u8>,
    pub means: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Identity { centre: f64, scale: f64 },
    Log { scale: f64, most: f64 },
    Classes(Vec<f64>),
}

/// A column's position, and how it is binned.
pub type Input = (usize, Binning);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Binning {
    Ordered { edges: Vec<f64>, period: Option<f64> },
    Levels(Vec<u8>),
    Statistic(usize),
}

/// A column's position, and its term of the linear start.
pub type Term = (usize, Shape);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Number { limits: [f64; 2], shift: Option<f64>, centre: f64, factor: f64 },
    Levels(usize),
}

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub steps: usize,
    pub kept: f32,
    pub trees: usize,
    pub depth: usize,
    pub rate: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Booster {
    pub statistics: Vec<Vec<u8>>,
    pub coefficients: Vec<Vec<f32>>,
    pub trees: Vec<Tree>,
}

/// Its splits, each an input and a range of codes; its leaves; and their unit.
pub type Tree = (Vec<(u32, u8, u8)>, Vec<i8>, f32);
