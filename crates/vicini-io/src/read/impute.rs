//! Reads a whole table, fills in its missing cells, and keeps the others as they were written.

use std::sync::Arc;

use vicini_model::data::cell::NaValues;
use vicini_model::data::{Sample, find_column};
use vicini_model::{ImputeOptions, Imputed, Imputer};

use super::queries::pass_through;
use super::table::{Reader, TableFile};
use crate::batch::Batch;
use crate::chunk::Type;
use crate::error::Result;
use crate::fills;

impl Reader {
    /// Fills in the table from its own rows. Returns all its rows for [`Writer::write`](crate::Writer::write),
    /// and what was filled in, with the notes on reading too.
    pub fn impute(
        mut self,
        options: &ImputeOptions,
        with_donors: bool,
    ) -> Result<(Batch, Imputed)> {
        let (used, mut chunks) = (options.used_columns(self.names())?, Vec::new());
        let TableFile { table, places } = self.read_columns(&used, &[], Some(&mut chunks))?;
        let fill = |imputer: Imputer| match with_donors {
            true => imputer.fill_with_donors(&table.frame),
            false => imputer.fill(&table.frame),
        };
        let imputed =
            Imputer::fit_table(&table, options, self.options.runtime.clone()).and_then(fill);
        let mut imputed = imputed.map_err(|error| places.locate(error))?;
        imputed.notes.splice(..0, table.notes);

        let (schema, missing) = (&table.schema, NaValues::new(&table.schema.missing));
        let sample = Sample::new(&chunks[0], &|_| true, &self.options.cells, &missing);
        let formats = used.iter().copied().zip(schema.fields.iter().map(|field| &field.format));
        let mut own = pass_through(&self.source, &chunks[0], &sample, formats, missing);
        own.fills.resize_with(own.types.len(), Vec::new);
        let names: Vec<&str> = schema.fields.iter().map(|field| field.name.as_str()).collect();
        for filled in &imputed.filled {
            let field = find_column(&names, &filled.name, "the table")?;
            let (column, cells) = (used[field], &table.frame.columns()[field].cells);
            own.fills[column] = fills::of_column(filled, (&chunks, column), cells, (schema, field));
            let has_fraction =
                |fill: &fills::Fill| matches!(fill.estimate, Some(fills::Estimate::Text(_)));
            if own.types[column].0 == Type::Integer && own.fills[column].iter().any(has_fraction) {
                own.types[column].0 = Type::Number;
            }
            #[cfg(feature = "parquet")]
            own.original.take_if(|original| !original.is_flat(column));
        }
        let batch =
            Batch { frame: imputed.frame.clone(), places, chunks, pass_through: Arc::new(own) };
        Ok((batch, imputed))
    }
}
