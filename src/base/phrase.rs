//! Text in which settings stay values until a front end spells them.

use super::setting::{Mention, Setting, Spelling};
use std::cell::RefCell;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Words(String),
    Mention(Mention),
}

/// Words, and the settings that they mention.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Phrase(Vec<Part>);

impl Phrase {
    /// The text, with each setting in this spelling.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let spell = |part: &Part| match part {
            Part::Words(words) => words.clone(),
            Part::Mention(mention) => (spelling.mention)(mention),
        };
        self.0.iter().map(spell).collect()
    }

    /// The phrases, with `separator` between them.
    pub(crate) fn joined(phrases: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let preceded = |phrase: Self| [Part::Words(separator.into())].into_iter().chain(phrase.0);
        Self(phrases.into_iter().flat_map(preceded).skip(1).collect())
    }

    /// Mentions other settings in place of its own.
    pub(crate) fn rename(&mut self, other: fn(Setting) -> Setting) {
        for part in &mut self.0 {
            if let Part::Mention(mention) = part {
                mention.setting = other(mention.setting);
            }
        }
    }

    /// The settings that it mentions.
    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.0.iter().filter_map(|part| match part {
            Part::Mention(mention) => Some(mention),
            Part::Words(_) => None,
        })
    }
}

impl From<String> for Phrase {
    fn from(words: String) -> Self {
        Self(vec![Part::Words(words)])
    }
}

impl From<&str> for Phrase {
    fn from(words: &str) -> Self {
        String::from(words).into()
    }
}

impl<T: Into<Mention>> From<T> for Phrase {
    fn from(mention: T) -> Self {
        Self(vec![Part::Mention(mention.into())])
    }
}

/// A phrase while [`phrase!`] formats it. Words are written to it, and each slot adds itself in its turn.
#[derive(Default)]
pub struct Draft(RefCell<Phrase>);

impl Draft {
    pub fn slot(&self, phrase: impl Into<Phrase>) -> impl fmt::Display {
        Slot { draft: self, phrase: phrase.into() }
    }

    pub fn write(&self, arguments: fmt::Arguments) {
        fmt::write(&mut &*self, arguments).expect("writing to a draft does not fail");
    }

    pub fn finish(self) -> Phrase {
        self.0.into_inner()
    }
}

impl fmt::Write for &Draft {
    fn write_str(&mut self, words: &str) -> fmt::Result {
        self.0.borrow_mut().0.push(Part::Words(words.into()));
        Ok(())
    }
}

struct Slot<'a> {
    draft: &'a Draft,
    phrase: Phrase,
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        self.draft.0.borrow_mut().0.extend_from_slice(&self.phrase.0);
        Ok(())
    }
}

/// Like `format!`, with settings and other phrases named after a semicolon:
/// `phrase!("{} steps; give {Until} or {fix}", count; Until, fix = Setting::Method.to("euler"))`.
macro_rules! phrase {
    ($template:literal $(, $argument:expr)* $(,)? $(; $($name:ident $(= $value:expr)?),+ $(,)?)?) => {{
        let draft = $crate::base::phrase::Draft::default();
        draft.write(format_args!(
            $template $(, $argument)*
            $($(, $name = draft.slot($crate::base::phrase::phrase!(@slot $name $($value)?)))+)?
        ));
        draft.finish()
    }};
    (@slot $name:ident) => { $crate::base::setting::Setting::$name };
    (@slot $name:ident $value:expr) => { $value };
}

pub(crate) use phrase;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_spelled_late_and_other_text_never() {
        let column = "`until` {Until}";
        let advice = phrase!("give {Until} or {fix}"; Until, fix = Setting::MaxDrift.to(1));
        let whole = phrase!("{column} has {} rows; {advice}", 3; advice = advice);
        assert_eq!(
            whole.spelled(Spelling::default()),
            "`until` {Until} has 3 rows; give `until` or `max_drift = 1`"
        );
        let shouted =
            Spelling { mention: |mention| mention.setting.name().to_uppercase(), separator: " " };
        assert_eq!(whole.spelled(shouted), "`until` {Until} has 3 rows; give UNTIL or MAX_DRIFT");
    }
}
