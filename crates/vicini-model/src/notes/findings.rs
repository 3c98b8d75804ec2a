//! What is unusual in some queries, as counts that add up over batches, and its wording.

use std::collections::BTreeMap;

use vicini_core::{Result, Setting, counted, excerpt, quoted};

use super::matches::Matches;
use crate::Model;
use crate::data::{Cells, Conformed, Frame, Kind, Note, UNSEEN};
use crate::settings::Answer;

/// What is unusual in some queries. Those of several batches [add up](Findings::merge), so that a long
/// table gets each [note](Findings::notes) once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    queries: usize,
    found: BTreeMap<Topic, Finding>,
    matches: Matches,
}

/// In the order of their notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    /// No row passes the filters.
    Unmatched,
    /// One does, and a model that adjusts its neighbours cannot adjust that.
    Unadjusted,
    Imputed,
    /// Missing cells in a column that training rows lack too.
    LeftMissing,
    MissingVectors,
    /// In the column at this position.
    Unseen(usize),
    /// The same for ordered categories.
    Unranked(usize),
    Held,
    TrainingRows,
    TooLate,
    Far,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Finding {
    queries: usize,
    /// The names of the columns concerned, by their positions.
    columns: BTreeMap<usize, String>,
    example: Option<String>,
}

impl Findings {
    /// Adds those of further queries to the same model.
    pub fn merge(&mut self, other: &Self) {
        self.queries += other.queries;
        self.matches.merge(other.matches);
        for (&topic, Finding { queries, columns, example }) in &other.found {
            let own = self.found.entry(topic).or_default();
            own.queries += queries;
            own.columns.extend(columns.clone());
            own.example = own.example.take().or_else(|| example.clone());
        }
    }

    /// From those of each target for the same queries, so that a note is given once.
    pub fn of_targets<'a>(each: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut each = each.into_iter();
        let mut all = each.next().cloned().unwrap_or_default();
        for (&topic, other) in each.flat_map(|other| &other.found) {
            let own = all.found.entry(topic).or_insert_with(|| other.clone());
            own.queries = own.queries.max(other.queries);
            own.columns.extend(other.columns.clone());
        }
        all
    }

    /// How many of the queries are far from all the training rows.
    pub fn far_count(&self) -> usize {
        self.found.get(&Topic::Far).map_or(0, |far| far.queries)
    }

    /// Those of its [notes](Findings::notes) that say that too few rows pass the filters.
    pub fn filter_notes(&self) -> Vec<Note> {
        let found = self.found.range(Topic::Unmatched..=Topic::Unadjusted);
        found.map(|(&topic, finding)| self.note(topic, finding)).collect()
    }

    /// One for each kind of finding. Any on far queries comes last.
    pub fn notes(&self) -> Vec<Note> {
        let is_said = |&(&topic, _): &(&Topic, &Finding)| {
            topic != Topic::TrainingRows || self.matches.are_unexplained(self.queries)
        };
        self.found
            .iter()
            .filter(is_said)
            .map(|(&topic, finding)| self.note(topic, finding))
            .collect()
    }

    fn note(&self, topic: Topic, Finding { queries, columns, example }: &Finding) -> Note {
        let names = quoted(&columns.values().collect::<Vec<_>>());
        let (is, has) = if *queries == 1 { ("is", "has") } else { ("are", "have") };
        let some = match self.queries {
            1 => "this query".into(),
            all => format!("{queries} of {all} queries"),
        };
        let text = match topic {
            Topic::Unmatched => format!(
                "no training row passes the filters on {names} for {some}, which {has} no neighbours \
                 and so no prediction"
            ),
            Topic::Unadjusted => format!(
                "only one training row passes the filters on {names} for {some}, so the prediction is \
                 that row's target, with no adjustment; an interval allows for that"
            ),
            Topic::Imputed => {
                format!("{some} {has} missing cells in {names}; the other cells stand in for them")
            }
            Topic::LeftMissing => format!(
                "{some} {has} missing cells in {names}; they count as they do in the training rows"
            ),
            Topic::MissingVectors => format!(
                "{some} {has} vectors that are missing or hold a NaN in {names}; they are measured \
                 from the training mean"
            ),
            Topic::Unseen(_) => format!(
                "{names} has values that no training row has, such as {:?}, in {some}; they count as \
                 different from every row",
                example.as_deref().unwrap_or_default()
            ),
            Topic::Unranked(_) => format!(
                "{names} has values that no training row has, such as {:?}, in {some}; they are not in \
                 its order, so they count as missing cells",
                example.as_deref().unwrap_or_default()
            ),
            Topic::Held => format!(
                "held {} at 0, since no training target is negative",
                counted(*queries, "prediction")
            ),
            Topic::TrainingRows => format!(
                "{some} {is} among the training rows, where predictions look better than on new rows"
            ),
            Topic::TooLate => format!(
                "{some} {is} further past the last {names} than the training rows can validate, so \
                 the error there is not known"
            ),
            Topic::Far => format!(
                "{some} {is} far from all the training rows, so do not trust the prediction{}; {}",
                if *queries == 1 { "" } else { "s" },
                match columns.is_empty() {
                    true => "no row has such a combination of cells".into(),
                    false => format!("outside the training range: {names}"),
                }
            ),
        };
        let note = Note::new(text).about(format!("{topic:?} {names}"));
        match topic {
            Topic::Held => note.hint("to let them pass it, fit again and", Setting::AllowNegative),
            _ => note,
        }
    }
}

