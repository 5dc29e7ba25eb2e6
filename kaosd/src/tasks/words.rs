//! The vocabulary: every word that KAOS knows in a task file.
//!
//! Words are compared after [`fold`], so each is listed once for all cases, separators and both
//! Serbian scripts. Where KAOS writes a label or a folder, it uses the first of its row.

use std::collections::HashMap;
use std::sync::LazyLock;

use proto::TaskState::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Id,
    Title,
    Status,
    /// A status, if its value is one.
    State,
    /// KAOS's own field, for a state that the file's format has no word for.
    Own,
    Depends,
    /// Often lists libraries, when it is deep in the text.
    Dependencies,
    /// Dependencies, if its value names a task.
    Requires,
    Blocks,
    Parent,
    Agent,
    Assignee,
    Model,
    Priority,
    Timeout,
    Accept,
    MayChange,
    Review,
    Labels,
    Milestone,
    Started,
    Finished,
    Author,
    Date,
    Description,
    /// A heading that fields stand under.
    Details,
    Questions,
    Answers,
    Notes,
    Other,
}

/// Each label in English and in Serbian.
const LABELS: &[(Label, &str, &str)] = &[
    (Label::Id, "ID, task id, work package id, ticket id, issue id, story id", "ID, oznaka"),
    (Label::Title, "Title, name, task name", "Naslov, naziv"),
    (Label::Status, "Status, task status, current status", "Status, status zadatka"),
    (Label::State, "State, lane", "Stanje"),
    (Label::Own, "KAOS, kaos state", "KAOS"),
    (
        Label::Depends,
        "Depends on, depends, dependson, depend on, depends upon, dependent on, blocked by, \
         blockedby, blocked on, waits for, depends on task, depends on tasks, blocked by tasks",
        "Zavisi od, zavisi, blokiran od, blokirano od, blokiran sa, čeka na, zavisi od zadatka, \
         zavisi od zadataka",
    ),
    (
        Label::Dependencies,
        "Dependencies, dependency, deps, task dependencies, dependency ids",
        "Zavisnosti, zavisnost",
    ),
    (
        Label::Requires,
        "Requires, prerequisites, prerequisite, prereqs, needs, after, blockers, predecessor, \
         predecessors, prerequisite tasks, required tasks, upstream, upstream tasks, waiting on, \
         upstream dependencies, hard dependencies, blocking dependencies, internal dependencies, \
         dependencies & blockers, dependencies and blockers, dependencies & prerequisites, \
         dependencies and prerequisites, prerequisites & dependencies",
        "Preduslovi, preduslov, posle, nakon",
    ),
    (
        Label::Blocks,
        "Blocks, blocking, unblocks, enables, required by, dependents, related, parallel with",
        "Blokira",
    ),
    (Label::Parent, "Parent, parent task, parent task id, parent id", "Roditelj, nadzadatak"),
    (Label::Agent, "Agent, role", "Agent, uloga"),
    (Label::Assignee, "Assignee, assignees, assigned to, assigned", "Dodeljeno, izvršilac"),
    (Label::Model, "Model, model hint", "Model"),
    (Label::Priority, "Priority", "Prioritet"),
    (Label::Timeout, "Timeout, time limit", "Timeout, vremensko ograničenje, tajmaut"),
    (Label::Accept, "Accept, acceptance command", "Provera, provjera"),
    (Label::MayChange, "May change", "Sme da menja, smije da mijenja"),
    (Label::Review, "Review", "Pregled"),
    (Label::Labels, "Labels, label, tags", "Oznake"),
    (Label::Milestone, "Milestone", "Etapa"),
    (Label::Started, "Started, started at", "Započeto, početak"),
    (Label::Finished, "Finished, finished at", "Završeno, kraj"),
    (Label::Author, "Author, created by", "Kreirao, kreirala, autor"),
    (Label::Date, "Date, created, created date, created at, updated, last updated", "Datum"),
    (Label::Description, "Description", "Opis"),
    (Label::Details, "Details, metadata, meta, info, task info, task metadata", "Podaci, detalji"),
    (Label::Questions, "Questions, question", "Pitanja, pitanje"),
    (Label::Answers, "Answers, answer", "Odgovori, odgovor"),
    (
        Label::Notes,
        "Notes, implementation notes, agent notes, completion notes, final summary",
        "Beleške, bilješke, napomene",
    ),
];

