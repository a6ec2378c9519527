//! The BLT format: a line with the numbers of candidates and seats, perhaps one of withdrawn
//! candidates, lines of `count first second … 0`, a lone `0`, the candidates' names, and a title.

use quorate_base::text::quote;
use quorate_tally::{BallotError, Marks, Mechanism, OptionIx, Slate, Weight};

use crate::file::{BallotFile, FileError, MAX_ROWS, Row, listed, takes_amounts};

/// The lines that say something, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let trimmed = text.lines().map(|line| line.trim_matches(is_separator));
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// A file that went through a spreadsheet has commas or semicolons, too.
fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';')
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    let before_comment = line.split_once('#').map_or(line, |(before, _)| before);
    before_comment.split(is_separator).filter(|word| !word.is_empty())
}

/// The numbers of candidates and of seats.
fn heading(line: &str) -> Option<(usize, u16)> {
    let mut words = words(line);
    let numbers = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    words.next().is_none().then_some(numbers)
}

pub(crate) fn is_blt(text: &str) -> bool {
    lines(text).next().and_then(|(_, line)| heading(line)).is_some()
}

fn fault(line: usize, problem: impl Into<String>) -> FileError {
    FileError::Blt { line, problem: problem.into() }
}

pub(crate) fn read(text: &str, mechanism: Mechanism) -> Result<BallotFile, FileError> {
    if takes_amounts(mechanism) {
        return Err(FileError::NoAmounts(mechanism));
    }
    let mut lines = lines(text).peekable();
    let (mut at, first) = lines.next().ok_or(FileError::NoBallots)?;
    let (candidates, seats) = heading(first).ok_or(FileError::NoBallots)?;
    if candidates > Slate::MAX_OPTIONS {
        return Err(fault(
            at,
            format!("{candidates} candidates exceed the limit of {}", Slate::MAX_OPTIONS),
        ));
    }

    let mut stands = vec![true; candidates];
    while let Some((at, line)) = lines.next_if(|(_, line)| line.starts_with('-')) {
        for word in words(line) {
            let number = word.strip_prefix('-').and_then(|number| number.parse::<usize>().ok());
            let candidate = number.and_then(|number| stands.get_mut(number.checked_sub(1)?));
            *candidate
                .ok_or_else(|| fault(at, format!("{} withdraws no candidate", quote(word))))? =
                false;
        }
    }
    let mut indices = 0..;
    let options: Vec<Option<OptionIx>> =
        stands.iter().map(|stands| stands.then(|| indices.next()).flatten()).collect();

    let mut rows = Vec::new();
    loop {
        let ended =
            || fault(at, "the file ends before the line with a lone 0 that follows the ballots");
        let (number, line) = lines.next().ok_or_else(ended)?;
        at = number;
        if words(line).eq(["0"]) {
            break;
        }
        if rows.len() == MAX_ROWS {
            return Err(FileError::TooManyRows);
        }
        rows.push(ballot(number, line, &options, mechanism)?);
    }

    let mut name_lines: Vec<&str> = text.lines().filter_map(commented_name).collect();
    if name_lines.len() != candidates {
        name_lines = lines.map(|(_, line)| line).take(candidates + 1).collect();
    }
    let names = names(name_lines, candidates);
    if names.len() < candidates {
        return Err(fault(
            at,
            format!("{candidates} candidates' names should follow, but {} do", names.len()),
        ));
    }
    let mut slate = Slate::default();
    for ((number, name), _) in (1..).zip(names).zip(stands).filter(|(_, stands)| *stands) {
        let needs_number = name.is_empty() || slate.position(&name).is_some();
        slate.push(if needs_number {
            format!("{name} (candidate {number})").trim().into()
        } else {
            name
        })?;
    }
    Ok(BallotFile {
        slate,
        seats: Some(seats),
        rows,
        weights_are_ballots: true,
        ignored_columns: Vec::new(),
        abstentions: 0,
    })
}

/// `options` has each candidate's place on the slate, or `None` for one who withdrew.
fn ballot(
    number: usize,
    line: &str,
    options: &[Option<OptionIx>],
    mechanism: Mechanism,
) -> Result<Row, FileError> {
    // Some programs put a ballot's id first, in brackets.
    let line =
        line.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(line, |(_, rest)| rest);
    let mut words = words(line);
    let weight = words.next().and_then(|count| Weight::try_from(count.parse::<f64>().ok()?).ok());
    let (Some(weight), Some("0")) = (weight, words.next_back()) else {
        let expected =
            "expected a whole number of ballots, their preferences and a 0, like \"12 3 1 0\"";
        return Err(fault(number, format!("{expected}, but found {}", quote(line))));
    };
    let preference = |word: &str| match word
        .parse::<usize>()
        .ok()
        .and_then(|it| options.get(it.checked_sub(1)?))
    {
        Some(option) => Ok(*option),
        None if word == "-" => Ok(None),
        None if word.contains('=') => Err(BallotError::EqualRanks(mechanism)),
        None => Err(BallotError::UnknownOption(word.to_owned())),
    };
    let ranking: Result<Vec<_>, _> =
        words.filter_map(|word| preference(word).transpose()).collect();
    let marks: Result<Marks, _> = ranking.and_then(|ranking| listed(ranking, mechanism));
    Ok(Row { number, voter: None, weight, marks })
}

/// Files that came by way of PrefLib name their candidates in comments.
fn commented_name(line: &str) -> Option<&str> {
    Some(line.strip_prefix("# ALTERNATIVE NAME ")?.split_once(':')?.1)
}

/// One name to a line or, where there are too few lines for that, each in its own quotation marks.
fn names(lines: Vec<&str>, candidates: usize) -> Vec<String> {
    if lines.len() >= candidates {
        return lines.into_iter().map(name).collect();
    }
    lines.into_iter().flat_map(|line| line.split('"').skip(1).step_by(2)).map(name).collect()
}

/// Councils quote a name and a party in many ways, all of which become `Name (Party)`.
fn name(line: &str) -> String {
    let line = match line.rsplit_once('"') {
        Some((quoted, after)) if after.trim_start().starts_with('#') => quoted,
        _ => line,
    };
    let parts = line.split('"').map(str::trim).filter(|part| !part.chars().all(is_separator));
    let bracket = |(place, part): (usize, &str)| {
        if place == 1 { format!("({part})") } else { part.to_owned() }
    };
    parts.enumerate().map(bracket).collect::<Vec<_>>().join(" ")
}
