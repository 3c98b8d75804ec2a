//! The model behind `predict`: textbook kNN on a table's columns of numbers.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use vicini::{Cells, Column, Kind, Knn, KnnClassifier, KnnRegressor, Rows, Runtime};
use vicini_table::{Batch, Options, Place, Reader, Request, Table, find_column, kind_name};

use crate::flags::ModelFlags;
use crate::report;

pub struct Model {
    request: Request,
    fitted: Fitted,
}

enum Fitted {
    Regressor(KnnRegressor),
    /// Each class is a position in the sorted labels, so a tied vote goes to the first label.
    Classifier(KnnClassifier<usize>, Vec<String>),
}

impl Model {
    /// Reads the table at `path`, reports the notes on it, and fits.
    pub fn fit(path: &Path, flags: &ModelFlags, options: &Options) -> Result<Self> {
        let about = report::input_name(path);
        let reader = Reader::open(path, options)?;
        let resolve =
            |name: &String| find_column(reader.names(), name).map(|at| reader.names()[at].clone());
        let target = resolve(&flags.target)?;
        let chosen: Vec<String> = flags.features.iter().map(resolve).collect::<Result<_, _>>()?;
        ensure!(!chosen.contains(&target), "{target:?} is the target; take it out of --features");
        let table = reader.read(|name| {
            chosen.is_empty() || name == target || chosen.iter().any(|other| other == name)
        })?;
        report::notes(&about, &table.notes);

        let features = features(&table, &target, &chosen, &about)?;
        let targets = &column(&table, &target)?.cells;
        let known: Vec<usize> = (0..targets.len()).filter(|&row| has_value(targets, row)).collect();
        if known.len() < targets.len() {
            let count = targets.len() - known.len();
            report::notes(&about, [format!("left out the rows with no {target:?}: {count}")]);
        }
        let place = |row: usize| table.places.of(known[row]);
        let values = row_major(&features, known.iter().copied());
        let rows = Rows::new(&values, features.len())?;
        ensure!(
            targets.kind() != Kind::Date,
            "{target:?} holds dates; give --target a column of numbers or text"
        );
        let fitted = Fitted::new(flags, rows, targets, &known)
            .map_err(|error| locate(error, &features, &target, place))?;

        let columns = features.iter().map(|column| (column.name.clone(), Kind::Number)).collect();
        let request = Request { columns, training: Some(table.conventions), target: Some(target) };
        Ok(Self { request, fitted })
    }

    /// What the model needs from a table of queries.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The columns to add to a batch.
    pub fn predict(&self, batch: &Batch) -> Result<Vec<Column>> {
        let features: Vec<&Column> = batch.frame.columns().iter().collect();
        let values = row_major(&features, 0..batch.frame.row_count());
        let queries = Rows::new(&values, features.len())?;
        let cells = match &self.fitted {
            Fitted::Regressor(model) => model.predict(queries).map(Cells::Number),
            Fitted::Classifier(model, labels) => model.predict(queries).map(|classes| {
                Cells::Text(classes.into_iter().map(|class| Some(&*labels[class])).collect())
            }),
        };
        let cells =
            cells.map_err(|error| locate(error, &features, "", |row| batch.places.of(row)))?;
        Ok(vec![Column { name: "prediction".into(), cells }])
    }
}

impl Fitted {
    fn new(
        flags: &ModelFlags,
        rows: Rows<'_>,
        targets: &Cells,
        known: &[usize],
    ) -> vicini::Result<Self> {
        let runtime = Runtime::default().threads(flags.threads());
        let knn = Knn::new(flags.k)
            .weights(flags.weights)
            .metric(flags.metric.clone())
            .scale(flags.scale)
            .runtime(runtime);
        let classify = |classes: Vec<usize>, labels| {
            Ok(Self::Classifier(knn.fit_classifier(rows, &classes)?, labels))
        };
        match targets {
            Cells::Number(values) | Cells::Date(values) => {
                let targets: Vec<f64> = known.iter().map(|&row| values[row]).collect();
                knn.fit_regressor(rows, &targets).map(Self::Regressor)
            }
            Cells::Boolean(values) => {
                let classes = known.iter().map(|&row| values[row] as usize).collect();
                classify(classes, vec!["false".into(), "true".into()])
            }
            Cells::Text(texts) => {
                let mut labels = texts.levels().to_vec();
                labels.sort();
                let class = |label: &str| labels.partition_point(|other| other.as_str() < label);
                classify(
                    known.iter().filter_map(|&row| texts.get(row)).map(class).collect(),
                    labels,
                )
            }
        }
    }
}

fn column<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    let column = table.frame.columns().iter().find(|column| column.name == name);
    column.ok_or_else(|| anyhow!("there is no column {name:?}"))
}

/// The chosen columns or, with none chosen, every other column that holds numbers.
fn features<'a>(
    table: &'a Table,
    target: &str,
    chosen: &[String],
    about: &str,
) -> Result<Vec<&'a Column>> {
    ensure!(table.frame.row_count() > 0, "there are no rows below the header");
    let mut features = Vec::new();
    for name in chosen {
        let column = column(table, name)?;
        let kind = column.cells.kind();
        ensure!(
            kind == Kind::Number,
            "{name:?} is a {} column; give --features columns of numbers",
            kind_name(kind)
        );
        features.push(column);
    }
    if chosen.is_empty() {
        let is_usable = |Column { cells, .. }: &&Column| {
            cells.kind() == Kind::Number && (0..cells.len()).any(|row| has_value(cells, row))
        };
        let others = table.frame.columns().iter().filter(|column| column.name != target);
        let left_out: Vec<&Column>;
        (features, left_out) = others.partition(is_usable);
        ensure!(!features.is_empty(), "there is no column of numbers to predict {target:?} from");
        if !left_out.is_empty() {
            let names: Vec<String> =
                left_out.iter().map(|column| format!("{:?}", column.name)).collect();
            report::notes(
                about,
                [format!("left out the columns without numbers: {}", names.join(", "))],
            );
        }
    }
    Ok(features)
}

fn has_value(cells: &Cells, row: usize) -> bool {
    match cells {
        Cells::Text(texts) => texts.get(row).is_some(),
        Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
            !values[row].is_nan()
        }
    }
}

fn row_major(columns: &[&Column], rows: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
    let columns: Vec<&[f64]> = columns.iter().filter_map(|column| column.cells.numbers()).collect();
    let mut values = Vec::with_capacity(rows.len() * columns.len());
    rows.for_each(|row| values.extend(columns.iter().map(|column| column[row])));
    values
}

/// Puts the engine's errors in the table's terms: lines and names, not positions.
fn locate(
    error: vicini::Error,
    features: &[&Column],
    target: &str,
    place: impl Fn(usize) -> Place,
) -> anyhow::Error {
    use vicini::Error::{KTooLarge, NotFinite, TooLarge};
    match error {
        NotFinite { input, row, column, value } | TooLarge { input, row, column, value, .. } => {
            let name =
                if input == vicini::Input::Targets { target } else { &features[column].name };
            let fault = match value {
                _ if value.is_nan() => {
                    "the cell is missing; fill it in, or choose other --features".into()
                }
                _ => format!("{value:e} is too large to compute with; correct it"),
            };
            anyhow!("{}, column {name:?}: {fault}", place(row))
        }
        KTooLarge { .. } => anyhow!("{error}; pass a smaller -k"),
        other => other.into(),
    }
}
