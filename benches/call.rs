//! The Rust side of `benches/breadth.py`: one job, called from an ordinary main thread.
//!
//! ```text
//! call COMMAND [PATH | SWITCH=True | KEYWORD=VALUE[,VALUE...]]...
//! ```
//!
//! It prints the seconds that the call took.

use anyhow::{Result, anyhow};
use overfly::Progress;
use overfly::cli::{Call, Value};
use std::time::Instant;

fn value(text: &str) -> Value {
    match text {
        "True" => Value::Switch(true),
        _ => Value::Texts(text.split(',').map(Into::into).collect()),
    }
}

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let Some(command) = words.next() else { return Ok(()) };
    let mut call = Call { command, ..Call::default() };
    for word in words {
        match word.split_once('=') {
            Some((name, text)) => call.keywords.push((name.into(), value(text))),
            None => call.paths.push(word.into()),
        }
    }
    let start = Instant::now();
    call.run(&Progress::default()).map_err(|refusal| anyhow!(refusal.message))?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