/// Sets of status words that go together, in the order of [`TaskState::ALL`]. KAOS answers a
/// word with one from the first set that has it. The last is Serbian.
const STATUS_SETS: &[&str] = &[
    "backlog, pending, running, waiting, review, done, failed, cancelled",
    "backlog, to do, in progress, waiting, in review, done, failed, cancelled",
    "backlog, todo, in-progress, waiting, in-review, done, failed, cancelled",
    "backlog, not started, in progress, waiting, in review, completed, failed, cancelled",
    "backlog, not_started, in_progress, waiting, in_review, done, failed, cancelled",
    "backlog, planned, doing, waiting, for_review, done, failed, cancelled",
    "backlog, open, in progress, waiting, in review, closed, failed, cancelled",
    "backlog, ready, active, waiting, review, complete, failed, cancelled",
    "odloženo, na čekanju, u toku, čeka odgovor, na pregledu, završeno, neuspešno, otkazano",
];

/// More status words in English and in Serbian, which KAOS reads and never writes.
const STATUSES: &[(TaskState, &str, &str)] = &[
    (
        Backlog,
        "blocked, draft, on hold, hold, paused, deferred, postponed, later, someday, icebox, \
         proposed, idea, parked",
        "nacrt, kasnije, odložen, blokiran, blokirano, pauzirano, pauziran",
    ),
    (
        Pending,
        "new, queued, unstarted, not done, not yet started, incomplete, ready to start, \
         ready for dev, ready for development, ready for implementation, ready to implement",
        "čeka, spreman, spremno, novo, nov, za uraditi, za rad, nije započeto, nije započet, \
         nije početo, otvoren, otvoreno, planirano",
    ),
    (
        Running,
        "inprogress, wip, started, ongoing, working, implementing, in development, partial, \
         partially done, partially complete",
        "u radu, u izradi, radi se, aktivan, aktivno, započeto, započet, pokrenut",
    ),
    (Waiting, "needs info, needs input, needs answer, question", "čeka na odgovor"),
    (
        Review,
        "needs review, under review, ready for review, pending review, awaiting review, \
         code review, to review, reviewing, testing, qa, pending approval",
        "pregled, za pregled, čeka pregled, na proveri",
    ),
    (
        Done,
        "finished, resolved, implemented, merged, fixed, shipped, verified, \
         implementation complete",
        "završen, završena, gotovo, gotov, gotova, urađeno, urađen, uradeno",
    ),
    (Failed, "fail, failure, error", "neuspešan, neuspeh, neuspelo, neuspješno, nije uspelo, palo"),
    (
        Cancelled,
        "canceled, wont do, wontdo, wontfix, wont fix, will not do, archived, abandoned, dropped, \
         rejected, obsolete, superseded, duplicate, skip, skipped, removed, not needed",
        "otkazan, otkazana, odbačeno, preskočeno, arhivirano",
    ),
];

/// Beside the usual words, these mean a status even in a title.
const TITLE_STATUSES: &[(TaskState, &str)] =
    &[(Backlog, "blocked, deferred, on hold"), (Running, "wip"), (Cancelled, "skipped, canceled")];

const EMOJI: &[(TaskState, &str)] = &[
    (Backlog, "📋⏸"),
    (Pending, "⏳⬜☐🔲⚪"),
    (Running, "🔄🚧🏗🔨"),
    (Waiting, "❓"),
    (Review, "👀"),
    (Done, "✅✔✓☑"),
    (Failed, "❌"),
    (Cancelled, "🚫⛔"),
];

/// What can stand in a check box.
pub const BOXES: &[(TaskState, &str)] =
    &[(Pending, " "), (Running, "-→~/>"), (Done, "x✓X✔✅хХ"), (Backlog, "!")];

const FOLDERS: &[(TaskState, &str)] = &[
    (Backlog, "backlog, drafts, blocked, icebox, on hold, deferred, someday"),
    (Pending, "ready, todo, to do, pending, open, planned, spremno"),
    (Running, "active, in progress, doing, wip, running, u toku"),
    (Waiting, "waiting"),
    (Review, "review, in review, for review"),
    (Done, "done, completed, complete, closed, finished, završeno, gotovo"),
    (Failed, "failed, neuspešno"),
    (Cancelled, "cancelled, canceled, archive, archived, wontfix, otkazano, arhiva"),
];

