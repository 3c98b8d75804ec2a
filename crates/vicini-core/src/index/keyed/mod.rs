//! The algorithm for a filter that few rows pass, or few near the query.
//!
//! A filter reads *keys*: numbers that each row has beside its coordinates. The rows are divided by
//! their keys into [partitions](partition), and each partition has a k-d tree on its coordinates:
//!
//! ```text
//!              directory          boxes of keys
//!            /     |     \
//!        tree     tree    leaf    boxes of coordinates, and of keys
//!       / | \     /  \
//!       leaves   leaves           32 rows each: their coordinates, and their keys
//! ```
//!
//! A query searches the partitions in which a row may pass, with one collector for them all. A
//! subtree of equal rows that all pass is found whole, so that a query does not pay for each.

mod partition;
mod relation;
mod traverse;

use std::ops::Range;
use std::sync::Arc;

use self::partition::partition;
pub use self::relation::Relation;
use self::relation::placed;
pub(crate) use self::relation::{KeyBlock, passing_rows};
pub(crate) use self::traverse::{Hit, KeyedQuery, KeyedSearcher};
use super::kdtree::{CHILDREN, TreeLevel};
use super::split::order_subtree;
use super::{BLOCK_ROWS, Blocks, BuildInput, Index};
use crate::error::{Error, Result};
use crate::metric::{Fold, Formula, Norm};
use crate::rows::{Matrix, OwnedRows, Rows};
use crate::runtime::Executor;
use crate::runtime::memory::take;
use crate::statistics::extent;

pub(crate) struct KeyedTree {
    /// That of the index whose rows it holds.
    pub formula: Arc<Formula>,
    norm: Norm,
    relations: Vec<Relation>,
    coordinates: Forest,
    keys: Forest,
    /// If the index has duplicates: the first copy of the row in each slot, and for each height the
    /// slots of those subtrees whose rows are all equal.
    first_copies: Vec<u32>,
    equal_slots: Vec<Vec<Option<Range<u32>>>>,
    /// In the order of their keys.
    roots: Vec<Root>,
    /// From the partitions' parents up.
    directory: Vec<TreeLevel>,
    /// A block of keys from all over each partition.
    samples: Blocks,
}

/// The partitions' trees, the largest first, so that each level has nodes for only the first few.
struct Forest {
    leaves: Blocks,
    /// From the leaves' parents up.
    levels: Vec<TreeLevel>,
}

/// The top of a partition's tree: a leaf if its height is 0.
#[derive(Clone, Copy, Default)]
struct Root {
    height: u32,
    node: u32,
    rows: u32,
}

/// The rows of an index, by their positions in it.
pub(crate) struct KeyedRows<'a> {
    pub index: &'a Index,
    pub coordinates: Rows<'a>,
    /// Row after row, with infinity for a missing key.
    pub keys: Vec<f64>,
    /// Those that any query may find.
    pub positions: Vec<u32>,
    /// The number to find each by.
    pub number: &'a dyn Fn(u32) -> u32,
}

impl KeyedTree {
    pub fn new(given: KeyedRows<'_>, relations: &[Relation], executor: &Executor) -> Result<Self> {
        let KeyedRows { index, coordinates, keys, mut positions, number } = given;
        let Fold::Norm(norm) = index.formula.fold else {
            return Err(Error::parameter("a metric with filters", "a norm", &index.builder.metric));
        };
        let embedded = index.proxied.as_ref().map(|own| own.embed_rows(executor)).transpose()?;
        let data = embedded.as_ref().map_or(coordinates, OwnedRows::view);
        let keys = Matrix { values: &keys, columns: keys.len() / index.row_count() };
        let input =
            &BuildInput { data, formula: &index.formula, hints: index.builder.hints, executor };
        let key_input = &BuildInput { data: keys.erase(), ..*input };

        let parts = partition(relations, keys, &mut positions, executor)?;
        let parts: Vec<&[u32]> = parts.into_iter().map(|part| &positions[part]).collect();
        let mut by_size: Vec<usize> = (0..parts.len()).collect();
        by_size.sort_by_key(|&part| std::cmp::Reverse(parts[part].len()));
        let sizes: Vec<usize> = by_size.iter().map(|&part| parts[part].len()).collect();
        let mut rows: Vec<u32> = by_size.iter().flat_map(|&part| parts[part]).copied().collect();
        let mixed = placed(relations).find(|&(relation, _)| relation != Relation::Within(0.0));
        order_leaves(input, &mut rows, &sizes, keys, mixed.filter(|_| index.duplicates.is_some()))?;

        let mut roots = vec![Root::default(); parts.len()];
        by_size.iter().zip(roots_of(&sizes)).for_each(|(&part, root)| roots[part] = root);
        let first_copies: Vec<u32> = match &index.duplicates {
            Some(duplicates) => rows.iter().map(|&row| number(duplicates.copies(row)[0])).collect(),
            None => Vec::new(),
        };
        let mut coordinates = Forest::new(input, rows.clone(), &sizes)?;
        coordinates.leaves.rows.iter_mut().for_each(|row| *row = number(*row));
        Ok(Self {
            formula: index.formula.clone(),
            norm,
            relations: relations.into(),
            equal_slots: coordinates.equal_slots(&first_copies),
            first_copies,
            coordinates,
            keys: Forest::new(key_input, rows, &sizes)?,
            roots,
            directory: directory(key_input, keys, &parts)?,
            samples: samples(key_input, &parts)?,
        })
    }
}

