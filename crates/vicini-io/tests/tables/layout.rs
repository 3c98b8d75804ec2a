//! Separators, encodings, headers, and the rows that are not data.

use vicini_io::Place;
use vicini_model::data::Separator;

use super::*;

#[test]
fn other_savings_of_a_table_read_the_same() {
    for text in [
        "a,b,c\n1.5,x,10\n2,y,20\n3,z,30",
        "\u{feff}a,b,c\r\n1.5,x,10\r\n2,y,20\r\n3,z,30\r\n\r\n",
        "a,b,c\r1.5,x,10\r2,y,20\r3,z,30\r",
        "a;b;c\n1,5;x;10\n2;y;20\n3;z;30\n",
        "a\tb\tc\n1.5\tx\t10\n2\ty\t20\n3\tz\t30\n",
        "a|b|c\n1.5|x|10\n2|y|20\n3|z|30\n",
        "  a   b c\n1.5  \"x\"\t10\n  2   y 20\n  3   z 30 \n",
        "a, b, c\n1.5, x, 10\n2, y, 20\n3, z, 30\n",
        "\"a\",\"b\",\"c\"\n\"1,5\",\"x\",\"10\"\n2,y,20\n3,z,30\n",
        "sep=:\na:b:c\n1.5:x:10\n2:y:20\n3:z:30\n",
        "# a,b,c\n1.5,x,10\n2,y,20\n3,z,30\n",
        "a,b,c,,\n1.5,x,10,,\n,,,,\n2,y,20,,\n  \n3,z,30,,\n,,,,\n",
        ",,,\n,a,b,c\n,1.5,x,10\n,2,y,20\n,3,z,30\n",
        "Sales of the year\n\na,b,c\n1.5,x,10\n2,y,20\n3,z,30\n\nSource: the shop, 2024\n",
        "Sales, by region, in euros, final\na,b,c\n1.5,x,10\n2,y,20\n3,z,30\n",
        "Exported,2024-01-01,\nBy,me,\na,b,c\n1.5,x,10\n2,y,20\n3,z,30\nTotal,,60\n",
        "# one\n# two, three, four\na,b,c\n1.5,x,10\n# five\n2,y,20\n3,z,30\n",
        "Left,,Right\na,b,c\nkg,,m\n1.5,x,10\n2,y,20\n3,z,30\n",
        "a,b,c\n,,m\n1.5,x,10\n2,y,20\n3,z,30\n",
        "```csv\na,b,c\n1.5,x,10\n2,y,20\n3,z,30\n```\n",
    ] {
        let table = read_with(text, &Options::default())
            .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(show(&table.frame), "a: 1.5 2 3 | b: 'x' 'y' 'z' | c: 10 20 30", "{text:?}");
    }
}

#[test]
fn skipped_rows_are_noted_and_rows_keep_their_lines() {
    let text = "Title\r\n\r\na,b\r\n1,\"x\r\ny\"\r\n,\r\n2,z\r\nTotal,\r\n";
    let (table, places) = (read(text), [0, 1].map(|row| place_of(text, &Options::default(), row)));
    assert_eq!(places, [Place::Line(4), Place::Line(7)]);
    assert_has(
        &notes(&table),
        &["line 1, above", "line 6: every cell is empty", "line 8: a total"],
    );
}

#[test]
fn rows_of_data_that_look_odd_are_kept() {
    for (text, expected) in [
        ("1,,\n2,3,4\n5,6,7\n", "1: 1 2 5 | 2: _ 3 6 | 3: _ 4 7"),
        ("?,x\n2,y\n3,z\n", "1: _ 2 3 | 2: 'x' 'y' 'z'"),
        ("name,n\nAnn,1\nBob,\n", "name: 'Ann' 'Bob' | n: 1 _"),
        ("kind,n\nTotal,1\nPart,2\nTotal,3\n", "kind: 'Total' 'Part' 'Total' | n: 1 2 3"),
        ("tag,n\n#a,1\n#b,2\nc,3\n", "tag: '#a' '#b' 'c' | n: 1 2 3"),
        ("a,b,c\n1,2\n3,4,5\n", "a: 1 3 | b: 2 4 | c: _ 5"),
        ("x\n1,5\n2,25\n", "x: 1.5 2.25"),
        ("town\nOld Town\nNew Town\n", "town: 'Old Town' 'New Town'"),
        ("p,x\ne,x\np,b\n", "1: 'p' 'e' 'p' | 2: 'x' 'x' 'b'"),
        ("0,1,2\n3,4,5\n", "1: 0 3 | 2: 1 4 | 3: 2 5"),
    ] {
        assert_eq!(show(&read(text).frame), expected, "{text:?}");
    }
}

