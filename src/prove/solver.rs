//! Talks to an SMT solver. One process answers many queries, and is killed if one takes too long.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use super::formula::Term;
use super::smt::Query;

/// The solvers that are looked for, each with the arguments that make it answer on its standard output.
const KNOWN: [(&str, &[&str]); 3] = [("z3", &["-in"]), ("bitwuzla", &[]), ("cvc5", &["--lang=smt2"])];

pub struct Solver {
    pub path: PathBuf,
    timeout: Duration,
    idle: Mutex<Vec<Process>>,
}

pub enum Answer {
    Never,
    /// The test holds for these values.
    Model(Vec<(Term, u128)>),
    /// With the reason.
    Unknown(String),
}

struct Process {
    child: Child,
    questions: mpsc::Sender<String>,
    answers: mpsc::Receiver<io::Result<String>>,
}

impl Solver {
    /// The named one, or else the first that is installed.
    pub fn find(name: Option<&Path>, timeout: Duration) -> Result<Option<Solver>, String> {
        let path = match name {
            Some(name) => {
                Some(which::which(name).map_err(|_| format!("the solver `{}` is not found", name.display()))?)
            }
            None => KNOWN.iter().find_map(|known| which::which(known.0).ok()),
        };
        Ok(path.map(|path| Solver { path, timeout, idle: Mutex::default() }))
    }

    /// `patience` may shorten the time-out.
    pub fn ask(&self, query: &Query, patience: Option<Duration>) -> Answer {
        self.converse(query, patience.map_or(self.timeout, |patience| patience.min(self.timeout)))
            .unwrap_or_else(Answer::Unknown)
    }

    fn converse(&self, query: &Query, timeout: Duration) -> Result<Answer, String> {
        let idle = self.idle.lock().expect("nothing panics with the lock").pop();
        let (process, reset) = match idle {
            Some(process) => (process, "(reset)\n"),
            None => (self.start().map_err(|fault| format!("{} does not start: {fault}", self.path.display()))?, ""),
        };
        let answer = match process.exchange(timeout, format!("{reset}{}", query.text))?.trim() {
            "unsat" => Answer::Never,
            "sat" if query.variables.is_empty() => Answer::Model(Vec::new()),
            "sat" => {
                let names: Vec<_> = query.variables.iter().map(|term| format!("t{}", term.0)).collect();
                let model = process.exchange(timeout, format!("(get-value ({}))\n", names.join(" ")))?;
                Answer::Model(query.variables.iter().copied().zip(numbers(&model)).collect())
            }
            other => return Err(format!("the solver answers `{other}`")),
        };
        self.idle.lock().expect("nothing panics with the lock").push(process);
        Ok(answer)
    }

    fn start(&self) -> io::Result<Process> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let arguments = KNOWN.iter().find(|known| name.starts_with(known.0)).map_or(&[][..], |known| known.1);
        let mut command = Command::new(&self.path);
        let mut child =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut input, mut output) =
            (child.stdin.take().expect("piped"), BufReader::new(child.stdout.take().expect("piped")));
        let ((questions, asked), (answered, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        let mut answer = move |question: String| {
            input.write_all(question.as_bytes())?;
            let mut text = String::new();
            while text.trim().is_empty() || text.matches('(').count() > text.matches(')').count() {
                if output.read_line(&mut text)? == 0 {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
            Ok(text)
        };
        thread::spawn(move || asked.into_iter().try_for_each(|question| answered.send(answer(question))));
        Ok(Process { child, questions, answers })
    }
}

impl Process {
    fn exchange(&self, timeout: Duration, question: String) -> Result<String, String> {
        self.questions.send(question).map_err(|_| "the solver has stopped")?;
        let answer = self.answers.recv_timeout(timeout);
        let answer = answer.map_err(|_| format!("the solver timed out after {} s", timeout.as_secs_f64()))?;
        answer.map_err(|fault| format!("the solver has stopped: {fault}"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn numbers(model: &str) -> impl Iterator<Item = u128> {
    model.split([' ', '(', ')', '\n']).filter_map(|word| {
        let (prefix, radix) = [("#b", 2), ("#x", 16), ("bv", 10)].into_iter().find(|it| word.starts_with(it.0))?;
        u128::from_str_radix(&word[prefix.len()..], radix).ok()
    })
}
