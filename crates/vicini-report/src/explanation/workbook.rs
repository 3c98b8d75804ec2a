//! A report as a workbook: the grids below each other on one sheet, and every neighbour on another.
//! Text is always stored as a string, never as a formula.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};
use vicini::Column;
use vicini::table::Value;

use super::explanation_columns;
use super::figures::Figures;
use super::grid::{Entry, Figure, GridRow, Style, Table};
use super::layout::Layout;
use super::report::Page;
use crate::format::cell;

type Result<T> = std::result::Result<T, XlsxError>;

/// A sheet has no more.
const MOST_PAGE_BREAKS: usize = 1023;
/// The label, the rate and the query come first. Each comparable then has its cells and its figures.
const FIRST_COMPARABLE: u16 = 3;
/// The columns that a paragraph spans, and roughly how many letters fit across them.
const PARAGRAPH: (u16, usize) = (8, 140);

pub(super) fn workbook(pages: Vec<Page>, targets: &[&str]) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().set_name("Comparables")?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0).set_screen_gridlines(false);
    let (mut out, mut breaks) = (Cursor { sheet, row: 0 }, Vec::new());
    for page in &pages {
        breaks.extend((out.row > 0 && breaks.len() < MOST_PAGE_BREAKS).then_some(out.row));
        out.page(page, &page.explanation.target)?;
    }
    out.sheet.set_page_breaks(&breaks)?.set_column_range_width(0, FIRST_COMPARABLE - 1, 21)?;

    let explanations: Vec<_> = pages.into_iter().map(|page| page.explanation).collect();
    let sheet = book.add_worksheet().set_name("Neighbours")?.set_freeze_panes(1, 0)?;
    let (plain, bold) = (Format::new(), Format::new().set_bold());
    for (Column { name, cells }, at) in explanation_columns(&explanations, targets).iter().zip(0..)
    {
        sheet.set_column_width(at, 18)?.write_string_with_format(0, at, name, &bold)?;
        for row in 0..cells.len() {
            write(sheet, (row as u32 + 1, at), &Value::of(cells, row), &plain)?;
        }
    }
    book.save_to_buffer()
}

fn write(
    sheet: &mut Worksheet,
    (row, at): (u32, u16),
    value: &Value,
    format: &Format,
) -> Result<()> {
    match value {
        Value::Number(number) => sheet.write_number_with_format(row, at, *number, format),
        _ => sheet.write_string_with_format(row, at, cell(value), format),
    }
    .map(drop)
}

struct Cursor<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
}

impl Cursor<'_> {
    fn page(&mut self, page: &Page, target: &str) -> Result<()> {
        let (layout, bold) = (Layout::new(&page.explanation), Format::new().set_bold());
        self.text(0, &page.name, &bold.clone().set_font_size(14))?;
        self.row += 1;
        self.text(0, &page.label(target), &bold)?;
        let prediction = Figure::Value(page.explanation.prediction.clone());
        self.figure(1, &prediction, layout.figures, &bold)?;
        self.row += 1;
        if let (Some(label), Some((_, ends))) = (page.interval_label(), &page.interval) {
            self.text(0, &label, &Format::new())?;
            for (end, at) in ends.iter().zip(1..) {
                self.figure(at, &Figure::Value(end.clone()), layout.figures, &Format::new())?;
            }
            self.row += 1;
        }
        self.row += 1;
        if !page.explanation.grid.comparables.is_empty() {
            for row in Table::new(&layout).rows(target, usize::MAX) {
                self.grid_row(&row, layout.figures)?;
            }
        }
        let wrapped = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        for paragraph in page.notes().chain(page.method.iter().cloned()) {
            self.row += 1;
            // A merged cell does not grow with its text.
            let lines = paragraph.chars().count().div_ceil(PARAGRAPH.1);
            self.sheet.merge_range(self.row, 0, self.row, PARAGRAPH.0, &paragraph, &wrapped)?;
            self.sheet.set_row_height(self.row, 15.0 * lines as f64)?;
        }
        self.row += 2;
        Ok(())
    }

    fn grid_row(&mut self, row: &GridRow, figures: Figures) -> Result<()> {
        let format = match row.style {
            Style::Heading => Format::new().set_bold().set_border_bottom(FormatBorder::Thin),
            Style::Plain => Format::new().set_border_bottom(FormatBorder::Hair),
            Style::Total => Format::new().set_bold().set_background_color(0xEEF2F6),
        };
        let indented = format.clone().set_indent(1).set_text_wrap();
        self.text(0, &row.label, &format)?;
        self.text(1, row.rate.as_deref().unwrap_or_default(), &format)?;
        match &row.query.figure {
            Some(figure) => self.figure(2, figure, figures, &format)?,
            None => self.text(2, &row.query.text, &format)?,
        }
        for (Entry { text, gap, figure }, at) in
            row.entries.iter().zip((FIRST_COMPARABLE..).step_by(2))
        {
            self.sheet.set_column_width(at, 24)?.set_column_width(at.saturating_add(1), 11)?;
            let text = gap.as_ref().map_or(text.clone(), |gap| format!("{text} ({gap})"));
            self.text(at, &text, &indented)?;
            match figure {
                Some(figure) => self.figure(at + 1, figure, figures, &format)?,
                None => self.text(at + 1, "", &format)?,
            }
        }
        self.row += 1;
        Ok(())
    }

    fn text(&mut self, at: u16, text: &str, format: &Format) -> Result<()> {
        self.sheet.write_string_with_format(self.row, at, text, format).map(drop)
    }

    fn figure(
        &mut self,
        at: u16,
        figure: &Figure,
        figures: Figures,
        format: &Format,
    ) -> Result<()> {
        let code = match figures.places {
            Some(0) => "#,##0".into(),
            Some(places) => format!("#,##0.{}", "0".repeat(places)),
            None => "0.0000E+00".into(),
        };
        let unit = if figures.is_date { "\" days\"" } else { "" };
        let (value, code) = match figure {
            Figure::Value(date @ Value::Date(_)) => (Value::Text(figures.value(date)), code),
            Figure::Value(value) => (value.clone(), code),
            Figure::Share(share) => (Value::Number(*share), "0.0%".into()),
            Figure::Adjustment(amount) => {
                (Value::Number(figures.scaled(*amount)), format!("+{code}{unit};-{code}{unit};0"))
            }
        };
        write(self.sheet, (self.row, at), &value, &format.clone().set_num_format(code))
    }
}