/// From the most urgent. `P0` and a plain number are places in this list.
const PRIORITIES: &[&str] = &[
    "critical, urgent, highest, blocker, hitno, hitan, kritičan, kritično, najviši",
    "high, must, visok, visoki, visoko",
    "medium, normal, should, srednji, srednje, normalan",
    "low, could, nizak, niski, nisko",
    "lowest, trivial, najniži",
];
pub const USUAL_PRIORITY: u8 = 2;

/// Lists of folded words, each with one use.
#[derive(Clone, Copy)]
pub struct Words(&'static str);

pub const NOTHING: Words = Words(
    "none,no,n a,na,nil,null,nothing,no dependencies,no deps,no questions,independent,unassigned,\
     nema,nista,niko,bez,nema zavisnosti,bez zavisnosti,nema pitanja,ne",
);
pub const YES: Words = Words("yes,true,required,always,da,obavezno,obavezan,potreban");
pub const NO: Words = Words("false,never,off,auto,not required,not needed,nije potreban");
/// Before a number, these always mean a task.
pub const TASK: Words = Words("t,task,tasks,subtask,zadatak,zadatka,zadaci,zadataka,taska");
/// Before a number, these mean a task if it has a task's fields.
pub const STEP: Words = Words("step,steps,story,ticket,issue,item,korak,koraka");
/// Before a number, these never mean a task.
pub const NOT_A_TASK: Words = Words(
    "phase,week,day,sprint,checkpoint,milestone,wave,stage,part,section,tier,level,faza,nedelja,\
     ac,chk,fr,nfr,sc,req,adr,rfc,tc,v,q,utf,sha,http,oauth,ipv,es,doc,decision",
);
pub const AND: Words = Words("and,or,plus,then,i,ili,pa,zatim");
pub const UP_TO: Words = Words("to,through,thru,until,do");
/// These may stand before the first ID of a dependency.
pub const FILLER: Words =
    Words("after,requires,needs,all,both,only,also,of,completion,depends,on,posle,nakon,od,svi");
/// After these, an ID in a dependency field is no dependency.
pub const ASIDE: Words =
    Words("blocks,unblocks,enables,parallel,before,see,unlike,not,blokira,paralelno,pre,vidi");
pub const EXCEPT: Words = Words("except,but,besides,after,only,needs,requires,osim,ali,sem");
pub const ALL_ABOVE: Words = Words(
    "all previous,all previous tasks,all prior,all prior tasks,all above,all of the above,\
     all tasks above,all above tasks,all the above,all preceding tasks,all earlier tasks,\
     everything above,svi prethodni,svih prethodnih,svi prethodni zadaci,svih prethodnih zadataka",
);
/// These join a status to its remark: `done on Monday`.
pub const BEFORE_REMARK: Words = Words("on,in,at,by,since,as,via,with,for,until,od,u,dana,zbog");
/// Beside the usual status words, these are a sign that a task is not to be run.
pub const SET_ASIDE: Words = Words(
    "finished,merged,recently completed,out of scope,gotovo,uradjeno,uradjen,zavrsen,zavrseni",
);
/// After these, a status word in a title is its subject: `Mark an order as DONE`.
pub const BEFORE_SUBJECT: Words = Words("as,to,is,or,and,when,on,of,for,status,state,kao,u,i,ili");
/// Fields that say yes, or give a date, once a task is finished.
pub const FINISHED_FLAGS: Words = Words(
    "passes,is done,done at,completed at,completed on,completed date,completion date,closed at,\
     datum zavrsetka",
);
pub const TEMPLATE: Words = Words("template,task template,sablon,example,example task,primer");
/// Files that hold no task.
pub const NEVER_TASKS: Words = Words(
    "readme,claude,agents,changelog,license,contributing,design,requirements,research,\
     data model,quickstart",
);
/// Files that may hold tasks, and are not one.
pub const DOCUMENTS: Words = Words(
    "tasks,todo,plan,spec,index,overview,notes,roadmap,status,summary,progress,prd,backlog,zadaci",
);
pub const SKIPPED_FOLDERS: Words = Words("reports,templates,node modules");

impl Words {
    pub fn has(self, text: &str) -> bool {
        text.len() <= LONGEST && self.has_folded(&fold(text))
    }

    pub fn has_folded(self, folded: &str) -> bool {
        self.0.as_bytes().split(|byte| *byte == b',').any(|word| word == folded.as_bytes())
    }
}

/// No word or phrase here has more bytes, in any script.
pub const LONGEST: usize = 64;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tongue {
    #[default]
    English,
    Latin,
    Cyrillic,
}

const CYRILLIC: &str = "љњџабвгдђежзијклмнопрстћуфхцчш";
const LATIN: &str = "lj nj dž a b v g d đ e ž z i j k l m n o p r s t ć u f h c č š";

fn alphabet() -> impl Iterator<Item = (char, &'static str)> {
    CYRILLIC.chars().zip(LATIN.split(' '))
}

fn cyrillic(latin: &str) -> String {
    alphabet().fold(latin.to_owned(), |text, (letter, spelt)| {
        let text = text.replace(spelt, &letter.to_string());
        text.replace(&spelt.to_uppercase(), &letter.to_uppercase().to_string())
    })
}

/// `text` with its letters in ASCII, the same for both Serbian scripts.
pub fn latin(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() || !c.is_alphanumeric() {
            plain.extend(Some(c).filter(|c| !('\u{300}'..='\u{36f}').contains(c)));
            continue;
        }
        let small = c.to_lowercase().next().unwrap_or(c);
        let serbian = alphabet().find(|(letter, _)| *letter == small).map(|(_, spelt)| spelt);
        let spelt = serbian.map_or_else(|| small.to_string(), str::to_owned).replace('đ', "dj");
        let spelt = deunicode::deunicode(&spelt);
        plain.push_str(&if c == small { spelt } else { spelt.to_uppercase() });
    }
    plain
}

