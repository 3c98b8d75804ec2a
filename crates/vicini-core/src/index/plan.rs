//! What the planner is told beforehand, and what it chooses.

/// A search algorithm. All give the same answer; they differ only in speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// Brute force. For few rows, few queries, or a metric that allows nothing better.
    #[default]
    Brute,
    /// A sorted array, for one column.
    Sorted,
    /// A k-d tree, for data with few effective dimensions.
    KdTree,
    /// An inverted file of scalar-quantised rows, for many dimensions. Euclidean only.
    Ivf,
}

/// The scalar quantisation of an inverted file: how the direction of a row is rounded to integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantisation {
    /// With 32-bit sums: fine enough for any data.
    Int16,
    /// With 16-bit sums: twice the rate, but too coarse for many columns.
    Int8,
    /// With 32-bit sums. Each row has the greatest scale that its own values allow, and its own
    /// error, so that one with heavy tails loosens the bound for no other.
    ScaledInt8,
}

/// What is known about the searches to come. The fields after `queries` overrule the planner's
/// estimates, so that tests can take every branch on small tables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlannerHints {
    pub path: Option<Path>,
    pub k: usize,
    pub queries: usize,
    pub quantisation: Option<Quantisation>,
    pub f32_filter: Option<bool>,
    /// Whether an inverted file has several lists, or one.
    pub several_lists: Option<bool>,
    /// The most rows in a mean bucket of a split.
    pub bucket_rows: Option<usize>,
}

impl Default for PlannerHints {
    fn default() -> Self {
        let (quantisation, f32_filter, several_lists, bucket_rows) = Default::default();
        let (k, queries) = (10, usize::MAX);
        Self { path: None, k, queries, quantisation, f32_filter, several_lists, bucket_rows }
    }
}

/// What was built, and how it is best fed with queries.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plan {
    pub path: Path,
    pub has_f32_filter: bool,
    pub quantisation: Option<Quantisation>,
    /// How many buckets the rows were split into, to be ordered in parallel.
    pub buckets: usize,
    /// How many regions of space it can tell a query to be in. For an inverted file, its lists.
    pub regions: usize,
    /// The most queries that it takes at once.
    pub batch_size: usize,
    /// Roughly how long a query takes on one thread, and how much each neighbour adds.
    pub nanos_per_query: f64,
    pub nanos_per_neighbour: f64,
}
