//! A table that has been filled in, and where its new cells came from.

use vicini_core::{Result, counted};

use super::Imputer;
use super::blend::Gift;
use super::fill::{ColumnFills, Fill};
use crate::data::{Cells, Column, Frame, Kind, Note, RawCell, Texts, Value, readable};

/// A table with its missing cells filled in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imputed {
    /// Every column of the table. Its known cells are as they were.
    pub frame: Frame,
    /// The new cells of each column that got some.
    pub filled: Vec<Filled>,
    /// If they were asked for, a row for each donor of each new cell: `row`, `column` and `value`, then
    /// `donor`, `donor_value`, `adjusted` and `weight`. Rows count from 0. An id column adds its own
    /// cells for the row and for the donor.
    pub donors: Option<Frame>,
    /// The cells that are still missing, and other things to know.
    pub notes: Vec<Note>,
}

/// The new cells of one column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filled {
    /// The column's name in the table.
    pub name: String,
    /// Their rows, rising from 0.
    pub rows: Vec<usize>,
    /// A value for each.
    pub values: Cells,
    /// For each, a training row that holds the same value, to show how that is written. An estimated
    /// number may be one that no row holds, and then this is the row with the nearest.
    pub sources: Vec<usize>,
    /// What to expect of estimates, from known cells that were hidden: the RMSE or, if `is_share`, the
    /// share that are wrong. `None` for copies, and if few cells are known.
    pub error: Option<f64>,
    /// Whether the column holds categories or booleans.
    pub is_share: bool,
}

impl Filled {
    /// The name of the column that marks the new cells of the one with this name.
    pub fn mark_name(name: &str) -> String {
        format!("{name}_filled")
    }

    /// That column, for a table of so many rows.
    pub fn marks(&self, rows: usize) -> Column {
        let mut marks = vec![0.0; rows];
        self.rows.iter().for_each(|&row| marks[row] = 1.0);
        Column { name: Self::mark_name(&self.name), cells: Cells::Boolean(marks) }
    }

    /// How many cells were filled, and the error to expect.
    pub fn note(&self) -> Note {
        let short = |value: f64| readable(format!("{value:.2e}").parse().unwrap_or(value));
        let error = self.error.map_or(String::new(), |error| match self.values.kind() {
            _ if self.is_share => format!("; expect {:.0}% to be right", 100.0 * (1.0 - error)),
            Kind::Date => format!("; expect an RMSE of {} days", short(error / 86_400.0)),
            _ => format!("; expect an RMSE of {}", short(error)),
        });
        Note::new(format!("filled {} of {:?}{error}", counted(self.rows.len(), "cell"), self.name))
    }
}

impl Imputer {
    /// `located` pairs its columns with those of `table`.
    pub(super) fn imputed(
        &self,
        table: &Frame,
        located: &[(usize, usize)],
        found: &[ColumnFills],
        with_donors: bool,
    ) -> Result<Imputed> {
        let (mut columns, mut filled, mut notes) =
            (table.columns().to_vec(), Vec::new(), Vec::new());
        for &(column, position) in located {
            let (stored, Column { name, cells }) = (&self.columns[column], &mut columns[position]);
            if let Ok(at) = found.binary_search_by_key(&column, |own| own.column) {
                let ColumnFills { plan, fills, .. } = &found[at];
                let own = Filled {
                    name: name.clone(),
                    rows: fills.iter().map(|fill| fill.row).collect(),
                    values: stored.cells(fills.iter().map(|fill| fill.value).collect()),
                    sources: fills
                        .iter()
                        .map(|fill| self.donors.rows[fill.source] as usize)
                        .collect(),
                    error: plan.error,
                    is_share: self.uses[column].is_category || stored.kind == Kind::Boolean,
                };
                *cells = merged(cells, &own);
                filled.push(own);
                if let [only] = &stored.levels[..] {
                    let text = format!(
                        "{name:?} has only the value {only:?}, so each missing cell got that"
                    );
                    notes.push(Note::new(text).hint_value(
                        "if a blank means no",
                        vicini_core::Setting::Ignore,
                        name,
                    ));
                }
            }
            let why = self.uses[column]
                .objection
                .or(self.uses[column].is_filled.then_some("no donor has one"));
            if let Some((why, left @ 1..)) = why.map(|why| (why, cells.missing_count())) {
                let text = format!("left {} of {name:?} missing: {why}", counted(left, "cell"));
                notes.push(Note::new(text));
            }
        }
        let ids = located.iter().find(|&&(column, _)| Some(column) == self.id);
        let ids = ids.map(|&(_, position)| &table.columns()[position]);
        let donors = with_donors.then(|| self.donor_table(found, ids)).transpose()?;
        Ok(Imputed { frame: Frame::new(columns)?, filled, donors, notes })
    }

