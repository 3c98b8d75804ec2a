//! Decides whether a target is numbers or classes.

use vicini_core::predict::Task;
use vicini_core::{Error, Result, Setting};

use super::frame::{Cells, Column};
use super::options::Note;

pub(crate) fn choose_task(
    target: &Column,
    asked: Option<Task>,
    notes: &mut Vec<Note>,
) -> Result<Task> {
    const FEW: usize = 12;
    let name = &target.name;
    let values = match (&target.cells, asked) {
        (Cells::Text(_), Some(Task::Regress)) => {
            return Err(Error::ColumnKind {
                name: name.clone(),
                expected: "number",
                found: "text",
            });
        }
        (Cells::Vector(_), _) => {
            return Err(Error::ColumnKind {
                name: name.clone(),
                expected: "number",
                found: "vector",
            });
        }
        (_, Some(task)) => return Ok(task),
        (Cells::Text(_) | Cells::Boolean(_), None) => return Ok(Task::Classify),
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
