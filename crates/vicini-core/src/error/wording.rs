//! What each error says.

use std::fmt;

use super::{Error, FileFault, Input, Message, Setting, cells, counted, quoted};

impl Error {
    /// The cause, the row that it is about, and the settings that would mend it.
    pub fn message(&self) -> Message {
        let message = Message::new(self.cause());
        match self {
            Self::KTooLarge { .. } => message.hint("to use fewer", Setting::K),
            Self::MedianOfClasses => message.hint("to choose another", Setting::Aggregate),
            Self::HorizonWithoutTime => message.hint("to name it", Setting::Time),
            Self::NoFeatures { .. } => message.hint("to name some", Setting::Features),
            Self::NoCoordinates => message.hint("to name the two in that order", Setting::Features),
            Self::TextNotMeasurable { name, .. } => message
                .hint_value("to leave it out", Setting::Ignore, name)
                .hint("to measure otherwise", Setting::Metric),
            &Self::BadCell { row, .. } => Message { row: Some(row), ..message },
            Self::UnreadableCells(cells) => cells::advise(message, cells),
            Self::MixedTarget(cells) => {
                let mut message = cells::advise(message, cells);
                message.hints.retain(|hint| hint.setting != Setting::Text);
                message.hint_value("if they are classes", Setting::Task, "classify")
            }
            Self::PaddedTarget { name, .. } => message
                .hint_value("for numbers", Setting::Number, name)
                .hint_value("for classes", Setting::Task, "classify"),
            Self::TooManyClasses { name, .. } => message
                .hint_value("if they are numbers", Setting::Number, name)
                .hint_value("to look labels up with a k of your own", Setting::Task, "classify"),
            Self::NoIdColumn { candidates } if candidates.is_empty() => message
                .hint("to look in another column", Setting::By)
                .hint("to keep one when you fit", Setting::Id),
            Self::NoIdColumn { .. } => message.hint("to choose one", Setting::By),
            &Self::RepeatedRows { row, .. } => Message { row: Some(row), ..message }
                .hint_value("to add only the others", Setting::Repeats, "skip")
                .hint_value("to add them all", Setting::Repeats, "keep"),
            _ => message,
        }
    }

