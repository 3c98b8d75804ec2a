//! Converts between a trend and its part of the header.

use std::sync::Arc;

use super::mirror::{each, mirror};
use super::v2_trend as saved;
use crate::trend::{
    Basis, Binning, Booster, Growth, Input, Known, Recipe, Response, Shape, Split, Start, Term,
    Tree, Trend,
};

mirror!(saved::Response, Response {
    [saved::Response::Identity { centre, scale }] = [Response::Identity { centre, scale }]
    [saved::Response::Log { scale, most }] = [Response::Log { scale, most }]
    [saved::Response::Classes(classes)] = [Response::Classes { classes }]
});
mirror!(saved::Binning, Binning {
    [saved::Binning::Ordered { edges, period }] = [Binning::Ordered { edges, period }]
    [saved::Binning::Levels(codes)] = [Binning::Levels { codes }]
    [saved::Binning::Statistic(output)] = [Binning::Statistic { output }]
});
mirror!(saved::Shape, Shape {
    [saved::Shape::Number { limits, shift, centre, factor }] = [Shape::Number { limits, shift, centre, factor }]
    [saved::Shape::Levels(count)] = [Shape::Levels { count }]
});
mirror!(saved::Recipe, Recipe {
    [saved::Recipe { steps, kept, trees, depth, rate }] = [Recipe { start: Start { steps, kept }, trees, growth: Growth { depth, rate } }]
});
mirror!((u32, u8, u8), Split {
    [(input, low, high)] = [Split { input, low, high }]
});

impl From<&Trend> for saved::Trend {
    fn from(trend: &Trend) -> Self {
        let Basis { response, inputs, terms } = (*trend.basis).clone();
        let booster = |booster: &Arc<Booster>| {
            let Booster { statistics, coefficients, trees } = (**booster).clone();
            let tree = |Tree { splits, leaves, unit }| (each(splits), leaves, unit);
            saved::Booster {
                statistics,
                coefficients,
                trees: trees.into_iter().map(tree).collect(),
            }
        };
        let (fingerprints, folds, means) = trend.known.parts();
        Self {
            response: response.into(),
            inputs: inputs.into_iter().map(|own| (own.column, own.binning.into())).collect(),
            terms: terms.into_iter().map(|own| (own.column, own.shape.into())).collect(),
            recipe: trend.recipe.into(),
            boosters: trend.boosters.iter().map(booster).collect(),
            importance: trend.importance.clone(),
            fingerprints,
            folds,
            means,
        }
    }
}

impl From<saved::Trend> for Trend {
    fn from(saved: saved::Trend) -> Self {
        let input = |(column, binning): saved::Input| Input { column, binning: binning.into() };
        let term = |(column, shape): saved::Term| Term { column, shape: shape.into() };
        let basis = Basis {
            response: saved.response.into(),
            inputs: saved.inputs.into_iter().map(input).collect(),
            terms: saved.terms.into_iter().map(term).collect(),
        };
        let booster = |saved::Booster { statistics, coefficients, trees }| {
            let tree =
                |(splits, leaves, unit): saved::Tree| Tree { splits: each(splits), leaves, unit };
            Arc::new(Booster {
                statistics,
                coefficients,
                trees: trees.into_iter().map(tree).collect(),
            })
        };
        let boosters = saved.boosters.into_iter().map(booster).collect();
        let mut trend = Self::new(basis, saved.recipe.into(), boosters, saved.importance);
        trend.known = Known::from_parts(saved.fingerprints, saved.folds, saved.means);
        trend
    }
}
