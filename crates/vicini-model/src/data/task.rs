//! Decides whether a target is numbers or classes.

use vicini_core::predict::Task;
use vicini_core::{Error, Result, Setting, excerpt};

use super::cell::NaValues;
use super::frame::{Cells, Column, Texts};
use super::options::{Note, Options, ReadOptions};
use super::raw::{RawColumn, RawFrame, RawTable};
use super::sample::Sample;
use super::table::Parsed;

/// So many values could as well be classes as numbers.
const FEW: usize = 12;

pub(crate) fn choose_task(
    target: &Column,
    options: &Options,
    notes: &mut Vec<Note>,
) -> Result<Task> {
    let name = &target.name;
    let values = match (&target.cells, options.task) {
        (Cells::Text(texts), _) => {
            return check_classes(name, texts, options).map(|()| Task::Classify);
        }
        (Cells::Vector(_), _) => {
            return Err(Error::ColumnKind {
                name: name.clone(),
                expected: "number",
                found: "vector",
            });
        }
        (_, Some(task)) => return Ok(task),
        (Cells::Boolean(_), None) => return Ok(Task::Classify),
        (Cells::Date(_), None) => return Ok(Task::Regress),
        (Cells::Number(values), None) => values,
    };
    let mut distinct = Vec::new();
    for value in values.iter().filter(|value| !value.is_nan()) {
        if !distinct.contains(value) {
            distinct.push(*value);
        }
        if value.fract() != 0.0 || distinct.len() > FEW.min(values.len() - 1) {
            return Ok(Task::Regress);
        }
    }
    let (task, assumed) = match distinct[..] {
        [] | [_] => return Ok(Task::Regress),
        [0.0, 1.0] | [1.0, 0.0] => (Task::Classify, "classes"),
        _ => (Task::Regress, "numbers to average"),
    };
    let text = format!(
        "the target {name:?} has only {} whole values, which were taken as {assumed} ({task})",
        distinct.len()
    );
    notes.push(Note::new(text).hint("to overrule this", Setting::Task));
    Ok(task)
}

/// Refuses a target of text that could only give a senseless classifier.
fn check_classes(name: &str, texts: &Texts, options: &Options) -> Result<()> {
    if options.task != Some(Task::Classify) {
        check_not_amounts(name, texts, options.task)?;
    }
    let classes = texts.levels().len();
    let rows = texts.codes().iter().filter(|&&code| code != Texts::MISSING).count();
    // To look up the label of the nearest row is a fair use, but there is nothing to tune.
    let is_lookup = options.task.is_some() && options.k.is_some();
    match options.task {
        Some(Task::Regress) => {
            Err(Error::ColumnKind { name: name.into(), expected: "number", found: "text" })
        }
        _ if classes >= 8 && 4 * classes >= 3 * rows && !is_lookup => {
            let examples = texts.levels().iter().take(3).map(|level| excerpt(level)).collect();
            Err(Error::TooManyClasses { name: name.into(), classes, rows, examples })
        }
        _ => Ok(()),
    }
}

/// Refuses a target that is text only because of some cells among its amounts, and names those.
fn check_not_amounts(name: &str, texts: &Texts, asked: Option<Task>) -> Result<()> {
    let (raw, missing) =
        (RawFrame::from_iter([(name, RawColumn::texts(texts))]), NaValues::default());
    let sample = Sample::new(&raw, &|_| true, &ReadOptions::default(), &missing);
    let (profile, format) = (&sample.profiles[0], sample.numbers(0, &mut Vec::new()));
    let is_money = format.unit().is_some_and(super::cell::is_money);
    let seems_numbers = texts.levels().len() > FEW || is_money || asked == Some(Task::Regress);
    if !seems_numbers || 2 * profile.units.quantities() < profile.filled {
        return Ok(());
    }
    let mut column = Parsed::new(format);
    column.extend(&raw.column(0), &missing);
    match column.doubts(name) {
        doubts
            if doubts.is_empty() && texts.levels().len() > FEW && profile.digits.code.is_some() =>
        {
            Err(Error::PaddedTarget {
                name: name.into(),
                example: profile.digits.code.clone().unwrap_or_default(),
            })
        }
        doubts if doubts.is_empty() => Ok(()),
        doubts => Err(Error::MixedTarget(doubts)),
    }
}
