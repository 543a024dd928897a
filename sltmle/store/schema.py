"""The tables of the record.

Scenarios, libraries and estimators are stored by identity; their names are in the description.
A change to these tables needs a new `FORMAT_VERSION`, and older records must still open.
"""

RECORD_NAME = "study.sqlite"
FORMAT_VERSION = 1
#: Marks the file as ours, in SQLite's header.
APPLICATION_ID = int.from_bytes(b"SLTM")
#: Lists of numbers are stored as little-endian doubles, which are read far faster than text.
PACKED_FLOAT = "<f8"

CREATE_TABLES = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE study (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    config TEXT NOT NULL,       -- the path of the config that ran last
    description TEXT NOT NULL,  -- JSON: the study as that config described it
    exports TEXT                -- JSON: the files last exported; NULL once they are out of date
) STRICT;

-- What each config key meant when rows were stored under it. Keys outlive their removal.
CREATE TABLE definitions (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE scenarios (identity TEXT PRIMARY KEY, name TEXT NOT NULL, facts TEXT NOT NULL) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    seconds REAL NOT NULL,
    workers INTEGER NOT NULL,
    jobs INTEGER NOT NULL,
    versions TEXT NOT NULL,
    description TEXT NOT NULL,
    definitions TEXT NOT NULL
) STRICT;

CREATE TABLE diagnostic_sets (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE estimates (
    iteration INTEGER NOT NULL,
    scenario TEXT NOT NULL,
    library TEXT NOT NULL,
    estimator TEXT NOT NULL,
    estimand TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    retry INTEGER NOT NULL,     -- 1 for a failure that the next run tries again
    error TEXT NOT NULL,
    estimate REAL,
    se REAL,
    diagnostic_set INTEGER NOT NULL REFERENCES diagnostic_sets,
    diagnostics BLOB NOT NULL,  -- one double for each name of the set
    resamples BLOB NOT NULL,
    PRIMARY KEY (iteration, scenario, library, estimator, estimand)
) STRICT, WITHOUT ROWID;

CREATE TABLE library_seconds (
    iteration INTEGER NOT NULL,
    scenario TEXT NOT NULL,
    library TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (iteration, scenario, library)
) STRICT, WITHOUT ROWID;

CREATE TABLE learners (
    iteration INTEGER NOT NULL,
    scenario TEXT NOT NULL,
    library TEXT NOT NULL,
    model TEXT NOT NULL,
    learner TEXT NOT NULL,
    position INTEGER NOT NULL,
    weight REAL,
    cv_risk REAL,
    seconds REAL NOT NULL,
    error TEXT NOT NULL,
    PRIMARY KEY (iteration, scenario, library, model, learner)
) STRICT, WITHOUT ROWID;

CREATE TABLE warnings (
    iteration INTEGER NOT NULL,
    scenario TEXT NOT NULL,
    message TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (iteration, scenario, message)
) STRICT, WITHOUT ROWID;
COMMIT;
"""