/// Orders each partition's rows as the leaves of a k-d tree. Equal rows keep the order that they
/// come in, so sorting by a `mixed` key first gives them narrow boxes in it.
fn order_leaves(
    input: &BuildInput<'_>,
    mut rows: &mut [u32],
    sizes: &[usize],
    keys: Matrix<'_, f64>,
    mixed: Option<(Relation, usize)>,
) -> Result<()> {
    let nanos = 40.0 * rows.len() as f64;
    let sizes = sizes.iter().take_while(|&&size| size > BLOCK_ROWS);
    let ordered = input.executor.map(nanos, sizes.map(|&size| take(&mut rows, size)), |rows| {
        if let Some((_, key)) = mixed {
            let key = |&row: &u32| keys.value(row as usize, key);
            rows.sort_by(|a, b| key(a).total_cmp(&key(b)));
        }
        order_subtree(input, rows, 1, 0);
        Ok(())
    });
    ordered.map(drop)
}

/// Those of the partitions of a [`Forest`], which have so many rows.
fn roots_of(sizes: &[usize]) -> impl Iterator<Item = Root> {
    // How many nodes of each height the earlier partitions have.
    let mut before = Vec::<u32>::new();
    sizes.iter().map(move |&rows| {
        let (mut nodes, mut height) = (rows.div_ceil(BLOCK_ROWS), 0);
        loop {
            before.resize(before.len().max(height + 1), 0);
            before[height] += nodes as u32;
            if nodes == 1 {
                return Root { height: height as u32, node: before[height] - 1, rows: rows as u32 };
            }
            (nodes, height) = (nodes.div_ceil(CHILDREN), height + 1);
        }
    })
}

fn directory(
    input: &BuildInput<'_>,
    keys: Matrix<'_, f64>,
    parts: &[&[u32]],
) -> Result<Vec<TreeLevel>> {
    // A level encloses whole vectors, so each partition's box is given as one for each key.
    let mut boxes = Vec::with_capacity(parts.len() * keys.columns * CHILDREN);
    for (rows, key) in parts.iter().flat_map(|rows| (0..keys.columns).map(move |key| (rows, key))) {
        let (low, high) = extent(rows.iter().map(|&row| keys.value(row as usize, key)));
        boxes.push(low);
        boxes.extend([high; CHILDREN - 1]);
    }
    let partitions = Matrix { values: &boxes, columns: keys.columns * CHILDREN }.erase();
    let mut levels: Vec<TreeLevel> = Vec::new();
    while levels.last().map_or(!parts.is_empty(), |level| level.len() > 1) {
        let children = levels.last().map_or(partitions, TreeLevel::nodes);
        levels.push(TreeLevel::new(input, children, &[children.len()], false)?);
    }
    Ok(levels)
}

fn samples(input: &BuildInput<'_>, parts: &[&[u32]]) -> Result<Blocks> {
    let spread = |rows: &&[u32]| {
        std::array::from_fn(|at| rows[(2 * at + 1) * rows.len() / (2 * BLOCK_ROWS)])
    };
    let rows = parts.iter().map(spread).collect::<Vec<[u32; BLOCK_ROWS]>>().into_flattened();
    let count = rows.len();
    Blocks::new(input, rows, &[count], None)
}

impl Forest {
    /// `sizes` are those of the partitions, and never rise.
    fn new(input: &BuildInput<'_>, rows: Vec<u32>, sizes: &[usize]) -> Result<Self> {
        let (leaves, mut levels) = (Blocks::new(input, rows, sizes, None)?, Vec::new());
        let mut runs: Vec<usize> = sizes.iter().map(|size| size.div_ceil(BLOCK_ROWS)).collect();
        loop {
            runs.retain(|&run| run > 1);
            if runs.is_empty() {
                return Ok(Self { leaves, levels });
            }
            let children = levels.last().map_or(leaves.exact(), TreeLevel::nodes);
            levels.push(TreeLevel::new(input, children, &runs, false)?);
            runs.iter_mut().for_each(|run| *run = run.div_ceil(CHILDREN));
        }
    }

    fn equal_slots(&self, first_copies: &[u32]) -> Vec<Vec<Option<Range<u32>>>> {
        if first_copies.is_empty() {
            return Vec::new();
        }
        let of_leaf = |ends: &[u32]| {
            let firsts = &first_copies[ends[0] as usize..ends[1] as usize];
            firsts.iter().all(|&first| first == firsts[0]).then_some(ends[0]..ends[1])
        };
        let mut heights = vec![self.leaves.starts.windows(2).map(of_leaf).collect::<Vec<_>>()];
        for (below, level) in self.levels.iter().enumerate() {
            let join = |left: Option<Range<u32>>, right: Option<Range<u32>>| {
                let (left, right) = (left?, right?);
                let are_equal =
                    first_copies[left.start as usize] == first_copies[right.start as usize];
                are_equal.then_some(left.start..right.end)
            };
            let of_node =
                |node| heights[below][level.children(node)].iter().cloned().reduce(join)?;
            heights.push((0..level.len()).map(of_node).collect());
        }
        heights
    }
}
