//! Cuts a text into tokens without parsing it, for the formatter and for the recovery from errors.

const PAIRS: [&str; 9] = ["=>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"];

/// Each token and comment with its position.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let rest = text[position..].trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
        let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
        let line = || rest.lines().next().unwrap_or(rest);
        let length = match first {
            _ if rest.starts_with("//") => line().trim_end().len(),
            '"' => rest[1..].find(['"', '\n']).map_or(rest.len(), |end| end + 2),
            _ if is_letter(first) => rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len()),
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        position = start + length;
        Some((start, &rest[..length]))
    })
}

pub fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.$'".contains(letter)
}