#[test]
fn names_are_found_and_made_distinct() {
    for (text, expected) in [
        (",a,a,a_2\n0,1,2,3\n1,4,5,6\n", "column_1 a a_3 a_2"),
        (",name\n0,x\n1,y\n", "column_1 name"),
        ("country,2019,2020\nx,5,6\ny,7,8\n", "country 2019 2020"),
        ("store,06:00,07:00\nx,5,6\ny,7,8\n", "store 06:00 07:00"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", "0 1"),
        ("\"a\" \"b\"\n\"r1\" 1 2\n\"r2\" 3 4\n", "column_1 a b"),
        ("a,b\n", "a b"),
    ] {
        assert_eq!(read(text).schema.names.join(" "), expected, "{text:?}");
    }
}

#[test]
fn flags_overrule_the_layout() {
    let with = |text, options| show(&read_with(text, &options).unwrap().frame);
    assert_eq!(
        with("7,9\n1,2\n", Options { header: Some(true), ..Options::default() }),
        "7: 1 | 9: 2"
    );
    assert_eq!(
        with("x,y\nz,w\n", Options { header: Some(false), ..Options::default() }),
        "1: 'x' 'z' | 2: 'y' 'w'"
    );
    let separator = Some(Separator::Byte(b':'));
    assert_eq!(with("a:b\n1:2\n", Options { separator, ..Options::default() }), "a: 1 | b: 2");
}

#[test]
fn encodings() {
    let text = "côté,prix\nCafé à Orléans,1\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    for bytes in [text.replace('é', "e\u{301}").into_bytes(), utf16, latin] {
        assert_eq!(show(&read(bytes).frame), "côté: 'Café à Orléans' | prix: 1");
    }
    let late =
        [&b"a,b\n"[..], &b"word,1\n".repeat(300_000), b"Caf\xe9 \xe0 Orl\xe9ans,2\n"].concat();
    let table = read(late);
    assert_eq!(table.schema.dialect.encoding.as_deref(), Some("windows-1252"));
    assert!(show(&table.frame).contains("Café à Orléans"));
}

#[test]
fn broken_files_are_refused_with_their_cause() {
    assert_has(&refusal(""), &["empty"]);
    assert_has(&refusal("a,b\n1,2\n3,4,5\n6,7\n"), &["line 3 has 3 cells", "2 columns"]);
    assert_has(&refusal("a b c\n1 2 3\n4 5\n6 7 8\n"), &["line 3 has 2 cells"]);
    assert_has(&refusal("a,b\n1,x\n2,\"y\n3,z\n"), &["line 3 opens a quote"]);
    assert_has(&refusal("a,b\n1,x\n2,\"y\n3,z\n4,\"w\n"), &["line 3 opens a quote"]);
    assert_has(&refusal([0, 1, 2, 3, 4, 5, 0, 0]), &["not text"]);
    assert_has(&refusal(b"PAR1\x15\0\0"), &["Parquet", "damaged"]);
    assert_has(&refusal(b"PK\x03\x04\0"), &["xlsx", "damaged"]);
}

