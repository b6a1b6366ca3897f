//! Finds exchanges. Each message is scored by itself, and an exchange is as good as its best.

mod index;
mod mixing;

use std::collections::HashMap;
use std::ops::Range;

pub(super) use index::ChatIndex;
use index::spread;
pub(super) use mixing::{MOST_ALONE, mix};

use super::best::best;
use super::hits::{Candidate, Question};
use super::keywords::Matches;
use super::meaning::Meaning;
use super::signals::{Date, Keywords, Project};
use super::{Hit, Mode, ScoreParts, exact, similar};
use crate::Result;
use crate::model::{Calendar, Projects, Word};
use crate::store::{ExchangeEntry, ExchangeId, MESSAGES, Snapshot, Texts};

/// Talk is long, and much of it is alike in meaning. Its words tell more.
const MEANING_WEIGHT: f32 = 0.5;
/// For each better exchange of the same chat, so that one chat does not fill a reply.
const SAME_CHAT: f32 = -2.0;
/// So many are scored in full for each that is wanted.
const CONSIDERED: usize = 8;

pub(super) struct Chats<'a> {
    pub(super) db: &'a Snapshot<'a>,
    pub(super) index: &'a ChatIndex,
    pub(super) question: &'a Question<'a>,
}

/// An exchange, and the number of its message that has the query's words.
type Found = (Candidate, Option<usize>);