impl Model {
    /// For so many `queries`, of which no row passes the filters for some.
    pub(crate) fn unmatched_findings(&self, unmatched: usize, queries: usize) -> Findings {
        let named = |at: usize| (at, self.store.columns[at].name.clone());
        let columns = self.store.roles.filtered().into_iter().map(named).collect();
        let finding = (Topic::Unmatched, Finding { queries: unmatched, columns, example: None });
        Findings {
            queries,
            found: (unmatched > 0).then_some(finding).into_iter().collect(),
            ..Findings::default()
        }
    }

    /// For some `rows` of `queries`, whose conformed `columns` it gave these `answers`.
    pub(crate) fn findings(
        &self,
        queries: &Frame,
        columns: &Conformed<'_>,
        rows: &[usize],
        answers: &[Answer],
    ) -> Result<Findings> {
        if answers.iter().any(|answer| answer.value.is_nan())
            && !self.store.roles.filters.is_empty()
        {
            let matched = rows.iter().zip(answers).filter(|(_, answer)| !answer.value.is_nan());
            let (own, answers): (Vec<usize>, Vec<Answer>) =
                matched.map(|(&row, answer)| (row, answer.clone())).unzip();
            let mut findings =
                self.unmatched_findings(rows.len() - own.len(), rows.len() - own.len());
            findings.merge(&self.findings(queries, columns, &own, &answers)?);
            return Ok(findings);
        }
        let mut found = BTreeMap::new();
        let mut report = |topic, queries: usize, columns: &[usize], example: Option<&str>| {
            if queries > 0 {
                let named = columns.iter().map(|&at| (at, self.store.columns[at].name.clone()));
                let example = example.map(excerpt);
                found.insert(topic, Finding { queries, columns: named.collect(), example });
            }
        };
        let imputed = self.imputed_columns(columns, rows)?.into_iter().map(|(column, _)| column);
        let (imputed, mut left, mut vectors) = (Vec::from_iter(imputed), vec![], vec![]);
        for &column in &self.used {
            let (kept, cells) = (&self.store.columns[column], &columns[column][..]);
            // An ordered column's unknown levels have become missing cells.
            let may_be_unseen =
                |row: usize| cells[row] == UNSEEN || (kept.is_ordered && cells[row].is_nan());
            if kept.kind == Kind::Text && rows.iter().any(|&row| may_be_unseen(row)) {
                let source = &queries.columns()[queries.names("the queries").find(&kept.name)?];
                let (given, missing) = (kept.as_own(&source.cells), self.store.missing());
                let text = |row: usize| {
                    if let Cells::Text(texts) = &*given { texts.get(row) } else { None }
                };
                let unseen =
                    rows.iter().filter(|&&row| may_be_unseen(row)).filter_map(|&row| text(row));
                let unseen = unseen.filter(|own| !kept.is_ordered || !missing.has_own(own));
                let topic =
                    if kept.is_ordered { Topic::Unranked(column) } else { Topic::Unseen(column) };
                report(topic, unseen.clone().count(), &[column], unseen.clone().next());
            }
            if !kept.is_nominal()
                && !imputed.contains(&column)
                && rows.iter().any(|&row| cells[row].is_nan())
            {
                if kept.kind == Kind::Vector { &mut vectors } else { &mut left }.push(column);
            }
        }
        for (topic, lacked) in [
            (Topic::Imputed, &imputed),
            (Topic::LeftMissing, &left),
            (Topic::MissingVectors, &vectors),
        ] {
            let lacks = |&&row: &&usize| lacked.iter().any(|&column| columns[column][row].is_nan());
            report(topic, rows.iter().filter(lacks).count(), lacked, None);
        }
        if !self.store.roles.filters.is_empty() && self.adjusts() {
            let lone = answers.iter().filter(|answer| answer.is_lone).count();
            report(Topic::Unadjusted, lone, &self.store.roles.filtered(), None);
        }
        report(Topic::Held, answers.iter().filter(|answer| answer.held > 0.0).count(), &[], None);

        let nearest: Vec<f64> = answers.iter().map(|answer| answer.nearest).collect();
        let (far, matches) =
            (self.far(columns, rows, &nearest)?, self.matches(columns, rows, &nearest, &imputed));
        report(Topic::TrainingRows, matches.count, &[], None);
        report(Topic::Far, far.count, &far.columns, None);
        if let Some((time, _)) = (far.too_late > 0).then(|| self.situations().time).flatten() {
            report(Topic::TooLate, far.too_late, &[time], None);
        }
        Ok(Findings { queries: rows.len(), found, matches })
    }
}
