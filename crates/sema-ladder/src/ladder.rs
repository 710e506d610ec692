//! The loop itself: what to ask next, and when to stop.

use foldhash::HashMap;
use sema_schema::{BLANK, Form, PatchMode, Repair, Type, TypeId, Types, VALUE_KEY};
use sema_value::{Json, Message, Role, Value};
use sema_wire::{Decoded, Defect, DefectKind, Failure, Fix, Hooks, Options, Path, Stage, printable};

use crate::clauses::Findings;
use crate::echo::Doubt;
use crate::opening::{Document, Opening};
use crate::prompt::{Feedback, Prompt};
use crate::{
    Call, Check, Failed, FailureKind, Outcome, Question, Round, RoundKind, Score, Style, answer, arguments,
    echo, patch,
};

/// After this many failed patches in a row on one field, the next round is a full one.
const PATCH_FAILURES: u32 = 2;

pub enum Step<'p> {
    /// Send [`Ladder::messages`] for [`Ladder::form`], and hand the reply to [`Ladder::answered`].
    Ask,
    /// Score each, and hand the scores to [`Ladder::judged`].
    Judge(Vec<Question<'p>>),
    Done(Box<Outcome>),
}

pub struct Ladder<'p> {
    prompt: Prompt<'p>,
    arguments: Vec<Value>,
    repair: Repair,
    /// Answers that may still be asked for.
    calls_left: u32,
    /// What is being asked for.
    kind: RoundKind,
    form: Form,
    openings: Vec<Opening>,
    /// How many patches in a row have failed at each opened path.
    streaks: Vec<u32>,
    last: Attempt,
    /// A value that waits for its judges.
    held: Option<(Value, Findings<'p>)>,
    /// Each candidate that was turned down, with its defects.
    seen: HashMap<Json, Vec<Defect>>,
    rounds: Vec<Round>,
    /// Whether some answer may have left a blank of its outline as a value.
    may_hold_blanks: bool,
}

/// The last candidate, and what is known of it.
#[derive(Default)]
struct Attempt {
    candidate: Option<Json>,
    /// The text that it was read from. A merged candidate has none.
    text: Option<String>,
    defects: Vec<Defect>,
    more: usize,
    checks: Vec<Check>,
    /// Why the patch after it could not be read.
    misread: Option<Defect>,
}