impl Chats<'_> {
    /// The best exchanges, and how many of those that were searched have no vectors.
    pub(super) fn find(
        &self,
        words: &[Word],
        calendar: &Calendar,
        wanted: usize,
    ) -> Result<(Vec<Hit>, usize)> {
        let Question { search, vector, .. } = self.question;
        let (projects, vectors) = (self.db.projects()?, &self.index.vectors);
        let passing = self.index.passing(&search.filter, &projects);
        let found = match search.mode {
            _ if !search.is_ranked() => self.newest(&passing, wanted)?,
            Mode::Semantic if vector.is_some() => self.nearest(&passing, wanted),
            _ => self.ranked(&passing, words, (&projects, calendar), wanted)?,
        };
        let hits = found.into_iter().filter_map(|found| self.hit(found, &projects).transpose());
        let is_unembedded =
            |(id, _): &&(ExchangeId, _)| vector.is_some() && vectors.rows(*id).is_empty();
        Ok((hits.collect::<Result<_>>()?, passing.iter().filter(is_unembedded).count()))
    }

    fn newest(
        &self,
        passing: &[(ExchangeId, &ExchangeEntry)],
        wanted: usize,
    ) -> Result<Vec<Found>> {
        let (mut by_time, mut found) = (passing.to_vec(), Vec::new());
        by_time.sort_by_key(|(id, entry)| std::cmp::Reverse((entry.started_at, *id)));
        let query = &self.question.search.query;
        for (id, _) in by_time {
            if found.len() == wanted {
                break;
            }
            let holds =
                |text: String| query.trim().is_empty() || exact::locate(&text, query).is_some();
            if self.db.exchange_by_id(id)?.is_some_and(|it| holds(it.text())) {
                found.push((Candidate::new(id, 1.0, ScoreParts::default()), None));
            }
        }
        Ok(found)
    }

    fn nearest(&self, passing: &[(ExchangeId, &ExchangeEntry)], wanted: usize) -> Vec<Found> {
        let (Some(query), vectors) = (self.question.vector, &self.index.vectors) else {
            return Vec::new();
        };
        let probe = vectors.probe(&query.unit, passing.len());
        let ids = passing.iter().map(|&(id, _)| id);
        let found = |id| {
            let cosine = vectors.best_cosine(&probe, id).unwrap_or(0.0);
            (Candidate::new(id, cosine, ScoreParts::default()), None)
        };
        probe
            .best(ids, wanted, |probe, id| vectors.best_cosine(probe, id))
            .into_iter()
            .map(found)
            .collect()
    }

    fn ranked(
        &self,
        passing: &[(ExchangeId, &ExchangeEntry)],
        words: &[Word],
        (projects, calendar): (&Projects, &Calendar),
        wanted: usize,
    ) -> Result<Vec<Found>> {
        let (ChatIndex { entries, vectors, .. }, question) = (self.index, self.question);
        let by_words = self.best_messages(words)?;
        let probe = question.vector.map(|it| vectors.probe(&it.unit, passing.len()));
        let meaning = Meaning::new(vectors, probe.as_ref(), spread(entries.len(), Meaning::SAMPLE));
        let date = Date::named_in(&question.search.query, calendar);
        let mut project_weights = HashMap::new();
        for project in passing.iter().filter_map(|(_, entry)| entry.project.as_deref()) {
            project_weights
                .entry(project)
                .or_insert_with(|| self.project_weight(project, projects));
        }
        let parts = |probe, id: ExchangeId| {
            let (entry, keywords) = (entries[id].as_ref()?, by_words[id].map(|(score, _)| score));
            let meaning = Option::and_then(probe, |probe| meaning.of(vectors, probe, id));
            Some(ScoreParts {
                meaning: MEANING_WEIGHT * meaning.or(keywords.map(|_| Meaning::UNKNOWN))?,
                keywords: keywords.unwrap_or(0.0),
                date: date.of(entry.started_at),
                project: entry.project.as_deref().map_or(0.0, |it| project_weights[it]),
                ..ScoreParts::default()
            })
        };
        let scores =
            passing.iter().filter_map(|&(id, _)| Some((parts(probe.as_ref(), id)?.sum(), id)));
        let (mut shown_of_chat, mut found) = (HashMap::new(), Vec::new());
        for id in best(scores, wanted.saturating_mul(CONSIDERED)) {
            let Some((parts, entry)) = parts(probe.as_ref(), id).zip(entries[id].as_ref()) else {
                continue;
            };
            let better =
                shown_of_chat.entry(&entry.chat).and_modify(|it| *it += 1.0).or_insert(0.0);
            let candidate =
                Candidate::fused((id, ScoreParts { context: SAME_CHAT * *better, ..parts }));
            found.push((candidate, by_words[id].map(|(_, message)| message)));
        }
        found.sort_by(|(a, _), (b, _)| b.score.total_cmp(&a.score));
        found.truncate(wanted);
        Ok(found)
    }

    /// By exchange: the score of the message with the most of the query's words, and its number.
    fn best_messages(&self, words: &[Word]) -> Result<Vec<Option<(f32, usize)>>> {
        let matches = Matches::find(self.db, self.index, words)?;
        let (keywords, mut best) =
            (Keywords::new(self.question, &matches, 0), vec![None; self.index.entries.len()]);
        for (row, total) in matches.sparse_totals() {
            let (scored, best) =
                (Some((keywords.score(total), row % MESSAGES)), &mut best[row / MESSAGES]);
            if scored > *best {
                *best = scored;
            }
        }
        Ok(best)
    }

    fn project_weight(&self, project: &str, projects: &Projects) -> f32 {
        let Question { search, project: own, .. } = self.question;
        match own.filter(|_| search.filter.project.is_none()) {
            Some(own) if projects.includes(own, project) => Project::OWN,
            Some(_) if !Project::is_named_in(&search.query, project) => Project::OTHER,
            _ => 0.0,
        }
    }

    fn hit(&self, (candidate, message): Found, projects: &Projects) -> Result<Option<Hit>> {
        let Candidate { id, score, mut parts, later } = candidate;
        let Some(exchange) = self.db.exchange_by_id(id)? else { return Ok(None) };
        let Question { search, vector, project: own, .. } = self.question;
        let closest = vector.map(|it| similar::best_passage(self.db, Texts::Exchanges, id, it));
        let (similarity, closest) = closest.transpose()?.flatten().unzip();
        parts.similarity = similarity;
        let script = exchange.script();
        let passage = match message.and_then(|number| script.messages.get(number)) {
            Some(span) => {
                shifted(self.question.passage(&script.text[span.clone()], None), span.start)
            }
            None => self.question.passage(&script.text, closest),
        };
        let own = search.filter.project.as_deref().or(*own);
        let other_project = exchange
            .project
            .clone()
            .filter(|it| !own.is_some_and(|own| projects.includes(own, it)));
        let (memory, chat, rivals) =
            (exchange.as_memory(), self.db.in_chat(&exchange)?, Vec::new());
        Ok(Some(Hit {
            memory,
            score,
            parts,
            passage,
            rivals,
            later,
            other_project,
            chat,
            book: 0,
            id,
        }))
    }
}

fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}
