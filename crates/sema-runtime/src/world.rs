//! What all the calls of a run share, on whichever thread they are.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use foldhash::HashSet;
use sema_bytecode::Program;
use sema_schema::{Type, Verdict};
use sema_value::Json;

use crate::cache::{Cache, Sought};
use crate::calibration::{self, Calibrations, Claim};
use crate::journal::{self, End, Header, Journal, Reader};
use crate::models::Registry;
use crate::store::Store;
use crate::task::MODEL_NATIVES;
use crate::{Answers, JournalMode, Settings, SetupError, Stop, Totals, lock};

/// One run of a program: its models and their limits, its journal and its cache.
pub struct World {
    pub(crate) program: Arc<Program>,
    pub(crate) settings: Settings,
    pub(crate) journal: Journal,
    pub(crate) cache: Cache,
    pub(crate) models: Registry,
    pub(crate) calibrations: Calibrations,
    /// The site and the claim of each clause that has a monitor.
    monitored: OnceLock<HashSet<(sema_value::Str, sema_value::Str)>>,
    /// The warnings that are given once in a run.
    pub(crate) warned: Mutex<HashSet<String>>,
    pub(crate) started: Instant,
    pub(crate) totals: Mutex<Totals>,
    /// How many calls the host has made.
    calls: AtomicU64,
    /// Whether a replay has met its difference, after which nothing more is compared.
    pub(crate) has_differed: AtomicBool,
    accepted: Mutex<Vec<Accepted>>,
}

/// A value that has passed the ladder, in the wire rendering.
pub struct Accepted {
    pub site: String,
    /// The name of its type.
    pub target: String,
    /// The call's arguments, by name.
    pub args: Json,
    pub value: Json,
}

impl World {
    /// Writes nothing: the journal and the cache get their files when a model is first asked.
    pub fn new(program: Arc<Program>, mut settings: Settings) -> Result<Arc<World>, SetupError> {
        let journal = match settings.replay.clone() {
            Some(path) => replaying(&path, &mut settings)?,
            None if settings.journal == JournalMode::Off || !may_ask_a_model(&program) => {
                Journal::off(settings.console.clone())
            }
            None => Journal::writing(
                Store::new(&settings.root),
                &header(&program, &settings),
                settings.console.clone(),
            ),
        };
        let keeps_cache = match (settings.journal, settings.answers) {
            (JournalMode::Digest, Answers::Cached) => return Err(SetupError::NoCache),
            (JournalMode::Digest, _) | (JournalMode::Off, Answers::Live) => false,
            _ => true,
        };
        Ok(Arc::new(World {
            cache: Cache::new(settings.answers, &settings.root, keeps_cache, settings.console.clone()),
            models: Registry::new(settings.swaps.clone(), settings.root.clone()),
            calibrations: Calibrations::new(&settings.root),
            monitored: OnceLock::new(),
            warned: Mutex::default(),
            started: Instant::now(),
            totals: Mutex::default(),
            calls: AtomicU64::new(0),
            has_differed: AtomicBool::new(false),
            accepted: Mutex::default(),
            program,
            settings,
            journal,
        }))
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The command-line arguments, which in a replay may be the recorded run's.
    pub fn args(&self) -> &[String] {
        &self.settings.args
    }

    pub(crate) fn next_call(&self) -> u64 {
        self.calls.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn totals(&self) -> Totals {
        *lock(&self.totals)
    }

    /// The values accepted since the last time. Only a run that reads recordings keeps them.
    pub fn take_accepted(&self) -> Vec<Accepted> {
        std::mem::take(&mut lock(&self.accepted))
    }

    pub(crate) fn note_accepted(&self, accepted: impl FnOnce() -> Accepted) {
        if self.cache.answers.reads_recordings() {
            lock(&self.accepted).push(accepted());
        }
    }

    pub fn recordings_sought(&self) -> Sought {
        lock(&self.cache.sought).clone()
    }

    /// There is one once a model has been asked.
    pub fn journal_path(&self) -> Option<PathBuf> {
        self.journal.path()
    }

    pub(crate) fn monitors(&self, claim: Claim) -> bool {
        let key = |claim: Claim| (claim.judged.site.clone(), claim.clause.text.clone());
        let find = || {
            calibration::uses(&self.program)
                .iter()
                .filter(|it| it.is_monitored)
                .map(|it| key(it.claim))
                .collect()
        };
        self.monitored.get_or_init(find).contains(&key(claim))
    }

    /// Closes the journal or, in a replay, checks that the recorded run ended here too.
    pub fn finish(&self, succeeded: bool) -> Result<(), Stop> {
        if !self.has_differed.load(Ordering::Relaxed) {
            self.journal.record("", || End { succeeded })?;
        }
        self.journal.flush();
        Ok(())
    }
}

/// A program that cannot has no journal, and need not pay for noting its prints and files.
fn may_ask_a_model(program: &Program) -> bool {
    let is_judged = |ty: &Type| match ty {
        Type::Struct(record) => {
            record.clauses.iter().any(|clause| matches!(clause.verdict, Verdict::Judged(_)))
        }
        _ => false,
    };
    program.natives.iter().any(|native| MODEL_NATIVES.contains(&native.name.as_str()))
        || program.types.iter().any(|(_, ty)| is_judged(ty))
}

fn header(program: &Program, settings: &Settings) -> Header {
    let digest = settings.journal == JournalMode::Digest;
    let mut args = settings.args.clone();
    if digest {
        args.iter_mut().for_each(journal::digest);
    }
    let entry = program.entry.iter().chain(&program.exports).next();
    let file =
        entry.map(|entry| program.code.location(program.code.function(entry.function).entry as usize).file);
    Header {
        sema_journal: journal::FORMAT.version,
        release: journal::RELEASE.into(),
        wire_version: sema_schema::ABI_VERSION,
        started: jiff::Timestamp::now(),
        command: settings.command.clone(),
        program: file
            .and_then(|file| program.files.get(file as usize))
            .map(|file| file.path.to_string())
            .unwrap_or_default(),
        args,
        swaps: settings.swaps.iter().map(ToString::to_string).collect(),
        strict: settings.strict,
        digest,
    }
}

fn replaying(path: &Path, settings: &mut Settings) -> Result<Journal, SetupError> {
    let reader = Reader::open(path)?;
    let header = &reader.header;
    if header.digest {
        return Err(SetupError::Digest(path.into()));
    }
    if header.wire_version > sema_schema::ABI_VERSION {
        return Err(SetupError::NewerWire(path.into(), header.wire_version));
    }
    if header.command != settings.command {
        return Err(SetupError::OtherCommand(path.into(), header.command.clone()));
    }
    if settings.args.is_empty() {
        settings.args = header.args.clone();
    }
    if settings.swaps.is_empty() {
        let swaps = header.swaps.iter().map(|swap| swap.parse());
        settings.swaps = swaps.collect::<Result<_, _>>().map_err(SetupError::Swap)?;
    }
    settings.strict = header.strict;
    Ok(Journal::replaying(reader, settings.replay_call, settings.console.clone()))
}