impl<'p> Ladder<'p> {
    /// The loop of a `simulate def`, whose first step is to ask. It fails where an argument has no wire form.
    pub fn simulate(call: Call<'p>) -> Result<Ladder<'p>, String> {
        let Call { types, target, task, parameters, arguments, examples, clauses, repair } = call;
        let example = |values: &Vec<Value>| {
            let (result, inputs) = values.split_last().ok_or("an example has no result")?;
            Ok((arguments::message(types, parameters, inputs)?, sema_wire::to_json(types, target, result)?))
        };
        let examples = examples.iter().map(example).collect::<Result<_, String>>()?;
        let input = arguments::message(types, parameters, &arguments)?;
        Ok(Ladder::new(Prompt { types, target, task, clauses, examples, input }, arguments, repair))
    }

    /// The loop of `decode[T](text)`. A value in the text is accepted or patched; text with none is extracted from.
    pub fn decode(
        types: &'p Types,
        target: TypeId,
        text: &str,
        repair: Repair,
        hooks: &mut dyn Hooks,
    ) -> (Ladder<'p>, Step<'p>) {
        let task = format!("Extract the {} from the text.", types.name(target));
        let input = Message::new(Role::User, arguments::delimited("text", text));
        let prompt = Prompt { types, target, task, clauses: &[], examples: Vec::new(), input };
        let mut ladder = Ladder::new(prompt, Vec::new(), repair);
        let step = match sema_wire::parse(types, target, text, ladder.options(false), hooks) {
            Err(failure) if !holds_candidate(&failure) => Step::Ask,
            parsed => ladder.climb(parsed, Some(text), hooks),
        };
        if let Step::Judge(_) = step {
            // The text's own value has used one of the `retries + 1` tries at the judge that alpha is divided among.
            ladder.calls_left -= 1;
        }
        (ladder, step)
    }

    /// The judged clauses of a value that `parse[T]` has read. No step asks for an answer.
    pub fn judge(
        types: &'p Types,
        target: TypeId,
        decoded: Decoded,
        hooks: &mut dyn Hooks,
    ) -> (Ladder<'p>, Step<'p>) {
        let input = Message::new(Role::User, "");
        let prompt = Prompt { types, target, task: String::new(), clauses: &[], examples: Vec::new(), input };
        let mut ladder = Ladder { calls_left: 0, ..Ladder::new(prompt, Vec::new(), Repair::default()) };
        let step = ladder.climb(Ok(decoded), None, hooks);
        (ladder, step)
    }

    fn new(prompt: Prompt<'p>, arguments: Vec<Value>, repair: Repair) -> Ladder<'p> {
        Ladder {
            form: Form::first(prompt.types, prompt.target),
            prompt,
            arguments,
            repair,
            calls_left: repair.retries.saturating_add(1),
            kind: RoundKind::First,
            openings: Vec::new(),
            streaks: Vec::new(),
            last: Attempt::default(),
            held: None,
            seen: HashMap::default(),
            rounds: Vec::new(),
            may_hold_blanks: false,
        }
    }

    /// What the next answer has to be.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// The rounds so far. The last one's defects are final once its judges have spoken.
    pub fn rounds(&self) -> &[Round] {
        &self.rounds
    }

    /// The next request.
    pub fn messages(&self, style: Style) -> Vec<Message> {
        let Attempt { candidate, text, defects, more, checks, misread } = &self.last;
        let (candidate, text, misread) = (candidate.as_ref(), text.as_deref(), misread.as_ref());
        let was_patched = self.streaks.iter().any(|streak| *streak > 0);
        let feedback = Feedback { candidate, text, defects, more: *more, checks, misread, was_patched };
        let mut messages = self.prompt.first(style);
        match self.kind {
            RoundKind::First => {}
            RoundKind::Patch => {
                messages.extend(self.prompt.patch(&feedback, &self.openings, &self.form, style))
            }
            RoundKind::Full => messages.extend(self.prompt.full(&feedback, &self.form, style)),
        }
        messages
    }

    /// Takes the model's answer, already lifted out of its provider's shapes.
    pub fn answered(&mut self, text: &str, style: Style, hooks: &mut dyn Hooks) -> Step<'p> {
        self.calls_left = self.calls_left.saturating_sub(1);
        let (fixes, defects) = (Vec::new(), Vec::new());
        self.rounds.push(Round { kind: self.kind, answer: text.into(), fixes, defects, candidate: None });
        if let Some(why) = answer::reason_to_give_up(text).filter(|_| !self.takes_any_key()) {
            return self.unfixable(format!("the model found no valid answer: {}", printable(&why)));
        }
        let was_outlined = style == Style::Free && self.form != Form::Text;
        self.may_hold_blanks |=
            was_outlined && text.contains(BLANK) && !self.prompt.input.text.contains(BLANK);
        let Prompt { types, target, .. } = self.prompt;
        let doubt = Doubt::of(style);
        let parsed = match self.form {
            Form::Patch(_) => return self.patched(text, doubt, hooks),
            _ if let Some(cause) = doubt.and_then(|doubt| self.echo_in_whole(text, doubt)) => {
                return self.unfixable(cause);
            }
            Form::Text => answer::plain_text(text)
                .and_then(|json| sema_wire::parse_json(types, target, &json, self.options(false), hooks)),
            Form::Whole { .. } => sema_wire::parse(
                types,
                target,
                text,
                self.options(sema_schema::is_wrapped(types, target)),
                hooks,
            ),
        };
        self.climb(parsed, Some(text), hooks)
    }

    /// Takes a score for each question, in order. `None` is for a `check` whose judge could not be asked.
    pub fn judged(&mut self, scores: &[Option<Score>]) -> Step<'p> {
        let (value, mut findings) = self.held.take().expect("a step asked for these scores");
        findings.settle(scores);
        self.conclude(value, findings)
    }

