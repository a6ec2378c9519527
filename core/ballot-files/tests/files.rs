//! A file as people really save it counts as a clean one does, or is refused with the cause.

#![cfg(test)]

use quorate_ballot_files::{FileCount, MAX_ROWS, count};
use serde_json::{Value, json};

fn try_count(file: impl AsRef<[u8]>, request: Value) -> Result<FileCount, String> {
    count(file.as_ref(), &serde_json::from_value(request).unwrap()).map_err(|it| it.to_string())
}

fn counted(file: impl AsRef<[u8]>, mechanism: &str) -> FileCount {
    try_count(file, json!({ "mechanism": mechanism })).unwrap()
}

/// Each option's score, from a file in which every ballot counts.
fn scores(file: impl AsRef<[u8]>, mechanism: &str) -> Value {
    let count = counted(&file, mechanism);
    assert_eq!(count.result.invalid_ballots, [], "{}", String::from_utf8_lossy(file.as_ref()));
    json!(count.result.per_option_score)
}

#[test]
fn blt_names_come_in_many_styles() {
    let styles = [
        r#"Ann LEE (Green)"#,
        r#""Ann LEE (Green)" # the sitting member"#,
        r#""Ann LEE" "Green""#,
        r#""Ann LEE ""Green"" ""#,
        r#""""Ann LEE"" ""Green""","#,
    ];
    for name in styles {
        let file = format!("2 1\r\n3 1 0\r\n0\r\n{name}\r\n{name}\r\nWard 1");
        let options = counted(file, "stv").options;
        assert_eq!(options, ["Ann LEE (Green)", "Ann LEE (Green) (candidate 2)"]);
    }
}

#[test]
fn blt_may_have_comments_ids_gaps_commas_and_withdrawals() {
    let files = [
        "2 1\n3 1 2 0\n2 2 0\n0\nA\nB\nTitle\n",
        "\u{feff}# Ward\n2 1,\n\n(p1) 3 - 1\t2 0 # late\n2 2 0,\n0,\n\"A\" \"B\" \"Title\"",
        "2 1\n3 1 0\n2 2 0\n0\n# ALTERNATIVE NAME 1: A\n# ALTERNATIVE NAME 2: B\nTitle",
        "3 1\n-1\n3 1 2 0\n2 3 1 0\n0\nGone\nA\nB\n",
    ];
    for file in files {
        assert_eq!(scores(file, "plurality"), json!({ "A": 3.0, "B": 2.0 }));
        assert_eq!(counted(file, "stv").result.cast_votes, 5);
    }
}

#[test]
fn rankings_read_alike_in_every_layout() {
    let files = [
        "voter,Zoë,Bo,Cy\nv1,1,2,\nv2,1,,\nv3,,1,\nv4,3,2,1\nv5,0,1.0,-\n",
        "sep=;\nBoard election\n\n;Zoë;Bo;Cy\n1;1;2\n2;1\n3;;1\n;;;\n4;3;2;1\n5;;1\n",
        "Timestamp,Flat,Rank [Zoë],Rank [Bo],Rank [Cy]\nt,1,1st choice,2nd choice,\nt,2,First,,\nt,3,,1st,\nt,4,3rd,2nd,1st\nt,5,,1st,\n",
        "Name\tSecond choice\tFirst choice\rv\tBo\tZoë\rv\t\tzoe\u{308} \rv\t\tBo\rv\tBO\tCy\rv\tBo\t\r",
        "ID,Email,Please rank\n1,anonymous,Zoë;Bo;\n2,anonymous,Zoë;\n3,anonymous,Bo;\n4,anonymous,Cy;Bo;Zoë;\n5,anonymous,Bo;\n",
        "ranking\nZoë > Bo\nZoë\nBo\nCy > Bo\nBo\n",
        "ranking\nZoë,Bo\nZoë\nBo\nCy,Bo\nBo\n",
    ];
    for file in files {
        assert_eq!(scores(file, "ranked_choice"), json!({ "Zoë": 2.0, "Bo": 3.0 }), "{file}");
    }
}