#[test]
fn a_repeated_header_is_skipped() {
    for again in ["a,b", "\u{feff}a,b", "\u{feff}\"a\",\"b\"", "A, B,"] {
        let table = read(format!("a,b\n1,x\n{again}\n2,y\n{again}\n"));
        assert_eq!(show(&table.frame), "a: 1 2 | b: 'x' 'y'", "{again:?}");
        assert_has(&notes(&table), &["line 3 and 1 more: the header again"]);
    }
    assert_eq!(read("0,1\n0.5,1.5\n0,1\n").frame.row_count(), 2);
    assert_eq!(show(&read("a,b\np,x\na,b\ne,y\n").frame), "a: 'p' 'e' | b: 'x' 'y'");
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let allowed = Options { allow_truncated: true, ..Options::default() };
    for (end, expected) in [
        ("z,3", "a: 'x' 'y' 'z' | b: 10 20 _ | c: 'p' 'q' _"),
        ("z", "a: 'x' 'y' _ | b: 10 20 _ | c: 'p' 'q' _"),
        ("z,30,\"r", "a: 'x' 'y' 'z' | b: 10 20 30 | c: 'p' 'q' _"),
    ] {
        let text = format!("a,b,c\nx,10,p\ny,20,q\n{end}");
        assert_has(&refusal(&text), &["line 4", "cut off", "allow_truncated"]);
        assert_eq!(show(&read_with(&text, &allowed).unwrap().frame), expected);
    }
    for end in
        ["z,30,", "z,30,\"\"", "z,30,5\"", "z,30\n", "w,5\nz,30", "Source: the shop", "Total"]
    {
        read(format!("a,b,c\nx,10,p\ny,20,q\n{end}"));
    }
}

#[test]
fn quoted_cells_do_not_choose_the_separator() {
    for (header, cell) in [("n,t\n", "a; b\nc; d\ne; f"), ("", "a; b\nc; d"), ("", "a;b")] {
        let rows: String = (0..300).map(|row| format!("{row},\"{cell}\"\n")).collect();
        let table = read(format!("{header}{rows}"));
        assert_eq!(table.frame.row_count(), 300);
        assert_eq!(table.schema.dialect.separator, Some(Separator::Byte(b',')));
    }
}

#[test]
fn a_unit_is_not_a_second_column() {
    assert_eq!(read("area\n72 m²\n1 080 m²\n").schema.names, ["area"]);
    assert_eq!(read("area kind\n72 a\n80 a\n").schema.names, ["area", "kind"]);
}

#[test]
fn lists_are_vectors_only_if_they_are_of_one_length() {
    let table = read("v;tags\n[0.5, 1];[1]\n[2, 3];[1, 2]\n");
    let kinds = table.frame.columns().iter().map(|column| column.cells.kind());
    assert!(kinds.eq([Kind::Vector, Kind::Text]));
    assert_has(&notes(&table), &["\"tags\" holds lists"]);
}

#[test]
fn a_long_file_keeps_every_row_and_its_line() {
    for (cell, lines, threads) in [("plain", 1, 1), ("\"two\r\nlines\"", 2, 3)] {
        let rows: String = (0..150_000).map(|row| format!("{row},{cell}\r\n")).collect();
        let options = Options {
            runtime: vicini_core::Runtime::default().threads(threads),
            ..Options::default()
        };
        let file = Reader::from_stream(stream(format!("n,text\r\n{rows}Total,\r\n")), &options);
        let vicini_io::TableFile { table, places, .. } = file.unwrap().read().unwrap();
        let values = table.frame.columns()[0].cells.numbers().unwrap();
        assert!(values.iter().copied().eq((0..150_000).map(f64::from)));
        assert_eq!(places.of(149_999), Place::Line(2 + 149_999 * lines));
    }
}

#[test]
fn any_mix_of_awkward_pieces_is_read_or_refused() {
    let pieces = [
        ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "1", "2.5", "é", "a", "#", "NA", "1/2/24", ":",
    ];
    let mut state = 1_u64;
    let mut pick = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        pieces[(state >> 60) as usize]
    };
    for length in (0..1500).map(|case| case % 30) {
        let text: String = (0..length).map(|_| pick()).collect();
        if let Ok(table) = read_with(&text, &Options::default()) {
            assert!(table.frame.row_count() <= text.split(['\n', '\r']).count(), "{text:?}");
        }
    }
}
