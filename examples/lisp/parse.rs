//! Text to nested lists.

use crate::Outcome;

#[derive(Debug)]
pub enum Form {
    Number(i64),
    Name(String),
    List(Vec<Form>),
}

pub fn forms(text: &str) -> Outcome<Vec<Form>> {
    let code: Vec<_> = text.lines().filter_map(|line| line.split(';').next()).collect();
    let (mut list, mut outer) = (Vec::new(), Vec::new());
    for word in code.join(" ").replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        match word {
            "(" => outer.push(std::mem::take(&mut list)),
            ")" => {
                let inner = std::mem::replace(&mut list, outer.pop().ok_or("a `)` closes nothing")?);
                list.push(Form::List(inner));
            }
            _ => list.push(word.parse().map_or_else(|_| Form::Name(word.to_owned()), Form::Number)),
        }
    }
    if outer.is_empty() { Ok(list) } else { Err("a `(` is not closed".into()) }
}
