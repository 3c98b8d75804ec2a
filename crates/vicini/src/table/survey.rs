//! Finds the neighbourhood of each of many queries.
//!
//! Rows that are removed or left out are skipped after the search. The few queries that are then
//! short of rows are searched again, for four times as many.

use foldhash::HashMap;

use super::crowd::{Crowd, Pooling};
use super::space::Space;
use crate::error::Result;
use crate::predict::{Neighbourhood, Ties, Voter};
use crate::{Neighbours, Rows};

/// Equal rows are taken together from this many on.
const CROWD: usize = 64;
/// Bounds the neighbours that are held at once.
const NEIGHBOURS_PER_ROUND: usize = 1 << 21;

/// The training rows that a query may not use.
#[derive(Clone, Copy)]
pub(super) enum LeftOut<'a> {
    Nothing,
    /// Query `i` is the row `rows[i]`, and may not use it.
    Itself(&'a [u32]),
    /// Nor a row with the same value in this column.
    SameGroup(&'a [u32], &'a [f64]),
    /// Nor a row whose value in this column is not below its own.
    NotEarlier(&'a [u32], &'a [f64]),
}

impl LeftOut<'_> {
    fn allows(self, query: usize, row: usize) -> bool {
        match self {
            Self::Nothing => true,
            Self::Itself(rows) => rows[query] as usize != row,
            Self::SameGroup(rows, groups) => {
                rows[query] as usize != row && groups[rows[query] as usize] != groups[row]
            }
            Self::NotEarlier(rows, times) => times[row] < times[rows[query] as usize],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub space: &'a Space,
    /// One query after another.
    pub queries: &'a [f64],
    pub left_out: LeftOut<'a>,
    /// The greatest k that the neighbourhoods must serve.
    pub k: usize,
    pub ties: Ties,
    pub pooling: Pooling,
}

impl Survey<'_> {
    /// Each query's answer. `answer` gets a state from `start`, the query's number and features, and
    /// its neighbourhood, which is empty if every row is left out. It takes about `nanos`.
    pub fn map<State, Answer: Send>(
        &self,
        nanos: f64,
        start: impl Fn() -> State + Sync,
        answer: impl Fn(&mut State, usize, &[f64], &Neighbourhood) -> Answer + Sync,
    ) -> Result<Vec<Answer>> {
        let (space, columns) = (self.space, self.space.scales.len());
        let crew = space.crew()?;
        let mut pending: Vec<usize> = (0..self.queries.len() / columns).collect();
        let mut answers: Vec<Option<Answer>> = pending.iter().map(|_| None).collect();
        let query = |query: usize| &self.queries[query * columns..][..columns];
        let own = usize::from(!matches!(self.left_out, LeftOut::Nothing));
        let mut wanted = self.k + 1 + own + space.removed_count.min(self.k / 2 + 2);

        while !pending.is_empty() {
            let mut short = Vec::new();
            for round in
                pending.chunks((NEIGHBOURS_PER_ROUND / wanted.min(space.positions())).max(1))
            {
                let values: Vec<f64> =
                    round.iter().flat_map(|&number| query(number)).copied().collect();
                let search = |(_, index): &(usize, crate::Index)| {
                    index.search_distinct(Rows::new(&values, columns)?, wanted)?.neighbours()
                };
                let found = space.parts.iter().map(search).collect::<Result<Vec<_>>>()?;

                let nanos = (nanos + 20.0 * wanted as f64) * round.len() as f64;
                let task_size = round.len().div_ceil(8 * crew.threads_for(nanos));
                let tasks = round.chunks(task_size).zip((0..).step_by(task_size));
                let results = crew.map(nanos, tasks, |(numbers, first)| {
                    let (mut state, mut gatherer) = (start(), Gatherer::default());
                    let one = |(&number, place): (&usize, usize)| {
                        if place % 256 == 0 {
                            crew.check()?;
                        }
                        let enough = gatherer.gather(self, number, &found, place);
                        Ok(enough
                            .then(|| answer(&mut state, number, query(number), &gatherer.near)))
                    };
                    numbers.iter().zip(first..).map(one).collect::<Result<Vec<_>>>()
                })?;
                for (&number, result) in round.iter().zip(results.into_iter().flatten()) {
                    short.extend(result.is_none().then_some(number));
                    answers[number] = result;
                }
            }
            (pending, wanted) = (short, wanted.saturating_mul(4));
        }
        Ok(answers.into_iter().flatten().collect())
    }
}

#[derive(Default)]
struct Gatherer {
    near: Neighbourhood,
    /// The key, the part and the first row there of each set of equal rows that was found.
    sites: Vec<(f64, usize, usize)>,
    crowds: HashMap<usize, Crowd>,
}

impl Gatherer {
    /// Returns whether the search reached far enough.
    fn gather(
        &mut self,
        survey: &Survey<'_>,
        query: usize,
        found: &[Neighbours],
        place: usize,
    ) -> bool {
        let space = survey.space;
        // Up to this key, no part has a row that was not found.
        let mut horizon = f64::INFINITY;
        self.sites.clear();
        for (part, (found, (_, index))) in found.iter().zip(&space.parts).enumerate() {
            self.sites.extend(found.of(place).map(|site| (site.distance, part, site.row)));
            if let (Some(&last), true) =
                (found.distances(place).last(), found.rows(place).len() < index.distinct_rows())
            {
                horizon = horizon.min(last);
            }
        }
        if found.len() > 1 {
            self.sites.sort_by(|a, b| a.0.total_cmp(&b.0));
        }

        let voters = &mut self.near.voters;
        voters.clear();
        let mut rows = 0.0;
        for ring in self.sites.chunk_by(|a, b| a.0 == b.0) {
            if rows > survey.k as f64 || ring[0].0 > horizon {
                break;
            }
            let start = voters.len();
            for &(key, part, first) in ring {
                let (offset, index) = &space.parts[part];
                let site = Voter {
                    site: offset + first,
                    key,
                    distance: space.distance(key),
                    rows: 1.0,
                    ..Voter::default()
                };
                let voter = |row| Voter {
                    row,
                    target: space.votes.targets[row],
                    weight: space.votes.weight(row),
                    ..site
                };
                let copies = || {
                    index.copies(first).map(|row| offset + row).filter(|&row| space.is_live(row))
                };
                let allowed = copies().filter(|&row| survey.left_out.allows(query, row)).map(voter);
                let own = match (survey.ties, survey.pooling, survey.left_out) {
                    (Ties::First, ..) => {
                        voters.extend(allowed.take(survey.k + 1));
                        continue;
                    }
                    (_, Pooling::None, _)
                    | (.., LeftOut::SameGroup(..) | LeftOut::NotEarlier(..)) => None,
                    _ if index.copies(first).nth(CROWD).is_none() => None,
                    (.., LeftOut::Nothing) => Some(None),
                    (.., LeftOut::Itself(rows)) => Some(Some(rows[query] as usize)),
                };
                let Some(own) = own else {
                    voters.extend(allowed);
                    continue;
                };
                let crowd = self
                    .crowds
                    .entry(site.site)
                    .or_insert_with(|| Crowd::new(copies().map(voter), survey.pooling));
                let own = own.filter(|&row| crowd.contains(row)).map(voter);
                crowd.voters(Voter { row: site.site, ..site }, own, voters);
            }
            if survey.ties == Ties::First {
                voters[start..].sort_by_key(|voter| voter.row);
            }
            rows += voters[start..].iter().map(|voter| voter.rows).sum::<f64>();
        }
        self.near.rank(survey.ties);
        rows > survey.k as f64 || horizon == f64::INFINITY
    }
}