#[test]
fn approvals_scores_and_weights_read_as_spreadsheets_write_them() {
    let expected = json!({ "A": 2.0, "B": 1.0 });
    assert_eq!(scores("A,B,Why?\nx,,fine\nTRUE,yes,good\n", "approval"), expected);
    assert_eq!(scores("Time,Which?\nt,\"A, B\"\nt,A\n", "approval"), expected);
    assert_eq!(scores("A;B\n0,5;1\n1,5;\n", "score_vote"), expected);
    assert_eq!(scores("Voter ID,Shares,Vote\na,9,B\nb,2.0,A\na,1,B\n", "plurality"), expected);
}

#[test]
fn text_is_read_in_the_encoding_that_it_was_saved_in() {
    let text = "choice\nCafé du Marché\nCafé du Marché\nCrêperie\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, text.chars().map(|it| it as u8).collect::<Vec<u8>>()] {
        assert_eq!(scores(bytes, "plurality"), json!({ "Café du Marché": 2.0, "Crêperie": 1.0 }));
    }
}

#[test]
fn ballots_that_do_not_count_are_listed_by_row() {
    let csv = "name,weight,A,B\r\n\"two\r\nlines\",1,1,2\r\n\r\nv,1,1,1\r\nv,1,,\r\nv,1,?,1\r\nv,1,1,7\r\nv,1,1,2,3\r\nTotal,1,1,2\r\n";
    let blt = "2 1\n1 1 0\n\n2 1=2 0\n1 0\n1 3 0\n0\nA\nB\nT";
    let csv_reasons = ["strict", "no option", "not a rank", "beyond", "more cells", "totals"];
    for (file, reasons) in
        [(csv, &csv_reasons[..]), (blt, &["strict", "no option", "not an option"])]
    {
        let FileCount { result, invalid_rows, .. } = counted(file, "stv");
        assert_eq!((result.cast_votes, invalid_rows.len()), (1, reasons.len()));
        for (index, reason) in reasons.iter().enumerate() {
            assert_eq!(invalid_rows[index].row, index + 4, "{reason}");
            assert!(result.invalid_ballots[index].reason.contains(reason), "{reason}");
        }
    }
}

#[test]
fn a_file_that_is_cut_short_or_unclear_is_refused() {
    let two_questions = "Chair,Treasurer\nA,B\nC,B\n";
    let cases = [
        ("", "no ballots"),
        ("PK\u{3}\u{4}\0\0", "save a spreadsheet as CSV"),
        ("2 1\n3 1 2 0\n", "line 2: the file ends"),
        ("2 1\n3 1 2\n0\nA\nB\n", "line 2: expected a whole number of ballots"),
        ("2 1\n3 1 2 0\n0\nA\n", "2 candidates' names should follow"),
        ("weight,vote\n1 200,A\n1.200,B\n", "row 3: the weight \"1.200\" should be"),
        ("501 1\n", "limit of 500"),
        ("A\nB\nA\n", "add a row of headings"),
        ("1,2,3\n2,1,3\n", "add a row of headings"),
        ("A,B,A\n1,2,3\n", "heads two columns"),
        (two_questions, "name each with --column"),
        ("Q1 [A],Q1 [B],Q2 [A],Q2 [B]\n1,2,2,1\n", "name each with --column"),
        (&format!("choice\n{}", "A\n".repeat(MAX_ROWS + 1)), "limit of 1000000 rows"),
    ];
    for (file, cause) in cases {
        let refusal = try_count(file, json!({ "mechanism": "plurality" })).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let request = json!({ "mechanism": "plurality", "columns": ["treasurer"] });
    let FileCount { result, ignored_columns, .. } = try_count(two_questions, request).unwrap();
    assert_eq!((result.winners, ignored_columns), (vec!["B".into()], vec!["Chair".into()]));
}

#[test]
fn a_code_fence_is_no_part_of_a_file() {
    for file in
        ["choice\nA\nA\nB\n", "voter,choice\nx,A\ny,A\nz,B\n", "2 1\n2 1 0\n1 2 0\n0\nA\nB\n"]
    {
        for fenced in [format!("```csv\n{file}```\n"), format!("\n~~~~\r\n{file}~~~~")] {
            assert_eq!(scores(&fenced, "plurality"), json!({ "A": 2.0, "B": 1.0 }));
            assert_eq!(counted(&fenced, "plurality").result.eligible_voters, 3);
        }
    }
    let with_blank = counted("\n```\nvoter,choice\nx,A\ny,\n```", "plurality");
    assert_eq!(with_blank.invalid_rows[0].row, 5);
}