    fn cause(&self) -> String {
        match self {
            Self::NoRows => "there are no training rows; at least one is needed".into(),
            Self::NoColumns => "the rows have no columns; at least one is needed".into(),
            Self::Ragged { values, columns } => {
                format!("{values} values do not divide into rows of {columns} columns")
            }
            Self::RowLength { row, expected, found } => {
                format!("row {row} has {}, but the first has {expected}", counted(*found, "value"))
            }
            Self::TooMany { what, count, limit } => {
                format!("{count} {what} are more than the limit of {limit}")
            }
            Self::NotFinite { input, row, column, value } => format!(
                "row {row}, column {column} of {input} is {}; only finite numbers can be used",
                if value.is_nan() { "NaN" } else { "infinity" }
            ),
            Self::TooLarge { input, row, column, value, limit } => format!(
                "row {row}, column {column} of {input} is {value:e}, too large to measure \
                 distances from (the limit is {limit:.0e})"
            ),
            Self::TooSmall { input, row, column, value, .. } => format!(
                "row {row}, column {column} of {input} is {value:e}, too small to measure \
                 distances by while the training rows hold a value over 1e200 times as large; \
                 correct or remove that one"
            ),
            Self::ColumnCount { expected, found } => {
                format!("the queries have {found} columns, but the training rows have {expected}")
            }
            Self::TargetCount { rows, targets } => {
                format!("there are {targets} targets for {rows} training rows")
            }
            Self::ZeroK => "k is 0; at least one neighbour is needed".into(),
            Self::KTooLarge { k, available } => {
                format!("k is {k}, but there are only {available} training rows to choose from")
            }
            Self::NoNeighbours { query } => {
                format!("query {query} cannot be compared with any training row")
            }
            Self::MedianOfClasses => "classes have no median".into(),
            Self::Parameter { name, expected, found } => {
                format!("{name} must be {expected}, not {found}")
            }
            Self::OutOfMemory { bytes } => format!("could not allocate {bytes} bytes"),
            Self::Interrupted => "interrupted".into(),
            Self::ColumnLength { name, expected, found } => {
                format!("column {name:?} has {found} cells, but the first column has {expected}")
            }
            Self::NoSuchColumn { input, name, available } => format!(
                "there is no column {name:?} in {input}; its columns are {}",
                quoted(available)
            ),
            Self::AmbiguousColumn { name, matches } => {
                format!("{name:?} could mean any of the columns {}", quoted(matches))
            }
            Self::UnnamedColumns { found, needed } => format!(
                "found {} with no names; name them, or give the {} that the model needs in order: {}",
                counted(*found, "column"),
                needed.len(),
                quoted(needed)
            ),
            Self::ColumnKind { name, expected, found } => {
                format!("column {name:?} must be of type {expected}, but is of type {found}")
            }
            Self::BadCell { name, value, expected, .. } if value.is_nan() => {
                format!("column {name:?}: found an empty cell, where it must be {expected}")
            }
            Self::BadCell { name, value, expected, .. } => {
                format!("column {name:?}: found {value:?}, where it must be {expected}")
            }
            Self::UnreadableCells(cells) | Self::MixedTarget(cells) => cells::describe(cells),
            Self::PaddedTarget { name, example } => {
                format!(
                    "the target {name:?} has cells such as {example:?}, which could be numbers or codes"
                )
            }
            Self::TooManyClasses { name, classes, rows, examples } => format!(
                "the target {name:?} is text with {classes} classes in {rows} rows, such as {}, \
                 which is too many to learn from",
                quoted(examples)
            ),
            Self::NoTargets => "no row has both a target and a weight above zero".into(),
            Self::NoFeatures { reasons } => {
                format!("no column is left to measure distance by ({reasons})")
            }
            Self::TargetAsFeature { name } => {
                format!("the target {name:?} cannot also be a feature")
            }
            Self::TargetAsFilter { name } => {
                format!("a filter cannot read the target {name:?}, which a query does not have")
            }
            Self::NoPlaceToFilter => "a filter in kilometres needs one column of numbers that is \
                named as a latitude, such as \"lat\", and one as a longitude, such as \"lon\""
                .into(),
            Self::FiltersPassNothing => {
                "the filters leave no row any neighbour, so no error can be measured".into()
            }
            Self::HorizonWithoutTime => "a horizon needs a column of times".into(),
            Self::TextNotMeasurable { name, metric } => {
                format!("{metric} distance takes no text, which column {name:?} holds")
            }
            Self::NoCoordinates => {
                "haversine distance needs one latitude and one longitude column, in degrees".into()
            }
            Self::NoProbabilities => "only classification has probabilities".into(),
            Self::NoIntervals => "only regression has intervals; classes have probabilities".into(),
            Self::NothingToValidate => "no training row can be predicted from the others, so \
                there is no error to estimate"
                .into(),
            Self::TooFewForCoverage { coverage, needed, rows } => format!(
                "an interval of coverage {coverage} needs at least {needed} rows to check \
                 against, and there are {rows}"
            ),
            Self::NoSuchRow { id } => format!(
                "the model has no row {id}; a row's id is its position from 0, which explanations \
                 show as \"row\""
            ),
            Self::NoSuchId { name, ids } => {
                format!("no row of the model has the {name:?} {}", quoted(ids))
            }
            Self::NoIdColumn { candidates } => match &candidates[..] {
                [] => "the model has no column of ids".into(),
                several => format!("the model has several columns of ids: {}", quoted(several)),
            },
            Self::RepeatedRows { id, count, .. } => format!(
                "the model already has this row, with row id {id}{}",
                if *count > 1 {
                    format!(", and {} more of them", count - 1)
                } else {
                    String::new()
                }
            ),
            Self::TooFewRowsLeft { left, needed } => {
                format!("that would leave {left} of the model's rows, and it needs {needed}")
            }
            Self::ModelFile { path, fault } => format!("{}: {fault}", path.display()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(formatter)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Rows => "the training rows",
            Self::Queries => "the queries",
            Self::Targets => "the targets",
        })
    }
}

impl fmt::Display for FileFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { message, .. } => formatter.write_str(message),
            Self::NotAModel => formatter.write_str("this is not a vicini model"),
            Self::NewerVersion(version) => {
                write!(formatter, "the model has format version {version}, which needs a newer vicini")
            }
            Self::Damaged => formatter.write_str(
                "the model is cut short or has been altered; restore it from a copy, or fit it again",
            ),
            Self::Invalid(why) => write!(formatter, "the model does not hold together: {why}"),
        }
    }
}
