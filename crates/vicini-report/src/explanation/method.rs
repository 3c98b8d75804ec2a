//! How a prediction was made, for a reader who knows no statistics.

use vicini::table::{Aggregate, Explanation, Model};

use super::figures::grouped;
use crate::filters::filter_words;
use crate::format::{number, shares};

/// A paragraph for each step. `model` is the one that answered the query.
pub(super) fn method(
    model: &Model,
    explanation: &Explanation,
    coverage: Option<f64>,
) -> Vec<String> {
    let (target, grid) = (model.target().0, &explanation.grid);
    let (all, count) = (grouped(model.row_count() as f64, 0), grid.rows().count());
    let filters = filter_words(model)
        .map_or(String::new(), |words| format!(" Each had to pass these filters: {words}."));
    if count == 0 {
        return vec![format!(
            "None of the {all} known rows may be compared with the query.{filters}"
        )];
    }
    let mut columns = explanation.distance_shares.clone();
    columns.retain(|&(_, share)| share >= 0.005);
    let apart = match columns.is_empty() {
        true => String::new(),
        false => format!(
            " What still sets them apart is mostly {}.",
            shares(columns.into_iter().take(5))
        ),
    };
    let mut steps = vec![format!(
        "Of {all} rows whose {target} is known, the grid uses {} that are most like the query.\
         {filters}{apart}",
        grouped(count as f64, 0)
    )];
    let is_median = model.members().iter().all(|member| member.aggregate == Aggregate::Median);
    let trend = format!(
        "a boosted trend, which is many small decision trees fitted to the known rows to estimate {target} \
         from their columns"
    );
    if grid.is_adjusted {
        let source = match model.trend_inputs().is_empty() {
            true => "What a difference is worth is estimated by a regression on the nearest rows, \
                and holds only near this query. An unknown cell gets no adjustment"
                .into(),
            false => format!(
                "The adjustments are made by {trend}. Each is how far that estimate moves when one \
                 of the row's cells is changed to the query's, or to its likely value if the query \
                 lacks it"
            ),
        };
        steps.push(format!(
            "Each row's {target} is adjusted to what it would be with the query's cells: down where \
             its own are worth more, and up where they are worth less. {source}. A difference with \
             no adjustment showed no effect, or is in a column that is not adjusted for."
        ));
        steps.push(format!(
            "The predicted {target} is the weighted mean of the adjusted values. Weights and adjustments \
             are scaled so that the grid gives exactly the model's result. The figures shown are rounded."
        ));
    } else if !explanation.votes.is_empty() {
        steps.push(format!(
            "Each row votes for its own {target} with its weight. The most votes win."
        ));
        steps.extend(model.members().iter().any(|member| member.adjustment > 0.0).then(|| {
            format!(
                "The weights are adjusted by {trend}. A class gains weight where the trend finds it \
                 likelier for the query than for these rows, and loses weight where less likely."
            )
        }));
    } else {
        let middle = if is_median { "median" } else { "mean" };
        steps.push(format!(
            "The predicted {target} is their weighted {middle}, with no adjustments."
        ));
    }
    steps.extend(coverage.map(|coverage| {
        format!(
            "The interval comes from predicting known rows without them, and measuring the errors. \
             It should hold the true {target} about {} times in 100.",
            number(100.0 * coverage)
        )
    }));
    steps
}
