//! Text gathered into lines, with white space folded.

use std::fmt::Write;

/// Opens a line that is a mark, not text. No parsed text holds this character.
pub(crate) const MARK: char = '\0';

#[derive(Default)]
pub(super) struct Lines {
    done: String,
    line_start: usize,
    space_owed: bool,
    marks: String,
}

impl Lines {
    pub(super) fn text(&mut self, text: &str, preformatted: bool) {
        if preformatted {
            return self.word(text);
        }
        let is_space = |c: char| c.is_ascii_whitespace();
        self.space_owed |= text.starts_with(is_space);
        let trimmed = text.trim_ascii();
        // Most texts need no folding inside, and go in whole.
        let pairs = trimmed.as_bytes().iter().zip(trimmed.as_bytes().get(1..).unwrap_or_default());
        if pairs.fold(false, |odd, (&byte, &next)| odd | (byte < b' ') | (byte == b' ' && next == b' ')) {
            for (position, word) in trimmed.split_ascii_whitespace().enumerate() {
                self.space_owed |= position > 0;
                self.word(word);
            }
        } else {
            self.word(trimmed);
        }
        self.space_owed |= text.ends_with(is_space);
    }

    fn word(&mut self, word: &str) {
        if !word.is_empty() {
            if std::mem::take(&mut self.space_owed) && self.done.len() > self.line_start {
                self.done.push(' ');
            }
            self.done.push_str(word);
        }
    }

    /// Parts the words on either side.
    pub(super) fn space(&mut self) {
        self.space_owed = true;
    }

    /// Notes something that is not text, and where in the line it stands.
    pub(super) fn mark(&mut self, kind: &str, value: &str) {
        let _ = write!(self.marks, "{MARK}{} ", self.done.len() - self.line_start);
        self.marks.extend([kind, " ", value, "\n"]);
    }

    pub(super) fn end_line(&mut self) {
        if self.done.len() > self.line_start {
            self.done.push('\n');
        }
        self.done.push_str(&self.marks);
        self.marks.clear();
        self.line_start = self.done.len();
    }

    pub(super) fn finish(mut self) -> String {
        self.end_line();
        self.done
    }
}