/// Lower-case ASCII words with one space between them.
pub fn fold(text: &str) -> String {
    let transliterated = (!text.is_ascii()).then(|| latin(text));
    let mut folded = String::with_capacity(text.len());
    for c in transliterated.as_deref().unwrap_or(text).chars() {
        if c.is_ascii_alphanumeric() {
            folded.push(c.to_ascii_lowercase());
        } else if !matches!(c, '\'' | '’') && !folded.is_empty() && !folded.ends_with(' ') {
            folded.push(' ');
        }
    }
    folded.truncate(folded.trim_end().len());
    folded
}

type Table<T> = LazyLock<HashMap<String, T>>;

fn table<T: Copy>(rows: impl Iterator<Item = (T, &'static str)>) -> HashMap<String, T> {
    rows.flat_map(|(meaning, words)| words.split(',').map(move |word| (fold(word), meaning)))
        .collect()
}

fn look_up<T: Copy>(table: &Table<T>, text: &str) -> Option<T> {
    (text.len() <= LONGEST).then(|| table.get(&fold(text)).copied())?
}

fn is_cyrillic(text: &str) -> bool {
    text.chars().any(|c| ('\u{400}'..='\u{4ff}').contains(&c))
}

pub fn label(text: &str) -> (Label, Tongue) {
    static TABLE: Table<(Label, Tongue)> = LazyLock::new(|| {
        let serbian = LABELS.iter().map(|row| ((row.0, Tongue::Latin), row.2));
        table(serbian.chain(LABELS.iter().map(|row| ((row.0, Tongue::English), row.1))))
    });
    match look_up(&TABLE, text) {
        Some((label, _)) if is_cyrillic(text) => (label, Tongue::Cyrillic),
        known => known.unwrap_or((Label::Other, Tongue::English)),
    }
}

/// What a label with one slip of the finger may be. Either counts only if its value fits.
pub fn misspelt(text: &str) -> Label {
    const MEANT: [(&str, Label); 5] = [
        ("status", Label::State),
        ("depends on", Label::Requires),
        ("dependencies", Label::Requires),
        ("blocked by", Label::Requires),
        ("zavisi od", Label::Requires),
    ];
    let near = |(meant, _): &(&str, Label)| {
        meant.len().abs_diff(text.len()) <= 1
            && meant.get(..1).zip(text.get(..1)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
            && strsim::osa_distance(meant, &fold(text)) == 1
    };
    MEANT.into_iter().find(near).map_or(Label::Other, |(_, label)| label)
}

fn first(words: &str) -> &str {
    words.split(',').next().unwrap_or(words)
}

impl Label {
    pub fn written(self, tongue: Tongue) -> String {
        let row = LABELS.iter().find(|row| row.0 == self);
        let (english, serbian) = row.map_or(("", ""), |row| (first(row.1), first(row.2)));
        match tongue {
            Tongue::English => english.into(),
            Tongue::Cyrillic if self != Self::Own => cyrillic(serbian),
            _ => serbian.into(),
        }
    }
}

fn status_sets() -> impl Iterator<Item = (TaskState, &'static str)> {
    STATUS_SETS.iter().flat_map(|set| TaskState::ALL.into_iter().zip(set.split(", ")))
}

pub fn status(text: &str) -> Option<TaskState> {
    static TABLE: Table<TaskState> = LazyLock::new(|| {
        let more = STATUSES.iter().flat_map(|row| [(row.0, row.1), (row.0, row.2)]);
        table(status_sets().chain(more))
    });
    look_up(&TABLE, text)
}

/// A status word so usual that it means a status even in a title.
pub fn usual_status(text: &str) -> Option<TaskState> {
    static TABLE: Table<TaskState> =
        LazyLock::new(|| table(status_sets().chain(TITLE_STATUSES.iter().copied())));
    look_up(&TABLE, text)
}

/// The word for `state` that goes with `like`, in lower case.
pub fn status_word(state: TaskState, like: &str) -> String {
    let like = like.to_lowercase();
    let folded = fold(&like);
    let serbian = STATUSES.iter().flat_map(|row| row.2.split(',')).any(|word| fold(word) == folded);
    let sets = || STATUS_SETS.iter().copied();
    let set = (sets().find(|set| set.split(", ").any(|word| word == like)))
        .or_else(|| sets().find(|set| set.split(", ").any(|word| fold(word) == folded)))
        .or_else(|| sets().next_back().filter(|_| serbian || is_cyrillic(&like)));
    let word = set.and_then(|set| set.split(", ").nth(state as usize)).unwrap_or(state.as_str());
    if is_cyrillic(&like) && set == sets().next_back() { cyrillic(word) } else { word.into() }
}

fn symbol(rows: &[(TaskState, &str)], c: char) -> Option<TaskState> {
    rows.iter().find(|(_, symbols)| symbols.contains(c)).map(|(state, _)| *state)
}

pub fn emoji(c: char) -> Option<TaskState> {
    (!c.is_ascii()).then(|| symbol(EMOJI, c))?
}

pub fn check_box(mark: &str) -> Option<TaskState> {
    symbol(BOXES, mark.trim().chars().next().unwrap_or(' '))
}

/// The state that a folder stands for, also with a number before it: `2-doing`.
pub fn folder(name: &str) -> Option<TaskState> {
    static TABLE: Table<TaskState> = LazyLock::new(|| table(FOLDERS.iter().copied()));
    look_up(&TABLE, name.trim_start_matches(|c: char| c.is_ascii_digit()))
}

pub fn folder_name(state: TaskState) -> &'static str {
    FOLDERS.iter().find(|row| row.0 == state).map_or("", |row| first(row.1))
}

pub fn priority(text: &str) -> Option<u8> {
    static TABLE: Table<u8> = LazyLock::new(|| table((0..).zip(PRIORITIES.iter().copied())));
    let word = text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?;
    word.trim_start_matches(['P', 'p']).parse().ok().or_else(|| look_up(&TABLE, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_scripts_and_all_separators_fold_alike() {
        for word in ["Urađeno", "УРАЂЕНО", "uradjeno"] {
            assert_eq!(fold(word), "uradjeno");
        }
        assert_eq!(fold("Zavrs\u{30c}eno"), fold("Завршено"));
        assert_eq!(fold(" Won't_do! "), "wont do");
    }

    #[test]
    fn every_word_that_is_written_reads_back() {
        for like in status_sets().map(|(_, word)| word).chain(["готово", "spreman", "?"]) {
            for state in TaskState::ALL {
                assert_eq!(usual_status(&status_word(state, like)), Some(state), "{like}");
            }
        }
        for (known, ..) in LABELS {
            for tongue in [Tongue::English, Tongue::Latin, Tongue::Cyrillic] {
                assert_eq!(label(&known.written(tongue)).0, *known);
            }
        }
    }

    #[test]
    fn a_word_is_answered_in_its_own_language() {
        assert_eq!(status_word(Done, "spreman"), "završeno");
        assert_eq!(status_word(Running, "Чека"), "у току");
        assert_eq!(status_word(Running, "To Do"), "in progress");
    }
}
