//! What fitting chose, and how well the model should do.

use serde_json::Value as Json;
use vicini::table::{Expectation, Model, Note, Score, Validation};
use vicini::{Error, Kind};
use vicini_core::counted;

use crate::format::{number, printable, shares};
use crate::metrics::{add_classes, rare_classes_lines};
use crate::scores::scores_json;
use crate::settings::{method_words, settings_json, settings_lines};

/// What fitting chose, and the error to expect.
pub struct FitReport<'a> {
    model: &'a Model,
    importance: Vec<(String, f64)>,
    /// The headline first. Empty if no row can be predicted from the others.
    expectations: Vec<Expectation>,
    /// Each other tuning, with its key in JSON and the rows that it is for.
    specialists: Vec<(&'static str, &'static str, &'a Model)>,
    /// If it is no better than the mean or the commonest class.
    warning: Option<Note>,
}

impl<'a> FitReport<'a> {
    /// Runs the validations.
    pub fn new(model: &'a Model) -> vicini::Result<Self> {
        let expectations = match model.expectations() {
            Err(Error::NothingToValidate) => Vec::new(),
            expectations => expectations?,
        };
        let mut specialists = vec![
            ("later", "For later rows:", model.for_later_rows()?),
            ("newcomers", "For a new id or place:", model.for_new_entities()?),
        ];
        specialists.retain(|&(.., other)| !std::ptr::eq(other, model));
        Ok(Self {
            model,
            importance: model.importance()?,
            expectations,
            specialists,
            warning: model.skill_note()?,
        })
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let mut lines = settings_lines(self.model);
        if self.model.scale().is_none() {
            let weighted = self.model.used_inputs();
            let mut used = self.importance.clone();
            used.retain(|(name, _)| weighted.contains(&name.as_str()));
            lines.insert(2, format!("Columns:  {}", shares(used.into_iter())));
        }
        for (_, rows, other) in &self.specialists {
            let mut importance = other.importance().unwrap_or_default();
            importance.retain(|&(_, share)| share > 0.0);
            let columns = shares(importance.into_iter());
            lines.push(format!("          {rows} {}, by {columns}", method_words(other)));
        }
        lines.extend(self.expectations.iter().map(|own| printable(&self.line(own))));
        let classes = self.expectations.first().and_then(|first| first.classes.as_ref());
        lines.extend(classes.and_then(|classes| rare_classes_lines(self.model, classes)));
        if self.expectations.is_empty() {
            lines.push("Expect:   unknown, since no row can be predicted from the others".into());
        }
        lines.extend(self.warning.iter().map(|note| format!("Warning:  {note}")));
        lines.join("\n")
    }

    fn line(
        &self,
        Expectation { validation, scores, lead, last_known, .. }: &Expectation,
    ) -> String {
        let short = |score: Score| match score {
            Score::Errors { rmse, .. } => format!("RMSE {}", number(rmse)),
            Score::Accuracy(right) => format!("{:.1}%", 100.0 * right),
            _ => String::new(),
        };
        let (score, always) = match scores.model {
            Score::Errors { mae, r2, .. } => {
                let r2 = if r2.is_nan() { "-".into() } else { format!("{r2:.3}") };
                (format!("{}, MAE {}, R2 {r2}", short(scores.model), number(mae)), "mean")
            }
            score => (format!("{} right", short(score)), "commonest class"),
        };
        let last_known = last_known
            .map_or(String::new(), |score| format!(", and the last known value {}", short(score)));
        let (rows, baseline) = (self.rows(validation, *lead), short(scores.baseline));
        format!(
            "Expect:   {score} on {rows} ({validation}); always the {always} gives {baseline}{last_known}"
        )
    }

    /// The kind of row that a validation imitates.
    fn rows(&self, validation: &Validation, lead: Option<f64>) -> String {
        let others = || self.expectations.iter().map(|other| &other.validation);
        let group = others().find_map(|other| {
            if let Validation::ByGroup(name) = other { Some(name) } else { None }
        });
        match (validation, lead, group) {
            (Validation::ForwardInTime(name), Some(lead), _) => {
                let is_dated = self.model.columns().contains(&(name, Kind::Date));
                format!("later rows, up to {} ahead", lead_words(lead, is_dated))
            }
            (Validation::ByGroup(name), ..) => format!("rows of a new {name}"),
            (_, _, Some(name)) => format!("new rows of a known {name}"),
            _ if others().count() > 1 => "new rows between the known dates".into(),
            _ => "new rows".into(),
        }
    }

    /// The same as JSON.
    pub fn json(&self) -> Json {
        let mut json = settings_json(self.model);
        json["importance"] = self.importance.iter().cloned().collect();
        if let Some(note) = &self.warning {
            json["warning"] = note.to_string().into();
        }
        self.specialists.iter().for_each(|(key, _, other)| json[key] = settings_json(other));
        let entry =
            |Expectation { validation, scores, classes, lead, last_known, .. }: &Expectation| {
                let mut entry = scores_json(scores.model);
                entry["validation"] = validation.to_string().into();
                classes.iter().for_each(|classes| add_classes(&mut entry, classes));
                entry["baseline"] = scores_json(scores.baseline);
                if let (Some(lead), Some(last_known)) = (*lead, *last_known) {
                    (entry["horizon"], entry["last_known"]) =
                        (lead.into(), scores_json(last_known));
                }
                entry
            };
        for own in self.expectations.iter().rev().filter(|_| self.expectations.len() > 1) {
            json[match own.validation {
                Validation::ForwardInTime(_) => "forward",
                Validation::ByGroup(_) => "new",
                _ => "known",
            }] = entry(own);
        }
        if let Some(first) = self.expectations.first() {
            json["expected"] = entry(first);
        }
        json
    }
}

/// `lead` is in days if it `is_dated`.
fn lead_words(lead: f64, is_dated: bool) -> String {
    let (count, unit) = match lead {
        _ if !is_dated => return number(format!("{lead:.2e}").parse().unwrap_or(lead)),
        1.0.. => (lead, "day"),
        0.04.. => (24.0 * lead, "hour"),
        _ => (1440.0 * lead, "minute"),
    };
    counted(count.round().max(1.0) as usize, unit)
}
