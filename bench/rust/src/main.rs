//! Times fit + predict through kiddo or vicini, for `bench/rust_api.py`.
//!
//! The arguments are the contestant, the bytes in a cell, the rows, the columns and k. The input is
//! the targets, the rows and the queries; the output is the least time, and then the predictions.

use std::error::Error;
use std::io::{Read, Write};
use std::num::NonZero;
use std::time::Instant;

use bytemuck::{cast_slice, pod_collect_to_vec};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use vicini::{Knn, Rows};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let is_kiddo = arguments.next().is_some_and(|contestant| contestant == "kiddo");
    let mut size = || -> Result<usize> { Ok(arguments.next().ok_or("too few sizes")?.parse()?) };
    let (cell_bytes, count, columns, k) = (size()?, size()?, size()?, size()?);
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let (targets, cells) = input.split_at(count * size_of::<f64>());
    let targets: Vec<f64> = pod_collect_to_vec(targets);

    macro_rules! time {
        ($cell:ty: $($columns:literal)*) => {{
            let cells: Vec<$cell> = pod_collect_to_vec(cells);
            let (rows, queries) = cells.split_at(count * columns);
            best_time(|| match columns {
                $($columns if is_kiddo => {
                    let tree = ImmutableKdTree::<$cell, $columns>::new_from_slice_parallel(cast_slice(rows))?;
                    let queries: &[[$cell; $columns]] = cast_slice(queries);
                    let nearest = NonZero::new(k).ok_or("k is 0")?;
                    let found = tree.query_batch(queries).nearest_n::<SquaredEuclidean<$cell>>(nearest).execute();
                    let sum = |query: usize| found[query].iter().map(|row| targets[row.item as usize]).sum::<f64>();
                    Ok((0..queries.len()).map(|query| sum(query) / k as f64).collect())
                })*
                _ if is_kiddo => Err("too many columns for kiddo".into()),
                _ => {
                    let model = Knn::new(k).fit_regressor(Rows::new(rows, columns)?, &targets)?;
                    Ok(model.predict(Rows::new(queries, columns)?)?)
                }
            })?
        }};
    }
    let (seconds, predictions) = match cell_bytes {
        4 => time!(f32: 1 2 3 4 5 6 7 8 9 10 11),
        _ => time!(f64: 1 2 3 4 5 6 7 8 9 10 11),
    };
    Ok(std::io::stdout().write_all(cast_slice(&[&[seconds], &*predictions].concat()))?)
}

/// The best of three runs, or of more if they are short, or of fewer if they are very long.
fn best_time(work: impl Fn() -> Result<Vec<f64>>) -> Result<(f64, Vec<f64>)> {
    let (first_start, mut least, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let predictions = work()?;
        (least, runs) = (least.min(start.elapsed().as_secs_f64()), runs + 1);
        if least > 5.0 || (runs >= 3 && first_start.elapsed().as_secs_f64() > 0.3) {
            return Ok((least, predictions));
        }
    }
}