    /// Ends the loop because a model gave no answer, or may not be asked.
    pub fn abort(&mut self, kind: FailureKind, cause: String) -> Outcome {
        let Attempt { candidate, text, defects, more, checks, .. } = std::mem::take(&mut self.last);
        let failed = Failed { kind, cause, defects, more, candidate, text };
        Outcome { result: Err(failed), rounds: std::mem::take(&mut self.rounds), checks }
    }

    fn fail(&mut self, kind: FailureKind, cause: String) -> Step<'p> {
        Step::Done(Box::new(self.abort(kind, cause)))
    }

    /// Ends the loop on an answer that leaves the last candidate as it was.
    fn unfixable(&mut self, cause: String) -> Step<'p> {
        self.record_defects();
        self.fail(FailureKind::Unfixable, cause)
    }

    fn options(&self, wrapped: bool) -> Options {
        Options { extra: self.repair.extra, wrapped, ..Options::default() }
    }

    /// Whether `_unfixable` may be data: the model has not been told of it, and the target has free keys.
    fn takes_any_key(&self) -> bool {
        let is_free =
            matches!(self.prompt.types.base(self.prompt.target), Type::Dict(..) | Type::Json | Type::Str);
        is_free && self.kind == RoundKind::First
    }

    fn echo_in_whole(&self, text: &str, doubt: Doubt) -> Option<String> {
        let before = self.last.candidate.as_ref().filter(|_| self.kind != RoundKind::First)?;
        let (answer, _) = answer::patch(text, &[]).ok()?;
        let is_wrapped = sema_schema::is_wrapped(self.prompt.types, self.prompt.target);
        let after = if is_wrapped { answer.get(VALUE_KEY)? } else { &answer };
        echo::copied(&self.prompt, doubt, before, after)
    }

    fn document<'a>(&self, json: &'a Json) -> Document<'a>
    where
        'p: 'a,
    {
        Document { types: self.prompt.types, target: self.prompt.target, json }
    }

    fn patched(&mut self, text: &str, doubt: Option<Doubt>, hooks: &mut dyn Hooks) -> Step<'p> {
        let candidate = self.last.candidate.clone().unwrap_or_default();
        let mut fixes = Vec::new();
        let merged = answer::patch(text, &self.openings).and_then(|(json, made)| {
            fixes = made;
            let twice = |path: Path| answer::syntax(path, "it gives one field two different values");
            patch::merge(self.document(&candidate), &self.openings, &json).map_err(twice)
        });
        if let (Ok(json), Some(doubt)) = (&merged, doubt)
            && let Some(cause) = echo::copied(&self.prompt, doubt, &candidate, json)
        {
            return self.unfixable(cause);
        }
        self.record_fixes(fixes);
        match merged {
            Ok(json) => {
                let Prompt { types, target, .. } = self.prompt;
                self.climb(
                    sema_wire::parse_json(types, target, &json, self.options(false), hooks),
                    None,
                    hooks,
                )
            }
            Err(failure) => {
                self.last.misread = failure.defects.into_iter().next();
                self.record_defects();
                self.next_round()
            }
        }
    }

    /// Takes a candidate that the decoder has seen up the rest of the ladder.
    fn climb(
        &mut self,
        parsed: Result<Decoded, Box<Failure>>,
        text: Option<&str>,
        hooks: &mut dyn Hooks,
    ) -> Step<'p> {
        self.last = Attempt { text: text.map(String::from), ..Attempt::default() };
        let (value, fixes, evidence, pending) = match parsed {
            Ok(Decoded { value, fixes, pending, checks }) => (Some(value), fixes, checks, pending),
            Err(failure) => {
                let Failure { defects, more, candidate, fixes, checks, value } = *failure;
                (self.last.defects, self.last.more, self.last.candidate) = (defects, more, candidate);
                (value, fixes, checks, Vec::new())
            }
        };
        self.record_fixes(fixes);
        let mut findings = Findings::of_structs(self.prompt.types, evidence, pending, hooks);
        let Some(value) = value else {
            self.last.checks = findings.checks;
            return self.turn_down();
        };
        if self.may_hold_blanks {
            let blank = |path| Defect::new(Stage::R2, DefectKind::Refinement, path, "is left blank");
            findings.defects.extend(self.keep_candidate(&value).iter().flat_map(echo::blanks).map(blank));
        }
        let operands: Vec<Value> = [&value].into_iter().chain(&self.arguments).cloned().collect();
        for clause in self.prompt.clauses {
            findings.apply(clause, Path::default(), &operands, hooks);
        }
        // No judge is paid for a value that has a cheaper defect, or that it has turned down before.
        if findings.questions.is_empty() || !findings.defects.is_empty() || !self.last.defects.is_empty() {
            return self.conclude(value, findings);
        }
        if let Some(defects) = self.keep_candidate(&value).and_then(|candidate| self.seen.get(&candidate)) {
            findings.defects = defects.clone();
            return self.conclude(value, findings);
        }
        let questions = findings.questions.clone();
        self.held = Some((value, findings));
        Step::Judge(questions)
    }

    fn keep_candidate(&mut self, value: &Value) -> Option<Json> {
        let Prompt { types, target, .. } = self.prompt;
        let written = || sema_wire::to_json(types, target, value).ok();
        self.last.candidate = self.last.candidate.take().or_else(written);
        self.last.candidate.clone()
    }

    fn conclude(&mut self, value: Value, findings: Findings) -> Step<'p> {
        self.last.defects.extend(findings.defects);
        if self.last.defects.is_empty() {
            let rounds = std::mem::take(&mut self.rounds);
            return Step::Done(Box::new(Outcome { result: Ok(value), rounds, checks: findings.checks }));
        }
        self.last.checks = findings.checks;
        self.keep_candidate(&value);
        self.turn_down()
    }

    fn turn_down(&mut self) -> Step<'p> {
        self.record_defects();
        match self
            .last
            .candidate
            .clone()
            .and_then(|candidate| self.seen.insert(candidate, self.last.defects.clone()))
        {
            Some(_) => self
                .fail(FailureKind::Oscillation, "the model repeated an answer that was turned down".into()),
            None => self.next_round(),
        }
    }

    fn next_round(&mut self) -> Step<'p> {
        if self.calls_left == 0 {
            let cause = match self.rounds.len() {
                0 => "the value breaks a contract".into(),
                1 => "the answer has defects, and no retry is allowed".into(),
                answers => format!("defects were left after {answers} answers"),
            };
            return self.fail(FailureKind::Malformed, cause);
        }
        let openings = self.open().unwrap_or_default();
        let streak = |opening: &Opening| {
            let failed =
                self.openings.iter().zip(&self.streaks).filter(|(last, _)| last.overlaps(&opening.path));
            failed.map(|(_, streak)| streak + 1).max().unwrap_or(0)
        };
        self.streaks = openings.iter().map(streak).collect();
        self.openings =
            if self.streaks.iter().all(|streak| *streak < PATCH_FAILURES) { openings } else { Vec::new() };
        (self.kind, self.form) = match Form::first(self.prompt.types, self.prompt.target) {
            _ if !self.openings.is_empty() => (
                RoundKind::Patch,
                Form::Patch(self.openings.iter().map(|opening| opening.slot.clone()).collect()),
            ),
            Form::Whole { target, .. } => (RoundKind::Full, Form::Whole { target, may_give_up: true }),
            text => (RoundKind::Full, text),
        };
        Step::Ask
    }

    fn open(&self) -> Option<Vec<Opening>> {
        let may_patch = self.repair.patch == PatchMode::Fields && self.last.more == 0;
        self.document(self.last.candidate.as_ref().filter(|_| may_patch)?).open(&self.last.defects)
    }

    fn record_fixes(&mut self, fixes: Vec<Fix>) {
        if let Some(round) = self.rounds.last_mut() {
            round.fixes.extend(fixes);
        }
    }

    fn record_defects(&mut self) {
        if let Some(round) = self.rounds.last_mut() {
            round.defects = self.last.misread.iter().chain(&self.last.defects).cloned().collect();
            round.candidate = self.last.candidate.clone();
        }
    }
}

/// Whether a text that `decode` could not parse holds a value of the right kind to mend.
fn holds_candidate(failure: &Failure) -> bool {
    let is_wrong_root = |defect: &Defect| defect.kind == DefectKind::WrongType && defect.path.is_root();
    failure.candidate.is_some() && !failure.defects.iter().any(is_wrong_root)
}