    /// `ids` name the rows that were filled.
    fn donor_table(&self, found: &[ColumnFills], ids: Option<&Column>) -> Result<Frame> {
        let mut lines: Vec<(usize, &Fill, Gift)> = Vec::new();
        for (own, fill) in
            found.iter().flat_map(|own| own.fills.iter().map(move |fill| (own, fill)))
        {
            lines.extend(fill.gifts.iter().map(|&gift| (own.column, fill, gift)));
        }
        lines.sort_by_key(|&(column, fill, _)| (fill.row, column));
        let each = |part: &dyn Fn(usize, &Fill, Gift) -> f64| -> Vec<f64> {
            lines.iter().map(|&(column, fill, gift)| part(column, fill, gift)).collect()
        };
        let shown = |values: Vec<f64>| {
            let mut texts = Texts::default();
            for (&(column, ..), value) in lines.iter().zip(values) {
                let kind = self.columns[column].kind;
                match self.schema.fields[column].format.show(self.columns[column].value(value)) {
                    Value::Text(text) => texts.push(Some(&text)),
                    _ => texts.push(Some(&RawCell::typed(kind, value).text())),
                }
            }
            Cells::Text(texts)
        };
        let mut columns = Vec::new();
        let mut push = |name: &str, cells| columns.push(Column { name: name.into(), cells });
        push("row", Cells::Number(each(&|_, fill, _| fill.row as f64)));
        if let Some(Column { name, cells }) = ids {
            push(
                &format!("row_{name}"),
                match cells {
                    Cells::Text(texts) => {
                        Cells::Text(lines.iter().map(|(_, fill, _)| texts.get(fill.row)).collect())
                    }
                    _ => Cells::Number(each(&|_, fill, _| {
                        cells.numbers().map_or(f64::NAN, |ids| ids[fill.row])
                    })),
                },
            );
        }
        push(
            "column",
            Cells::Text(
                lines.iter().map(|&(column, ..)| Some(&*self.columns[column].name)).collect(),
            ),
        );
        push("value", shown(each(&|_, fill, _| fill.value)));
        push("donor", Cells::Number(each(&|_, _, gift| self.donors.rows[gift.donor].into())));
        if let Some(id) = self.id {
            let ids = each(&|_, _, gift| self.donor_cell(gift.donor, id));
            push(&format!("donor_{}", self.columns[id].name), self.columns[id].cells(ids));
        }
        push("donor_value", shown(each(&|column, _, gift| self.donor_cell(gift.donor, column))));
        let is_number = |column: usize| {
            self.columns[column].kind == Kind::Number && !self.uses[column].is_category
        };
        push(
            "adjusted",
            Cells::Number(each(&|column, _, gift| {
                if is_number(column) { gift.value } else { f64::NAN }
            })),
        );
        push("weight", Cells::Number(each(&|_, _, gift| gift.weight)));
        Frame::new(columns)
    }
}

/// `cells` with the new ones in their rows. If it is of another kind than they, it had none.
fn merged(cells: &Cells, Filled { rows, values, .. }: &Filled) -> Cells {
    if let Cells::Text(new) = values {
        let old = |row| if let Cells::Text(texts) = cells { texts.get(row) } else { None };
        let cell = |row| rows.binary_search(&row).map_or_else(|_| old(row), |at| new.get(at));
        return Cells::Text((0..cells.len()).map(cell).collect());
    }
    let mut all = cells.numbers().map_or_else(|| vec![f64::NAN; cells.len()], <[f64]>::to_vec);
    rows.iter()
        .zip(values.numbers().unwrap_or_default())
        .for_each(|(&row, &value)| all[row] = value);
    Cells::typed(values.kind(), all)
}
