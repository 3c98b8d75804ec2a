//! The comparables by place, around the query. It is a plain plot, since map tiles would need a network.

use super::layout::{Layout, length};

const SIZE: f64 = 260.0;
/// From the centre to the farthest comparable.
const REACH: f64 = 108.0;
const MARK: f64 = 8.0;
const MOST_DOTS: usize = 500;

/// A figure with an SVG in it, or `None` if the query or all its comparables have no place.
pub(super) fn map(layout: &Layout<'_>) -> Option<String> {
    let grid = &layout.explanation.grid;
    let placed = grid.comparables.iter().zip(1..);
    let placed: Vec<([f64; 2], usize)> =
        placed.filter_map(|(row, number)| Some((layout.offset(row)?, number))).collect();
    let extent = |[east, north]: [f64; 2]| east.abs().max(north.abs());
    let km = placed.iter().map(|&(offset, _)| extent(offset)).reduce(f64::max)?.max(0.05);
    let (middle, scale) = (SIZE / 2.0, REACH / km);
    let point = |[east, north]: [f64; 2]| [middle + scale * east, middle - scale * north];

    let mut shapes = String::new();
    let others = grid.others.iter().take(MOST_DOTS).filter_map(|row| layout.offset(row));
    let inside: Vec<_> = others.filter(|&own| scale * extent(own) < middle - 4.0).collect();
    for [x, y] in inside.iter().copied().map(point) {
        shapes += &format!("<circle class=\"other\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\"/>");
    }
    // The marks come last, so that no leader line covers a number.
    let (mut taken, mut marks) = (vec![[middle; 2]], String::new());
    for &(offset, number) in &placed {
        let [x, y] = point(offset);
        let [u, v] = free_spot([x, y], &taken);
        taken.push([u, v]);
        shapes += &format!(
            "<g class=\"leader\"><path d=\"M{x:.1} {y:.1}L{u:.1} {v:.1}\"/>\
             <circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2\"/></g>"
        );
        marks += &format!(
            "<g class=\"comparable\"><circle cx=\"{u:.1}\" cy=\"{v:.1}\" r=\"{MARK}\"/>\
             <text x=\"{u:.1}\" y=\"{v:.1}\">{number}</text></g>"
        );
    }
    // 1, 2 or 5 times a power of ten.
    let power = 10_f64.powf((0.7 * km).log10().floor());
    let bar = [5.0, 2.0].into_iter().find(|step| step * power <= 0.7 * km).unwrap_or(1.0) * power;
    let dots = match (inside.len(), grid.others.len()) {
        (0, _) => String::new(),
        (count, all) if count == all => ", and the other rows as dots".into(),
        (count, all) => format!(", and {count} of the {all} other rows as dots"),
    };
    Some(format!(
        "<figure><svg viewBox=\"0 0 {SIZE} {SIZE}\" role=\"img\" aria-label=\"The comparables by place\">\
         {shapes}{marks}<path class=\"query\" d=\"M{middle} {middle}m0 -7l7 7l-7 7l-7 -7z\"/>\
         <path class=\"scale\" d=\"M10 248v4h{:.1}v-4M248 34v-12m-3 4l3 -4l3 4\"/>\
         <text x=\"10\" y=\"244\">{}</text><text x=\"244\" y=\"17\">N</text></svg>\
         <figcaption>The query (◆), the comparables by number{dots}.</figcaption></figure>",
        scale * bar,
        length(bar),
    ))
}

/// `spot`, or the first on a spiral around it where a mark covers none of those `taken`.
fn free_spot(spot: [f64; 2], taken: &[[f64; 2]]) -> [f64; 2] {
    let turn = |step: u8| {
        let (radius, angle) = (2.0 * MARK + 0.4 * f64::from(step), 0.7 * f64::from(step));
        [spot[0] + radius * angle.cos(), spot[1] + radius * angle.sin()]
    };
    let is_free = |own: &[f64; 2]| {
        own.iter().all(|axis| (MARK..SIZE - MARK).contains(axis))
            && taken.iter().all(|other| (own[0] - other[0]).hypot(own[1] - other[1]) > 2.1 * MARK)
    };
    [spot].into_iter().chain((0..100).map(turn)).find(is_free).unwrap_or(spot)
}
