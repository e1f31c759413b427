//! Recognises the notes that repeat their top-level headings by design: logs and transcripts.
//!
//! The order of headings is not enough. Two sections that a tool has appended again take turns
//! exactly as two speakers do, so a note counts only if it says what it is or keeps the pattern up.

use unclobber_base::text::is_among;

use crate::{FrontMatter, Key, Outline};

/// What chat exports and interviews call their speakers.
const SPEAKERS: &str = "user you me human prompt question q interviewer assistant ai model bot \
    agent system claude chatgpt gpt gemini copilot codex response reply answer a interviewee \
    사용자 나 질문 어시스턴트 답변 응답 ユーザー あなた 質問 アシスタント 回答 用户 我 问 问题 助手 答 \
    benutzer frage antwort assistent utilisateur réponse usuario pregunta respuesta asistente \
    пользователь вопрос ответ ассистент";
/// What a log calls itself, at either end of its title or in its properties.
const NAMES: &str = "log logbook changelog transcript chat conversation interview \
    로그 일지 대화 녹취록 ログ 日誌 会話 日志 对话 protokoll logbuch transkript transcripción журнал";
const KIND_PROPERTIES: [&str; 4] = ["type", "kind", "category", "tags"];

/// So many rounds of the same headings make a log, whatever stands under them.
const ROUNDS_OF_A_LOG: usize = 5;
/// So many make a dialogue, where the turns are sentences.
const ROUNDS_OF_A_DIALOGUE: usize = 3;

impl Key {
    pub(crate) fn is_speaker(&self) -> bool {
        is_among(&self.words, SPEAKERS)
    }
}

/// Whether the text opens with a date, a time of day or a version, as an entry of a log does.
fn is_stamped(text: &str) -> bool {
    let text = text.trim_start_matches(['[', '(', '*', '_', 'v']);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_separator = rest.strip_prefix(['-', '.', '/', ':', '년', '年']);
    let is_year = text.len() - rest.len() == 4;
    let next = after_separator.map(|rest| if is_year { rest.trim_start() } else { rest });
    rest.len() < text.len()
        && next.is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()))
}

impl Outline<'_> {
    /// Whether a heading stands under no other, or only under the title.
    pub(crate) fn is_top(&self, index: usize) -> bool {
        let parent = self.headings[index].parent;
        parent.is_none() || parent == self.title() || parent == self.displaced_title()
    }

    /// Whether the note is plainly a log or a transcript.
    pub fn is_log(&self) -> bool {
        let sections: Vec<usize> = (0..self.headings.len())
            .filter(|&index| self.is_top(index) && Some(index) != self.title())
            .collect();
        self.calls_itself_a_log()
            || self.has_speakers(&sections)
            || self.has_stamped_entries(&sections)
            || self.goes_in_rounds(&sections)
    }

    fn calls_itself_a_log(&self) -> bool {
        let is_name = |word: &str| is_among(word, NAMES);
        let title = self.title().map_or("", |title| &self.headings[title].key.words);
        let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        // `Work log` and `Transcript of a call` are logs. `Log rotation` and `Chat app` are not.
        let (first, last) = (words.clone().next(), words.next_back());
        let front_matter = FrontMatter::of(self.text);
        let mut kinds = KIND_PROPERTIES.iter().flat_map(|key| front_matter.values(self.text, key));
        last.is_some_and(is_name)
            || first.is_some_and(|word| is_name(word) && word.starts_with("transcri"))
            || kinds.any(|kind| {
                kind.text.to_lowercase().rsplit(['#', '/', '-']).next().is_some_and(is_name)
            })
    }

    /// One speaker has two turns, with a second speaker or another repeated heading beside them.
    fn has_speakers(&self, sections: &[usize]) -> bool {
        let mut names: Vec<&Key> =
            sections.iter().map(|&index| &self.headings[index].key).collect();
        names.sort_unstable_by_key(|key| &key.words);
        let turns = || names.chunk_by(|one, other| one.words == other.words);
        turns().any(|turns| turns.len() > 1 && turns[0].is_speaker())
            && turns().filter(|turns| turns.len() > 1 || turns[0].is_speaker()).count() > 1
    }

    /// Entries open with a stamp: two as their heading, or all in the first line under it.
    fn has_stamped_entries(&self, sections: &[usize]) -> bool {
        let headed = sections.iter().filter(|&&index| is_stamped(&self.headings[index].key.words));
        let opens_with_one =
            |&index: &usize| is_stamped(self.text[self.own_text(index)].trim_start());
        headed.count() > 1 || (sections.len() > 1 && sections.iter().all(opens_with_one))
    }

    /// Most of the note is one, two or three headings that follow each other in a fixed order.
    fn goes_in_rounds(&self, sections: &[usize]) -> bool {
        let name = |at: usize| &self.headings[sections[at]].key.words;
        let is_speech = |&index: &usize| {
            let text = self.text[self.own_text(index)].trim();
            !text.starts_with(['-', '*', '+']) && text.ends_with(['.', '?', '!', '。', '？', '！'])
        };
        let is_dialogue =
            sections.iter().filter(|index| is_speech(index)).count() * 2 > sections.len();
        (1..=3).any(|period| {
            let repeats = (period..sections.len()).filter(|&at| name(at) == name(at - period));
            let length = period + repeats.count();
            let needed =
                if is_dialogue && period > 1 { ROUNDS_OF_A_DIALOGUE } else { ROUNDS_OF_A_LOG };
            length >= needed * period && length * 4 >= sections.len() * 3
        })
    }
}
