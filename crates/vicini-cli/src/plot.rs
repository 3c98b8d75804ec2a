//! SVG plots.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use vicini::Cells;
use vicini::table::{Curve, Evaluation, Task};
use vicini_model::data::cell::format_date;
use vicini_report::{Confusion, cell, number, printable};

use crate::output::Text;
use crate::report::Usage;

/// Okabe and Ito's palette, which stays distinct under colour blindness.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
];
const FONT: &str = "sans-serif";
const MOST_POINTS: usize = 3000;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Call it before any long work, so that a bad name fails early.
pub fn open(path: Option<&Path>, inputs: &[&Path]) -> Result<Option<Text>> {
    match path {
        Some(path)
            if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) =>
        {
            bail!(Usage(format!("plots are SVG, so name a .svg file, not {}", path.display())))
        }
        _ => path.map(|path| Text::open(Some(path), inputs)).transpose(),
    }
}

fn svg(draw: impl FnOnce(&Area<'_>) -> Result<()>) -> Result<String> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, (760, 560)).into_drawing_area();
    area.fill(&WHITE)?;
    draw(&area)?;
    area.present()?;
    drop(area);
    Ok(text)
}

fn frame<'a, 'b, 'c>(area: &'a Area<'c>, title: &str) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .caption(printable(title), (FONT, 24))
        .margin(18)
        .margin_right(36)
        .x_label_area_size(52)
        .y_label_area_size(100);
    builder
}

/// The range of `values`, with a margin.
fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let margin = (0.04 * (high - low)).max(1e-6 * high.abs()).max(1e-12);
    low - margin..high + margin
}

/// Error against k.
pub fn curves(curves: &[Curve], task: Task, title: &str) -> Result<String> {
    svg(|area| {
        let greatest_k = curves.iter().map(|curve| curve.errors.len()).max().unwrap_or(1);
        let errors = padded(curves.iter().flat_map(|curve| curve.errors.iter().copied()));
        let mut chart = frame(area, title).build_cartesian_2d(1..greatest_k.max(2), errors)?;
        let measure = if task == Task::Regress { "RMSE" } else { "share wrong" };
        let mut mesh = chart.configure_mesh();
        mesh.light_line_style(TRANSPARENT)
            .label_style((FONT, 15))
            .x_desc("neighbours (k)")
            .y_desc(measure);
        mesh.y_label_formatter(&|&value| number(value)).draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS) {
            let style = colour.stroke_width(2);
            let series = chart
                .draw_series(LineSeries::new((1..).zip(curve.errors.iter().copied()), style))?;
            series
                .label(curve.weights.name())
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperMiddle)
            .label_font((FONT, 15))
            .background_style(WHITE.mix(0.9))
            .border_style(COLOURS[7]);
        Ok(legend.draw()?)
    })
}

/// Predicted against actual.
pub fn scatter(evaluation: &Evaluation, title: &str) -> Result<String> {
    let (actual, predicted) = (
        evaluation.actual.numbers().unwrap_or_default(),
        evaluation.predicted.numbers().unwrap_or_default(),
    );
    let label = |&value: &f64| {
        if matches!(evaluation.actual, Cells::Date(_)) {
            format_date(value).chars().take(10).collect()
        } else {
            number(value)
        }
    };
    svg(|area| {
        let range = padded(actual.iter().chain(predicted).copied());
        let mut chart = frame(area, title).build_cartesian_2d(range.clone(), range.clone())?;
        let mut mesh = chart.configure_mesh();
        mesh.light_line_style(TRANSPARENT)
            .label_style((FONT, 15))
            .x_labels(7)
            .x_desc("actual")
            .y_desc("predicted");
        mesh.x_label_formatter(&label).y_label_formatter(&label).draw()?;
        chart.draw_series(LineSeries::new(
            [(range.start, range.start), (range.end, range.end)],
            COLOURS[7],
        ))?;
        let points = actual
            .iter()
            .copied()
            .zip(predicted.iter().copied())
            .step_by(actual.len().div_ceil(MOST_POINTS).max(1));
        let opacity = if actual.len() > 500 { 0.3 } else { 0.6 };
        chart.draw_series(
            points.map(|point| Circle::new(point, 3, COLOURS[0].mix(opacity).filled())),
        )?;
        Ok(())
    })
}

/// The confusion matrix of the commonest classes, shaded by each true class's share.
pub fn confusion(confusion: &Confusion, title: &str) -> Result<String> {
    let mut totals = vec![0; confusion.classes.len()];
    confusion.counts.iter().for_each(|(&(actual, _), square)| totals[actual] += square.count);
    let mut shown: Vec<usize> = (0..totals.len()).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(totals[class]));
    shown.truncate(Confusion::MOST_CLASSES);
    shown.sort_unstable();
    let (count, size) = (shown.len(), if shown.len() > 12 { 11 } else { 15 });
    svg(|area| {
        let mut chart = frame(area, title)
            .build_cartesian_2d(-0.5..count as f64 - 0.5, count as f64 - 0.5..-0.5)?;
        let label = |&at: &f64| match shown.get(at.round() as usize) {
            Some(&class) if (at - at.round()).abs() < 1e-6 => {
                printable(&cell(&confusion.classes[class]))
                    .chars()
                    .take(90 / count.max(8) + 1)
                    .collect()
            }
            _ => String::new(),
        };
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .set_all_tick_mark_size(4)
            .label_style((FONT, size))
            .axis_desc_style((FONT, 15))
            .x_labels(count + 1)
            .y_labels(count + 1);
        mesh.x_desc("predicted")
            .y_desc("actual")
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .draw()?;
        for ((y, &actual), (x, &predicted)) in shown
            .iter()
            .enumerate()
            .flat_map(|row| shown.iter().enumerate().map(move |column| (row, column)))
        {
            let (rows, (x, y)) = (confusion.count(actual, predicted), (x as f64, y as f64));
            if rows > 0 {
                let share = rows as f64 / totals[actual] as f64;
                chart.draw_series([Rectangle::new(
                    [(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)],
                    COLOURS[0].mix(0.08 + 0.92 * share).filled(),
                )])?;
                let style = (FONT, size)
                    .into_font()
                    .color(if share > 0.55 { &WHITE } else { &BLACK })
                    .pos(Pos::new(HPos::Center, VPos::Center));
                chart.draw_series([plotters::element::Text::new(
                    rows.to_string(),
                    (x, y),
                    style,
                )])?;
            }
        }
        Ok(())
    })
}
